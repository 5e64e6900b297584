"""crawler.py's loop, with libcurl's requests and lexbor's tags, and a store of what it fetched."""

import argparse
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import cache, partial

import crawler
from crawler import Reply, Skip, Visit
from crawlrank.crawl.addresses import PRIVATE, Guard
from crawlrank.crawl.client import Client
from crawlrank.crawl.lanes import Lanes
from crawlrank.crawl.store import Store, records_of
from crawlrank.engines.sharing import shared_out
from crawlrank.files.locks import locked
from crawlrank.graph.dataset.writer import write_dataset
from crawlrank.text.markup import decode, link_tags, tree_of


def crawl(options: argparse.Namespace) -> None:
    graph = crawler.Graph(crawler.read_seeds(options.seeds))
    web = web_for(graph.seeds, options)
    options.output_dir.mkdir(parents=True, exist_ok=True)
    with (
        shared_out(read) as reader,
        locked(options.output_dir, "crawl"),
        closing(Store(options.output_dir)) as store,
    ):
        visitor = Visitor(web, store, set(graph.seeds), reader)
        ahead = crawler.Lookahead(partial(Lanes(web).start, visitor.visit), window=options.max)

        def ask_again(url: str) -> Visit:
            """On the open web some host is always down, so there a seed is the witness."""
            return web.fetch_page(next(iter(graph.pages)) if options.any_domain else url)

        visits = crawler.breadth_first(graph, options.max, ahead)
        crawler.crawl(graph, crawler.until_outage(visits, ask_again), options)
        write_dataset(options.output_dir, list(graph.pages), graph.links())


def web_for(seeds: list[str], options: argparse.Namespace) -> crawler.Web:
    domains = [] if options.any_domain else options.domain or crawler.domains_of(seeds)
    guard = Guard(seeds, domains)

    @cache
    def objection(url: str) -> Skip | None:
        if not options.any_domain:
            return crawler.out_of_bounds(domains, options.exclude, url)
        if not guard.allows(url):
            return PRIVATE
        return crawler.out_of_bounds([crawler.split(url).host], options.exclude, url)

    def starting(url: str) -> None:
        """A wait for a connection doesn't count towards the host's delay."""
        host = web.host_of(url)
        host.rest(host.delay)

    client = Client(options.workers, options.timeout, guard, starting)
    web = crawler.Web(options, objection, client.request)
    return web


@dataclass(frozen=True)
class Visitor:
    web: crawler.Web
    store: Store
    seeds: set[str]
    read: Callable[[Visit], tuple[list[str], dict[str, bytes]]]

    def visit(self, url: str) -> Visit:
        """What comes of a URL. Its replies stay in the store, so that waiting takes no memory."""
        visit = self.repeated(url) or self.fetched(url)
        links = [link for link in visit.links if not self.web.objection(link)]
        return Visit(visit.hops, [], links, visit.skip)

    def repeated(self, url: str) -> Visit | None:
        """An earlier run's visit, if today's options allow it too."""
        earlier = self.store.visit(url)
        if not earlier or any(map(self.web.objection, earlier.hops)):
            return None
        if earlier.skip:  # the user may have mended a seed since, or a block may have been lifted
            is_open = url in self.seeds or earlier.skip.reason[:8] in ("HTTP 401", "HTTP 403")
            return None if is_open else earlier
        return earlier._replace(links=links_of(earlier.replies[-1])) if earlier.replies else earlier

    def fetched(self, url: str) -> Visit:
        visit = self.web.fetch_page(url)
        links, records = self.read(visit)
        self.store.keep(records)
        return visit._replace(links=links)


def read(visit: Visit) -> tuple[list[str], dict[str, bytes]]:
    """A visit's links, and the records to store for it."""
    links = [] if visit.skip else links_of(visit.replies[-1])
    return links, records_of(visit._replace(links=links))


def links_of(page: Reply) -> list[str]:
    html, charset = decode(page.body or b"", page.headers.get("Content-Type", ""))
    refresh = page.headers.get("Refresh", "")
    return crawler.find_links(page.url, refresh, link_tags(tree_of(html)), charset)
