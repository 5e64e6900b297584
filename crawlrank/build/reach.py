"""How far the sources reach: their crawls, each page's depth, and the links that went unchecked."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from crawlrank.build.catalog import Catalog
from crawlrank.build.crawls import Crawl, CrawlFile
from crawlrank.build.folders import INDEX_NAMES, Folder
from crawlrank.build.join import read_edges, read_unreached
from crawlrank.build.sources import Source
from crawlrank.build.survey import pages_at
from crawlrank.corpus.layout import ORPHAN, UNKNOWN, CrawlSummary
from crawlrank.engines.interface import Engine
from crawlrank.files.arrays import Array, distinct
from crawlrank.files.tables import grouped, packed, ranges
from crawlrank.graph.urlkey import url_key


def crawls_in(sources: Sequence[Source]) -> list[Crawl]:
    return list(dict.fromkeys(file.crawl for file in sources if isinstance(file, CrawlFile)))


def summary_of(crawl: Crawl) -> CrawlSummary:
    return {
        "name": crawl.location.rpartition("/")[2],
        "date": crawl.manifest.date,
        "finished": bool(crawl.manifest.files),
        "stopped_at_max": crawl.manifest.stopped_at_max,
        "has_later_run": crawl.has_later_run,
    }


def unchecked_in(sources: Sequence[Source], unheld: int) -> dict[str, int]:
    """The count for each reason. Only a crawl knows why it passed a URL over."""
    if all(isinstance(file, CrawlFile) and file.crawl.is_described for file in sources):
        counts = (Counter(crawl.manifest.unchecked) for crawl in crawls_in(sources))
        return dict(sum(counts, Counter[str]()).most_common())
    reason = "outside --base-url" if are_folders(sources) else "not in the archives"
    return {reason: unheld} if unheld else {}


def are_folders(sources: Sequence[Source]) -> bool:
    return all(isinstance(source, Folder) for source in sources)


def dead_ends_of(engine: Engine, buckets: list[str], numbers: Array, outlinks: Array) -> Array:
    """The pages without out-links, less those that link to pages which weren't reached."""
    is_dead_end = outlinks == 0
    if is_dead_end.any():
        for pages in list(engine.map(partial(unreached_among, is_dead_end[numbers]), buckets)):
            is_dead_end[numbers[pages]] = False
    return np.flatnonzero(is_dead_end).astype(np.int32)


def unreached_among(is_wanted: Array, bucket: str) -> Array:
    pages = read_unreached(bucket)
    return np.compress(is_wanted[pages], pages)


def places_in_site(
    sources: Sequence[Source], catalog: Catalog, pages: Array, buckets: list[str], numbers: Array
) -> dict[str, Array]:
    """By page number: the `depths`, and whether each is `in_sitemap`."""

    def numbers_of(urls: Iterable[str]) -> Array:
        return pages_at(np.fromiter(map(url_key, urls), np.uint64), catalog, pages)

    depths, in_sitemap = np.full((2, len(pages) + 1), UNKNOWN, np.int32)  # the last is for no page
    for crawl in sorted(crawls_in(sources), key=lambda crawl: crawl.manifest.date):
        stated, listed = crawl.manifest.depths, numbers_of(crawl.manifest.depths)
        depths[listed] = [ORPHAN if depth is None else depth for depth in stated.values()]
        if crawl.manifest.in_sitemap is not None:
            in_sitemap[listed] = 0
            in_sitemap[numbers_of(crawl.manifest.in_sitemap)] = 1
    if are_folders(sources):
        folders = [source for source in sources if isinstance(source, Folder)]
        homes = numbers_of(folder.url + name for folder in folders for name in INDEX_NAMES)
        if (homes >= 0).any():
            depths[:-1] = clicks_from(homes[homes >= 0], buckets, numbers)
    return {"depths": depths[:-1], "in_sitemap": in_sitemap[:-1].astype(np.int8)}


def clicks_from(homes: Array, buckets: list[str], numbers: Array) -> Array:
    """Each page's depth, breadth first. A folder is on this machine, and its links fit here."""
    edges = (pair for bucket in buckets for pair in read_edges(bucket))
    pairs = np.concatenate([packed(numbers[sources], numbers[ends]) for sources, ends in edges])
    targets, offsets = grouped(pairs, len(numbers))
    depths, level, depth = np.full(len(numbers), ORPHAN, np.int32), homes, 0
    while len(level):
        depths[level] = depth
        linked = targets[ranges(offsets[level], offsets[level + 1] - offsets[level])]
        level, depth = distinct(linked[depths[linked] == ORPHAN]), depth + 1
    return depths
