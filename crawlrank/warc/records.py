"""The records of a WARC or ARC file, plain or compressed, from any offset and past any damage.

WARC libraries stop at the first bad byte and pass over a cut-off file in silence. Here a record
counts only once its length and its checksum have held, and reading goes on at the next one.
"""

import base64
import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Protocol

from crawlrank.warc import arc
from crawlrank.warc.compression import DICTIONARY_MAGIC, ERRORS, GZIP, Codec, zstd_codec

WARC_START = re.compile(rb"WARC/\d\.\d+\r?\n")
RECORD_START = re.compile(
    rb"%s | ^(?=https?:|dns:|filedesc:)%s" % (WARC_START.pattern, arc.LINE.pattern),
    re.VERBOSE | re.MULTILINE,
)
HEAD_END = re.compile(rb"\n\r?\n")
# Its end; or else the next record's start, which may follow a cut in the middle of a line.
HEAD_STOP = re.compile(rb"\n(?:\r?\n|(WARC/|(?<=.WARC/1\.\d\r\n)WARC-(?:Type|Record-ID):))")
NEWLINES = re.compile(rb"[\r\n]*")
FIELD = re.compile(r"\n([^:\n]+):[ \t]*([^\r\n]*)")

LARGEST_FILE = 1 << 43  # bytes; some file systems refuse to seek much further
MAX_HEAD = 1 << 18
MAX_BLOCK = 17 << 20  # the crawler's largest page and its headers; of a longer block, the start
READ_SIZE = 1 << 20
SCAN_SIZE = 1 << 14
SALVAGE_SIZE = 256  # bytes fed at a time, since an error takes all that they would have given
DIGESTS = ("md5", "sha1", "sha256", "sha512")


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
    loses_rest: bool = False  # of the file, however many records that is
    size: int = 0  # the bytes of the file that were passed over, where that is known


class Unreadable(Exception):
    """The bytes here are no whole record."""


class BadMember(Exception):
    """A gzip member or zstd frame can't be decoded, or fails its checksum."""


def fields_of(head: bytes) -> dict[str, str]:
    """The fields below the first line of a WARC or HTTP head. Of repeats, the first counts."""
    found = FIELD.findall(head.decode("latin-1"))
    return {name.lower(): value for name, value in reversed(found)}


class Window:
    """A file's bytes by offset. It seeks only when it must, since the file may be a download."""

    def __init__(self, file: Readable) -> None:
        self.file, self.start, self.data = file, 0, b""
        self.limit = LARGEST_FILE  # the file is known to end by there

    def at(self, offset: int, size: int) -> bytes:
        """Up to `size` bytes; fewer only at the end of the file."""
        if offset >= self.limit:
            return b""
        skip = offset - self.start
        if not 0 <= skip <= len(self.data):
            self.file.seek(offset)
            self.start, self.data, skip = offset, b"", 0
        while skip + size > len(self.data) and (more := self.file.read(READ_SIZE)):
            self.start, self.data, skip = offset, self.data[skip:] + more, 0
        if skip + size > len(self.data):
            self.limit = self.start + len(self.data)
        return self.data[skip : skip + size]


