"""Loading rows into a MariaDB on loopback, against PyMySQL's own executemany.

python -m tests.benchmarks.sql [ROWS...]
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from crawlrank.sql_table import open_output
from tests.benchmarks.harness import print_table
from tests.scale import servers

TABLE = """
    CREATE OR REPLACE TABLE output (page_id VARCHAR(250), page_url TEXT, page_rank DOUBLE)
    CHARSET utf8mb4
"""


def load_with_crawlrank(port, rows):
    with open_output(f"mysql://root@127.0.0.1:{port}/PageRank", replace=False) as table:
        table.load(rows)


def load_with_executemany(port, rows):
    with servers.connect(port, "PageRank") as connection:
        connection.begin()
        connection.cursor().executemany("INSERT INTO output VALUES (%s, %s, %s)", rows)
        connection.commit()


def seconds(load, port, rows):
    with servers.connect(port, "PageRank") as connection:
        connection.query(TABLE)
        start = time.perf_counter()
        load(port, rows)
        elapsed = time.perf_counter() - start
        assert connection.cursor().execute("SELECT 1 FROM output") == len(rows)
    return elapsed


def compare(port, count):
    url = "https://www.example.test/section-{}/an-article-of-some-kind-{}.html"
    rows = [(str(n), url.format(n % 97, n), 1 / (n + 1)) for n in range(count)]
    loads = [load_with_crawlrank, load_with_executemany]
    rounds = [[seconds(load, port, rows) for load in loads] for _ in range(5)]
    ours, peer = map(statistics.median, zip(*rounds, strict=True))
    return f"{count:,}", f"{ours:.3f} s", f"{peer:.3f} s", f"{peer / ours:.1f}x"


def main():
    counts = list(map(int, sys.argv[1:])) or [2_000, 20_000, 500_000]
    with tempfile.TemporaryDirectory() as folder, servers.mariadb(Path(folder)) as port:
        with servers.connect(port) as connection:
            connection.query("CREATE DATABASE PageRank")
        print_table(
            ["Rows", "crawlrank", "executemany", "Ratio"], [compare(port, n) for n in counts]
        )


if __name__ == "__main__":
    main()
