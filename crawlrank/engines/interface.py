"""Where a job's tasks run: on this machine's cores, or on Spark.

A task is a module-level function, or a functools.partial of one. It may run on another machine,
in another working folder, and more than once. Whatever it raises reaches the caller as itself.
"""

import argparse
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Protocol

lazy import pyarrow as pa

lazy from crawlrank.engines.pool import Pool
lazy from crawlrank.engines.spark import open_spark

# The bytes of data that a task takes on at once. Each stage sizes its partitions from this one
# value, and no result depends on it.
CAPACITY = 32 << 20

type Scatter[Item = Any] = Callable[[Item], Iterable[tuple[int, pa.Table]]]
type Gather[Result = Any] = Callable[[int, list[pa.Table]], Result]


class Held[Part](Protocol):
    """Partitions that stay where they were loaded, for jobs of many rounds.

    Rounds, and the tasks of `hold_shuffled`, may run in threads, so they should be array work.
    """

    def map[Shared, Result](
        self, function: Callable[[Part, Shared], Result], shared: Shared
    ) -> list[Result]:
        """`function(partition, shared)` for each partition, in order."""


class Engine(Protocol):
    """What a stage may ask for. Results come back to the caller, so they should be small."""

    @property
    def slots(self) -> int:
        """How many tasks run at once."""

    def map[Item, Result](
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[Result]:
        """`function(item)` for each item, in order. Nothing runs until the first is asked for."""

    def shuffle[Item, Result](
        self, scatter: Scatter[Item], items: Iterable[Item], gather: Gather[Result]
    ) -> list[Result]:
        """`gather(key, tables)` for each key that `scatter(item)` yielded, by rising key.

        A key's tables are in item order, and one item's in the order it yielded them.
        """

    def hold[Item, Part](
        self, load: Callable[[Item], Part], items: Iterable[Item]
    ) -> AbstractContextManager[Held[Part]]:
        """Keep `load(item)` for each item in the workers. Rounds must not change it."""

    def hold_shuffled[Item, Part](
        self, scatter: Scatter[Item], items: Iterable[Item], gather: Gather[Part], keys: int
    ) -> AbstractContextManager[Held[Part]]:
        """Keep `gather(key, tables)` in the workers for each key below `keys`, yielded or not."""


def add_spark_option(parser: argparse.ArgumentParser) -> None:
    """Give a command `--spark MASTER`, whose value is for `open_engine`."""
    parser.add_argument(
        "--spark",
        metavar="MASTER",
        help="run on Spark: yarn, spark://HOST:7077 or 'local[*]' (default: this machine's cores)",
    )


def open_engine(master: str | None) -> AbstractContextManager[Engine]:
    """Spark at `master`, or this machine's cores if there is none."""
    return nullcontext(Pool()) if master is None else open_spark(master)
