"""One shard of the inverted index. Its pages are numbered by falling rank, as *rows*."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from crawlrank.files.arrays import Array, ArrayFile

PREFIX = 8  # a term's first bytes are also stored as one number, which is quick to search for


def prefix_of(term: bytes) -> int:
    return int.from_bytes(term[:PREFIX].ljust(PREFIX, b"\0"))


class Dictionary:
    """Sorted terms, and for each the rows that have it."""

    def __init__(self, file: ArrayFile, name: str) -> None:
        self.file, self.name = file, name
        # For single items, a memoryview (`.data`) is several times as fast as an array.
        self.terms, self.prefixes = file.strings(f"{name}terms"), file[f"{name}prefixes"].data
        self.postings, self.offsets = file[f"{name}postings"], file[f"{name}postings.offsets"].data
        self.rows, self.row_count = self.postings.data, len(file["ranks"])

    @cached_property
    def impacts(self) -> Array:
        """One for each of the postings."""
        return self.file[f"{self.name}impacts"]

    def place(self, term: bytes, prefix: int) -> int:
        """A term's number, or -1. Its prefix is handed in, since all shards need the same."""
        prefixes = self.prefixes
        place = bisect_left(prefixes, prefix)
        if place == len(prefixes) or prefixes[place] != prefix:
            return -1
        if len(term) >= PREFIX and (term_at := self.terms.encoded)(place) != term:
            end = bisect_right(prefixes, prefix, place)
            place = bisect_left(range(end), term, place, end - 1, key=term_at)
            if term_at(place) != term:
                return -1
        return place

    def number_of(self, term: str) -> int:
        return self.place(wanted := term.encode(), prefix_of(wanted))

    def rows_with(self, term: str) -> Array:
        """In rising order."""
        place = self.place(wanted := term.encode(), prefix_of(wanted))
        return self.postings[self.offsets[place] : self.offsets[place + 1]]  # none for -1


class Index:
    def __init__(self, file: ArrayFile) -> None:
        self.file, self.words = file, Dictionary(file, "")
        self.urls, self.ranks = file.strings("urls"), file["ranks"].data

    @cached_property
    def stems(self) -> Dictionary:
        return Dictionary(self.file, "stems.")

    @cached_property
    def names(self) -> Dictionary:
        return Dictionary(self.file, "names.")

    def lists(self, terms: Sequence[str]) -> list[Array]:
        """Each term's rows, the shortest list first; just an empty one if a term is missing."""
        lists = []
        for term in terms:
            if not len(rows := self.words.rows_with(term)):
                return [rows]
            lists.append(rows)
        lists.sort(key=len)
        return lists or [np.arange(len(self.ranks), dtype=np.int32)]

    def with_sequence(self, rows: Array, units: list[str]) -> Array:
        """Those of some rising rows whose title or text has the words side by side."""
        numbers = [self.words.number_of(unit) for unit in units]
        if not len(rows) or min(numbers) < 0:
            return rows[:0]
        sequence, offsets = self.file["sequence"], self.file["sequence.offsets"]
        starts, middles, ends = offsets[2 * rows], offsets[2 * rows + 1], offsets[2 * rows + 2]
        spans = zip(starts.tolist(), ends.tolist(), strict=True)
        found = np.concatenate([sequence[start:end] for start, end in spans])
        places = np.flatnonzero(found[: max(len(found) - len(numbers) + 1, 0)] == numbers[0])
        for step, number in enumerate(numbers[1:], 1):
            places = places[found[places + step] == number]
        # The title and the text of each row end at these places, and no phrase goes past an end.
        borders = np.cumsum(np.column_stack([middles - starts, ends - middles]))
        parts = borders.searchsorted(places, "right")
        is_whole = places + len(numbers) <= borders[parts]
        return rows[np.bincount(parts[is_whole] // 2, minlength=len(rows)) > 0]


def among(rows: Array, others: Array) -> Array:
    """Whether each row is one of the others, which rise."""
    if not len(others):
        return np.zeros(len(rows), bool)
    found: Array = others.take(others.searchsorted(rows), mode="clip") == rows
    return found


def common_rows(lists: list[Array], wanted: int) -> Iterator[Array]:
    """The rows that are in all the lists, in rising order. Batches let a query stop early."""
    rarest, *others = lists
    start, size = 0, max(wanted, 1) * (4 if others else 1)
    while start < len(rarest):
        batch = rarest[start : start + size]
        for other in others:
            batch = batch[among(batch, other)]
        if len(batch):
            yield batch
        start, size = start + size, size * 4
