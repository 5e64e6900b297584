"""`crawlrank rank` against the PageRank example that ships with Spark: 30 iterations on local[2].

python -m tests.benchmarks.spark [LINKS...]
"""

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


def example(folder):
    # Left to itself, the example gains a partition with each join, and takes three times as long.
    settings = ["--conf", "spark.default.parallelism=2", "--conf", "spark.ui.enabled=false"]
    program = SPARK / "examples/src/main/python/pagerank.py"
    submit = [SPARK / "bin/spark-submit", "--master", "local[2]", *settings]
    return [*submit, program, folder / "pairs", 30]


def compare(links):
    folder = graph(links)
    ours = [sys.executable, "-m", "crawlrank", "rank", folder, "--iterations", 30]
    alone = cost(ours).seconds
    on_spark = cost([*ours, "--spark", "local[2]"], env=ENVIRONMENT).seconds
    peer = cost(example(folder), env=ENVIRONMENT).seconds
    ratio = f"{peer / on_spark:.1f}x"
    return f"{links:,}", f"{alone:.2f} s", f"{on_spark:.1f} s", f"{peer:.0f} s ({ratio})"


if __name__ == "__main__":
    # The first graph is one partition of ours, and the second takes a job for each iteration.
    sizes = list(map(int, sys.argv[1:])) or [140_000, 2_500_000]
    print_table(["Links", "rank", "rank --spark", "Spark's example, tuned"], map(compare, sizes))
