"""A term's pages in all the shards, with its impact on each."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from crawlrank.corpus.index import Dictionary, prefix_of
from crawlrank.files.arrays import Array

SHORT = 8192  # up to so many postings, joining the shards' lists beats asking each
SAMPLE = 512

Shelf = Sequence[tuple[int, Dictionary]]  # each shard's first page, and one of its dictionaries
Part = tuple[int, Array, Array]  # a first page, rising rows from there, and their impacts


class Impacts:
    """A stem has several keys, which end in their languages. On each page the best one counts."""

    def __init__(self, shelf: Shelf, keys: Iterable[str]) -> None:
        self.lists: list[list[Part]] = []  # for each key that some page has
        self.size = 0  # of all their lists
        sizes: dict[bytes, int] = {}  # one language's keys have mostly the same pages
        for key in map(str.encode, keys):
            prefix, parts, size = prefix_of(key), [], 0
            for first, dictionary in shelf:
                if (place := dictionary.place(key, prefix)) >= 0:
                    start, end = dictionary.offsets[place : place + 2]
                    if start < end:
                        rows, impacts = dictionary.postings, dictionary.impacts
                        parts.append((first, rows[start:end], impacts[start:end]))
                        size += end - start
            if parts:
                self.lists.append(parts)
                self.size += size
                sizes[key[-2:]] = max(size, sizes.get(key[-2:], 0))
        self.holders = sum(sizes.values())  # about how many pages have the term

    @cached_property
    def parts(self) -> list[Part]:
        if self.size > SHORT:
            return [part for parts in self.lists for part in parts]
        return list(map(joined, self.lists))

    @cached_property
    def greatest(self) -> int:
        return max(int(impacts.max()) for _, _, impacts in self.parts)

    def pages(self, least: int = 0) -> Array:
        """The rising numbers of the pages on which the term has at least that impact."""
        found = [
            (rows.compress(impacts >= least) if least else rows) + first
            for first, rows, impacts in self.parts
        ]
        if len(self.lists) > 1:
            return merged(found)
        return found[0] if len(found) == 1 else np.concatenate(found)

    def on(self, pages: Array) -> Array:
        """The impact on each of some rising pages; 0 on those that lack the term."""
        if len(self.parts) == 1:
            return impacts_on(self.parts[0], pages)
        found = np.zeros(len(pages), np.uint8)
        bounds = [bound for first, rows, _ in self.parts for bound in (first, first + rows[-1] + 1)]
        places = pages.searchsorted(np.array(bounds, np.int32)).reshape(-1, 2).tolist()
        for part, (start, end) in zip(self.parts, places, strict=True):
            if start < end:
                ours = found[start:end]
                np.maximum(ours, impacts_on(part, pages[start:end]), out=ours)
        return found

    def impact_of_best(self, count: int) -> int:
        """An impact that about so many pages reach, judging by a sample."""
        if count >= self.size:
            return 0
        step = max(min(self.size // SAMPLE, count // 8), 1)
        sample = np.concatenate([impacts[::step] for _, _, impacts in self.parts])
        reaching = np.bincount(sample)[::-1].cumsum()
        return max(len(reaching) - 1 - int(reaching.searchsorted(count // step)), 0)


def joined(parts: list[Part]) -> Part:
    if len(parts) == 1:
        return parts[0]
    firsts, rows, impacts = zip(*parts, strict=True)
    pages = np.concatenate(rows)
    pages += np.array(firsts, np.int32).repeat(list(map(len, rows)))
    return 0, pages, np.concatenate(impacts)


def impacts_on(part: Part, pages: Array) -> Array:
    first, rows, impacts = part
    wanted = pages - first if first else pages
    if len(wanted) > SHORT and 8 * len(wanted) > (span := max(wanted[-1], rows[-1]) + 1):
        by_row = np.zeros(span, np.uint8)  # for most of a shard, a table beats searching
        by_row[rows] = impacts
        return by_row.take(wanted)
    places = rows.searchsorted(wanted)
    found: Array = impacts.take(places, mode="clip") * (rows.take(places, mode="clip") == wanted)
    return found


def merged(lists: list[Array]) -> Array:
    """The distinct numbers of some lists, rising."""
    if len(lists) == 1:
        return lists[0]
    numbers = np.sort(np.concatenate(lists))
    return numbers[np.diff(numbers, prepend=-1) > 0]
