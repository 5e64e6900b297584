"""Reading from servers that are busy, or break off."""

import http.client
import itertools
import random
from contextlib import closing, contextmanager
from functools import partial
from types import SimpleNamespace

import pytest

from crawlrank.errors import Failure
from crawlrank.files import patience, storage, streams
from crawlrank.files.streams import open_stream
from tests import web
from tests.web import in_turn, serving, status

MIB = 1 << 20


@pytest.fixture
def pauses(monkeypatch):
    """The pauses between tries, which pass on a clock of their own."""
    taken = []
    clock = SimpleNamespace(sleep=taken.append, monotonic=lambda: sum(taken))
    monkeypatch.setattr(patience, "time", clock)
    return taken


def whole(location):
    with open_stream(location) as file:
        return b"".join(iter(partial(file.read, MIB), b""))


def test_ten_minutes_of_503_are_waited_out_aloud(pauses, capsys):
    with serving({"/a": in_turn(*[status(503)] * 600, status(200, "WARC"))}) as server:
        assert whole(f"{server.url}/a") == b"WARC"
    assert pauses == [1] * 600
    notices = capsys.readouterr().err.splitlines()
    assert notices[0] == f"waiting for {server.url}/a (status 503): try 3 of 1,000"
    assert len(notices) == 10


@pytest.mark.parametrize(
    ("reply", "tries", "message"),
    [
        (status(503), 1000, r"/a after 1,000 tries \(status 503\).*the same command"),
        (status(429, Retry_After="9999"), 13, "after 13 tries"),
        (status(403), 1, "too many requests; wait a while, then run the same command"),
        (status(404), 1, "status 404; check the URL"),
        (web.reset, 3, r"after 3 tries \(ConnectionError\)"),
    ],
    ids=["503", "Retry-After", "403", "404", "no reply"],
)
def test_when_a_download_is_given_up(pauses, reply, tries, message):
    with serving({"/a": reply}) as server, pytest.raises(Failure, match=message):
        whole(f"{server.url}/a")
    assert len(server.requested) == tries


@contextmanager
def faulty_s3(endpoint, faults, monkeypatch):
    """Put a server before the S3 one that spoils GETs as `faults` says. Yields their ranges."""
    ranges = []

    def relay(handler):
        fault = None
        if handler.command == "GET":
            ranges.append(handler.headers["Range"])
            fault = next(faults)
        if fault == "busy":
            return status(503, "<Error><Code>SlowDown</Code></Error>")(handler)
        with closing(http.client.HTTPConnection(endpoint.removeprefix("http://"))) as s3:
            s3.request(handler.command, handler.path, headers=dict(handler.headers))
            reply = s3.getresponse()
            body = reply.read()
        handler.send_response_only(reply.status)
        for header in reply.getheaders():
            handler.send_header(*header)
        handler.end_headers()
        handler.close_connection = fault == "cut"
        return handler.wfile.write(body[: len(body) // 2] if fault == "cut" else body)

    with serving(lambda _: relay) as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL_S3", server.url)
        storage.connect.cache_clear()
        yield ranges


def test_s3_is_read_in_a_few_requests_that_outlast_faults(s3, s3_server, monkeypatch):
    content = random.Random(0).randbytes(40 * MIB)
    storage.write(f"{s3}/a", content)
    faults = iter([*["busy"] * 4, None, "cut", None])
    with faulty_s3(s3_server, faults, monkeypatch) as ranges:
        assert whole(f"{s3}/a") == content
    first, second = f"bytes=0-{streams.BLOCK - 1}", f"bytes={streams.BLOCK}-{40 * MIB - 1}"
    assert ranges == [first] * 5 + [second] * 2


def test_little_more_than_the_wanted_part_is_fetched(s3, s3_server, monkeypatch):
    content = random.Random(0).randbytes(12 * MIB)
    storage.write(f"{s3}/a", content)
    with (
        faulty_s3(s3_server, itertools.repeat(None), monkeypatch) as ranges,
        open_stream(f"{s3}/a", 4 * MIB, 8 * MIB) as file,
    ):
        assert file.read(MIB) == content[:MIB]
        file.seek(4 * MIB)
        assert b"".join(file.read(MIB) for _ in range(5)) == content[4 * MIB : 9 * MIB]
    assert ranges == [f"bytes=0-{2 * MIB - 1}", f"bytes={4 * MIB}-{10 * MIB - 1}"]


def test_an_s3_that_stays_busy_is_given_up_by_name(s3, s3_server, monkeypatch, pauses):
    storage.write(f"{s3}/a", bytes(1000))
    monkeypatch.setattr(storage, "S3_TRIES", 1)
    busy = "(SLOW_DOWN|SERVICE_UNAVAILABLE)"  # the client names a 503 by its body or by its status
    with (
        faulty_s3(s3_server, itertools.repeat("busy"), monkeypatch),
        pytest.raises(Failure, match=f"gave up on {s3}/a after 100 tries .*{busy}"),
    ):
        whole(f"{s3}/a")


def test_a_refused_s3_key_is_not_waited_for(s3, monkeypatch, pauses):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(Failure, match=f"{s3}/a: .*ACCESS_DENIED"):
        whole(f"{s3}/a")
    assert pauses == []
