"""Crawl a site breadth first, and write down its pages and the links among them.

    python crawler.py myseedURLs.txt 2000

crawler.output gets one URL a line, in crawl order, and links.output one `SOURCE TARGET` a line.
"""

from __future__ import annotations

import argparse
import codecs
import http.client
import io
import math
import os
import re
import socket
import sys
import threading
import time
import unicodedata
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from html.entities import html5 as ENTITIES
from ipaddress import IPv6Address
from itertools import chain, islice
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NoReturn
from urllib.parse import quote, unquote

import requests
import urllib3
from bs4 import BeautifulSoup
from bs4.dammit import EncodingDetector
from requests.cookies import RequestsCookieJar

VERSION = "1.0.0"
ROBOT = "crawlrank"
UMICH = ("eecs.umich.edu", "eecs.engin.umich.edu", "ece.engin.umich.edu", "cse.engin.umich.edu")
NOT_A_PAGE = re.compile(
    r"\.(pdf|ps|eps|dvi|rtf|txt|csv|docx?|pptx?|ppsx?|xlsx?|od[pst]|epub|ics"  # documents
    r"|jpe?g|png|gif|bmp|tiff?|svg|webp|avif|ico"  # images
    r"|mp[34]|m4[av]|mpe?g|mov|avi|wmv|flv|swf|webm|mkv|wav|og[gv]|flac"  # media
    r"|zip|tar|t?gz|bz2|xz|zst|7z|rar|jar|iso|dmg|exe|msi|deb|rpm"  # archives
    r"|woff2?|ttf|otf|eot|css|m?js)$",  # fonts, styles and scripts
    re.IGNORECASE,
)
MAX_BODY, MAX_REDIRECTS, MAX_URL, MAX_ROBOTS = 16 * 2**20, 10, 2048, 512 * 2**10
RETRY_PAUSES, MAX_RETRY_AFTER = (0.5, 1.0), 60  # seconds
OUTAGE = 20  # this many unreachable URLs in a row end the crawl


class Failure(Exception):
    """The crawl can't go on. The message gives the cause and the way out."""


@dataclass
class Skip(Exception):
    """Why a URL leads to no page."""

    reason: str
    advice: str = "check the URL"
    unreachable: bool = False  # True when a later try might succeed
    retry_after: float | None = None  # set when the whole host asks for a rest


@dataclass(frozen=True)
class Visit:
    """What came of one URL in the queue."""

    hops: list[str]  # that URL, then each one it redirected to
    links: list[str]  # the page's links that are in scope
    skip: Skip | None = None


# ---- The crawl ----


def breadth_first(seeds: list[str], limit: int, graph: Graph, web: Web) -> Iterator[Visit]:
    """Add pages to the graph, nearest the seeds first, yielding each visit in its turn."""
    queue = deque(seeds)
    visited = set(seeds)
    with Lookahead(web.visit, web.options.workers) as ahead:
        while queue and len(graph.pages) < limit:
            ahead.start(queue, limit - len(graph.pages))
            url = queue.popleft()
            fetch = ahead.pop(url)
            if identity(url) in graph.names:
                continue
            visit = fetch()
            if graph.add(visit):
                new = [link for link in visit.links if link not in visited]
                visited.update(new)
                queue.extend(new)
            yield visit


@dataclass
class Graph:
    """What the crawl has found so far."""

    pages: dict[str, list[str]] = field(default_factory=dict)  # each page's links, in crawl order
    names: dict[str, str] = field(default_factory=dict)  # identity -> the URL it is listed under
    skipped: dict[str, Skip] = field(default_factory=dict)

    def add(self, visit: Visit) -> bool:
        """Record a visit, and tell whether it found a new page."""
        url, keys = visit.hops[0], [identity(hop) for hop in visit.hops]
        name = next((self.names[key] for key in keys if key in self.names), url)
        if name == url and visit.skip:
            self.skipped[url] = visit.skip
            return False
        for key in keys:
            self.names.setdefault(key, name)
        if name == url:
            self.pages[url] = visit.links
        return name == url

    def links(self, seeds: list[str]) -> Iterator[tuple[str, str]]:
        """Each distinct (source, target), a target under its listed URL or else as first queued."""
        names = dict(self.names)
        queued = dict.fromkeys(chain(seeds, *self.pages.values()))
        alive = (url for url in queued if url not in self.skipped or identity(url) in self.names)
        name = {url: names.setdefault(identity(url), url) for url in alive}
        for source, links in self.pages.items():
            targets = dict.fromkeys(map(name.get, links))
            yield from ((source, target) for target in targets if target and target != source)


