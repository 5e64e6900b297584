"""Tasks for the engines' tests. They go to Spark by value, since executors can't import tests."""

import os
import signal
import time
from pathlib import Path

import pyarrow as pa

from crawlrank.errors import Failure


def square_slowly_if_small(number):
    time.sleep(0.2 if number == 0 else 0)
    return number * number


def refuse_three(number):
    if number == 3:
        raise Failure("three is refused; try another")
    return number


def read_file(path):
    return Path(path).read_text()


def import_absent(_):
    import no_such_library

    return no_such_library


def die(_):
    os.kill(os.getpid(), signal.SIGKILL)


def by_remainder(number):
    table = pa.table({"word": [f"{number}a", f"{number}b", f"{number}c"]})
    yield number % 3, table.slice(0, 1)
    yield 7, table.slice(0, 0)
    yield number % 3, table.slice(2, 1)


def refusing_scatter(number):
    yield refuse_three(number), pa.table({"n": [number]})


def words(key, tables):
    return key, [word for table in tables for word in table["word"].to_pylist()]


def load_noting(folder, number):
    with Path(folder, str(number)).open("a") as note:
        note.write("loaded")
    return number


def times(partition, factor):
    return partition * factor


def code_location(_):
    import crawler
    import crawlrank
    import pagerank

    return [module.__file__ for module in (crawler, crawlrank, pagerank)]


def note_and_sleep(folder, _):
    Path(folder, str(os.getpid())).touch()
    time.sleep(600)
