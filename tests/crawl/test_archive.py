"""`crawlrank crawl`: what it stores, and how it resumes."""

import gzip
import signal
import subprocess
import sys
from collections import Counter

import pytest

from crawlrank import Corpus
from crawlrank.warc.writing import info_record
from tests.corpus.support import build_from, pages
from tests.crawl.support import FILES, complete, finish, outputs, responses, start
from tests.sample_site import sample_site
from tests.scripts.crawling import CRAWLER, HOST, crawl, lines, on_host
from tests.web import after, in_turn, page, redirect, reset, serving, status

SITE = {
    "/": page("old", "new/", "gone", "data", "busy", "silent", "zipped", "away"),
    "/old": redirect("/new"),
    "/new": page("/"),
    "/data": status(200, "{}", "application/json"),
    "/busy": status(502),
    "/silent": reset,
    "/zipped": status(200, gzip.compress(b"<p>squeezed"), Content_Encoding="gzip"),
    "/away": redirect("http://other.test/"),
}


def test_it_writes_crawler_pys_files_and_stores_each_reply(tmp_path):
    with serving(on_host(SITE)) as server:
        complete(tmp_path, server, 9)
    plain = crawl(tmp_path, SITE)
    assert lines(tmp_path / "dir/crawler.output") == plain.pages == ["/", "/old", "/zipped"]
    assert lines(tmp_path / "dir/links.output") == plain.links
    assert lines(tmp_path / "dir/transition") == ["0\t1,2", "1\t0", "2\t"]
    stored = sorted(responses(tmp_path))
    assert [f"{code} {url.removeprefix(HOST)}" for url, code, _, _ in stored] == [
        *["200 /", "301 /away", "502 /busy", "200 /data", "404 /gone", "200 /new"],
        *["404 /new/", "301 /old", "200 /zipped"],
    ]
    assert stored[-1][3] == b"<p>squeezed"
    assert {ip for _, _, ip, _ in stored} == {None}, "a proxy's address is not the server's"

    build = [
        sys.executable,
        "-m",
        "crawlrank",
        "build",
        tmp_path / "dir",
        "-o",
        tmp_path / "corpus",
    ]
    subprocess.run(build, cwd=CRAWLER.parent, check=True)
    assert [hit.url for hit in Corpus(tmp_path / "corpus").search("squeezed")] == [HOST + "/zipped"]


def test_without_a_proxy_it_stores_the_servers_address(tmp_path):
    site = {"/": page("a"), "/a": status(200, Connection="close")}
    with serving(site) as server:
        finish(start(tmp_path, server, 9, seed=server.url, no_proxy="127.0.0.1"))
    assert [ip for _, _, ip, _ in responses(tmp_path)] == ["127.0.0.1"] * 2


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """The files of an undisturbed crawl of 200 pages."""
    folder = tmp_path_factory.mktemp("whole")
    with serving(on_host(sample_site())) as server:
        complete(folder, server, 200)
    return outputs(folder)


def resume(folder, whole, most_requests):
    with serving(on_host(sample_site())) as server:
        complete(folder, server, 200, "--pages-only")
    assert outputs(folder) == whole
    assert len(server.requested) <= most_requests
    pages = Counter(url for url, _, _, body in responses(folder) if body)
    assert (len(pages), set(pages.values())) == (200, {1})
    assert not list(folder.glob("dir/*.partial"))


def failing_after(count, failure):
    site, asked = sample_site(), []
    return on_host(lambda path: asked.append(path) or (failure if asked[count:] else site(path)))


