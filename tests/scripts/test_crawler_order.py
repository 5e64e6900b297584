"""Which pages are listed, in what order, under what name, and which links are written."""

import gzip

import pytest

from tests.scripts.crawling import HOST, crawl
from tests.web import after, in_turn, page, raw, redirect, status


def test_pages_come_breadth_first_and_links_in_document_order(tmp_path):
    site = {"/": page("b", "a", "b#x"), "/b": page("d", "/"), "/a": page("c", "d")}
    run = crawl(tmp_path, site | {"/c": page(), "/d": page()})
    assert run.pages == ["/", "/b", "/a", "/d", "/c"]
    assert run.links == ["/ /b", "/ /a", "/b /d", "/b /", "/a /c", "/a /d"]
    assert run.status == 0
    assert run.stderr.startswith("5 pages, 6 links, ")


def test_a_slow_pages_children_still_come_first(tmp_path):
    site = {"/": page("a", "b"), "/a": after(0.5, page("a1")), "/b": page("b1")}
    run = crawl(tmp_path, site | {"/a1": page(), "/b1": page()})
    assert run.pages == ["/", "/a", "/b", "/a1", "/b1"]


def test_seeds_come_first_in_file_order(tmp_path):
    site = {"/": page(), "/z": page("/"), "/y": page()}
    assert crawl(tmp_path, site, seeds="h.test/z\nh.test/y").pages == ["/z", "/y", "/"]


def test_self_links_do_not_use_up_max(tmp_path):
    site = {"/": page("", "#a", "/", HOST, "https://h.test/", "/b", "/c"), "/b": page()}
    run = crawl(tmp_path, site, limit=2)
    assert (run.pages, run.links) == (["/", "/b"], ["/ /b", "/ /c"])
    assert run.server.requested == [f"{HOST}/", f"{HOST}/b"]


def test_targets_still_waiting_at_max_stay_as_first_spelled(tmp_path):
    site = {"/": page("dead", "a", "x/", "gone", "moved"), "/a": page("x", "dead", "dead/")}
    run = crawl(tmp_path, site | {"/moved": redirect("/a")}, limit=2)
    assert run.links == ["/ /a", "/ /x/", "/ /gone", "/ /moved", "/a /x/", "/a /dead/"]


@pytest.mark.parametrize(("order", "name"), [(("a", "b"), "/a"), (("b", "a"), "/b")])
def test_a_redirect_and_its_target_are_one_page(tmp_path, order, name):
    site = {"/": page(*order, "c"), "/a": redirect("/b"), "/b": page("a"), "/c": page("b", "a")}
    run = crawl(tmp_path, site)
    assert (run.pages, run.links) == (["/", name, "/c"], [f"/ {name}", "/ /c", f"/c {name}"])


def test_links_resolve_against_the_final_url(tmp_path):
    site = {"/": redirect("/d/e", 302), "/d/e": page("f"), "/d/f": page()}
    assert crawl(tmp_path, site).pages == ["/", "/d/f"]


def test_a_failed_spelling_does_not_condemn_the_others(tmp_path):
    run = crawl(tmp_path, {"/": page("docs", "a"), "/a": page("docs/"), "/docs/": page()})
    assert (run.pages, run.links) == (["/", "/a", "/docs/"], ["/ /docs/", "/ /a", "/a /docs/"])


def test_spellings_of_one_page_cost_one_request(tmp_path):
    site = {"/": page("~a", "%7Ea", "%7ea/", "https://h.test/~a"), "/~a": page()}
    run = crawl(tmp_path, site)
    assert (run.pages, len(run.server.requested)) == (["/", "/~a"], 2)


def test_equal_content_case_and_queries_do_not_merge_pages(tmp_path):
    paths = ["/a", "/A", "/a?", "/a?x=1", "/a%2Fb", "/a/b"]
    assert crawl(tmp_path, dict.fromkeys(["/", *paths], page(*paths))).pages == ["/", *paths]


def test_only_200_html_is_a_page(tmp_path):
    site = {
        "/x": status(200, "<a href='y'/>", "application/XHTML+xml; charset=utf-8"),
        "/y": status(200, gzip.compress(b"<a href=/>"), Content_Encoding="gzip"),
        "/json": status(200, "<a href=n>", "application/json"),
        "/partial": status(206, "<a href=n>"),
        "/error": status(410, "<a href=n>"),
        "/lost": status(302),
        "/mail": redirect("mailto:a@h.test"),
        "/paper": redirect("/paper.pdf"),
        "/zip": status(200, b"not gzip", Content_Encoding="gzip"),
    }
    run = crawl(tmp_path, site | {"/": page(*site, "a.PDF", "b.jpg?v=1", "missing")})
    assert (run.pages, run.links) == (["/", "/x", "/y"], ["/ /x", "/ /y", "/x /y", "/y /"])
    assert sorted(run.server.requested) == sorted(HOST + p for p in ["/", "/missing", *site])
    assert "skipped 1: HTTP 404\n" in run.stderr
    assert "skipped 1: not HTML\n" in run.stderr


def test_bad_links_are_skipped_alone(tmp_path):
    site = {"/": page("http://[x", "http://a..b/", "/" + "x" * 2048, "/ok"), "/ok": page()}
    run = crawl(tmp_path, site)
    assert (run.pages, run.links) == (["/", "/ok"], ["/ /ok"])


