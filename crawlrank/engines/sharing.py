"""One job that many threads call, and that this machine's cores share out among them."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import TypeVar

from crawlrank.engines import workers

Question = TypeVar("Question")
Answer = TypeVar("Answer")

MOST_WORKERS = 4  # more would only wait for the threads, which take turns on one core


@contextmanager
def shared_out(job: Callable[[Question], Answer]) -> Iterator[Callable[[Question], Answer]]:
    """The job, done by whichever worker process is free. The caller then keeps to one core."""
    idle: SimpleQueue[Connection] = SimpleQueue()

    def call(question: Question) -> Answer:
        line = idle.get()
        try:
            workers.ask(line, question)
            answer: Answer = workers.answer(line)
            return answer
        finally:
            idle.put(line)

    with workers.started(job, min(workers.core_count() + 1, MOST_WORKERS)) as lines:
        for line in lines:
            idle.put(line)
        keep_to_one_core()
        yield call


def keep_to_one_core() -> None:
    """This process's threads take turns, and handing the turn to another core costs a fifth."""
    if hasattr(os, "sched_setaffinity"):
        cores = sorted(os.sched_getaffinity(0))
        with suppress(OSError):
            os.sched_setaffinity(0, [cores[os.getpid() % len(cores)]])
