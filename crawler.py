"""Crawl a site breadth first, and write down its pages and the links among them.

    python crawler.py myseedURLs.txt 2000

crawler.output gets one URL a line, in crawl order, and links.output one `SOURCE TARGET` a line.
"""

from __future__ import annotations

import sys

NEEDS = (
    "crawler.py needs Python 3.9, requests 2.31, urllib3 2.2 and beautifulsoup4 4.12, or newer: "
    "pip install -U requests urllib3 beautifulsoup4"
)
try:
    import argparse
    import fnmatch
    import io
    import logging
    import os
    import re
    import signal
    import threading
    import time
    import zlib
    from collections import Counter, deque
    from collections.abc import Callable, Iterable, Iterator
    from concurrent.futures import Future, ThreadPoolExecutor
    from contextlib import ExitStack, contextmanager, suppress
    from dataclasses import dataclass, field
    from functools import cache, lru_cache, partial
    from html.entities import html5 as ENTITIES
    from http.cookiejar import CookieJar
    from itertools import chain, starmap
    from pathlib import Path
    from typing import Any, NamedTuple, NoReturn, TextIO
    from urllib.parse import quote, unquote
    from urllib.request import Request

    import requests
    import urllib3
    from bs4 import BeautifulSoup, UnicodeDammit
    from requests.adapters import HTTPAdapter
except ImportError:
    sys.exit(NEEDS)
except KeyboardInterrupt:
    sys.exit(130)

VERSION = "2.0.0"
ROBOT = "crawlrank"
USER_AGENT = f"Mozilla/5.0 (compatible; {ROBOT}/{VERSION})"
UMICH = ("eecs.umich.edu", "eecs.engin.umich.edu", "ece.engin.umich.edu", "cse.engin.umich.edu")
NOT_A_PAGE = re.compile(
    r"\.(pdf|ps|eps|dvi|rtf|txt|csv|docx?|pptx?|ppsx?|xlsx?|od[pst]|epub|ics"  # documents
    r"|jpe?g|png|gif|bmp|tiff?|svg|webp|avif|ico"  # images
    r"|mp[34]|m4[av]|mpe?g|mov|avi|wmv|flv|swf|webm|mkv|wav|og[gv]|flac"  # media
    r"|zip|tar|t?gz|bz2|xz|zst|7z|rar|jar|iso|dmg|exe|msi|deb|rpm"  # archives
    r"|woff2?|ttf|otf|eot|css|m?js)$"  # fonts, styles and scripts
)
REDIRECTS = (301, 302, 303, 307, 308)
TEMPORARY = frozenset([408, 429, *range(500, 600)])  # statuses that a later try may not get
REFUSALS = (429, 503)  # those of them that ask us to leave the whole host alone for a while
MAX_BODY = 16 * 2**20  # bytes
MAX_ROBOTS = 512 * 2**10  # bytes
MAX_URL = 2048  # characters
MAX_REDIRECTS = 10
MAX_WAIT = 60  # seconds for which a host may keep us waiting
RETRY_PAUSES = (0.5, 2)  # seconds
OUTAGE = 20  # failed URLs in a row, after which we check that the site is still there

log = logging.getLogger("crawler")


class Failure(Exception):
    """The crawl can't go on. The message gives the cause and the way out."""


class Skip(NamedTuple):
    reason: str  # why a URL leads to no page, and what might help
    temporary: bool = False


class Reply(NamedTuple):
    url: str
    status: int
    headers: urllib3.HTTPHeaderDict
    body: bytes | None  # None unless it was wanted
    address: str | None = None  # the server's, where it is known


class Visit(NamedTuple):
    hops: list[str]  # a URL from the queue, then each one that it redirected to
    replies: list[Reply]  # of each hop that gave one
    links: list[str]  # the page's links that are ours to crawl
    skip: Skip | None

    def __str__(self) -> str:
        return f"{' -> '.join(self.hops)}: {self.skip.reason if self.skip else 'ok'}"


# ---- The crawl ----


def breadth_first(graph: Graph, limit: int, ahead: Lookahead) -> Iterator[Visit]:
    """Add pages to the graph, nearest the seeds first, and yield each visit in its turn."""
    queue = deque(graph.seeds)
    visited = set(graph.seeds)
    while queue and len(graph.pages) < limit:
        ahead.start_on(queue, limit - len(graph.pages), graph.names)
        url = queue.popleft()
        early = ahead.futures.popleft()
        if identity(url) in graph.names:  # another spelling of a listed page
            continue
        visit = (early or ahead.start(url)).result()
        if graph.add(visit):
            new = [link for link in visit.links if link not in visited]
            visited.update(new)
            queue.extend(new)
        yield visit


def visit_page(web: Web, url: str) -> Visit:
    """Fetch a URL's page, and find its links that are ours to crawl."""
    visit = web.fetch_page(url)
    if visit.skip:
        return visit
    page = visit.replies[-1]
    links = find_links(page.url, page.headers.get("Refresh", ""), *read_tags(page))
    return visit._replace(links=[link for link in links if not web.objection(link)])


