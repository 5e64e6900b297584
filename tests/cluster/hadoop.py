"""A real Hadoop on loopback: each server is a JVM of its own, set up by the usual XML files."""

import os
import shutil
import subprocess
import time
import venv
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil
import requests

from tests.running import free_ports
from tests.web import wait_for

DATANODES = 3
NODEMANAGERS = 2
SERVERS = {
    "namenode": "org.apache.hadoop.hdfs.server.namenode.NameNode",
    "datanode": "org.apache.hadoop.hdfs.server.datanode.DataNode",
    "resourcemanager": "org.apache.hadoop.yarn.server.resourcemanager.ResourceManager",
    "nodemanager": "org.apache.hadoop.yarn.server.nodemanager.NodeManager",
}
# These JVMs live for minutes and share few cores, so compiling less is faster.
LIGHT_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Djava.net.preferIPv4Stack=true"
ANY_PORT = "127.0.0.1:0"
LOGGING = """
log4j.rootLogger=WARN,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.target=System.err
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%d %p %c{1}: %m%n
"""


def site_files(ports, folder):
    """Hadoop's settings. `${own}` is each server's own folder."""
    namenode, web, manager, scheduler, tracker, manager_web = (f"127.0.0.1:{p}" for p in ports)
    return {
        "core-site.xml": {"fs.defaultFS": f"hdfs://{namenode}", "hadoop.tmp.dir": "${own}"},
        # The NameNode keeps its default of ten minutes to notice a dead DataNode, and until then
        # goes on sending clients to it.
        "hdfs-site.xml": {
            "dfs.namenode.http-address": web,
            "dfs.datanode.address": ANY_PORT,
            "dfs.datanode.http.address": ANY_PORT,
            "dfs.datanode.ipc.address": ANY_PORT,
            "dfs.datanode.hostname": "127.0.0.1",
            "dfs.replication": 2,
            "dfs.namenode.redundancy.considerLoad": "false",
        },
        "yarn-site.xml": {
            "yarn.resourcemanager.hostname": "127.0.0.1",
            "yarn.resourcemanager.address": manager,
            "yarn.resourcemanager.scheduler.address": scheduler,
            "yarn.resourcemanager.resource-tracker.address": tracker,
            "yarn.resourcemanager.webapp.address": manager_web,
            "yarn.resourcemanager.admin.address": ANY_PORT,
            "yarn.nodemanager.hostname": "127.0.0.1",
            "yarn.nodemanager.address": ANY_PORT,
            "yarn.nodemanager.localizer.address": ANY_PORT,
            "yarn.nodemanager.webapp.address": ANY_PORT,
            "yarn.nodemanager.force.path": f"{folder}/python/bin:{os.defpath}",  # for containers
            "yarn.nodemanager.log-dirs": "${own}/logs",
            # Room for one of the recipe's executors and an application master, but not for two.
            "yarn.nodemanager.resource.memory-mb": 8192,
            "yarn.nodemanager.pmem-check-enabled": "false",
            "yarn.nodemanager.vmem-check-enabled": "false",
            "yarn.nodemanager.disk-health-checker.enable": "false",
            "yarn.nm.liveness-monitor.expiry-interval-ms": 30_000,
            "yarn.am.liveness-monitor.expiry-interval-ms": 1_800_000,
        },
        "capacity-scheduler.xml": {
            "yarn.scheduler.capacity.root.queues": "default",
            "yarn.scheduler.capacity.root.default.capacity": 100,
            "yarn.scheduler.capacity.maximum-am-resource-percent": 1,
        },
    }


def as_xml(settings):
    entries = (
        f"<property><name>{name}</name><value>{value}</value></property>"
        for name, value in settings.items()
    )
    return f"<configuration>{''.join(entries)}</configuration>"


def family(process):
    """A process and all that it has started."""
    with suppress(psutil.NoSuchProcess):
        return [process, *process.children(recursive=True)]
    return []


