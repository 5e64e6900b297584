"""Best match's formula, which is BM25F times a gentle function of PageRank. See docs/search.md.

A build works out each term's *impact* on each page, from 1 to FULL. A query adds up the impacts
of its terms, each times the term's rarity and the weight of its kind.
"""

import math

import numpy as np

from crawlrank.files.arrays import Array
from crawlrank.text.fields import Field

# What one occurrence counts for. The fields of running text count for less in a long page.
FIELD_WEIGHTS = {
    Field.BODY: 1.0,
    Field.TERM: 2.5,
    Field.LINK: 0.3,
    Field.HEADING: 4.0,
    Field.MENU: 0.05,
    Field.TITLE: 60.0,
    Field.IN_LINK: 3.5,
    Field.OWN_LINK: 2.0,
}
RUNNING_TEXT = (Field.BODY, Field.LINK, Field.MENU)
LENGTH_EFFECT = 0.6  # BM25's b
HALF_FULL = 12.0  # BM25's k1: the count at which a term has half the impact that it can have
RANK_EFFECT = 0.3  # the most that PageRank adds; a page of average rank gets half of it
FULL = 255

# The kinds of term.
STEM = 1.0
EXACT = 0.5
IDENTIFIER = 1.5
NAME = 0.4  # the whole query is a title, a heading or the text of a link
HYPHENATED = 0.7  # the whole query as one word, as in `a not-null constraint`
STOP_WORD = 0.66  # a further factor


def length_factors(lengths: Array, mean: float) -> Array:
    factors: Array = 1 / (1 - LENGTH_EFFECT + LENGTH_EFFECT * lengths / max(mean, 1))
    return factors


def repeat_factors(counts: Array) -> Array:
    """What so many links with the same text count for: a menu repeats its own on every page."""
    factors: Array = 1 + np.log(counts)
    return factors


def rank_factors(ranks: Array, pages: int) -> Array:
    times_average = ranks * pages
    factors: Array = 1 + RANK_EFFECT * times_average / (times_average + 1)
    return factors


def saturation(counts: Array) -> Array:
    """The impact of weighted counts, before the rank factor."""
    impacts: Array = counts / (counts + HALF_FULL) * (FULL / (1 + RANK_EFFECT))
    return impacts


def rarity(holders: int, pages: int) -> float:
    """BM25's inverse document frequency."""
    return math.log(1 + (pages - holders + 0.5) / (holders + 0.5))
