"""Stage 1: each piece of a source becomes Parquet files of captures, and a receipt."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache, partial
from hashlib import sha256
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from isal.isal_zlib import crc32

from crawlrank.build.archives import Captures, add_revisited, read_captures
from crawlrank.build.captures import Capture, Kind
from crawlrank.build.folders import Folder, captures_in
from crawlrank.build.link_keys import NO_KEYS, joined_keys, link_keys
from crawlrank.build.receipts import Receipt, decode_receipt
from crawlrank.build.runs import split_marks
from crawlrank.build.sources import Piece
from crawlrank.engines.interface import CAPACITY, Engine
from crawlrank.errors import Failure
from crawlrank.files import progress, storage
from crawlrank.files.download import is_unchanged, is_web
from crawlrank.files.tables import string_arrays, write_table
from crawlrank.graph.ranking import MAX_PAGES
from crawlrank.graph.urlkey import url_key
from crawlrank.text.page import Page
from crawlrank.warc.records import Damage, Record
from crawlrank.warc.revisits import meaning_of, payload_of

ROW_SIZE = 400  # the bytes that a capture takes besides its text and links
MALFORMED = "the address is malformed"
LONG_AGO = float("-inf")
BEFORE_ANY_DATE = -1e12  # seconds
NO_PAGE = Page()
NO_RECORD = Record({}, b"")
CAPTURES = pa.schema(
    {
        "own": pa.binary(),  # the link_keys of its URL
        "date": pa.float64(),
        "kind": pa.int8(),
        "checksum": pa.uint32(),  # settles a tie between captures, whatever the files' order
        "target": pa.binary(),  # and of a redirect's
        "url": pa.string(),
        "status": pa.int16(),
        "detail": pa.string(),
        "title": pa.string(),
        "text": pa.string(),
        "ip": pa.string(),
        "language": pa.string(),
        "cdn": pa.bool_(),
        "outside_hosts": pa.list_(pa.string()),
        "links": pa.binary(),  # a URL is repeated for each text that its links have
        "anchors": pa.int32(),  # how many of the links are no embeds; these come first
        "link_texts": pa.list_(pa.string()),
        "noindex": pa.bool_(),
        "canonical": pa.uint64(),
        "payload": pa.string(),  # its digest, as a revisit would give it
        "meaning": pa.string(),  # and then its headers, likewise
    }
)


def parse_all(
    engine: Engine,
    folder: str,
    pieces: Sequence[Piece | Folder],
    capacity: int = CAPACITY,
) -> list[Receipt]:
    """Read every record once, however the files are cut into pieces."""
    refuse_too_many(sum(len(piece.pages) for piece in pieces if isinstance(piece, Folder)))
    task, receipts, pages = partial(parse_piece, folder, capacity), [], 0
    has_web = any(isinstance(piece, Piece) and is_web(piece.file.location) for piece in pieces)
    with progress.downloads(quiet=not has_web), progress.bar("reading", "pages") as advance:
        for receipt in engine.map(task, pieces):
            receipts.append(receipt)
            pages += receipt.pages
            refuse_too_many(pages)
            advance(receipt.pages, total=pages * len(pieces) // len(receipts))  # an estimate
    read = list(end_to_end(engine, task, pieces, receipts))
    add_revisited(engine, task, folder, [(p, done) for p, done in read if isinstance(p, Piece)])
    return [receipt for _, receipt in read]


def refuse_too_many(pages: int) -> None:
    if pages > MAX_PAGES:
        raise Failure(
            f"the sources hold more than {MAX_PAGES:,} pages, the limit for a corpus; "
            "share them out among several builds"
        )


def end_to_end(
    engine: Engine,
    task: Callable[[Piece], Receipt],
    pieces: Sequence[Piece | Folder],
    receipts: list[Receipt],
) -> Iterator[tuple[Piece | Folder, Receipt]]:
    """The pieces, with receipts that each begin where the last one ended.

    A piece has to guess where its first record begins. Damage, or a WARC file stored inside a
    record, can mislead it; then it is read again from the right place.
    """
    end = 0
    for piece, receipt in zip(pieces, receipts, strict=True):
        if isinstance(piece, Piece) and not piece.exact:
            if end >= piece.stop:
                continue
            if receipt.first != end:
                [receipt] = engine.map(task, [replace(piece, start=end, exact=True)])
        end = receipt.end
        yield piece, receipt


def parse_piece(folder: str, capacity: int, piece: Piece | Folder) -> Receipt:
    name = piece.name
    stored = storage.join(folder, f"{name}.json")
    if storage.exists(stored):
        receipt = decode_receipt(storage.read(stored))
        url = piece.file.location if isinstance(piece, Piece) else ""
        if not is_web(url) or is_unchanged(url, receipt.version):
            return receipt
        storage.remove(stored)  # its parts are about to be written over
    if isinstance(piece, Folder):
        receipt = Receipt(piece.location, 0, records={"resource": len(piece.pages)})
        captures: Captures = ((NO_RECORD, capture) for capture in captures_in(piece))
    else:
        receipt = Receipt(piece.source, 0)
        captures = read_captures(piece, receipt)
    for rows in batches(captures, receipt, capacity):
        receipt.parts.append(f"{name}-{len(receipt.parts)}.parquet")
        write_table(storage.join(folder, receipt.parts[-1]), table_of(rows))
    is_download = isinstance(piece, Piece) and not piece.file.size
    if not is_download or (receipt.records and not receipt.losses):  # a bad download may get well
        storage.write(stored, receipt.encode())
    return receipt


def batches(captures: Captures, receipt: Receipt, capacity: int) -> Iterator[list[Any]]:
    rows, size = [], 0
    for record, capture in captures:
        if isinstance(capture, Damage):
            receipt.lose(capture)
        elif capture:
            page = capture.page or NO_PAGE
            rows.append(row_of(record, capture, page))
            for href, _ in page.malformed:
                rows.append(
                    row_of(NO_RECORD, Capture(href, Kind.BROKEN, detail=MALFORMED), NO_PAGE)
                )
            if capture.is_cut:
                receipt.cut_short.append(capture.url)
            if page.simplified:
                receipt.simplified[capture.url] = page.simplified
            receipt.pages += page is not NO_PAGE
            receipt.links += (links := len(page.anchors) + len(page.embeds))
            size += ROW_SIZE + len(page.marked) + 48 * links
            if size >= capacity:
                yield rows
                rows, size = [], 0
    if rows:
        yield rows


def table_of(rows: list[Any]) -> pa.Table:
    """A part: the captures, with each marked text made into plain text and what describes it."""
    table = pa.table(list(map(list, zip(*rows, strict=True))), schema=CAPTURES)
    texts, runs, lengths = split_marks(table["text"])
    columns = {
        "text": texts,
        "runs": runs,
        "length": lengths,
        "size": pc.binary_length(texts),
        "digest": digests_of(table["title"], texts),
    }
    return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | columns)


def digests_of(titles: pa.ChunkedArray, texts: pa.Array) -> pa.Array:
    """A number that pages share if they have the same title and text."""
    data, offsets = string_arrays(pc.binary_join_element_wise(titles, texts, "\0"))
    spans, content = pairwise(offsets.tolist()), data.data
    digests = b"".join([sha256(content[start:end]).digest()[:8] for start, end in spans])
    return pa.array(np.frombuffer(digests, np.uint64))


def row_of(record: Record, capture: Capture, page: Page) -> tuple[Any, ...]:
    ip = record.fields.get("warc-ip-address", "").strip()
    links = page.anchors + page.embeds + page.malformed
    payload = payload_of(record)
    return (
        link_keys(capture.url),
        date_of(record, capture, page),
        capture.kind,
        crc32(record.block, crc32((capture.url + ip).encode())),
        link_keys(capture.target) if capture.target else NO_KEYS,
        capture.url,
        capture.status,
        capture.detail,
        page.title,
        page.marked,
        ip or None,
        page.language,
        capture.cdn,
        page.outside_hosts,
        joined_keys(links),
        len(page.anchors),
        [text for _, text in links],
        page.noindex,
        url_key(page.canonical) if page.canonical else 0,
        payload,
        meaning_of(record) if payload else "",
    )


def date_of(record: Record, capture: Capture, page: Page) -> float:
    """A cut download yields to any whole one. Of two pieces, that with the title is the start."""
    if capture.is_cut:
        return BEFORE_ANY_DATE if page.title else LONG_AGO
    return seconds(record.fields.get("warc-date", ""))


@lru_cache(16)
def seconds(date: str) -> float:
    """A WARC date as a number. One that can't be read counts as long ago."""
    try:
        moment = datetime.fromisoformat(date.strip())
    except ValueError:
        return LONG_AGO
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
