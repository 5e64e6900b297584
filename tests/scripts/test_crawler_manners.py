"""How the crawler treats servers, and how it copes with bad ones."""

import gzip
import random
import threading
import time
from argparse import Namespace

import pytest
import trustme
from urllib3 import HTTPHeaderDict

import crawler
from tests.benchmarks.harness import cost
from tests.scripts.crawling import HOST, command, crawl, lines, on_host
from tests.web import after, in_turn, page, redirect, reset, robots, serving, status, trickle

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
OTHER = "http://other.h.test"
RULES = "User-agent: *\nDisallow: /a"


def times(run, path=""):
    return [when for url, when, _ in run.server.log if url.endswith(path)]


def test_robots_rules_are_obeyed_on_every_hop(tmp_path):
    site = {"/": page("pub", "priv", "a.php", "go"), "/go": redirect("/private"), "/pub": page()}
    rules = robots("User-agent: *\nDisallow: /p\nAllow: /pub\nDisallow: /*.php$")
    run = crawl(tmp_path, site | {"/robots.txt": redirect("/rules"), "/rules": rules})
    assert run.pages == ["/", "/pub"]
    assert sorted(run.server.requested) == [HOST + p for p in ["/", "/go", "/pub", "/rules"]]
    assert "skipped 3: disallowed by robots.txt" in run.stderr


@pytest.mark.parametrize("reply", [status(404), status(403), redirect("/robots.txt"), status(204)])
def test_no_robots_file_allows_all(tmp_path, reply):
    run = crawl(tmp_path, {"/": page(), "/robots.txt": reply})
    assert (run.pages, run.server.requested) == (["/"], [HOST + "/"])


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (status(503), ["HTTP 503", "--ignore-robots"]),
        (status(500), ["HTTP 500", "--ignore-robots"]),
    ],
)
def test_an_unreadable_robots_file_bans_all(tmp_path, reply, words):
    run = crawl(tmp_path, {"/": page(), "/robots.txt": reply})
    assert (run.status, run.server.requested) == (1, [])
    assert all(word in run.stderr for word in ["robots.txt", *words])


def test_ignore_robots_does_not_ask_for_it(tmp_path):
    run = crawl(tmp_path, {"/": page(), "/robots.txt": status(503)}, "--ignore-robots")
    assert (run.pages, len(run.server.log)) == (["/"], 1)


def test_crawl_delay_is_announced_and_kept(tmp_path):
    site = dict.fromkeys(["/", "/a", "/b", "/c"], page("a", "b", "c"))
    run = crawl(tmp_path, site | {"/robots.txt": robots("User-agent: crawlrank\nCrawl-delay: 0.3")})
    assert times(run)[-1] - times(run)[0] >= 4 * 0.3
    assert "Crawl-delay of 0.3 s" in run.stderr.splitlines()[0]


def test_delay_overrides_crawl_delay(tmp_path):
    site = {"/": page(), "/robots.txt": robots("User-agent: *\nCrawl-delay: 9999")}
    assert crawl(tmp_path, site, "--delay", 0).pages == ["/"]


def test_workers_is_the_number_of_requests_at_a_time(tmp_path):
    together, active, counts = threading.Barrier(3), [], []

    def counted(handler):
        active.append(handler)
        counts.append(len(active))
        together.wait(30)
        time.sleep(0.05)
        active.remove(handler)
        page()(handler)

    site = {f"/{n}": counted for n in range(12)}
    run = crawl(tmp_path, site | {"/": page(*site)}, "--workers", 3)
    assert (len(run.pages), max(counts)) == (13, 3)


@pytest.mark.parametrize("failure", [reset, *map(status, (429, 500, 502, 503))])
def test_a_passing_failure_is_retried_twice(tmp_path, failure):
    site = {"/": page("a", "b", "c"), "/a": in_turn(failure, failure, page()), "/b": failure}
    run = crawl(tmp_path, site | {"/c": page()})
    assert run.pages == ["/", "/a", "/c"]
    asked = times(run, "/b")
    gaps = [later - earlier for earlier, later in zip(asked, asked[1:])]
    first, second = sorted(gaps)[-2:]
    assert len(gaps) == 2 or failure is reset, "libcurl also repeats what a kept connection lost"
    assert first >= 0.5
    assert second >= 2


def test_retry_after_rests_the_whole_host(tmp_path):
    site = {"/": page("a", "b"), "/a": in_turn(status(429, Retry_After=2), page())}
    site |= {"/b": after(0.7, redirect("/c")), "/c": page()}
    run = crawl(tmp_path, site)
    assert run.pages == ["/", "/a", "/b"]
    assert times(run, "/c")[0] - times(run, "/a")[0] >= 2


