"""The pages that have a query's words just as they were typed: all that rank order needs."""

from collections.abc import Container, Iterable, Iterator
from functools import reduce
from itertools import islice

import numpy as np

from crawlrank.corpus.index import among, common_rows
from crawlrank.corpus.query import Choice, Phrase, Query, is_run, terms_of
from crawlrank.files.arrays import Array
from crawlrank.text.words import fold, identifiers, sequence, words
lazy from crawlrank.corpus.reading import Corpus

# Counting stops where it would take more than a few milliseconds.
MOST_COUNTED, MOST_READ = 100_000, 2_000


def matching_rows(corpus: Corpus, shard: int, query: Query, wanted: int) -> Iterator[Array]:
    """The first `wanted` rows that match, if not more, in rising order and in batches."""
    for rows in common_rows(candidates(corpus, shard, query), wanted):
        for choice in query.choices:
            rows = rows[has_any(corpus, shard, rows, choice)]
        if query.excluded:
            rows = rows[~has_any(corpus, shard, rows, query.excluded)]
        if query.runs:
            rows = np.fromiter(islice(with_runs(corpus, shard, rows, query.runs), wanted), np.int32)
        yield rows


def candidates(corpus: Corpus, shard: int, query: Query) -> list[Array]:
    """Lists of rows, the shortest first. A match is in all of them."""
    index, terms = corpus.index(shard), query.terms
    if not query.choices:
        return index.lists(terms)
    lists = index.lists(terms) if terms else []
    for choice in query.choices:
        rarest = [index.lists(terms_of(p.words, unindexed(corpus)))[0] for p in choice]
        lists.append(reduce(union, rarest))
    return sorted(lists, key=len)


def count(corpus: Corpus, query: Query) -> int | None:
    """How many pages match; None if it would take long to tell."""
    lists = [candidates(corpus, shard, query) for shard in corpus.shards]
    most = sum(len(rarest) for rarest, *_ in lists)
    if len(query.words) == 1 and not (query.choices or query.excluded or query.runs):
        return most
    if most > (MOST_READ if query.has_phrases else MOST_COUNTED):
        return None
    return sum(len(rows) for n in corpus.shards for rows in matching_rows(corpus, n, query, most))


def unindexed(corpus: Corpus) -> Container[str]:
    return () if corpus.can_match else corpus.stopwords


def union(rows: Array, others: Array) -> Array:
    return np.sort(np.append(rows, others[~among(others, rows)]), kind="stable")


def has_any(corpus: Corpus, shard: int, rows: Array, phrases: Choice) -> Array:
    """Whether each of some rising rows has one of the phrases."""
    found = np.zeros(len(rows), bool)
    for phrase in phrases:
        found |= among(rows, with_phrase(corpus, shard, rows[~found], phrase))
    return found


def with_phrase(corpus: Corpus, shard: int, rows: Array, phrase: Phrase) -> Array:
    index, terms = corpus.index(shard), terms_of(phrase.words, unindexed(corpus))
    for others in index.lists(terms):
        rows = rows[among(rows, others)]
    if len(phrase.words) > 1 or terms != list(phrase.words):
        units = sequence(phrase.words)
        if corpus.can_match:
            rows = index.with_sequence(rows, units)
        else:
            rows = np.fromiter(with_spelled_out(corpus, shard, rows, units), np.int32)
    if phrase.identifier:
        rows = with_identifier(corpus, shard, rows, phrase.identifier)
    if runs := list(filter(is_run, phrase.words)):
        rows = np.fromiter(with_runs(corpus, shard, rows, runs), np.int32)
    return rows


def with_identifier(corpus: Corpus, shard: int, rows: Array, name: str) -> Array:
    if corpus.can_match:
        return np.compress(among(rows, corpus.index(shard).words.rows_with(name)), rows)
    texts = texts_of(corpus, shard, rows)
    return np.array([row for row, parts in texts if name in identifiers(" ".join(parts))], np.int32)


def with_runs(corpus: Corpus, shard: int, rows: Array, runs: list[str]) -> Iterator[int]:
    for row, parts in texts_of(corpus, shard, rows):
        text = " ".join(parts)
        if all(run in text or run in fold(text) for run in runs):
            yield row


def with_spelled_out(corpus: Corpus, shard: int, rows: Array, units: list[str]) -> Iterator[int]:
    def spelled(found: Iterable[str]) -> str:
        return f" {' '.join(found)} "

    for row, parts in texts_of(corpus, shard, rows):
        if any(spelled(units) in spelled(sequence(words(part))) for part in parts):
            yield row


def texts_of(corpus: Corpus, shard: int, rows: Array) -> Iterator[tuple[int, tuple[str, str]]]:
    file = corpus.file("text", shard)
    titles, texts = file.strings("titles"), file.strings("texts")
    return ((row, (titles[row], texts[row])) for row in rows.tolist())
