"""What each address shows. A view reads one snapshot of the corpus, and fills in a template."""

from collections.abc import Iterator, Sequence

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from crawlrank.corpus.layout import ORPHAN, UNKNOWN
from crawlrank.corpus.problems import Holding, Kind, holdings_of
from crawlrank.corpus.reading import Corpus, Hit
from crawlrank.files.arrays import Array
from crawlrank.serve.curve import curve_of
from crawlrank.serve.depths import DEEPEST, pages_on
from crawlrank.serve.flow import flow_of
from crawlrank.serve.live import Snapshot
from crawlrank.serve.paging import Pager, whole_number
from crawlrank.serve.rendering import counted, render
from crawlrank.serve.score import account_of
from crawlrank.serve.searching import explanation_for
lazy from crawlrank.export.sheets import SHEETS, csv_of  # Arrow would slow the server's start

DOWNLOADS = ("broken", "redirects", "pages", "ranks", "links")
PREVIEW = 5  # rows of a list that has a view of its own
TOP_PAGES, LINKS_PER_PAGE, ROWS_PER_PAGE = 10, 10, 25


def page(request: Request, snapshot: Snapshot) -> Response:
    corpus, url = snapshot.corpus, request.query_params.get("url", "")
    if not (found := corpus.find(url)):
        raise HTTPException(404, f"This corpus has no page at “{url}”.")
    account = account_of(found, snapshot)
    pager_in = Pager(request, LINKS_PER_PAGE, len(account.sources), "in")
    pager_out = Pager(request, LINKS_PER_PAGE, len(found.links_out), "out")
    return render(
        "page.html",
        snapshot,
        page=found,
        match=explanation_for(request, found),
        account=account,
        flow=flow_of(account),
        pager_in=pager_in,
        pager_out=pager_out,
        links_in=account.in_links(pager_in.start, pager_in.stop),
        links_out=pages_at(corpus, found.links_out[pager_out.start : pager_out.stop]),
        own=dict(own_problems(request, found)),
        depth_note=depth_note(corpus.depths.item(found.number)),
    )


def own_problems(request: Request, page: Hit) -> Iterator[tuple[Kind, tuple[list[Holding], Pager]]]:
    kind: Kind
    for kind in "broken", "redirects":
        if holdings := holdings_of(page.corpus, kind, page.number):
            pager = Pager(request, LINKS_PER_PAGE, len(holdings), kind)
            yield kind, (holdings[pager.start : pager.stop], pager)


def depth_note(depth: int) -> str:
    notes = {UNKNOWN: "", ORPHAN: "An orphan: no links lead here from the start", 0: "A start page"}
    return notes.get(depth, f"{counted(depth, 'click')} from the start")


def overview(request: Request, snapshot: Snapshot) -> Response:
    corpus = snapshot.corpus
    return render(
        "overview.html",
        snapshot,
        best=pages_at(corpus, range(len(corpus))[:TOP_PAGES]),
        curve=curve_of(corpus.manifest.changes),
        dead_ends=pages_at(corpus, corpus.dead_ends[:PREVIEW]),
        orphans=pages_at(corpus, snapshot.orphans[:PREVIEW]),
        broken=corpus.problems("broken", PREVIEW),
        redirects=corpus.problems("redirects", PREVIEW),
    )


def all_pages(request: Request, snapshot: Snapshot) -> Response:
    return page_list("pages.html", request, snapshot, range(len(snapshot.corpus)))


def dead_ends(request: Request, snapshot: Snapshot) -> Response:
    return page_list("dead_ends.html", request, snapshot, snapshot.corpus.dead_ends)


def orphans(request: Request, snapshot: Snapshot) -> Response:
    return page_list("orphans.html", request, snapshot, snapshot.orphans)


def depth(request: Request, snapshot: Snapshot) -> Response:
    is_start = request.query_params.get("clicks") == "0"
    clicks = 0 if is_start else whole_number(request, "clicks", 1, DEEPEST)
    numbers = pages_on(snapshot.corpus.depths, clicks)
    return page_list("depth.html", request, snapshot, numbers, depth=clicks)


def download(name: str, _: Request, snapshot: Snapshot) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return StreamingResponse(csv_of(SHEETS[name], snapshot.corpus), 200, headers, "text/csv")


def problems(kind: Kind, request: Request, snapshot: Snapshot) -> Response:
    corpus = snapshot.corpus
    pager = Pager(request, ROWS_PER_PAGE, getattr(corpus.manifest, kind)[-1])
    rows = corpus.problems(kind, pager.size, pager.start)
    return render("problems.html", snapshot, kind=kind, problems=rows, pager=pager)


def holders(kind: Kind, request: Request, snapshot: Snapshot) -> Response:
    """All the pages that link to one broken or redirecting URL, given by its row in the list."""
    rows = snapshot.corpus.problems(kind, 1, whole_number(request, "row", 1) - 1)
    # After a rebuild, another URL may stand in that row.
    if not rows or rows[0].url != request.query_params.get("url"):
        raise HTTPException(404, "That list has changed; open it again from the overview.")
    return page_list("holders.html", request, snapshot, rows[0].holders, kind=kind, problem=rows[0])


def page_list(
    template: str, request: Request, snapshot: Snapshot, numbers: range | Array, **values: object
) -> Response:
    pager = Pager(request, ROWS_PER_PAGE, len(numbers))
    pages = pages_at(snapshot.corpus, numbers[pager.start : pager.stop])
    scale = snapshot.corpus.page(int(numbers[0])).rank if pages else None
    return render(template, snapshot, pages=pages, pager=pager, scale=scale, **values)


def pages_at(corpus: Corpus, numbers: Sequence[int] | Array) -> list[Hit]:
    return [corpus.page(int(number)) for number in numbers]
