"""Whole sites: the default seed behind a proxy, and real sites against an independent walk."""

import lzma
from collections import defaultdict
from urllib.parse import unquote

import pytest
import trustme

from tests.scripts.crawling import CRAWLER, HOST, crawl, on_host, walk
from tests.web import folder, page, redirect, serving, status

EECS, ECE, CSE = (f"https://{name}.engin.umich.edu" for name in ("eecs", "ece", "cse"))
OLD = "https://web.eecs.umich.edu"
LOOK_ALIKES = [
    "https://umich.edu/",
    "https://engin.umich.edu/",
    "https://xeecs.umich.edu/",
    "https://eecs.umich.edu.evil.test/",
    "https://eecs.umich.edu@evil.test/",
    "https://evil.test/eecs.umich.edu",
    "https://evil.test/?to=https://eecs.umich.edu",
]
UMICH = {
    f"{EECS}/": page("/people", "http://ece.engin.umich.edu", CSE, *LOOK_ALIKES, "/a.pdf", "/dead"),
    f"{EECS}/people": redirect("/people/"),
    f"{EECS}/people/": page("/", f"{OLD}/~prof/", "/login", "/report"),
    f"{EECS}/login": redirect("https://weblogin.umich.edu/"),
    f"{EECS}/report": status(200, "%PDF", "application/pdf"),
    f"{ECE}/": page(f"{CSE}/#top", "http://eecs.umich.edu", "mailto:ece@umich.edu"),
    f"{CSE}/": page(f"{EECS}/people/", ECE),
    f"{OLD}/~prof/": page("cv.PDF", "/%7Eprof", "https://eecs.umich.edu/"),
    "https://eecs.umich.edu/": redirect(EECS),
}
UMICH_PAGES = f"""\
http://eecs.engin.umich.edu
{EECS}/people
http://ece.engin.umich.edu
{CSE}
{OLD}/~prof/
"""
UMICH_LINKS = f"""\
http://eecs.engin.umich.edu {EECS}/people
http://eecs.engin.umich.edu http://ece.engin.umich.edu
http://eecs.engin.umich.edu {CSE}
{EECS}/people http://eecs.engin.umich.edu
{EECS}/people {OLD}/~prof/
http://ece.engin.umich.edu {CSE}
http://ece.engin.umich.edu http://eecs.engin.umich.edu
{CSE} {EECS}/people
{CSE} http://ece.engin.umich.edu
{OLD}/~prof/ http://eecs.engin.umich.edu
"""


def test_the_default_seed_behind_a_proxy(tmp_path):
    def site(url):
        return redirect("https" + url[4:]) if url.startswith("http:") else UMICH.get(url)

    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    seeds = CRAWLER.with_name("myseedURLs.txt").read_text()
    env = {"REQUESTS_CA_BUNDLE": str(tmp_path / "ca.pem")}
    run = crawl(tmp_path, site, seeds=seeds, limit=2000, env=env, authority=authority)
    assert (tmp_path / "crawler.output").read_bytes() == UMICH_PAGES.encode()
    assert (tmp_path / "links.output").read_bytes() == UMICH_LINKS.encode()
    contacted = {url.split("/")[2] for url, _, _ in run.server.log} | set(run.server.tunnels)
    assert contacted == {url.split("/")[2] for url in UMICH}
    assert not [url for url in run.server.requested if url.lower().endswith(".pdf")]


def umich_2017(data):
    """A site with the 2017 crawl's links. A page's fragments are merged into it."""

    def path(url):
        return url.removeprefix("http://eecs.umich.edu") or "/"

    def key(url):
        return unquote(url.partition("#")[0]).rstrip("/")

    listed = (data / "umich-2017/crawler.output").read_text().splitlines()
    hrefs = defaultdict(list, {key(path(url)): [] for url in listed})
    with lzma.open(data / "umich-2017/links.output.xz", "rt") as links:
        for source, target in map(str.split, links):
            hrefs[key(path(source))].append(path(target))
    pages = {name: page(*targets) for name, targets in hrefs.items()}
    return lambda url: pages.get(key(url))


@pytest.mark.parametrize(
    ("name", "at_least"),
    [("umich-2017", 1800), ("postgresql-doc-15", 1100), ("python3.11-doc", 500)],
)
def test_real_sites_match_an_independent_walk_at_any_speed(tmp_path, data, manuals, name, at_least):
    site = umich_2017(data) if name == "umich-2017" else folder(manuals / name / "html")
    with serving(on_host(site)) as server:
        pages, links = walk(HOST + "/", 2000, server.url)
    assert len(pages) > at_least
    files = set()
    for workers, latency in (1, 0.0005), (8, 0.005), (32, 0.02):
        run = crawl(tmp_path, site, "--workers", workers, limit=2000, latency=latency)
        assert run.pages == pages
        assert run.links == links
        files.add(tuple(file.read_bytes() for file in sorted(tmp_path.glob("*.output"))))
    assert len(files) == 1
