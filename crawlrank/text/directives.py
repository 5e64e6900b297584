"""What a page tells search engines about itself: noindex, nofollow, and its canonical URL."""

import re
from collections.abc import Mapping

import crawler

CANONICAL = re.compile(r"<([^<>]*)>[^<]*?\brel=\"?canonical\b", re.IGNORECASE)
HOME = re.compile(r"/((index|default)\.\w+)?")


def says(directive: str, tags: list[crawler.Tag], headers: dict[str, str]) -> bool:
    """`noindex` or `nofollow`, by a meta tag or X-Robots-Tag, to all robots or to this one."""
    ours = ("robots", crawler.ROBOT)
    metas = [attributes for name, attributes in tags if name == "meta"]
    lines = [m.get("content", "") for m in metas if m.get("name", "").strip().lower() in ours]
    if "x-robots-tag" in headers:
        lines += headers["x-robots-tag"].splitlines()
    for line in lines:
        is_for_us = True
        for rule in re.split("[,;]", line.lower()):
            name, colon, value = map(str.strip, rule.partition(":"))
            if colon and name.startswith(("max-", "unavailable")):  # as `max-image-preview: none`
                continue
            if colon and " " not in name:
                is_for_us, rule = name in (*ours, "*"), value
            if is_for_us and not {directive, "none"}.isdisjoint(rule.split()):
                return True
    return False


def has_nofollow(attributes: Mapping[str, str | None]) -> bool:
    return "nofollow" in (attributes.get("rel") or "").lower()


def canonical_of(
    tags: list[crawler.Tag], headers: dict[str, str], url: str, base: str
) -> str | None:
    """The URL of the page that this one says it is a copy of."""
    links = [attributes for name, attributes in tags if name == "link" and "href" in attributes]
    named = [link["href"] for link in links if "canonical" in link.get("rel", "").lower().split()]
    canonical = crawler.resolve(named[0], base) if named else None
    if not canonical and (header := CANONICAL.search(headers.get("link", ""))):
        canonical = crawler.resolve(crawler.from_header(header[1]), url)
    if not canonical or not url:
        return None
    # A common slip in a site's template makes every page name the home page.
    is_slip = is_home(canonical) and "?" not in canonical and not is_home(url)
    return None if is_slip else canonical


def is_home(url: str) -> bool:
    return bool(HOME.fullmatch(crawler.split(url).path))
