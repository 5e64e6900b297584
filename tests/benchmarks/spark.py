"""`crawlrank rank` against the PageRank example that ships with Spark: 30 iterations on local[2].

python -m tests.benchmarks.spark [LINKS...] [--patience SECONDS]
"""

import argparse
import os
import sys
from pathlib import Path

import numpy as np
import pyspark

from crawlrank.graph.dataset.writer import write_dataset
from tests.benchmarks.harness import SCRATCH, cost, print_table

SPARK = Path(pyspark.__file__).parent
LINKS_PER_PAGE = 20
ENVIRONMENT = os.environ | {
    "SPARK_LOCAL_IP": "127.0.0.1",
    "PYSPARK_PYTHON": sys.executable,
    "SPARK_SUBMIT_OPTS": "-XX:TieredStopAtLevel=1",
}
# Runs a command until it ends well or the time is up.
PATIENTLY = ["sh", "-c", 'timeout "$@"; status=$?; [ $status = 0 ] || [ $status = 124 ]', "sh"]


def graph(links):
    """A folder with one random graph in both programs' formats. A few pages get most links."""
    folder = SCRATCH / f"dataset-{links}"
    if not (folder / "pairs").exists():
        folder.mkdir(parents=True, exist_ok=True)
        random, pages = np.random.default_rng(links), links // LINKS_PER_PAGE
        drawn = 2 * links
        packed = random.integers(0, pages, drawn) << 32 | (
            pages * random.random(drawn) ** 3
        ).astype(int)
        packed = np.sort(random.permutation(np.unique(packed))[:links])
        pairs = list(zip((packed >> 32).tolist(), (packed & 0xFFFFFFFF).tolist(), strict=True))
        urls = [f"https://www.example.test/section-{n % 97}/article-{n}.html" for n in range(pages)]
        write_dataset(folder, urls, ((urls[source], urls[target]) for source, target in pairs))
        (folder / "pairs").write_text("".join(f"{source} {target}\n" for source, target in pairs))
    return folder


def example(folder, *settings):
    options = [
        word for setting in ["spark.ui.enabled=false", *settings] for word in ["--conf", setting]
    ]
    program = SPARK / "examples/src/main/python/pagerank.py"
    return [
        SPARK / "bin/spark-submit",
        "--master",
        "local[2]",
        *options,
        program,
        folder / "pairs",
        30,
    ]


def compare(links, patience):
    folder = graph(links)
    ours = [sys.executable, "-m", "crawlrank", "rank", folder, "--iterations", 30]
    alone = cost(ours).seconds
    on_spark = cost([*ours, "--spark", "local[2]"], env=ENVIRONMENT).seconds
    row = [f"{links:,}", f"{alone:.2f} s", f"{on_spark:.1f} s"]
    # Left to itself, the example gains a partition with each join.
    for peer in (example(folder), example(folder, "spark.default.parallelism=2")):
        seconds = cost([*PATIENTLY, patience, *peer], env=ENVIRONMENT).seconds
        over = "over " if seconds >= patience else ""
        row.append(f"{over}{seconds:.0f} s ({over}{seconds / on_spark:.1f}x)")
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("links", type=int, nargs="*", default=[140_000, 1_000_000, 2_500_000])
    parser.add_argument("--patience", type=int, default=300, help="when to stop the example")
    args = parser.parse_args()
    rows = [compare(links, args.patience) for links in args.links]
    print_table(["Links", "rank", "rank --spark", "Spark's example", "The example, tuned"], rows)


if __name__ == "__main__":
    main()
