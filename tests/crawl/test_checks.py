"""What `crawlrank crawl` checks after its pages, and what it leaves unchecked."""

from tests.crawl.support import listed, manifest, outputs, run, statuses
from tests.running import on_terminal
from tests.web import page, redirect, reset, robots, serving, status, trickle

FILE = status(200, "data", "application/octet-stream")
EMBEDS = """<link rel=stylesheet href=a.css><link rel=preconnect href=/no><script src=a.js></script>
    <img src=a.png srcset="b.png 2x,c,d.png 3x, e.png"><iframe src=frame></iframe>
    <video poster=p.jpg><source src=v.mp4></video><object data=o.svg></object><img src="data:,">"""
EMBEDDED = "/a.css /a.js /a.png /b.png /c,d.png /e.png /frame /p.jpg /v.mp4 /o.svg"


def test_documents_embeds_and_other_spellings_are_checked_once(tmp_path):
    site = {"/": page("guide/", "guide", "a.pdf", "b.pdf", "go", text=EMBEDS), "/a.pdf": FILE}
    site |= {"/guide/": page("/a.pdf"), "/go": redirect("/c.pdf"), "/frame": page("/deeper")}
    server = run(tmp_path, site)
    expected = dict.fromkeys([*EMBEDDED.split(), "/guide", "/b.pdf", "/c.pdf"], 404)
    expected |= dict.fromkeys(["/", "/guide/", "/a.pdf", "/frame"], 200) | {"/go": 301}
    assert statuses(tmp_path) == expected
    assert server.paths.count("/a.pdf") == 1
    assert "checked 14 more: 12 failed" in server.stderr
    assert manifest(tmp_path)["unchecked"] == {}

    checked = outputs(tmp_path)
    server = run(tmp_path, site, "--pages-only")
    assert server.paths == ["/", "/go", "/guide/"]
    assert outputs(tmp_path) == checked
    assert "unchecked 14: --pages-only" in server.stderr


def test_links_beyond_max_are_checked_but_are_no_pages(tmp_path):
    run(tmp_path, {"/": page("a", "gone"), "/a": page("b")}, limit=1)
    assert (listed(tmp_path), statuses(tmp_path)) == (["/"], {"/": 200, "/a": 200, "/gone": 404})
    assert manifest(tmp_path)["stopped_at_max"]


def test_a_failed_head_is_not_believed_and_no_body_is_downloaded(tmp_path):
    endless = trickle(b"HTTP/1.1 200 OK\r\nContent-Length: 99999\r\n\r\n", b"x" * 99999)

    def shy_of_head(failure):
        return lambda handler: (failure if handler.command == "HEAD" else endless)(handler)

    site = {f"/{n}.pdf": shy_of_head(failure) for n, failure in enumerate([status(405), reset])}
    run(tmp_path, site | {"/": page(*site)}, "--timeout", "999")
    assert set(statuses(tmp_path).values()) == {200}


def test_what_may_not_be_asked_for_is_counted_with_the_reason(tmp_path):
    site = {"/": page("secret/a", "secret/b.pdf", "x.pdf", "http://b.test/", "go", "busy.pdf")}
    site |= {"/go": redirect("http://c.test/"), "/busy.pdf": status(429)}
    site["/robots.txt"] = robots("User-agent: *\nDisallow: /secret")
    server = run(tmp_path, site, "--exclude", "x.pdf")
    assert set(server.paths) == {"/", "/go", "/busy.pdf"}
    assert {
        reason.partition(";")[0]: n for reason, n in manifest(tmp_path)["unchecked"].items()
    } == {
        "disallowed by robots.txt": 2,
        "off-site": 2,
        "excluded by --exclude": 1,
        "HTTP 429": 1,
    }


def test_external_links(tmp_path):
    others = {
        "http://b.test/": page("deeper"),
        "http://b.test/shy": status(403),
        "http://c.test/robots.txt": robots("User-agent: *\nDisallow: /"),
        "http://dead.test/robots.txt": reset,
        "http://sick.test/robots.txt": status(500),
    }
    links = [f"http://{rest}" for rest in ["b.test/", "b.test/gone", "b.test/shy", "c.test/"]]
    links += ["http://dead.test/", "http://sick.test/", "http://127.0.0.2/"]
    server = run(tmp_path, others | {"/": page(*links)}, "--external")
    found = statuses(tmp_path)
    assert "no reply" in found.pop("http://dead.test/")
    assert found == {"/": 200, "http://b.test/": 200, "http://b.test/gone": 404}
    assert sum(manifest(tmp_path)["unchecked"].values()) == 4
    assert not [url for url, _, _ in server.log if "127.0.0.2" in url]
    assert listed(tmp_path) == ["/"]


def test_endless_redirects_are_a_failure(tmp_path):
    def site(path):
        if path.startswith("/login"):
            return redirect(f"/login?next={len(path) * 'x'}")
        return {"/": page("login", "loop"), "/loop": redirect("/loop")}.get(path)

    run(tmp_path, site)
    assert list(statuses(tmp_path).values()).count("too many redirects") == 1
    assert statuses(tmp_path)["/loop"] == 301
    assert manifest(tmp_path)["unchecked"] == {}


def test_an_outage_during_the_checks_breaks_no_link(tmp_path):
    once_each = {"/": page("a.pdf"), "/robots.txt": status(404)}
    assert "outage" in run(tmp_path, lambda path: once_each.pop(path, reset), expected=1).stderr
    assert listed(tmp_path) == []
    assert run(tmp_path, {"/": page("a.pdf"), "/a.pdf": FILE}).paths == ["/a.pdf"]
    assert statuses(tmp_path) == {"/": 200, "/a.pdf": 200}


def test_a_terminal_shows_each_steps_progress(tmp_path):
    with serving({"/": page("a", "b.pdf"), "/a": page()}) as server:
        shown = on_terminal("crawl", server.url, "2", str(tmp_path))
        assert on_terminal("crawl", server.url, "2", str(tmp_path), "-q") == ""
    assert all(text in shown for text in ("2/2 pages", " pages/s", "1/1 URLs"))
