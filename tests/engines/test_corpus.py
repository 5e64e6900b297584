"""A corpus is the same whichever engine builds or reads it, and wherever it lies."""

import json
import os
import random
from contextlib import nullcontext
from functools import partial

import psutil
import pytest

from crawlrank import Corpus, cli
from crawlrank.files import storage
from crawlrank.graph.dataset import reader
from tests.running import command_of, finish, output_of, random_dataset, start
from tests.sparks import (
    PARTITIONED,
    TWO_EXECUTORS,
    event_log,
    events,
    spark,  # noqa: F401
    spark_environment,
)
from tests.warcs import page, write_warc
from tests.web import wait_for

pytestmark = pytest.mark.spark

PAGES = 900
EXPORTS = ["ranks", "links", "index"]


def random_page(number):
    draw = random.Random(number)
    words = " ".join(f"wörd{int(draw.random() ** 3 * 2000)}" for _ in range(300))
    links = [f"/{int(draw.random() ** 2 * (PAGES + 20))}" for _ in range(draw.randrange(12))]
    return page(f"http://site.test/{number}", words, links, f"Page {number}")


@pytest.fixture(scope="module")
def warcs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("warcs")
    for first in range(3):
        write_warc(folder / f"{first}.warc.gz", map(random_page, range(first, PAGES, 3)))
    return folder


@pytest.fixture(scope="module")
def corpus(warcs, tmp_path_factory):
    """Built on this machine's cores."""
    location = tmp_path_factory.mktemp("alone") / "corpus"
    output_of("build", warcs, "-o", location)
    assert len(Corpus(location)) == PAGES
    assert len(Corpus(location).shards) > 1
    return location


def answers(location):
    """All that a corpus can tell, as read on this machine's cores."""
    found = output_of("search", location, "wörd7", "wörd90", "--json")
    best = output_of("search", location, "wörd7", "page", "--json", "--order", "match")
    return [found, *(output_of("export", location, what) for what in EXPORTS), best]


@pytest.fixture(scope="module")
def expected(corpus):
    return answers(corpus)


@pytest.fixture
def env(tmp_path):
    """Spark keeps a log of its events in `tmp_path / "events"`."""
    return spark_environment(tmp_path, event_log(tmp_path))


@pytest.fixture
def on_spark(spark, monkeypatch, capfd):  # noqa: F811
    """Run a command in this process, so that several can share one cluster."""
    monkeypatch.setattr("crawlrank.engines.interface.open_spark", lambda _: nullcontext(spark))

    started = spark.context.statusTracker().getJobIdsForGroup

    def run(*arguments, jobs):
        """What it prints. It must take as many jobs as docs/mapreduce.md says."""
        before = len(started())
        assert cli.main([*map(str, arguments), "--spark", TWO_EXECUTORS]) == 0
        wait_for(lambda: len(started()) >= before + jobs, 60)  # the tracker hears of them late
        assert len(started()) == before + jobs
        return capfd.readouterr().out

    return run


def test_a_build_on_two_executors(on_spark, warcs, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # executors work in another folder
    on_spark("build", os.path.relpath(warcs), "-o", "corpus", jobs=2)
    assert answers(tmp_path / "corpus") == expected


def test_search_on_two_executors(on_spark, corpus, expected):
    assert on_spark("search", corpus, "wörd7", "wörd90", "--json", jobs=1) == expected[0]
    assert len(json.loads(expected[0])) == 100


@pytest.mark.parametrize("what", EXPORTS)
def test_export_on_two_executors(on_spark, corpus, expected, what):
    jobs = 2 if what == "index" else 1
    assert on_spark("export", corpus, what, jobs=jobs) == expected[1 + EXPORTS.index(what)]
    assert [entry.name for entry in corpus.parent.iterdir()] == ["corpus"]


def test_rank_on_two_executors(on_spark, tmp_path, monkeypatch):
    in_small_parts = partial(reader.read_dataset, capacity=4000)
    monkeypatch.setattr("crawlrank.commands.rank.read_dataset", in_small_parts)
    arguments = ["rank", random_dataset(tmp_path, 200), "--iterations", 3]
    assert on_spark(*arguments, jobs=1) == output_of(*arguments)


def test_a_build_that_loses_an_executor_among_the_iterations(warcs, expected, tmp_path, env):
    arguments = ["build", warcs, "-o", tmp_path / "corpus", "--spark", TWO_EXECUTORS]
    driver = start("-c", PARTITIONED, *arguments, env=env)
    wait_for(lambda: len(events(tmp_path, "JobEnd")) >= 10 or driver.poll() is not None)
    busy = events(tmp_path, "TaskEnd")[-1]["Task Info"]["Executor ID"]
    for process in psutil.Process(driver.pid).children(recursive=True):
        if f"--executor-id {busy} " in " ".join(command_of(process)):
            process.kill()
    done = finish(driver)

    assert done.returncode == 0, done.stderr
    assert len({task["Task Info"]["Executor ID"] for task in events(tmp_path, "TaskEnd")}) >= 2
    [loss] = [
        event for event in events(tmp_path, "ExecutorRemoved") if event["Executor ID"] == busy
    ]
    later = [
        job for job in events(tmp_path, "JobEnd") if job["Completion Time"] > loss["Timestamp"]
    ]
    assert len(later) > 5
    assert len(events(tmp_path, "JobEnd")) == 2 + 37  # as docs/mapreduce.md counts them
    assert answers(tmp_path / "corpus") == expected


def test_from_s3_to_s3_on_each_engine(warcs, expected, s3, env):
    for file in warcs.iterdir():
        storage.write(f"{s3}/in/{file.name}", file.read_bytes())
    output_of("build", f"{s3}/in/0.warc.gz", "-o", f"{s3}/corpus")
    assert len(Corpus(f"{s3}/corpus")) == PAGES / 3

    output_of("build", f"{s3}/in", "-o", f"{s3}/corpus", "--spark", "local[2]", env=env)
    assert answers(f"{s3}/corpus") == expected
    output_of(
        "export", f"{s3}/corpus", "index", "-o", f"{s3}/index", "--spark", "local[2]", env=env
    )
    assert storage.read(f"{s3}/index").decode() == expected[1 + EXPORTS.index("index")]
    tops = {file.location.removeprefix(s3).split("/")[1] for file in storage.files(s3)}
    assert tops == {"in", "corpus", "index"}
