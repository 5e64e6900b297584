"""Weighted occurrences of terms, added up for each term and page.

A *count* is a sum of weights in fixed point. Whole numbers add up to the same in any order, so no
score depends on how the pages were cut into shards and batches.
"""

from dataclasses import dataclass

import numpy as np

from crawlrank.files.arrays import Array
from crawlrank.files.tables import offsets_of, ranges

ONE = 128  # the count of an occurrence of weight 1
COUNT_BITS = 15
MOST = (1 << COUNT_BITS) - 1  # more would hardly add to an impact
OWN = 1 << COUNT_BITS  # set beside a count if the page itself has the term, and not just its links
TAG_BITS = COUNT_BITS + 1
ROW_BITS = 20
MAX_ROWS = 1 << ROW_BITS  # of a shard
TERM_SHIFT = ROW_BITS + TAG_BITS


@dataclass(frozen=True)
class Tally:
    terms: Array  # rising
    sizes: Array  # how many rows have each
    rows: Array  # those rows, term by term, rising
    counts: Array  # for each of those, with OWN

    @property
    def offsets(self) -> Array:
        return offsets_of(self.sizes)


def counts_of(weights: Array) -> Array:
    counts: Array = np.rint(weights * ONE).clip(1, MOST).astype(np.uint16)
    return counts


def tags_of(rows: Array, counts: Array) -> Array:
    """Rows and counts, as the low bits of occurrences."""
    tags = rows.astype(np.uint64)
    tags <<= TAG_BITS
    tags |= counts
    return tags


def tally(terms: Array, tags: Array) -> Tally:
    """Add up occurrences. One sort of numbers brings those of each term and row together."""
    keys = terms.astype(np.uint64)
    keys <<= TERM_SHIFT
    keys |= tags
    keys.sort()
    totals = np.cumsum(keys.astype(np.uint16) & MOST, dtype=np.int64)
    lasts = last_places(keys >> TAG_BITS)
    keys = keys[lasts]  # an occurrence with OWN sorts last
    counts = np.minimum(np.diff(totals[lasts], prepend=0), MOST).astype(np.uint16)
    counts |= keys.astype(np.uint16) & OWN
    rows = (keys >> TAG_BITS).astype(np.int32) & (MAX_ROWS - 1)
    keys >>= TERM_SHIFT
    lasts = last_places(keys)
    return Tally(keys[lasts].astype(np.int32), np.diff(lasts, prepend=-1), rows, counts)


def last_places(numbers: Array) -> Array:
    """Where each stretch of equal numbers ends."""
    is_last = np.ones(len(numbers), bool)
    np.not_equal(numbers[1:], numbers[:-1], out=is_last[:-1])
    return np.flatnonzero(is_last)


def merged(tallies: list[Tally], terms: int) -> Tally:
    """One tally of all the terms, from those of rising rows or terms. Empties the list."""
    sizes = np.zeros(terms, np.int64)
    for part in tallies:
        sizes[part.terms] += part.sizes
    free = np.cumsum(sizes) - sizes
    rows, counts = np.empty(sizes.sum(), np.int32), np.empty(sizes.sum(), np.uint16)
    while tallies:
        part = tallies.pop(0)
        places = ranges(free[part.terms], part.sizes)
        rows[places], counts[places] = part.rows, part.counts
        free[part.terms] += part.sizes
    return Tally(np.arange(terms), sizes, rows, counts)
