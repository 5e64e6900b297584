"""The URLs in a site's sitemaps, as sitemaps.org describes them."""

import re
import zlib
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from xml.etree import ElementTree

import crawler
from crawlrank.warc.compression import GZIP_MAGIC

MAX_SIZE = 50 * 2**20  # bytes, unpacked; the protocol's limit
MAX_SITEMAPS = 1000
SITEMAP_LINE = re.compile(rb"(?im)^[ \t]*sitemap[ \t]*:[ \t]*([^\s#]+)")


class BadSitemap(Exception):
    """The message says why."""


def sitemap_urls(web: crawler.Web, sites: list[str]) -> list[str] | None:
    """The pages that the sites' sitemaps list, in order. None if no sitemap could be read."""
    waiting = list(dict.fromkeys(url for site in sites for url in sitemaps_of(web, site)))
    seen = set(waiting)
    pages: list[str] | None = None
    with ThreadPoolExecutor(web.options.workers) as threads:
        while waiting:
            found = [both for both in threads.map(partial(read, web), waiting) if both]
            if found:
                pages = [*(pages or []), *(url for urls, _ in found for url in urls)]
            named = dict.fromkeys(url for _, urls in found for url in urls if url not in seen)
            waiting = list(named)[: max(MAX_SITEMAPS - len(seen), 0)]
            if len(waiting) < len(named):
                crawler.log.warning(f"only the first {MAX_SITEMAPS:,} sitemaps are read")
            seen.update(waiting)
    return None if pages is None else list(dict.fromkeys(pages))


def fetch(web: crawler.Web, url: str) -> crawler.Visit:
    visit = web.follow(url, lambda _: None, crawler.is_success)
    if visit.skip and visit.skip.temporary:  # going on would drop all the pages that it leads to
        raise crawler.Failure(f"--sitemaps can't read {url}: {visit.skip.reason}; try again later")
    return visit


def sitemaps_of(web: crawler.Web, site: str) -> list[str]:
    """Those that robots.txt names, or else the usual one."""
    robots = crawler.resolve("/robots.txt", site) or ""
    visit = fetch(web, robots)
    lines = [] if visit.skip else SITEMAP_LINE.findall(visit.replies[-1].body or b"")
    hrefs = [line.decode(errors="replace") for line in lines] or ["/sitemap.xml"]
    return resolved(hrefs, robots)


def read(web: crawler.Web, url: str) -> tuple[list[str], list[str]] | None:
    """The pages and the further sitemaps in one sitemap."""
    visit = fetch(web, url)
    try:
        if visit.skip:
            raise BadSitemap(visit.skip.reason)
        pages, sitemaps = parse_sitemap(visit.replies[-1].body or b"")
    except BadSitemap as why:
        crawler.log.warning(f"can't read the sitemap {url}: {why}")
        return None
    return resolved(pages, visit.hops[-1]), resolved(sitemaps, visit.hops[-1])


def parse_sitemap(body: bytes) -> tuple[list[str], list[str]]:
    """The addresses of pages and of sitemaps in XML, or in text with one URL a line."""
    try:
        if body.startswith(GZIP_MAGIC):
            body = zlib.decompressobj(wbits=31).decompress(body, MAX_SIZE + 1)
        if len(body) > MAX_SIZE:
            raise BadSitemap("over 50 MiB")
        body = body.removeprefix(b"\xef\xbb\xbf").lstrip()
        if body.lower().startswith(b"http"):
            return body.decode(errors="replace").splitlines(), []
        root = ElementTree.fromstring(body)
    except (zlib.error, ElementTree.ParseError, LookupError, ValueError) as error:
        raise BadSitemap(f"damaged ({error})") from None
    if root.tag.rpartition("}")[2] not in ("urlset", "sitemapindex"):
        raise BadSitemap("it is no urlset or sitemapindex")
    pages = [place.text or "" for place in root.iterfind("{*}url/{*}loc")]
    return pages, [place.text or "" for place in root.iterfind("{*}sitemap/{*}loc")]


def resolved(hrefs: list[str], base: str) -> list[str]:
    urls = (crawler.resolve(href, base) for href in hrefs if href.strip())
    return [url for url in urls if url]