@dataclass
class Lookahead:
    """Visits the front of the queue early. Results wait for their turn, so timing can't matter."""

    start: Callable[[str], Future[Visit]]
    window: int  # how many URLs ahead
    futures: deque[Future[Visit] | None] = field(default_factory=deque)  # in step with the queue
    begun: set[str] = field(default_factory=set)  # identities

    def start_on(self, queue: deque[str], wanted: int, listed: dict[str, str]) -> None:
        """Start on the next `wanted` URLs. A second spelling waits, as it is seldom needed."""
        for place in range(len(self.futures), min(len(queue), wanted, self.window)):
            key = identity(queue[place])
            is_new = key not in self.begun and key not in listed
            self.futures.append(self.start(queue[place]) if is_new else None)
            self.begun.add(key)


@dataclass
class Graph:
    """What the crawl has found so far."""

    seeds: list[str]
    pages: dict[str, list[str]] = field(default_factory=dict)  # each page's links, in crawl order
    names: dict[str, str] = field(default_factory=dict)  # identity -> the URL it is listed under
    skipped: dict[str, Skip] = field(default_factory=dict)

    def add(self, visit: Visit) -> bool:
        """Record a visit, and tell whether it found a new page."""
        url = visit.hops[0]
        keys = [identity(hop) for hop in visit.hops]
        arrival = keys.index(keys[-1])  # in a -> /set-cookie -> a, only `a` names the page
        keys = keys[: arrival + 1]
        listed = [self.names[key] for key in keys if key in self.names]
        if listed:  # it leads to a page that we have
            self.names.update({key: listed[0] for key in keys if key not in self.names})
        elif visit.skip:
            self.skipped[url] = visit.skip
        else:
            self.names.update(dict.fromkeys(keys, url))
            self.pages[url] = visit.links
        return url in self.pages

    def links(self) -> dict[str, list[str]]:
        """Each page's distinct targets, but for itself and the URLs that were skipped."""
        by_identity = dict(self.names)  # its listed URL, or else its first spelling queued
        by_url = {}
        for url in dict.fromkeys(chain(self.seeds, *self.pages.values())):  # in queue order
            if url not in self.skipped or identity(url) in self.names:
                by_url[url] = by_identity.setdefault(identity(url), url)
        return {
            page: [name for name in dict.fromkeys(map(by_url.get, links)) if name and name != page]
            for page, links in self.pages.items()
        }


def until_outage(
    visits: Iterable[Visit], fetch: Callable[[str], Visit], last_page: str = ""
) -> Iterator[Visit]:
    """The visits, until URLs fail and the last page that answered now fails too."""

    def check_last_page() -> None:
        hops, _, _, skip = fetch(last_page)
        if skip and skip.temporary:
            raise Failure(f"outage: {hops[0]} no longer answers ({skip.reason}); try later")

    failures = 0  # since that page
    for visit in visits:
        yield visit
        if not visit.skip:
            last_page = visit.hops[-1]
            failures = 0
        elif visit.skip.temporary and last_page:
            failures += 1
            if failures % OUTAGE == 0:
                check_last_page()
    if failures:
        check_last_page()


# ---- URLs: spelling, identity and scope ----

DEFAULT_PORTS = {"http": 80, "https": 443}
ASCII = "".join(map(chr, range(128)))
BLANKS = ASCII[:33]  # the control characters and the space
REFERENCE = re.compile(r"(?:([a-zA-Z][a-zA-Z0-9+.-]*):)?([^?#]*)(\?[^#]*)?")  # scheme, path, query
SPELLED = re.compile(r"(?:(https?)://([^/?]*))?([^?]*)(.*)")  # scheme, host, path, query
HOST_NAME = re.compile(r"([a-z0-9_~-]{1,63}(\.|\Z))+|\[[0-9a-f:.]+\]")
PORT = re.compile(r":\d+$")
LINE_BREAK = re.compile("[\t\n\r]")
UNPRINTABLE = re.compile("[^!-~]+")
# A percent-escape, or a character that needs one.
ESCAPABLE = re.compile(r"%([0-9a-fA-F]{2})|[^\w.~!$&'()*+,;=:@/?-]", re.ASCII)


class URL(NamedTuple):
    scheme: str
    host: str  # with its :port, if any
    path: str
    query: str  # with its ?, if any


@lru_cache(2**12)
def split(url: str) -> URL:
    """The parts of a URL that `resolve` has spelled."""
    return URL(*SPELLED.findall(url)[0])


@lru_cache(2**15)
def resolve(href: str, base: str = "", charset: str = "utf-8") -> str | None:
    """The http(s) URL that a browser makes of `href`. urljoin would change `a//b` and `a?`."""
    scheme, path, query = REFERENCE.findall(LINE_BREAK.sub("", href.strip(BLANKS)))[0]
    page = split(base)
    scheme = scheme.lower() or page.scheme
    if scheme not in DEFAULT_PORTS:
        return None
    host = page.host
    path = path.replace("\\", "/")
    if scheme != page.scheme or path.startswith("//"):  # it names its own host
        authority, slash, path = path.lstrip("/").partition("/")
        host = spelled_host(authority, scheme)
        path = slash + path
    elif not path:
        path = page.path
        query = query or page.query
    elif not path.startswith("/"):
        path = page.path.rpartition("/")[0] + "/" + path
    return f"{scheme}://{host}{escaped(undotted(path))}{escaped(query, charset)}" if host else None


