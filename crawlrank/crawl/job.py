"""A crawl, step by step: crawler.py's loop, the sitemaps' pages, the checks, and the summing up."""

import argparse
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import crawler
from crawler import Visit, log
from crawlrank.crawl.access import Access
from crawlrank.crawl.checks import Checks
from crawlrank.crawl.lanes import Lanes
from crawlrank.crawl.ledger import Ledger, depths_of
from crawlrank.crawl.pages import Pages
from crawlrank.crawl.reading import read_page
from crawlrank.crawl.sitemaps import sitemap_urls
from crawlrank.crawl.store import Store, now
from crawlrank.engines.sharing import shared_out
from crawlrank.files import progress
from crawlrank.files.locks import locked
from crawlrank.graph.dataset.writer import write_dataset
from crawlrank.warc.crawl_folder import Manifest

NAMED_CHANGES = 10  # of each kind, unless all are asked for


def crawl(options: argparse.Namespace) -> None:
    graph = crawler.Graph(crawler.read_seeds(options.seeds))
    folder = options.output_dir
    folder.mkdir(parents=True, exist_ok=True)
    with shared_out(read_page) as read, locked(folder, "crawl"):
        store = Store(folder, options.max, options.nofollow)
        access = Access(graph.seeds, options)
        pages = Pages(access, store, Lanes(access.web), read)
        run = Run(options, graph, pages, Ledger(options.nofollow))
        try:
            with closing(store):
                crawler.crawl(graph, run.visits_and_checks(), options, count=False)
                links = run.links_between_pages()
                write_dataset(folder, list(links), ((s, t) for s in links for t in links[s]))
                manifest = run.manifest(links)
                store.finish(run.ledger.records, manifest)
        except crawler.Failure:
            if store.is_refresh:
                store.drop_unfinished()
            raise
    sum_up(run.ledger)
    if store.is_refresh:
        changes = dict(run.ledger.changes(store.earlier_pages))
        if manifest.stopped_at_max:  # so such a page may just not have been reached
            changes["gone or beyond MAX"] = changes.pop("gone")
        report_changes(changes, store.manifest.date)


@dataclass
class Run:
    options: argparse.Namespace
    graph: crawler.Graph
    pages: Pages
    ledger: Ledger
    in_sitemaps: list[str] | None = None

    def visits_and_checks(self) -> Iterator[Visit]:
        """The checks come before the files are written, so that an outage then replaces nothing."""
        store = self.pages.store
        if store.current:
            log.info(f"resuming an unfinished crawl in {self.options.output_dir}")
        elif store.earlier and not store.is_refresh:
            log.info(f"continuing the crawl of {store.manifest.date}; a later run refreshes it")
        earlier = next(iter(store.earlier_pages), "")  # it answered, if only last time
        with progress.bar("crawling", "pages", self.options.max, self.options.quiet) as advance:
            for visit in crawler.until_outage(self.visits(), self.ask_again, earlier):
                advance(visit.hops[0] in self.graph.pages)
                yield visit
        if self.graph.pages:
            self.check(Checks(self.pages.access, store, self.ledger))

    def visits(self) -> Iterator[Visit]:
        yield from self.visits_from(self.graph.seeds)
        if self.options.sitemaps and self.graph.pages:
            ends = [
                self.ledger.pages[seed].url for seed in self.graph.seeds if seed in self.graph.pages
            ]
            sites = {crawler.split(url)[:2]: url for url in ends}
            self.in_sitemaps = sitemap_urls(self.pages.access.web, list(sites.values()))
            yield from self.visits_from(self.unvisited(self.in_sitemaps or []))

    def visits_from(self, seeds: list[str]) -> Iterator[Visit]:
        """crawler.py's visits. Where an earlier copy stands in, the visit shows today's failure."""
        ahead = crawler.Lookahead(
            partial(self.pages.lanes.start, self.pages.visit), self.options.max
        )
        graph = replace(self.graph, seeds=seeds)  # it shares the pages found so far
        for visit in crawler.breadth_first(graph, self.options.max, ahead):
            url = visit.hops[0]
            result = self.pages.results.pop(url)
            self.ledger.enter_visit(url, result, is_listed=url in self.graph.pages)
            yield visit._replace(skip=visit.skip or result.failure)

    def unvisited(self, urls: list[str]) -> list[str]:
        """Those of the URLs that are ours to crawl, and whose turn hasn't come."""
        graph, objection = self.graph, self.pages.web.objection
        return [
            url
            for url in urls
            if not (objection(url) or url in graph.skipped or crawler.identity(url) in graph.names)
        ]

    def ask_again(self, url: str) -> Visit:
        """On the open web some host is always down, so there a seed is the witness of an outage."""
        witness = next(iter(self.graph.pages), url) if self.options.any_domain else url
        return self.pages.seed_web.fetch_page(witness)

    def links_between_pages(self) -> dict[str, list[str]]:
        links = self.graph.links()
        return {page: [url for url in targets if url in links] for page, targets in links.items()}

    def check(self, checks: Checks) -> None:
        """Check what the pages link and embed. If URLs fail, the site must still be there."""
        futures = []
        for url in self.ledger.to_check():
            if skip := checks.objection(url):
                self.ledger.unchecked[url] = skip.reason
            else:
                futures.append(self.pages.lanes.start(checks.check, url))
        quiet = self.options.quiet
        waited = progress.counted(futures, "checking", "URLs", len(futures), quiet=quiet)
        visits = (future.result() for future in waited)
        home = next(iter(self.graph.pages))
        for visit in crawler.until_outage(visits, lambda _: self.ask_again(home), home):
            self.ledger.enter_check(checks.entries.pop(visit.hops[0]))
            log.debug("%s", visit)

    def manifest(self, links: dict[str, list[str]]) -> Manifest:
        graph, stored = self.graph, self.ledger.pages
        depths = depths_of(graph, links)
        queued = dict.fromkeys(chain(graph.seeds, *graph.pages.values(), self.in_sitemaps or []))
        in_sitemap = None
        if self.in_sitemaps is not None:
            names = {graph.names.get(crawler.identity(url)) for url in self.in_sitemaps}
            in_sitemap = [page.url for url, page in stored.items() if url in names]
        return Manifest(
            date=now(),
            stopped_at_max=len(stored) == self.options.max and bool(self.unvisited(list(queued))),
            listed=len(stored),
            depths={page.url: depths.get(url) for url, page in stored.items()},
            in_sitemap=in_sitemap,
            nofollow=self.options.nofollow,
            unchecked=self.ledger.unchecked_by_reason(),
        )


def sum_up(ledger: Ledger) -> None:
    if ledger.checks:
        log.info(f"checked {ledger.checks.total()} more: {ledger.checks[True]} failed")
    for reason, count in ledger.unchecked_by_reason().items():
        log.info(f"unchecked {count}: {reason}")
    if ledger.kept:
        log.warning(
            f"kept {len(ledger.kept)} of the earlier copies, for pages that failed this time"
        )


def report_changes(changes: dict[str, list[str]], since: str) -> None:
    counts = ", ".join(f"{len(urls)} {kind}" for kind, urls in changes.items())
    log.info(f"since {since}: {counts}")
    for kind, urls in changes.items():
        for url in urls[:NAMED_CHANGES]:
            log.info(f"{kind}: {url}")
        for url in urls[NAMED_CHANGES:]:
            log.debug(f"{kind}: {url}")
