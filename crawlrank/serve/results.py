"""One page of a query's results, for the results page and the JSON alike."""

from dataclasses import dataclass

from starlette.exceptions import HTTPException
from starlette.requests import Request

from crawlrank.corpus.query import Query
from crawlrank.corpus.reading import Corpus, Hit
from crawlrank.serve.paging import Pager, whole_number

HITS_PER_PAGE, MOST_HITS_PER_PAGE = 10, 100
LONGEST_QUERY = 2048  # characters, so that any crawled URL can be pasted in
LOOK_AHEAD = 100  # matches are counted only this far, since a query that stops early is quick


@dataclass(frozen=True)
class Results:
    text: str
    query: Query
    hits: list[Hit]
    pager: Pager
    is_counted: bool  # whether the pager's total is all the matches, or there are more


def results_for(request: Request, corpus: Corpus) -> Results:
    text = request.query_params.get("q", "").strip()
    if len(text) > LONGEST_QUERY:
        raise HTTPException(400, f"A query can have at most {LONGEST_QUERY:,} characters.")
    size = whole_number(request, "top", HITS_PER_PAGE, MOST_HITS_PER_PAGE)
    start = (whole_number(request, "page", 1) - 1) * size
    ahead = max(LOOK_AHEAD, 2 * size)
    found = corpus.search(text, ahead + 1, start)
    pager = Pager(request, size, start + min(len(found), ahead))
    return Results(text, corpus.parse(text), found[:size], pager, len(found) <= ahead)
