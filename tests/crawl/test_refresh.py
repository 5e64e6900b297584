"""The same command on a finished crawl asks the site again."""

import hashlib
import os
import shutil
import sys
import time

import pytest
from warcio.archiveiterator import ArchiveIterator

from tests import warm
from tests.crawl.support import (
    bodies,
    finish,
    listed,
    manifest,
    outputs,
    records,
    run,
    start,
    statuses,
)
from tests.scripts.crawling import CRAWLER, HOST, on_host
from tests.web import after, page, redirect, reset, robots, serving, status, wait_for


def validated(html, header="ETag"):
    """A page that gives 304 to one who has it."""
    value = hashlib.md5(html.encode()).hexdigest()
    condition = {"ETag": "If-None-Match", "Last_Modified": "If-Modified-Since"}[header]

    def reply(handler):
        is_same = handler.headers[condition] == value
        is_sent = not is_same and handler.command == "GET"
        handler.server.sent = getattr(handler.server, "sent", 0) + is_sent
        (status(304) if is_same else status(200, html, **{header: value}))(handler)

    return reply


BEFORE = {
    "/": validated("<a href=a></a><a href=b></a><a href=c></a><a href=old></a><img src=i.png>"),
    "/a": validated("<p>one"),
    "/b": validated("<p>two <a href=d>", "Last_Modified"),
    "/c": page(text="no validators"),
    "/d": validated("<p>doomed"),
    "/old": redirect("/moved"),
    "/moved": validated("<p>moved"),
}
AFTER = BEFORE | {"/a": validated("<p>edited <a href=new>"), "/new": page(text="new"), "/d": None}


def state(folder):
    found = manifest(folder)
    del found["date"], found["files"]
    return outputs(folder), bodies(folder), statuses(folder), found


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("before")
    run(folder, BEFORE)
    return folder


@pytest.fixture
def folder(crawled, tmp_path):
    return shutil.copytree(crawled, tmp_path / "copy")


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    folder = tmp_path_factory.mktemp("after")
    run(folder, AFTER)
    return state(folder)


def test_a_refresh_equals_a_fresh_crawl_and_says_what_changed(folder, fresh):
    server = run(folder, AFTER)
    assert state(folder) == fresh
    assert server.sent == 1
    assert len(list(records(folder, "revisit"))) == 4
    assert server.stderr.endswith(
        f"1 new, 1 changed, 1 gone\nnew: {HOST}/new\nchanged: {HOST}/a\ngone: {HOST}/d\n"
    )


@pytest.mark.parametrize("is_304_dated", [False, True])
def test_a_file_put_back_to_an_older_one_is_seen(tmp_path, is_304_dated):
    def dated(text, day):
        date = f"Mon, 0{day} Jan 2024 00:00:00 GMT"

        def reply(handler):
            if handler.headers.get("If-Modified-Since", "") >= date:
                status(304, **({"Last_Modified": date} if is_304_dated else {}))(handler)
            else:
                status(200, text, Last_Modified=date)(handler)

        return {"/": reply}

    run(tmp_path, dated("<p>newer", 8))
    assert "0 changed" in run(tmp_path, dated("<p>not sent", 8)).stderr
    assert "1 changed" in run(tmp_path, dated("<p>older", 1)).stderr
    assert bodies(tmp_path) == {"/": b"<p>older"}


def test_a_smaller_max_does_not_call_pages_gone(folder):
    stderr = run(folder, BEFORE, limit=5).stderr
    assert stderr.endswith(f"0 changed, 1 gone or beyond MAX\ngone or beyond MAX: {HOST}/d\n")


def test_the_folder_does_not_grow_and_keeps_the_copies_last_dropped(folder):
    sizes = []
    for site in AFTER, BEFORE, AFTER, AFTER:
        run(folder, site)
        sizes.append(sum(file.stat().st_size for file in folder.rglob("*.gz")))
    assert max(sizes) < 1.1 * sizes[0]
    shutil.move(folder / "dir/replaced", folder / "other/dir")
    assert bodies(folder / "other") == {"/a": b"<p>one", "/d": b"<p>doomed"}


@pytest.mark.parametrize("failure", [reset, status(500)])
def test_a_temporary_failure_keeps_the_earlier_copy(folder, crawled, failure):
    server = run(folder, BEFORE | {"/b": failure, "/moved": failure})
    assert state(folder)[:3] == state(crawled)[:3]
    assert "unchecked 2: an earlier copy stands in" in server.stderr
    assert "kept 2 of the earlier copies" in server.stderr
    assert "0 new, 0 changed, 0 gone" in server.stderr
    assert run(folder, BEFORE).stderr.count("unchecked") == 0


@pytest.mark.parametrize("site", [lambda _: reset, {}])
def test_a_site_that_is_down_or_emptied_costs_nothing(folder, crawled, site):
    run(folder, site, expected=1)
    assert (outputs(folder), manifest(folder)) == (outputs(crawled), manifest(crawled))
    assert bodies(folder) == bodies(crawled)


