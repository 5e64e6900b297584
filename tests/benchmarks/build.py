"""`crawlrank build` beside a FastWARC + selectolax + igraph + tantivy pipeline, and Pagefind.

python -m tests.benchmarks.build [INPUT...]      # any of INPUTS and FOLDERS
"""

import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

from crawlrank import Corpus
from tests.benchmarks import archives
from tests.benchmarks.harness import ROOT, SCRATCH, print_table, race

INPUTS = {
    "two-manuals": archives.two_manuals,
    "handbook": archives.handbook,
    "manuals": archives.manuals,
    "100k": partial(archives.small_pages, 100_000),
    "million": partial(archives.small_pages, 1_000_000),
}
FOLDERS = {
    "PostgreSQL": "postgresql-doc-15/html",
    "Python": "python3.11/html",
    "Linux": "linux-doc-6.1/html",
    "Java": "openjdk-17-jre-headless/api",
}
ROUNDS = {"two-manuals": 3, "handbook": 3, "PostgreSQL": 3, "Python": 3}  # the rest run once
WITHOUT_PEERS = {"million"}  # they hold all pages in one process


def build_command(source, corpus):
    return [sys.executable, "-m", "crawlrank", "build", source, "-o", corpus]


def pagefind_command(folder, output):
    from pagefind_bin import get_executable

    return [get_executable(), "--site", folder, "--output-path", output, "--silent"]


def built(name):
    """An input's corpus, which this benchmark leaves for the others."""
    path = SCRATCH / f"{name}.corpus"
    if not path.exists():
        subprocess.run(build_command(INPUTS[name](), path), check=True)
    return Corpus(path)


def beside_tantivy(name):
    source, output = INPUTS[name](), SCRATCH / f"{name}.corpus"
    peer = [sys.executable, ROOT / "tests/benchmarks/peers/tantivy_build.py", source, output]
    peers = [] if name in WITHOUT_PEERS else [[*peer, "exact"], peer]
    row = row_of(name, output, build_command(source, output), *peers)
    return row + [""] * (2 - len(peers))


def beside_pagefind(name):
    folder, output = Path(os.environ["CRAWLRANK_TEST_MANUALS"], FOLDERS[name]), SCRATCH / "built"
    ours = [*build_command(folder, output), "--base-url", "http://docs.test/"]
    return row_of(name, output, ours, pagefind_command(folder, output))


def row_of(name, output, ours, *peers):
    """Ours runs last, so its corpus stays."""
    commands = dict(enumerate([*peers, ours]))
    clear = partial(shutil.rmtree, output, ignore_errors=True)
    *peers, ours = race(commands, ROUNDS.get(name, 1), clear).values()
    costs = [f"{cost.seconds:.2f} s, {cost.megabytes:,.0f} MB" for cost in (ours, *peers)]
    speeds = ["", *(f" ({peer.seconds / ours.seconds:.2f}x)" for peer in peers)]
    size = sum(path.stat().st_size for path in output.rglob("*.*")) / 2**20
    cells = map(str.__add__, costs, speeds, strict=True)
    return [name, f"{len(Corpus(output)):,}", f"{size:,.0f} MB", *cells]


def main(names):
    if rows := [beside_tantivy(name) for name in names if name in INPUTS]:
        print_table(["Input", "Pages", "Corpus", "crawlrank", "Peer", "Peer, stems alone"], rows)
    if rows := [beside_pagefind(name) for name in names if name in FOLDERS]:
        print_table(["Manual", "Pages", "Corpus", "crawlrank", "Pagefind"], rows)


if __name__ == "__main__":
    main(sys.argv[1:] or [*INPUTS, *FOLDERS])
