"""A folder of HTML files as a source: what a plain web server would answer for it."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

import crawler
from crawlrank.build.captures import Capture, Kind, page_of
from crawlrank.errors import Usage
from crawlrank.warc.records import MAX_BLOCK, Damage

HTML_NAME = re.compile(r"\.x?html?$", re.IGNORECASE)
INDEX_NAMES = ("index.html", "index.htm")
UNESCAPED = "/!$&'()*+,;=:@[]"


@dataclass(frozen=True)
class Folder:
    """Some of a folder's pages: as a source all of them, and as a task's piece a few."""

    location: str
    url: str  # of the folder, with a last slash
    pages: tuple[tuple[str, int], ...]  # each one's path in the folder, and its size
    version: str  # changes with any file of the folder

    @property
    def size(self) -> int:
        return sum(size for _, size in self.pages)

    @property
    def name(self) -> str:
        return sha256(repr(self).encode()).hexdigest()[:24]

    def pieces(self, size: int) -> Iterator[Folder]:
        start = filled = 0
        for end, (_, bytes_) in enumerate(self.pages, 1):
            filled += bytes_
            if filled >= size or end == len(self.pages):
                yield replace(self, pages=self.pages[start:end])
                start, filled = end, 0

    def url_of(self, path: str) -> str:
        return self.url + quote(os.fsencode(path), UNESCAPED)


def folder_at(location: Path, base_url: str) -> Folder:
    url = crawler.resolve(base_url)
    if not url or crawler.split(url).query:
        raise Usage("--base-url must be the folder's address, such as https://example.org/docs/")
    files = sorted(files_below(str(location), "", frozenset()))
    pages = tuple((path, size) for path, size, _ in files if HTML_NAME.search(path))
    version = sha256(repr(files).encode()).hexdigest()
    return Folder(str(location.resolve()), url.removesuffix("/") + "/", pages, version)


def files_below(folder: str, path: str, above: frozenset[str]) -> Iterator[tuple[str, int, int]]:
    """Each file's path, size and time. Links are followed, but not round in a circle."""
    if (real := os.path.realpath(folder)) in above:
        return
    for entry in list(os.scandir(folder)):
        if entry.name.startswith("."):
            continue
        if entry.is_dir():
            yield from files_below(entry.path, f"{path}{entry.name}/", above | {real})
        elif entry.is_file():
            yield path + entry.name, entry.stat().st_size, entry.stat().st_mtime_ns


def captures_in(folder: Folder) -> Iterator[Capture | Damage]:
    """The pages; then what comes of their other links and embeds within the folder."""
    links: set[str] = set()
    for path, _ in folder.pages:
        with Path(folder.location, path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size  # `read` sets aside all that it is asked for
            content = file.read(min(size, MAX_BLOCK))
        capture = page_of(folder.url_of(path), {"content-type": "text/html"}, content)
        if isinstance(capture, Capture) and capture.page:
            links.update(url for url, _ in capture.page.anchors + capture.page.embeds)
        yield capture
        if (name := path.rpartition("/")[2]) in INDEX_NAMES:
            links.add(folder.url_of(path.removesuffix(name)))
    site = folder.url.partition("://")[2]
    for url in sorted(links):
        if (rest := url.partition("://")[2] + "/" * url.endswith(site[:-1])).startswith(site):
            yield from answers_to(folder, url, rest.removeprefix(site))


def answers_to(folder: Folder, url: str, rest: str) -> Iterator[Capture]:
    """Nothing for a page's own URL."""
    path = os.fsdecode(unquote_to_bytes(rest.partition("?")[0]))
    start = f"{path.removesuffix('/')}/".lstrip("/")
    names = [path, *(start + name for name in INDEX_NAMES), f"{path.removesuffix('/')}.html"]
    is_inside = ".." not in path.split("/")
    found = (name for name in names if os.path.isfile(f"{folder.location}/{name}"))  # noqa: PTH113
    if not is_inside or (name := next(found, None)) is None:
        yield Capture(url, Kind.BROKEN, 404)
    elif not HTML_NAME.search(name) or "/." in f"/{name}":
        yield Capture(url, Kind.OTHER, 200)
    elif url != folder.url_of(name):
        yield Capture(url, Kind.ALIAS, 200, folder.url_of(name))
