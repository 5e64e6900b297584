"""The pool leaves no process and no file behind, however a job ends."""

import multiprocessing
import os
import signal
import tempfile
import time

import pytest

from crawlrank.engines.pool import Pool
from crawlrank.errors import Failure
from crawlrank.files import storage
from tests.engines import tasks
from tests.running import finish, has_ended, start
from tests.web import wait_for

SLEEPERS = """
import functools, sys
from crawlrank.engines.pool import Pool
from tests.engines.tasks import note_and_sleep
try:
    list(Pool(2).map(functools.partial(note_and_sleep, sys.argv[1]), range(4)))
except KeyboardInterrupt:
    sys.exit(130)
"""
INTERRUPTED_IN_FORK = """
import os, signal, sys, time
from crawlrank.engines.pool import Pool
number = signal.Signals[sys.argv[1]]
signal.signal(number, signal.default_int_handler)
os.register_at_fork(after_in_parent=lambda: (os.kill(os.getpid(), number), time.sleep(0.1)))
try:
    list(Pool(2).map(abs, range(4)))
except KeyboardInterrupt:
    sys.exit(130)
"""


def busy_workers(folder):
    wait_for(lambda: len(list(folder.iterdir())) == 2)
    return [int(note.name) for note in folder.iterdir()]


def test_one_item_starts_no_process():
    assert list(Pool(2).map(lambda _: os.getpid(), [0])) == [os.getpid()]


def test_workers_are_started_afresh_once_a_remote_filesystem_is_open(monkeypatch):
    monkeypatch.setattr(storage, "is_connected", lambda: True)
    results = Pool(2).map(abs, [-1, -2, -3])
    assert next(results) == 1
    assert {type(child).__name__ for child in multiprocessing.active_children()} == {"SpawnProcess"}
    assert list(results) == [2, 3]


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_an_interrupt_during_a_fork_is_not_lost(name):
    process = start("-c", INTERRUPTED_IN_FORK, name)
    assert (process.communicate(timeout=120)[1], process.returncode) == ("", 130)


def test_a_dead_worker_is_a_failure():
    with pytest.raises(Failure, match="worker process died"):
        list(Pool(2).map(tasks.die, range(2)))
    with pytest.raises(Failure, match="died"), Pool(2).hold(tasks.die, range(2)):
        pass
    assert not multiprocessing.active_children()


def test_a_worker_killed_while_it_sends_its_result_is_a_failure():
    results = Pool(2).map(bytes, [1, 1, 1 << 24, 1 << 24])
    next(results)
    time.sleep(0.5)  # nobody reads now, so a large result fills its pipe
    for child in multiprocessing.active_children():
        child.kill()
    with pytest.raises(Failure, match="died"):
        list(results)


def test_a_map_left_unfinished_ends_its_workers():
    assert next(Pool(2).map(abs, range(100))) == 0
    assert not multiprocessing.active_children()


def test_a_shuffle_removes_its_files_even_if_it_fails(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(Failure):
        Pool(2).shuffle(tasks.refusing_scatter, range(5), tasks.words)
    assert not list(tmp_path.iterdir())


def test_ctrl_c_is_quiet(tmp_path):
    parent = start("-c", SLEEPERS, tmp_path)
    workers = busy_workers(tmp_path)
    os.killpg(parent.pid, signal.SIGINT)
    done = finish(parent)
    assert (done.returncode, done.stderr) == (130, "")
    assert all(map(has_ended, workers))


def test_workers_end_with_a_killed_parent(tmp_path):
    parent = start("-c", SLEEPERS, tmp_path)
    workers = busy_workers(tmp_path)
    parent.kill()
    wait_for(lambda: all(map(has_ended, workers)))
    assert finish(parent).stderr == ""
