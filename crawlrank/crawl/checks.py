"""Checks of the URLs that pages link or embed, and that the crawl didn't request."""

import crawler
from crawler import Reply, Skip, Visit, Wanted
from crawlrank.crawl.access import Access
from crawlrank.crawl.addresses import PRIVATE
from crawlrank.crawl.ledger import Ledger
from crawlrank.crawl.notes import TOO_MANY_REQUESTS, Kind, bodiless, status_of
from crawlrank.crawl.store import Entry, Store

# With these another site turns robots away, which says nothing about the link. 999 is LinkedIn's.
NO_ROBOTS = frozenset([401, 403, 405, 406, 451, 999, *crawler.REFUSALS])

KNOWN = Skip("known")
OFF_SITE = Skip("off-site; --external checks them")
REFUSED = Skip("the site refuses robots")


class Checks:
    def __init__(self, access: Access, store: Store, ledger: Ledger) -> None:
        self.access = access
        self.store = store
        self.known = frozenset(ledger.answered)
        self.crawled_hosts = {crawler.split(page.url).host for page in ledger.pages.values()}
        self.stored = store.repeatable
        self.web = access.web_with(self.request)
        self.entries: dict[str, Entry] = {}

    def is_off_site(self, url: str) -> bool:
        if self.access.options.any_domain:
            return crawler.split(url).host not in self.crawled_hosts
        return not crawler.is_under(url, self.access.domains)

    def objection(self, url: str) -> Skip | None:
        """Why the URL isn't checked, as far as can be told without asking anyone."""
        options = self.access.options
        if url in self.known:
            return KNOWN
        if not options.external and self.is_off_site(url):
            return OFF_SITE
        if not self.access.guard.allows(url):
            return PRIVATE
        if any(pattern.search(url) for pattern in options.exclude):
            return Skip("excluded by --exclude")
        if len(url) > crawler.MAX_URL:
            return Skip("the URL is too long")
        return Skip("--pages-only") if options.pages_only else None

    def check(self, url: str) -> Visit:
        entry = self.stored.get((Kind.CHECK, url))
        if not entry or not entry.outcome.is_final:
            entry = self.asked(url)
        self.entries[url] = entry
        return Visit(entry.outcome.hops, [], [], entry.outcome.skip)

    def asked(self, url: str) -> Entry:
        visit = self.web.follow(url, self.objection_or_ban, lambda *_: False)
        if status_of(visit) in NO_ROBOTS and self.is_off_site(visit.hops[-1]):
            visit = Visit(visit.hops, visit.replies[:-1], [], REFUSED)
        return self.store.keep(*bodiless(Kind.CHECK, visit, self.access.is_verdict(visit)))

    def objection_or_ban(self, url: str) -> Skip | None:
        return self.objection(url) or self.access.web.ban(url)  # that Web downloads bodies

    def request(self, url: str, headers: dict[str, str], wanted: Wanted) -> Reply | Skip:
        """Many servers mishandle HEAD, so only its success is believed."""
        reply = self.access.request(url, headers, wanted, "HEAD")
        if isinstance(reply, Reply) and (reply.status < 400 or reply.status == TOO_MANY_REQUESTS):
            return reply
        self.web.host_of(url).wait()
        return self.access.request(url, headers, wanted)
