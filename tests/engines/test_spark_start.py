"""Starting and stopping Spark. Whatever goes wrong, the user gets one line."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.running import (
    ROOT,
    command_of,
    complaint_of,
    dataset,
    finish,
    free_ports,
    has_ended,
    output_of,
    start,
)
from tests.sparks import spark_environment
from tests.web import wait_for

pytestmark = pytest.mark.spark


@pytest.fixture
def env(tmp_path):
    return spark_environment(tmp_path)


def complaint_on(master, folder, env, status=1):
    return complaint_of("rank", dataset(folder), "--spark", master, env=env, status=status)


def test_under_spark_submit_with_the_code_in_a_zip_file(tmp_path, env):
    import pyspark

    code, job, output = tmp_path / "crawlrank.zip", tmp_path / "job.py", tmp_path / "ranks"
    zipping = [sys.executable, "-m", "zipfile", "-c", code]
    subprocess.run([*zipping, "crawlrank", "crawler.py", "pagerank.py"], cwd=ROOT, check=True)
    job.write_text("import sys, crawlrank.cli; sys.exit(crawlrank.cli.main())")
    command = [Path(pyspark.__file__).with_name("bin") / "spark-submit", "--py-files", code, job]
    command += ["rank", dataset(tmp_path), "-o", output, "--spark", "local[2]"]
    driver = {"PYSPARK_DRIVER_PYTHON": sys.executable, "PYTHONPATH": ""}
    subprocess.run(command, env=os.environ | env | driver, cwd=tmp_path, check=True)
    assert output.read_text(encoding="utf-8") == output_of("rank", tmp_path)


def test_executors_without_that_python(tmp_path, env):
    complaint = complaint_on("local", tmp_path, env | {"PYSPARK_PYTHON": "./absent/python"})
    assert "./absent/python" in complaint
    assert "set PYSPARK_PYTHON to a Python 3." in complaint


def test_executors_with_an_older_python(tmp_path, env):
    if len(pythons := os.environ.get("CRAWLRANK_TEST_PYTHONS", "").split()) < 2:
        pytest.skip("needs CRAWLRANK_TEST_PYTHONS")
    complaint = complaint_on("local", tmp_path, env | {"PYSPARK_PYTHON": pythons[1]})
    assert "Python in worker has different version" in complaint


def test_a_mistyped_master(tmp_path, env):
    assert "is no Spark master" in complaint_on("localhost:7077", tmp_path, env, status=2)


def test_missing_java(tmp_path, env):
    nowhere = {"PATH": str(tmp_path), "JAVA_HOME": ""}
    assert "needs Java, and there is none on PATH" in complaint_on("local", tmp_path, env | nowhere)
    assert "none in JAVA_HOME" in complaint_on(
        "local", tmp_path, env | {"JAVA_HOME": str(tmp_path)}
    )


def test_a_java_that_is_too_old(tmp_path, env):
    dataset(
        tmp_path,
        **{"bin/java": "#!/bin/sh\necho java.lang.UnsupportedClassVersionError: old >&2\nexit 1"},
    )
    (tmp_path / "bin/java").chmod(0o755)
    complaint = complaint_on("local", tmp_path, env | {"JAVA_HOME": str(tmp_path)})
    assert ": old;" in complaint
    assert "Java 25" in complaint


def test_an_unreachable_standalone_master(tmp_path, env):
    master = "spark://127.0.0.1:{},127.0.0.1:{}".format(*free_ports(2))
    assert "can't reach the Spark master at 127.0.0.1:" in complaint_on(master, tmp_path, env)


def test_yarn_without_its_configuration(tmp_path, env, monkeypatch):
    monkeypatch.delenv("HADOOP_CONF_DIR", raising=False)
    monkeypatch.delenv("YARN_CONF_DIR", raising=False)
    assert "HADOOP_CONF_DIR" in complaint_on("yarn", tmp_path, env)


@pytest.mark.parametrize("has_standby", [False, True])
def test_an_unreachable_yarn(tmp_path, env, has_standby):
    one, two = (f"127.0.0.1:{port}" for port in free_ports(2))
    settings = {"address": one, "ha.enabled": str(has_standby).lower(), "ha.rm-ids": "a, b"}
    settings |= {"address.a": one, "address.b": two}
    properties = "".join(
        f"<property><name>yarn.resourcemanager.{name}</name><value>{value}</value></property>"
        for name, value in settings.items()
    )
    (tmp_path / "yarn-site.xml").write_text(f"<configuration>{properties}</configuration>")
    complaint = complaint_on("yarn", tmp_path, env | {"HADOOP_CONF_DIR": str(tmp_path)})
    assert f"can't reach YARN at {f'{one} or {two}' if has_standby else one};" in complaint


@pytest.mark.parametrize("sign_of_life", ["SparkSubmit", "pyspark.daemon"])
def test_ctrl_c_leaves_nothing_running(tmp_path, env, sign_of_life):
    arguments = ["rank", dataset(tmp_path), "--iterations", 100_000, "--spark", "local[2]"]
    driver = start("-m", "crawlrank", *arguments, env=env)

    def descendants():
        found = psutil.Process(driver.pid).children(recursive=True)
        commands = [command_of(process) for process in found]
        return any(word.endswith(sign_of_life) for words in commands for word in words) and found

    processes = wait_for(descendants)
    os.killpg(driver.pid, signal.SIGINT)
    done = finish(driver)
    assert (done.returncode, done.stderr) == (130, "crawlrank: interrupted\n")
    wait_for(lambda: all(has_ended(process.pid) for process in processes))
