"""The records of a WARC file, plain or gzipped, from any offset and past any damage.

WARC libraries stop at the first bad byte and pass over a cut-off file in silence. Here a record
counts only once its length and its gzip checksum have held, and reading goes on at the next one.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from isal import isal_zlib

GZIP_MAGIC = b"\x1f\x8b\x08"
GZIP_START = re.compile(re.escape(GZIP_MAGIC))
RECORD_START = re.compile(rb"WARC/\d\.\d+\r?\n")
HEAD_END = re.compile(rb"\n\r?\n")
NEWLINES = re.compile(rb"[\r\n]*")
FIELD = re.compile(r"\n([^:\n]+):[ \t]*([^\r\n]*)")

MAX_HEAD = 1 << 18
MAX_BLOCK = 17 << 20  # the crawler's largest page and its headers; of a longer block, the start
READ_SIZE = 1 << 20
FEED_SIZE = 1 << 14  # the inflater copies what it is fed past a member's end, so feed it little


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...
    def seek(self, offset: int, /) -> object: ...


@dataclass(slots=True)
class Record:
    fields: dict[str, str]  # by lower-case name
    block: bytes


@dataclass(frozen=True)
class Damage:
    where: str
    reason: str


BadGzip: type[Exception] = isal_zlib.error  # type: ignore[assignment]  # its stub says otherwise


class Unreadable(Exception):
    """The bytes here are no whole record."""


def fields_of(head: bytes) -> dict[str, str]:
    """The fields below the first line of a WARC or HTTP head. Of repeats, the first counts."""
    found = FIELD.findall(head.decode("latin-1"))
    return {name.lower(): value for name, value in reversed(found)}


class Window:
    """A file's bytes by offset. It seeks only when it must, since the file may be a download."""

    def __init__(self, file: Readable) -> None:
        self.file, self.start, self.data = file, 0, b""

    def at(self, offset: int, size: int) -> bytes:
        """Up to `size` bytes; fewer only at the end of the file."""
        skip = offset - self.start
        if not 0 <= skip <= len(self.data):
            self.file.seek(offset)
            self.start, self.data, skip = offset, b"", 0
        while skip + size > len(self.data) and (more := self.file.read(READ_SIZE)):
            self.start, self.data, skip = offset, self.data[skip:] + more, 0
        return self.data[skip : skip + size]


