"""Real Spark for tests: `from tests.sparks import spark`, or `--spark` with `TWO_EXECUTORS`."""

import os
import shutil
import sys
import sysconfig

import pytest

from crawlrank.engines.interface import open_engine

TWO_EXECUTORS = "local-cluster[2,1,1024]"


def spark_environment(folder):
    """Variables for a Spark on loopback whose executors have the libraries but not our code."""
    pytest.importorskip("pyspark")
    if not shutil.which("java"):
        pytest.skip("java is not installed")
    # -S skips the .pth file of an editable install, and -P the working folder.
    python = folder / "python-with-libraries-only"
    libraries = sysconfig.get_path("purelib")
    python.write_text(f'#!/bin/sh\nPYTHONPATH="{libraries}" exec "{sys.executable}" -S -P "$@"\n')
    python.chmod(0o755)
    (folder / "spark-defaults.conf").write_text(
        "spark.executor.extraJavaOptions -XX:TieredStopAtLevel=1 -XX:+UseSerialGC\n"
    )
    return {
        "PYSPARK_PYTHON": str(python),
        "SPARK_CONF_DIR": str(folder),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_DIRS": str(folder),
        "SPARK_WORKER_DIR": str(folder),
    }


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
