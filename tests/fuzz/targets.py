"""Each of our parsers, with good inputs to start from and what must hold of any input."""

import gzip
import io
import tempfile
import zipfile
from contextlib import suppress
from functools import cache, partial
from unittest.mock import patch

import crawler
import pagerank
from crawlrank.build.parse import parse_all
from crawlrank.build.report import notices
from crawlrank.build.sources import pieces_in, sources_of
from crawlrank.crawl import sitemaps
from crawlrank.engines.pool import Pool
from crawlrank.errors import Failure
from crawlrank.graph.dataset.ranks import rank_dataset
from crawlrank.graph.dataset.reader import read_dataset
from crawlrank.warc.compression import zstd
from crawlrank.warc.writing import digest
from tests import warcs
from tests.corpus.support import corpus_of
from tests.fuzz.fuzzer import Target

SITE = "http://a.test/"

ROBOTS = [
    b"User-agent: *\nDisallow: /a*b$\nAllow: /a/%7Eb?c=[d]\nCrawl-delay: 1.5 # slow\n",
    b"\xef\xbb\xbfuser-agent: crawlrank/2\r\nUser-agent: x\r\ndisallow: /*.php\r\nSitemap: /s.xml",
]


def read_robots(data, _):
    robots = crawler.parse_robots(data)
    assert robots.allows(SITE + "robots.txt")
    assert all(delay >= 0 for delay in robots.delays)
    for path in "", "a/~b?c=[d]", "a" * 2000, "ab/" * 600:
        robots.allows(SITE + path)
    sitemaps.SITEMAP_LINE.findall(data)


SITEMAPS = [
    b'<?xml version="1.0" encoding="UTF-8"?><urlset xmlns="http://www.sitemaps.org/schemas/'
    b'sitemap/0.9"><url><loc>http://a.test:80/a/../b?c&amp;d</loc></url></urlset>',
    b'<!DOCTYPE x [<!ENTITY a "http://[::1]/"><!ENTITY b "&a;&a;">]><sitemapindex><sitemap>'
    b"<loc><![CDATA[//u:p@b.test/]]>&b;</loc></sitemap></sitemapindex>",
    "http://a.test/é\r\nhttps://bücher.test/%7e#x\n".encode(),
    gzip.compress(b"<urlset><url><loc>/a</loc></url></urlset>", mtime=0),
]


def read_sitemap(data, _):
    with suppress(sitemaps.BadSitemap):
        pages, others = sitemaps.parse_sitemap(data)
        for url in sitemaps.resolved(pages + others, SITE):
            assert url.isascii()
            assert url.startswith(("http://", "https://"))
            assert url.split() == [url]


PAGES = {name: number for number, name in enumerate([SITE, SITE + "b,c", SITE + "d e", "7"])}
LINKS = [
    b"http://a.test/ http://a.test/b,c\nhttp://a.test/ http://b.test/\n7\t7\n",
    b'source,target\r\n"http://a.test/b,c",http://a.test/d e,,\r\n7;7\r\n7 -> 7\r\n',
    b"('http://a.test/', u'http://a.test/d e'),\n[7 7]\n# a note\n",
    "7 http://a.test/\n".encode("utf-16"),
]
DATASETS = [
    b"0\thttp://a.test/\n1\thttp://a.test/b\n\f0\t1,0\n1\t\n\f0\t1\n1\t0.5e1\n",
    b'\xef\xbb\xbfid url\r\na "http://a.test/"\r\nb x\r\n\fa "b, a"\r\nb\r\n\fa 1\r\n\r\nb 2',
]


