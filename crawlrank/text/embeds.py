"""What a page loads, as against what it links to: images, scripts, styles, media and frames."""

import re

SOURCES = {
    "audio": ["src"],
    "embed": ["src"],
    "iframe": ["src"],
    "img": ["src", "srcset"],
    "input": ["src"],
    "link": ["href"],
    "object": ["data"],
    "script": ["src"],
    "source": ["src", "srcset"],
    "track": ["src"],
    "video": ["src", "poster"],
}
NOTHING_TO_GET = frozenset(["dns-prefetch", "pingback", "preconnect", "shortlink"])  # as a rel
CANDIDATE = re.compile(r"([^\s,]\S*?)(?:,+(?!\S)|\s[^,]*|$)")  # in a srcset: a URL, and its size


def sources_of(name: str, attributes: dict[str, str]) -> list[str]:
    """The hrefs that one tag loads."""
    if name == "link" and not NOTHING_TO_GET.isdisjoint(attributes.get("rel", "").lower().split()):
        return []
    hrefs: list[str] = []
    for source in SOURCES.get(name, ()):
        value = attributes.get(source, "").strip()
        if value:
            hrefs += CANDIDATE.findall(value) if source == "srcset" else [value]
    return hrefs