@lru_cache(2**12)
def spelled_host(authority: str, scheme: str) -> str:
    """`host:port` in lower-case ASCII and without a default port, or "" if it is malformed."""
    with suppress(ValueError):
        url = urllib3.util.parse_url(f"http://{authority}")
        if url.host and HOST_NAME.fullmatch(url.host):
            is_default = url.port in (None, DEFAULT_PORTS[scheme])
            return url.host if is_default else f"{url.host}:{url.port}"
    return ""


def undotted(path: str) -> str:
    """The path with its `.` and `..` segments carried out. A dot may be written `%2e`."""
    kept = [""]
    dots = ""
    for segment in path.split("/")[1:]:
        dots = unquote(segment) if "%" in segment else segment
        if dots not in (".", ".."):
            kept.append(segment)
        elif dots == ".." and len(kept) > 1:
            kept.pop()
    return "/".join(kept) + ("/" if dots in (".", "..") else "")


def escaped(text: str, charset: str = "utf-8") -> str:
    """The text with its spaces, control characters and non-ASCII percent-encoded."""
    charset = "utf-8" if charset.startswith("utf") else charset  # no URL is in UTF-16
    return UNPRINTABLE.sub(lambda run: quote(run[0], "", charset, "xmlcharrefreplace"), text)


def from_header(value: str) -> str:
    """Headers arrive decoded as Latin-1; escaping their bytes keeps a UTF-8 address whole."""
    return quote(value, ASCII, "latin-1")


def normal_escapes(text: str) -> str:
    """The text with one form for each percent-escape: `~` for `%7E`, `%2F` for `%2f`."""
    return ESCAPABLE.sub(lambda m: quote(bytes.fromhex(m[1]) if m[1] else m[0], safe=""), text)


@lru_cache(2**14)
def identity(url: str) -> str:
    """What a page's spellings share: all but the scheme, a last slash and the form of escapes."""
    parts = split(url)
    return parts.host + normal_escapes(parts.path.removesuffix("/") + parts.query)


def is_under(url: str, domains: Iterable[str]) -> bool:
    """Whether the URL is in one of the domains, and on that domain's port if it names one."""
    parts = split(url)
    name = PORT.sub("", parts.host)
    with_port = f"{name}:{DEFAULT_PORTS[parts.scheme]}" if name == parts.host else parts.host
    endings = tuple(f".{domain}" for domain in domains)  # the dot keeps xa.test out of a.test
    return f".{name}".endswith(endings) or f".{with_port}".endswith(endings)


def domains_of(seeds: list[str]) -> list[str]:
    """The four EECS domains for a seed in one of them; for any other its host, less `www.`."""
    domains: set[str] = set()
    for seed in seeds:
        host = re.sub(r"^www\.(?=.*\.)", "", split(seed).host)
        domains.update(UMICH if is_under(seed, UMICH) else [host])
    return sorted(domains)


def may_be_page(url: str) -> bool:
    return len(url) <= MAX_URL and not NOT_A_PAGE.search(unquote(split(url).path).lower())


def out_of_bounds(domains: list[str], excluded: list[re.Pattern[str]], url: str) -> Skip | None:
    """Why the URL is not ours to crawl."""
    if not is_under(url, domains):
        wider = " --domain ".join([*domains, split(url).host])
        return Skip(f"out of scope; to crawl it too, give --domain {wider}")
    if not may_be_page(url):
        return Skip("not a page's URL")
    if any(pattern.search(url) for pattern in excluded):
        return Skip("excluded by --exclude")
    return None


# ---- Links ----

# bs4 is slow on a whole page, so this finds the link tags, and bs4 reads only their attributes.
# A branch that has begun matches up to the page's end if need be, so it never has to backtrack.
MARKUP = re.compile(
    r"""
      <!--(?:-?>|.*?(?:--!?>|\Z))                         # a comment
    | <script[^<>]*>\s*<!--                               # an old script, <script><!-- ... -->,
      (?:[^<]+|<script.*?(?:</script|\Z)|<(?!/script))*   #   in which <script></script> is text
    | <(script|style|title|textarea|template|iframe|noembed|noframes|xmp)(?=[\s/>])
      (?![^<>]*/>).*?(?:</\1(?=[\s/>])|\Z)                # an element that holds no links
    | <(?:(a|area|base|frame|meta)(?=[\s/>])|[a-z])       # a tag worth reading, or any other,
      ([^>=]*(?:=\s*(?:"[^"]*"?|'[^']*'?|[^\s>]*)[^>=]*)*)(>?)  # its attributes and its end
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL | re.ASCII,
)
AMPERSAND = re.compile(r"&(#\w{1,8}\b|\w+;|)")  # with a number, with a name, or bare
CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)
REFRESH = re.compile(r"""\s*[\d.]+[\s;,]+(?:url\s*=\s*)?("[^"]*|'[^']*|.*)""", re.IGNORECASE)

Tag = tuple[str, dict[str, Any]]  # a name and its attributes
known_tags: dict[str, Tag] = {}  # by their text; most of a page's are on its neighbours too


def read_tags(page: Reply) -> tuple[list[Tag], str]:
    """A page's distinct link tags in document order, and its charset."""
    declared = CHARSET.findall(page.headers.get("Content-Type", ""))
    decoded = UnicodeDammit(page.body or b"", user_encodings=[*declared, "utf-8"], is_html=True)
    found = MARKUP.findall(decoded.unicode_markup or "")
    texts = [f"<{name}{attributes}>" for _, name, attributes, end in found if name and end]
    tags: dict[str, Any] = {text: known_tags.get(text) for text in texts}
    new = [text for text in tags if not tags[text]]
    tags.update(zip(new, parsed_tags(new)))
    if len(known_tags) > 2**16:
        known_tags.clear()
    known_tags.update(tags)
    return list(tags.values()), decoded.original_encoding or "utf-8"


