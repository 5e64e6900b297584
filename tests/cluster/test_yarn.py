"""The recipe of docs/spark.md, run on YARN and HDFS, gives what one machine does."""

import os
import random
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

from crawlrank.files import storage
from tests import servers, warcs
from tests.cluster.hadoop import LIGHT_JVM, NODEMANAGERS, family
from tests.country.hosting import ADDRESSES
from tests.country.world import made_up_sites
from tests.running import ROOT, command_of, output_of, random_dataset
from tests.sparks import PARTITIONED, event_log, events, spark_environment
from tests.web import wait_for

MANUAL = (ROOT / "docs/spark.md").read_text("utf-8").partition("## YARN and HDFS")[2]
PACKING, VARIABLES, COMMANDS = re.findall(r"(?ms)^```text\n(.*?)^```", MANUAL)[:3]
COMMAND_OF = {line.split()[1]: line for line in COMMANDS.replace("\\\n", "").splitlines()}
PAGES = 900
LONGEST = 1800  # seconds that a step may take on a loaded machine

# Without Hadoop's native library, a NodeManager starts a chmod for each file that it unpacks. So
# the recipe's pip and tar are told to leave out thousands of files that no executor opens.
UNUSED = "*.pyi scipy/*/tests pyarrow/tests pyarrow/include babel/locale-data"
FEWER_FILES = {
    "PIP_COMPILE": "0",
    "TAR_OPTIONS": " ".join(f"--exclude={pattern}" for pattern in UNUSED.split()),
}


def site_settings():
    """What a cluster's administrator keeps in spark-defaults.conf."""
    import pyspark

    return {
        "spark.yarn.jars": f"local:{Path(pyspark.__file__).parent}/jars/*",
        "spark.yarn.report.interval": "200ms",
        "spark.yarn.am.extraJavaOptions": LIGHT_JVM,
        "spark.executor.extraJavaOptions": LIGHT_JVM,
        "spark.driver.extraJavaOptions": LIGHT_JVM,
        "spark.yarn.appMasterEnv.SPARK_LOCAL_IP": "127.0.0.1",
        "spark.executorEnv.SPARK_LOCAL_IP": "127.0.0.1",
        "spark.ui.enabled": "false",
        # Of the recipe's 20 executors there is room for two. Wait for both, and for no more.
        "spark.scheduler.minRegisteredResourcesRatio": NODEMANAGERS / 20,
        "spark.scheduler.maxRegisteredResourcesWaitingTime": f"{LONGEST}s",
        "spark.shuffle.io.retryWait": "1s",
    }


@dataclass
class Shell:
    """A user's shell on the driver's machine, in a copy of the checkout."""

    cluster: object
    folder: Path

    def start(self, commands, spark_folder):
        """Spark keeps its settings and its log in `spark_folder`."""
        variables = VARIABLES.replace("/etc/hadoop/conf", f"{self.cluster.folder}/conf")
        variables = variables.replace("webhdfs://namenode:9870", self.cluster.webhdfs)
        path = [self.cluster.folder / "bin", Path(sys.executable).parent, os.environ["PATH"]]
        env = os.environ | spark_environment(
            spark_folder, site_settings() | event_log(spark_folder)
        )
        env |= {"PATH": os.pathsep.join(map(str, path)), "PYTHONPATH": str(ROOT)} | FEWER_FILES
        with (spark_folder / "printed").open("wb") as printed:
            return psutil.Popen(
                ["sh", "-ec", variables + commands],
                cwd=self.folder,
                env=env,
                stdout=printed,
                stderr=subprocess.PIPE,
                encoding="utf-8",
            )

    def finish(self, process):
        try:
            errors = process.communicate(timeout=LONGEST)[1]
        finally:
            for left in family(process):
                left.kill()
        assert process.returncode == 0, errors

    def run(self, commands, spark_folder):
        """What the commands print."""
        self.finish(self.start(commands, spark_folder))
        return (spark_folder / "printed").read_text("utf-8")


def linked_sites():
    sites, draw = list(made_up_sites(PAGES)), random.Random(0)
    urls = [f"http://{host}/" for host, _, _ in sites]
    for url, (_, country, text) in zip(urls, sites, strict=True):
        links = [urls[int(draw.random() ** 2 * PAGES)] for _ in range(draw.randrange(12))]
        yield warcs.page(url, text * 5, links, ip=ADDRESSES[country])


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """What HDFS will hold, on this machine. The data set is laid out as Hadoop jobs leave it."""
    folder, pages = tmp_path_factory.mktemp("inputs"), list(linked_sites())
    (folder / "crawl/warc").mkdir(parents=True)
    for first in range(4):
        warcs.write_warc(folder / f"crawl/warc/{first}.warc.gz", pages[first::4])
    for file in random_dataset(tmp_path_factory.mktemp("flat"), 2000).iterdir():
        (parts := folder / "pagerank" / file.name).mkdir(parents=True)
        (parts / "_SUCCESS").touch()
        lines = file.read_text().splitlines(keepends=True)
        for number in range(2):
            (parts / f"part-r-{number:05}").write_text("".join(lines[number::2]))
    return folder


@pytest.fixture(scope="module")
def alone(inputs, tmp_path_factory):
    """The corpus that one machine builds."""
    corpus = tmp_path_factory.mktemp("alone") / "corpus"
    output_of("build", inputs / "crawl/warc", "-o", corpus)
    return corpus


