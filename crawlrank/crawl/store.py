"""A crawl folder's WARC files. They are the archive, and also all that resuming needs."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import crawler
from crawlrank.errors import Failure
from crawlrank.warc import writing
from crawlrank.warc.records import GZIP_MAGIC, HEAD_END, Damage, Record, fields_of, open_records

VERSION = 1
FILE_SIZE = 10**9  # the size that the WARC standard recommends


@dataclass(frozen=True)
class Answer:
    """One hop's reply, ready to be stored."""

    key: str
    record: bytes


@dataclass(frozen=True)
class Fetched(crawler.Visit):
    """A visit made in this run, with the reply of each hop that gave one."""

    answers: tuple[Answer, ...] = ()


def key_of(url: str, status: int, is_page: bool) -> str:
    """What must be stored only once: a page, whatever its spelling, or a URL's other reply."""
    return crawler.identity(url) if is_page else f"{status} {url}"


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.places: dict[str, tuple[Path, int]] = {}  # by key: the file and the offset in it
        self.visits: dict[str, crawler.Visit] = {}  # of earlier runs, without their links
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
            text = record.block.decode()
            outcome = fields_of(b"\n" + record.block).get("outcome")
            if outcome:
                skip = None if outcome == "page" else crawler.Skip(outcome)
                self.visits[url] = crawler.Visit(re.findall(r"(?m)^hop: (\S+)", text), [], skip)
            else:
                self.places[key_of(url, 0, False)] = path, offset

    def page(self, url: str) -> tuple[bytes, str] | None:
        """A stored page's body and content type."""
        if not (place := self.places.get(key_of(url, 200, True))):
            return None
        with place[0].open("rb") as file:
            reader = open_records(file)
            reader.go_to(place[1])
            record = next(reader.records(stop=float("inf")))
        if isinstance(record, Damage):
            return None
        head, body = HEAD_END.split(record.block, 1)
        return body, fields_of(head)["content-type"]

    def keep(self, visit: crawler.Visit) -> None:
        """Store a visit's new replies, and last a note of its outcome if that is final."""
        if not isinstance(visit, Fetched):
            return
        for answer in visit.answers:
            self.add(answer)
        skip, last = visit.skip, visit.hops[-1]
        if skip and skip.unreachable:
            if len(visit.answers) < len(visit.hops):
                note = writing.metadata_record(last, [("fetch-error", skip.reason)])
                self.add(Answer(key_of(last, 0, False), note))
        elif len(visit.answers) == len(visit.hops):
            fields = [("hop", hop) for hop in visit.hops]
            fields.append(("outcome", skip.reason if skip else "page"))
            self.write(writing.metadata_record(visit.hops[0], fields))

    def add(self, answer: Answer) -> None:
        if answer.key not in self.places:
            self.places[answer.key] = self.write(answer.record)

    def write(self, record: bytes) -> tuple[Path, int]:
        if not self.file or self.file.tell() > FILE_SIZE:
            self.close()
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
        if self.file:
            self.file.close()


def check_version(path: Path, first: Record | Damage) -> None:
    version = isinstance(first, Record) and fields_of(first.block).get("crawl-format")
    if not version:
        raise Failure(f"{path} is not from `crawlrank crawl`; move it, or choose another DIR")
    if version != str(VERSION):
        raise Failure(f"{path} is in crawl format {version}; upgrade crawlrank to continue it")
