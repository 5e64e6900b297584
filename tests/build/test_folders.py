"""A folder of HTML as a source."""

import pytest

from crawlrank.build import parse
from crawlrank.engines.pool import Pool
from crawlrank.errors import Failure
from tests.corpus.support import (
    TINY,
    assert_refused,
    build_from,
    corpus_of,
    crawlrank,
    edges,
    everything,
    pages,
    problems,
    urls,
)
from tests.warcs import page, response

BASE = "https://h.test/v1/"


def folder_of(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


@pytest.mark.parametrize(
    ("href", "name"),
    [
        ("docs/index.html", "docs/index.html"),
        ("docs/", "docs/index.html"),
        ("/v1/docs", "docs/index.html"),
        ("http://h.test/v1/docs/?from=x#top", "docs/index.html"),
        ("about", "about.html"),
        ("about.html?highlight=x", "about.html"),
        ("/v1", "index.html"),
        ("./", "index.html"),
        ("thé vert%23.HTM", "th%C3%A9%20vert%23.HTM"),
    ],
)
def test_a_link_leads_where_a_web_server_would_take_it(tmp_path, href, name):
    files = dict.fromkeys(["index.html", "docs/index.html", "about.html", "thé vert#.HTM"], "")
    folder_of(tmp_path / "site", files | {"start.html": f'<a href="{href}">there</a>'})
    corpus, notices = build_from([tmp_path / "site"], tmp_path / "corpus", base_url=BASE[:-1])
    assert (len(corpus), edges(corpus)) == (5, {(BASE + "start.html", BASE + name)})
    assert corpus.find(BASE + "docs/").url == BASE + "docs/index.html"
    assert notices == problems(corpus, "broken") == problems(corpus, "redirects") == []


def test_a_link_to_no_file_is_broken(tmp_path):
    hrefs = ["gone.html", "here.pdf", "%00", "..%2fsecret.html", "/outside", "//other.test/v1/x"]
    html = "".join(f'<a href="{href}">x</a>' for href in hrefs)
    folder_of(tmp_path, {"site/a.html": html, "site/here.pdf": "", "secret.html": ""})
    corpus, _ = build_from([tmp_path / "site"], tmp_path / "corpus", base_url=BASE)
    assert problems(corpus, "broken") == [
        (BASE + name, 404, "", [BASE + "a.html"])
        for name in ("%00", "..%2fsecret.html", "gone.html")
    ]


def test_hidden_files_and_bad_links_are_passed_over(tmp_path):
    files = {"a.html": b"<meta charset=latin1>caf\xe9", ".git/b.html": "", "c.txt": "", "d/e": ""}
    site = folder_of(tmp_path / "site", files)
    (site / "d/circle").symlink_to(site)
    (site / "dangling.html").symlink_to("nowhere")
    corpus, _ = build_from([site], tmp_path / "corpus", base_url=BASE)
    assert urls(pages(corpus)) == urls(corpus.search("café")) == [BASE + "a.html"]


def test_a_folder_gives_the_corpus_of_its_archive(manuals, tmp_path):
    paths = sorted((manuals / "postgresql-doc-15/html").glob("tutorial*.html"))
    files = {path.name: path.read_bytes() for path in paths}
    archived = corpus_of(tmp_path, [response(BASE + name, body) for name, body in files.items()])
    site = folder_of(tmp_path / "site", files)
    read, _ = build_from([site], tmp_path / "read", Pool(2), capacity=100 * TINY, base_url=BASE)
    assert everything(read)[:2] == everything(archived)[:2]


def test_the_command_needs_the_folders_address_and_counts_noindex(tmp_path):
    site = folder_of(tmp_path / "site", {"a.html": "<meta name=robots content=noindex>heron"})
    command = ["build", site, "-o", tmp_path / "corpus"]
    assert_refused(crawlrank(*command), 2, "--base-url")
    assert_refused(crawlrank(*command, "--base-url", "h.test"), 2, "https://example.org/docs/")
    assert "noindex, and so are never hits: 1;" in crawlrank(*command, "--base-url", BASE).stderr
    assert "noindex" not in crawlrank(*command, "--base-url", BASE, "--index-all").stderr
    assert crawlrank("search", command[-1], "heron").stdout == f"{BASE}a.html 1\n"


def test_too_many_pages_are_refused_before_the_rest_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(parse, "MAX_PAGES", 5)
    with pytest.raises(Failure, match="more than 5 pages"):
        corpus_of(tmp_path, [page(f"{BASE}{n}") for n in range(100)], capacity=TINY)
    assert len(list(tmp_path.glob("corpus.partial/*/*.parquet"))) < 20
    site = folder_of(tmp_path / "site", {f"{n}.html": "" for n in range(6)})
    with pytest.raises(Failure, match="more than 5 pages"):
        build_from([site], tmp_path / "other", base_url=BASE)
    assert not (tmp_path / "other.partial").exists()


def test_a_link_to_a_hidden_file_is_broken_only_if_it_is_missing(tmp_path):
    (tmp_path / "site/.well-known").mkdir(parents=True)
    (tmp_path / "site/.well-known/x").write_text("here")
    (tmp_path / "site/a.html").write_text("<a href=.well-known/x></a><a href=.well-known/y></a>")
    corpus, _ = build_from([tmp_path / "site"], tmp_path / "corpus", base_url=BASE)
    assert [url for url, *_ in problems(corpus, "broken")] == [BASE + ".well-known/y"]