class Reader:
    """Reads records in order. `buffer[cursor:]` is decoded and not yet read.

    A *member* is a gzip member or a zstd frame. Most hold one record, but one may hold them all.
    """

    def __init__(self, window: Window, codec: Codec | None, offset: int = 0) -> None:
        self.window, self.codec = window, codec
        self.trusts_lengths = True  # until one record has been unreadable
        self.go_to(offset)

    def go_to(self, offset: int) -> None:
        self.buffer, self.cursor = b"", 0
        self.fed = self.member = offset  # the next byte to decode; where its member starts
        self.inflater: Any = None

    @property
    def offset(self) -> int | None:
        """Where the next record starts in the file; None if that is inside a member."""
        unread = len(self.buffer) - self.cursor
        if not self.codec:
            return self.fed - unread
        return None if unread or self.inflater else self.fed

    def records(self, stop: float) -> Iterator[Record | Damage]:
        """The records from here that start before `stop`, or share a member with one."""
        vetted = None
        while (offset := self.offset) is None or (offset < stop and self.window.at(offset, 1)):
            start = self.member if offset is None else offset
            try:
                record = self.record()
                if self.inflater and self.member != vetted:  # its checksum is yet to come
                    vetted = start = self.member
                    if not self.anew(start).is_member_sound():
                        yield from self.salvage(start)
                        raise BadMember
                if record:
                    yield record
            except BadMember:
                self.find_record(start + 1)
                reason = f"bad {self.codec and self.codec.name} data"
                reason += " in a run of records" * (vetted == start)
                yield self.damage_from(start, reason, is_run=vetted == start)
            except Unreadable as error:
                self.trusts_lengths = False
                if self.codec and self.member == start and self.skip_in_member():
                    yield Damage(place_of(start, is_run=True), str(error))
                else:
                    self.find_record(start + 1)
                    yield self.damage_from(start, str(error), is_run=vetted == start)

    def damage_from(self, start: int, reason: str, is_run: bool) -> Damage:
        """That which reaches from `start` to here. Of a run of records, some may have been read."""
        size = 0 if is_run else self.fed - start
        return Damage(place_of(start, is_run), reason, not self.window.at(self.fed, 1), size)

    def anew(self, offset: int) -> Reader:
        return Reader(self.window, self.codec, offset)

    def is_member_sound(self) -> bool:
        """What there is of one that is cut off is taken to be."""
        try:
            while self.fill() and self.inflater:
                self.cursor = len(self.buffer)
        except BadMember:
            return False
        except Unreadable:
            pass
        return True

    def salvage(self, member: int) -> Iterator[Record]:
        """The records before a member's damage, of those whose digests show them to be sound."""
        assert self.codec
        codec = replace(self.codec, feed_size=SALVAGE_SIZE)
        reader = Reader(self.window, codec, member)
        for _ in range(Reader(self.window, codec, member).count_before_damage()):
            if (record := reader.record()) and has_true_digest(record):
                yield record

    def count_before_damage(self) -> int:
        """Damage garbles a member from there on, and is often noticed only at its checksum.

        A digest doesn't cover its record's head, so the last that has a true one is left out.
        """
        count = sound = 0
        try:
            while (record := self.record()) and (verdict := has_true_digest(record)) is not False:
                sound = count if verdict else sound
                count += 1
        except BadMember:
            if not self.window.at(self.fed, 1):  # the checksum: the damage may be anywhere
                return 0
        except Unreadable:
            pass
        return sound

    def record(self) -> Record | None:
        """The next record; None if there were only empty lines."""
        if self.cursor == len(self.buffer):
            self.fill()
        if not self.skip_newlines():
            return None
        fields = self.arc_fields() or fields_of(self.head())
        length = fields.get("content-length", "").strip()
        if not (length.isdecimal() and len(length) < 20):
            raise Unreadable("no record length")
        size = int(length)
        if not (self.codec or self.trusts_lengths) and size > READ_SIZE:
            # Look at its end first, or each such record would be read that far.
            self.anew((self.offset or 0) + size - 1).block(1)
        record = Record(fields, self.block(size))
        if not self.codec and "warc-block-digest" in fields and has_true_digest(record) is False:
            raise Unreadable("wrong digest")  # a plain file has no other checksum
        return record

    def block(self, size: int) -> bytes:
        """A record's block, if the record ends after so many bytes."""
        block = self.take(size)
        self.fill_member(5)
        ended = self.buffer.startswith(b"\r\n\r\n", self.cursor)
        if self.skip_newlines() and not ended and not (self.is_at_warc() or self.arc_line()):
            raise Unreadable("wrong record length")
        return block

    def is_at_warc(self) -> bool:
        self.fill_member(5)
        return b"WARC/".startswith(self.buffer[self.cursor : self.cursor + 5])

    def arc_line(self) -> re.Match[bytes] | None:
        while self.buffer.find(b"\n", self.cursor, self.cursor + arc.LONGEST_LINE) < 0:
            unread = len(self.buffer) - self.cursor
            if unread > arc.LONGEST_LINE or not self.fill_member(unread + 1):
                return None
        return arc.LINE.match(self.buffer, self.cursor)

    def arc_fields(self) -> dict[str, str] | None:
        if self.is_at_warc() or not (line := self.arc_line()):
            return None
        self.cursor = line.end()
        return arc.warc_fields(line)

    def head(self) -> bytes:
        if not self.is_at_warc():
            raise Unreadable("no WARC header")
        while not (end := self.head_stop()):
            if len(self.buffer) - self.cursor > MAX_HEAD or not self.fill():
                raise Unreadable("cut off")
        if end[1] or not WARC_START.match(self.buffer, self.cursor):
            raise Unreadable("no WARC header")
        head, self.cursor = self.buffer[self.cursor : end.start()], end.end()
        return head

    def head_stop(self) -> re.Match[bytes] | None:
        """The record's own first line is not the next one's start."""
        second_line = self.cursor + len(b"WARC/1.1\r\n")
        is_usual = self.buffer.startswith(b"WARC-", second_line)
        return HEAD_STOP.search(self.buffer, second_line if is_usual else self.cursor)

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
        """Whether anything follows them in this member, whose checksum is checked if not."""
        while True:
            newlines = NEWLINES.match(self.buffer, self.cursor)
            self.cursor = newlines.end() if newlines else self.cursor
            if self.cursor < len(self.buffer):
                return True
            if not self.fill_member(1):
                return False

    def fill_member(self, size: int) -> bool:
        """Whether `size` unread bytes could be had without starting another member."""
        while len(self.buffer) - self.cursor < size:
            if (self.codec and not self.inflater) or not self.fill():
                return False
        return True

    def fill(self) -> bool:
        """Decode some more; False at the end of the file."""
        data = self.window.at(self.fed, self.codec.feed_size if self.codec else SCAN_SIZE)
        if not data:
            if self.inflater:
                self.inflater = None
                raise Unreadable("cut off")
            return False
        if self.codec and not self.inflater:
            self.member, self.inflater = self.fed, self.codec.decompressor()
        self.fed += len(data)
        if self.inflater:
            try:
                data = self.inflater.decompress(data)
            except ERRORS:
                raise BadMember from None
            if self.inflater.eof:
                self.fed -= len(self.inflater.unused_data)
                self.inflater = None
        self.buffer, self.cursor = self.buffer[self.cursor :] + data, 0
        return True

    def skip_in_member(self) -> bool:
        """Go to a later record in this member, as a file gzipped whole has."""
        try:
            while not (found := RECORD_START.search(self.buffer, self.cursor + 1)):
                self.cursor = max(self.cursor, len(self.buffer) - arc.LONGEST_LINE)
                if not (self.inflater and self.fill()):
                    return False
        except Unreadable, BadMember:
            return False
        self.cursor = found.start()
        return True

    def find_record(self, offset: int, stop: float = float("inf")) -> bool:
        """Go to the first thing from `offset` on that looks like a record, else to the end."""
        mark = re.compile(re.escape(self.codec.magic)) if self.codec else RECORD_START
        while offset < stop and (data := self.window.at(offset, SCAN_SIZE + arc.LONGEST_LINE)):
            for found in mark.finditer(data):
                if not self.codec or self.is_record_member(self.codec, offset + found.start()):
                    self.go_to(offset + found.start())
                    return True
            offset += min(len(data), SCAN_SIZE)
        self.go_to(offset)
        return False

    def is_record_member(self, codec: Codec, offset: int) -> bool:
        data = self.window.at(offset, codec.peek_size)
        try:
            start = codec.decompressor().decompress(data, 16)
            if start.startswith((b"http", b"dns:", b"filedesc:")):
                start = codec.decompressor().decompress(data, arc.LONGEST_LINE)
        except ERRORS:
            return False
        return bool(RECORD_START.match(start))


