"""Crawl a site breadth first, and write down its pages and the links among them.

    python crawler.py myseedURLs.txt 2000

crawler.output gets one URL a line, in crawl order, and links.output one `SOURCE TARGET` a line.
"""

from __future__ import annotations

import argparse
import codecs
import gc
import http.client
import logging
import os
import re
import socket
import ssl
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field, replace
from encodings.idna import nameprep
from functools import cache, lru_cache
from html.entities import html5 as ENTITIES
from ipaddress import IPv6Address
from itertools import chain, islice
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import quote, unquote

import requests
import urllib3
from bs4 import BeautifulSoup
from bs4.dammit import EncodingDetector
from requests.cookies import RequestsCookieJar, extract_cookies_to_jar, get_cookie_header

VERSION = "1.0.0"
ROBOT = "crawlrank"
USER_AGENT = f"Mozilla/5.0 (compatible; {ROBOT}/{VERSION})"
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

log = logging.getLogger("crawler")


class Failure(Exception):
    """The crawl can't go on. The message gives the cause and the way out."""


@dataclass
class Skip(Exception):
    """Why a URL leads to no page."""

    reason: str
    advice: str = "check the URL"
    unreachable: bool = False  # True when a later try might succeed
    rest: float | None = None  # the seconds asked for, if the host says that it is busy


@dataclass(frozen=True)
class Visit:
    """What came of one URL in the queue."""

    hops: list[str]  # that URL, then each one it redirected to
    links: list[str]  # the page's links that are in scope
    skip: Skip | None = None


# ---- The crawl ----


def breadth_first(graph: Graph, limit: int, web: Web) -> Iterator[Visit]:
    """Add pages to the graph, nearest the seeds first, yielding each visit in its turn."""
    queue = deque(graph.seeds)
    visited = set(graph.seeds)
    with closing(Lookahead(web, graph)) as ahead:
        while queue and len(graph.pages) < limit:
            ahead.next_turn(queue, limit - len(graph.pages))
            url = queue.popleft()
            if identity(url) in graph.names:  # another spelling of a listed page
                continue
            visit = ahead.result(url)
            if graph.add(visit):
                new = [link for link in visit.links if link not in visited]
                visited.update(new)
                queue.extend(new)
            yield visit


@dataclass
class Graph:
    """What the crawl has found so far."""

    seeds: list[str]
    pages: dict[str, list[str]] = field(default_factory=dict)  # each page's links, in crawl order
    names: dict[str, str] = field(default_factory=dict)  # identity -> the URL it is listed under
    skipped: dict[str, Skip] = field(default_factory=dict)

    def add(self, visit: Visit) -> bool:
        """Record a visit, and tell whether it found a new page."""
        url, keys = visit.hops[0], [identity(hop) for hop in visit.hops]
        if keys[-1] == keys[0]:  # a detour, as for a cookie, that other pages may take too
            keys = keys[:1]
        name = next((self.names[key] for key in keys if key in self.names), url)
        if name == url and visit.skip:
            self.skipped[url] = visit.skip
            return False
        for key in keys:
            self.names.setdefault(key, name)
        if name == url:
            self.pages[url] = visit.links
        return name == url

    def links(self) -> Iterator[tuple[str, list[str]]]:
        """Each page with its distinct targets, under their listed URLs or else as first queued."""
        names = dict(self.names)
        queued = dict.fromkeys(chain(self.seeds, *self.pages.values()))
        alive = (url for url in queued if url not in self.skipped or identity(url) in self.names)
        name = {url: names.setdefault(identity(url), url) for url in alive}
        for source, links in self.pages.items():
            targets = dict.fromkeys(map(name.get, links))
            yield source, [target for target in targets if target and target != source]


class Lookahead:
    """Threads that visit the front of the queue early, so that results are ready in their turn."""

    def __init__(self, web: Web, graph: Graph) -> None:
        self.web, self.graph, self.pool = web, graph, ThreadPoolExecutor(web.options.workers)
        self.window = 32 * web.options.workers  # wide, so that one slow page idles no thread
        self.futures: deque[Future[Visit] | None] = deque([None])  # in step with the queue
        self.begun: set[str] = set()

    def next_turn(self, queue: deque[str], wanted: int) -> None:
        """Start on the next `wanted` URLs. A second spelling waits, as it is seldom needed."""
        self.futures.popleft()
        for url in islice(queue, len(self.futures), min(wanted, self.window)):
            is_new = (key := identity(url)) not in self.begun and key not in self.graph.names
            self.futures.append(self.pool.submit(self.web.visit, url) if is_new else None)
            self.begun.add(key)

    def result(self, url: str) -> Visit:
        """The visit of the URL whose turn it is."""
        return (self.futures[0] or self.pool.submit(self.web.visit, url)).result()

    def close(self) -> None:
        self.pool.shutdown(wait=False, cancel_futures=True)


