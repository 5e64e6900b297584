"""A crawl folder's manifest: which of its WARC files are the latest crawl, and how that went."""

import json
import re
from dataclasses import asdict, dataclass, field

from crawlrank.errors import Failure

VERSION = 2
MANIFEST = "crawl.json"
ARCHIVE = re.compile(r"crawl-(\d{5,})\.warc\.gz")
REPLACED = "replaced/pages.warc.gz"  # copies that refreshes have dropped


@dataclass(frozen=True)
class Manifest:
    """Until a crawl has finished, it lists no files, and all of the folder's files count."""

    date: str = ""  # when the crawl finished, or else began; ISO 8601
    files: list[str] = field(default_factory=list)
    stopped_at_max: bool = False
    listed: int = 0  # pages
    depths: dict[str, int | None] = field(default_factory=dict)  # by each page's final URL
    in_sitemap: list[str] | None = None  # those of the pages; None if no sitemap was read
    unchecked: dict[str, int] = field(default_factory=dict)  # linked URLs, by the reason
    refreshing: bool = False  # whether the files after those listed are a refresh's
    nofollow: bool = False  # whether it obeyed nofollow, as a build of it then does

    def encode(self) -> str:
        return json.dumps({"format": "crawlrank crawl", "version": VERSION} | asdict(self))


def parse_manifest(content: bytes, location: str) -> Manifest:
    try:
        stored = json.loads(content)
        del stored["format"]
        version = stored.pop("version")
        if version == VERSION:
            return Manifest(**stored)
    except ValueError, KeyError, TypeError:
        raise Failure(f"{location} is damaged or not ours; remove it, and crawl again") from None
    raise Failure(f"{location} is in crawl format {version}; upgrade crawlrank to read it")