def parsed_tags(texts: list[str]) -> list[Tag]:
    """One tag for each text. bs4 reads them together, since starting it is slow."""
    markup = "</a>".join(texts)  # bs4 is slow on an <a> inside an <a> inside an <a>
    markup = AMPERSAND.sub(entity_or_text, markup)
    elements = BeautifulSoup(markup, "html.parser", on_duplicate_attribute="ignore").find_all()
    if len(texts) > 1 and len(elements) != len(texts):  # a garbled one upset its neighbours
        return [parsed_tags([text])[0] for text in texts]
    return [(element.name, element.attrs) for element in elements] or [("", {})]


def entity_or_text(match: re.Match[str]) -> str:
    """To a browser `&copy;` in a link is an entity and `&copy=2` is text. bs4 has to be told."""
    return match[0] if match[1] in ENTITIES or match[1].startswith("#") else f"&amp;{match[1]}"


def href_of(name: str, attributes: dict[str, Any]) -> str | None:
    """Where a tag points, if it is a link."""
    if name in ("a", "area"):
        return attributes.get("href")
    if name == "meta" and attributes.get("http-equiv", "").lower() == "refresh":
        return refresh_target(attributes.get("content", ""))
    return attributes.get("src") if name == "frame" else None


def refresh_target(content: str) -> str | None:
    """The URL in a Refresh, such as `5; url='next.html'`."""
    match = REFRESH.match(content)
    return match[1].lstrip("\"'") if match and match[1] else None


def base_of(tags: list[Tag], url: str) -> str:
    """What a page's links are relative to: its first <base href>, or else its own URL."""
    for name, attributes in tags:
        if name == "base" and "href" in attributes:
            return resolve(attributes["href"], url) or url
    return url


def find_links(url: str, refresh: str, tags: list[Tag], charset: str) -> list[str]:
    """The distinct URLs that a page's Refresh header and its tags link to, in that order."""
    base = base_of(tags, url)
    hrefs = [refresh_target(from_header(refresh)), *starmap(href_of, tags)]
    urls = resolve_all([href for href in hrefs if href is not None], base, charset)
    return [link for link in dict.fromkeys(urls.values()) if link]


def resolve_all(hrefs: Iterable[str], base: str, charset: str) -> dict[str, str | None]:
    """Each href's URL. Resolving against the folder lets its pages share `resolve`'s cache."""
    folder = resolve(".", base) or ""
    urls = {}
    for href in dict.fromkeys(hrefs):
        address = href.partition("#")[0]
        names_a_file = "." in address.partition("?")[0]  # then either base gives the same URL
        urls[href] = resolve(address, folder if names_a_file else base, charset)
    return urls


# ---- robots.txt (RFC 9309) ----


class Robots(NamedTuple):
    rules: list[tuple[int, bool, re.Pattern[str]]]  # a rule's length, if it allows, and its paths
    delays: list[float]  # the first is ours; a later one was meant for a robot listed below us

    def allows(self, url: str) -> bool:
        """The longest rule that fits decides, and in a tie Allow does."""
        path = normal_escapes((split(url).path or "/") + split(url).query)
        path = path.replace("*", "%2A").replace("$", "%24")  # as a rule has to write them
        fitting = [(length, allow) for length, allow, paths in self.rules if paths.match(path)]
        _, allowed = max(fitting, default=(0, True))
        return allowed or path == "/robots.txt"