class Lookahead(ExitStack):
    """Threads that visit the front of the queue early, so that results are ready in their turn."""

    def __init__(self, visit: Callable[[str], Visit], workers: int) -> None:
        super().__init__()
        self.visit, self.window = visit, 32 * workers
        self.futures: dict[str, Future[Visit] | None] = {}  # one for each URL at the queue's front
        self.begun: set[str] = set()
        self.jobs: SimpleQueue[tuple[str, Future[Visit]] | None] = SimpleQueue()
        for _ in range(workers):  # daemons, unlike an executor's, so that Ctrl-C needn't wait
            threading.Thread(target=self.work, daemon=True).start()
            self.callback(self.jobs.put, None)
        self.callback(lambda: [future.cancel() for future in self.futures.values() if future])

    def start(self, queue: deque[str], wanted: int) -> None:
        """Start on the next `wanted` URLs. A second spelling waits, as it is seldom needed."""
        for url in islice(queue, len(self.futures), min(wanted, self.window)):
            self.futures[url] = None if identity(url) in self.begun else self.submit(url)
            self.begun.add(identity(url))

    def pop(self, url: str) -> Callable[[], Visit]:
        """A function that waits for the visit of the URL whose turn it is."""
        future = self.futures.pop(url)
        return lambda: (future or self.submit(url)).result()

    def submit(self, url: str) -> Future[Visit]:
        self.jobs.put((url, future := Future[Visit]()))
        return future

    def work(self) -> None:
        for url, future in iter(self.jobs.get, None):
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(self.visit(url))
                except Exception as error:
                    future.set_exception(error)


# ---- URLs: spelling, identity and scope ----

DEFAULT_PORTS = {"http": 80, "https": 443}
REFERENCE = re.compile(r"(?:([a-zA-Z][a-zA-Z0-9+.-]*):)?([^?#]*)(\?[^#]*)?")  # scheme, rest, query
SPELLED = re.compile(r"(?:(https?)://([^/?]*))?([^?]*)(.*)")  # scheme, host:port, path, query
AUTHORITY = re.compile(r"(\[[0-9a-fA-F:.]+\]|[^:]+)(?::(\d*))?", re.ASCII)  # host, port
HOST_NAME = re.compile(r"(?:[a-z0-9_~-]{1,63}(?:\.|\Z))+")
ESCAPABLE = re.compile(r"%([0-9a-fA-F]{2})|[^\w.~!$&'()*+,;=:@/?-]", re.ASCII)
BLANKS = "".join(map(chr, range(33)))


def parts(url: str) -> tuple[str, ...]:
    """The scheme, host:port, path and ?query of a spelled URL."""
    return match.groups("") if (match := SPELLED.match(url)) else ()


def resolve(href: str, base: str = "") -> str | None:
    """The http(s) URL that a browser makes of `href` on the page `base`, in our spelling."""
    scheme, path, query = REFERENCE.findall(re.sub("[\t\n\r]", "", href.strip(BLANKS)))[0]
    base_scheme, host, base_path, base_query = parts(base)
    scheme, path = scheme.lower() or base_scheme, path.replace("\\", "/")
    if scheme not in DEFAULT_PORTS:
        return None
    if scheme != base_scheme or path.startswith("//"):
        authority, slash, path = path.lstrip("/").partition("/")
        host, path = spelled_host(authority.rpartition("@")[2], scheme), slash + path
    elif not path:
        path, query = base_path, query or base_query
    elif not path.startswith("/"):
        path = f"{base_path.rpartition('/')[0]}/{path}"
    rest = re.sub("[^!-~]+", lambda run: quote(run[0], errors="replace"), undotted(path) + query)
    return f"{scheme}://{host}{rest}" if host else None


