"""crawler.py's link rule, asked in a way that lets its cache answer."""

import re

import crawler

# A folder, and in it a name that needs no respelling.
PLAIN_HREF = re.compile(
    r"((https?://[\w.:-]+/)?(?(2)|/?)(?:[\w.~-]+/)*)([\w~-][\w.~-]*)?", re.ASCII
).fullmatch


def links_to(hrefs: list[str], base: str, charset: str) -> list[str | None]:
    """As crawler.link_to for each. A site has far fewer folders than pages to resolve."""
    here = crawler.link_to(".", base, "utf-8") or ""
    links = []
    for href in hrefs:
        if href and (plain := PLAIN_HREF(href)):
            folder = crawler.resolve(plain[1] or ".", "" if plain[2] else here)
            links.append(folder and folder + (plain[3] or ""))
        else:
            links.append(crawler.link_to(href, base, charset))
    return links
