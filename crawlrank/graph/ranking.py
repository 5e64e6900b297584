"""A fixed number of pagerank.py's steps, over links that stay in an engine's workers.

Page p belongs to partition p % count, which spreads out the much-linked pages that crawls find
first. The caller holds a few numbers a page, and no links.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

import pagerank
from crawlrank.engines.interface import CAPACITY, Engine, Held
from crawlrank.errors import Failure
from crawlrank.files import progress
from crawlrank.files.tables import by_key
from pagerank import Floats, Ints, Transition, Update

PAGE_BYTES = 320  # what a page takes in a partition, with a usual number of links
MAX_PAGES = 200_000_000  # each round's scores must fit in one 2 GiB array of Spark's JVM
MAX_RANGES = 32
POWERS_OF_TEN = np.array([10**n for n in range(23)], float)  # those that a float holds exactly
LINKS = pa.schema({"source": pa.int32(), "row": pa.int32()})

type Links = Iterable[tuple[Ints, Ints]]  # batches of (sources, targets)


@dataclass(frozen=True)
class Ranks:
    scores: Floats
    changes: list[float]  # each iteration's largest change of one page's score
    outlinks: Ints  # how many distinct links leave each page


def rank[Item](
    engine: Engine,
    read_links: Callable[[Item], Links],
    items: Iterable[Item],
    start: Floats,
    iterations: int,
    damping: float = pagerank.DAMPING,
    spread: bool = True,
    capacity: int = CAPACITY,
) -> Ranks:
    """Iterate from `start`, which has a score for each page.

    The task `read_links(item)` yields links between page numbers, in any order; repeats count
    once. The scores are the same to the last bit however the links are split or run.
    """
    pages = len(start)
    if pages > MAX_PAGES:
        raise Failure(f"{pages:,} pages are too many to rank; the limit is {MAX_PAGES:,}")
    count = partition_count(pages, engine.slots, capacity)
    scatter = partial(scatter_links, read_links, count)
    run = partial(iterate, start, iterations, damping, spread)
    with engine.hold_shuffled(scatter, items, partial(partition, pages, count), count) as held:
        if count == 1:  # its worker needs nothing from the others between two iterations
            return held.map(iterate_alone, run)[0]
        outlinks = count_outlinks(held, pages, count)
        return run(outlinks, lambda shares: interleaved(held.map(pagerank.inflow, shares)))


def iterate(
    scores: Floats, iterations: int, damping: float, spread: bool, outlinks: Ints, gather: Update
) -> Ranks:
    changes = []
    for _ in progress.counted(range(iterations), "ranking", "iterations", iterations):
        old, scores = scores, pagerank.step(scores, outlinks, gather, damping, spread)
        changes.append(float(np.abs(scores - old).max()))
    return Ranks(scores, changes, outlinks)


def iterate_alone(matrix: Transition, run: Callable[[Ints, Update], Ranks]) -> Ranks:
    outlinks = np.bincount(matrix.sources, minlength=matrix.size)
    return run(outlinks, partial(pagerank.inflow, matrix))


def printed(scores: Floats) -> Floats:
    """The values of the scores as pagerank.py prints them, which is to ten digits."""
    places = 9 - np.floor(np.log10(scores.clip(1e-13, 1e9))).astype(int)
    scales = POWERS_OF_TEN[places]
    scaled = scores * scales
    digits = np.rint(scaled)
    # Scaling has a tiny error, which matters only next to a half. Those few are really printed.
    unsure = (np.abs(scaled - digits) > 0.4999) | (digits <= 1e9) | (digits >= 1e10)
    values: Floats = digits / scales
    values[unsure] = pagerank.format_scores(scores[unsure])
    return values


def partition_count(pages: int, slots: int, capacity: int) -> int:
    """One for a small graph, which no second worker would speed up; else the same for each slot."""
    needed = math.ceil(pages * PAGE_BYTES / capacity)
    return 1 if needed <= 1 else min(pages, math.ceil(needed / slots) * slots)


def scatter_links[Item](
    read_links: Callable[[Item], Links], count: int, item: Item
) -> Iterator[tuple[int, pa.Table]]:
    """Send each link to its target's partition, with the target as a row of that partition."""
    for sources, targets in read_links(item):
        rows = targets // count
        links = pa.table({"source": sources, "row": rows}, schema=LINKS)
        yield from by_key(links, targets - rows * count) if count > 1 else [(0, links)]


def partition(pages: int, count: int, key: int, tables: list[pa.Table]) -> Transition:
    links = pa.concat_tables([LINKS.empty_table(), *tables])
    size = len(range(key, pages, count))
    return pagerank.transition(links["source"].to_numpy(), links["row"].to_numpy(), size)


def count_outlinks(held: Held[Transition], pages: int, count: int) -> Ints:
    """How many distinct links leave each page.

    Every partition has counts for pages from all over, so a large graph is asked for one range of
    pages at a time, lest the answers be as big as the graph.
    """
    outlinks = np.zeros(pages, np.int64)
    width = math.ceil(pages / min(math.ceil(count / 8), MAX_RANGES))
    for first in range(0, pages, width):
        for sources, counts in held.map(sources_among, range(first, first + width)):
            outlinks[sources] += counts
    return outlinks


def sources_among(matrix: Transition, pages: range) -> tuple[Ints, Ints]:
    """Those of the pages that link into a partition, and how many links each has there."""
    sources = matrix.sources
    if sources.max(initial=0) < len(sources):  # a count for every page is then cheaper than a sort
        counts = np.bincount(sources)[pages.start : pages.stop]
        return np.flatnonzero(counts) + pages.start, counts[counts > 0]
    return np.unique(sources[(sources >= pages.start) & (sources < pages.stop)], return_counts=True)


def interleaved(parts: list[Floats]) -> Floats:
    """The partitions' values, by page number."""
    values = np.empty(sum(map(len, parts)))
    for key, part in enumerate(parts):
        values[key :: len(parts)] = part
    return values
