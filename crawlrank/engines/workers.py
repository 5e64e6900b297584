"""Worker processes that answer one question at a time, and never outlive their parent.

concurrent.futures won't do: it waits for ever if a worker is killed while it sends its result.
"""

import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from multiprocessing.connection import Connection, wait
from typing import Any

from crawlrank.engines.interrupts import interrupts_deferred
from crawlrank.errors import Failure

DIED = "a worker process died, most likely for lack of memory; free some and run the command again"


def core_count() -> int:
    """How many cores this process may use."""
    return os.process_cpu_count() or 1


@contextmanager
def started(
    job: Callable[[Any], Any], count: int, may_fork: bool = True
) -> Iterator[list[Connection]]:
    """A line to each of `count` new workers. A worker answers a question with `job(question)`."""
    can_fork = may_fork and sys.platform == "linux"  # which saves importing everything again
    context: Any = multiprocessing.get_context("fork" if can_fork else "spawn")
    with ExitStack() as cleanup:
        lines = []
        for _ in range(count):
            ours, theirs = context.Pipe()
            cleanup.callback(ours.close)
            worker = context.Process(target=serve, args=(theirs, job), daemon=True)
            # An interrupt that is raised inside one of fork's hooks is lost.
            with theirs, interrupts_deferred(), interrupts_blocked():
                worker.start()
                cleanup.callback(worker.join)
                cleanup.callback(worker.kill)
            lines.append(ours)
        yield lines


@contextmanager
def interrupts_blocked() -> Iterator[None]:
    """A worker inherits this block, so Ctrl-C can't hit it before it has learned to ignore it."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def answers_in_order(lines: list[Connection], questions: list[Any]) -> Iterator[Any]:
    """Give each question to the first worker that is free."""
    unasked = iter(enumerate(questions))
    busy: dict[Any, int] = {}
    answers: dict[int, Any] = {}

    def ask_next(line: Any) -> None:
        if numbered := next(unasked, None):
            busy[line], question = numbered
            ask(line, question)

    for line in lines:
        ask_next(line)
    for number in range(len(questions)):
        while number not in answers:
            ready: list[Any] = wait(busy)
            for line in ready:
                answers[busy.pop(line)] = answer(line)
                ask_next(line)
        yield answers.pop(number)


def ask(line: Connection, question: object) -> None:
    """Set an idle worker going."""
    try:
        line.send(question)
    except ConnectionError:
        raise Failure(DIED) from None


def answer(line: Connection) -> Any:
    """What the worker's job returned. If the job raised, this raises the same."""
    try:
        result, error = line.recv()
    except EOFError, OSError:
        raise Failure(DIED) from None
    if error is not None:
        raise error
    return result


def serve(line: Connection, job: Callable[[Any], Any]) -> None:
    """A worker's whole life."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C too, and ends us
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=exit_with_parent, daemon=True).start()
    try:
        while True:
            line.send(outcome(job, line.recv()))
    except EOFError, ConnectionError:
        return


def outcome(job: Callable[[Any], Any], question: object) -> tuple[Any, Exception | None]:
    """The job's result or its error, in a form that can travel to another process."""
    try:
        return job(question), None
    except Exception as error:
        error.add_note(f"In a worker:\n{traceback.format_exc()}")
        return None, error


def exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