def parse_robots(body: bytes, robot: str = ROBOT) -> Robots:
    """The rules of every group that names the robot, or else of every group for `*`."""
    groups: dict[str, Robots] = {}
    agents: set[str] = set()  # of the group being read
    in_rules = False
    for line in body[:MAX_ROBOTS].removeprefix(b"\xef\xbb\xbf").splitlines():
        text = quote(line.partition(b"#")[0], safe=ASCII)
        key, _, value = map(str.strip, text.partition(":"))
        key = key.lower()
        if key == "user-agent":
            if in_rules:
                agents.clear()
            in_rules = False
            # A lone `*`, or the leading name: `CrawlRank/2.0` gives `crawlrank`.
            agent = re.findall(r"\*(?!\S)|[a-z_-]*", value.lower())[0]
            if agent in (robot, "*"):
                agents.add(agent)
                groups.setdefault(agent, Robots([], []))
        elif key in ("allow", "disallow"):
            in_rules = True
            rule = re.sub(r"\$(?=.)", "%24", normal_escapes(value))  # only a last $ means "end"
            if rule:
                for agent in agents:
                    groups[agent].rules.append((len(rule), key == "allow", paths_of(rule)))
        elif key == "crawl-delay" and re.fullmatch(r"\d+(\.\d*)?|\.\d+", value):
            for agent in agents:
                groups[agent].delays.append(float(value))
    return groups.get(robot, groups.get("*", Robots([], [])))


def paths_of(rule: str) -> re.Pattern[str]:
    """As a shell pattern, `/a?b` is `/a[?]b*` and `/*.php$` is `/*.php`."""
    glob = rule.removesuffix("$") if rule.endswith("$") else rule + "*"
    return re.compile(fnmatch.translate(glob.replace("?", "[?]")))


# ---- HTTP ----

ACCEPT = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8", "Accept-Encoding": "gzip"}
HTML_TYPE = re.compile(r"\s*(text/html|application/xhtml\+xml)\s*([;,]|$)", re.IGNORECASE)
HTML_START = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype html|!--|[a-z][a-z1-6]*[\s>])", re.I)
STRAY_PERCENT = re.compile("%(?![0-9a-fA-F]{2})")
CA_FILE = (
    os.getenv("REQUESTS_CA_BUNDLE") or os.getenv("CURL_CA_BUNDLE") or os.getenv("SSL_CERT_FILE")
)

proxies_for = cache(requests.utils.get_environ_proxies)  # looking them up is slow
Wanted = Callable[[int, str], bool]  # whether to download the body, by its status and type


@dataclass
class Host:
    """What the threads know of one host. Times are those of time.monotonic()."""

    delay: float  # between the starts of two requests
    ready: float = 0  # when the next one may start
    refusing_since: float | None = None
    last_page: str = ""
    given_up: Skip | None = None
    robots: dict[str, Robots] = field(default_factory=dict)  # by scheme
    turn: threading.RLock = field(default_factory=threading.RLock)
    reading_robots: threading.Lock = field(default_factory=threading.Lock)

    def wait(self) -> None:
        with self.turn:
            while time.monotonic() < self.ready:
                time.sleep(max(self.ready - time.monotonic(), 0))
            self.rest(self.delay)

    def rest(self, seconds: float) -> None:
        self.ready = max(self.ready, time.monotonic() + seconds)

    def slow_down(self, name: str, delay: float) -> None:
        if delay > MAX_WAIT:
            self.given_up = Skip(f"{name} has a Crawl-delay of {delay:g} s; --delay overrides it")
        elif delay > self.delay:
            log.info(f"{name}: slow, for its Crawl-delay of {delay:g} s; --delay overrides it")
            self.delay = delay
            self.rest(delay)


