"""crawler.py's Web, taught to record its replies and to repeat the visits of earlier runs."""

import argparse
import socket
import threading
from dataclasses import replace
from typing import Any

from requests.cookies import RequestsCookieJar
from urllib3.connection import HTTPConnection
from urllib3.util.connection import create_connection

import crawler
from crawlrank.crawl.addresses import PRIVATE, Guard
from crawlrank.crawl.store import Answer, Fetched, Store, key_of
from crawlrank.warc.writing import response_record


class ThisThread(threading.local):
    """What the layers of one thread's fetching need to tell each other."""

    def __init__(self) -> None:
        self.answers: list[Answer] = []  # of the visit under way
        self.reply: crawler.Reply | None = None  # to the latest try
        self.address: str | None = None  # of the server that gave it


this_thread = ThisThread()


class Direct(HTTPConnection):
    """A connection without a proxy, where the peer is the site's own server."""

    guard: Guard | None = None

    def getresponse(self) -> Any:
        this_thread.address = self.sock.getpeername()[0]
        return super().getresponse()

    def _new_conn(self) -> socket.socket:
        if not self.guard:
            return super()._new_conn()
        for address in self.guard.allowed_addresses(self.host, self.port):
            try:
                peer = (address, self.port)
                return create_connection(peer, self.timeout, socket_options=self.socket_options)
            except OSError as error:
                failure = error
        raise failure


class ArchivingWeb(crawler.Web):
    def __init__(self, seeds: list[str], options: argparse.Namespace, store: Store) -> None:
        super().__init__(seeds, options)
        self.seeds, self.store = set(seeds), store
        self.guard = Guard(seeds) if options.any_domain else None

    def in_scope(self, url: str) -> bool:
        return self.guard.allows_url(url) if self.guard else super().in_scope(url)

    def objection(self, url: str) -> crawler.Skip | None:
        return PRIVATE if self.guard and not self.in_scope(url) else super().objection(url)

    def visit(self, url: str) -> crawler.Visit:
        if earlier := self.repeated(url):
            return earlier
        this_thread.answers = []
        visit = super().visit(url)
        return Fetched(visit.hops, visit.links, visit.skip, tuple(this_thread.answers))

    def repeated(self, url: str) -> crawler.Visit | None:
        """An earlier run's visit, if it is all stored and today's options allow it too."""
        visit = self.store.visits.get(url)
        if not visit or not all(map(self.wanted, visit.hops)):
            return None
        if visit.skip:  # the user may have mended a seed since, or a block may have been lifted
            is_open = url in self.seeds or visit.skip.reason in ("HTTP 401", "HTTP 403")
            return None if is_open else visit
        page = self.store.page(visit.hops[-1])
        return page and replace(visit, links=self.links(*page, visit.hops[-1]))

    def get(self, url: str, cookies: RequestsCookieJar, any_type: bool = False) -> crawler.Reply:
        """Of a hop's tries, the last counts."""
        try:
            return super().get(url, cookies, any_type)
        finally:
            if (reply := this_thread.reply) and not any_type:
                key = key_of(url, reply.status, reply.body is not None)
                record = response_record(url, reply, this_thread.address)
                this_thread.answers.append(Answer(key, record))

    def request(self, url: str, cookies: RequestsCookieJar, any_type: bool) -> crawler.Reply:
        this_thread.reply = this_thread.address = None
        this_thread.reply = super().request(url, cookies, any_type)
        return this_thread.reply

    def connections(self, site: str) -> Any:
        pool = super().connections(site)
        if not pool.proxy and "_socks_options" not in pool.conn_kw:
            pool.ConnectionCls = type("Direct", (Direct, pool.ConnectionCls), {"guard": self.guard})
        return pool
