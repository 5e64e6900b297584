"""A crawl folder as a source."""

import os

import pytest

from crawlrank import Corpus
from crawlrank.corpus.coverage import crawl_lines
from crawlrank.errors import Failure
from crawlrank.warc.crawl_folder import Manifest
from tests import web
from tests.corpus.support import build_from, crawlrank, everything, pages, sheet, urls
from tests.crawl.support import run
from tests.scripts.crawling import HOST, lines
from tests.warcs import page, redirect, response, write_warc

H = "http://h.test/"
TODAY = "2025-06-01T10:00:00+00:00"


def crawl_folder(folder, *files, **manifest):
    (folder / "replaced").mkdir(parents=True)
    write_warc(folder / "replaced/pages.warc.gz", [page(H + "replaced")])
    for number, records in enumerate(files):
        write_warc(folder / f"crawl-{number:05}.warc.gz", records)
    (folder / "crawl.json").write_text(Manifest(TODAY, **manifest).encode())
    return folder


@pytest.mark.parametrize("form", ["{}/site", "{}/site/", "{}", "file://{}"])
def test_a_finished_crawl_gives_exactly_its_files(tmp_path, form):
    files = [page(H + "earlier")], [page(H)], [page(H + "later")]
    crawl_folder(tmp_path / "all/site", *files, files=["crawl-00001.warc.gz"], depths={H: 0})
    corpus, _ = build_from([form.format(tmp_path / "all")], tmp_path / "corpus")
    assert urls(pages(corpus)) == [H]
    assert crawl_lines(corpus.manifest) == [
        "The crawl in site ended 2025-06-01 10:00 UTC and was whole. "
        "A later run hasn't finished, and is left out."
    ]


def test_an_unfinished_crawl_gives_all_its_files_and_names_those_of_others(tmp_path):
    folder = crawl_folder(tmp_path / "site", [page(H, links=["a", "b"])], [page(H + "a")])
    write_warc(folder / "mine.warc", [page(H + "b")])
    corpus, [notice] = build_from([folder], tmp_path / "corpus")
    assert sorted(urls(pages(corpus))) == [H, H + "a"] and "mine.warc" in notice
    assert "hasn't finished" in crawl_lines(corpus.manifest)[0]
    assert corpus.manifest.unchecked == {"not in the archives": 1}


def test_a_lost_file_is_an_error_and_another_programs_manifest_is_none(tmp_path):
    folder = crawl_folder(tmp_path / "site", [page(H)], files=["crawl-00007.warc.gz"])
    with pytest.raises(Failure, match=r"crawl-00007\.warc\.gz is missing"):
        build_from([folder], tmp_path / "corpus")
    (folder / "replaced/crawl.json").write_text("[]")
    assert len(build_from([folder / "replaced"], tmp_path / "corpus")[0]) == 1


@pytest.mark.parametrize("files", [[], ["crawl-00000.warc.gz"]])
def test_a_later_check_of_another_spelling_never_displaces_a_page(tmp_path, files):
    checked = {"date": TODAY, "fields": {"WARC-Truncated": "unspecified"}}
    records = [page(H + name) for name in ("a/", "~b", "c/")]
    records += [response(H + "a", **checked), response(H + "%7Eb", **checked)]
    records.append(redirect(H + "c", "a/", **checked))
    corpus, _ = build_from([crawl_folder(tmp_path / "s", records, files=files)], tmp_path / "c")
    assert sorted(urls(pages(corpus))) == [H + "a/", H + "c/", H + "~b"]


def crawled(server, folder, *options):
    """The corpus of a crawl, and what the build said."""
    env = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
    done = crawlrank("crawl", server.url + "/", *options[:1], folder, *options[1:], env=env)
    assert done.returncode == 0, done.stderr
    said = crawlrank("build", folder, "-o", f"{folder}.corpus").stderr
    return Corpus(f"{folder}.corpus"), said


def test_a_refreshed_crawl_builds_the_corpus_of_a_fresh_one(tmp_path):
    site = {
        "/": web.page("a", "b", "same/", "same", "//out.test/", text="<img src=x.png>"),
        "/a": web.page("new", "deep", text="before"),
        "/b": web.page("a.pdf"),
        "/same/": web.page("/"),
        "/same": web.page("/"),
        "/deep": web.page("login"),
        "/orphan": web.page("/"),
    }

    def answer(path):
        is_login = path.startswith("/login")
        return web.redirect(f"/login?next={path}", 302) if is_login else site.get(path)

    with web.serving(answer) as server:
        site["/sitemap.xml"] = web.status(200, f"{server.url}/a\n{server.url}/orphan", "text/plain")
        crawled(server, tmp_path / "old", 99, "--sitemaps")
        site |= {"/a": web.page("new", "deep", text="after"), "/new": web.page(), "/b": None}
        refreshed, said = crawled(server, tmp_path / "old", 99, "--sitemaps")
        fresh, _ = crawled(server, tmp_path / "new", 99, "--sitemaps")
        cut, said_of_cut = crawled(server, tmp_path / "cut", 2)

    def short(rows, *columns):
        return {tuple(row[n].removeprefix(server.url) for n in columns) for row in rows}

    assert everything(refreshed) == everything(fresh)
    assert sheet(refreshed, "pages") == sheet(fresh, "pages")
    assert short(sheet(refreshed, "broken"), 0, 1, 3) == {
        ("/", "/b", "Not Found"),
        ("/", "/x.png", "Not Found"),
        ("/deep", "/login", "redirects for ever"),
    }
    assert short(sheet(refreshed, "pages"), 0, 3, 6) == {
        ("/", "0", "false"),
        ("/a", "1", "true"),
        ("/same/", "1", "false"),
        ("/new", "2", "false"),
        ("/deep", "2", "false"),
        ("/orphan", "", "true"),
    }
    assert "was whole" in said and "Unchecked 1: off-site" in said
    assert "stopped at MAX" in said_of_cut and list(cut.dead_ends) == []


@pytest.mark.parametrize(("options", "count"), [([], 9), (["--nofollow"], 5)])
def test_a_build_has_the_links_of_its_crawl(tmp_path, options, count):
    rels = "<a href=meta rel='ugc NOFOLLOW'></a><a href=header rel=nofollow></a><a href=header>"
    site = {
        "/": web.page("rel", "meta", "header", "end"),
        "/rel": web.page(text=rels),
        "/meta": web.page("end", text="<meta name=robots content=nofollow>"),
        "/header": web.status(200, "<a href=end>", X_Robots_Tag="nofollow", Refresh="9; url=rel"),
        "/end": web.page(),
    }
    run(tmp_path, site, *options)
    corpus, _ = build_from([tmp_path / "dir"], tmp_path / "corpus")
    built = [f"{p.url} {corpus.page(n).url}" for p in pages(corpus) for n in p.links_out]
    crawled = lines(tmp_path / "dir/links.output")
    assert sorted(link.replace(HOST, "") for link in built) == sorted(crawled)
    assert len(built) == count
