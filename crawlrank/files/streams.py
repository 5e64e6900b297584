"""Read a large file from front to back, wherever it lies, in few requests that are tried again."""

import io
from functools import partial
from typing import Any

import pyarrow as pa

from crawlrank.errors import Failure
from crawlrank.files import storage
from crawlrank.files.download import Download, is_web
from crawlrank.files.patience import Temporary, patiently

MARGIN = 2 << 20  # bytes read past the part that is wanted, for the record that straddles its end
BLOCK = (32 << 20) + MARGIN  # the most that one request asks for
TRIES = 100  # each on top of the client's own


def open_stream(location: str, start: int = 0, stop: int = 1 << 62) -> Any:
    """A binary file, of which little more than the part from `start` to `stop` will be read."""
    if is_web(location):
        return Download(location)
    if storage.local_path(location):
        return storage.open_file(location)
    return io.BufferedReader(Ranges(location, range(start, stop)), BLOCK)


class Ranges(io.RawIOBase):
    """A file on S3 or HDFS, for which each read is a request."""

    def __init__(self, location: str, wanted: range) -> None:
        self.location, self.wanted = location, wanted
        self.file: pa.NativeFile | None = None
        self.position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.position = offset + {io.SEEK_SET: 0, io.SEEK_CUR: self.position}[whence]
        return self.position

    def readinto(self, buffer: Any) -> int:
        ahead = self.wanted.stop - self.position if self.position in self.wanted else 0
        data = patiently(partial(self.fetch, min(len(buffer), ahead + MARGIN)), self.location)
        buffer[: len(data)] = data
        self.position += len(data)
        return len(data)

    def fetch(self, size: int) -> bytes:
        try:
            self.file = self.file or storage.open_file(self.location)
            size = min(size, self.file.size() - self.position)
            return bytes(self.file.read_at(size, self.position)) if size > 0 else b""
        except FileNotFoundError, PermissionError:
            raise
        except OSError as error:
            why = str(error).splitlines()[0]
            if "ACCESS_DENIED" in why:  # pyarrow gives S3's errors no type or number
                raise Failure(f"{self.location}: {why}") from None
            raise Temporary(why, TRIES) from None