def place_of(start: int, is_run: bool) -> str:
    """Records that are compressed together have no places of their own in the file."""
    return f"byte {start:,}{' or later' if is_run else ''}"


def has_true_digest(record: Record) -> bool | None:
    """None if it has no digest that can be checked."""
    fields, content = record.fields, record.block
    if fields.get("warc-type") == "revisit":  # wget states the digest of an empty block
        return None
    stated = fields.get("warc-block-digest", "")
    if not stated and fields.get("warc-type") == "response":
        stated, content = fields.get("warc-payload-digest", ""), HEAD_END.split(content, 1)[-1]
    name, _, value = stated.strip().lower().partition(":")
    if name not in DIGESTS or len(record.block) == MAX_BLOCK:
        return None
    digest = hashlib.new(name, content, usedforsecurity=False).digest()
    return value.rstrip("=") in (
        digest.hex(),
        base64.b32encode(digest).decode().lower().rstrip("="),
    )


def open_records(file: Readable) -> Reader:
    """A reader at the start of a file, however it is compressed, and whatever its name says."""
    window = Window(file)
    return Reader(window, codec_of(window))


def codec_of(window: Window) -> Codec | None:
    """If the file's start doesn't tell, it is the one by which a record is found soonest."""
    start = window.at(0, 8)
    if start.startswith(GZIP.magic):
        return GZIP
    if start.startswith((b"WARC/", b"filedesc")):
        return None
    zstd = zstd_codec(window.at)
    if start.startswith((zstd.magic, DICTIONARY_MAGIC)):
        return zstd
    readers = [Reader(window, codec) for codec in (None, GZIP, zstd)]
    found = [reader for reader in readers if reader.find_record(0, READ_SIZE)]
    return min(found, key=lambda reader: reader.fed).codec if found else None