def read_link_files(data, folder):
    """Form feeds part the three files of a data set. Anything else is a file for pagerank.py."""
    if data.count(b"\f") == 2:
        for name, part in zip(["keyvalue", "transition", "pr0"], data.split(b"\f"), strict=True):
            (folder / name).write_bytes(part)
        with suppress(Failure):
            ranked = rank_dataset(Pool(1), read_dataset(str(folder)), 2, 0.85, True)
            assert all(score >= 0 for _, _, score in ranked.rows())
        return
    (path := folder / "links").write_bytes(data)
    with suppress(pagerank.Failure), patch.object(pagerank, "say"):
        sources, targets, _ = pagerank.read_links(str(path), PAGES)
        assert {*sources.tolist(), *targets.tolist()} <= set(PAGES.values())
    with suppress(pagerank.Failure):
        pagerank.read_pages(str(path))


TEXTS = ["the grey heron wades", "C++ and os.path.join", "北京的茶 sécurité", "herons of Straße 1"]
QUERIES = [
    b'"grey heron" OR herons -wades the',
    b'C++ os.path -"of the" --force heorn wad',
    "「北京的茶」 securite STRASSE OR 茶 http://a.test/1".encode(),
]


@cache
def corpus_in(folder):
    pages = [warcs.page(f"{SITE}{n}", text, ["0"], text[:6]) for n, text in enumerate(TEXTS)]
    return corpus_of(folder, pages)


def read_query(data, folder):
    """A command line gives bytes that aren't UTF-8 as surrogates."""
    corpus, query = corpus_in(folder), data.decode(errors="surrogateescape")
    with suppress(Failure):
        for order in "rank", "match":
            hits = corpus.search(query, order=order)
            assert len({hit.as_json()["url"] for hit in hits}) == len(hits)
    corpus.find(query)


BODY = b"<title>A</title><base href=/b/><p>Some <b>words<a href='c?d#e'>here</a><img srcset='f 2x'>"
CHUNKS = b"5\r\n<p>ab\r\n3;x\r\ncde\r\n0\r\n\r\n"
WARC_RECORDS = [
    warcs.response(SITE, BODY, ip="192.0.2.1", fields={"WARC-Payload-Digest": digest(BODY)}),
    warcs.response(SITE + "a", CHUNKS, headers={"Transfer-Encoding": "chunked", "Link": "</>"}),
    warcs.response(SITE + "b", gzip.compress(BODY, mtime=0), headers={"Content-Encoding": "gzip"}),
    warcs.response(SITE + "c", BODY, headers={"Content-Type": "text/html; charset=gb2312"}),
    warcs.redirect(SITE + "d", "../e"),
    warcs.revisit(SITE + "f", fields={"WARC-Payload-Digest": digest(BODY)}),
    warcs.no_reply(SITE + "g", "timed out"),
]
ARC_RECORDS = [warcs.ARC_HEAD, *(warcs.arc_record(f"{SITE}{n} x", "text") for n in range(3))]


def packings(records):
    """Plain; with each record compressed; compressed whole; and in a WACZ."""
    plain, packed = b"".join(records), []
    for pack in partial(gzip.compress, mtime=0), zstd.compress:
        packed += [b"".join(map(pack, records)), pack(plain)]
    with zipfile.ZipFile(wacz := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("a.warc"), plain)
        archive.writestr(zipfile.ZipInfo("b.warc"), plain, zipfile.ZIP_DEFLATED)
    return [*[plain] * 5, *packed, wacz.getvalue()]


def read_archive(data, folder):
    """As a build's first stage reads it, in two pieces."""
    (path := folder / "archive").write_bytes(data)
    files = sources_of([str(path)], None, None)
    pieces = [piece for file in files for piece in pieces_in(file, len(data) // 2 + 1)]
    with tempfile.TemporaryDirectory(dir=folder) as parsed:
        receipts = parse_all(Pool(1), parsed, pieces)
    assert any(receipt.records for receipt in receipts) or list(notices(receipts))


TARGETS = {
    "warc": Target(packings(WARC_RECORDS), read_archive),
    "arc": Target(packings(ARC_RECORDS), read_archive),
    "robots": Target(ROBOTS, read_robots),
    "sitemaps": Target(SITEMAPS, read_sitemap),
    "links": Target(LINKS + DATASETS, read_link_files),
    "queries": Target(QUERIES, read_query),
}
