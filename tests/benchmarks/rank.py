"""Files in to file out: pagerank.py beside igraph, NetworKit and a polars + scipy script.

    python -m tests.benchmarks.rank [JOB...]

The job `tenfold` runs only when named: it writes 6 GB of links, and times pagerank.py alone.
"""

import lzma
import os
import shutil
import sys
from pathlib import Path

import numpy as np

from tests.benchmarks.graphs import campus, open_web, shop, write_graph
from tests.benchmarks.harness import ROOT, SCRATCH, cost, print_table, race

PAGERANK = [sys.executable, ROOT / "pagerank.py"]
PEERS = {"igraph": "igraph", "NetworKit": "networkit", "polars + scipy": "polars"}
GRAPHS = {
    "campus-small": (campus, 2_000, 85),
    "shop-small": (shop, 2_000, 80),
    "campus-large": (campus, 200_000, 21),
    "web-large": (open_web, 200_000, 20),
    "shop-large": (shop, 200_000, 20),
    "tenfold": (campus, 2_000_000, 21),
}


def input_files(job):
    """The job's URL list and links, made on first use. The URL list is written last."""
    folder = SCRATCH / "rank" / job
    urls, links = folder / "crawler.output", folder / "links.output"
    if not urls.exists():
        folder.mkdir(parents=True, exist_ok=True)
        if job == "umich-2017":
            crawl = Path(os.environ["CRAWLRANK_TEST_DATA"], job)
            links.write_bytes(lzma.decompress((crawl / "links.output.xz").read_bytes()))
            shutil.copyfile(crawl / "crawler.output", urls)
        else:
            write_graph(folder, *GRAPHS[job])
    return urls, links


def line_count(path):
    with path.open("rb") as file:
        return sum(1 for _ in file)


def distance(ours, theirs):
    """The summed difference between two rankings of the same pages, each scaled to sum to 1."""
    a, b = (
        dict(line.split()[-2:] for line in path.read_text().splitlines()) for path in (ours, theirs)
    )
    a, b = (np.array([scores[url] for url in a | b], float) for scores in (a, b))
    return np.abs(a / a.sum() - b / b.sum()).sum()


def check_agreement(urls, links):
    """A race counts only if all ranked the same graph. Two of the peers run to convergence."""
    folder = urls.parent
    cost([*PAGERANK, urls, links, 1e-10, "--init=uniform", "--output=converged"], cwd=folder)
    for peer, ours in ("polars", "ours"), ("igraph", "converged"), ("networkit", "converged"):
        if (gap := distance(folder / ours, folder / peer)) > 0.005:
            raise SystemExit(f"{peer} ranked {folder.name} differently, by {gap}")


def table_row(job):
    urls, links = input_files(job)
    peers = [] if job == "tenfold" else PEERS.values()
    commands = {"ours": [*PAGERANK, urls, links, 0.001, "--output=ours"]}
    for peer in peers:
        script = ROOT / f"tests/benchmarks/peers/rank_{peer}.py"
        commands[peer] = [sys.executable, script, urls, links, peer]
    link_count = line_count(links)  # which also brings the file into the page cache
    costs = race(commands, rounds=11 if link_count < 10**6 else 3, cwd=urls.parent)
    if peers:
        check_agreement(urls, links)
    ours = costs["ours"]
    row = [job, f"{line_count(urls):,}", f"{link_count:,}"]
    row.append(f"{ours.seconds:.2f} s, {ours.megabytes:.0f} MB")
    for peer in peers:
        row.append(f"{costs[peer].seconds / ours.seconds:.1f}x, {costs[peer].megabytes:.0f} MB")
    return row + ["not run"] * (len(PEERS) - len(peers))


def main():
    real = ["umich-2017"] if os.environ.get("CRAWLRANK_TEST_DATA") else []
    jobs = sys.argv[1:] or real + [job for job in GRAPHS if job != "tenfold"]
    header = ["Graph", "Pages", "Link lines", "pagerank.py", *PEERS]
    print_table(header, [table_row(job) for job in jobs])


if __name__ == "__main__":
    main()