@dataclass
class Web:
    """Fetches pages politely, from any number of threads."""

    options: argparse.Namespace
    objection: Callable[[str], Skip | None]  # why a URL is not ours to crawl
    request: Callable[[str, dict[str, str], Wanted], Reply | Skip]
    hosts: dict[str, Host] = field(default_factory=dict)

    def host_of(self, url: str) -> Host:
        name = split(url).host
        return self.hosts.get(name) or self.hosts.setdefault(name, Host(self.options.delay or 0))

    def fetch_page(self, url: str) -> Visit:
        """Follow a URL to its page, which is then the last reply."""
        visit = self.follow(url, lambda hop: self.objection(hop) or self.ban(hop), may_be_html)
        if not visit.skip:
            self.host_of(visit.hops[-1]).last_page = visit.hops[-1]
        return visit._replace(skip=visit.skip or why_no_page(visit.replies[-1]))

    def follow(self, url: str, objection: Callable[[str], Skip | None], wanted: Wanted) -> Visit:
        """Follow a URL's redirects to a 2xx reply, checking each hop before it is requested."""
        hops = [url]
        replies: list[Reply] = []
        while len(replies) <= MAX_REDIRECTS:
            headers = {"User-Agent": self.options.user_agent, **ACCEPT}
            headers |= cookies(url, replies) if replies else {}
            reply = objection(url) or self.get(url, headers, wanted)
            if isinstance(reply, Skip):
                return Visit(hops, replies, [], reply)
            replies.append(reply)
            location = reply.headers.get("Location") if reply.status in REDIRECTS else None
            target = resolve(from_header(location), url) if location else None
            if not target:
                return Visit(hops, replies, [], why_failed(reply.status))
            hops.append(target)
            url = target
        return Visit(hops, replies, [], Skip("too many redirects"))

    def get(self, url: str, headers: dict[str, str], wanted: Wanted) -> Reply | Skip:
        """A URL's reply, at its host's pace. A temporary failure is tried again."""
        host = self.host_of(url)
        with ExitStack() as until_return:
            for pause in (*RETRY_PAUSES, 0):
                if host.given_up:
                    return host.given_up
                host.wait()
                reply = self.request(url, headers, wanted)
                if isinstance(reply, Skip):
                    if not reply.temporary:
                        break
                elif reply.status in REFUSALS:
                    self.note_refusal(host)
                    host.rest(0 if host.given_up else retry_after(reply))
                    # Keep this lock, so that other threads block in host.wait() until we return.
                    until_return.enter_context(host.turn)
                elif reply.status not in TEMPORARY:
                    host.refusing_since = None
                    return unpacked(reply)
                time.sleep(pause)
        return reply

    def note_refusal(self, host: Host) -> None:
        """Give a host up after MAX_WAIT of refusals, unless its last page still answers."""
        host.refusing_since = host.refusing_since or time.monotonic()
        if time.monotonic() - host.refusing_since >= MAX_WAIT:
            host.refusing_since = None
            host.wait()
            headers = {"User-Agent": self.options.user_agent}
            reply = self.request(host.last_page, headers, may_be_html) if host.last_page else None
            if not isinstance(reply, Reply) or reply.status in TEMPORARY:
                host.given_up = Skip("the host keeps refusing; try again later", temporary=True)

    def ban(self, url: str) -> Skip | None:
        """Why robots.txt keeps us from the URL. If it can't be read, the next URL tries again."""
        if self.options.ignore_robots:
            return None
        host = self.host_of(url)
        scheme, name, _, _ = split(url)
        with host.reading_robots:
            if scheme not in host.robots:
                visit = self.follow(f"{scheme}://{name}/robots.txt", lambda _: None, is_success)
                if visit.skip and (visit.skip.temporary or not visit.replies):
                    self.note_refusal(host)  # so a dead host is given up; a 404 allows all
                    reason = f"can't read robots.txt (see --ignore-robots): {visit.skip.reason}"
                    return visit.skip._replace(reason=reason)
                host.robots[scheme] = parse_robots(visit.replies[-1].body or b"")
                if self.options.delay is None and host.robots[scheme].delays:
                    host.slow_down(name, host.robots[scheme].delays[0])
        if not host.robots[scheme].allows(url):
            return Skip("disallowed by robots.txt; if the site is yours, use --ignore-robots")
        return None


def is_success(status: int, content_type: str) -> bool:
    return 200 <= status < 300


def may_be_html(status: int, content_type: str) -> bool:
    return status == 200 and (not content_type or bool(HTML_TYPE.match(content_type)))


def why_failed(status: int) -> Skip | None:
    if status in (401, 403):
        return Skip(f"HTTP {status}; the site may want another --user-agent")
    return None if 200 <= status < 300 else Skip(f"HTTP {status}", status in TEMPORARY)


def why_no_page(reply: Reply) -> Skip | None:
    if reply.body is None:
        return Skip("not HTML" if reply.status == 200 else f"HTTP {reply.status}")
    if not reply.headers.get("Content-Type") and not HTML_START.match(reply.body):
        return Skip("no readable Content-Type, and no HTML at the start")
    return None


def unpacked(reply: Reply) -> Reply | Skip:
    """The reply with its body decompressed."""
    body = reply.body
    coding = reply.headers.get("Content-Encoding", "").strip().lower()
    if body and coding in ("gzip", "x-gzip", "deflate", "br", "zstd"):
        inflater = zlib.decompressobj(32 + zlib.MAX_WBITS)  # with gzip's header or zlib's
        with suppress(zlib.error):
            body = inflater.decompress(body, MAX_BODY + 1)
        if not inflater.eof and len(body) <= MAX_BODY:
            return Skip(f"can't undo its compression ({coding})")
    return Skip("body over 16 MiB") if body and len(body) > MAX_BODY else reply._replace(body=body)


def cookies(url: str, replies: list[Reply]) -> dict[str, str]:
    """A Cookie header, if the redirects that led to the URL have set any for it."""
    jar: Any = CookieJar()
    for reply in replies:
        jar.extract_cookies(urllib3.HTTPResponse(headers=reply.headers), Request(reply.url))
    request = Request(url)
    jar.add_cookie_header(request)
    return request.unredirected_hdrs


def retry_after(reply: Reply) -> float:
    """The seconds for which a refusal asks us to wait, up to MAX_WAIT. A wait is announced."""
    with suppress(urllib3.exceptions.InvalidHeader, ValueError, OverflowError):
        asked = urllib3.Retry().parse_retry_after(reply.headers.get("Retry-After", ""))
        log.info(f"{reply.url}: HTTP {reply.status}; waiting {min(asked, MAX_WAIT):.0f} s")
        return min(asked, MAX_WAIT)
    return 0


