"""What tests/cluster can't stage on one machine, played by a stand-in NameNode and DataNode."""

import json
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

import pytest

from crawlrank.errors import Failure
from crawlrank.files import storage, webhdfs
from tests.web import in_turn, redirect, serving, status

FILE = {"FileStatus": {"type": "FILE", "length": 4, "modificationTime": 0}}
DEAD = "127.0.0.2"


def refusal(message):
    error = {"RemoteException": {"exception": "IOException", "message": message}}
    return status(403, json.dumps(error))


@contextmanager
def hdfs(datanode, pick):
    """A file's URI. `pick(excluded, url)` answers OPEN, given the URL of the live DataNode."""

    def site(url):
        query = parse_qs(urlsplit(url).query)
        if query.get("op") == ["OPEN"]:
            return pick(query.get("excludedatanodes"), f"{server.url}/datanode")
        return datanode if url == "/datanode" else status(200, json.dumps(FILE))

    with serving(site) as server:
        yield f"webhdfs://127.0.0.1:{server.server_port}/file"
    storage.connect.cache_clear()


def test_a_dead_datanode_that_the_namenode_prefers_is_tried_once():
    asked = []

    def pick(excluded, url):
        asked.append(excluded)
        return redirect(url if excluded == [DEAD] else f"http://{DEAD}:1/", 307)

    with hdfs(status(200, "data"), pick) as file:
        assert storage.read(file) == storage.read(file) == b"data"
    assert asked == [None, [DEAD], [DEAD]]


def test_a_datanode_that_alone_has_the_block_is_tried_again():
    def pick(excluded, url):
        return refusal("No active nodes contain this block") if excluded else redirect(url, 307)

    def hang_up(handler):
        handler.close_connection = True

    with hdfs(in_turn(hang_up, status(200, "data")), pick) as file:
        assert storage.read(file) == b"data"


def test_a_datanodes_error_is_not_taken_for_the_file():
    with (
        hdfs(refusal("Checksum error\n\tat a.b.C"), lambda _, url: redirect(url, 307)) as file,
        pytest.raises(Failure, match=rf"/file after {webhdfs.REFUSAL_TRIES} .*\(Checksum error\)"),
    ):
        storage.read(file)
