"""Files of named arrays that can be used where they lie, without being read or parsed."""

import json
import mmap
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from isal.isal_zlib import crc32  # a search that goes well never needs it

from crawlrank.errors import Failure
from crawlrank.files import locations

type Array = NDArray[Any]
ALIGNMENT = 8


def encoded(stamp: str, arrays: Mapping[str, Array]) -> Iterator[bytes | memoryview]:
    """A file's pieces: a line of JSON that says where each array lies below it, then the arrays."""
    places, size = {}, 0
    for name, array in arrays.items():
        places[name] = array.dtype.str, size, len(array)
        size += array.nbytes + -array.nbytes % ALIGNMENT
    pieces: list[bytes | memoryview] = []
    for array in arrays.values():
        pieces += [np.ascontiguousarray(array).data, bytes(-array.nbytes % ALIGNMENT)]
    crc = checksum(places, pieces)
    head = json.dumps({"stamp": stamp, "size": size, "arrays": places, "crc": crc}).encode()
    yield head + b" " * (-(len(head) + 1) % ALIGNMENT) + b"\n"
    yield from pieces


def checksum(places: object, pieces: list[bytes | memoryview]) -> int:
    crc = crc32(json.dumps(places).encode())
    for piece in pieces:
        crc = crc32(piece, crc)
    return crc


def distinct(numbers: Array) -> Array:
    """The distinct numbers, in order. Sorts its argument in place."""
    numbers.sort()
    is_new = np.ones(len(numbers), bool)
    np.not_equal(numbers[1:], numbers[:-1], out=is_new[1:])
    return numbers[is_new]


class Strings:
    """A list of strings, stored as UTF-8 bytes and the offsets between them."""

    def __init__(self, content: bytes | mmap.mmap, start: int, offsets: Array) -> None:
        self.content, self.start, self.offsets = content, start, offsets.data

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def encoded(self, number: int) -> bytes:
        start, at = self.start, self.offsets
        return self.content[start + at[number] : start + at[number + 1]]

    def __getitem__(self, number: int) -> str:
        return self.encoded(number).decode()

    def take(self, numbers: list[int]) -> list[str]:
        content, start, at = self.content, self.start, self.offsets
        return [content[start + at[n] : start + at[n + 1]].decode() for n in numbers]


class ArrayFile:
    """One such file: memory-mapped if it is local, else fetched whole."""

    def __init__(self, location: str, stamp: str) -> None:
        self.location = location
        try:
            self.content = (
                locations.read(location) if locations.is_uri(location) else mapped(location)
            )
            self.start = self.content.find(b"\n") + 1
            head = json.loads(self.content[: self.start])
            is_whole = self.start + head["size"] == len(self.content)
            is_whole &= head.keys() - {"crc"} == {"stamp", "size", "arrays"}
        except FileNotFoundError, ValueError, KeyError, TypeError:
            is_whole = False
        if not is_whole:
            raise Failure(f"{location} is missing or damaged; build the corpus again")
        if head["stamp"] != stamp:
            raise Failure(f"{location} is from another build than the corpus opened; open it again")
        self.places: dict[str, tuple[str, int, int]] = head["arrays"]
        self.views: dict[str, Array] = {}
        self.crc: int | None = head.get("crc")  # corpus format 1 has none

    def verify(self) -> None:
        """Read the whole file, and fail if it is damaged."""
        if self.crc not in (None, checksum(self.places, [memoryview(self.content)[self.start :]])):
            raise Failure(f"{self.location} is damaged; build the corpus again")

    def __getitem__(self, name: str) -> Array:
        if name not in self.views:
            dtype, offset, count = self.places[name]
            self.views[name] = np.frombuffer(self.content, dtype, count, self.start + offset)
        return self.views[name]

    def row(self, name: str, number: int) -> Array:
        """One of a list of arrays, stored end to end."""
        offset_at = self[f"{name}.offsets"].item
        return self[name][offset_at(number) : offset_at(number + 1)]

    def strings(self, name: str) -> Strings:
        return Strings(self.content, self.start + self.places[name][1], self[f"{name}.offsets"])


def mapped(path: str) -> mmap.mmap:
    with open(path, "rb") as file:  # noqa: PTH123 (pathlib is slow to import)
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
