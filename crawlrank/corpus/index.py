"""One shard of the inverted index. Its pages are numbered by falling rank."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from crawlrank.files.arrays import Array, ArrayFile

PREFIX = 8  # a term's first bytes are also stored as one number, which is quick to search for


class Index:
    def __init__(self, file: ArrayFile) -> None:
        # For single items, a memoryview (`.data`) is several times as fast as an array.
        self.terms, self.prefixes = file.strings("terms"), file["prefixes"].data
        self.urls, self.ranks = file.strings("urls"), file["ranks"].data
        self.postings, self.offsets = file["postings"], file["postings.offsets"].data

    def pages_with(self, term: str) -> Array | None:
        """The pages that hold a term, in rising order."""
        wanted, prefixes = term.encode(), self.prefixes
        prefix = int.from_bytes(wanted[:PREFIX].ljust(PREFIX, b"\0"))
        place = bisect_left(prefixes, prefix)
        if place == len(prefixes) or prefixes[place] != prefix:
            return None
        if len(wanted) >= PREFIX:
            end, term_at = bisect_right(prefixes, prefix, place), self.terms.encoded
            place = bisect_left(range(end), wanted, place, end - 1, key=term_at)
            if term_at(place) != wanted:
                return None
        return self.postings[self.offsets[place] : self.offsets[place + 1]]

    def matches(self, terms: Sequence[str], wanted: int) -> Iterator[Array]:
        """The pages that hold every term, in rising order. Batches let a query stop early."""
        lists = []
        for term in terms:
            if (pages := self.pages_with(term)) is None:
                return
            lists.append(pages)
        rarest, *others = sorted(lists, key=len)
        start, size = 0, max(wanted, 1) * (4 if others else 1)
        while start < len(rarest):
            batch = rarest[start : start + size]
            for other in others:
                batch = batch[other.take(other.searchsorted(batch), mode="clip") == batch]
            if len(batch):
                yield batch
            start, size = start + size, size * 4
