"""--include, --nofollow and --sitemaps."""

import gzip

import pytest

from crawlrank.crawl.sitemaps import BadSitemap, parse_sitemap
from tests.crawl.support import listed, manifest, run
from tests.scripts.crawling import HOST
from tests.web import page, redirect, robots, status


def sitemap(*paths, root="urlset", item="url"):
    items = "".join(f"<{item}><loc>\n{HOST}{path}</loc></{item}>" for path in paths)
    space = "http://www.sitemaps.org/schemas/sitemap/0.9"
    return f'\n<?xml version="1.0"?><{root} xmlns="{space}">{items}</{root}>'.encode()


def test_include_keeps_to_part_of_a_site(tmp_path):
    site = dict.fromkeys(["/", "/docs/a", "/api/b", "/blog"], page("/docs/a", "/blog", "/api/b"))
    run(tmp_path, site, "--include", "/docs/", "--include", "/api/")
    assert listed(tmp_path) == ["/", "/docs/a", "/api/b"]


def test_include_spares_a_seeds_redirects(tmp_path):
    site = {"/": redirect("/en/"), "/en/": page("docs/a", "blog"), "/en/docs/a": page()}
    run(tmp_path, site, "--include", "/docs/")
    assert listed(tmp_path) == ["/", "/en/docs/a"]


def test_nofollow_by_rel_meta_and_header(tmp_path):
    rels = '<a href=no rel="ugc NOFOLLOW"></a><a href=both rel=nofollow></a>'
    site = {
        "/": page("meta", "header", "other", "both", text=rels),
        "/meta": page("no2", text="<meta name=robots content='noindex, nofollow'>"),
        "/header": status(200, "<a href=no3>", X_Robots_Tag="none"),
        "/other": status(200, "<a href=yes>", X_Robots_Tag="googlebot: nofollow"),
    } | dict.fromkeys(["/both", "/yes", "/no", "/no2", "/no3"], page())
    server = run(tmp_path, site, "--nofollow")
    assert listed(tmp_path) == ["/", "/both", "/meta", "/header", "/other", "/yes"]
    assert server.paths == sorted(listed(tmp_path))
    assert manifest(tmp_path)["unchecked"] == {"nofollow": 3}
    run(tmp_path, site)
    assert len(listed(tmp_path)) == 9


def test_sitemaps_pages_come_after_the_linked_ones(tmp_path):
    site = {
        "/robots.txt": robots("SITEMAP: /index.xml\nSitemap: http://cdn.test/list.txt"),
        "/index.xml": status(
            200, sitemap("/a.xml.gz", "/index.xml", root="sitemapindex", item="sitemap")
        ),
        "/a.xml.gz": status(200, gzip.compress(sitemap("/orphan", "/a/", "/gone", "/x.pdf"))),
        "http://cdn.test/list.txt": status(200, f"{HOST}/old\nhttp://other.test/"),
        "/": page("a"),
        "/a": page("b"),
        "/old": redirect("/b"),
        "/orphan": page("child", "a"),
    } | dict.fromkeys(["/b", "/child"], page())
    run(tmp_path, site, "--sitemaps")
    found = manifest(tmp_path)
    assert found["depths"] == {"/": 0, "/a": 1, "/b": 2, "/orphan": None, "/child": None}
    assert list(found["depths"]) == listed(tmp_path)
    assert (found["in_sitemap"], found["stopped_at_max"]) == (["/a", "/b", "/orphan"], False)
    run(tmp_path, site, "--sitemaps", limit=3)
    assert manifest(tmp_path)["stopped_at_max"]


def test_the_usual_sitemap_is_tried_and_its_absence_is_told(tmp_path):
    site = {"/": page(), "/a": page()}
    assert "sitemap.xml: HTTP 404" in run(tmp_path, site, "--sitemaps", "-q").stderr
    assert manifest(tmp_path)["in_sitemap"] is None
    run(tmp_path, site | {"/sitemap.xml": status(200, sitemap("/a"))}, "--sitemaps")
    run(tmp_path, site | {"/sitemap.xml": status(502)}, "--sitemaps", expected=1)
    run(tmp_path, site | {"/robots.txt": status(502)}, "--sitemaps", "--ignore-robots", expected=1)
    assert listed(tmp_path) == ["/", "/a"]


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"<html></html>",
        sitemap("/a")[:-9],
        b"\x1f\x8b\x08 not gzip",
        gzip.compress(bytes(51 * 2**20), 1, mtime=0),
        f'<!DOCTYPE urlset [<!ENTITY e0 "ha">{LAUGHS}]><urlset>&e12;</urlset>'.encode(),
    ],
    ids=lambda body: ascii(body[:20]),
)
def test_bad_sitemaps(body):
    with pytest.raises(BadSitemap):
        parse_sitemap(body)