def test_the_folder_holds_only_the_latest_commands_pages(folder):
    run(folder, BEFORE, "--exclude", "/b")
    assert set(bodies(folder)) == {"/", "/a", "/c", "/moved"}
    banning = BEFORE | {"/robots.txt": robots("User-agent: *\nDisallow: /a")}
    run(folder, banning, "--ignore-robots", limit=3)
    run(folder, banning)
    assert "/a" not in listed(folder) + list(bodies(folder))


def test_a_failed_refresh_is_not_taken_up(folder, fresh):
    run(folder, BEFORE | {"/sitemap.xml": status(502)}, "--sitemaps", expected=1)
    run(folder, AFTER)
    assert state(folder) == fresh


@pytest.mark.parametrize(("hours", "is_resumed"), [(0, True), (24, False)])
def test_a_cut_refresh_is_resumed_only_while_it_is_fresh(folder, hours, is_resumed):
    with serving(on_host(BEFORE | {"/i.png": after(999, reset)})) as server:
        process = start(folder, server, 99, "--timeout", "999")
        wait_for(lambda: HOST + "/i.png" in server.requested)
        process.kill()
        finish(process, -9)
    for file in folder.glob("dir/*.gz"):
        os.utime(file, (time.time() - 3600 * hours,) * 2)
    server = run(folder, BEFORE)
    assert ("resuming" in server.stderr, "/a" not in server.paths) == (is_resumed, is_resumed)


def test_a_changed_robots_header_is_a_change(tmp_path):
    def site(**headers):
        replies = {None: status(200, "<p>", ETag="1", **headers), "1": status(304, **headers)}
        return {"/": lambda handler: replies[handler.headers["If-None-Match"]](handler)}

    run(tmp_path, site())
    hidden = site(X_Robots_Tag="noindex")
    changes = ["1 changed" in run(tmp_path, now).stderr for now in (hidden, hidden, site())]
    assert changes == [True, False, True]


def test_a_private_archive_stays_private(folder):
    (folder / "dir/crawl-00000.warc.gz").chmod(0o600)
    run(folder, AFTER)
    assert [file.stat().st_mode & 0o777 for file in folder.rglob("*.gz")] == [0o600] * 2


def test_a_visit_that_outlasts_the_crawl_changes_nothing(tmp_path):
    """/b/ is begun early, and is no longer needed once /a has led to /b."""
    site = {"/": page("a", "b/"), "/a": redirect("/b"), "/b": page(), "/b/": after(2, page())}
    run(tmp_path, site, "--pages-only")
    assert [file.name for file in tmp_path.glob("dir/*.gz")] == manifest(tmp_path)["files"]
    assert statuses(tmp_path) == {"/": 200, "/a": 301, "/b": 200}


KILLED_AT = """if True:
    import os, sys
    from crawlrank import cli
    left = int(sys.argv.pop(1))

    def count(event, arguments):
        global left
        is_write = event == "open" and "dir/" in str(arguments[0]) and arguments[2] & os.O_CREAT
        if is_write or event in ("os.rename", "os.remove"):
            left -= 1
            if left < 0:
                os.kill(os.getpid(), 9)

    sys.addaudithook(count)
    sys.exit(cli.main())
"""


def test_a_kill_at_any_step_of_a_refresh_loses_nothing(crawled, fresh, tmp_path):
    """Each run is killed a step later than the last, and then the folder is refreshed."""
    for steps in range(99):
        folder = shutil.copytree(crawled, tmp_path / str(steps))
        with serving(on_host(AFTER)) as server:
            command = [
                sys.executable,
                "-c",
                KILLED_AT,
                str(steps),
                "crawl",
                HOST + "/",
                "99",
                "dir",
            ]
            env = server.as_proxy(PYTHONPATH=str(CRAWLER.parent))
            if warm.run([*command, "-q"], cwd=folder, env=env).returncode == 0:
                break
        whole = shutil.copytree(folder, tmp_path / f"{steps}.whole")
        for file in whole.glob("dir/*.gz"):
            if file.name not in manifest(whole)["files"]:
                file.unlink()
        assert bodies(whole) in (bodies(crawled), fresh[1])
        if steps % 3 == 0:
            run(folder, AFTER)
            assert state(folder) == fresh
    assert 10 < steps < 98


def test_pages_that_have_gone_stay_set_aside_through_later_refreshes(tmp_path):
    run(tmp_path, {"/": page("a", "b"), "/a": page(), "/b": page()})
    for notice in "soon", "later":
        run(tmp_path, {"/": status(200, f"<p>back {notice}", "text/html")})
    with (tmp_path / "dir/replaced/pages.warc.gz").open("rb") as file:
        replies = ArchiveIterator(file, check_digests="raise")
        urls = [one.rec_headers["WARC-Target-URI"] for one in replies if one.rec_type == "response"]
    assert sorted(urls) == [HOST + "/", HOST + "/a", HOST + "/b"]


def test_a_data_set_that_no_crawl_wrote_is_not_replaced(tmp_path):
    (tmp_path / "dir").mkdir()
    (tmp_path / "dir/transition").write_text("mine")
    server = run(tmp_path, {"/": page()}, expected=1)
    assert "transition is not from `crawlrank crawl`" in server.stderr
    assert ((tmp_path / "dir/transition").read_text(), server.paths) == ("mine", [])
