"""The site's addresses, and the guard that every request passes."""

import re
from collections.abc import Callable, Container
from functools import partial
from pathlib import Path

from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from crawlrank.serve import searching, views
from crawlrank.serve.live import LiveCorpus, Snapshot
from crawlrank.serve.rendering import render
from crawlrank.serve.results import settings_of

type View = Callable[[Request, Snapshot], Response]

VIEWS: dict[str, View] = {
    "/": searching.search,
    "/api/search": searching.search_as_json,
    "/page": views.page,
    "/overview": views.overview,
    "/pages": views.all_pages,
    "/dead-ends": views.dead_ends,
    "/orphans": views.orphans,
    "/depth": views.depth,
    "/broken": partial(views.problems, "broken"),
    "/broken/holders": partial(views.holders, "broken"),
    "/redirects": partial(views.problems, "redirects"),
    "/redirects/holders": partial(views.holders, "redirects"),
    **{f"/{name}.csv": partial(views.download, name) for name in views.DOWNLOADS},
}
SAFETY_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; "
        b"base-uri 'none'; frame-ancestors 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),  # a crawled site learns nothing of the query
    (b"x-dns-prefetch-control", b"off"),
]


def create_app(live: LiveCorpus, hosts: Container[str] | None) -> ASGIApp:
    """The site. It answers to the given host names, or with None to any."""

    def answer(view: View, request: Request) -> Response:
        return view(request, live.current())

    def refuse(request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        if request.scope["path"].startswith("/api/"):
            response: Response = JSONResponse({"error": error.detail})
        else:
            text = request.query_params.get("q", "") if request.scope["path"] == "/" else ""
            kept = settings_of(request)
            response = render("error.html", live.current(), error=error, text=text, settings=kept)
        response.status_code = error.status_code
        response.headers.update(error.headers or {})
        return response

    routes = [Route(path, partial(answer, view)) for path, view in VIEWS.items()]
    static = Mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    site = Starlette(routes=[static, *routes], exception_handlers={HTTPException: refuse})
    return guarded(site, hosts)


def guarded(site: ASGIApp, hosts: Container[str] | None) -> ASGIApp:
    """The site behind a check of the Host header, with the safety headers on every reply."""

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *SAFETY_HEADERS]
            await send(message)

        host = re.sub(r":[0-9]+\Z", "", Headers(scope=scope).get("host", "").lower())
        if hosts is None or host in hosts:
            await site(scope, receive, send_safely)
        else:
            refusal = PlainTextResponse("Foreign Host header; open this site as localhost.\n", 400)
            await refusal(scope, receive, send_safely)

    return guard
