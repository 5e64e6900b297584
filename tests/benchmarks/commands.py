"""Every command and the Python API, start-up included, on two sites that nothing was tuned to.

python -m tests.benchmarks.commands [small|large]
"""

import os
import shutil
import statistics
import sys
import time
import timeit
from pathlib import Path

from crawlrank import Corpus
from tests.benchmarks import country, crawl
from tests.benchmarks.harness import ROOT, cost, outside_data, print_table
from tests.serve import support

WORK = crawl.WORK
ROUNDS = 3
ENOUGH = 5  # seconds, after which a command isn't run again
# The site, a query, and how many made-up pages the classifier learns from.
SITES = {
    "small": ("git-doc", "merge branch", 1_000),
    "large": ("linux-doc-6.1/html", "memory barrier", 30_000),
}
COMMANDS = [
    "crawler.py seeds.txt 5000",
    "pagerank.py crawler.output links.output 0.001",
    "crawl seeds.txt 5000 site",
    "crawl seeds.txt 5000 site # refreshed",
    "build site -o corpus",
    "build HTML --base-url http://docs.test/ -o folder.corpus",
    "search corpus QUERY",
    "search corpus QUERY --json",
    "search corpus QUERY --order match",
    "export corpus broken -o out",
    "export corpus redirects -o out",
    "export corpus pages -o out",
    "export corpus ranks -o out",
    "export corpus links -o out",
    "export corpus links --csv -o out",
    "export corpus index -o out",
    "export corpus ranks --db sqlite:///out.db --replace",
    "rank site -o out",
    "rank site --db sqlite:///out.db --replace",
    "country train PAGES --geoip MMDB -o model",
    "country predict model site",
]


def command_times(values):
    for line in COMMANDS:
        verb, *arguments = (values.get(word, word) for word in line.partition("#")[0].split())
        is_script = verb.endswith(".py")
        program = [crawl.PLAIN_PYTHON, ROOT / verb] if is_script else [*support.COMMAND, verb]
        costs = []
        while len(costs) < ROUNDS and sum(one.seconds for one in costs) < ENOUGH:
            if line.endswith("5000 site"):
                shutil.rmtree(WORK / "site", ignore_errors=True)
            costs.append(cost([*program, *arguments], cwd=WORK))
        seconds = statistics.median(one.seconds for one in costs)
        yield f"`{line}`", f"{seconds:.2f} s, {max(one.megabytes for one in costs):.0f} MB"


def api_times(location, query):
    start = time.perf_counter()
    with support.serving(location) as site:
        assert site.get("/", q=query).ok
        yield "`serve corpus`, until its first results", f"{time.perf_counter() - start:.2f} s"
    corpus = Corpus(location)
    hits = corpus.search(query)
    calls = {
        "`Corpus(path).search(QUERY)`": lambda: Corpus(location).search(query),
        "`corpus.search(QUERY)`": lambda: corpus.search(query),
        '`corpus.search(QUERY, 10, order="match")`': lambda: corpus.search(
            query, 10, order="match"
        ),
        '`corpus.problems("broken")`': lambda: corpus.problems("broken"),
        "`hit.title`, 10 hits": lambda: [hit.title for hit in hits[:10]],
        "`hit.snippet`, 10 hits": lambda: [hit.snippet for hit in hits[:10]],
        "`corpus.find(url)`": lambda: corpus.find(hits[-1].url),
    }
    for name, call in calls.items():
        yield name, f"{min(timeit.repeat(call, number=20, repeat=3)) / 20 * 1000:.2f} ms"
    yield "Pages", f"{len(corpus):,}"


def column(site, query, pages):
    values = {
        "MMDB": outside_data() / "geoip/dbip-country.mmdb",
        "QUERY": query,
        "PAGES": country.corpus_of(pages),
        "HTML": Path(os.environ["CRAWLRANK_TEST_MANUALS"], site),
    }
    with crawl.serving(site):
        return dict([*command_times(values), *api_times(WORK / "corpus", query)])


if __name__ == "__main__":
    WORK.mkdir(parents=True, exist_ok=True)
    sites = [SITES[size] for size in sys.argv[1:] or SITES]
    columns = [column(*site) for site in sites]
    rows = [(name, *(times[name] for times in columns)) for name in columns[0]]
    print_table(["", *(manual for manual, _, _ in sites)], rows)
