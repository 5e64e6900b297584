"""A fixed number of pagerank.py's steps, over links that stay in an engine's workers.

Page p belongs to partition p % count, which spreads out the much-linked pages that crawls find
first. The caller holds a few numbers a page, and no links.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

import pagerank
from crawlrank.engines.interface import CAPACITY, Engine
from crawlrank.errors import Failure
from crawlrank.files.tables import by_key
from pagerank import Floats, Ints, Update

PAGE_BYTES = 320  # what a page takes in a partition, with a usual number of links
MAX_PAGES = 200_000_000  # each round's scores must fit in one 2 GiB array of Spark's JVM
PRINTED_AT_ONCE = 1 << 16
LINKS = pa.schema({"source": pa.int32(), "target": pa.int32()})

Item = TypeVar("Item")
Links = Iterable[tuple[Ints, Ints]]  # batches of (sources, targets)


@dataclass(frozen=True)
class Ranks:
    scores: Floats
    changes: list[float]  # each iteration's largest change of one page's score
    outlinks: Ints  # how many distinct links leave each page


@dataclass(frozen=True)
class Partition:
    matrix: pagerank.Transition  # the links into its pages
    outlinks: Ints


def rank(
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
        outlinks = interleaved(held.map(outlinks_of, None))
        return run(outlinks, lambda shares: interleaved(held.map(inflow, shares)))


def iterate(
    scores: Floats, iterations: int, damping: float, spread: bool, outlinks: Ints, gather: Update
) -> Ranks:
    outlinks, changes = outlinks.astype(np.int64), []
    for _ in range(iterations):
        old, scores = scores, pagerank.step(scores, outlinks, gather, damping, spread)
        changes.append(float(np.abs(scores - old).max()))
    return Ranks(scores, changes, outlinks)


def iterate_alone(part: Partition, run: Callable[[Ints, Update], Ranks]) -> Ranks:
    return run(part.outlinks, partial(inflow, part))


def printed(scores: Floats) -> Iterator[str]:
    """The scores as pagerank.py prints them, without holding all that text at once."""
    for first in range(0, len(scores), PRINTED_AT_ONCE):
        yield from pagerank.format_scores(scores[first : first + PRINTED_AT_ONCE])


def partition_count(pages: int, slots: int, capacity: int) -> int:
    """One for a small graph, which no second worker would speed up; else the same for each slot."""
    needed = math.ceil(pages * PAGE_BYTES / capacity)
    return 1 if needed <= 1 else min(pages, math.ceil(needed / slots) * slots)


def scatter_links(
    read_links: Callable[[Item], Links], count: int, item: Item
) -> Iterator[tuple[int, pa.Table]]:
    """Send each link to the partitions of both its ends: one sums over it, the other counts it."""
    for sources, targets in read_links(item):
        links = pa.table({"source": sources, "target": targets}, schema=LINKS)
        if count == 1:
            yield 0, links
            continue
        leaves, enters = sources % count, targets % count
        yield from by_key(links, leaves)
        yield from by_key(links, np.where(enters == leaves, -1, enters))


def partition(pages: int, count: int, key: int, tables: list[pa.Table]) -> Partition:
    links = pa.concat_tables([LINKS.empty_table(), *tables])
    sources, targets = links["source"].to_numpy(), links["target"].to_numpy()
    size = len(range(key, pages, count))

    def rows_by(near: Ints, far: Ints) -> pagerank.Transition:
        ours = near % count == key
        return pagerank.transition(far[ours], near[ours] // count, size)

    # With every link turned round, a page's inflow of ones is its number of out-links.
    outlinks = pagerank.inflow(rows_by(sources, targets), np.ones(pages)).astype(np.int32)
    return Partition(rows_by(targets, sources), outlinks)


def inflow(part: Partition, shares: Floats) -> Floats:
    return pagerank.inflow(part.matrix, shares)


def outlinks_of(part: Partition, _: None) -> Ints:
    return part.outlinks


def interleaved(parts: list[NDArray[Any]]) -> NDArray[Any]:
    """The partitions' values, by page number."""
    values = np.empty(sum(map(len, parts)), parts[0].dtype)
    for key, part in enumerate(parts):
        values[key :: len(parts)] = part
    return values