def spelled_host(authority: str, scheme: str) -> str:
    """`host:port` in lower-case ASCII and without a default port, or "" if it is malformed."""
    with suppress(ValueError, OSError):
        if match := AUTHORITY.fullmatch(authority):
            host, port = match[1], int(match[2] or DEFAULT_PORTS[scheme])
            if host.startswith("["):
                host = f"[{IPv6Address(host[1:-1])}]"
            else:
                host = unicodedata.normalize("NFKC", unquote(host)).lower().replace("。", ".")
                host = re.sub(r"[\w\x80-\U0010ffff-]+", lambda label: idna(label[0]), host)
                if not HOST_NAME.fullmatch(host):
                    return ""
                if re.search(r"(^|\.)(\d+|0x[\da-f]*)\.?$", host):  # IPv4, in any of its notations
                    host = socket.inet_ntoa(socket.inet_aton(host.removesuffix(".")))
            return host if port == DEFAULT_PORTS[scheme] else f"{host}:{port}" * (port < 65536)
    return ""


def idna(label: str) -> str:
    return label if label.isascii() else urllib3.util.parse_url(f"http://{label[:64]}").host or ""


def undotted(path: str) -> str:
    """The path with its `.` and `..` segments carried out."""
    kept: list[str] = []
    dots = ""
    for segment in path.split("/")[1:]:
        dots = segment.lower().replace("%2e", ".")
        if dots == "..":
            del kept[-1:]
        elif dots != ".":
            kept.append(segment)
    return "/".join(["", *kept]) + ("/" if dots in (".", "..") else "")


def normal_escapes(text: str) -> str:
    """The text with one form for each percent-escape: `~` for `%7E`, `%2F` for `%2f`."""
    return ESCAPABLE.sub(lambda m: quote(bytes.fromhex(m[1]) if m[1] else m[0], safe=""), text)


@lru_cache(2**14)
def identity(url: str) -> str:
    """What a page's spellings share: all but the scheme, a last slash and the form of escapes."""
    _, host, path, query = parts(url)
    return host + normal_escapes(path.removesuffix("/") + query)


def may_be_page(url: str) -> bool:
    return len(url) <= MAX_URL and not NOT_A_PAGE.search(unquote(parts(url)[2]))


def is_under(url: str, domains: Iterable[str]) -> bool:
    """Whether the URL is in one of the domains, and on that domain's port if it names one."""
    scheme, host, _, _ = parts(url)
    name, port = AUTHORITY.findall(host)[0]
    forms = (f".{name}", f".{name}:{port or DEFAULT_PORTS[scheme]}")
    return any(form.endswith(f".{domain}") for domain in domains for form in forms)


def default_domains(seed: str) -> tuple[str, ...]:
    return UMICH if is_under(seed, UMICH) else (re.sub(r"^www\.(?=.*\.)", "", parts(seed)[1]),)


# ---- Pages: text and links ----

# Browsers read each of these charsets as a larger one, and don't know Python's own.
READ_AS = {"ascii": "cp1252", "iso8859-1": "cp1252", "gb2312": "gb18030", "gbk": "gb18030"}
READ_AS |= {"shift_jis": "cp932", "euc_kr": "cp949", "punycode": "", "unicode-escape": ""}

