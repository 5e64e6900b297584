"""Real MariaDB, MySQL and S3 servers, on loopback only."""

import getpass
import json
import os
import shutil
import subprocess
from contextlib import contextmanager

import pymysql
import pytest
from pyarrow import fs

from crawlrank.files import storage
from tests.running import free_ports
from tests.web import wait_for

MARIADBD = shutil.which("mariadbd", path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))
# MariaDB installs itself under that name too, so PATH can't tell where MySQL's own server is.
MYSQLD = os.environ.get("CRAWLRANK_TEST_MYSQLD")
WEED = shutil.which("weed")


@contextmanager
def running(command, folder, attempt, refusal):
    """Run a server, and wait until `attempt()` no longer raises `refusal`."""
    log = folder / "log"

    def is_ready():
        assert server.poll() is None, log.read_text()
        try:
            attempt()
        except refusal:
            return False
        return True

    with (
        log.open("wb") as file,
        subprocess.Popen(command, stdout=file, stderr=file, cwd=folder) as server,
    ):
        try:
            wait_for(is_ready)
            yield
        finally:
            server.kill()


def connect(port, database=None):
    return pymysql.connect(
        host="127.0.0.1", port=port, user="root", database=database, autocommit=True
    )


@contextmanager
def mariadb(folder, *options):
    """The port of a new server, set up as laxly as old ones are: Latin-1, and no strict mode."""
    if not MARIADBD:
        pytest.skip("needs mariadbd")
    [port] = free_ports(1)
    common = ["--no-defaults", f"--datadir={folder}/data", f"--user={getpass.getuser()}"]
    install = ["mariadb-install-db", *common, "--auth-root-authentication-method=normal"]
    subprocess.run(
        [*install, "--skip-test-db", "--skip-name-resolve"], check=True, capture_output=True
    )
    command = [MARIADBD, *common, "--bind-address=127.0.0.1", f"--port={port}", "--socket=socket"]
    command += ["--skip-name-resolve", "--sql-mode=", "--character-set-server=latin1"]
    command += options or ["--skip-ssl"]
    with running(command, folder, lambda: connect(port).close(), pymysql.OperationalError):
        yield port


@contextmanager
def mysql(folder):
    """Likewise for MySQL's own server. It makes itself a certificate, signed by `data/ca.pem`."""
    if not MYSQLD:
        pytest.skip("needs CRAWLRANK_TEST_MYSQLD")
    [port] = free_ports(1)
    common = [MYSQLD, "--no-defaults", f"--datadir={folder}/data", f"--user={getpass.getuser()}"]
    common += ["--skip-log-bin", "--innodb-redo-log-capacity=16M"]
    subprocess.run([*common, "--initialize-insecure"], check=True, capture_output=True)
    command = [*common, "--bind-address=127.0.0.1", f"--port={port}", "--socket=socket"]
    command += ["--mysqlx=OFF", "--sql-mode=", "--character-set-server=latin1"]
    with running(command, folder, lambda: connect(port).close(), pymysql.OperationalError):
        yield port


@contextmanager
def seaweedfs(folder):
    """The endpoint of a new server that has `bucket`."""
    options = [
        f"{part}.port{kind}"
        for part in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    ]
    ports = dict(zip(options, free_ports(len(options)), strict=True))
    key, secret = os.environ["AWS_ACCESS_KEY_ID"], os.environ["AWS_SECRET_ACCESS_KEY"]
    credentials = [{"accessKey": key, "secretKey": secret}]
    tester = {
        "name": "tester",
        "credentials": credentials,
        "actions": ["Admin", "Read", "Write", "List"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [tester]}))
    command = [WEED, "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"]
    command += ["-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.minFreeSpace=0"]
    command += ["-volume.max=64", "-s3", "-s3.config=s3.json", "-s3.port.iceberg=0"]
    command += ["-s3.localSocket=s3.socket", "-filer.localSocket=filer.socket"]
    command += [f"-{option}={port}" for option, port in ports.items()]
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"

    def make_bucket():
        client = fs.S3FileSystem(endpoint_override=endpoint, allow_bucket_creation=True)
        client.create_dir("bucket")
        client.open_output_stream("bucket/ready").close()

    with running(command, folder, make_bucket, OSError):
        yield endpoint


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    if not WEED:
        pytest.skip("needs weed")
    with seaweedfs(tmp_path_factory.mktemp("s3")) as endpoint:
        yield endpoint


@pytest.fixture
def s3(s3_server, tmp_path, monkeypatch):
    """The URI of a folder that isn't there yet."""
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", s3_server)
    yield f"s3://bucket/{tmp_path.name}"
    storage.connect.cache_clear()