# ---- URLs: spelling, identity and scope ----

DEFAULT_PORTS = {"http": 80, "https": 443}
REFERENCE = re.compile(r"(?:([a-zA-Z][a-zA-Z0-9+.-]*):)?([^?#]*)(\?[^#]*)?")  # scheme, rest, query
SPELLED = re.compile(r"(?:(https?)://([^/?]*))?([^?]*)(.*)")  # scheme, host:port, path, query
AUTHORITY = re.compile(r"(?:\[(?P<ipv6>[\w:.]+)\]|(?P<name>[^:]{1,253}))(?::(?P<port>[0-9]*))?")
HOST_NAME = re.compile(r"(?:[a-z0-9_~-]{1,63}(?:\.|\Z))+")
ESCAPABLE = re.compile(r"%([0-9a-fA-F]{2})|[^\w.~!$&'()*,;=:@/?-]", re.ASCII)
LINE_BREAK, UNPRINTABLE = re.compile(r"[\t\n\r]"), re.compile("[^!-~]+")
ASCII = "".join(map(chr, range(128)))


@lru_cache(2**12)
def parts(url: str) -> tuple[str, ...]:
    """The scheme, host:port, path and ?query of a spelled URL."""
    return match.groups("") if (match := SPELLED.match(url)) else ()


def origin(url: str) -> str:
    return "{}://{}".format(*parts(url))


def path_and_query(url: str) -> str:
    return "/" + "".join(parts(url)[2:]).removeprefix("/")


def resolve(href: str, base: str = "") -> str | None:
    """The http(s) URL that a browser makes of `href` on the page `base`, in our spelling."""
    scheme, path, query = REFERENCE.findall(LINE_BREAK.sub("", href.strip(ASCII[:33])))[0]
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
    rest = UNPRINTABLE.sub(lambda run: quote(run[0], errors="replace"), undotted(path) + query)
    return f"{scheme}://{host}{rest}" if host else None


@lru_cache(2**12)
def spelled_host(authority: str, scheme: str) -> str:
    """`host:port` in lower-case ASCII and without a default port, or "" if it is malformed."""
    with suppress(ValueError, OSError):
        if match := AUTHORITY.fullmatch(authority):
            port = int(match["port"] or DEFAULT_PORTS[scheme])
            host = f"[{IPv6Address(match['ipv6'])}]" if match["ipv6"] else idna(match["name"])
            if re.search(r"(^|\.)(\d+|0x[\da-f]*)\.?$", host):  # IPv4, in any of its notations
                host = socket.inet_ntoa(socket.inet_aton(host.removesuffix(".")))
            if port < 2**16 and (match["ipv6"] or HOST_NAME.fullmatch(host)):
                return host if port == DEFAULT_PORTS[scheme] else f"{host}:{port}"
    return ""


def idna(name: str) -> str:
    """A host name in ASCII. Python's own codec would make faß.de into fass.de, another site."""
    name = re.sub("[^.ßς]+", lambda run: nameprep(run[0]), unquote(name).replace("。", "."))
    labels = name.split(".")
    return ".".join(x if x.isascii() else "xn--" + x.encode("punycode").decode() for x in labels)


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
    name = re.sub(r":\d+$", "", host)
    forms = (f".{name}", f".{host}", f".{host}:{DEFAULT_PORTS[scheme]}")
    return any(form.endswith(f".{domain}") for domain in domains for form in forms)


def default_domains(seed: str) -> tuple[str, ...]:
    return UMICH if is_under(seed, UMICH) else (re.sub(r"^www\.(?=.*\.)", "", parts(seed)[1]),)


# ---- Pages: text and links ----