# bs4 takes a hundred times as long over a page as this pattern, which follows the HTML standard's
# tokenizer to step over all but the tags that matter. Nothing in it backtracks: time is linear.
SPACE, END = r"\t\n\f\r ", r"(?=[\t\n\f\r />])"
NAME, EQUALS = rf"[^{SPACE}/>][^{SPACE}/>=]*+", rf"[{SPACE}]*+=[{SPACE}]*+"
VALUE = rf"""(?:"[^"]*+"?|'[^']*+'?|[^{SPACE}>]*+)"""
ATTRIBUTES = rf"(?:[{SPACE}/]*+{NAME}(?:{EQUALS}{VALUE})?+)*+[{SPACE}/]*+"
WANTED = rf"<(?:a|area|base|frame|meta|/?template){END}"
HIDDEN = rf"(?!-->|</script{END})"  # after <!-- in a script, an inner <script> owns one </script>
SCRIPT = rf"(?:[^<]++|<!(?=--)(?:<script{END}(?:{HIDDEN}.)*+(?:</script)?|{HIDDEN}.)*+"
SCRIPT += rf"|<(?!/script{END}))*+"
RAW_TEXT = "|".join(  # <title/> and <style/> are left out: they come from inline SVG, and are empty
    rf"{name}{END}{ATTRIBUTES}(?:[^<]++|<(?!/{name}{END}))*+"
    for name in ("title", "style", "textarea", "xmp", "iframe", "noembed", "noframes")
).replace(END + ATTRIBUTES, rf"{END}{ATTRIBUTES}(?<!/)", 2)
NEXT_TAG = re.compile(
    rf"""(?:[^<]*+(?!{WANTED})<(?:script{END}{ATTRIBUTES}{SCRIPT}|plaintext{END}.*+|{RAW_TEXT}"""
    rf"""|/?[a-z][^{SPACE}/>]*+{ATTRIBUTES}|!--(?:-?>|.*?--!?>|.*+)|[!?/][^>]*+|))*+"""
    rf"""[^<]*+(?:({WANTED}{ATTRIBUTES}>)|.*+)""",
    re.IGNORECASE | re.DOTALL | re.ASCII,
)
ATTRIBUTE = re.compile(rf"({NAME})(?:{EQUALS}({VALUE}))?")
REFRESH = re.compile(r"""\s*+[\d.]++(?=[\s;,])\s*+[;,]?\s*+(?:url\s*=\s*)?+(["']?)(.+)""", re.I)


def is_html(content_type: str) -> bool:
    return bool(re.match(r"\s*(text/html|application/xhtml\+xml)\s*([;,]|$)", content_type, re.I))


def decode(body: bytes, content_type: str) -> str:
    """A page's text, in the charset of its BOM, else its header, else its <meta>, else UTF-8."""
    body, bom = EncodingDetector.strip_byte_order_mark(body)
    header = re.search(r"""charset\s*=\s*["']?([\w.:-]+)""", content_type, re.IGNORECASE)
    meta = EncodingDetector.find_declared_encoding(body[:4096], True, True) or ""
    for label in bom, header and header[1], None if re.match("utf-?(16|32)", meta) else meta:
        with suppress(LookupError, ValueError):
            charset = codecs.lookup(label or "").name
            return body.decode(READ_AS.get(charset, charset), "replace")
    return body.decode("utf-8", "replace")


def find_links(html: str, url: str) -> list[str]:
    """The distinct URLs that a page links to, in document order."""
    bases, hrefs, templates = [], [], 0
    for tag in filter(None, NEXT_TAG.findall(html)):
        name, href = (read_tag if len(tag) < 512 else read_tag.__wrapped__)(tag)
        if name.endswith("template"):  # what a <template> holds is not part of the page
            templates = templates + 1 if name == "template" else max(templates - 1, 0)
        elif href is not None and not templates:
            (bases if name == "base" else hrefs).append(href)
    return resolve_all(hrefs, (bases and resolve(bases[0], url)) or url)


@lru_cache(2**14)
def read_tag(tag: str) -> tuple[str, str | None]:
    """A tag's name and target. It is tidied for html.parser, which misreads stray markup."""
    (name, _), *attributes = ATTRIBUTE.findall(tag)
    tidy = ""
    for key, value in attributes:
        if (key := key.lower()) in ("href", "src", "http-equiv", "content"):
            value = value[1:-1] if value.startswith(("'", '"')) else value
            if key == "href":  # without its fragment, a link has more likely been read before
                value = re.sub("(?s)(?<!&)#.*", "#", value)
            value = re.sub(r"&(?:#\d{99}|([a-zA-Z0-9]++[;=]?))", entity_or_text, value[:8192])
            tidy += ' {}="{}"'.format(key, value.replace('"', "&quot;").replace("\0", "\ufffd"))
    name = name.lower()[1:] or "/template"
    return name, target_of(f"<{name}{tidy}>") if tidy and "template" not in name else None


def entity_or_text(match: re.Match[str]) -> str:
    """In an attribute, `&copy;` is an entity but `&copy=2` is text."""
    return match[0] if match[1] in ENTITIES else "&amp;" + match[0][1:]


