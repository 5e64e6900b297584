"""Stage 1: each piece of a WARC file becomes Parquet files of captures, and a receipt."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import lru_cache, partial
from typing import Any

import pyarrow as pa
from isal.isal_zlib import crc32

from crawlrank.build.captures import Capture, Kind, capture_of
from crawlrank.build.sources import Piece, open_source
from crawlrank.engines.interface import CAPACITY, Engine
from crawlrank.files import storage
from crawlrank.files.tables import write_table
from crawlrank.graph.urlkey import url_key
from crawlrank.text.page import Page
from crawlrank.warc.records import Damage, Record, open_records

ROW_SIZE = 400  # the bytes that a capture takes besides its text and links
NO_PAGE = Page("", "", [], None, [])
CAPTURES = pa.schema(
    {
        "key": pa.uint64(),
        "date": pa.float64(),
        "kind": pa.int8(),
        "checksum": pa.uint32(),  # settles a tie between captures, whatever the files' order
        "target": pa.uint64(),  # a redirect's
        "size": pa.int32(),
        "url": pa.string(),
        "status": pa.int16(),
        "detail": pa.string(),
        "title": pa.string(),
        "text": pa.string(),
        "ip": pa.string(),
        "language": pa.string(),
        "cdn": pa.bool_(),
        "outside_hosts": pa.list_(pa.string()),
        "links": pa.list_(pa.uint64()),
    }
)


@dataclass
class Receipt:
    """What came of a piece. Once it is stored, the piece is never read again."""

    source: str
    first: int  # the offset at which reading began
    end: int = 0  # and that of the next piece's first record
    parts: list[str] = field(default_factory=list)
    pages: int = 0
    links: int = 0
    records: dict[str, int] = field(default_factory=Counter)  # by WARC-Type
    is_wat: bool = False
    losses: dict[str, int] = field(default_factory=Counter)  # records lost, by reason
    first_loss: str = ""

    def count(self, record: Record) -> None:
        kind = record.fields.get("warc-type", "")
        self.records[kind] += 1
        if kind == "metadata" and record.block.startswith(b'{"') and b'"Envelope"' in record.block:
            self.is_wat = True

    def lose(self, damage: Damage) -> None:
        self.losses[damage.reason] += 1
        self.first_loss = self.first_loss or damage.where


def parse_all(
    engine: Engine,
    folder: str,
    pieces: list[Piece],
    show: Callable[[str], None],
    capacity: int = CAPACITY,
) -> list[Receipt]:
    """Read every record once, however the files are cut into pieces."""
    task, receipts, pages = partial(parse_piece, folder, capacity), [], 0
    for receipt in engine.map(task, pieces):
        receipts.append(receipt)
        pages += receipt.pages
        show(f"reading: {len(receipts) / len(pieces):.0%}, {pages:,} pages")
    return list(end_to_end(engine, task, pieces, receipts))


def end_to_end(
    engine: Engine, task: Callable[[Piece], Receipt], pieces: list[Piece], receipts: list[Receipt]
) -> Iterator[Receipt]:
    """Receipts that each begin where the last one ended.

    A piece has to guess where its first record begins. Damage, or a WARC file stored inside a
    record, can mislead it; then it is read again from the right place.
    """
    end = 0
    for piece, receipt in zip(pieces, receipts, strict=True):
        if not piece.exact and end >= piece.stop:
            continue
        if not piece.exact and receipt.first != end:
            [receipt] = engine.map(task, [replace(piece, start=end, exact=True)])
        end = receipt.end
        yield receipt


def parse_piece(folder: str, capacity: int, piece: Piece) -> Receipt:
    stored = storage.join(folder, f"{piece.name}.json")
    if storage.exists(stored):
        return Receipt(**json.loads(storage.read(stored)))
    with open_source(piece.file.location) as file:
        reader = open_records(file)
        if piece.exact:
            reader.go_to(piece.start)
        else:
            reader.find_record(piece.start, piece.stop)
        receipt = Receipt(piece.file.location, reader.offset or 0)
        for rows in batches(reader.records(piece.stop), receipt, capacity):
            receipt.parts.append(f"{piece.name}-{len(receipt.parts)}.parquet")
            table = pa.table(list(map(list, zip(*rows, strict=True))), schema=CAPTURES)
            write_table(storage.join(folder, receipt.parts[-1]), table)
        receipt.end = reader.offset or 0
    if piece.file.size or (receipt.records and not receipt.losses):  # a bad download may get well
        storage.write(stored, json.dumps(vars(receipt)).encode())
    return receipt


def batches(
    records: Iterator[Record | Damage], receipt: Receipt, capacity: int
) -> Iterator[list[Any]]:
    rows, size = [], 0
    for record in records:
        if isinstance(record, Damage):
            receipt.lose(record)
            continue
        receipt.count(record)
        capture = capture_of(record)
        if isinstance(capture, Damage):
            receipt.lose(capture)
        elif capture:
            page = capture.page or NO_PAGE
            rows.append(row_of(record, capture, page))
            receipt.pages += page is not NO_PAGE
            receipt.links += len(page.links)
            size += ROW_SIZE + len(page.text) + 32 * len(page.links)
            if size >= capacity:
                yield rows
                rows, size = [], 0
    if rows:
        yield rows


def row_of(record: Record, capture: Capture, page: Page) -> tuple[Any, ...]:
    ip = record.fields.get("warc-ip-address", "").strip()
    return (
        url_key(capture.url),
        seconds(record.fields.get("warc-date", "")),
        capture.kind,
        crc32(record.block, crc32((capture.url + ip).encode())),
        url_key(capture.detail) if capture.kind == Kind.REDIRECT else 0,
        len(page.text) * (1 if page.text.isascii() else 2),
        capture.url,
        capture.status,
        capture.detail,
        page.title,
        page.text,
        ip or None,
        page.language,
        capture.cdn,
        page.outside_hosts,
        list(map(url_key, page.links)),
    )


@lru_cache(16)
def seconds(date: str) -> float:
    """A WARC date as a number. One that can't be read counts as long ago."""
    try:
        moment = datetime.fromisoformat(date.strip())
    except ValueError:
        return float("-inf")
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
