"""A crawl folder's WARC files. They are the archive, and also all that resuming needs."""

import os
import re
import threading
from pathlib import Path
from typing import BinaryIO

from urllib3 import HTTPHeaderDict

import crawler
from crawler import Reply, Skip, Visit
from crawlrank.errors import Failure
from crawlrank.warc import writing
from crawlrank.warc.records import GZIP_MAGIC, HEAD_END, Damage, Record, fields_of, open_records

VERSION = 1
NOTE = "note"  # the key of a visit's last record
FILE_SIZE = 10**9  # the size that the WARC standard recommends


def key_of(url: str, status: int, is_page: bool) -> str:
    """What must be stored only once: a page, whatever its spelling, or a URL's other reply."""
    return crawler.identity(url) if is_page else f"{status} {url}"


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.places: dict[str, tuple[Path, int]] = {}  # by key: the file and the offset in it
        self.notes: dict[str, tuple[Path, int]] = {}  # of earlier runs' visits, by first hop
        self.lock = threading.Lock()
        self.file: BinaryIO | None = None
        self.paths = sorted(folder.glob("crawl-" + "[0-9]" * 5 + ".warc.gz"))
        for path in self.paths:
            self.take_up(path)

    def take_up(self, path: Path) -> None:
        """Learn what an earlier run stored, and cut off a record that it was killed in."""
        is_stub = path.stat().st_size < len(GZIP_MAGIC)
        with path.open("rb") as file:
            reader, end, torn = open_records(file), 0, False
            for record in reader.records(stop=float("inf")):
                torn = isinstance(record, Damage) and (record.reason == "cut off" or is_stub)
                if end == 0 and not torn:
                    check_version(path, record)
                if isinstance(record, Record):
                    self.remember(record, path, end)
                if not torn:
                    end = reader.offset or end
        if end == 0:
            path.unlink()
        elif torn:
            os.truncate(path, end)

    def remember(self, record: Record, path: Path, offset: int) -> None:
        kind, url = record.fields["warc-type"], record.fields.get("warc-target-uri", "")
        if kind == "response":
            status = int(record.block.split(b" ", 2)[1])
            self.places[key_of(url, status, "warc-truncated" not in record.fields)] = path, offset
        elif kind == "metadata":
            if b"outcome: " in record.block:
                self.notes[url] = path, offset
            else:
                self.places[key_of(url, 0, False)] = path, offset

    def visit(self, url: str) -> Visit | None:
        """An earlier run's visit. If its note has no links, it comes with its page instead."""
        note = read_record(self.notes.get(url))
        if not note:
            return None
        text, fields = note.block.decode(), fields_of(b"\n" + note.block)
        hops = re.findall(r"(?m)^hop: (\S+)", text)
        if fields["outcome"] != "page":
            return Visit(hops, [], [], Skip(fields["outcome"]))
        if "links" in fields:
            return Visit(hops, [], fields["links"].split(), None)
        page = read_record(self.places.get(key_of(hops[-1], 200, True)))
        if not page:
            return None
        head, body = HEAD_END.split(page.block, 1)
        return Visit(hops, [Reply(hops[-1], 200, HTTPHeaderDict(fields_of(head)), body)], [], None)

    def keep(self, records: dict[str, bytes]) -> None:
        """Store those of a visit's records that are new."""
        with self.lock:
            for key, record in records.items():
                if key == NOTE or key not in self.places:
                    self.places[key] = self.write(record)

    def write(self, record: bytes) -> tuple[Path, int]:
        if not self.file or self.file.tell() > FILE_SIZE:
            if self.file:
                self.file.close()
            number = int(self.paths[-1].name[6:11]) + 1 if self.paths else 0
            self.paths.append(self.folder / f"crawl-{number:05}.warc.gz")
            self.file = self.paths[-1].open("xb")
            software = f"{crawler.ROBOT}/{crawler.VERSION}"
            self.file.write(
                writing.info_record([("software", software), ("crawl-format", VERSION)])
            )
        offset = self.file.tell()
        self.file.write(record)
        self.file.flush()
        return self.paths[-1], offset

    def close(self) -> None:
        self.lock.acquire()  # for good, since threads may still be visiting
        if self.file:
            self.file.close()


def records_of(visit: Visit) -> dict[str, bytes]:
    """By key: a visit's replies, and last a note of its outcome if that is final."""
    records = {
        key_of(reply.url, reply.status, reply.body is not None): writing.response_record(reply)
        for reply in visit.replies
    }
    skip, last = visit.skip, visit.hops[-1]
    is_answered = len(visit.replies) == len(visit.hops)
    if skip and skip.temporary and not is_answered:
        error = writing.metadata_record(last, [("fetch-error", skip.reason)])
        records[key_of(last, 0, False)] = error
    elif is_answered and not (skip and skip.temporary):
        fields = [("hop", hop) for hop in visit.hops]
        fields += [("outcome", skip.reason if skip else "page"), ("links", " ".join(visit.links))]
        records[NOTE] = writing.metadata_record(visit.hops[0], fields)
    return records


def read_record(place: tuple[Path, int] | None) -> Record | None:
    if not place:
        return None
    with place[0].open("rb") as file:
        reader = open_records(file)
        reader.go_to(place[1])
        record = next(reader.records(stop=float("inf")))
    return record if isinstance(record, Record) else None


def check_version(path: Path, first: Record | Damage) -> None:
    version = isinstance(first, Record) and fields_of(first.block).get("crawl-format")
    if not version:
        raise Failure(f"{path} is not from `crawlrank crawl`; move it, or choose another DIR")
    if version != str(VERSION):
        raise Failure(f"{path} is in crawl format {version}; upgrade crawlrank to continue it")
