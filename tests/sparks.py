"""Real Spark for tests: `from tests.sparks import spark`, or `--spark` with `TWO_EXECUTORS`.

Give each such test the mark `spark`, which moves it from `make test` to `make test-spark`.
"""

import json
import os
import shutil
import sys
import sysconfig

import pytest

from crawlrank.engines.interface import open_engine

TWO_EXECUTORS = "local-cluster[2,1,1024]"
# The command, with the links in several partitions as those of a large corpus are.
PARTITIONED = """
import functools, sys
from crawlrank import cli
from crawlrank.build import job
job.build = functools.partial(job.build, capacity=200_000)
sys.exit(cli.main())
"""


def spark_environment(folder, settings=()):
    """Variables for a Spark on loopback whose executors have the libraries but not our code."""
    pytest.importorskip("pyspark", reason="needs pyspark")
    if not shutil.which("java"):
        pytest.skip("needs java")
    # -S skips the .pth file of an editable install, and -P the working folder.
    python = folder / "python-with-libraries-only"
    libraries = sysconfig.get_path("purelib")
    python.write_text(f'#!/bin/sh\nPYTHONPATH="{libraries}" exec "{sys.executable}" -S -P "$@"\n')
    python.chmod(0o755)
    light = {"spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}
    lines = [f"{name} {value}\n" for name, value in (light | dict(settings)).items()]
    (folder / "spark-defaults.conf").write_text("".join(lines))
    return {
        "PYSPARK_PYTHON": str(python),
        "SPARK_CONF_DIR": str(folder),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_DIRS": str(folder),
        "SPARK_WORKER_DIR": str(folder),
    }


def event_log(folder):
    """The settings with which Spark keeps a log for `events`."""
    (folder / "events").mkdir()
    return {
        "spark.eventLog.enabled": "true",
        "spark.eventLog.dir": (folder / "events").as_uri(),
        "spark.eventLog.compress": "false",
        "spark.eventLog.rolling.enabled": "false",
    }


def events(folder, kind):
    logs = list((folder / "events").glob("[!.]*"))
    lines = [line for log in logs for line in log.read_text().split("\n")[:-1]]
    return [json.loads(line) for line in lines if f'"Event":"SparkListener{kind}"' in line]


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    """An engine on two executors. A process can run one Spark at a time, hence one a module.

    Executors can't import the tests: for a task defined in one, first call
    `pyspark.cloudpickle.register_pickle_by_value(sys.modules[__name__])`.
    """
    before = dict(os.environ)
    os.environ.update(spark_environment(tmp_path_factory.mktemp("spark")))
    try:
        with open_engine(TWO_EXECUTORS) as engine:
            yield engine
    finally:
        os.environ.clear()
        os.environ.update(before)
