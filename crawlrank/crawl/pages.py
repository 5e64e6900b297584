"""Visits to pages. A stored visit is repeated if it may be, and a stored page is revalidated."""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from urllib3 import HTTPHeaderDict

import crawler
from crawler import Reply, Skip, Visit, Wanted
from crawlrank.crawl.access import Access
from crawlrank.crawl.lanes import Lanes
from crawlrank.crawl.notes import Facts, Kind, Packed, bodiless, facts_in, status_of
from crawlrank.crawl.reading import facts_of, fingerprint_of, outcome_of_page
from crawlrank.crawl.store import Entry, Place, Store
from crawlrank.warc.records import HEAD_END, fields_of

NOT_MODIFIED = 304

type ReadPage = Callable[[tuple[Visit, Facts | None]], tuple[Facts, list[Packed]]]


class Result(NamedTuple):
    entry: Entry
    facts: Facts | None = None  # of a page
    failure: Skip | None = None  # today's, if the entry is an earlier copy that stands in


class Pages:
    def __init__(self, access: Access, store: Store, lanes: Lanes, read: ReadPage) -> None:
        self.access = access
        self.store = store
        self.lanes = lanes
        self.read = read
        self.stored = store.repeatable
        self.web = access.web_with(self.request)
        self.seed_web = replace(self.web, objection=access.out_of_scope)  # --include spares seeds
        self.noted = lru_cache(2**9)(lambda note: facts_in(note.record()))  # a refresh asks twice
        self.results: dict[str, Result] = {}  # by first hop, until the crawl takes them

    def visit(self, url: str) -> Visit:
        """What comes of a URL. Its replies stay in the store, so that waiting takes no memory."""
        result = self.results[url] = self.repeated(url) or self.fetched(url)
        links = result.facts.links if result.facts else []
        if result.facts and self.access.options.nofollow:
            unwanted = set(result.facts.nofollow)
            links = [link for link in links if link not in unwanted]
        ours = [sys.intern(link) for link in links if not self.web.objection(link)]
        return Visit(result.entry.outcome.hops, [], ours, result.entry.outcome.skip)

    def repeated(self, url: str) -> Result | None:
        """A stored visit of this crawl, if today's options allow it too."""
        entry = self.stored.get((Kind.VISIT, url))
        if not entry or not entry.outcome.is_final or not self.is_allowed(entry):
            return None
        if entry.page:
            return Result(entry, self.facts(entry))
        return None if url in self.access.seeds else Result(entry)  # a seed may have been mended

    def web_for(self, url: str) -> crawler.Web:
        return self.seed_web if url in self.access.seeds else self.web

    def is_allowed(self, entry: Entry) -> bool:
        web = self.web_for(entry.outcome.hops[0])
        skips = (web.objection(hop) or web.ban(hop) for hop in entry.outcome.hops)
        return all(skip is None or skip.temporary for skip in skips)

    def fetched(self, url: str) -> Result:
        visit = self.web_for(url).fetch_page(url)
        copy = self.store.earlier_pages.get(visit.hops[-1])
        if not visit.skip or (copy and status_of(visit) == NOT_MODIFIED):
            with self.lanes.aside(url):
                facts, records = self.read((visit, self.facts(copy) if copy else None))
            return Result(self.store.keep(outcome_of_page(visit), records), facts)
        earlier = self.store.earlier.get((Kind.VISIT, url)) or copy
        if visit.skip.temporary and earlier and earlier.page and self.is_allowed(earlier):
            hops = earlier.outcome.hops if earlier.note.url == url else visit.hops
            redirects = self.redirects_of(visit) if earlier.note.url != url else []
            stand_in = Entry(
                earlier.outcome._replace(hops=hops), redirects + earlier.records, earlier.note
            )
            return Result(stand_in, self.facts(earlier), visit.skip)
        return Result(self.store.keep(*bodiless(Kind.VISIT, visit, self.access.is_verdict(visit))))

    def redirects_of(self, visit: Visit) -> list[Place]:
        """Store the replies that led to a visit's last hop."""
        redirects = visit._replace(replies=visit.replies[: len(visit.hops) - 1])
        return self.store.keep(*bodiless(Kind.VISIT, redirects, is_verdict=False)).records

    def request(self, url: str, headers: dict[str, str], wanted: Wanted) -> Reply | Skip:
        """Ask for a page that we have only if it has changed."""
        if copy := self.store.earlier_pages.get(url):
            facts = self.facts(copy)
            conditions = {"If-None-Match": facts.etag, "If-Modified-Since": facts.modified}
            asked = headers | {name: value for name, value in conditions.items() if value}
            reply = self.access.request(url, asked, wanted)
            if isinstance(reply, Skip) or reply.status != NOT_MODIFIED:
                return reply
            if self.is_unchanged(reply, facts, headers):
                return reply
            self.web.host_of(url).wait()
        return self.access.request(url, headers, wanted)

    def is_unchanged(self, reply: Reply, facts: Facts, headers: dict[str, str]) -> bool:
        """Whether a 304 is to be believed. By date alone, it also means that a file got older."""
        if reply.headers.get("X-Robots-Tag", "") != facts.robots:  # validators don't cover it
            return False
        if facts.etag:
            return True
        dated: Reply | Skip = reply
        if "Last-Modified" not in reply.headers:
            self.web.host_of(reply.url).wait()
            dated = self.access.request(reply.url, headers, lambda *_: False, "HEAD")
        return isinstance(dated, Reply) and dated.headers.get("Last-Modified") == facts.modified

    def facts(self, entry: Entry) -> Facts:
        """From the entry's note. Format 1 noted none, so there they come from the page."""
        facts = self.noted(entry.note)
        if facts:
            return facts
        assert entry.page
        head, body = HEAD_END.split(entry.page.record().block, 1)
        page = Reply(entry.page.url, 200, HTTPHeaderDict(fields_of(head)), body)
        return facts_of(page, fingerprint_of(page))
