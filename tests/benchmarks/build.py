"""`crawlrank build` beside a FastWARC + selectolax + igraph + tantivy pipeline, and Pagefind.

python -m tests.benchmarks.build [INPUT...]      # `folders` races Pagefind; `scale` goes to 1M
"""

import os
import shutil
import sys
from functools import partial
from pathlib import Path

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
FOLDERS = {
    "PostgreSQL": "postgresql-doc-15/html",
    "Python": "python3.11/html",
    "Linux": "linux-doc-6.1/html",
    "Java": "openjdk-17-jre-headless/api",
}
ROUNDS = 3
SIZES = {"100k": 100_000, "300k": 300_000, "million": 1_000_000}


def build_command(source, corpus):
    return [sys.executable, "-m", "crawlrank", "build", source, "-o", corpus]


def pagefind_command(folder, output):
    from pagefind_bin import get_executable

    return [get_executable(), "--site", folder, "--output-path", output, "--silent"]


def side_by_side(name):
    source, output = INPUTS[name](), SCRATCH / "built"
    peer = [sys.executable, ROOT / "tests/benchmarks/peers/tantivy_build.py", source, output]
    return row_of(name, output, build_command(source, output), [*peer, "exact"], peer)


def beside_pagefind(name):
    folder, output = Path(os.environ["CRAWLRANK_TEST_MANUALS"], FOLDERS[name]), SCRATCH / "built"
    ours = [*build_command(folder, output), "--base-url", "http://docs.test/"]
    return row_of(name, output, ours, pagefind_command(folder, output))


def row_of(name, output, ours, *peers):
    commands = dict(enumerate([*peers, ours]))
    *peers, ours = race(
        commands, ROUNDS, lambda: shutil.rmtree(output, ignore_errors=True)
    ).values()
    costs = [f"{cost.seconds:.2f} s, {cost.megabytes:,.0f} MB" for cost in (ours, *peers)]
    speeds = ["", *(f" ({peer.seconds / ours.seconds:.2f}x)" for peer in peers)]
    return [name, f"{len(Corpus(output)):,}", *map(str.__add__, costs, speeds)]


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
    if rows := [side_by_side(name) for name in names if name in INPUTS]:
        print_table(["Input", "Pages", "crawlrank", "Peer", "Peer, stems alone"], rows)
    if "folders" in names:
        print_table(
            ["Manual", "Pages", "crawlrank", "Pagefind"], list(map(beside_pagefind, FOLDERS))
        )
    if "scale" in names:
        rows = [at_scale(name, count) for name, count in SIZES.items()]
        print_table(["Captures", "Time", "Each", "Largest process", "Corpus"], rows)


if __name__ == "__main__":
    main(sys.argv[1:] or [*INPUTS, "folders", "scale"])
