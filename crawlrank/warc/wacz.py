"""WACZ: a zip file with WARC files in it."""

import io
import struct
import zipfile
import zlib

from crawlrank.warc.records import READ_SIZE, Readable, Window

MAGIC = b"PK\x03\x04"
LOCAL_HEADER = struct.Struct("<26xHH")  # it ends with the sizes of the two fields that follow
ERRORS = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, RuntimeError, ValueError)


class Slice(io.RawIOBase):
    """A stretch of a file, as a file."""

    def __init__(self, file: Readable, start: int, size: int) -> None:
        self.window, self.start, self.size, self.position = Window(file), start, size, 0

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.position = max(offset + (0, self.position, self.size)[whence], 0)
        return self.position

    def read(self, size: int = -1) -> bytes:
        left = self.size - self.position
        if left <= 0:
            return b""
        data = self.window.at(self.start + self.position, left if size < 0 else min(size, left))
        self.position += len(data)
        return data


def entries(file: Readable, size: int) -> list[zipfile.ZipInfo]:
    """The files in it; none if its table of contents is lost."""
    try:
        return zipfile.ZipFile(Slice(file, 0, size)).infolist()
    except ERRORS:
        return []


def open_entry(file: Readable, size: int, name: str) -> Readable | None:
    """None if it is damaged. One that the zip only stores is read in place, past any damage."""
    whole = Slice(file, 0, size)
    try:
        archive = zipfile.ZipFile(whole)
        entry = archive.getinfo(name)
        if entry.compress_type == zipfile.ZIP_STORED:
            whole.seek(entry.header_offset)
            sizes = LOCAL_HEADER.unpack(whole.read(LOCAL_HEADER.size))
            return Slice(whole, whole.tell() + sum(sizes), entry.file_size)
        if entry.compress_type != zipfile.ZIP_DEFLATED:
            return None
        with archive.open(entry) as content:
            while content.read(READ_SIZE):  # its checksum is checked only at its end
                pass
        return archive.open(entry)
    except ERRORS:
        return None