@pytest.fixture(scope="module")
def shell(cluster, inputs, data, tmp_path_factory):
    """The libraries are packed, and Hadoop's own client has put the inputs in HDFS."""
    shell = Shell(cluster, tmp_path_factory.mktemp("checkout"))
    shutil.copytree(ROOT / "crawlrank", shell.folder / "crawlrank")
    for name in "crawler.py", "pagerank.py", "pyproject.toml", "README.md":
        shutil.copy(ROOT / name, shell.folder)
    (shell.folder / "dbip-country-lite.mmdb").symlink_to(data / "geoip/dbip-country.mmdb")
    shell.run(f"{PACKING}hdfs dfs -put {inputs}/* /", tmp_path_factory.mktemp("packing"))
    shutil.rmtree(shell.folder / "libraries")
    (shell.folder / "libraries.tar").unlink()
    return shell


@pytest.fixture(scope="module")
def corpus(shell, tmp_path_factory):
    shell.run(COMMAND_OF["build"], folder := tmp_path_factory.mktemp("build"))
    assert len(executors(folder)) == NODEMANAGERS
    return f"{shell.cluster.webhdfs}/crawl/corpus"


def executors(spark_folder):
    """Those that have finished a task."""
    return {task["Task Info"]["Executor ID"] for task in events(spark_folder, "TaskEnd")}


def answers(corpus):
    found = output_of("search", corpus, "shipping", "w2", "--json")
    return [found, *(output_of("export", corpus, what) for what in ("ranks", "links", "index"))]


def test_each_command_of_the_recipe_is_tested():
    assert list(COMMAND_OF) == ["build", "search", "export", "country", "rank"]


def test_the_nodes_python_has_no_libraries(cluster):
    command = [cluster.folder / "python/bin/python3", "-c", "import numpy"]
    assert b"No module named 'numpy'" in subprocess.run(command, env={}, capture_output=True).stderr


def test_build(corpus, alone):
    assert answers(corpus) == answers(alone)


def test_search(shell, corpus, alone, tmp_path):
    shell.run(COMMAND_OF["search"], tmp_path)
    found = (shell.folder / "top100.txt").read_text()
    assert found == output_of("search", alone, "shipping", "dollars") != ""
    assert executors(tmp_path)


def test_export(shell, corpus, alone, tmp_path):
    printed = shell.run(f"{COMMAND_OF['export']}\nhdfs dfs -cat /crawl/index.txt", tmp_path)
    assert printed == output_of("export", alone, "index")
    assert executors(tmp_path)


def test_country_train(shell, corpus, tmp_path):
    printed = shell.run(COMMAND_OF["country"], tmp_path)
    geoip, model = shell.folder / "dbip-country-lite.mmdb", tmp_path / "model"
    assert printed == output_of("country", "train", corpus, "--geoip", geoip, "-o", model)
    assert "The model beats the TLD rule" in printed
    assert storage.read(f"{shell.cluster.webhdfs}/crawl/model") == model.read_bytes()
    assert executors(tmp_path)


def test_rank_into_mariadb(shell, inputs, tmp_path):
    with servers.mariadb(tmp_path) as port, servers.connect(port) as connection:
        url, tables = f"mysql://root@127.0.0.1:{port}", []
        for database in "PageRank", "alone":
            connection.query(f"CREATE DATABASE {database}")
        shell.run(COMMAND_OF["rank"].replace("mysql://me@dbhost", url), tmp_path)
        printed = output_of("rank", inputs / "pagerank", "-o", "-", "--db", f"{url}/alone")
        for database in "PageRank", "alone":
            with connection.cursor() as cursor:
                assert cursor.execute(f"SELECT * FROM {database}.output ORDER BY page_id") == 2000
                tables.append(cursor.fetchall())
    assert tables[0] == tables[1]
    assert storage.read(f"{shell.cluster.webhdfs}/ranks.tsv").decode() == printed
    assert executors(tmp_path)


def has_application_master(nodemanager):
    commands = (command_of(process) for process in family(nodemanager))
    return any("ExecutorLauncher" in word for words in commands for word in words)


def addresses_listened_on(processes):
    ids = {member.pid for process in processes for member in family(process)}
    listening = [c for c in psutil.net_connections() if c.status == psutil.CONN_LISTEN]
    return {connection.laddr.ip for connection in listening if connection.pid in ids}


def test_a_build_that_loses_a_nodemanager_and_a_datanode(shell, alone, tmp_path):
    """It comes last, since the two stay dead."""
    cluster, job = shell.cluster, tmp_path / "job.py"
    job.write_text(PARTITIONED)
    command = f"python {job} build $HDFS/crawl/warc -o $HDFS/survivor --spark yarn"
    driver = shell.start(command, tmp_path)
    try:
        # By then the executors hold links and shuffled pieces, and HDFS holds parsed pages.
        wait_for(
            lambda: len(events(tmp_path, "JobEnd")) >= 10 or driver.poll() is not None, LONGEST
        )
        addresses = addresses_listened_on([driver, *cluster.servers.values()])
        names = [name for name in cluster.servers if name.startswith("nodemanager")]
        cluster.kill(next(n for n in names if not has_application_master(cluster.servers[n])))
        cluster.kill("datanode-0")
    finally:
        shell.finish(driver)

    assert addresses == {"127.0.0.1"}
    assert len(executors(tmp_path)) == NODEMANAGERS
    # Not ExecutorRemoved, which waits until YARN gives the node up: the build may end sooner.
    lost = events(tmp_path, "BlockManagerRemoved")[0]["Timestamp"]
    assert sum(job["Completion Time"] > lost for job in events(tmp_path, "JobEnd")) > 5
    assert answers(f"{cluster.webhdfs}/survivor") == answers(alone)
    assert not storage.exists(f"{cluster.webhdfs}/survivor.partial")
