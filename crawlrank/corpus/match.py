"""Best match: the pages that a query most likely means, by falling score."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from crawlrank.corpus import exact, weights
from crawlrank.corpus.impacts import merged
from crawlrank.corpus.index import among
from crawlrank.corpus.plan import Need, Plan, Term
from crawlrank.corpus.query import Choice, Query
from crawlrank.errors import Failure
from crawlrank.files.arrays import Array
lazy from crawlrank.corpus.reading import Corpus

FEW = 1000  # so many pages are scored sooner than any can be ruled out
FIRST_TRY = 300  # of more, so many of the likeliest are scored first
GROWTH = 8
SORTED_WHOLE = 200  # of more pages, it pays to pick out the best first
MOST_COUNTED = 20_000
MANY_FORMS = 32
REBUILD = "best match needs a rebuild: run `crawlrank build` again"


class Scored(NamedTuple):
    pages: Array
    scores: Array

    def take(self, which: Array) -> Scored:
        return Scored(self.pages[which], self.scores[which])

    def top(self, count: int) -> Scored:
        found = self
        if len(self.pages) > max(SORTED_WHOLE, count) and count:
            found = self.take((self.scores >= self.score_of(count)).nonzero()[0])
        return found.take((-found.scores).argsort(kind="stable")[:count])

    def score_of(self, place: int) -> float:
        """The score in a place from the top, counted from 1."""
        return float(np.partition(self.scores, -place)[-place])


NOTHING = Scored(np.empty(0, np.int32), np.empty(0))


class BestMatch:
    """One query's search."""

    def __init__(self, corpus: Corpus, query: Query) -> None:
        if not corpus.can_match:
            raise Failure(f"{corpus.location} was built by an earlier crawlrank, and {REBUILD}")
        self.corpus, self.plan = corpus, Plan(corpus, query)
        self.terms = [term for term in self.plan.terms.values() if term.impacts.size]
        self.needs = sorted(self.plan.needs, key=lambda need: need.size)
        self.least_met = len(self.needs)  # falls if no page meets them all
        self.total: int | None = None  # how many pages match, once that is known

        # A page with `C++` comes before any with just `C`. A hyphen is too often a matter of taste.
        self.decisive = [t for t in self.terms if t.kind == "identifier" and "-" not in t.text]
        self.bonus = sum(t.weight for t in self.terms) * weights.FULL if self.decisive else 0

    def best(self, count: int) -> Scored:
        """The `count` best pages. Of two with one score, that of higher rank comes first."""
        if not self.needs or not self.needs[0].options:
            self.total = 0
            return NOTHING
        found = self.meeting_all(max(count, 1)) if self.least_met == len(self.needs) else NOTHING
        if not len(found.pages) and len(self.needs) > 1:
            found = self.meeting_most()
        return found.top(count)

    def count(self) -> int | None:
        """After `best`: how many pages match; None if it would take long to tell."""
        if self.total is None:
            [need, *others], [lead, *_] = self.needs, self.needs[0].leads
            is_plain = need.stem and lead.impacts.is_one_list
            if is_plain and not (others or self.plan.query.excluded or self.corpus.manifest.copies):
                self.total = need.size
            elif need.size <= (exact.MOST_READ if self.plan.query.has_phrases else MOST_COUNTED):
                self.total = len(self.scored(pages_of(need.leads)).pages)
        return self.total

    def meeting_all(self, count: int) -> Scored:
        """The pages that meet every need; of very many, some among which are the best."""
        rarest, *others = self.needs
        if rarest.size > FEW:
            chance = math.prod(min(need.size / len(self.corpus), 1) for need in others)
            tried = max(FIRST_TRY, 4 * count) / max(chance, 1e-9)
            while rarest.size > GROWTH * tried / 2:
                pages, bound = self.likeliest(int(tried))
                found = self.scored(pages)
                if len(found.pages) >= count and found.score_of(count) > bound * (1 + 1e-9):
                    return found
                tried *= GROWTH
        found = self.scored(pages_of(rarest.leads))
        self.total = len(found.pages)
        return found

    def likeliest(self, count: int) -> tuple[Array, float]:
        """The pages on which each of the rarer terms has most impact, and the most that any other
        page can score: Fagin's threshold algorithm.
        """
        lists, bound = [], 0.0
        most: dict[str, int] = {}  # by a stem's word: its impact on any other page
        for term in sorted(self.terms, key=lambda term: term.kind != "stem"):
            if term.kind == "word" and term.text in most:  # no form counts for more than its stem
                impact = most[term.text]
            elif term.impacts.size <= 2 * self.needs[0].size:
                least = term.impacts.reached_by(count)
                lists.append(term.impacts.pages(least))
                impact = max(least - 1, 0)
            else:
                impact = term.impacts.greatest()
            if term.kind == "stem":
                most[term.text] = impact
            bound += term.weight * impact + self.bonus * (impact > 0 and term in self.decisive)
        return merged(lists), bound

    def meeting_most(self) -> Scored:
        strict = [need for need in self.needs if need.is_strict]
        met = np.zeros(len(self.corpus), np.int16)
        for need in self.needs:
            pages = pages_of(need.leads)
            met[pages if need.stem else pages[self.meets(need, pages)]] += 1
        pages = self.allowed(np.flatnonzero(met).astype(np.int32), strict)
        if len(pages):
            self.least_met = int(met[pages].max())
        pages = pages[met[pages] == self.least_met]
        found = self.without_copies(
            self.with_scores(Scored(pages, np.zeros(len(pages))), self.terms)
        )
        self.total = len(found.pages)
        return found

    def scored(self, pages: Array) -> Scored:
        """Those of some rising pages that match, with their scores."""
        scores, counted, others = np.zeros(len(pages)), [], []
        for need in self.needs:
            if not need.stem:
                others.append(need)
            elif need.stem not in counted:  # one look serves the need and the score
                impacts = need.stem.impacts.on(pages)
                scores += need.stem.weight * impacts
                if len(kept := impacts.nonzero()[0]) < len(pages):
                    pages, scores = pages[kept], scores[kept]
                counted.append(need.stem)
        found = Scored(pages, scores)
        if others or self.plan.query.excluded:
            found = found.take(among(pages, self.allowed(pages, others)))
        rest = [term for term in self.terms if term not in counted]
        return self.without_copies(self.with_scores(found, rest))

    def with_scores(self, found: Scored, terms: list[Term]) -> Scored:
        pages, scores = found
        for term in terms:
            impacts = term.impacts.on(pages)
            scores += term.weight * impacts
            if term in self.decisive:
                scores += self.bonus * (impacts > 0)
        return found

    def without_copies(self, found: Scored) -> Scored:
        """One of each family of copies: the original if that matches, else the best."""
        if not self.corpus.manifest.copies:
            return found
        originals = self.corpus.originals[found.pages]
        if not len(copies := (is_copy := originals != found.pages).nonzero()[0]):
            return found
        copies = copies[(-found.scores[copies]).argsort(kind="stable")]
        families, bests = np.unique(originals[copies], return_index=True)
        is_copy[copies[bests[~among(families, self.matching(families))]]] = False
        return found.take(~is_copy)

    def matching(self, pages: Array) -> Array:
        pages = self.allowed(pages, [need for need in self.needs if need.is_strict])
        met = sum((self.meets(need, pages) for need in self.needs), np.zeros(len(pages), int))
        return pages[met >= self.least_met]

    def allowed(self, pages: Array, needs: list[Need]) -> Array:
        """Those of some rising pages that meet the needs, and have nothing that is excluded."""
        for need in needs:
            pages = pages[self.meets(need, pages)]
        if self.plan.query.excluded:
            pages = pages[~self.has_any(pages, self.plan.query.excluded)]
        return pages

    def meets(self, need: Need, pages: Array) -> Array:
        is_met = np.zeros(len(pages), bool)
        for stems, phrase in need.options:
            places = np.flatnonzero(~is_met)
            for stem in stems:
                places = places[stem.impacts.on(pages[places]) > 0]
            is_met[places[self.has_any(pages[places], (phrase,))] if phrase else places] = True
        return is_met

    def has_any(self, pages: Array, phrases: Choice) -> Array:
        firsts, found = self.corpus.manifest.shards, np.zeros(len(pages), bool)
        for shard, (start, end) in enumerate(pairwise(pages.searchsorted(firsts).tolist())):
            if start < end:
                rows = pages[start:end] - firsts[shard]
                found[start:end] = exact.has_any(self.corpus, shard, rows, phrases)
        return found

    def needles(self, page: int) -> dict[str, str]:
        """What to mark in a page, each with the word of the query that it stands for."""
        needles: dict[str, str] = {}
        options = (option for need in self.needs for option in need.options if not option.phrase)
        for word in (stem.text for option in options for stem in option.stems):  # the rarest first
            needles |= dict.fromkeys(self.forms(word, page), word)
        return needles | {
            n: w for n, w in self.plan.query.needles(page).items() if n not in needles
        }

    def forms(self, word: str, page: int) -> Iterator[str]:
        """The words with the same stem that the page may have."""
        shard, row = self.corpus.shard_of(page)
        index = self.corpus.index(shard)
        for key in self.plan.stems[word]:
            if among(np.array([row], np.int32), index.stems.rows_with(key)).item():
                numbers = index.file.row("stems.forms", index.stems.number_of(key))
                if len(numbers) > MANY_FORMS:  # as a Korean syllable has
                    start, _, end = index.file["sequence.offsets"][2 * row : 2 * row + 3]
                    numbers = numbers[np.isin(numbers, index.file["sequence"][start:end])]
                yield from index.words.terms.take(numbers.tolist())


def pages_of(terms: list[Term]) -> Array:
    return merged([term.impacts.pages() for term in terms])
