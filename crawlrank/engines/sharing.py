"""One job that many threads call, and that this machine's cores share out among them."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection
from queue import Empty, SimpleQueue

from crawlrank.engines import workers

LARGEST_BATCH = 8
MOST_WORKERS = 4  # more would only wait for the threads, which take turns on one core


@contextmanager
def shared_out[Question, Answer](
    job: Callable[[Question], Answer],
) -> Iterator[Callable[[Question], Answer]]:
    """The job, done by whichever worker process is free. The caller then keeps to one core."""
    count = min(workers.core_count() + 1, MOST_WORKERS)
    waiting: SimpleQueue[tuple[Question, Future[Answer]]] = SimpleQueue()

    def call(question: Question) -> Answer:
        future: Future[Answer] = Future()
        waiting.put((question, future))
        return future.result()

    def feed(line: Connection) -> None:
        """A worker takes several waiting questions at once, since each exchange costs."""
        while True:
            batch = [waiting.get()]
            with suppress(Empty):
                while len(batch) < LARGEST_BATCH:
                    batch.append(waiting.get_nowait())
            try:
                workers.ask(line, [question for question, _ in batch])
                answers = workers.answer(line)
            except Exception as error:
                for _, future in batch:
                    future.set_exception(error)
            else:
                for (_, future), answer in zip(batch, answers, strict=True):
                    future.set_result(answer)

    with workers.started(partial(answers_to, job), count) as lines:
        keep_to_one_core()
        for line in lines:
            threading.Thread(target=feed, args=[line], daemon=True).start()
        yield call


def answers_to[Question, Answer](
    job: Callable[[Question], Answer], questions: list[Question]
) -> list[Answer]:
    return [job(question) for question in questions]


def keep_to_one_core() -> None:
    """This process's threads take turns, and handing the turn to another core costs a fifth."""
    if hasattr(os, "sched_setaffinity"):
        cores = sorted(os.sched_getaffinity(0))
        with suppress(OSError):
            os.sched_setaffinity(0, [cores[os.getpid() % len(cores)]])
