"""A crawl folder's WARC files. They are the archive, and also all that resuming needs.

A run only appends, to files after those that the manifest lists. When it finishes, the records
that count are copied to new files, the manifest is replaced, and only then do the old files go.
"""

import os
import shutil
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from io import BytesIO
from itertools import chain, groupby
from operator import attrgetter
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

import crawler
from crawlrank.crawl.notes import Kind, Outcome, Packed, kind_of, outcome_in
from crawlrank.errors import Failure
from crawlrank.graph.dataset import writer
from crawlrank.warc import writing
from crawlrank.warc.compression import GZIP_MAGIC
from crawlrank.warc.crawl_folder import (
    ARCHIVE,
    MANIFEST,
    REPLACED,
    VERSION,
    Manifest,
    parse_manifest,
)
from crawlrank.warc.records import Damage, Record, fields_of, open_records

FRESH_FOR = 3600  # seconds after its last reply for which a cut refresh can be resumed
FILE_SIZE = 10**9  # the size that the WARC standard recommends


class Place(NamedTuple):
    kind: Kind
    url: str
    path: Path
    start: int
    end: int

    def record(self) -> Record:
        record = next(open_records(BytesIO(b"".join(contents([self])))).records(stop=1))
        if isinstance(record, Damage):
            raise Failure(f"{self.path} changed under the crawl; run the command again")
        return record


def contents(places: Iterable[Place]) -> Iterator[bytes]:
    """Each record as it is stored."""
    for path, run in groupby(places, attrgetter("path")):
        with path.open("rb", buffering=0) as file:
            for place in run:
                yield os.pread(file.fileno(), place.end - place.start, place.start)


class Entry(NamedTuple):
    """A stored visit."""

    outcome: Outcome
    records: list[Place]  # of its replies
    note: Place

    @property
    def page(self) -> Place | None:
        return next((place for place in self.records if place.kind is Kind.PAGE), None)


