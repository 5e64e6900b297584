"""Top-100 queries with their URLs, beside tantivy and SQLite FTS5; and whole search processes.

python -m tests.benchmarks.search [CORPUS...]
"""

import os
import random
import sys
import time
from collections import Counter
from itertools import product
from multiprocessing import Pool

from crawlrank.text.words import words
from tests.benchmarks.build import built
from tests.benchmarks.harness import SCRATCH, print_table, race
from tests.benchmarks.peers.searchers import open_fts5, open_tantivy

CORPORA = ["manuals", "100k", "million"]
PEERS = [open_tantivy, open_fts5]
QUERIES = 200
ROUNDS = 3
KINDS = {
    "common word": ["common"],
    "2 common words": ["common"] * 2,
    "any word": ["any"],
    "any 2 words": ["any"] * 2,
    "any 3 words": ["any"] * 3,
    "rare word": ["rare"],
}


def make_index(name, open_peer):
    folder = SCRATCH / f"{name}.peers"
    folder.mkdir(exist_ok=True)
    open_peer(built(name), folder)


def searchers_of(name, corpus):
    def search(text):
        return [hit.url for hit in corpus.search(text)]

    return [search, *(open_peer(corpus, SCRATCH / f"{name}.peers") for open_peer in PEERS)]


def queries(corpus, kinds, chance):
    """A query's words come from one page: any of them, its 10 commonest, or its rarest."""
    pages = [corpus.page(chance.randrange(len(corpus))) for _ in range(QUERIES * 3)]
    held = [
        sorted({w for w in words(page.text) if w.isascii() and len(w) < 30} - corpus.stopwords)
        for page in pages
    ]
    counts = Counter(word for found in held for word in found)
    for found in [found for found in held if len(found) > 10][:QUERIES]:
        chance.shuffle(found)
        found.sort(key=counts.get)
        pools = {"any": found, "common": found[-10:], "rare": found[:1]}
        yield " ".join(chance.sample(pools[kinds[0]], len(kinds)))


def microseconds(searchers, texts):
    """The mean time of a query, in each searcher's best round."""

    def once(search):
        start = time.perf_counter()
        for text in texts:
            search(text)
        return (time.perf_counter() - start) / len(texts) * 1e6

    return list(map(min, zip(*(map(once, searchers) for _ in range(ROUNDS)), strict=True)))


def query_rows(name, corpus):
    searchers = searchers_of(name, corpus)
    for label, kinds in KINDS.items():
        texts = list(queries(corpus, kinds, random.Random(label)))
        same = sum(searchers[0](text) == searchers[2](text) for text in texts)
        assert same > 0.95 * len(texts), "FTS5 should give the same lists, tokenizers aside"
        ours, *peers = microseconds(searchers, texts)
        yield [name, label, f"{ours:.0f} µs", *(f"{t:,.0f} µs ({t / ours:.1f}x)" for t in peers)]


def process_row(name, corpus):
    text = next(queries(corpus, KINDS["any 2 words"], random.Random(1)))
    search = [sys.executable, "-m", "crawlrank", "search", corpus.location, text]
    commands = {"bare": [sys.executable, "-c", "import numpy"], "piped": search}
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # as crawlrank sets it, for a quicker import
    bare, *costs = race(commands | {"json": [*search, "--json"]}, rounds=9, env=env).values()
    times = (f"{c.seconds * 1000:.0f} ms ({c.seconds / bare.seconds:.2f})" for c in costs)
    return [name, f"{bare.seconds * 1000:.0f} ms", *times]


def main(names):
    corpora = {name: built(name) for name in names}
    with Pool() as pool:
        pool.starmap(make_index, product(reversed(names), PEERS), 1)
    rows = [row for name in names for row in query_rows(name, corpora[name])]
    print_table(["Corpus", "Query", "crawlrank", "tantivy", "FTS5"], rows)
    rows = [process_row(name, corpora[name]) for name in names]
    print_table(["Corpus", "`import numpy`", "`crawlrank search`", "with `--json`"], rows)


if __name__ == "__main__":
    main(sys.argv[1:] or CORPORA)