# Browsers read some charsets as larger ones, lack Python's own, and know some more names.
READ_AS = {"ascii": "cp1252", "iso8859-1": "cp1252", "gb2312": "gb18030", "gbk": "gb18030"}
READ_AS |= {"shift_jis": "cp932", "euc_kr": "cp949", "punycode": "", "unicode-escape": ""}
READ_AS |= {"windows-874": "cp874", "windows-31j": "cp932", "x-sjis": "cp932", "x-gbk": "gb18030"}

# bs4 takes a hundred times as long over a page as this pattern, which finds the tags worth reading.
# Each branch may end at the end of the page, so none backtracks and time is linear.
NEXT_TAG = re.compile(
    r"""
      <!--(?:-?>|.*?(?:--!?>|\Z))                   # a comment
    | <script[^<>]*>\s*<!--                         # an old script, which may write another
      (?:[^<]+|<script.*?(?:</script|\Z)|<(?!/script))*
    | <(script|style|title|textarea|template|iframe|noembed|noframes|xmp)(?=[\s/>])
      (?![^<>]*/>).*?(?:</\1(?=[\s/>])|\Z)          # one whose content is not part of the page
    | (<(?:a|area|base|frame|meta)(?=[\s/>])|</?[a-z])  # a tag that we want, or another,
      ([^>=]*(?:=\s*(?:"[^"]*"?|'[^']*'?|[^\s>]*)[^>=]*)*)(>?)  # and its attributes
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL | re.ASCII,
)
WANTED = re.compile(r"<(a|area|base|frame|meta)[\s/]", re.IGNORECASE | re.ASCII)
SPACE = r"\t\n\f\r "
NAME, EQUALS = rf"[^{SPACE}/>][^{SPACE}/>=]*", rf"[{SPACE}]*=[{SPACE}]*"
KEY_VALUE = re.compile(rf"""({NAME})(?:{EQUALS}(?:"([^"]*)"?|'([^']*)'?|([^{SPACE}>]*)))?""")
AMPERSAND = re.compile(r"&(?:#\d{99}|([a-zA-Z0-9]+[;=]?))")
REFRESH = re.compile(r"""(?i)\s*[\d.]+[\s;,]+(?:url\s*=\s*)?(["']?)(.*)""")
CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)
HTML_TYPE = re.compile(r"\s*(text/html|application/xhtml\+xml)\s*([;,]|$)", re.IGNORECASE)
HAS_PATH = re.compile(r"[^?#/.]*[/.]")

tags_read: dict[str, tuple[str, str | None]] = {}  # most of a page's tags are on its neighbours too


def is_html(content_type: str) -> bool:
    return bool(HTML_TYPE.match(content_type))


def decode(body: bytes, content_type: str) -> str:
    """A page's text, in the charset of its BOM, else its header, else its <meta>, else UTF-8."""
    if "xhtml" in content_type.lower():  # read as HTML, an empty <script/> would never end
        body = re.sub(rb"<(script|textarea|iframe)\b[^<>]*(?<=/)>", b"", body)
    body, bom = EncodingDetector.strip_byte_order_mark(body)
    for label in [bom] if bom else declared_charsets(body, content_type):
        with suppress(LookupError, ValueError):
            charset = codecs.lookup(READ_AS.get(label.lower(), label)).name
            return body.decode(READ_AS.get(charset, charset), "replace")
    return body.decode("utf-8", "replace")


def declared_charsets(body: bytes, content_type: str) -> Iterator[str]:
    yield from CHARSET.findall(content_type)[:1]
    head = re.sub(rb"(?s)<!--.*?-->", b"", body[:4096])
    meta = EncodingDetector.find_declared_encoding(head, True, True)
    if meta and not re.match("utf-?(16|32)", meta):  # or it couldn't have been read as ASCII
        yield meta


def find_links(html: str, url: str) -> list[str]:
    """The distinct URLs that a page links to, in document order."""
    bases, hrefs = list[str](), list[str]()
    tags = (start + rest for _, start, rest, end in NEXT_TAG.findall(html) if end)
    for name, href in read_tags(list(filter(WANTED.match, tags))):
        if href is not None:
            (bases if name == "base" else hrefs).append(href)
    return resolve_all(hrefs, (bases and resolve(bases[0], url)) or url)


