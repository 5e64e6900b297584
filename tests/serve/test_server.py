"""The command: where it listens, whom it answers, how it fails, and a corpus replaced under it."""

import resource
import shutil
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from ipaddress import ip_address

import pytest

from crawlrank.serve.server import allowed_hosts
from tests import warcs
from tests.corpus.support import assert_refused, corpus_of, crawlrank
from tests.serve.support import serving, texts
from tests.web import wait_for


def edition(name, size):
    """A ring of pages, each of which names its edition in its URL, title and text."""
    urls = [f"http://{name}.test/{number}" for number in range(size)]
    return [warcs.page(url, f"news {name}", [urls[n - 1]], name) for n, url in enumerate(urls)]


def edition_served(site):
    """The one edition that a results page shows."""
    soup = site.soup("/", q="news", top=100, order="rank")
    [name] = set(texts(soup, ".hits h2"))
    size = int(name.removeprefix("size"))
    assert texts(soup, ".hits p") == [f"news {name}"] * size
    assert set(texts(soup, ".hits .url")) == {f"http://{name}.test/{n}" for n in range(size)}
    assert f"· {size} pages" in soup.footer.text
    return size


def test_it_listens_on_loopback(site):
    assert site.url == f"http://127.0.0.1:{site.port}"


@pytest.mark.parametrize("host", ["localhost", "LocalHost:9000", "127.0.0.1:80", "[::1]:8000"])
def test_a_loopback_name_is_answered_on_any_port(site, host):
    assert "Town hall" in site.get("/", headers={"Host": host}).text


@pytest.mark.parametrize("path", ["/", "/api/search?q=welcome", "/static/site.css", "/nowhere"])
@pytest.mark.parametrize(
    "host", ["other.test", "localhost.other.test:80", "localhost:80@a.test", ""]
)
def test_a_foreign_host_header_is_refused(site, path, host):
    reply = site.get(path, headers={"Host": host})
    assert (reply.status_code, reply.text) == (
        400,
        "Foreign Host header; open this site as localhost.\n",
    )


def test_only_a_loopback_server_checks_the_host():
    assert allowed_hosts(ip_address("0.0.0.0")) is None
    assert "127.0.1.1" in allowed_hosts(ip_address("127.0.1.1"))
    assert "[::1]" in allowed_hosts(ip_address("::1"))


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/", 200),
        ("/api/search", 200),
        ("/static/icon.svg", 200),
        ("/x", 404),
        ("/static/%2e%2e/app.py", 404),
    ],
)
def test_every_reply_forbids_scripts_and_referrers(site, path, status):
    reply = site.get(path)
    assert reply.status_code == status
    assert reply.headers["content-security-policy"].startswith(
        "default-src 'none'; style-src 'self';"
    )
    assert reply.headers["referrer-policy"] == "no-referrer"


def test_a_busy_port_is_one_line(site, corpus):
    done = crawlrank("serve", corpus.location, "--port", site.port)
    assert_refused(done, 1, f"port {site.port} is in use", "--port")


@pytest.mark.parametrize("option", ["--port=65536", "--port=-1", "--port=x", "--host="])
def test_a_bad_option_is_one_line(corpus, option):
    assert_refused(crawlrank("serve", corpus.location, option), 2, option.partition("=")[0])


@pytest.mark.parametrize("name", ["missing", "file", "."])
def test_what_is_no_corpus_is_one_line(tmp_path, name):
    (tmp_path / "file").touch()
    assert_refused(crawlrank("serve", tmp_path / name, "--port", 0), 1, "no corpus at")


def test_a_damaged_corpus_is_refused_at_the_start(tmp_path, corpus):
    copy = shutil.copytree(corpus.location, tmp_path / "copy")
    (copy / "links/00000.arrays").write_bytes(b"")
    assert_refused(crawlrank("serve", copy, "--port", 0), 1, "damaged")


def test_ctrl_c_is_one_line_and_frees_the_port(corpus):
    with serving(corpus.location) as site, socket.create_connection(("127.0.0.1", site.port)):
        assert site.get("/").ok
        assert site.interrupt() == (130, "crawlrank: interrupted\n")
    with serving(corpus.location, "--port", str(site.port)) as again:
        assert again.url == site.url
        assert again.interrupt() == (130, "crawlrank: interrupted\n")


def test_a_low_limit_on_open_files_is_raised(corpus):
    def lower_limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (10, 1000))

    with serving(corpus.location, preexec_fn=lower_limit) as site:
        assert site.get("/overview").ok


def test_rebuilds_give_no_errors_and_no_mixed_answers(tmp_path):
    corpus, done, seen = corpus_of(tmp_path, edition("size3", 3)), threading.Event(), set()

    def client():
        sizes = []
        while not done.is_set():
            sizes.append(edition_served(site))
            seen.add(sizes[-1])
        assert sizes == sorted(sizes)

    with serving(f"file://{corpus.location}") as site, ThreadPoolExecutor(4) as pool:
        clients = [pool.submit(client) for _ in range(4)]
        try:
            for size in range(4, 9):
                corpus_of(tmp_path, edition(f"size{size}", size))
                wait_for(lambda size=size: size in seen or any(one.done() for one in clients))
        finally:
            done.set()
        for one in clients:
            one.result()
        assert site.interrupt() == (130, "crawlrank: interrupted\n")
    assert seen >= set(range(4, 9))


def test_the_earlier_build_is_served_until_a_copy_is_whole(tmp_path):
    served = tmp_path / "served"
    shutil.move(corpus_of(tmp_path, edition("size3", 3)).location, served)
    newer = corpus_of(tmp_path, edition("size4", 4)).location
    with serving(served) as site:
        shutil.rmtree(served)
        assert edition_served(site) == 3
        shutil.copytree(newer, served, ignore=shutil.ignore_patterns("text"))
        assert [edition_served(site), edition_served(site)] == [3, 3]
        shutil.copytree(f"{newer}/text", served / "text")
        assert edition_served(site) == 4
        notice, _ = site.interrupt()[1].splitlines()
    assert notice.startswith("Still serving the earlier build")