def request(
    adapter: HTTPAdapter, timeout: float, url: str, headers: dict[str, str], wanted: Wanted
) -> Reply | Skip:
    """One request. Unlike a Session, an adapter sends no .netrc and keeps no cookies."""
    scheme, host, path, query = split(url)
    send = partial(adapter.send, stream=True, timeout=timeout, verify=CA_FILE or True)
    try:
        prepared = requests.Request("GET", url, headers).prepare()
        # As the page wrote it, where requests would respell its escapes.
        prepared.url = STRAY_PERCENT.sub("%25", f"{scheme}://{host}{path or '/'}{query}")
        with send(prepared, proxies=proxies_for(f"{scheme}://{host}")) as response:
            reply = Reply(url, response.status_code, response.raw.headers, None)
            if not wanted(reply.status, reply.headers.get("Content-Type", "")):
                return reply
            has_length = response.raw.chunked or "Content-Length" in reply.headers
            if not (has_length or "Content-Type" in reply.headers or "Connection" in headers):
                # Python stops reading headers at a malformed one, which may have hidden these.
                # Ask once more, for a body that ends when the server hangs up.
                return request(adapter, timeout, url, headers | {"Connection": "close"}, wanted)
            return reply._replace(body=download(response.raw, time.monotonic() + timeout))
    except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
        return why_no_reply(error)


def download(stream: urllib3.HTTPResponse, deadline: float) -> bytes:
    """A body as it was sent, or enough of it to see that it is too large."""
    body = bytearray()
    for piece in iter(lambda: stream.read1(2**20), b""):
        body += piece
        if time.monotonic() > deadline:
            raise TimeoutError("timed out")
        if len(body) > MAX_BODY:
            break
    return bytes(body)


def why_no_reply(error: BaseException) -> Skip:
    """The cause under the layers that requests and urllib3 wrap it in."""
    while error.__context__:
        error = error.__context__
    cause = getattr(error, "strerror", None) or str(error)
    return Skip(f"no reply: {masked(cause)[:120]!a}", temporary=True)


# ---- The command ----

BARE_URL = re.compile(
    r"""( [^/:]* \. [^\d/:.][^/:.]* \.?  # a.test
        | [^/]* : \d+                    # a:8000
        | \d+ (\.\d+){3} | localhost     # 10.0.0.1
        ) (/|$)""",
    re.VERBOSE | re.IGNORECASE,
)
BAD_SEED = re.compile(
    r"""  :/ | // | ^www\. | ^\S*\w\.[a-z]\S*$  # a mistyped URL
        | \0                                    # a line of UTF-16
        | url[,;]\w | \w[,;]url                 # the header of a table with more columns""",
    re.VERBOSE | re.IGNORECASE,
)
# A tab, two spaces or a quoted cell's end. A comma or space may be a URL's, unless another follows.
CELL_BORDER = re.compile(r"""\t|  |"[,;]|[\s,;](?=["'<]?https?://)""")


def crawl(graph: Graph, visits: Iterable[Visit], options: argparse.Namespace, count: bool) -> None:
    """Run through the visits, write the two files, and sum up. A terminal may get a `count`."""
    clear_line = "\r\033[K" if sys.stderr.isatty() else ""  # of the count of pages
    logging.basicConfig(format=clear_line + "%(message)s", level="ERROR")
    log.setLevel("WARNING" if options.quiet else "DEBUG" if options.verbose else "INFO")
    start = time.monotonic()
    folder = options.output_dir
    folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise Failure(f"can't write in {folder}; choose another folder")
    try:
        for visit in visits:
            log.debug("%s", visit)
            if clear_line and count:
                print(f"{len(graph.pages)} of {options.max} pages", end="\r", file=sys.stderr)
    except (Failure, KeyboardInterrupt) as stop:
        if graph.pages:
            write_files(graph, folder, ".partial")
            kept = f"{len(graph.pages)} pages are in {folder / 'crawler.output.partial'}"
            stop.args = (f"{str(stop) or 'interrupted'}; {kept} and links.output.partial",)
        raise
    if not graph.pages:
        raise Failure(f"no page found: {graph.seeds[0]}: {graph.skipped[graph.seeds[0]].reason}")
    links = write_files(graph, folder)
    for name in "crawler.output.partial", "links.output.partial":
        (folder / name).unlink(missing_ok=True)
    log.info(f"{len(graph.pages)} pages, {links} links, {time.monotonic() - start:.1f} s")
    for skip, number in Counter(graph.skipped.values()).most_common():
        level = logging.WARNING if skip.temporary else logging.INFO  # those may be lost pages
        log.log(level, f"skipped {number}: {skip.reason}")


