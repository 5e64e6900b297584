"""The files of a corpus, and the manifest that lists them. See docs/corpus-format.md."""

import json
import os
from collections.abc import Sequence
from typing import NamedTuple, TypedDict

from crawlrank.errors import Failure
from crawlrank.files.locations import absolute, read

VERSION = 2
MANIFEST = "corpus.json"
UNKNOWN = -1  # as a depth, a place in a sitemap, or the status at which a redirect ends
ORPHAN = -2  # as a depth
ENDLESS = -1  # as a number of redirects


class CrawlSummary(TypedDict):
    name: str  # of its folder
    date: str  # when it finished, or else began
    finished: bool
    stopped_at_max: bool
    has_later_run: bool  # an unfinished one, which the corpus leaves out


class Manifest(NamedTuple):
    stamp: str  # of this build; each array file repeats it
    shards: list[int]  # shard n has the pages from shards[n] up to shards[n + 1]
    broken: list[int]  # likewise, for the files of broken links
    redirects: list[int]
    links: int
    damping: float
    changes: list[float]
    stopwords: list[str]
    # Version 1 has none of these, and no index for best match.
    languages: Sequence[str] = ()  # by which pages are stemmed
    noindex: int = 0  # how many pages are left out of the index for saying so
    copies: int = 0  # how many pages another stands for
    crawls: Sequence[CrawlSummary] = ()  # the crawl folders among the sources
    unchecked: dict[str, int] | None = None  # how many linked URLs, for each reason
    version: int = VERSION

    def encode(self) -> bytes:
        head = {"format": "crawlrank corpus", "version": self.version}
        return json.dumps(head | self._asdict()).encode()


def part(corpus: str, folder: str, number: int) -> str:
    """Where one of a corpus's numbered files lies."""
    return f"{corpus}/{folder}/{number:05}.{'parquet' if folder == 'pages' else 'arrays'}"


def page_files(corpus: str) -> list[str]:
    """The Parquet files of a corpus's pages, in rank order, as locations that a task can open."""
    count = len(read_manifest(corpus).shards) - 1
    return [part(absolute(corpus), "pages", number) for number in range(count)]


def stored_manifest(corpus: str) -> dict[str, object] | None:
    """The manifest of a corpus of any version; None if the folder is no corpus."""
    try:
        stored = json.loads(read(f"{absolute(corpus)}/{MANIFEST}"))
    except FileNotFoundError, NotADirectoryError, IsADirectoryError, ValueError:
        return None
    is_ours = isinstance(stored, dict) and stored.pop("format", None) == "crawlrank corpus"
    return stored if is_ours else None


def is_corpus(folder: str) -> bool:
    """Whether a build made the folder, even if its manifest has been lost since."""
    return stored_manifest(folder) is not None or os.path.isfile(part(folder, "graph", 0))  # noqa: PTH113


def read_manifest(corpus: str) -> Manifest:
    stored = stored_manifest(corpus)
    damaged = Failure(f"{corpus}/{MANIFEST} is damaged; build the corpus again")
    if stored is None:
        if is_corpus(corpus):
            raise damaged
        raise Failure(f"no corpus at {corpus}; make one with `crawlrank build SOURCE -o CORPUS`")
    if (version := stored.get("version")) not in (1, VERSION):
        raise Failure(
            f"{corpus} has corpus format {version}, and this crawlrank reads up to {VERSION}; "
            "upgrade crawlrank, or build the corpus again"
        )
    later = Manifest._field_defaults.keys() - {"version"} if version == 1 else set()
    if stored.keys() != set(Manifest._fields) - later:
        raise damaged
    return Manifest(**stored)  # type: ignore[arg-type]
