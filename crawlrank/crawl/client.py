"""One request through libcurl, for the seam that crawler.py fills with requests."""

import os
import socket
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from queue import LifoQueue
from typing import Any
from urllib.parse import quote

import pycurl
from requests.utils import DEFAULT_CA_BUNDLE_PATH, select_proxy
from urllib3 import HTTPHeaderDict

import crawler
from crawler import Reply, Skip, Wanted
from crawlrank.crawl.addresses import PRIVATE, Guard

SMALL_BODY = 2048  # bytes, which cost less to read than a new connection does
READ_SIZE = 2**18  # bytes from a socket at a time
IDLE_CONNECTIONS = 256  # kept open, over all handles
SENDABLE = "%/:?[]@!$&'()*+,;="  # with letters, digits and `-._~`
ABORT = 0  # from a callback


@dataclass
class Transfer:
    """libcurl's callbacks for one request, and what they have gathered."""

    url: str
    wanted: Wanted
    guard: Guard | None  # None behind a proxy, which makes the connection for us
    is_head: bool
    status: int = 0
    headers: HTTPHeaderDict = field(default_factory=HTTPHeaderDict)
    body: bytearray = field(default_factory=bytearray)
    is_wanted: bool = False
    is_cut: bool = False  # by us, since we have all that we want
    is_refused: bool = False  # an address, by the guard

    def open_socket(self, _: int, peer: Any) -> socket.socket | int:
        if self.guard and not self.guard.allows(self.url, peer.addr[0]):
            self.is_refused = True
            return pycurl.SOCKET_BAD
        self.is_refused = False
        return socket.socket(peer.family, peer.socktype, peer.protocol)

    def header(self, line: bytes) -> int | None:
        name, colon, value = line.decode("latin-1").partition(":")
        if name.startswith("HTTP/"):  # a 1xx, or a proxy's reply, may have come before
            self.status = int(name.split()[1])
            self.headers.clear()
        elif colon:
            self.headers.add(name.strip(), value.strip())
        elif self.status >= 200:
            self.is_wanted = self.wanted(self.status, self.headers.get("Content-Type", ""))
            length = self.headers.get("Content-Length", "")
            is_small = length.isdecimal() and len(length) < 9 and int(length) < SMALL_BODY
            self.is_cut = not (self.is_wanted or is_small or self.is_head or self.status == 304)
        return ABORT if self.is_cut else None

    def write(self, piece: bytes) -> int | None:
        self.body += piece
        self.is_cut = len(self.body) > crawler.MAX_BODY
        return ABORT if self.is_cut else None


class Client:
    """As many requests at a time as it has handles."""

    def __init__(
        self, connections: int, timeout: float, guard: Guard, starting: Callable[[str], None]
    ) -> None:
        self.guard = guard
        self.starting = starting  # is told each URL once it has a handle
        self.idle: LifoQueue[pycurl.Curl] = LifoQueue()
        authority = crawler.CA_FILE or DEFAULT_CA_BUNDLE_PATH
        for _ in range(connections):
            curl = pycurl.Curl()
            curl.setopt(pycurl.NOSIGNAL, True)
            curl.setopt(pycurl.PATH_AS_IS, True)
            curl.setopt(pycurl.BUFFERSIZE, READ_SIZE)
            curl.setopt(pycurl.NOPROXY, "")  # crawler.py's rules choose the proxy
            curl.setopt(pycurl.TIMEOUT_MS, max(round(1000 * timeout), 1))
            curl.setopt(pycurl.MAXCONNECTS, max(IDLE_CONNECTIONS // connections, 1))
            is_folder = Path(authority).is_dir()
            curl.setopt(pycurl.CAPATH if is_folder else pycurl.CAINFO, authority)
            curl.setopt(pycurl.PROXY_CAPATH if is_folder else pycurl.PROXY_CAINFO, authority)
            self.idle.put(curl)

    def request(
        self, url: str, headers: dict[str, str], wanted: Wanted, method: str
    ) -> Reply | Skip:
        if not self.guard.allows(url):
            return PRIVATE
        proxy = proxy_for(crawler.split(url).scheme, crawler.split(url).host)
        transfer = Transfer(url, wanted, None if proxy else self.guard, method == "HEAD")
        curl = self.idle.get()
        try:
            self.starting(url)
            curl.setopt(pycurl.URL, quote(crawler.STRAY_PERCENT.sub("%25", url), SENDABLE))
            curl.setopt(pycurl.NOBODY if method == "HEAD" else pycurl.HTTPGET, True)
            curl.setopt(pycurl.PROXY, proxy or "")
            lines = [f"{name}: {value}".encode("latin-1") for name, value in headers.items()]
            curl.setopt(pycurl.HTTPHEADER, lines)
            return perform(curl, transfer)
        finally:
            self.idle.put(curl)


@cache
def proxy_for(scheme: str, host: str) -> str | None:
    site = f"{scheme}://{host}"
    return select_proxy(site, crawler.proxies_for(site))


def perform(curl: pycurl.Curl, transfer: Transfer) -> Reply | Skip:
    curl.setopt(pycurl.OPENSOCKETFUNCTION, transfer.open_socket)
    curl.setopt(pycurl.HEADERFUNCTION, transfer.header)
    curl.setopt(pycurl.WRITEFUNCTION, transfer.write)
    try:
        curl.perform()
    except pycurl.error as error:
        if transfer.is_refused:
            return PRIVATE
        if not (transfer.is_cut and curl.getinfo(pycurl.RESPONSE_CODE)):
            return Skip(f"no reply: {cause_of(curl, int(error.args[0]))}", temporary=True)
    body = bytes(transfer.body) if transfer.is_wanted else None
    address = curl.getinfo(pycurl.PRIMARY_IP) if transfer.guard else None
    return Reply(transfer.url, transfer.status, transfer.headers, body, address)


def cause_of(curl: pycurl.Curl, code: int) -> str:
    """In words that are the same for all the URLs that failed alike."""
    if curl.getinfo(pycurl.HTTP_CONNECTCODE) >= 300:
        return f"the proxy said HTTP {curl.getinfo(pycurl.HTTP_CONNECTCODE)}"
    if code == pycurl.E_COULDNT_CONNECT and curl.getinfo(pycurl.OS_ERRNO):
        return os.strerror(curl.getinfo(pycurl.OS_ERRNO))
    if code in (pycurl.E_PEER_FAILED_VERIFICATION, pycurl.E_SSL_CACERT_BADFILE):
        return "bad certificate; see REQUESTS_CA_BUNDLE"
    return "timed out" if code == pycurl.E_OPERATION_TIMEDOUT else pycurl.easy_strerror(code)
