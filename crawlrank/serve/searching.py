"""The search page, its JSON, and what a page's own view says of a search."""

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from crawlrank.corpus.explanation import Explanation, explain
from crawlrank.corpus.reading import Hit
from crawlrank.serve.live import Snapshot
from crawlrank.serve.rendering import render
from crawlrank.serve.results import order_of, query_of, results_for, settings_of

TOP_PAGES = 5
NEEDS_REBUILD = "Best match needs a rebuild: run “crawlrank build” again."


def search(request: Request, snapshot: Snapshot) -> Response:
    corpus, order = snapshot.corpus, order_of(request, "match")
    results = results_for(request, corpus, order if corpus.can_match else "rank")
    shared = {"settings": settings_of(request), "needs_rebuild": NEEDS_REBUILD}
    if not results.text:
        best = list(map(corpus.page, range(len(corpus))[:TOP_PAGES]))
        return render("home.html", snapshot, best=best, order=results.order, **shared)
    response = render("results.html", snapshot, results=results, **shared)
    # Back must not show the page as it was left, with the next query typed in its box. Chromium
    # keeps even a page marked no-store, unless a cookie has changed since.
    response.headers["cache-control"] = "no-store"
    response.set_cookie("searched", "1", max_age=1, httponly=True, samesite="strict")
    return response


def search_as_json(request: Request, snapshot: Snapshot) -> Response:
    order = order_of(request, "rank")
    if order == "match" and not snapshot.corpus.can_match:
        raise HTTPException(409, NEEDS_REBUILD)
    results = results_for(request, snapshot.corpus, order)
    found, pager = results.answer, results.pager
    return JSONResponse(
        {
            "words": found.query.words,
            "ignored": found.query.ignored if order == "rank" else [],
            "searched": found.searched,
            "notes": found.notes,
            "page": found.named.as_json() if found.named else None,
            "total": pager.total if results.is_counted else None,
            "hits": [hit.as_json() for hit in found.hits],
            "next": pager.link(pager.number + 1) if pager.number < pager.last else None,
        }
    )


def explanation_for(request: Request, page: Hit) -> Explanation | None:
    """If the page was reached from a search by best match."""
    text = query_of(request)
    return explain(page, text) if text and page.corpus.can_match else None