def write_files(graph: Graph, folder: Path, suffix: str = "") -> int:
    """Write both files, replacing earlier ones only once both are whole. Return the link count."""
    links = graph.links()
    with replacing(folder / f"crawler.output{suffix}") as pages_file:
        print(*graph.pages, sep="\n", file=pages_file, flush=True)
        with replacing(folder / f"links.output{suffix}") as links_file:
            for source, targets in links.items():
                links_file.write("".join(f"{source} {target}\n" for target in targets))
    return sum(map(len, links.values()))


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """A file that takes the place of `path` once it is whole. The mode and a symlink stay."""
    path = path.resolve()
    if path.exists() and not path.is_file():
        raise Failure(f"{path} is no plain file; move it, or write elsewhere")
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("w", encoding="utf-8", newline="\n") as file:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_seeds(source: str) -> list[str]:
    """The distinct URLs of SEEDS, which is a file or else one URL."""
    if "://" not in source and not Path(source).exists():
        raise Failure(f"there is no file {source}; if it is a URL, start it with http://")
    text = source if "://" in source else Path(source).read_text("utf-8-sig", "replace")
    seeds: list[str] = []
    for number, line in enumerate(text.splitlines(), 1):
        line = re.sub(r"(^|\s)#.*", "", line)
        for cell in CELL_BORDER.split(line):
            cell = cell.strip(" \xa0,;\"'<>")
            url = resolve(f"http://{cell}" if BARE_URL.match(cell) else cell)
            if url and "\ufffd" not in cell:
                seeds.append(url)
            elif cell and (seeds or BAD_SEED.search(cell)):  # any other is a title
                hint = "write just one http(s) URL a line, and save the file as UTF-8"
                raise Failure(f"{source}, line {number}: {masked(cell)[:60]!r} is no URL; {hint}")
    if not seeds:
        raise Failure(f"{source} has no URL; write one a line, such as http://{UMICH[1]}")
    return list(dict.fromkeys(seeds))


def masked(message: str) -> str:
    """The message without the password of any `user:password@` in it."""
    return re.sub(r"(?<=[^\s:/]:)(?!/)\S+@", "***@", message)


def typed_domain(text: str) -> str:
    """The host in `h.test`, `h.test:80` or `http://h.test/`; "" if a path follows it."""
    scheme = "https" if text.endswith(":80") else "http"  # so that :80 is no default, and stays
    url = split(resolve(text if "://" in text else f"{scheme}://{text}") or "")
    return "" if url.path.strip("/") or url.query else url.host


def checked(convert: Callable[[str], Any], test: Callable[[Any], Any], expected: str) -> Any:
    """An argparse type that converts, tests, and otherwise says what it expected."""

    def parse(text: str) -> Any:
        with suppress(ValueError, re.error):
            if test(convert(text)):
                return convert(text)
        raise argparse.ArgumentTypeError(f"expected {expected}, not {text!r}")

    return parse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    count = checked(int, lambda n: n > 0, "a whole number above 0")
    delay = checked(float, lambda s: 0 <= s < 1e6, "a number of seconds")
    timeout = checked(float, lambda s: 0 < s < 1e6, "a number of seconds above 0")
    domain = checked(typed_domain, bool, "a host (for paths, use --exclude)")
    pattern = checked(re.compile, bool, "a regular expression")
    agent = checked(str.strip, re.compile("[ -~]+").fullmatch, "one line of ASCII")
    add = parser.add_argument
    add("seeds", metavar="SEEDS", help="a file of URLs to start from, one a line; or one URL")
    add("max", metavar="MAX", type=count, help="the number of pages to list")
    add("--domain", type=domain, action="append", help="crawl this domain, not the seeds' own")
    add("--exclude", type=pattern, action="append", default=[], help="skip URLs that match this")
    add("--workers", type=count, default=8, help="requests at a time (8)")
    add("--delay", type=delay, help="seconds between requests to a host (its Crawl-delay)")
    add("--timeout", type=timeout, default=15, help="seconds to wait for a server (15)")
    add("--user-agent", type=agent, default=USER_AGENT, help="the User-Agent header")
    add("--ignore-robots", action="store_true", help="don't read or obey robots.txt")
    add("-q", "--quiet", action="store_true", help="print only errors, and URLs that still fail")
    add("-v", "--verbose", action="store_true", help="print what came of each URL")


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        fail(2, f"{message}; see --help")


def fail(status: int, message: str) -> NoReturn:
    with suppress(OSError):
        print(f"crawler.py: {masked(message)}", file=sys.stderr, flush=True)
    os._exit(status)  # sys.exit would wait for requests that nobody needs any more


def main() -> None:
    parser = Parser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_arguments(parser)
    parser.add_argument("--output-dir", type=Path, default=Path(), help="where the files go (.)")
    options = parser.parse_args()
    graph = Graph(read_seeds(options.seeds))
    objection = partial(out_of_bounds, options.domain or domains_of(graph.seeds), options.exclude)
    adapter = HTTPAdapter(pool_connections=32, pool_maxsize=options.workers)
    web = Web(options, cache(objection), partial(request, adapter, options.timeout))
    threads = ThreadPoolExecutor(options.workers)
    ahead = Lookahead(lambda url: threads.submit(visit_page, web, url), 32 * options.workers)
    visits = until_outage(breadth_first(graph, options.max, ahead), web.fetch_page)
    crawl(graph, visits, options, count=not options.quiet)


if __name__ == "__main__":
    if not hasattr(urllib3.HTTPResponse, "read1"):
        sys.exit(NEEDS)
    sys.stderr = sys.stderr or io.StringIO()  # it is None if it was closed
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        main()
    except Failure as failure:
        fail(1, str(failure))
    except OSError as error:
        fail(1, f"{error}; check the path and the disk")
    except KeyboardInterrupt as interrupt:
        fail(130, str(interrupt) or "interrupted")