@lru_cache(2**14)
def target_of(markup: str) -> str | None:
    """Where one <a>, <area>, <base>, <frame> or <meta> tag points, if anywhere."""
    tag: Any = BeautifulSoup(markup, "html.parser", on_duplicate_attribute="ignore").contents[0]
    if tag.name == "meta":
        refreshes = tag.get("http-equiv", "").lower() == "refresh"
        return refresh_target(tag.get("content", "")) if refreshes else None
    href: str | None = tag.get("src" if tag.name == "frame" else "href")
    return href


def refresh_target(content: str) -> str | None:
    """The URL in a meta refresh's content, such as `5; url='next.html'`."""
    match = REFRESH.match(content)
    return match and (match[2].partition(match[1])[0] if match[1] else match[2])


def resolve_all(hrefs: Iterable[str], base: str) -> list[str]:
    """The distinct URLs of these hrefs that may be pages, in order."""
    scheme, host, path, _ = parts(base)
    folder = f"{scheme}://{host}{path.rpartition('/')[0]}/" if host else ""
    # An href with a path means the same all over its folder, so neighbours share the answer.
    links = (
        page_link(href, folder if HAS_PATH(href) else base)
        for href in dict.fromkeys(hrefs)
        if len(href) <= 2 * MAX_URL
    )
    return list(filter(None, dict.fromkeys(links)))


HAS_PATH = re.compile(r"[^?#/.]*+[/.]").match


@lru_cache(2**14)
def page_link(href: str, base: str) -> str | None:
    url = resolve(href, base)
    return sys.intern(url) if url and may_be_page(url) else None


# ---- robots.txt (RFC 9309) ----


@dataclass(frozen=True)
class Robots:
    """The rules that one robots.txt has for us."""

    rules: tuple[tuple[bool, list[str]], ...] = ()  # (allow, pattern split at *), best first
    delay: float = 0

    def allows(self, url: str) -> bool:
        _, _, path, query = parts(url)
        path = normal_escapes((path or "/") + query).replace("*", "%2A").replace("$", "%24") + "$"
        return next((allow for allow, pieces in self.rules if fits(pieces, path)), True)


def fits(pieces: list[str], path: str) -> bool:
    """Whether the path starts with the first piece, and then holds the others in order."""
    if not path.startswith(pieces[0]):
        return False
    position = 0
    for piece in pieces:
        if (position := path.find(piece, position)) < 0:
            return False
        position += len(piece)
    return True


def parse_robots(body: bytes, robot: str = ROBOT) -> Robots:
    """The rules of every group that names the robot, or else of every group for `*`."""
    groups: dict[str, list[tuple[str, str]]] = {}
    agents: set[str] = set()
    in_rules = False
    for line in body[:MAX_ROBOTS].removeprefix(codecs.BOM_UTF8).splitlines():
        text = quote(line.partition(b"#")[0], safe=bytes(range(128)))
        key, _, value = (part.strip() for part in text.partition(":"))
        if (key := key.lower()) == "user-agent":
            agents, in_rules = set() if in_rules else agents, False
            if (agent := re.findall(r"\*(?!\S)|[a-z_-]*", value.lower())[0]) in (robot, "*"):
                agents.add(agent)
                groups.setdefault(agent, [])
        elif key in ("allow", "disallow", "crawl-delay"):
            in_rules |= key != "crawl-delay"
            for agent in agents:
                groups[agent].append((key, normal_escapes(value)))
    ours = groups.get(robot, groups.get("*", []))
    delays = [v for k, v in ours if k == "crawl-delay" and re.fullmatch(r"\d{0,6}\.?\d{1,3}", v)]
    ranked = sorted({(len(v), k == "allow", v) for k, v in ours if k != "crawl-delay" and v})
    rules = ((allow, re.split(r"\*+", re.sub(r"\$(?=.)", "%24", v))) for _, allow, v in ranked)
    return Robots(tuple(rules)[::-1], max(map(float, delays), default=0))


# ---- HTTP ----


class Deadline(socket.SocketIO):
    """A socket's reader whose timeout covers all reads together, where requests' covers each."""

    def __init__(self, sock: Any) -> None:
        self.sock, self.end = sock, time.monotonic() + sock.gettimeout()
        super().__init__(sock, "rb")

    def readinto(self, buffer: Any) -> int | None:
        self.sock.settimeout(max(self.end - time.monotonic(), 1e-9))
        if time.monotonic() > self.end:
            raise TimeoutError("timed out")
        return super().readinto(buffer)
