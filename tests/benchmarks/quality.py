"""How often best match puts the right page first, beside tantivy, SQLite FTS5 and Pagefind.

python -m tests.benchmarks.quality [MANUAL...]      # Pagefind needs Node
"""

import os
import random
import re
import shutil
import statistics
import subprocess
import sys
from collections import Counter, defaultdict
from functools import partial
from itertools import chain
from multiprocessing import Pool
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

from crawlrank import Corpus
from tests.benchmarks.build import FOLDERS, build_command, pagefind_command
from tests.benchmarks.harness import SCRATCH, outside_data, print_table
from tests.benchmarks.peers import matchers

MANUALS = ["Linux", "PostgreSQL", "Python"]  # the slowest first
INDEX_PAGE = re.compile("bookindex|genindex|py-modindex")  # they hold the answers
SAMPLE = 500


def site_of(name):
    """A manual's HTML, less its index pages."""
    site = SCRATCH / "sites" / name
    if not site.exists():
        for path in source_of(name).rglob("*.html"):
            if path.exists() and not INDEX_PAGE.match(path.name):
                copy = site / path.relative_to(source_of(name))
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(path, copy)
    return site


def source_of(name):
    return Path(os.environ["CRAWLRANK_TEST_MANUALS"], FOLDERS[name])


def base_of(name):
    return f"http://{name.lower()}.test/"


def corpus_of(name):
    path = SCRATCH / f"{name}.corpus"
    command = [*build_command(site_of(name), path), "--base-url", base_of(name)]
    subprocess.run(command, check=True, capture_output=True)
    return Corpus(path)


def read_judged(path):
    rows = (line.split("\t") for line in path.read_text("utf-8").splitlines())
    return {query: set(urls.split()) for query, urls in rows}


def index_entries(name):
    """A sample of a Sphinx manual's own index, without the notes in brackets."""
    entries = defaultdict(set)
    index = LexborHTMLParser((source_of(name) / "genindex.html").read_bytes())
    for item in index.css("table.indextable td > ul > li"):
        query = re.sub(r"(?s)[(\n].*", "", item.text().strip()).strip().lower()
        entries[query] |= {base_of(name) + a.attrs["href"].partition("#")[0] for a in item.css("a")}
    return sampled({query: urls for query, urls in entries.items() if query and urls})


def unique_titles(corpus):
    pages = list(map(corpus.page, range(len(corpus))))
    counts = Counter(page.title for page in pages)
    return {page.title: {page.url} for page in pages if page.title and counts[page.title] == 1}


def sampled(judged):
    return dict(random.Random(1).sample(sorted(judged.items()), min(SAMPLE, len(judged))))


def query_sets(name):
    file = f"{name.lower()}.tsv"
    if (judged := outside_data() / "judged" / file).exists():
        plain = Path(__file__).with_name("queries") / file
        return {"its index": read_judged(judged), "plain words": read_judged(plain)}
    return {"its index": index_entries(name)}


def engines(name, corpus):
    """Functions from a list of queries to each one's first ten URLs."""
    folder = SCRATCH / f"{name}.peers"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    subprocess.run(pagefind_command(site_of(name), folder / "pagefind"), check=True)

    def ours(order, query):
        return [hit.url for hit in corpus.search(query, 10, order=order)]

    def pagefind(queries):
        answers = matchers.pagefind_answers(folder / "pagefind", queries)
        whole = partial(re.sub, "/$", "/index.html")
        return [[base_of(name) + whole(path)[1:] for path in paths] for paths in answers]

    peers = matchers.open_tantivy(corpus, folder, exact=True), matchers.open_fts5(corpus, folder)
    searches = [partial(ours, "match"), partial(ours, "rank")]
    searches += [matchers.in_query_language(peer, corpus.stopwords) for peer in peers]
    return [*(partial(map, search) for search in searches), pagefind]


def reciprocal_ranks(engine, judged):
    for urls, right in zip(engine(list(judged)), judged.values(), strict=True):
        yield next((1 / place for place, url in enumerate(urls, 1) if url in right), 0)


def rows_of(name):
    corpus = corpus_of(name)
    each = engines(name, corpus)
    for label, judged in query_sets(name).items():
        means = (statistics.mean(reciprocal_ranks(engine, judged)) for engine in each)
        yield [name, label, len(judged), *(f"{mean:.3f}" for mean in means)]
    titles = sampled(unique_titles(corpus))
    firsts = (list(reciprocal_ranks(engine, titles)).count(1) for engine in each)
    yield [name, "titles, found first", len(titles), *(f"{n / len(titles):.1%}" for n in firsts)]


def listed_rows(name):
    return list(rows_of(name))


if __name__ == "__main__":
    outside_data()
    header = ["Manual", "Queries", "Count", "Best match", "By rank", "tantivy", "FTS5", "Pagefind"]
    with Pool() as pool:  # nothing here is timed
        print_table(header, chain.from_iterable(pool.map(listed_rows, sys.argv[1:] or MANUALS)))
