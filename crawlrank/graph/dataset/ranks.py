"""Rank a data set, on the scale of its `pr0`."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import pagerank
from crawlrank.engines.interface import Engine
from crawlrank.graph import ranking
from crawlrank.graph.dataset.reader import Dataset, read_links
from pagerank import Floats, Ints

ROWS_PER_BATCH = 1 << 16


@dataclass(frozen=True)
class RankedDataset:
    dataset: Dataset
    scores: Floats
    links: int
    order: Ints  # by falling printed score, ties by id

    def rows(self) -> Iterator[tuple[str, str, float]]:
        """Each page's id, URL and score, best first."""
        for ids, urls, scores in self.batches():
            yield from zip(ids, urls, scores.tolist(), strict=True)

    def text(self) -> Iterator[bytes]:
        """The same as lines, many at a time."""
        for ids, urls, scores in self.batches():
            rows = zip(ids, urls, pagerank.format_scores(scores), strict=True)
            yield ("\n".join(map("\t".join, rows)) + "\n").encode()

    def batches(self) -> Iterator[tuple[list[str], list[str], Floats]]:
        for first in range(0, len(self.order), ROWS_PER_BATCH):
            pages = self.order[first : first + ROWS_PER_BATCH]
            ids, urls = self.dataset.ids.take(pages), self.dataset.urls.take(pages)
            yield ids.to_pylist(), urls.to_pylist(), self.scores[pages]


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