class Store:
    def __init__(self, folder: Path, limit: int, nofollow: bool) -> None:
        """`limit` is the command's MAX, on which it depends whether a finished crawl goes on."""
        self.folder = folder
        self.lock = threading.Lock()
        self.file: BinaryIO | None = None
        self.size = 0  # of that file
        self.is_closed = False
        self.bodies: list[Place] = []  # all that earlier runs stored
        self.latest: dict[tuple[Kind, str], Place] = {}
        # By kind and first hop: the visits of the last finished crawl, and those made since.
        self.earlier: dict[tuple[Kind, str], Entry] = {}
        self.current: dict[tuple[Kind, str], Entry] = {}
        self.paths = sorted(filter(is_archive, folder.iterdir()), key=number_of)
        stored = folder / MANIFEST
        if not self.paths and not stored.exists():
            refuse_a_dataset_in(folder)
        manifest = parse_manifest(stored.read_bytes(), str(stored)) if stored.exists() else None
        self.manifest = manifest or self.manifest_of_format_1()
        if not self.manifest.files:  # a build would read the unfinished crawl
            self.manifest = replace(self.manifest, nofollow=nofollow)
        goes_on = self.manifest.stopped_at_max and limit > self.manifest.listed
        self.is_refresh = bool(self.manifest.files) and not goes_on
        if self.manifest.refreshing and time.time() - self.last_write() > FRESH_FOR:
            self.drop_unfinished()
        finished = [folder / name for name in self.manifest.files]
        for path in self.paths:
            if path in finished:
                self.take_up(path, self.earlier)
            elif finished and number_of(path) < number_of(finished[0]):
                path.unlink()  # a run was killed as it cleared up
            else:
                self.take_up(path, self.current)
        self.paths = sorted({*self.paths, *finished}, key=number_of)
        self.earlier_pages = {
            entry.page.url: entry for entry in self.earlier.values() if entry.page
        }

    @property
    def repeatable(self) -> dict[tuple[Kind, str], Entry]:
        """The stored visits that belong to the crawl under way."""
        return self.current if self.is_refresh else self.earlier | self.current

    def last_write(self) -> float:
        return max((path.stat().st_mtime for path in self.paths), default=0)

    def drop_unfinished(self) -> None:
        """Forget a refresh, so that the next one doesn't pass off its replies as new."""
        while self.paths and self.paths[-1].name not in self.manifest.files:
            self.paths.pop().unlink()
        self.publish(replace(self.manifest, refreshing=False))

    def manifest_of_format_1(self) -> Manifest:
        """Such a crawl had finished if it left its two files, and no partial ones."""
        pages, links = self.folder / "crawler.output", self.folder / "links.output"
        is_cut = pages.with_suffix(".output.partial").exists()
        if not self.paths or is_cut or not (pages.is_file() and links.is_file()):
            return Manifest(now())
        listed = set(pages.read_text().split())
        written = datetime.fromtimestamp(pages.stat().st_mtime, UTC).isoformat(timespec="seconds")
        has_more = not listed.issuperset(links.read_text().split())
        return Manifest(written, [path.name for path in self.paths], has_more, listed=len(listed))

    def take_up(self, path: Path, entries: dict[tuple[Kind, str], Entry]) -> None:
        """Learn what an earlier run stored, and cut off a record that it was killed in."""
        is_stub = path.stat().st_size < len(GZIP_MAGIC)
        with path.open("rb") as file:
            reader, end, torn = open_records(file), 0, False
            for record in reader.records(stop=float("inf")):
                torn = isinstance(record, Damage) and (record.reason == "cut off" or is_stub)
                if end == 0 and not torn:
                    check_version(path, record)
                start, end = reader.member, end if torn else reader.offset or end
                if isinstance(record, Record) and (kind := kind_of(record)):
                    place = Place(kind, record.fields["warc-target-uri"], path, start, end)
                    self.remember(place)
                    if kind is Kind.PAGE:
                        self.bodies.append(place)
                    is_note = kind in (Kind.VISIT, Kind.CHECK)
                    if is_note and (entry := self.entry(outcome_in(record), place)):
                        entries[kind, place.url] = entry
        if end == 0:
            path.unlink()
        elif torn:
            os.truncate(path, end)

    def remember(self, place: Place) -> None:
        self.latest[place.kind, place.url] = place
        if place.kind is Kind.PAGE:
            self.latest.pop((Kind.REVISIT, place.url), None)

    def entry(self, outcome: Outcome, note: Place) -> Entry | None:
        """A note's records are the latest for its hops. None if one has been lost."""
        keys = [(Kind.OTHER, hop) for hop in outcome.hops[: outcome.answered]]
        if note.kind is Kind.VISIT and not outcome.skip:
            keys[-1] = Kind.PAGE, outcome.hops[-1]
            if (Kind.REVISIT, outcome.hops[-1]) in self.latest:
                keys.append((Kind.REVISIT, outcome.hops[-1]))
        if not all(key in self.latest for key in keys):
            return None
        return Entry(outcome, [self.latest[key] for key in keys], note)

    def keep(self, outcome: Outcome, records: list[Packed]) -> Entry:
        """Store a visit's records, of which the last is its note."""
        with self.lock:
            if self.is_closed:  # a visit that began early, and that nobody waits for
                raise Failure("the crawl has ended")
            if not self.file:  # so that the files that follow are known to be unfinished
                self.publish(replace(self.manifest, refreshing=self.is_refresh))
            for kind, url, data in records:
                place = Place(kind, url, *self.write(data))
                self.remember(place)
            assert self.file
            self.file.flush()
            entry = self.entry(outcome, place)
        assert entry
        return entry

    def write(self, data: bytes) -> tuple[Path, int, int]:
        if not self.file or self.size > FILE_SIZE:
            self.close_file()
            number = number_of(self.paths[-1]) + 1 if self.paths else 0
            self.paths.append(self.path(number))
            self.file = self.create(self.paths[-1], "xb")
            self.size = self.file.write(info_record())
        self.size += self.file.write(data)
        return self.paths[-1], self.size - len(data), self.size

    def finish(self, kept: dict[Place, None], manifest: Manifest) -> None:
        """Make these records, and no others, the folder's crawl."""
        with self.lock:
            self.is_closed = True
            self.close_file()
            old = list(self.paths)
            for data in contents(kept):
                self.write(data)
            self.close_file()
            self.set_aside([place for place in self.bodies if place not in kept], kept)
            new = self.paths[len(old) :]
            self.switch(manifest, old, new)
            with suppress(OSError):  # without hard links, the files keep their higher numbers
                from_zero = [self.path(number) for number in range(len(new))]
                for path, link in zip(new, from_zero, strict=True):
                    link.hardlink_to(path)
                self.switch(manifest, new, from_zero)

    def switch(self, manifest: Manifest, old: list[Path], new: list[Path]) -> None:
        self.publish(replace(manifest, files=[path.name for path in new]))
        for path in old:
            path.unlink(missing_ok=True)

    def create(self, path: Path, mode: Literal["wb", "xb"]) -> BinaryIO:
        """A new file that is no more readable than the archive's first."""
        file = path.open(mode, buffering=2**20)
        with suppress(OSError):
            shutil.copymode(self.paths[0], path)
        return file

    def path(self, number: int) -> Path:
        return self.folder / f"crawl-{number:05}.warc.gz"

    def set_aside(self, dropped: list[Place], kept: Iterable[Place]) -> None:
        """Keep the dropped copies in case of a mistake, and those of pages that are still gone."""
        if not dropped:
            return
        path = self.folder / REPLACED
        path.parent.mkdir(exist_ok=True)
        newer = {place.url for place in chain(dropped, kept) if place.kind is Kind.PAGE}
        gone = [place for place in pages_in(path) if place.url not in newer]
        draft = path.with_name(".draft")
        with self.create(draft, "wb") as file:
            file.write(info_record())
            file.writelines(contents([*gone, *dropped]))
        draft.replace(path)

    def publish(self, manifest: Manifest) -> None:
        with crawler.replacing(self.folder / MANIFEST) as file:
            file.write(manifest.encode())

    def close_file(self) -> None:
        if self.file:
            self.file.flush()
            if self.earlier:  # the copies will be all that there is of a finished crawl
                os.fsync(self.file.fileno())
            self.file.close()
        self.file = None

    def close(self) -> None:
        with self.lock:
            self.is_closed = True
            self.close_file()


