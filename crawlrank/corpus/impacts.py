"""A term's pages in all the shards, with its impact on each."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence

import numpy as np

from crawlrank.corpus.index import Dictionary, prefix_of
from crawlrank.files.arrays import Array, distinct

HANDFUL = 10  # so many pages are looked up one by one sooner than numpy is called
SHORT = 2048  # up to so many postings a shard, joining the lists beats asking each
GROUPS_PER_PAGE = 4  # so that few of the best pages share a group

# Each shard's first page, and one of its dictionaries.
type Shelf = Sequence[tuple[int, Dictionary]]
# A shard's range of pages, and one of its postings.
type Part = tuple[int, int, Dictionary, int, int]


class Impacts:
    """A stem has several keys, which end in their languages. On each page the best one counts."""

    __slots__ = ("holders", "is_one_list", "joined", "parts", "size")

    def __init__(self, shelf: Shelf, keys: Iterable[str]) -> None:
        self.parts: list[Part] = []
        self.joined: tuple[Array, Array] | None = None
        self.size = lists = 0
        sizes: dict[bytes, int] = {}  # one language's keys have mostly the same pages
        for key in map(str.encode, keys):
            prefix, size = prefix_of(key), 0
            for first, dictionary in shelf:
                if (place := dictionary.place(key, prefix)) >= 0:
                    start, stop = dictionary.offsets[place], dictionary.offsets[place + 1]
                    if start < stop:
                        end = first + dictionary.row_count
                        self.parts.append((first, end, dictionary, start, stop))
                        size += stop - start
            if size:
                self.size, lists = self.size + size, lists + 1
                sizes[key[-2:]] = max(size, sizes.get(key[-2:], 0))
        self.holders = sum(sizes.values())  # about how many pages have the term
        self.is_one_list = lists == 1

    def whole(self) -> tuple[Array, Array]:
        """All the postings as page numbers, and their impacts."""
        if self.joined is None:
            pages, impacts = [], []
            for first, _, dictionary, start, stop in self.parts:
                rows = dictionary.postings[start:stop]
                pages.append(rows + first if first else rows)
                impacts.append(dictionary.impacts[start:stop])
            self.joined = end_to_end(pages), end_to_end(impacts)
        return self.joined

    def pages(self, least: int = 0) -> Array:
        """The rising numbers of the pages on which the term has at least that impact."""
        if least:
            pages = end_to_end(
                [
                    found.postings[start:stop][(found.impacts[start:stop] >= least).nonzero()]
                    + first
                    for first, _, found, start, stop in self.parts
                ]
            )
        else:
            pages = self.whole()[0]
        return pages if self.is_one_list else distinct(pages.copy())

    def on(self, pages: Array) -> Array:
        """The impact on each of some rising pages; 0 on those that lack the term."""
        if self.joined and pages is self.joined[0]:
            return self.joined[1]
        if len(pages) <= HANDFUL:
            return np.frombuffer(bytes(map(self.on_page, pages.tolist())), np.uint8)
        if self.is_one_list and self.size <= SHORT * len(self.parts):
            return looked_up(pages, *self.whole())
        found = np.zeros(len(pages), np.uint8)
        numbers = pages.data
        for first, end, there, start, stop in self.parts:
            low, high = bisect_left(numbers, first), bisect_left(numbers, end)
            if low < high:
                rows = pages[low:high] - first if first else pages[:high]
                impacts = looked_up(rows, there.postings[start:stop], there.impacts[start:stop])
                found[low:high] = impacts if self.is_one_list else impacts.clip(found[low:high])
        return found

    def on_page(self, page: int) -> int:
        impact = 0
        for first, end, dictionary, start, stop in self.parts:
            if first <= page < end:
                rows = dictionary.rows
                place = bisect_left(rows, page - first, start, stop - 1)
                if rows[place] == page - first:
                    impact = max(impact, dictionary.impacts.item(place))
        return impact

    def greatest(self) -> int:
        return max(int(found.impacts[start:stop].max()) for _, _, found, start, stop in self.parts)

    def reached_by(self, count: int) -> int:
        """An impact that at least so many postings reach, and few more; 0 for all of them."""
        if count >= self.size:
            return 0
        lists = [found.impacts[start:stop] for _, _, found, start, stop in self.parts]
        impacts, groups = end_to_end(lists), min(GROUPS_PER_PAGE * count, self.size)
        table = impacts[: self.size - self.size % groups].reshape(-1, groups)
        bests = table.max(axis=0)
        bests.sort(kind="stable")
        return int(bests[-count])


def looked_up(wanted: Array, rows: Array, impacts: Array) -> Array:
    if len(wanted) > SHORT and 12 * len(wanted) > len(rows):  # then a table beats searching
        by_row = np.zeros(max(wanted[-1], rows[-1]) + 1, np.uint8)
        by_row[rows] = impacts
        return by_row.take(wanted)
    places = rows[:-1].searchsorted(wanted)  # so that no place is past the end
    found: Array = impacts[places] * (rows[places] == wanted)
    return found


def end_to_end(arrays: list[Array]) -> Array:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def merged(lists: list[Array]) -> Array:
    """The distinct numbers of some rising lists, rising."""
    return lists[0] if len(lists) == 1 else distinct(np.concatenate(lists))