def test_scope_is_judged_on_the_url_that_is_sent(tmp_path):
    tricks = ["http://a.test\\@h.test/", "http://h.test@b.test/", "http://xh.test/", "/go"]
    site = {"/": page(*tricks, "http://h.test\\@b.test/"), "/go": redirect("http://b.test/")}
    run = crawl(tmp_path, site | {"/@b.test/": page()})
    assert run.pages == ["/", "/@b.test/"]
    assert all(url.startswith(HOST + "/") for url, _, _ in run.server.log)


@pytest.mark.parametrize(
    ("seed", "options", "hosts"),
    [
        ("www.a.test", [], ["a.test", "b.a.test", "a.test:81"]),
        ("www.a.test:81", [], ["a.test:81"]),
        ("www.a.test", ["--domain", "WWW.a.test", "--domain", "http://c.test/"], ["c.test"]),
        ("www.a.test", ["--exclude", ":81", "--exclude", "//b"], ["a.test"]),
    ],
)
def test_scope(tmp_path, seed, options, hosts):
    links = page(*(f"http://{host}/" for host in ["a.test", "b.a.test", "a.test:81", "c.test"]))
    run = crawl(tmp_path, lambda _: links, *options, seeds=seed)
    assert run.pages == [f"http://{seed}", *(f"http://{host}/" for host in hosts)]


def test_ten_redirects_are_followed_and_eleven_are_not(tmp_path):
    site = {f"/{c}{n}": redirect(f"/{c}{n - 1}") for c in "ab" for n in range(1, 12)}
    site |= {"/": page("a10", "b11", "loop"), "/a0": page(), "/b0": page()}
    run = crawl(tmp_path, site | {"/loop": redirect("/loop")})
    assert run.pages == ["/", "/a10"]
    assert "skipped 2: too many redirects" in run.stderr


def test_unusual_addresses_reach_the_server_whole(tmp_path):
    site = {"/": page("é b", "50%25%", "go"), "/%C3%A9%20b": page(), "/50%25%25": page()}
    site |= {"/go": redirect("/ü".encode().decode("latin-1")), "/%C3%BC": page()}
    assert crawl(tmp_path, site).pages == ["/", "/%C3%A9%20b", "/50%25%", "/go"]


def test_escapes_are_sent_as_written(tmp_path):
    site = {"/": page("%7Ea", "b%2Dc"), "/%7Ea": page(), "/b%2Dc": page()}
    assert crawl(tmp_path, site).pages == list(site)


def test_a_detour_that_pages_share_does_not_merge_them(tmp_path):
    site = {name: in_turn(redirect("/login"), page()) for name in ("/a", "/b")}
    site |= {"/": page("a", "b"), "/login": in_turn(redirect("/a"), redirect("/b"))}
    assert crawl(tmp_path, site, "--workers", 1).pages == ["/", "/a", "/b"]


def test_a_shared_detour_after_a_redirect_does_not_merge_pages(tmp_path):
    site = {"/": page("a", "b"), "/a": redirect("/a2"), "/b": redirect("/b2")}
    site |= {name: in_turn(redirect("/set"), page()) for name in ("/a2", "/b2")}
    site["/set"] = in_turn(redirect("/a2"), redirect("/b2"))
    assert crawl(tmp_path, site, "--workers", 1).pages == ["/", "/a", "/b"]


def test_cookies_last_for_one_redirect_chain(tmp_path):
    def gate(handler):
        known = handler.headers["Cookie"] == "k=v"
        (page("next") if known else redirect("/", 302, Set_Cookie="k=v"))(handler)

    run = crawl(tmp_path, {"/": gate, "/next": page()})
    assert run.pages == ["/", "/next"]
    assert run.server.log[-1][2]["Cookie"] is None


def test_a_refresh_header_is_a_link(tmp_path):
    site = {"/": status(200, "<a href=b>", Refresh="0; url=/home"), "/home": page(), "/b": page()}
    assert crawl(tmp_path, site).pages == ["/", "/home", "/b"]


def test_without_a_content_type_a_page_is_what_starts_as_html_does(tmp_path):
    def untyped(body):
        return raw(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))

    site = {
        "/": untyped(b"\n<!DOCTYPE html><a href=a><a href=b>"),
        "/a": untyped(b"%PDF <a href=n>"),
    }
    assert crawl(tmp_path, site | {"/b": untyped(b"<p>")}).pages == ["/", "/b"]


def test_a_malformed_header_hides_no_page(tmp_path):
    head = b"HTTP/1.1 200 OK\r\nP3P : x\r\nContent-Type: text/html\r\nContent-Length: 10\r\n\r\n"
    site = {"/": raw(head + b"<a href=a>"), "/a": page()}
    assert crawl(tmp_path, site).pages == ["/", "/a"]


def test_a_body_that_cannot_be_undone_is_skipped_with_the_reason(tmp_path):
    packed = gzip.compress(bytes(range(256)) * 9)
    site = {
        "/br": status(200, b"\x1b\x03\0", Content_Encoding="br"),
        "/cut": status(200, packed[:-40], Content_Encoding="gzip"),
        "/mislabelled": status(200, "<p>", Content_Encoding="UTF-8"),
    }
    run = crawl(tmp_path, site | {"/": page(*site)})
    assert run.pages == ["/", "/mislabelled"]
    assert all(f"can't undo its compression ({name})" in run.stderr for name in ("br", "gzip"))


def test_a_query_is_sent_in_its_pages_charset(tmp_path):
    html = '<meta charset=gb2312><a href="/s?k=茶">'.encode("gbk")
    site = {"/": status(200, html), "/s?k=%B2%E8": page()}
    assert crawl(tmp_path, site).pages == ["/", "/s?k=%B2%E8"]
