"""`crawlrank build` beside a FastWARC + selectolax + igraph + tantivy pipeline.

python -m tests.benchmarks.build [INPUT...]      # `scale` builds up to a million pages
"""

import shutil
import sys
from functools import partial

from crawlrank import Corpus
from tests.benchmarks import archives
from tests.benchmarks.harness import ROOT, SCRATCH, cost, print_table, race

INPUTS = {
    "two-manuals": archives.two_manuals,
    "manuals": archives.manuals,
    "handbook": archives.handbook,
    "small": partial(archives.small_pages, 100_000),
    "manuals-one-file": lambda: archives.as_one_file(archives.manuals()),
    "small-one-file": lambda: archives.as_one_file(archives.small_pages(100_000)),
}
SIZES = {"100k": 100_000, "300k": 300_000, "million": 1_000_000}


def build_command(source, corpus):
    return [sys.executable, "-m", "crawlrank", "build", source, "-o", corpus]


def side_by_side(name):
    source, output = INPUTS[name](), SCRATCH / "built"
    commands = {
        "peer": [sys.executable, ROOT / "tests/benchmarks/peers/tantivy_build.py", source, output],
        "ours": build_command(source, output),
    }
    peer, ours = race(commands, before=lambda: shutil.rmtree(output, ignore_errors=True)).values()
    costs = [f"{cost.seconds:.2f} s, {cost.megabytes:,.0f} MB" for cost in (ours, peer)]
    return [name, f"{len(Corpus(output)):,}", *costs, f"{peer.seconds / ours.seconds:.2f}x"]


def at_scale(name, count):
    """Leaves the corpus for the search benchmarks."""
    corpus = SCRATCH / f"{name}.corpus"
    spent = cost(build_command(archives.small_pages(count), corpus))
    per_page = f"{spent.seconds / count * 1e6:.0f} µs"
    size = sum(path.stat().st_size for path in corpus.rglob("*.*")) / 2**20
    return [
        f"{count:,}",
        f"{spent.seconds:.1f} s",
        per_page,
        f"{spent.megabytes:,.0f} MB",
        f"{size:,.0f} MB",
    ]


def main(names):
    if rows := [side_by_side(name) for name in names if name != "scale"]:
        print_table(["Input", "Pages", "crawlrank", "Peer", "Speed"], rows)
    if "scale" in names:
        rows = [at_scale(name, count) for name, count in SIZES.items()]
        print_table(["Captures", "Time", "Each", "Largest process", "Corpus"], rows)


if __name__ == "__main__":
    main(sys.argv[1:] or [*INPUTS, "scale"])
