"""A corpus's broken links and redirects, and the pages that hold them."""

from bisect import bisect_right
from typing import Literal, NamedTuple

import numpy as np

from crawlrank.corpus.layout import ENDLESS, UNKNOWN
from crawlrank.files.arrays import Array, ArrayFile
lazy from crawlrank.corpus.reading import Corpus

type Kind = Literal["broken", "redirects"]


class Problem(NamedTuple):
    """A URL, as pages write it, that is broken or redirects."""

    url: str
    status: int  # a redirect's first, and a broken link's last; 0 if no reply came
    detail: str  # where it first redirects to, or why no reply came
    holders: Array  # the numbers of the pages that link to it, best first
    # Version 1 has none of these.
    hops: int = 0  # how many redirects it takes
    final: str = ""  # where they end
    final_status: int | None = None  # there; None if it went unchecked
    is_endless: bool = False

    @property
    def is_broken(self) -> bool:
        """For a redirect: whether it is among the broken links too."""
        return self.final_status is not None and not 200 <= self.final_status < 300


def problem_at(corpus: Corpus, kind: Kind, number: int) -> Problem:
    borders = getattr(corpus.manifest, kind)
    part = bisect_right(borders, number) - 1
    return problem_in(corpus.file(kind, part), kind, number - borders[part])


def problem_in(file: ArrayFile, kind: Kind, row: int) -> Problem:
    url, detail = file.strings("urls")[row], file.strings("details")[row]
    status, holders = file["statuses"].item(row), file.row("holders", row)
    if "hops" not in file.places:
        is_loop = kind == "broken" and bool(status and detail)
        return Problem(url, status, detail, holders, is_endless=is_loop)
    hops, end = file["hops"].item(row), file["final_statuses"].item(row)
    final, final_status = file.strings("finals")[row], None if end == UNKNOWN else end
    return Problem(url, status, detail, holders, max(hops, 0), final, final_status, hops == ENDLESS)


class Holding(NamedTuple):
    """One page's link to a problem."""

    file: ArrayFile
    kind: Kind
    place: int  # among the file's holders

    @property
    def problem(self) -> Problem:
        row = self.file["holders.offsets"].searchsorted(self.place, "right") - 1
        return problem_in(self.file, self.kind, int(row))

    @property
    def text(self) -> str:
        return self.file.strings("texts")[self.place] if "texts" in self.file.places else ""


def holdings_of(corpus: Corpus, kind: Kind, page: int) -> list[Holding]:
    """A page's own broken links or redirects, in the order of the whole list."""
    files = [corpus.file(kind, part) for part in range(len(getattr(corpus.manifest, kind)) - 1)]
    return [
        Holding(file, kind, place)
        for file in files
        for place in np.flatnonzero(file["holders"] == page).tolist()
    ]