def test_retry_after_may_be_a_date_or_nonsense():
    date = time.strftime("%a, %d %b %Y %H:%M:%S GMT", time.gmtime(time.time() + 50))
    waits = [
        crawler.retry_after(crawler.Reply(HOST, 429, {"Retry-After": text}, None))
        for text in (date, "7", "86400", "", "soon", "-1", "²")
    ]
    assert 20 < waits[0] <= 50
    assert waits[1:] == [7, 60, 0, 0, 0, 0]


@pytest.mark.parametrize(
    "reply",
    [
        after(9, page()),
        trickle(HEAD + b"Content-Length: 9999\r\n\r\n", b"x" * 9999),
        trickle(HEAD + b"Connection: close\r\n\r\n", b"x" * 9999),
    ],
)
def test_timeout_bounds_each_wait_and_the_whole_body(tmp_path, reply):
    run = crawl(tmp_path, {"/": page("slow", "ok"), "/slow": reply, "/ok": page()}, "--timeout", 1)
    assert (run.pages, len(times(run, "/slow"))) == (["/", "/ok"], 3)
    assert "timed out" in run.stderr


def test_a_cut_off_body_is_fetched_again(tmp_path):
    def cut_off(handler):
        handler.wfile.write(HEAD + b"Content-Length: 99\r\n\r\n<p>")
        handler.close_connection = True

    assert crawl(tmp_path, {"/": in_turn(cut_off, page("a")), "/a": page()}).pages == ["/", "/a"]


def test_other_bodies_are_not_downloaded(tmp_path):
    endless = b"Content-Length: 99999\r\n\r\n", b"x" * 99999
    site = {
        "/film": trickle(
            b"HTTP/1.1 200 OK\r\nContent-Type: video/mp4\r\n" + endless[0], endless[1]
        ),
        "/go": trickle(b"HTTP/1.1 302 Found\r\nLocation: /a\r\n" + endless[0], endless[1]),
    }
    run = crawl(tmp_path, site | {"/": page(*site), "/a": page()}, "--timeout", 9999)
    assert run.pages == ["/", "/go"]


def test_a_gzip_bomb_is_skipped_in_bounded_memory(tmp_path):
    bomb = status(200, gzip.compress(bytes(300 * 2**20), 1), Content_Encoding="gzip")
    site = {"/": page("bomb", "full"), "/bomb": bomb, "/full": status(200, b" " * 2**24)}
    with serving(on_host(site)) as server:
        used = cost(command(tmp_path, HOST, 9, "--workers", 1), cwd=tmp_path, env=server.as_proxy())
    assert lines(tmp_path / "crawler.output") == ["", "/full"]
    assert used.megabytes < 200


def random_site(size=60):
    rng = random.Random(1)
    paths = ["/", *(f"/{n}" for n in range(1, size))]
    return {path: page(*rng.sample(paths, 6)) for path in paths}


@pytest.mark.parametrize("failure", [reset, after(5, reset), status(429), status(503)])
def test_failing_a_tenth_of_first_requests_changes_nothing(tmp_path, failure):
    site = random_site()
    healthy = crawl(tmp_path, site)
    flaky = {path: in_turn(failure, site[path]) for path in list(site)[::10]}
    run = crawl(tmp_path, site | flaky, "--timeout", 1.5)
    assert (run.status, run.pages, run.links) == (0, healthy.pages, healthy.links)
    assert len(run.server.log) > len(healthy.server.log)


def test_a_rate_limit_changes_nothing(tmp_path):
    site, served = random_site(30), []

    def limited(path):
        if sum(when > time.monotonic() - 1 for when in served) >= 5:
            return status(429)
        served.append(time.monotonic())
        return site.get(path)

    healthy, run = crawl(tmp_path, site), crawl(tmp_path, limited)
    assert (run.status, run.pages, run.links) == (0, healthy.pages, healthy.links)
    assert len(run.server.log) > len(healthy.server.log)


def test_it_names_itself_and_sends_no_credentials(tmp_path):
    (tmp_path / "netrc").write_text("default login me password secret\n")
    env = {"NETRC": str(tmp_path / "netrc")}
    run = crawl(tmp_path, {"/": page()}, seeds="http://u:p@h.test/", env=env)
    sent = {(headers["User-Agent"], headers["Authorization"]) for _, _, headers in run.server.log}
    assert sent == {(f"Mozilla/5.0 (compatible; crawlrank/{crawler.VERSION})", None)}
    run = crawl(tmp_path, {"/": page()}, "--user-agent", "Mine/1")
    assert run.server.log[0][2]["User-Agent"] == "Mine/1"


