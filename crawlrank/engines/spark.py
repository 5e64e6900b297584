"""The engine that runs on Spark, which does the scheduling, the shuffles and the retries."""

import pickle
import re
import sys
import traceback
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pyarrow as pa
from py4j.protocol import Py4JError
from pyspark import RDD, Broadcast, SparkContext, StorageLevel

from crawlrank.engines.interface import Gather, Scatter
from crawlrank.engines.spark_session import java_cause, spark_context
from crawlrank.errors import Failure
from crawlrank.files import progress

type Numbered = tuple[int, Any]  # every record carries its place in the results

TASKS_PER_SLOT = 8  # enough to even out a shuffle's unequal keys
PATIENCE_SECONDS = 30
NO_EXECUTORS = "Spark is waiting for executors; if none come, check the cluster's workers and queue"


@contextmanager
def open_spark(master: str) -> Iterator[Spark]:
    # Spark stops first, which ends any job that the thread still waits for.
    with ThreadPoolExecutor(1) as waiter, spark_context(master) as context:
        yield Spark(context, waiter)


@dataclass(frozen=True)
class Spark:
    """See crawlrank.engines.interface.Engine."""

    context: SparkContext
    waiter: ThreadPoolExecutor  # waits for jobs, since py4j's calls don't take Ctrl-C well
    label: str = field(default_factory=lambda: uuid.uuid4().hex)  # marks our errors among Spark's

    @property
    def slots(self) -> int:
        """Asked anew each time, for executors come and go."""
        return self.context.defaultParallelism

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        yield from self.collect(self.apply(partial(call, function), self.spread(items)))

    def shuffle(self, scatter: Scatter, items: Iterable[Any], gather: Gather) -> list[Any]:
        items = list(items)
        tasks = max(self.slots, min(len(items), TASKS_PER_SLOT * self.slots))
        pieces = self.apply(partial(packed, scatter), self.spread(items))
        return self.collect(self.apply(partial(unpacked, gather), pieces.groupByKey(tasks)))

    def hold(
        self, load: Callable[[Any], Any], items: Iterable[Any]
    ) -> AbstractContextManager[Cached]:
        return self.cached(self.apply(partial(call, load), self.spread(items)))

    def hold_shuffled(
        self, scatter: Scatter, items: Iterable[Any], gather: Gather, keys: int
    ) -> AbstractContextManager[Cached]:
        pieces = self.apply(partial(packed, scatter), self.spread(items))
        groups = pieces.partitionBy(keys, int).mapPartitionsWithIndex(as_one_group)
        return self.cached(self.apply(partial(unpacked, gather), groups))

    def spread(self, items: Iterable[Any]) -> RDD[Numbered]:
        """A task for each item."""
        numbered = list(enumerate(items))
        return self.context.parallelize(numbered, max(len(numbered), 1))

    def apply(
        self, task: Callable[[int, Any], Iterable[Numbered]], records: RDD[Numbered]
    ) -> RDD[Numbered]:
        return records.flatMap(partial(guarded, self.label, task))

    @contextmanager
    def cached(self, records: RDD[Numbered]) -> Iterator[Cached]:
        yield Cached(self, records.persist(StorageLevel.MEMORY_AND_DISK))
        records.unpersist()

    def collect(self, records: RDD[Numbered]) -> list[Any]:
        """Run one job, and return its results in order."""
        job = self.waiter.submit(records.collect)
        self.watch(job)
        if error := job.exception():
            raise explained(error, self.label) from None
        return [result for _, result in sorted(job.result(), key=lambda record: record[0])]

    def watch(self, job: Future[Any]) -> None:
        """Wait for a job. Show a terminal its progress, and say so if nothing runs for long."""
        tracker, idle_seconds = self.context.statusTracker(), 0
        done: Counter[int] = Counter()  # tasks, by stage
        totals: Counter[int] = Counter()
        name = progress.STEP.get() or "Spark"
        # If Spark has gone, the job's own error says why.
        with suppress(Py4JError, ConnectionError), progress.bar(name, "tasks") as advance:
            while wait([job], timeout=1).not_done:
                stages = list(filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds())))
                idle_seconds = 0 if any(s.numActiveTasks for s in stages) else idle_seconds + 1
                if idle_seconds == PATIENCE_SECONDS:
                    progress.say(NO_EXECUTORS)
                before = done.total()
                for stage in stages:
                    done[stage.stageId] = stage.numCompletedTasks
                    totals[stage.stageId] = stage.numTasks
                advance(done.total() - before, totals.total())


@dataclass(frozen=True)
class Cached:
    """Partitions in Spark's cache, which loads again any that it loses."""

    spark: Spark
    records: RDD[Numbered]

    def map(self, function: Callable[[Any, Any], Any], shared: Any) -> list[Any]:
        broadcast = self.spark.context.broadcast(shared)
        task = partial(call_with, function, broadcast)
        results = self.spark.collect(self.spark.apply(task, self.records))
        broadcast.destroy()
        return results


def call(function: Callable[[Any], Any], number: int, item: Any) -> Iterator[Numbered]:
    yield number, function(item)


def call_with(
    function: Callable[[Any, Any], Any], shared: Broadcast[Any], number: int, partition: Any
) -> Iterator[Numbered]:
    yield number, function(partition, shared.value)


def packed(scatter: Scatter, number: int, item: Any) -> Iterator[Numbered]:
    """An item's tables as Arrow streams, since a pickled slice drags its whole table along."""
    for turn, (key, table) in enumerate(scatter(item)):
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, table.schema) as stream:
            stream.write_table(table)
        yield int(key), (number, turn, sink.getvalue().to_pybytes())


def as_one_group(key: int, records: Iterable[Numbered]) -> Iterator[Numbered]:
    yield key, [piece for _, piece in records]


def unpacked(
    gather: Gather, key: int, pieces: Iterable[tuple[int, int, bytes]]
) -> Iterator[Numbered]:
    yield key, gather(key, [pa.ipc.open_stream(data).read_all() for _, _, data in sorted(pieces)])


def guarded(
    label: str, task: Callable[[int, Any], Iterable[Numbered]], record: Numbered
) -> Iterator[Numbered]:
    """Run a task. Spark retries one that fails, and then reports only text: so pack its error."""
    try:
        yield from task(*record)
    except Exception as error:
        error.add_note(f"In an executor:\n{traceback.format_exc()}")
        raise RuntimeError(f"{label}:{pickle.dumps(error).hex()}") from None


def explained(error: BaseException, label: str) -> BaseException:
    """What a task raised, or else in one line why Spark gave up."""
    text = str(error)
    ours = re.search(f"{label}:([0-9a-f]+)", text)
    cause: BaseException | None = pickle.loads(bytes.fromhex(ours[1])) if ours else None
    if missing := re.search(r"No module named '(\w+)", str(cause or text)):
        return Failure(
            f"Spark's executors can't import {missing[1]}; install the libraries there, or send "
            "them along as docs/spark.md shows"
        )
    if unfit := re.search(r"Cannot run program.*|Python in worker has different [^,]*", text):
        return Failure(
            f"Spark's executors have no fit Python: {unfit[0]}; set PYSPARK_PYTHON to a "
            f"Python {sys.version_info.major}.{sys.version_info.minor} that every node has"
        )
    return cause or Failure(
        f"the Spark job failed: {java_cause(text) or 'its JVM has gone'}; if memory ran out, "
        "docs/spark.md says how to give it more"
    )