@dataclass
class Cluster:
    folder: Path
    jars: Path
    ports: list[int] = field(default_factory=lambda: free_ports(6))
    servers: dict[str, psutil.Popen] = field(default_factory=dict)

    @property
    def webhdfs(self):
        return f"webhdfs://127.0.0.1:{self.ports[1]}"

    @property
    def java_home(self):
        return Path(shutil.which("java")).resolve().parents[1]

    def java(self, own, *arguments):
        command = [self.java_home / "bin/java", *LIGHT_JVM.split(), "-Xmx512m", f"-Down={own}"]
        command += ["--add-opens=java.base/java.lang=ALL-UNNAMED", f"-Djava.io.tmpdir={own}"]
        command += [f"-Duser.home={own}", "-Djdk.lang.Process.launchMechanism=VFORK"]
        return [*map(str, command), "-cp", f"{self.folder}/conf:{self.jars}/*", *arguments]

    def install(self):
        """Write the settings and an `hdfs dfs` command, and give the nodes a bare Python."""
        # HDFS wants the folders of its status pages, which its jar leaves out.
        for name in "bin", "conf/webapps/hdfs", "conf/webapps/datanode", "conf/webapps/static":
            (self.folder / name).mkdir(parents=True)
        for name, settings in site_files(self.ports, self.folder).items():
            (self.folder / "conf" / name).write_text(as_xml(settings))
        (self.folder / "conf/log4j.properties").write_text(LOGGING)
        shell = " ".join(f"'{word}'" for word in self.java(self.folder))
        hdfs = self.folder / "bin/hdfs"
        hdfs.write_text(f'#!/bin/sh\nshift\nexec {shell} org.apache.hadoop.fs.FsShell "$@"\n')
        hdfs.chmod(0o755)
        venv.create(self.folder / "python", symlinks=True)

    def start(self, name, *arguments):
        """Start a server, such as `datanode-1`, with none of this process's environment."""
        (own := self.folder / name).mkdir(exist_ok=True)
        with (own / "log").open("ab") as log:
            self.servers[name] = psutil.Popen(
                self.java(own, SERVERS[name.partition("-")[0]], *arguments),
                env={
                    "PATH": os.defpath,
                    "JAVA_HOME": str(self.java_home),
                    "HADOOP_HOME": str(self.folder),
                    "LANG": "C.UTF-8",
                },
                cwd=own,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def kill(self, name):
        """End a server and its containers without warning, as a machine's failure would."""
        server = self.servers.pop(name)
        for process in family(server):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        server.wait()

    def ask(self, port, path):
        with requests.Session() as session:
            session.trust_env = False
            return session.get(f"http://127.0.0.1:{port}/{path}", timeout=120).json()

    def yarn(self, path):
        return self.ask(self.ports[5], f"ws/v1/cluster/{path}")

    def nodes(self):
        """How many DataNodes and NodeManagers have joined; None until HDFS and YARN answer."""
        time.sleep(0.5)  # asking takes CPU from servers that are starting
        for name, server in self.servers.items():
            assert server.poll() is None, (self.folder / name / "log").read_text()
        try:
            query = "jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState"
            [hdfs] = self.ask(self.ports[1], query)["beans"]
            nodemanagers = self.yarn("metrics")["clusterMetrics"]["activeNodes"]
        except requests.RequestException, ValueError, KeyError:
            return None
        return (
            (hdfs["NumLiveDataNodes"], nodemanagers) if hdfs["FSState"] == "Operational" else None
        )


@contextmanager
def running_cluster(folder, jars):
    cluster = Cluster(folder, jars)
    cluster.install()
    try:
        cluster.start("resourcemanager")
        cluster.start("namenode", "-format")
        assert cluster.servers["namenode"].wait() == 0, (folder / "namenode/log").read_text()
        cluster.start("namenode")
        for number in range(DATANODES):
            cluster.start(f"datanode-{number}")
        for number in range(NODEMANAGERS):
            cluster.start(f"nodemanager-{number}")
        wait_for(lambda: cluster.nodes() == (DATANODES, NODEMANAGERS), 600)
        yield cluster
    finally:
        for name in list(cluster.servers):
            cluster.kill(name)
