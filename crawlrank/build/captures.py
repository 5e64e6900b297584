"""What each WARC record says about a URL: a page, a redirect, a failure or something else."""

import re
from dataclasses import dataclass
from enum import IntEnum

import crawler
from crawler import REDIRECTS, TEMPORARY
from crawlrank.text.markup import decode
from crawlrank.text.page import Page, parse_page
from crawlrank.warc.bodies import BadBody, decoded_body, lacks_last_chunk
from crawlrank.warc.records import FIELD, HEAD_END, Damage, Record, fields_of

# Interim replies, such as 103 Early Hints, may stand above the real one.
STATUS = re.compile(rb"\s*(?:HTTP/\S+ +1\d\d.*\n(?:[^\r\n].*\n)*\r?\n)*HTTP/\S+ +(\d{3})")
FETCH_ERROR = re.compile(rb"^fetch-error:[ \t]*([^\r\n]*)", re.MULTILINE)
OTHER_SCHEME = re.compile(r"\s*(?!https?:)[a-z][a-z0-9+.-]*:", re.IGNORECASE)
PARTIAL_CONTENT, NOT_MODIFIED, TOO_MANY_REQUESTS = 206, 304, 429

LIST_HEADERS = {"link", "x-robots-tag"}  # of which every line counts
CDN_HEADERS = frozenset(
    """
    akamai-grn cdn-pullzone cf-ray fastly-restarts x-akamai-transformed x-amz-cf-id x-azure-ref
    x-cdn x-fastly-request-id x-iinfo x-msedge-ref x-nf-request-id x-sucuri-id x-vercel-id
    """.split()  # noqa: SIM905
)
CDN_NAMES = re.compile(
    r"akamai|bunnycdn|cdn77|cloudflare|cloudfront|ddos-guard|\bec(?:acc|s) \(|keycdn|netlify|sucuri"
    r"|vercel|\bcache-[a-z]{3}(?:-[a-z]{4})?\d"  # the last is how Fastly names its servers
)


class Kind(IntEnum):
    """What a URL gave. Of two captures at one instant, the higher counts."""

    UNREACHED = 0  # no reply, or one that says to try again: it doesn't undo an earlier capture
    BROKEN = 1
    REDIRECT = 2
    ALIAS = 3  # in a folder of HTML, another name for a page: `docs/` for `docs/index.html`
    OTHER = 4  # a good reply that is no page
    UNREAD = 5  # HTML that was checked, and not downloaded
    PAGE = 6


@dataclass(slots=True)
class Capture:
    url: str
    kind: Kind
    status: int = 0
    detail: str = ""  # a redirect's target, or why there was no reply
    page: Page | None = None
    cdn: bool = False
    is_cut: bool = False  # by a lost connection, so any other capture of its URL comes first

    @property
    def target(self) -> str | None:
        """The http(s) URL that it leads on to."""
        leads_on = self.kind in (Kind.REDIRECT, Kind.ALIAS) and not OTHER_SCHEME.match(self.detail)
        return self.detail if leads_on else None


def capture_of(record: Record, obeys_nofollow: bool = False) -> Capture | Damage | None:
    """None for a record that says nothing about what an http(s) URL holds."""
    fields = record.fields
    kind = fields.get("warc-type", "").strip()
    if kind in ("warcinfo", "request", "conversion", "continuation"):
        return None
    if kind not in ("response", "revisit", "resource", "metadata"):
        return Damage(place_of(record), "no known record type")
    error = FETCH_ERROR.search(record.block) if kind == "metadata" else None
    if kind == "metadata" and not error:
        return None
    target = fields.get("warc-target-uri", "").strip("<> ")
    if not (url := url_in(target)):
        is_other_scheme = ":" in target and not target.lower().startswith("http")
        return None if is_other_scheme or kind != "response" else Damage(place_of(record), "no URL")
    if error:
        if "endless" in fields_of(record.block):
            return Capture(url, Kind.REDIRECT, detail=url)  # the shortest endless chain
        return Capture(url, Kind.UNREACHED, detail=error[1].decode(errors="replace"))
    if kind == "response":
        return reply_of(url, record, obeys_nofollow)
    if kind == "revisit":
        return revisited(url, record)
    content_type = fields.get("content-type", "")
    if not crawler.HTML_TYPE.match(content_type):
        return None
    return page_of(url, {"content-type": content_type}, record.block)


