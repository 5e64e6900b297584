"""What a page's match score is made of."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from crawlrank.corpus import weights
from crawlrank.corpus.match import BestMatch
from crawlrank.corpus.plan import Term
from crawlrank.corpus.reading import Hit
from crawlrank.corpus.snippet import matches
from crawlrank.text.fields import FIELD_BITS, Field


@dataclass(frozen=True)
class Share:
    kind: str  # that of a Term, or "decisive" for an identifier's lead over pages without it
    text: str
    points: float
    places: dict[Field, int]  # how often the term stands in each field


@dataclass(frozen=True)
class Explanation:
    query: str
    shares: list[Share]  # the greatest first
    rank_factor: float
    from_rank: float  # the points that the factor adds
    lacking: list[str]  # the query's words that the page doesn't match

    @property
    def score(self) -> float:
        return sum(share.points for share in self.shares) + self.from_rank


def explain(page: Hit, query: str) -> Explanation:
    search = page.corpus.best_match(query)
    pages, passages = np.array([page.number], np.int32), passages_of(page)
    factor = weights.rank_factors(np.array(page.rank), len(page.corpus)).item()
    shares, from_rank = [], 0.0
    for term in search.terms:
        if points := term.weight * term.impacts.on_page(page.number):
            needles = dict.fromkeys(forms_of(search, term, page), term.text)
            counts = Counter[Field]()
            for (field, times), text in passages.items():
                counts[field] += times * len(list(matches(text, needles)))
            shares.append(Share(term.kind, term.text, points / factor, +counts))
            from_rank += points - points / factor
            if term in search.decisive:
                shares.append(Share("decisive", term.text, search.bonus, {}))
    lacking = [need.text for need in search.plan.needs if not search.meets(need, pages).item()]
    shares.sort(key=lambda share: -share.points)
    return Explanation(query, shares, factor, from_rank, lacking + search.plan.missing)


def forms_of(search: BestMatch, term: Term, page: Hit) -> Iterator[str]:
    if term.kind == "stem":
        yield from search.forms(term.text, page.number)
    elif term.kind != "name":
        yield term.text


def passages_of(page: Hit) -> dict[tuple[Field, int], str]:
    """The page's text by field, and by how many times it counts: many links may have one text."""
    file, row = page.corpus.locate("text", page.number)
    text, runs = file.strings("texts").encoded(row), file.row("runs", row)
    spans = pairwise([*(runs >> FIELD_BITS).tolist(), len(text)])
    pieces = defaultdict(list, {(Field.TITLE, 1): [page.title]})
    for field, (start, end) in zip((runs & (1 << FIELD_BITS) - 1).tolist(), spans, strict=True):
        pieces[Field(field), 1].append(text[start:end].decode())
    texts, fields, counts = file.strings("link_texts"), file["link_fields"], file["link_counts"]
    for link in range(*file["link_counts.offsets"][row : row + 2]):
        pieces[Field(fields.item(link)), counts.item(link)].append(texts[link])
    return {key: " ".join(found) for key, found in pieces.items()}