def read_tags(tags: list[str]) -> list[tuple[str, str | None]]:
    """Each tag's name and where it points. bs4 reads those that it hasn't read before."""
    known = {tag: tags_read.get(tag) for tag in tags if tag}
    if new := [tag for tag in known if not known[tag]]:
        markup = "".join(map(tidied, new))
        soup = BeautifulSoup(markup, "html.parser", on_duplicate_attribute="ignore")
        known.update(zip(new, map(name_and_target, soup.contents)))
        if len(tags_read) > 2**16:
            tags_read.clear()
        tags_read.update({tag: read for tag in new if len(tag) < 300 and (read := known[tag])})
    return list(filter(None, map(known.get, tags)))


def tidied(tag: str) -> str:
    """The tag in a plain form, since html.parser reads stray markup unlike a browser."""
    name: str = re.findall("[a-z]+", tag[:10].lower())[0]
    tidy = "<" + name
    for key, *quotings in KEY_VALUE.findall(tag, 1 + len(name)):
        if key.lower() in ("href", "src", "http-equiv", "content"):
            value = "".join(quotings)
            # In an attribute, `&copy;` is an entity but `&copy=2` is text.
            value = AMPERSAND.sub(lambda m: m[0] if m[1] in ENTITIES else "&amp;" + m[0][1:], value)
            tidy += ' {}="{}"'.format(key, value.replace('"', "&quot;").replace("\0", "\ufffd"))
    return tidy + "/>"


def name_and_target(tag: Any) -> tuple[str, str | None]:
    if tag.name == "meta":
        refreshes = tag.get("http-equiv", "").lower() == "refresh"
        return tag.name, refresh_target(tag.get("content", "")) if refreshes else None
    return tag.name, tag.get("src" if tag.name == "frame" else "href")


def refresh_target(content: str) -> str | None:
    """The URL in a meta refresh's content, such as `5; url='next.html'`."""
    match = REFRESH.match(content)
    return match and ((match[2].partition(match[1])[0] if match[1] else match[2]) or None)


def resolve_all(hrefs: Iterable[str], base: str) -> list[str]:
    """The distinct URLs of these hrefs that may be pages, in order."""
    scheme, host, path, _ = parts(base)
    folder = f"{scheme}://{host}{path.rpartition('/')[0]}/" if host else ""
    # An href with a path means the same all over its folder, so neighbours share the answer.
    distinct = dict.fromkeys(href[: href.find("#") + 1] or href for href in hrefs)
    short = (href for href in distinct if len(href) <= 2 * MAX_URL)
    links = (page_link(href, folder if HAS_PATH.match(href) else base) for href in short)
    return list(filter(None, dict.fromkeys(links)))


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
        path = normal_escapes(path_and_query(url)).replace("*", "%2A").replace("$", "%24") + "$"
        verdicts = (allow for allow, pieces in self.rules if fits(pieces, path))
        return path == "/robots.txt$" or next(verdicts, True)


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
        text = quote(line.partition(b"#")[0], safe=ASCII)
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

ACCEPT = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8", "Accept-Encoding": "gzip, deflate"}
ONE_TRY = dict.fromkeys(["retries", "redirect", "assert_same_host", "preload_content"], False)
REDIRECTS = (301, 302, 303, 307, 308)
IGNORE_ROBOTS = "if the site is yours, use --ignore-robots"


