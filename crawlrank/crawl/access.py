"""What a crawl may ask for, and the ways in which it asks."""

import argparse
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import crawler
from crawler import Reply, Skip, Visit, Wanted
from crawlrank.crawl.addresses import PRIVATE, Guard
from crawlrank.crawl.client import Client

NOT_INCLUDED = Skip("left out by --include")


class Access:
    def __init__(self, seeds: list[str], options: argparse.Namespace) -> None:
        self.seeds = set(seeds)
        self.options = options
        self.domains = options.domain or crawler.domains_of(seeds)
        self.guard = Guard(seeds, [] if options.any_domain else self.domains)
        self.client = Client(options.workers, options.timeout, self.guard, self.starting)
        self.web = crawler.Web(options, cache(self.objection), self.request)
        self.alive: set[str] = set()  # the hosts that have replied, to anything

    def objection(self, url: str) -> Skip | None:
        """Why the URL is not one to crawl as a page."""
        included = self.options.include
        is_left_out = (
            included and url not in self.seeds and not any(p.search(url) for p in included)
        )
        return self.out_of_scope(url) or (NOT_INCLUDED if is_left_out else None)

    def out_of_scope(self, url: str) -> Skip | None:
        if not self.options.any_domain:
            return crawler.out_of_bounds(self.domains, self.options.exclude, url)
        if not self.guard.allows(url):
            return PRIVATE
        return crawler.out_of_bounds([crawler.split(url).host], self.options.exclude, url)

    def web_with(
        self, request: Callable[[str, dict[str, str], Wanted], Reply | Skip]
    ) -> crawler.Web:
        """A Web that asks in another way, but at the same pace and by the same robots.txt."""
        return replace(self.web, request=request)

    def request(
        self, url: str, headers: dict[str, str], wanted: Wanted, method: str = "GET"
    ) -> Reply | Skip:
        reply = self.client.request(url, headers, wanted, method)
        if isinstance(reply, Reply):
            self.alive.add(crawler.split(url).host)
        return reply

    def starting(self, url: str) -> None:
        """A wait for a connection doesn't count towards the host's delay."""
        host = self.web.host_of(url)
        host.rest(host.delay)

    def is_verdict(self, visit: Visit) -> bool:
        """Whether a visit's last hop, which gave no reply, failed and wasn't just passed over."""
        if len(visit.replies) > crawler.MAX_REDIRECTS:
            return True
        url = visit.hops[-1]
        host = self.web.host_of(url)
        may_ask = self.options.ignore_robots or crawler.split(url).scheme in host.robots
        was_asked = (may_ask and not host.given_up) or crawler.split(url).host not in self.alive
        return bool(visit.skip and visit.skip.temporary) and was_asked
