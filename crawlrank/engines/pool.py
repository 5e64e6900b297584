"""The engine that runs on this machine's cores.

`map` and `shuffle` have worker processes of their own, so a stage's memory is given back when it
ends. A call with one item runs in the caller's process. Held partitions stay there too, and threads
work on them, so that a round copies nothing.
"""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, repeat
from typing import Any

import pyarrow as pa

from crawlrank.engines import workers
from crawlrank.engines.interface import Gather, Scatter
from crawlrank.errors import Failure
from crawlrank.files import progress, storage
from crawlrank.files.scratch import scratch_folder

type Place = tuple[str, int]  # the file and offset of a spilled table


@dataclass(frozen=True)
class Held:
    """Partitions in this process, and the threads that work on them."""

    threads: ThreadPoolExecutor
    partitions: list[Any]

    def map(self, function: Callable[[Any, Any], Any], shared: Any) -> list[Any]:
        if len(self.partitions) == 1:  # its round may be a whole job, and Ctrl-C can't end a thread
            return [function(self.partitions[0], shared)]
        return list(self.threads.map(function, self.partitions, repeat(shared)))


@dataclass(frozen=True)
class Pool:
    """See crawlrank.engines.interface.Engine."""

    slots: int = field(default_factory=workers.core_count)

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        items = list(items)
        count = min(self.slots, len(items))
        if count <= 1:
            yield from progress.tasks(map(function, items), len(items))
            return
        # The S3 and HDFS clients don't survive a fork.
        with workers.started(function, count, may_fork=not storage.is_connected()) as lines:
            yield from progress.tasks(workers.answers_in_order(lines, items), len(items))

    def shuffle(self, scatter: Scatter, items: Iterable[Any], gather: Gather) -> list[Any]:
        with scratch_folder() as folder:
            tasks = [(item, f"{folder}/{number}") for number, item in enumerate(items)]
            places = grouped(self.map(partial(spill, scatter), tasks))
            return list(self.map(partial(gather_spilled, gather), sorted(places.items())))

    @contextmanager
    def hold(self, load: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Held]:
        with ThreadPoolExecutor(self.slots) as threads:
            yield Held(threads, list(self.map(load, items)))

    @contextmanager
    def hold_shuffled(
        self, scatter: Scatter, items: Iterable[Any], gather: Gather, keys: int
    ) -> Iterator[Held]:
        with ThreadPoolExecutor(self.slots) as threads:
            tables = grouped(threads.map(lambda item: list(scatter(item)), items))
            partitions = threads.map(lambda key: gather(key, tables.pop(key, [])), range(keys))
            yield Held(threads, list(partitions))


def grouped(batches: Iterable[list[tuple[int, Any]]]) -> dict[int, list[Any]]:
    """Each key's values, in their order."""
    groups: dict[int, list[Any]] = {}
    for key, value in chain.from_iterable(batches):
        groups.setdefault(key, []).append(value)
    return groups


def spill(scatter: Scatter, task: tuple[Any, str]) -> list[tuple[int, Place]]:
    """Write an item's tables one after another; return each one's key and place."""
    item, path = task
    written = []
    with pa.OSFile(path, "wb") as file:
        for key, table in scatter(item):
            written.append((int(key), (path, file.tell())))
            try:
                with pa.ipc.new_stream(file, table.schema) as stream:
                    stream.write_table(table)
            except OSError as error:
                raise Failure(
                    f"can't write to {tempfile.gettempdir()}: {os.strerror(error.errno or 0)}; "
                    "make room there, or set TMPDIR to a folder that has more"
                ) from None
    return written


def gather_spilled(gather: Gather, spilled: tuple[int, list[Place]]) -> Any:
    key, places = spilled
    return gather(key, [read_spilled(*place) for place in places])


def read_spilled(path: str, offset: int) -> pa.Table:
    with pa.OSFile(path) as file:
        file.seek(offset)
        return pa.ipc.open_stream(file).read_all()