@pytest.mark.parametrize(("how", "exit_status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_it_resumes_after_a_signal(tmp_path, whole, how, exit_status):
    with serving(failing_after(100, after(9999, reset))) as server:
        process = start(tmp_path, server, 200, "--timeout", "9999", "-v")
        for _ in range(90):
            process.stderr.readline()
        assert "another crawl is writing" in complete(tmp_path, server, 200, expected=1)
        process.send_signal(how)
        finish(process, exit_status)
    resume(tmp_path, whole, 130)


def test_it_resumes_after_an_outage(tmp_path, whole):
    with serving(failing_after(100, reset)) as server:
        assert "outage" in complete(tmp_path, server, 200, "--workers", "24", expected=1)
    resume(tmp_path, whole, 140)


@pytest.mark.parametrize("kept", [0, 0.00001, 0.001, 0.3, 0.7, 0.9999])
def test_it_resumes_from_a_file_cut_anywhere(tmp_path, whole, kept):
    with serving(on_host(sample_site())) as server:
        complete(tmp_path, server, 200, "--pages-only")
    (tmp_path / "dir/crawler.output").unlink()
    (tmp_path / "dir/crawl.json").unlink()
    (warc,) = tmp_path.glob("dir/*.warc.gz")
    warc.write_bytes(warc.read_bytes()[: int(kept * warc.stat().st_size)])
    resume(tmp_path, whole, 220 * (1 - kept) + 9)


def test_a_larger_max_continues(tmp_path, whole):
    with serving(on_host(sample_site())) as server:
        complete(tmp_path, server, 150)
    resume(tmp_path, whole, 60)


def test_continuing_follows_todays_options(tmp_path):
    site = {"/": page("a", "b", "c"), "/a": page(), "/b": page(), "/c": page()}
    with serving(on_host(site)) as server:
        complete(tmp_path, server, 2, "--exclude", "/a", "--pages-only")
        assert "continuing the crawl of 2" in complete(tmp_path, server, 9, "--exclude", "/b")
    assert lines(tmp_path / "dir/crawler.output") == ["/", "/a", "/c"]
    assert len(server.requested) == 4


def test_continuing_parses_no_stored_page(tmp_path):
    """Their links come from the notes, as a page that is rewritten in the archive shows."""
    site = {"/": page("aaa"), "/aaa": page()}
    with serving(on_host(site)) as server:
        complete(tmp_path, server, 1)
        (warc,) = tmp_path.glob("dir/*.warc.gz")
        plain = gzip.decompress(warc.read_bytes()).replace(b'href="aaa"', b'href="bbb"')
        members = [gzip.compress(b"WARC/1.1" + rest) for rest in plain.split(b"WARC/1.1")[1:]]
        warc.write_bytes(b"".join(members))
        complete(tmp_path, server, 2)
    assert lines(tmp_path / "dir/crawler.output") == ["/", "/aaa"]
    assert server.requested.count(HOST + "/") == 1


def test_a_redirect_that_depends_on_its_chain_is_not_reused(tmp_path):
    site = {name: in_turn(redirect("/login"), page()) for name in ("/a", "/b")}
    site |= {"/": page("a", "b"), "/login": in_turn(redirect("/a"), redirect("/b"))}
    with serving(on_host(site)) as server:
        complete(tmp_path, server, 2, "--pages-only")
        complete(tmp_path, server, 3)
    assert lines(tmp_path / "dir/crawler.output") == ["/", "/a", "/b"]


@pytest.mark.parametrize("is_newer", [True, False])
def test_files_of_another_format_are_refused_and_kept(tmp_path, is_newer):
    fields = [("software", "any"), ("crawl-format" if is_newer else "other", 3)]
    (tmp_path / "dir").mkdir()
    (tmp_path / "dir/crawl-00000.warc.gz").write_bytes(content := info_record(fields))
    with serving({}) as server:
        stderr = complete(tmp_path, server, 9, expected=1)
    assert ("upgrade" if is_newer else "another DIR") in stderr
    assert (tmp_path / "dir/crawl-00000.warc.gz").read_bytes() == content


def test_any_domain_behind_a_proxy_leaves_out_private_literals(tmp_path):
    private = ["http://127.0.0.2/", "http://0x7f.9/", "http://[::1]/", "http://a.localhost/"]
    site = {"/": page(*private, "http://other.test/", "go"), "/go": redirect(private[0])}
    with serving(on_host(site | {"http://other.test/": page()})) as server:
        assert "private address" in complete(tmp_path, server, 9, "--any-domain")
    assert lines(tmp_path / "dir/crawler.output") == ["/", "http://other.test/"]
    assert {url.split("/")[2] for url, _, _ in server.log} == {"h.test", "other.test"}


def test_a_mended_seed_and_a_lifted_block_are_asked_again(tmp_path):
    site = {"/": in_turn(status(404), page("a")), "/a": in_turn(status(403), page())}
    with serving(on_host(site)) as server:
        for expected in 1, 0, 0:
            complete(tmp_path, server, 9, expected=expected)
    assert lines(tmp_path / "dir/crawler.output") == ["/", "/a"]


def test_a_whole_site_gets_pagerank_pys_ranks(tmp_path):
    with serving(on_host(sample_site(200))) as server:
        complete(tmp_path, server, 999)
    script = [sys.executable, CRAWLER.with_name("pagerank.py"), *FILES[:2], "1"]
    subprocess.run([*script, "--init=uniform", "--iterations=30"], cwd=tmp_path / "dir", check=True)
    ranks = map(str.split, (tmp_path / "dir/pagerank.output").read_text().splitlines())
    corpus, _ = build_from([tmp_path / "dir"], tmp_path / "corpus")
    assert len(corpus) > 200
    expected = {url: float(score) for url, score in ranks}
    assert {hit.url: hit.rank for hit in pages(corpus)} == pytest.approx(expected, rel=1e-9)


def test_cookies_are_not_stored(tmp_path):
    with serving(on_host({"/": status(200, Set_Cookie="session=secret")})) as server:
        complete(tmp_path, server, 9)
    assert b"secret" not in gzip.decompress(next(tmp_path.glob("dir/*.gz")).read_bytes())
