"""The corpus being served, which `crawlrank build` may replace at any moment."""

import sys
import threading
from dataclasses import dataclass
from pathlib import Path

from crawlrank.corpus import layout
from crawlrank.corpus.reading import Corpus
from crawlrank.errors import Failure


@dataclass(frozen=True)
class Snapshot:
    """One build, with all its files open. A request takes one, and so never mixes two builds."""

    corpus: Corpus
    name: str
    dead_end_score: float  # the sum of the dead ends' scores


def open_snapshot(location: str) -> Snapshot:
    corpus = Corpus(location)
    corpus.open_all()
    dead_end_score = float(corpus.ranks.take(corpus.dead_ends).sum())
    return Snapshot(corpus, Path(corpus.location).name, dead_end_score)


class LiveCorpus:
    def __init__(self, location: str) -> None:
        self.location, self.manifest = location, Path(location, layout.MANIFEST)
        self.opening = threading.Lock()
        self.opened = self.tried = self.version()
        self.snapshot = open_snapshot(location)

    def version(self) -> tuple[int, int] | None:
        """What changes with each build; None for a URI, and while no corpus is there."""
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
