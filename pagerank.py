"""Rank crawled pages with PageRank."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

DAMPING = 0.85

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]


@dataclass(frozen=True)
class Transition:
    """Sparse rows, one a target page: row p holds the pages that link to p, in rising order."""

    size: int  # rows, empty ones included
    sources: Ints  # the rows end to end, so one entry for each distinct link
    rows: Ints  # the rows that aren't empty
    starts: Ints  # where each of those begins in `sources`


def transition(sources: Ints, targets: Ints, size: int) -> Transition:
    """The matrix of these links, each counted once. Targets are below `size`; sources any page."""
    links = targets.astype(np.int64) << 32 | sources.astype(np.int64)
    links.sort()
    links = links[np.diff(links, prepend=-1) != 0]
    bounds = np.searchsorted(links, np.arange(size + 1, dtype=np.int64) << 32)
    rows = np.flatnonzero(np.diff(bounds))
    return Transition(size, links & 0xFFFFFFFF, rows, bounds[rows])


def count_outlinks(matrix: Transition, pages: int) -> Ints:
    """How many of the matrix's links leave each page."""
    return np.bincount(matrix.sources, minlength=pages)


def inflow(matrix: Transition, shares: Floats) -> Floats:
    """For each row, the sum of the shares of the pages that link to it."""
    sums = np.zeros(matrix.size)
    sums[matrix.rows] = np.add.reduceat(shares.take(matrix.sources), matrix.starts)
    return sums


def step(
    scores: Floats, outlinks: Ints, gather: Callable[[Floats], Floats], damping: float, spread: bool
) -> Floats:
    """One iteration: all new scores from the old. `gather(shares)` is every page's inflow."""
    pages = len(scores)
    shares = scores / np.maximum(outlinks, 1)
    dangling = scores[outlinks == 0].sum() if spread else 0.0
    return (1 - damping) / pages + damping * (gather(shares) + dangling / pages)


def format_scores(scores: Floats) -> list[str]:
    """The scores as they are printed."""
    return [f"{score:.10g}" for score in scores.tolist()]


def falling_order(printed: list[str]) -> Ints:
    """Page numbers by falling printed score, ties in page order."""
    return np.argsort(-np.array(printed, dtype=np.float64), kind="stable")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` only once it is whole."""
    draft = Path(f"{path}.{os.getpid()}.tmp")
    try:
        with draft.open("wb") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
