"""`crawlrank rank` beside a polars + scipy script: 30 iterations, files in to file out.

python -m tests.benchmarks.dataset [JOB...]

The job `tenfold` runs only when named.
"""

import sys

from crawlrank.graph.dataset.writer import write_dataset
from tests.benchmarks.harness import ROOT, SCRATCH, print_table, race
from tests.benchmarks.rank import GRAPHS, distance

ITERATIONS = 30
JOBS = ["campus-small", "campus-large", "web-large", "shop-large"]


def dataset_of(job):
    """The job's folder, made on first use. pr0 is written last."""
    folder = SCRATCH / "dataset" / job
    if not (folder / "pr0").exists():
        folder.mkdir(parents=True, exist_ok=True)
        shape, pages, degree = GRAPHS[job]
        urls, sources, targets = shape(pages, degree)
        links = zip(map(urls.__getitem__, sources), map(urls.__getitem__, targets), strict=True)
        write_dataset(folder, urls[:pages], links)
    return folder


def table_row(job):
    folder = dataset_of(job)
    rank = [sys.executable, "-m", "crawlrank", "rank", folder, "--iterations", ITERATIONS]
    script = [sys.executable, ROOT / "tests/benchmarks/peers/dataset_polars.py", folder, ITERATIONS]
    commands = {"ours": [*rank, "-o", folder / "ours"], "peer": [*script, folder / "peer"]}
    ours, peer = race(commands, rounds=3 if job == "tenfold" else 7, cwd=ROOT).values()
    if (gap := distance(folder / "ours", folder / "peer")) > 1e-8:
        raise SystemExit(f"the peer ranked {job} differently, by {gap}")
    with (folder / "transition").open() as file:
        links = sum(line.count(",") + (not line.endswith("\t\n")) for line in file)
    return [
        job,
        f"{GRAPHS[job][1]:,}",
        f"{links:,}",
        f"{ours.seconds:.2f} s, {ours.megabytes:.0f} MB",
        f"{peer.seconds / ours.seconds:.2f}x, {peer.megabytes:.0f} MB",
    ]


if __name__ == "__main__":
    header = ["Graph", "Pages", "Links", "crawlrank rank", "polars + scipy"]
    print_table(header, [table_row(job) for job in sys.argv[1:] or JOBS])