class TimedResponse(http.client.HTTPResponse):
    """A reply that must arrive whole within the timeout, which requests applies to each read."""

    def __init__(self, sock: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(sock, *args, **kwargs)
        end, read = time.monotonic() + sock.gettimeout(), self.fp.raw.readinto

        def read_in_time(buffer: Any) -> int | None:
            if (left := end - time.monotonic()) <= 0:
                raise socket.timeout
            sock.settimeout(left)
            return read(buffer)

        vars(self.fp.raw)["readinto"] = read_in_time

    def _read_status(self) -> tuple[str, int, str]:
        """http.client waits for the real reply after a 100, but not after 103 Early Hints."""
        version, status, reason = super()._read_status()  # type: ignore[misc]
        return version, 100 if status < 200 else status, reason


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: bytes | None  # None unless it was wanted


@dataclass
class Host:
    """One host's pace, shared by the threads."""

    delay: float = 0  # between the starts of two requests
    ready: float = 0  # when the next one may start
    turn: threading.RLock = field(default_factory=threading.RLock)

    def wait(self) -> None:
        with self.turn:
            while (left := self.ready - time.monotonic()) > 0:
                time.sleep(left)
            self.rest(self.delay)

    def rest(self, seconds: float) -> None:
        self.ready = max(self.ready, time.monotonic() + seconds)


class Web:
    """Fetches pages politely, from any number of threads."""

    def __init__(self, seeds: list[str], options: argparse.Namespace) -> None:
        self.options = options
        self.domains = sorted(set(options.domain or chain(*map(default_domains, seeds))))
        self.pools = lru_cache(32)(self.connections)
        self.hosts = defaultdict[str, Host](lambda: Host(options.delay or 0))
        self.robots = cache(self.read_robots)
        self.robots_locks = defaultdict[str, threading.Lock](threading.Lock)
        self.wanted = lru_cache(2**16)(lambda url: not self.objection(url))

    def in_scope(self, url: str) -> bool:
        return is_under(url, self.domains)

    def scope_advice(self, url: str) -> str:
        return " --domain ".join(["to crawl it too, give", *self.domains, parts(url)[1]])

    def objection(self, url: str) -> Skip | None:
        """Why the URL is not ours to crawl."""
        if not self.in_scope(url):
            return Skip("out of scope", self.scope_advice(url))
        if any(pattern.search(url) for pattern in self.options.exclude):
            return Skip("excluded", "narrow --exclude")
        return None if may_be_page(url) else Skip("not a page's URL")

    def visit(self, url: str) -> Visit:
        """Follow a URL to its page, checking each hop before it is requested."""
        hops, cookies = [url], RequestsCookieJar()
        try:
            while True:
                if skip := self.objection(url) or self.ban(url):
                    raise replace(skip)
                reply = self.get(url, cookies)
                if not (url := redirect_target(reply, url)):
                    break
                if len(hops) > MAX_REDIRECTS:
                    raise Skip("too many redirects")
                hops.append(url)
            if reply.status in (401, 403):
                raise Skip(f"HTTP {reply.status}", "the site refuses us; try another --user-agent")
            if reply.body is None:
                raise Skip("not HTML" if reply.status == 200 else f"HTTP {reply.status}")
        except Skip as skip:
            return Visit(hops, [], replace(skip))  # a copy, as the traceback would keep the reply
        return Visit(hops, self.links(reply.body, reply.headers["content-type"], hops[-1]))

    def links(self, body: bytes, content_type: str, url: str) -> list[str]:
        return list(filter(self.wanted, find_links(decode(body, content_type), url)))

    def ban(self, url: str) -> Skip | None:
        """Why robots.txt keeps us from the URL."""
        if self.options.ignore_robots:
            return None
        with self.robots_locks[origin(url)]:
            robots = self.robots(f"{origin(url)}/robots.txt")
        if isinstance(robots, Skip):
            return replace(robots, reason=f"can't read robots.txt ({robots.reason})")
        return None if robots.allows(url) else Skip("disallowed by robots.txt", IGNORE_ROBOTS)

    def read_robots(self, url: str) -> Robots | Skip:
        """A site's rules, which are empty if it has no robots.txt, or why they can't be known."""
        host, cookies = parts(url)[1], RequestsCookieJar()
        for _ in range(1 + MAX_REDIRECTS):
            try:
                reply = self.get(url, cookies, any_type=True)
            except Skip as skip:
                return replace(skip, advice=IGNORE_ROBOTS) if "HTTP" in skip.reason else skip
            if not (url := redirect_target(reply, url)) or not self.in_scope(url):
                break
        if url.endswith("/robots.txt") and not self.in_scope(url):
            return Skip("it redirects out of scope", self.scope_advice(url))
        if reply.status >= 500:
            return Skip(f"HTTP {reply.status}", IGNORE_ROBOTS)
        robots, pace = parse_robots(reply.body or b""), self.hosts[host]
        if self.options.delay is None and robots.delay > pace.delay:
            pace.delay = robots.delay
            pace.rest(robots.delay)
            log.info(f"{host}: slow, for its Crawl-delay of {pace.delay:g} s; --delay overrides it")
        return robots

    def get(self, url: str, cookies: RequestsCookieJar, any_type: bool = False) -> Reply:
        """One URL's reply, at its host's pace and with retries."""
        host, pauses = self.hosts[parts(url)[1]], iter(RETRY_PAUSES)
        with ExitStack() as held:
            while True:
                host.wait()
                try:
                    return unless_busy(self.request(url, cookies, any_type))
                except Skip as skip:
                    pause = next(pauses, 0)
                    if skip.rest is not None:  # the whole host rests, and then this URL goes first
                        host.rest(max(pause, min(skip.rest, MAX_RETRY_AFTER)))
                        held.enter_context(host.turn)
                    if not (skip.unreachable and pause):
                        raise
                    time.sleep(pause if skip.rest is None else 0)

    def request(self, url: str, cookies: RequestsCookieJar, any_type: bool) -> Reply:
        """One try. The body is downloaded only if it is a page's, or if `any_type`."""
        sent = {"User-Agent": self.options.user_agent, **ACCEPT}
        if cookies and (cookie := get_cookie_header(cookies, prepared(url))):
            sent["Cookie"] = cookie
        # A stray % would make urllib3 escape the URL's real escapes again.
        target = re.sub("%(?![0-9a-fA-F]{2})", "%25", path_and_query(url))
        try:
            pool, timeout = self.pools(origin(url)), urllib3.Timeout(total=self.options.timeout)
            target = origin(url) + target if pool.proxy and url.startswith("http:") else target
            with pool.urlopen("GET", target, None, sent, timeout=timeout, **ONE_TRY) as response:
                status, headers, body = response.status, response.headers, None
                if status == 200 and (any_type or is_html(headers.get("content-type", ""))):
                    body = response.read(MAX_BODY + 1)
                elif response.length_remaining in range(2048):  # cheaper than reconnecting
                    response.drain_conn()
        except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
            raise skip_for(error) from None
        if status in REDIRECTS:
            extract_cookies_to_jar(cookies, prepared(url), response)
        if body and len(body) > MAX_BODY:
            raise Skip("body over 16 MiB")
        return Reply(status, headers, body)

    def connections(self, site: str) -> Any:
        """requests' connection pool for a site, with the proxy and CA that the environment names.

        A Session would look those up for every request, send .netrc, and share cookies.
        """
        env = requests.Session().merge_environment_settings(site, {}, True, True, None)
        ca = (os.environ.get("SSL_CERT_FILE") or True) if env["verify"] is True else env["verify"]
        adapter: Any = requests.adapters.HTTPAdapter(pool_maxsize=self.options.workers)
        pool = adapter.get_connection_with_tls_context(prepared(site), ca, env["proxies"])
        adapter.cert_verify(pool, site, ca, None)
        pool.ConnectionCls = type("Timed", (pool.ConnectionCls,), {"response_class": TimedResponse})
        return pool


def prepared(url: str) -> requests.PreparedRequest:
    request = requests.PreparedRequest()
    request.url, request.headers = url, requests.structures.CaseInsensitiveDict()
    return request


def unless_busy(reply: Reply) -> Reply:
    """The reply, unless its status says to try again."""
    if reply.status not in (429, 502, 503, 504):
        return reply
    rest = retry_after(reply.headers.get("retry-after", "")) if reply.status in (429, 503) else None
    raise Skip(f"HTTP {reply.status}", "try again later, or with --delay", True, rest)


def redirect_target(reply: Reply, url: str) -> str:
    location = reply.headers.get("location") if reply.status in REDIRECTS else None
    return (location and resolve_header(location, url)) or ""


def resolve_header(value: str, base: str) -> str | None:
    """Headers arrive decoded as Latin-1; escaping their bytes keeps a UTF-8 address whole."""
    return resolve(quote(value, ASCII, "latin-1"), base)


def retry_after(header: str) -> float:
    """The seconds that a Retry-After header asks for, as a number or as a date."""
    with suppress(urllib3.exceptions.InvalidHeader, ValueError, OverflowError):
        return urllib3.Retry().parse_retry_after(header)
    return 0


def skip_for(error: BaseException) -> Skip:
    """The cause under all the layers that requests and urllib3 wrap it in."""
    if isinstance(error, urllib3.exceptions.DecodeError):
        return Skip("damaged compression")
    while error.__context__ and not isinstance(error, (socket.timeout, ssl.SSLError)):
        error = error.__context__
    if isinstance(error, socket.timeout):
        return Skip("timed out", "check the network, or raise --timeout", True)
    if isinstance(error, ssl.SSLCertVerificationError):
        return Skip(f"bad certificate: {error.verify_message}", "set REQUESTS_CA_BUNDLE", True)
    kind = "name doesn't resolve" if isinstance(error, socket.gaierror) else "no connection"
    cause = getattr(error, "strerror", None) or ascii(str(error)[:80])
    return Skip(f"{kind}: {cause}", "check the URL, the network and any http_proxy", True)


# ---- The command ----


def until_outage(visits: Iterable[Visit], web: Web) -> Iterator[Visit]:
    """The visits, ended by a Failure if sites that had answered stop answering."""
    answered: set[str] = set()  # sites
    live, lost, in_doubt = "", 0, False  # the latest URL to be answered, and what has come since
    for visit in visits:
        yield visit
        site, skip = origin(visit.hops[-1]), visit.skip
        if not skip or (skip.reason.startswith("HTTP") and not skip.unreachable):
            answered.add(site)
            live, lost, in_doubt = visit.hops[-1], 0, False
        elif skip.unreachable:
            lost, in_doubt = lost + (site in answered), True
            if lost == OUTAGE:
                raise Failure(f"outage: {OUTAGE} URLs in a row unreachable; try again later")
    try:
        if live and in_doubt:  # an outage, or just dead links? A live URL will tell.
            web.get(live, RequestsCookieJar())
    except Skip:
        raise Failure(f"outage: {origin(live)} stopped answering; try again later") from None


def crawl(seeds: list[str], web: Web, keep: Callable[[Visit], None] = lambda _: None) -> Graph:
    """Crawl, passing each visit to `keep`; write the two files; and sum up."""
    graph, options, start = Graph(seeds), web.options, time.monotonic()
    logging.basicConfig(format="\r\033[K" * sys.stderr.isatty() + "%(message)s", level="ERROR")
    log.setLevel("ERROR" if options.quiet else "DEBUG" if options.verbose else "INFO")
    options.output_dir.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=options.output_dir).close()  # fail now, not after the crawl
    try:
        for visit in until_outage(breadth_first(graph, options.max, web), web):
            keep(visit)
            log.debug("%s: %s", " -> ".join(visit.hops), visit.skip.reason if visit.skip else "ok")
            if sys.stderr.isatty() and not options.quiet:
                print(f"{len(graph.pages)} of {options.max} pages", end="\r", file=sys.stderr)
    except (Failure, KeyboardInterrupt) as stop:
        if not graph.pages:
            raise
        write_files(graph, options.output_dir, ".partial")
        partial = options.output_dir / "crawler.output.partial"
        kept = f"{len(graph.pages)} pages are in {partial} and links.output.partial"
        raise type(stop)(f"{str(stop) or 'interrupted'}; {kept}") from None
    if not graph.pages:
        skip = graph.skipped[seeds[0]]
        raise Failure(f"no page found: {seeds[0]}: {skip.reason}; {skip.advice}")
    links = write_files(graph, options.output_dir)
    log.info(f"{len(graph.pages)} pages, {links} links, {time.monotonic() - start:.1f} s")
    for reason, count in Counter(skip.reason for skip in graph.skipped.values()).most_common():
        log.info(f"skipped {count}: {reason}")
    return graph


