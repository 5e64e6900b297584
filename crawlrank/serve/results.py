"""One page of a query's results, for the results page and the JSON alike."""

from dataclasses import dataclass
from urllib.parse import urlencode

from starlette.exceptions import HTTPException
from starlette.requests import Request

from crawlrank.corpus.answer import Answer, answer
from crawlrank.corpus.reading import Corpus, Hit, Order
from crawlrank.serve.paging import Pager, whole_number

HITS_PER_PAGE, MOST_HITS_PER_PAGE = 10, 100
LONGEST_QUERY = 2048  # characters, so that any crawled URL can be pasted in
LOOK_AHEAD = 100  # where the matches are too many to count, the pager goes this far


@dataclass(frozen=True)
class Results:
    text: str
    order: Order
    answer: Answer
    pager: Pager
    is_counted: bool  # whether the pager's total is all the matches, or there are more
    best: Hit | None  # the first hit of all, by which every page of results scales its bars

    def link(self, order: Order) -> str:
        """The first page of the same search in an order."""
        return f"/?{urlencode({'q': self.text, **settings_of(self.pager.request), 'order': order})}"


def settings_of(request: Request) -> dict[str, str]:
    """What a new search keeps of the last."""
    given = request.query_params
    return {name: given[name] for name in ("order", "top") if given.get(name)}


def query_of(request: Request) -> str:
    text = request.query_params.get("q", "").strip()
    if len(text) > LONGEST_QUERY:
        raise HTTPException(400, f"A query can have at most {LONGEST_QUERY:,} characters.")
    return text


def order_of(request: Request, default: Order) -> Order:
    asked = request.query_params.get("order") or default
    if asked not in ("rank", "match"):
        raise HTTPException(400, "“order” must be rank or match.")
    return "rank" if asked == "rank" else "match"


def results_for(request: Request, corpus: Corpus, order: Order) -> Results:
    text = query_of(request)
    size = whole_number(request, "top", HITS_PER_PAGE, MOST_HITS_PER_PAGE)
    start = (whole_number(request, "page", 1) - 1) * size
    found = answer(corpus, text, order, size, start, thorough=True)
    total, is_counted = found.total or 0, True
    if found.total is None and found.hits:
        ahead = max(LOOK_AHEAD, 2 * size)
        more = len(corpus.search(text, ahead + 1, start, order))
        total, is_counted = start + min(more, ahead), more <= ahead
    pager = Pager(request, size, total)
    best = corpus.search(text, 1, order=order) if start else found.hits
    return Results(text, order, found, pager, is_counted, best[0] if best else None)
