"""Progress bars on standard error, if that is a terminal. Each vanishes when its step ends."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Protocol
lazy from multiprocessing.sharedctypes import RawValue

lazy from tqdm import tqdm

WIPE = "\r\x1b[K"  # clears a terminal's line
FORMAT = "{l_bar}{bar}| {n_fmt}/{total_fmt}{unit} [{elapsed}<{remaining}, {rate_noinv_fmt}]"
FORMAT_WITHOUT_TOTAL = "{desc}: {n_fmt}{unit} [{elapsed}, {rate_noinv_fmt}]"


class Advance(Protocol):
    def __call__(self, count: int = 1, total: int | None = None) -> None:
        """That many more are done. `total` corrects the total."""


def ignore(count: int = 1, total: int | None = None) -> None:
    """The Advance of no bar."""


STEP: ContextVar[str | None] = ContextVar("step", default=None)
DOWNLOADED: ContextVar[Callable[[int], None]] = ContextVar("downloaded", default=ignore)


def is_watched() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


def say(line: str) -> None:
    """Print a notice while a bar may be showing."""
    print(f"{WIPE if is_watched() else ''}{line}", file=sys.stderr)


@contextmanager
def bar(what: str, unit: str, total: int | None = None, quiet: bool = False) -> Iterator[Advance]:
    if quiet or not is_watched():
        yield ignore
        return
    with new_meter(what, unit, total) as meter:

        def advance(count: int = 1, total: int | None = None) -> None:
            if total:
                meter.total, meter.bar_format = total, FORMAT
            meter.update(count)

        yield advance


def new_meter(what: str, unit: str, total: int | None) -> Any:
    # Workers are forked while a bar shows, so tqdm must have no thread, nor a lock that they share.
    tqdm.monitor_interval = 0
    tqdm.set_lock(threading.RLock())
    columns, lines = os.get_terminal_size(sys.stderr.fileno())  # 0 where a terminal doesn't say
    return tqdm(
        desc=what,
        total=total,
        unit=unit if unit == "B" else f" {unit}",
        unit_scale=unit == "B",
        bar_format=FORMAT if total else FORMAT_WITHOUT_TOTAL,
        leave=False,
        miniters=0,
        smoothing=0,
        ncols=(columns or 80) - 1,
        nrows=lines or 24,
    )


def counted[Item](
    items: Iterable[Item],
    what: str,
    unit: str,
    total: int | None = None,
    size: Callable[[Item], int] = lambda _: 1,
    quiet: bool = False,
) -> Iterator[Item]:
    """The items, with a bar that each advances by its size."""
    with bar(what, unit, total, quiet) as advance:
        for item in items:
            yield item
            advance(size(item))


@contextmanager
def step(name: str) -> Iterator[None]:
    """Within it, an engine shows a bar of its tasks under that name."""
    before = STEP.set(name)
    try:
        yield
    finally:
        STEP.reset(before)


def tasks[Item](results: Iterable[Item], total: int) -> Iterator[Item]:
    """An engine's results, with a bar if they belong to a `step`."""
    name = STEP.get()
    return counted(results, name or "", "tasks", total, quiet=name is None)


@contextmanager
def downloads(quiet: bool) -> Iterator[None]:
    """One bar for the bytes that this process, and the workers forked from it, have DOWNLOADED."""
    if quiet or not is_watched():
        yield
        return

    # It has no lock, which a killed worker might hold for ever. A race only loses a few bytes.
    by_all: Any = RawValue("q")
    with new_meter("downloading", "B", None) as meter:

        def add(count: int) -> None:
            by_all.value += count
            meter.update(by_all.value - meter.n)

        before = DOWNLOADED.set(add)
        try:
            yield
        finally:
            DOWNLOADED.reset(before)