def write_files(graph: Graph, folder: Path, suffix: str = "") -> int:
    """Write both files, replacing earlier ones only once both are whole. Return the link count."""
    count = 0
    with tempfile.TemporaryDirectory(prefix=".crawler-", dir=folder) as drafts:
        pages, links = Path(drafts, "crawler.output"), Path(drafts, "links.output")
        pages.write_bytes("".join(f"{url}\n" for url in graph.pages).encode())
        with links.open("wb") as file:
            for source, targets in graph.links():
                file.write("".join([f"{source} {target}\n" for target in targets]).encode())
                count += len(targets)
        if blocked := [d.name for d in (links, pages) if (folder / d.name).is_dir()]:
            raise Failure(f"{folder / blocked[0]} is a folder; move it, or write elsewhere")
        for draft in links, pages:
            draft.replace(folder / (draft.name + suffix))
    return count


def read_seeds(path: Path) -> list[str]:
    """The distinct URLs in a seed file, which may also have comments and a title."""
    seeds: list[str] = []
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
        uncommented = re.sub(r"(^|\s)#.*", "", line)
        for cell in re.split(r"""\t|  |"[,;]|[\s,;](?=["'<]?https?://)""", uncommented):
            cell = cell.strip(" \xa0,;\"'<>")
            if "\ufffd" not in cell and (url := typed_url(cell)):
                seeds.append(url)
            elif cell and (seeds or re.search(":/|//|\0", cell)):
                hint = "write one http(s) URL a line, and save the file as UTF-8"
                raise Failure(f"{path}, line {number}: {cell[:60]!r} is not a URL; {hint}")
    if not seeds:
        raise Failure(f"{path} has no URL; write one a line, such as http://{UMICH[1]}")
    return list(dict.fromkeys(seeds))


