"""Rank a data set, on the scale of its `pr0`."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import pagerank
from crawlrank.engines.interface import Engine
from crawlrank.files.tables import string_arrays
from crawlrank.graph import ranking
from crawlrank.graph.dataset.reader import Dataset, read_links
from pagerank import Floats, Ints

ROWS_PER_BATCH = 1 << 14


@dataclass(frozen=True)
class RankedDataset:
    dataset: Dataset
    scores: Floats
    links: int
    order: Ints  # by falling printed score, ties by id

    def rows(self) -> Iterator[tuple[str, str, float]]:
        """Each page's id, URL and score, best first."""
        for pages in self.batches():
            ids, urls = self.dataset.ids.take(pages), self.dataset.urls.take(pages)
            scores = self.scores[pages].tolist()
            yield from zip(ids.to_pylist(), urls.to_pylist(), scores, strict=True)

    def text(self) -> Iterator[memoryview]:
        """The same as lines, many at a time."""
        with ThreadPoolExecutor(2) as threads:
            yield from threads.map(self.lines, self.batches())

    def lines(self, pages: Ints) -> memoryview:
        ids, urls = self.dataset.ids.take(pages), self.dataset.urls.take(pages)
        tab, end, nothing = pa.array(["\t", "\n", ""], pa.large_string())
        parts = [ids, tab, urls, tab, formatted(self.scores[pages]), end]
        return string_arrays(pc.binary_join_element_wise(*parts, nothing))[0].data

    def batches(self) -> list[Ints]:
        return np.split(self.order, range(ROWS_PER_BATCH, len(self.order), ROWS_PER_BATCH))


def formatted(scores: Floats) -> pa.Array:
    """pagerank.py's text. Arrow writes the same, and sooner, where it needs no exponent."""
    if scores.min() >= 1e-4 and scores.max() < 1e9:
        return pa.array(ranking.printed(scores)).cast(pa.large_string())
    return pa.array(pagerank.format_scores(scores), pa.large_string())


def rank_dataset(
    engine: Engine, dataset: Dataset, iterations: int, damping: float, spread: bool
) -> RankedDataset:
    total = dataset.start.sum()
    links = partial(read_links, dataset.numbering)
    ranks = ranking.rank(
        engine, links, dataset.transition, dataset.start / total, iterations, damping, spread
    )
    scores = ranks.scores * total
    order = pagerank.falling_order(ranking.printed(scores))
    return RankedDataset(dataset, scores, int(ranks.outlinks.sum()), order)
