"""Loading rows into a MariaDB on loopback, against PyMySQL's own executemany.

python -m tests.benchmarks.sql [ROWS...]
"""

import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from crawlrank.export.sql import open_output
from tests import servers
from tests.benchmarks.harness import print_table

TABLE = """
    CREATE OR REPLACE TABLE output (page_id VARCHAR(250), page_url TEXT, page_rank DOUBLE)
    CHARSET utf8mb4
"""


@contextmanager
def crawlrank(port):
    with open_output(f"mysql://root@127.0.0.1:{port}/PageRank", replace=False) as table:
        yield table.load


@contextmanager
def executemany(port):
    def load(rows):
        connection.begin()
        connection.cursor().executemany("INSERT INTO output VALUES (%s, %s, %s)", rows)
        connection.commit()

    with servers.connect(port, "PageRank") as connection:
        yield load


def seconds(loader, port, rows):
    """How long loading takes: alone, and with connecting."""
    with servers.connect(port, "PageRank") as connection:
        connection.query(TABLE)
        start = time.perf_counter()
        with loader(port) as load:
            connected = time.perf_counter()
            load(rows)
            end = time.perf_counter()
        assert connection.cursor().execute("SELECT 1 FROM output") == len(rows)
    return end - connected, end - start


def compare(port, count):
    url = "https://www.example.test/section-{}/an-article-of-some-kind-{}.html"
    rows = [(str(n), url.format(n % 97, n), 1 / (n + 1)) for n in range(count)]
    rounds = [
        [seconds(loader, port, rows) for loader in (crawlrank, executemany)] for _ in range(5)
    ]
    ours, peer = np.median(rounds, axis=0)
    times = [f"{side[0] * 1000:,.0f} ms" for side in (ours, peer)]
    return f"{count:,}", *times, *(f"{ratio:.1f}x" for ratio in peer / ours)


def main():
    counts = list(map(int, sys.argv[1:])) or [2_000, 200_000]
    with tempfile.TemporaryDirectory() as folder, servers.mariadb(Path(folder)) as port:
        with servers.connect(port) as connection:
            connection.query("CREATE DATABASE PageRank")
        print_table(
            ["Rows", "crawlrank", "executemany", "Ratio", "With connecting"],
            [compare(port, n) for n in counts],
        )


if __name__ == "__main__":
    main()