def place_of(record: Record) -> str:
    return ascii(record.fields.get("warc-record-id", "a record with no id")[:80])


def url_in(field: str, base: str = "") -> str | None:
    """The URL in a WARC or HTTP field."""
    return crawler.resolve(crawler.from_header(field), base)


def reply_of(url: str, record: Record, obeys_nofollow: bool) -> Capture | Damage | None:
    line = STATUS.match(record.block)
    if not line:
        return Damage(url, "no HTTP status line") if record.block else None
    end = HEAD_END.search(record.block, line.end())
    split = end.end() if end else len(record.block)
    status, body = int(line[1]), record.block[split:]
    headers = fields_of(record.block[line.end() : split])
    is_html = crawler.may_be_html(200, headers.get("content-type", ""))
    if status == 200 and is_html:
        is_empty = headers.get("content-length") == "0" and "warc-truncated" not in record.fields
        if not body and not is_empty:  # as in a reply to HEAD
            return Capture(url, Kind.UNREAD, status)
        for name in LIST_HEADERS & headers.keys():
            lines = FIELD.findall(record.block[line.end() : split].decode("latin-1"))
            headers[name] = "\n".join(value for key, value in lines if key.lower() == name)
        capture = page_of(url, headers, body, obeys_nofollow)
        if isinstance(capture, Capture):
            capture.is_cut = is_cut_short(record, headers, body)
        return capture
    if status in REDIRECTS:
        target = target_of(headers["location"], url) if "location" in headers else None
        return Capture(url, Kind.REDIRECT if target else Kind.BROKEN, status, target or "")
    if 200 <= status < 300:  # a piece of a page doesn't undo the whole
        return None if status == PARTIAL_CONTENT and is_html else Capture(url, Kind.OTHER, status)
    if status < 400 or status == TOO_MANY_REQUESTS:
        return None
    return Capture(url, Kind.UNREACHED if status in TEMPORARY else Kind.BROKEN, status)


def is_cut_short(record: Record, headers: dict[str, str], body: bytes) -> bool:
    """Not if its crawler chose to keep only so much, as Common Crawl's does."""
    if why := record.fields.get("warc-truncated", "").strip():
        return why != "length"
    if "chunked" in headers.get("transfer-encoding", "").lower():
        return lacks_last_chunk(body)
    length = headers.get("content-length", "").strip()
    missing = int(length) - len(body) if length.isdecimal() and len(length) < 20 else 0
    # A copy whose line ends were rewritten is a little short, but has its end.
    return missing > 0 and (missing > len(body) / 10 or b"</html" not in body.lower())


def revisited(url: str, record: Record) -> Capture | Damage | None:
    """What a revisit's own HTTP head says. A page is UNREAD, since its body is elsewhere."""
    line = STATUS.match(record.block)
    if not line or int(line[1]) == NOT_MODIFIED:
        return Capture(url, Kind.UNREAD, 200)
    return reply_of(url, Record({"warc-truncated": "length"}, record.block), False)


def target_of(location: str, url: str) -> str | None:
    """Where a redirect leads. That may be out of the web, as to `mailto:`."""
    if OTHER_SCHEME.match(location):
        return crawler.escaped(crawler.from_header(location.strip()))
    return url_in(location, url)


def page_of(
    url: str, headers: dict[str, str], body: bytes, obeys_nofollow: bool = False
) -> Capture | Damage:
    try:
        body = decoded_body(headers, body)
    except BadBody as why:
        return Damage(url, str(why))
    content_type = headers.get("content-type", "")
    if not content_type and not crawler.HTML_START.match(body):
        return Capture(url, Kind.OTHER, 200)
    html, charset = decode(body, content_type)
    page = parse_page(html, url, charset, headers, obeys_nofollow)
    return Capture(url, Kind.PAGE, 200, page=page, cdn=is_from_cdn(headers))


def is_from_cdn(headers: dict[str, str]) -> bool:
    names = f"{headers.get('server', '')} {headers.get('via', '')} {headers.get('x-served-by', '')}"
    return not CDN_HEADERS.isdisjoint(headers) or bool(CDN_NAMES.search(names.lower()))
