"""Every command and the Python API, start-up included, on two sites that nothing was tuned to.

python -m tests.benchmarks.commands
"""

import shutil
import time
import timeit

from crawlrank import Corpus
from tests.benchmarks import country, crawl
from tests.benchmarks.harness import ROOT, outside_data, print_table, race
from tests.serve import support

WORK = crawl.WORK
# The site, a query, and how many made-up pages the classifier learns from.
SITES = {
    "Git manual": ("git-doc", "merge branch", 1_000),
    "Linux manual": ("linux-doc-6.1/html", "memory barrier", 30_000),
}
COMMANDS = [
    "crawler.py seeds.txt 5000",
    "pagerank.py crawler.output links.output 0.001",
    "crawl seeds.txt 5000 site",
    "crawl seeds.txt 5000 site # refreshed",
    "build site -o corpus",
    "search corpus QUERY",
    "search corpus QUERY --json",
    "export corpus ranks -o out",
    "export corpus links -o out",
    "export corpus index -o out",
    "rank site -o out",
    "rank site --db sqlite:///out.db --replace",
    "country train PAGES --geoip MMDB -o model",
    "country predict model SITE",
]


def command_times(values):
    for line in COMMANDS:
        verb, *arguments = (values.get(word, word) for word in line.partition("#")[0].split())
        is_script = verb.endswith(".py")
        program = [crawl.PLAIN_PYTHON, ROOT / verb] if is_script else [*support.COMMAND, verb]

        def clear(line=line):
            if line.endswith("5000 site"):
                shutil.rmtree(WORK / "site", ignore_errors=True)

        [cost] = race({line: [*program, *arguments]}, before=clear, cwd=WORK).values()
        yield f"`{line}`", f"{cost.seconds:.2f} s, {cost.megabytes:.0f} MB"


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
        "SITE": "site",
    }
    with crawl.serving(site):
        return dict([*command_times(values), *api_times(WORK / "corpus", query)])


if __name__ == "__main__":
    WORK.mkdir(parents=True, exist_ok=True)
    small, large = (column(*site) for site in SITES.values())
    print_table(["", *SITES], [(name, small[name], large[name]) for name in small])
