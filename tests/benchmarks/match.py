"""Best match's top 10 with their URLs, beside BM25 in tantivy and SQLite FTS5 on the same fields.

python -m tests.benchmarks.match [CORPUS...]
"""

import random
import sys
import timeit
from functools import partial
from statistics import geometric_mean, mean

from tests.benchmarks.build import built
from tests.benchmarks.harness import SCRATCH, print_table
from tests.benchmarks.peers.matchers import open_fts5, open_tantivy
from tests.benchmarks.search import CORPORA, KINDS, queries

QUERIES, ROUNDS = 50, 5
MOST_FOR_FTS5 = 20_000  # pages; it scores every match, which on 100,000 takes up to 0.1 s a query


def searchers_of(name, corpus):
    folder = SCRATCH / f"{name}.peers"
    folder.mkdir(exist_ok=True)

    def search(text):
        return [hit.url for hit in corpus.search(text, 10, order="match")]

    peers = [open_tantivy, open_fts5] if len(corpus) <= MOST_FOR_FTS5 else [open_tantivy]
    return [search, *(open_peer(corpus, folder) for open_peer in peers)]


def microseconds(searchers, texts, rounds):
    """For each searcher, the mean of each query's best time."""
    bests = [
        [min(timeit.repeat(partial(search, text), number=1, repeat=rounds)) for search in searchers]
        for text in texts
    ]
    return [mean(times) * 1e6 for times in zip(*bests, strict=True)]


def rows_of(name):
    corpus = built(name)
    searchers = searchers_of(name, corpus)
    ratios = []
    for label, kinds in KINDS.items():
        texts = list(queries(corpus, kinds, random.Random(label)))[:QUERIES]
        ours, *peers = microseconds(searchers[:2], texts, ROUNDS)
        peers += microseconds(searchers[2:], texts, 1)
        cells = [f"{time:,.0f} µs ({time / ours:.1f}x)" for time in peers]
        yield [name, label, f"{ours:,.0f} µs", *cells, ""][:5]
        ratios.append(peers[0] / ours)
    yield [name, "geometric mean", "", f"{geometric_mean(ratios):.2f}x", ""]


if __name__ == "__main__":
    rows = [row for name in sys.argv[1:] or CORPORA for row in rows_of(name)]
    print_table(["Corpus", "Query", "crawlrank", "tantivy", "FTS5"], rows)
