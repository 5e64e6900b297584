"""The captures in a piece of an archive.

A revisit's original may lie in any file, and its links lead elsewhere from another URL. So if a
page is known only by a revisit, the archives are read a second time, for the originals alone.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.build.captures import Capture, Kind, capture_of, url_in
from crawlrank.build.receipts import Receipt
from crawlrank.build.sources import END, Entry, Piece
from crawlrank.engines.interface import Engine
from crawlrank.files import storage
from crawlrank.files.download import Download
from crawlrank.files.streams import open_stream
from crawlrank.files.tables import read_table
from crawlrank.warc import wacz
from crawlrank.warc.records import HEAD_END, Damage, Record, open_records
from crawlrank.warc.revisits import names_of, revisit_of

type Captures = Iterator[tuple[Record, Capture | Damage | None]]


def read_captures(piece: Piece, receipt: Receipt) -> Captures:
    if piece.revisits:
        yield from revisited_captures(piece, receipt)
        return
    for record in read_records(piece, receipt):
        capture = capture_of(record, piece.obeys_nofollow)
        if is_revisit_of_page(record, capture):
            if not piece.date:  # a crawl's folder always has the original, at the same URL
                receipt.revisits.append(revisit_of(record))
        else:
            yield record, capture


def is_revisit_of_page(record: Record, capture: Capture | Damage | None) -> bool:
    """The HTTP head of any other revisit says all that a build needs."""
    is_revisit = record.fields.get("warc-type", "").strip() == "revisit"
    return is_revisit and isinstance(capture, Capture) and capture.kind == Kind.UNREAD


def read_records(piece: Piece, receipt: Receipt) -> Iterator[Record]:
    source = piece.file
    wanted = (0, END) if isinstance(source, Entry) else (piece.start, piece.stop)
    with open_stream(source.location, *wanted) as stream:
        file = stream
        if isinstance(source, Entry):
            file = wacz.open_entry(stream, source.zip_size, source.name)
        if file is None:
            receipt.lose(Damage("byte 0", "bad zip data", loses_rest=True))
            receipt.end = END
            return
        reader = open_records(file)
        if piece.exact:
            reader.go_to(piece.start)
        else:
            reader.find_record(piece.start, piece.stop)
        receipt.first = reader.offset or 0
        for record in reader.records(piece.stop):
            if isinstance(record, Damage):
                receipt.lose(record)
            else:
                receipt.count(record)
                if piece.date:
                    record.fields["warc-date"] = piece.date
                yield record
        receipt.end = reader.offset or 0
        if isinstance(stream, Download):
            receipt.version = stream.version or ""


def revisited_captures(piece: Piece, receipt: Receipt) -> Captures:
    """For each of the piece's `revisits` whose original is in it, what its URL gave."""
    waiting = defaultdict(set)
    for number, revisit in enumerate(piece.revisits):
        for name in revisit.names:
            waiting[name].add(number)
    for record in read_records(piece, receipt):
        if not (names := [name for name in names_of(record) if waiting.get(name)]):
            continue
        original = capture_of(record)
        is_whole = isinstance(original, Capture) and not original.is_cut and has_body(record)
        is_good = isinstance(original, Capture) and original.kind in (Kind.PAGE, Kind.OTHER)
        # An error page may have the same body. It serves only a revisit with a status of its own.
        served = {
            number
            for name in names
            for number in waiting[name]
            if is_good or piece.revisits[number].meaning
        }
        for number in sorted(served):
            revisit = piece.revisits[number]
            receipt.originals.append(revisit.key)
            for name in revisit.names:
                waiting[name].discard(number)
            if is_whole or (is_good and not revisit.meaning):  # else it too was a failed download
                response = revisit.response_from(record)
                yield response, capture_of(response)


def has_body(record: Record) -> bool:
    """Every reply without one has the same digest, be it a redirect or a dropped download."""
    is_reply = record.fields["warc-type"].strip() == "response"
    return any(HEAD_END.split(record.block, 1)[1:]) if is_reply else bool(record.block)


def add_revisited(
    engine: Engine,
    task: Callable[[Piece], Receipt],
    folder: str,
    read: list[tuple[Piece, Receipt]],
) -> None:
    """Add the revisited pages to the receipts, and leave there the revisits that lack originals."""
    receipts = [receipt for _, receipt in read]
    drop_needless_revisits(folder, receipts)
    if not (revisits := tuple(revisit for receipt in receipts for revisit in receipt.revisits)):
        return
    again = [
        replace(piece, start=done.first, exact=True, revisits=revisits) for piece, done in read
    ]
    found: set[str] = set()
    for receipt, second in zip(receipts, engine.map(task, again), strict=True):
        receipt.add_pages_of(second)
        found.update(second.originals)
    for receipt in receipts:
        receipt.revisits = [one for one in receipt.revisits if one.key not in found]


def drop_needless_revisits(folder: str, receipts: list[Receipt]) -> None:
    """Most say only that a URL still has the page that was last stored for it."""
    urls = {one.url: url_in(one.url) for receipt in receipts for one in receipt.revisits}
    if not urls:
        return
    wanted = pa.array(urls.values(), pa.string())
    parts = (storage.join(folder, part) for receipt in receipts for part in receipt.parts)
    tables = (read_table(part, ["url", "date", "kind", "payload", "meaning"]) for part in parts)
    latest: dict[str | None, tuple[str, str] | None] = {}  # None for a URL that gave no body
    if matching := [table.filter(pc.is_in(table["url"], wanted)) for table in tables]:
        rows = pa.concat_tables(matching).sort_by([("date", "ascending"), ("kind", "ascending")])
        for row in rows.to_pylist():
            if row["kind"] not in (Kind.UNREACHED, Kind.UNREAD):
                has_body = row["kind"] in (Kind.PAGE, Kind.OTHER)
                latest[row["url"]] = (row["payload"], row["meaning"]) if has_body else None
    unsettled = set()  # of such a URL every revisit counts, since any may be its last word
    for receipt in receipts:
        for one in receipt.revisits:
            reply = latest.get(urls[one.url])
            if not reply or not one.may_repeat(*reply):
                unsettled.add(one.url)
    for receipt in receipts:
        receipt.revisits = [one for one in receipt.revisits if one.url in unsettled]
