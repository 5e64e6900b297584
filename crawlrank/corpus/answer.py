"""A search as a person is told of it, on the site and in a terminal alike."""

from typing import NamedTuple

from crawlrank.corpus import exact
from crawlrank.corpus.addresses import SCHEME, is_address, page_named
from crawlrank.corpus.query import Query
from crawlrank.corpus.reading import Corpus, Hit, Order


class Answer(NamedTuple):
    query: Query
    searched: str  # the query as it was understood; empty if it left nothing to search for
    hits: list[Hit]
    notes: list[str]  # on where the search departed from the query
    total: int | None = None  # of all the matches, if it was asked for and is quick to tell
    named: Hit | None = None  # the page that the query is the address of


def answer(
    corpus: Corpus, text: str, order: Order, top: int, start: int = 0, thorough: bool = False
) -> Answer:
    """If `thorough`, it also counts the matches, and tries `example.org` as an address."""
    named = page_named(corpus, text) if thorough or is_address(text) else None
    if SCHEME.match(text) or (named and is_address(text)):
        hits = [named] if named and not named.noindex else []
        found = Answer(corpus.parse(text), text, hits[start : start + top], [], len(hits))
    elif order == "rank":
        query = corpus.parse(text)
        total = exact.count(corpus, query) if thorough and query.words else None
        found = by_rank(query, corpus.search_shards(query, top, start, corpus.shards), total)
    else:
        found = by_match(corpus, text, top, start, thorough)
    if is_address(text) and not named:
        found.notes.insert(0, "This address isn't in the corpus.")
    elif named and "?" in text and corpus.find(text) is None:
        found.notes.insert(0, "The corpus has that address only without some of its query.")
    return found._replace(named=named)


def by_rank(query: Query, hits: list[Hit], total: int | None = None) -> Answer:
    is_told = query.ignored and query.words
    notes = [f"Ignored stop words: {', '.join(query.ignored)}."] if is_told else []
    return Answer(query, str(query) if query.words else "", hits, notes, total)


def by_match(corpus: Corpus, text: str, top: int, start: int, count: bool) -> Answer:
    search = corpus.best_match(text)
    hits, plan, notes = corpus.best_hits(search, top, start), search.plan, []
    for word, others in plan.replaced.items():
        notes.append(f"No page has “{word}”; searched for “{'” or “'.join(others)}”.")
    if hits and plan.missing:
        notes.append(f"No page has “{'” or “'.join(plan.missing)}”; searched for the rest.")
    if search.least_met < len(search.needs):
        notes.append("No page has all the words; these have the most.")
    searched = str(plan) if plan.needs else " ".join(plan.missing)
    return Answer(plan.query, searched, hits, notes, search.count() if count else None)
