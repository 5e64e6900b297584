"""The corpus being served, which `crawlrank build` may replace at any moment."""

import sys
import threading
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from crawlrank.corpus import layout
from crawlrank.corpus.reading import Corpus
from crawlrank.errors import Failure
from crawlrank.files import locations
from crawlrank.files.arrays import Array
from crawlrank.serve.depths import Level, levels_of


@dataclass(frozen=True)
class Snapshot:
    """One build, with all its files open. A request takes one, and so never mixes two builds."""

    corpus: Corpus
    name: str
    dead_end_score: float  # of all the pages without out-links, as PageRank has it

    @cached_property
    def listed_dead_end_score(self) -> float:
        return float(self.corpus.ranks.take(self.corpus.dead_ends).sum())

    @cached_property
    def cut_off(self) -> int:
        """How many pages lack out-links only because theirs weren't reached."""
        return int((self.corpus.outlinks == 0).sum()) - len(self.corpus.dead_ends)

    @cached_property
    def levels(self) -> list[Level]:
        return levels_of(self.corpus.depths)

    @cached_property
    def orphans(self) -> Array:
        return np.flatnonzero(self.corpus.depths == layout.ORPHAN)

    @cached_property
    def knows_orphans(self) -> bool:
        """A crawl that only follows links can't meet one."""
        is_folder = bool(self.levels) and not self.corpus.manifest.crawls
        return is_folder or bool((self.corpus.in_sitemap != layout.UNKNOWN).any())


def open_snapshot(location: str) -> Snapshot:
    corpus = Corpus(location)
    corpus.open_all()
    dead_end_score = float(corpus.ranks[corpus.outlinks == 0].sum())
    return Snapshot(corpus, Path(corpus.location).name, dead_end_score)


class LiveCorpus:
    def __init__(self, location: str) -> None:
        self.location = location
        self.manifest = Path(locations.path_of(location) or location, layout.MANIFEST)
        self.opening = threading.Lock()
        self.opened = self.tried = self.version()
        self.snapshot = open_snapshot(location)

    def version(self) -> tuple[int, int] | None:
        """What changes with each build; None for a remote corpus, and while no corpus is there."""
        try:
            status = self.manifest.stat()
        except OSError:
            return None
        return status.st_ino, status.st_ctime_ns

    def current(self) -> Snapshot:
        """The newest build that could be opened whole."""
        with self.opening:
            if (version := self.version()) not in (None, self.opened):
                try:
                    self.snapshot, self.opened = open_snapshot(self.location), version
                except (Failure, OSError) as error:  # tried again, since a copy may be under way
                    if version != self.tried:
                        print(f"Still serving the earlier build: {error}", file=sys.stderr)
                self.tried = version
            return self.snapshot