@pytest.mark.parametrize("variable", ["REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE", ""])
def test_tls_is_verified_against_the_ca_variables(tmp_path, variable):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    env = dict.fromkeys(["REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"], "")
    env[variable or "UNUSED"] = str(tmp_path / "ca.pem")
    seed = "https://h.test/"
    run = crawl(tmp_path, {seed: page()}, seeds=seed, env=env, authority=authority)
    assert run.pages == ([seed] if variable else [])
    assert ("certificate" in run.stderr) == (not variable)


def hinted(handler):
    handler.wfile.write(b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n")
    after(0.1, page("b"))(handler)


def test_early_hints_never_give_one_pages_reply_to_another(tmp_path):
    site = {"/": page("a", "b"), "/a": hinted, "/b": page("/")}
    run = crawl(tmp_path, site, "--workers", 1)
    assert [link for link in run.links if "/a" not in link] == ["/ /b", "/b /"]


@pytest.mark.parametrize("reply", [status(203, RULES), redirect("http://cdn.test/rules")])
def test_robots_rules_count_from_any_2xx_and_any_host(tmp_path, reply):
    site = {"/": page("a", "b"), "/a": page(), "/b": page(), "http://cdn.test/rules": robots(RULES)}
    assert crawl(tmp_path, site | {"/robots.txt": reply}).pages == ["/", "/b"]


def test_a_crawl_delay_for_another_robot_is_not_ours(tmp_path):
    rules = robots("User-agent: *\nCrawl-delay: 0.1\nUser-agent: Other\nCrawl-delay: 600")
    assert "Crawl-delay of 0.1 s" in crawl(tmp_path, {"/": page(), "/robots.txt": rules}).stderr


@pytest.mark.parametrize(("failures", "found"), [(2, ["a", "b"]), (3, ["b"])])
def test_a_robots_failure_is_not_remembered(tmp_path, failures, found):
    site = {"/": page(f"{OTHER}/a", f"{OTHER}/b"), f"{OTHER}/a": page(), f"{OTHER}/b": page()}
    site[f"{OTHER}/robots.txt"] = in_turn(*[status(503)] * failures, status(404))
    run = crawl(tmp_path, site, "--workers", 1)
    assert run.pages == ["/", *(f"{OTHER}/{name}" for name in found)]


def test_a_crawl_delay_of_a_day_skips_that_host(tmp_path):
    site = {"/": page(f"{OTHER}/a", "b"), "/b": page(), f"{OTHER}/a": page()}
    site[f"{OTHER}/robots.txt"] = robots("User-agent: *\nCrawl-delay: 86400")
    run = crawl(tmp_path, site)
    assert (run.status, run.pages) == (0, ["/", "/b"])
    assert "86400 s; --delay" in run.stderr


def test_a_host_that_keeps_refusing_is_given_up(monkeypatch, caplog):
    monkeypatch.setattr(crawler, "MAX_WAIT", 1)
    caplog.set_level("INFO")
    asked = []

    def refuse(url, *_):
        asked.append(url)
        return crawler.Reply(url, 429, HTTPHeaderDict({"Retry-After": "3600"}), None)

    options = Namespace(delay=None, ignore_robots=True, user_agent="test")
    web = crawler.Web(options, lambda _: None, refuse)
    skips = {web.fetch_page(f"{HOST}/{n}").skip for n in range(50)}
    assert skips == {crawler.Skip("the host keeps refusing; try again later", temporary=True)}
    assert len(asked) == 2
    assert "HTTP 429; waiting 1 s" in caplog.text


def test_a_host_whose_last_page_answers_is_not_given_up(monkeypatch):
    monkeypatch.setattr(crawler, "MAX_WAIT", 0)
    monkeypatch.setattr(crawler, "RETRY_PAUSES", (0, 0))

    def request(url, *_):
        return crawler.Reply(url, 503 if "shop" in url else 200, HTTPHeaderDict(), b"<p>")

    options = Namespace(delay=None, ignore_robots=True, user_agent="test")
    web = crawler.Web(options, lambda _: None, request)
    skips = [web.fetch_page(HOST + path).skip for path in ("/", "/shop/1", "/shop/2", "/about")]
    assert [skip and skip.reason for skip in skips] == [None, "HTTP 503", "HTTP 503", None]


def test_many_failing_links_on_a_healthy_site_are_no_outage(tmp_path):
    site = {f"/{n}": status(502) for n in range(25)} | {"/ok": page()}
    run = crawl(tmp_path, site | {"/": page(*site)}, "-q", "--workers", 32)
    assert (run.status, run.pages, run.stderr) == (0, ["/", "/ok"], "skipped 25: HTTP 502\n")
