"""The link report on the site."""

import pytest

from tests.build.test_crawls import H, crawl_folder
from tests.corpus.support import ROOT, build_from, crawlrank
from tests.serve.support import every_page, serving, texts
from tests.warcs import page, redirect, response

GONE = [f"{H}gone/{number:02}" for number in range(12)]
DEPTHS = {H: 0, H + "a": 1, H + "cut": 1, H + "deep": 14, H + "orphan": None}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    records = [
        page(H, links=["a", "cut", *GONE]),
        response(H + "a", "<a href=lost>Our <b>&lt;paper&gt;</b></a><a href=deep></a>"),
        page(H + "cut", links=["beyond"]),
        page(H + "deep"),
        page(H + "orphan", links=[H]),
        redirect(H + "lost", "moved"),
        redirect(H + "moved", GONE[0]),
        *(response(url, status=404) for url in GONE),
    ]
    manifest = {"files": ["crawl-00000.warc.gz"], "stopped_at_max": True, "depths": DEPTHS}
    manifest |= {"in_sitemap": [H + "orphan"], "unchecked": {"off-site": 1200, "<nofollow>": 3}}
    return build_from([crawl_folder(folder / "site", records, **manifest)], folder / "corpus")[0]


@pytest.fixture(scope="module")
def report(built):
    with serving(built.location) as site:
        yield site


@pytest.mark.parametrize("path", ["/overview", "/broken", "/redirects"])
def test_each_list_says_when_the_crawl_ran_and_what_it_left_out(report, path):
    assert texts(report.soup(path), "#coverage :is(p, dt, dd)") == [
        "The crawl in site ended 2025-06-01 10:00 UTC and stopped at MAX, so pages are missing.",
        *["1,203 links went unchecked", "1,200", "off-site", "3", "<nofollow>"],
    ]


def test_the_overview_has_orphans_depths_and_true_dead_ends(report):
    soup = report.soup("/overview")
    assert texts(soup, "#orphans .url") == texts(report.soup("/orphans"), ".url") == [H + "orphan"]
    assert texts(soup, "#dead-ends .url") == [H + "deep"]
    assert "Not counted: 1 page" in soup.select_one("#dead-ends").text
    levels = dict(zip(texts(soup, "#depths a"), texts(soup, "#depths td.number"), strict=True))
    filled = {name: count for name, count in levels.items() if count != "0"}
    assert filled == {"Start": "1", "1 click": "2", "10+ clicks": "1", "Orphans": "1"}
    lists = [texts(report.soup(link["href"]), ".url") for link in soup.select("#depths a")]
    assert [str(len(urls)) for urls in lists] == list(levels.values())


def test_a_page_lists_its_own_problems_and_its_depth(report):
    soup = report.soup("/page", url=H + "a")
    facts = ["1 click from the start", "Not in the sitemap", "1 broken link", "1 redirect"]
    assert texts(soup, ".facts > *") == facts
    chain = [H + "lost", f"2 redirects to {GONE[0]}", "Our <paper>"]
    assert texts(soup, "#broken li :is(span, p)") == ["404 Not Found", *chain]
    assert texts(soup, "#redirects .status") == ["301 Moved Permanently", "Ends in 404"]
    soups = every_page(report, "/page", "#broken", url=H)
    assert [url for soup in soups for url in texts(soup, "#broken .target")] == GONE
    assert "dead end" not in report.soup("/page", url=H + "cut").select_one("#out").text


def test_the_downloads_are_the_exports(report, built, tmp_path):
    paths = [link["href"] for link in report.soup("/overview").select("#downloads a")]
    assert len(paths) == 5
    for path in paths:
        crawlrank("export", built.location, path[1:-4], "--csv", "-o", tmp_path / "file")
        reply = report.get(path)
        assert reply.content == (tmp_path / "file").read_bytes()
        assert reply.headers["Content-Type"] == "text/csv; charset=utf-8"


def test_a_corpus_of_version_1_says_what_needs_a_rebuild():
    with serving(ROOT / "tests/released/1/corpus") as site:
        for path in "/overview", "/broken", "/redirects":
            assert "build it again" in site.soup(path).select_one("#coverage").text
        assert H + "gone" in texts(site.soup("/page", url=H), "#broken .target")
        assert texts(site.soup("/depth"), ".url") == texts(site.soup("/orphans"), ".url") == []
