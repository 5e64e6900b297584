"""Why a page has its score: PageRank's formula, term by term.

score = (1 - d) / N  +  d * (the dead ends' scores) / N  +  d * sum of score[q] / outlinks(q)
"""

import math
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from crawlrank.corpus.reading import Hit
from crawlrank.files.arrays import Array
from crawlrank.serve.live import Snapshot


class InLink(NamedTuple):
    source: Hit
    outlinks: int  # of the source
    brings: float


@dataclass(frozen=True)
class Account:
    page: Hit
    sources: Array  # the numbers of the pages that link to it
    brought: Array  # by each of them
    from_links: float
    from_jump: float
    from_dead_ends: float

    def in_links(self, start: int, stop: int) -> list[InLink]:
        """A stretch of the in-links, by what they bring and then by their own rank."""
        corpus, places = self.page.corpus, falling_places(self.brought, stop)[start:]
        return [
            InLink(corpus.page(source), corpus.outlinks.item(source), self.brought.item(place))
            for place, source in zip(places.tolist(), self.sources[places].tolist(), strict=True)
        ]

    def rounded(self, amount: float) -> Decimal:
        """An amount as it is shown: to the third digit of the jump, which no score is below."""
        places = 2 - math.floor(math.log10(self.from_jump))
        return Decimal(f"{amount:.{places}f}")

    @property
    def remainder(self) -> Decimal:
        """What the shown parts lack of the shown score.

        The score came from the last iteration but one, and the parts come from the last.
        """
        parts = self.from_links, self.from_jump, self.from_dead_ends
        return self.rounded(self.page.rank) - sum(map(self.rounded, parts))


def account_of(page: Hit, snapshot: Snapshot) -> Account:
    corpus, sources = snapshot.corpus, page.links_in
    damping = corpus.manifest.damping
    brought = damping * corpus.ranks.take(sources) / corpus.outlinks.take(sources)
    return Account(
        page,
        sources,
        brought,
        from_links=float(brought.sum()),
        from_jump=(1 - damping) / len(corpus),
        from_dead_ends=damping * snapshot.dead_end_score / len(corpus),
    )


def falling_places(values: Array, count: int) -> Array:
    """Where the largest values stand, ties in order. A home page has too many to sort them all."""
    least = np.partition(values, -count)[-count] if 0 < count < len(values) else -np.inf
    places = np.flatnonzero(values >= least)
    return places[np.argsort(-values[places], kind="stable")[:count]]
