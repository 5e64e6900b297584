"""Start Spark quietly, hand our code to its executors, and stop it."""

import logging
import os
import pkgutil
import re
import shutil
import signal
import socket
import sys
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JError
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkException
from pyspark.java_gateway import launch_gateway

from crawlrank.engines.interrupts import interrupts_deferred
from crawlrank.errors import Failure, Usage
from crawlrank.files.scratch import scratch_folder

MASTER = re.compile(
    r"local(\[(\*|[1-9]\d*)(, ?\d+)?\])?|local-cluster\[\d+, ?\d+, ?\d+\]|yarn|k8s://.+"
    r"|spark://[^,/]+:\d{1,5}(,[^,/]+:\d{1,5})*"
)
CONNECT_SECONDS = 5

# Both give way to the user's own environment, spark-defaults.conf and spark-submit options.
LOCAL_SETTINGS = {
    "spark.ui.enabled": "false",
    "spark.python.unix.domain.socket.enabled": "true",  # TCP adds a 40 ms wait to each task
}
LOCAL_ENVIRONMENT = {
    "SPARK_LOCAL_IP": "127.0.0.1",
    "PYSPARK_PYTHON": sys.executable,
    # The work is done in Python, so the JVM's optimising compiler would only take a core from it.
    "SPARK_SUBMIT_OPTS": "-XX:TieredStopAtLevel=1",
}


@contextmanager
def spark_context(master: str) -> Iterator[SparkContext]:
    """A running Spark whose executors can import crawlrank and the two scripts."""
    if not MASTER.fullmatch(master):
        raise Usage(f"{master!r} is no Spark master; give yarn, spark://HOST:7077 or 'local[*]'")
    if master.startswith("spark://"):
        check_reachable("the Spark master", master.removeprefix("spark://").split(","))
    # py4j logs a traceback for each error that it goes on to raise.
    logging.getLogger("py4j").setLevel(logging.CRITICAL)
    logging.getLogger().addHandler(logging.NullHandler())
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(scratch_folder()))
        with start_explained(master, folder / "log"), process_restored():
            with interrupts_deferred():  # a JVM whose launch is cut short never ends
                gateway = cleanup.enter_context(java_gateway(master, folder / "log"))
            conf = configuration(master, gateway)
            if master == "yarn":
                check_reachable("YARN", resource_managers(conf, gateway))
            context = SparkContext(conf=conf, gateway=gateway)
            cleanup.callback(context.stop)
            context.addPyFile(str(zipped_code(folder)))
        yield context


@contextmanager
def start_explained(master: str, log: Path) -> Iterator[None]:
    try:
        yield
    except (Py4JError, PySparkException) as error:
        cause = java_cause(str(error)) or java_cause(log.read_text(errors="replace"))
        raise Failure(
            f"Spark didn't start on {master}: {cause or 'Java ended early'}; docs/spark.md has "
            "the set-up, which includes Java 25"
        ) from None


@contextmanager
def process_restored() -> Iterator[None]:
    """Spark takes over Ctrl-C, and puts files that it later deletes on the import path."""
    interrupt, import_path = signal.getsignal(signal.SIGINT), list(sys.path)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, interrupt)
        sys.path[:] = import_path


def check_reachable(name: str, addresses: list[str]) -> None:
    """Refuse at once what Spark would go on trying for minutes."""
    if not any(map(is_listening, addresses)):
        places = " or ".join(addresses)
        raise Failure(f"can't reach {name} at {places}; check the address, and that it runs")


def resource_managers(conf: SparkConf, gateway: Any) -> list[str]:
    """The addresses in YARN's configuration: one, or several for high availability."""
    apache, prefix = gateway.jvm.org.apache, "yarn.resourcemanager"
    hadoop = apache.spark.deploy.SparkHadoopUtil.get().newConfiguration(conf._jconf)
    yarn = apache.hadoop.yarn.conf.YarnConfiguration(hadoop)
    if not yarn.getBoolean(f"{prefix}.ha.enabled", False):
        return [yarn.getTrimmed(f"{prefix}.address")]
    return [
        yarn.getTrimmed(f"{prefix}.address.{id}") or f"{yarn.get(f'{prefix}.hostname.{id}')}:8032"
        for id in yarn.getTrimmedStrings(f"{prefix}.ha.rm-ids")
    ]


def is_listening(address: str) -> bool:
    host, _, port = address.rpartition(":")
    try:
        socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS).close()
    except OSError, OverflowError, ValueError:
        return False
    return True


def check_java() -> None:
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=str(Path(home, "bin")) if home else None):
        raise Failure(
            f"--spark needs Java, and there is none {'in JAVA_HOME' if home else 'on PATH'}; "
            "install Java 25 and set JAVA_HOME, or leave --spark out to use this machine's cores"
        )


@contextmanager
def java_gateway(master: str, log: Path) -> Iterator[Any]:
    """A new JVM that writes to `log`, or under spark-submit the one that started us."""
    if "PYSPARK_GATEWAY_PORT" not in os.environ:
        check_java()
    os.environ.setdefault("PYSPARK_DRIVER_PYTHON", sys.executable)
    if master.startswith("local"):
        os.environ.update(LOCAL_ENVIRONMENT | dict(os.environ))
    with log.open("wb") as file:
        gateway = launch_gateway(  # type: ignore[no-untyped-call]
            SparkConf(loadDefaults=False).setMaster(master), {"stdout": file, "stderr": file}
        )
    try:
        yield gateway
    finally:
        SparkContext._gateway = SparkContext._jvm = None
        gateway.close()
        if gateway.proc:
            gateway.proc.communicate()  # the JVM ends when its input does


def configuration(master: str, gateway: Any) -> SparkConf:
    conf = SparkConf(_jvm=gateway.jvm).setMaster(master).setAppName("crawlrank")
    if master.startswith("local"):
        for key, value in LOCAL_SETTINGS.items():
            conf.setIfMissing(key, value)
    return conf


def zipped_code(folder: Path) -> Path:
    """Write the package and the two scripts as one importable file. They may lie in one already."""
    path = folder / f"{folder.name}.zip"  # Spark refuses a name that --py-files has too
    with zipfile.ZipFile(path, "w") as archive:
        for script in "crawler", "pagerank":
            archive.writestr(f"{script}.py", pkgutil.get_data(script, f"{script}.py") or b"")
        for name, file in files_below(resources.files("crawlrank"), "crawlrank"):
            archive.writestr(name, file.read_bytes())
    return path


def files_below(entry: Traversable, name: str) -> Iterator[tuple[str, Traversable]]:
    if entry.is_file():
        yield name, entry
    elif entry.is_dir() and entry.name != "__pycache__":
        for child in entry.iterdir():
            yield from files_below(child, f"{name}/{child.name}")


def java_cause(text: str) -> str | None:
    """The message of the first exception in a Java stack trace."""
    found = re.search(r"\w(?:Exception|Error): (.+)", text)
    return found[1].strip().rstrip(".") if found else None
