"""The engine that runs on this machine's cores.

Each call has workers of its own, so a stage's memory is given back when it ends. A call with one
item runs in the caller's process.
"""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from multiprocessing.connection import Connection, wait
from typing import Any

import pyarrow as pa

from crawlrank.engines import workers
from crawlrank.errors import Failure

Scatter = Callable[[Any], Iterable[tuple[int, pa.Table]]]
Gather = Callable[[int, list[pa.Table]], Any]
Place = tuple[str, int]  # the file and offset of a spilled table


def core_count() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass
class HeldHere:
    """Partitions in this process, loaded by the first round."""

    load: Callable[[Any], Any]
    items: list[Any]

    @cached_property
    def partitions(self) -> list[Any]:
        return [self.load(item) for item in self.items]

    def map(self, function: Callable[[Any, Any], Any], shared: Any) -> list[Any]:
        return [function(partition, shared) for partition in self.partitions]

    def __call__(self, question: tuple[Callable[[Any, Any], Any], Any]) -> list[Any]:
        return self.map(*question)


@dataclass(frozen=True)
class HeldByWorkers:
    """Partitions dealt out to workers like cards."""

    lines: list[Connection]
    count: int

    def map(self, function: Callable[[Any, Any], Any], shared: Any) -> list[Any]:
        for line in self.lines:
            workers.ask(line, (function, shared))
        results: list[Any] = [None] * self.count
        for first, line in enumerate(self.lines):
            results[first :: len(self.lines)] = workers.answer(line)
        return results


@dataclass(frozen=True)
class Pool:
    """See crawlrank.engines.interface.Engine."""

    slots: int = field(default_factory=core_count)

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        items = list(items)
        count = min(self.slots, len(items))
        if count <= 1:
            yield from map(function, items)
            return
        with workers.started([function] * count) as lines:
            yield from answers_in_order(lines, items)

    def shuffle(self, scatter: Scatter, items: Iterable[Any], gather: Gather) -> list[Any]:
        with self.spilled(scatter, items) as places:
            return list(self.map(partial(gather_spilled, gather), sorted(places.items())))

    @contextmanager
    def hold(
        self, load: Callable[[Any], Any], items: Iterable[Any]
    ) -> Iterator[HeldHere | HeldByWorkers]:
        items = list(items)
        count = min(self.slots, len(items))
        if count <= 1:
            yield HeldHere(load, items)
            return
        with workers.started([HeldHere(load, items[n::count]) for n in range(count)]) as lines:
            yield HeldByWorkers(lines, len(items))

    @contextmanager
    def hold_shuffled(
        self, scatter: Scatter, items: Iterable[Any], gather: Gather, keys: int
    ) -> Iterator[HeldHere | HeldByWorkers]:
        with self.spilled(scatter, items) as places:
            partitions = [(key, places.get(key, [])) for key in range(keys)]
            with self.hold(partial(gather_spilled, gather), partitions) as held:
                yield held

    @contextmanager
    def spilled(self, scatter: Scatter, items: Iterable[Any]) -> Iterator[dict[int, list[Place]]]:
        """Scatter the items into temporary files, and tell where each key's tables lie."""
        with tempfile.TemporaryDirectory(prefix="crawlrank-") as folder:
            tasks = [(item, f"{folder}/{number}") for number, item in enumerate(items)]
            places: dict[int, list[Place]] = {}
            for written in self.map(partial(spill, scatter), tasks):
                for key, place in written:
                    places.setdefault(key, []).append(place)
            yield places


def answers_in_order(lines: list[Connection], questions: list[Any]) -> Iterator[Any]:
    """Give each question to the first worker that is free."""
    unasked = iter(enumerate(questions))
    busy: dict[Any, int] = {}
    answers: dict[int, Any] = {}

    def ask_next(line: Any) -> None:
        if numbered := next(unasked, None):
            busy[line], question = numbered
            workers.ask(line, question)

    for line in lines:
        ask_next(line)
    for number in range(len(questions)):
        while number not in answers:
            ready: list[Any] = wait(busy)
            for line in ready:
                answers[busy.pop(line)] = workers.answer(line)
                ask_next(line)
        yield answers.pop(number)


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