def pages_in(path: Path) -> Iterator[Place]:
    """A file that isn't there has none."""
    with suppress(FileNotFoundError), path.open("rb") as file:
        reader = open_records(file)
        for record in reader.records(stop=float("inf")):
            if isinstance(record, Record) and kind_of(record) is Kind.PAGE and reader.offset:
                url = record.fields["warc-target-uri"]
                yield Place(Kind.PAGE, url, path, reader.member, reader.offset)


def is_archive(path: Path) -> bool:
    return bool(ARCHIVE.fullmatch(path.name))


def number_of(path: Path) -> int:
    return int(path.name.removeprefix("crawl-").removesuffix(".warc.gz"))


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def info_record() -> bytes:
    software = f"{crawler.ROBOT}/{crawler.VERSION}"
    return writing.info_record([("software", software), ("crawl-format", VERSION)])


def not_ours(path: Path) -> Failure:
    return Failure(f"{path} is not from `crawlrank crawl`; move it, or choose another DIR")


def refuse_a_dataset_in(folder: Path) -> None:
    """One that no crawl wrote is the user's own, and a crawl would replace it."""
    for name in writer.FILES:
        if (path := folder / name).exists():
            raise not_ours(path)


def check_version(path: Path, first: Record | Damage) -> None:
    version = isinstance(first, Record) and fields_of(first.block).get("crawl-format")
    if not version:
        raise not_ours(path)
    if version not in ("1", str(VERSION)):
        raise Failure(f"{path} is in crawl format {version}; upgrade crawlrank to continue it")