class Reader:
    """Reads records in order. `buffer[cursor:]` is decoded and not yet read."""

    def __init__(self, file: Readable, gzipped: bool) -> None:
        self.window, self.gzipped = Window(file), gzipped
        self.go_to(0)

    def go_to(self, offset: int) -> None:
        self.buffer, self.cursor = b"", 0
        self.fed = self.member = offset  # the next byte to decode; where its gzip member starts
        self.inflater: isal_zlib.Decompress | None = None

    @property
    def offset(self) -> int | None:
        """Where the next record starts in the file; None if that is inside a gzip member."""
        unread = len(self.buffer) - self.cursor
        if not self.gzipped:
            return self.fed - unread
        return None if unread or self.inflater else self.fed

    def records(self, stop: float) -> Iterator[Record | Damage]:
        """The records from here that start before `stop`, or share a gzip member with one."""
        while (offset := self.offset) is None or (offset < stop and self.window.at(offset, 1)):
            start = self.member if offset is None else offset
            try:
                if record := self.record():
                    yield record
            except (Unreadable, BadGzip) as error:
                known = isinstance(error, Unreadable)
                yield Damage(f"byte {start:,}", str(error) if known else "bad gzip data")
                if not (known and self.gzipped and self.member == start and self.skip_in_member()):
                    self.find_record(start + 1)

    def record(self) -> Record | None:
        """The next record; None if there were only empty lines."""
        if self.cursor == len(self.buffer):
            self.fill()
        if not self.skip_newlines():
            return None
        fields = fields_of(self.head())
        length = fields.get("content-length", "").strip()
        if not (length.isdecimal() and len(length) < 20):
            raise Unreadable("no record length")
        block = self.take(int(length))
        self.fill_member(5)
        ended = self.buffer.startswith(b"\r\n\r\n", self.cursor)
        if self.skip_newlines() and not ended:
            self.fill_member(5)
            if not b"WARC/".startswith(self.buffer[self.cursor : self.cursor + 5]):
                raise Unreadable("wrong record length")
        return Record(fields, block)

    def head(self) -> bytes:
        while not (end := HEAD_END.search(self.buffer, self.cursor)):
            if len(self.buffer) - self.cursor > MAX_HEAD or not self.fill():
                begun = b"WARC/".startswith(self.buffer[self.cursor : self.cursor + 5])
                raise Unreadable("cut off" if begun else "no WARC header")
        if not RECORD_START.match(self.buffer, self.cursor):
            raise Unreadable("no WARC header")
        head, self.cursor = self.buffer[self.cursor : end.start()], end.end()
        return head

    def take(self, size: int) -> bytes:
        """Pass over `size` bytes, and return up to MAX_BLOCK of them."""
        pieces, taken = [], 0
        while True:
            piece = self.buffer[self.cursor : self.cursor + size - taken]
            if taken < MAX_BLOCK:
                pieces.append(piece[: MAX_BLOCK - taken])
            self.cursor += len(piece)
            taken += len(piece)
            if taken == size:
                return b"".join(pieces)
            if not self.fill():
                raise Unreadable("cut off")

    def skip_newlines(self) -> bool:
        """Whether anything follows them in this gzip member, whose checksum is checked if not."""
        while True:
            newlines = NEWLINES.match(self.buffer, self.cursor)
            self.cursor = newlines.end() if newlines else self.cursor
            if self.cursor < len(self.buffer):
                return True
            if not self.fill_member(1):
                return False

    def fill_member(self, size: int) -> bool:
        """Whether `size` unread bytes could be had without starting another gzip member."""
        while len(self.buffer) - self.cursor < size:
            if (self.gzipped and not self.inflater) or not self.fill():
                return False
        return True

    def fill(self) -> bool:
        """Decode some more; False at the end of the file."""
        data = self.window.at(self.fed, FEED_SIZE)
        if not data:
            if self.inflater:
                self.inflater = None
                raise Unreadable("cut off")
            return False
        if self.gzipped and not self.inflater:
            self.member, self.inflater = self.fed, isal_zlib.decompressobj(wbits=31)
        self.fed += len(data)
        if self.inflater:
            data = self.inflater.decompress(data)
            if self.inflater.eof:
                self.fed -= len(self.inflater.unused_data)
                self.inflater = None
        self.buffer, self.cursor = self.buffer[self.cursor :] + data, 0
        return True

    def skip_in_member(self) -> bool:
        """Go to a later record in this gzip member, as a file gzipped whole has."""
        try:
            while not (found := RECORD_START.search(self.buffer, self.cursor + 1)):
                self.cursor = max(self.cursor, len(self.buffer) - 16)
                if not self.fill_member(32):
                    return False
        except (Unreadable, BadGzip):
            return False
        self.cursor = found.start()
        return True

    def find_record(self, offset: int, stop: float = float("inf")) -> None:
        """Go to the first thing from `offset` on that looks like a record, else to the end."""
        mark, overlap = GZIP_START if self.gzipped else RECORD_START, 16
        while offset < stop and (data := self.window.at(offset, FEED_SIZE + overlap)):
            for found in mark.finditer(data):
                if not self.gzipped or self.is_record_member(offset + found.start()):
                    return self.go_to(offset + found.start())
            offset += min(len(data), FEED_SIZE)
        return self.go_to(offset)

    def is_record_member(self, offset: int) -> bool:
        try:
            start = isal_zlib.decompressobj(wbits=31).decompress(self.window.at(offset, 4096), 16)
        except BadGzip:
            return False
        return bool(RECORD_START.match(start))


def open_records(file: Readable) -> Reader:
    """A reader at the start of a file, gzipped or not, whatever its name says."""
    reader = Reader(file, gzipped=False)
    start = reader.window.at(0, FEED_SIZE)
    reader.gzipped = not RECORD_START.match(start) and GZIP_MAGIC in start
    return reader
