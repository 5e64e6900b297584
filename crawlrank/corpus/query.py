"""What a query asks of the index."""

from collections.abc import Container
from typing import NamedTuple

from crawlrank.text.words import is_unspaced, pairs, words


class Query(NamedTuple):
    words: tuple[str, ...]  # a page must contain them all
    ignored: tuple[str, ...]  # the stop words
    terms: tuple[str, ...]  # what to look up
    runs: tuple[str, ...]  # unspaced words that a page may lack though it has all their pairs


def parse_query(text: str, stopwords: Container[str]) -> Query:
    kept, ignored, terms, runs = [], [], [], []
    for word in dict.fromkeys(words(text)):
        is_run = len(word) > 2 and is_unspaced(word)
        wanted = [pair for pair in pairs(word) if pair not in stopwords] if is_run else [word]
        if word in stopwords or not wanted:
            ignored.append(word)
            continue
        kept.append(word)
        terms += wanted
        if is_run:
            runs.append(word)
    return Query(tuple(kept), tuple(ignored), tuple(terms), tuple(runs))
