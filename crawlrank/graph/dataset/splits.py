"""Hadoop's text inputs: a file or a folder of parts, cut into splits that are read side by side."""

import io
from dataclasses import dataclass
from typing import NoReturn

import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.engines.interface import CAPACITY
from crawlrank.errors import Failure
from crawlrank.files import storage

COMPRESSIONS = {"gz": "gzip", "bz2": "bz2", "zst": "zstd", "deflate": "gzip"}
HADOOPS_OWN = ("snappy", "lz4", "lzo", "lzo_deflate")


@dataclass(frozen=True)
class Split:
    """The lines of a file that begin at a byte from `start` up to `end`."""

    location: str
    start: int
    end: int

    def refuse(self, line: int, problem: str) -> NoReturn:
        """Fail over one of its lines, which are counted from 0."""
        before = splits_of(self.location, self.start, CAPACITY) if self.start else []
        number = sum(read_bytes(split).count(b"\n") for split in before) + line + 1
        raise Failure(f"{self.location}, line {number}: {problem}")


def find_splits(location: str, split_bytes: int) -> list[Split]:
    """The splits of a file or folder. Like Hadoop, skip names that start with `_` or `.`."""
    files = [f for f in storage.files(location) if "/_" not in f.location.removeprefix(location)]
    if not files:
        raise Failure(f"{location} holds no part file; did the job that wrote it finish?")
    for path in local.rglob("[!._]*") if (local := storage.local_path(location)) else ():
        if not path.exists():  # a broken link, which the listing passes over
            raise storage.not_found(str(path))
    return [split for file in files for split in splits_of(file.location, file.size, split_bytes)]


def splits_of(location: str, size: int, split_bytes: int) -> list[Split]:
    step = size + 1 if compression(location) else split_bytes
    return [Split(location, start, min(start + step, size)) for start in range(0, size, step)]


def compression(location: str) -> str | None:
    if (extension := location.rpartition(".")[2].lower()) in HADOOPS_OWN:
        raise Failure(f"{location} is in Hadoop's {extension}; unpack it with `hadoop fs -text`")
    return COMPRESSIONS.get(extension)


def read_bytes(split: Split) -> bytes:
    """A split's lines, however they were ended, each ended by a line feed."""
    with storage.open_file(split.location) as file:
        if codec := compression(split.location):
            try:
                data: bytes = pa.CompressedInputStream(file, codec).read()
            except OSError as error:
                raise Failure(f"{split.location}: {error}; copy the file again") from None
        else:
            data = whole_lines(io.BufferedReader(file), split.start, split.end)
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def whole_lines(file: io.BufferedReader, start: int, end: int) -> bytes:
    if start:
        file.seek(start - 1)
        start += len(file.readline()) - 1  # the split before has the line that we landed in
    data = file.read(max(end - start, 0))
    return data + file.readline() if data and not data.endswith(b"\n") else data


def lines_of(data: bytes, split: Split) -> pa.Array:
    """A split's lines, as text."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        split.refuse(
            error.object.count(b"\n", 0, error.start), "not UTF-8 text; save the file as UTF-8"
        )
    return pc.split_pattern(pa.array([text], pa.large_string()), "\n").flatten()
