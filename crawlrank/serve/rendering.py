"""The templates, and how they write numbers, addresses and crawled text."""

from http.client import responses
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from starlette.responses import HTMLResponse

from crawlrank.corpus import coverage
from crawlrank.corpus.reading import Hit
from crawlrank.corpus.snippet import Snippet
from crawlrank.serve.depths import level_name
from crawlrank.serve.live import Snapshot

LONGEST_NAME = 200  # characters of a title or URL that a list shows


def render(template: str, snapshot: Snapshot, **values: object) -> HTMLResponse:
    page = TEMPLATES.get_template(template)
    return HTMLResponse(page.render(values, snapshot=snapshot, corpus=snapshot.corpus))


def marked(snippet: Snippet) -> Markup:
    """Crawled text, escaped, with the query's words marked."""
    return Markup(
        "".join(
            f"<mark>{escape(text)}</mark>" if is_match else escape(text)
            for text, is_match in snippet.pieces()
        )
    )


def name(page: Hit) -> str:
    return shortened(page.title or page.url)


def shortened(text: str) -> str:
    return text if len(text) <= LONGEST_NAME else f"{text[:LONGEST_NAME]}…"


def view_link(page: Hit) -> str:
    """By URL and not by number, so that a bookmark outlasts a rebuild."""
    return f"/page?url={quote(page.url, safe=':/')}"


def is_web_url(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def commas(number: int) -> str:
    return f"{number:,}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def significant(number: float, digits: int = 4) -> str:
    """With so many digits that count, and never an exponent."""
    exponent = int(f"{number:.{digits - 1}e}".partition("e")[2])
    return f"{number:,.{max(digits - 1 - exponent, 0)}f}"


def times_average(page: Hit) -> str:
    return f"{significant(page.rank * len(page.corpus), 2)}×"


def percent(fraction: float) -> str:
    return "<0.1%" if 0 < fraction < 0.0005 else f"{fraction:z.1%}"


def status_line(status: int) -> str:
    return f"{status} {responses.get(status, '')}".strip() if status else "No reply"


TEMPLATES = Environment(
    loader=PackageLoader("crawlrank.serve"),
    autoescape=True,
    undefined=StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals["OLD_CORPUS"] = coverage.OLD_CORPUS
TEMPLATES.tests["web_url"] = is_web_url
TEMPLATES.filters.update(
    marked=marked,
    name=name,
    shortened=shortened,
    view_link=view_link,
    commas=commas,
    counted=counted,
    significant=significant,
    times_average=times_average,
    percent=percent,
    status_line=status_line,
    level_name=level_name,
    crawl_lines=coverage.crawl_lines,
    has_whole_crawls=coverage.has_whole_crawls,
    is_complete=coverage.is_complete,
    unchecked_total=coverage.unchecked_total,
)