def typed_url(text: str) -> str | None:
    """A URL as a person types it. Without a scheme it needs a dot or a port, unlike a title."""
    is_bare = re.match(r"(?i)[^/:]*\.[^/:]+(/|$)|[^/]*:\d+(/|$)|localhost(/|$)", text)
    return resolve(f"http://{text}" if is_bare else text)


def typed_domain(text: str) -> str:
    """A host, or a URL's."""
    scheme = "https" if text.endswith(":80") else "http"  # under http, spelling would drop port 80
    return parts(resolve(text) or resolve(f"{scheme}:{text}") or "")[1]


def checked(convert: Callable[[str], Any], test: Callable[[Any], Any], expected: str) -> Any:
    """An argparse type that converts, tests, and otherwise says what it expected."""

    def parse(text: str) -> Any:
        with suppress(ValueError, re.error):
            if test(value := convert(text)):
                return value
        raise argparse.ArgumentTypeError(f"expected {expected}, not {text!r}")

    return parse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    count = checked(int, lambda n: n > 0, "a whole number above 0")
    delay = checked(float, lambda s: 0 <= s < 1e6, "a number of seconds")
    timeout = checked(float, lambda s: 0 < s < 1e6, "a number of seconds above 0")
    domain = checked(typed_domain, bool, "a host")
    pattern = checked(re.compile, bool, "a regular expression")
    agent = checked(str.strip, re.compile("[ -~]+").fullmatch, "one line of ASCII")
    add = parser.add_argument
    add("seeds", metavar="SEEDS", type=Path, help="a file of URLs to start from, one a line")
    add("max", metavar="MAX", type=count, help="the number of pages to list")
    add("--domain", type=domain, action="append", help="crawl this domain, not the seeds' own")
    add("--exclude", type=pattern, action="append", default=[], help="skip URLs that match this")
    add("--workers", type=count, default=8, help="requests at a time (8)")
    add("--delay", type=delay, help="seconds between requests to a host (its Crawl-delay)")
    add("--timeout", type=timeout, default=15, help="seconds for a whole request (15)")
    add("--user-agent", type=agent, default=USER_AGENT, help="the User-Agent header")
    add("--ignore-robots", action="store_true", help="don't read or obey robots.txt")
    add("-q", "--quiet", action="store_true", help="print errors only")
    add("-v", "--verbose", action="store_true", help="print what came of each URL")


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"crawler.py: {message}; see --help\n")


def main() -> int:
    parser = Parser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_arguments(parser)
    parser.add_argument("--output-dir", type=Path, default=Path(), help="where the files go (.)")
    options = parser.parse_args()
    try:
        seeds = read_seeds(options.seeds)
        crawl(seeds, Web(seeds, options))
    except (Failure, KeyboardInterrupt) as stop:
        print(f"crawler.py: {str(stop) or 'interrupted'}", file=sys.stderr)
        return 1 if isinstance(stop, Failure) else 130
    except OSError as error:
        path = error.filename or options.output_dir
        print(f"crawler.py: {path}: {error.strerror}; check the path and disk", file=sys.stderr)
        return 1
    return 0


def tune_interpreter() -> None:
    """Python's threads take turns, and passing the turn between cores slows a crawl by half."""
    if sys.platform == "linux":
        cores = sorted(os.sched_getaffinity(0))
        with suppress(OSError):
            os.sched_setaffinity(0, [cores[os.getpid() % len(cores)]])
    gc.set_threshold(20_000)


if __name__ == "__main__":
    tune_interpreter()
    os._exit(main())  # sys.exit would wait for requests that nobody needs any more
