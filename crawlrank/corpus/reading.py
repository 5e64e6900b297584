"""A built corpus, for reading: search it, and look at its pages, links and broken links."""

from __future__ import annotations  # or a NamedTuple would load the lazy imports that it names

import os
from bisect import bisect_right
from collections.abc import Callable, Iterable
from functools import partial, wraps
from itertools import chain, islice
from typing import Any, Literal, NamedTuple, cast

import numpy as np

from crawlrank.corpus import exact, layout
from crawlrank.corpus.index import Dictionary, Index
from crawlrank.corpus.problems import Kind, Problem, problem_at
from crawlrank.corpus.query import Query, parse_query
from crawlrank.errors import Failure
from crawlrank.files import locations
from crawlrank.files.arrays import Array, ArrayFile
lazy import crawler
lazy from crawlrank.corpus.match import BestMatch
lazy from crawlrank.corpus.snippet import Snippet, highlighted, page_snippet, snippet
lazy from crawlrank.engines.interface import Engine
lazy from crawlrank.graph.urlkey import SPELLING_BITS, url_key

type Order = Literal["rank", "match"]


def blaming_damage[Method: Callable[..., Any]](method: Method) -> Method:
    """A query reads only a little of each file, so checksums are checked only if it goes wrong."""

    @wraps(method)
    def guarded(self: Hit | Corpus, *arguments: Any, **options: Any) -> Any:
        try:
            return method(self, *arguments, **options)
        except Failure, ImportError:
            raise
        except Exception as error:
            corpus = self.corpus if isinstance(self, Hit) else self
            for file in list(corpus.files.values()):
                file.verify()
            if corpus.manifest.version == 1 and isinstance(error, IndexError | UnicodeDecodeError):
                raise Failure(f"{corpus.location} is damaged; build the corpus again") from error
            raise

    return cast(Method, guarded)


class Hit(NamedTuple):
    """A page of a corpus. All but its URL and rank is read only when asked for."""

    url: str
    rank: float
    number: int  # its place by falling rank, from 0
    corpus: Corpus
    search: Query | BestMatch | None  # that found it
    score: float | None  # in best match

    def __repr__(self) -> str:
        return f"Hit(url={self.url!r}, rank={self.rank!r})"

    def as_json(self) -> dict[str, object]:
        found = {"url": self.url, "rank": self.rank, "title": self.title, "snippet": self.snippet}
        return found if self.score is None else found | {"score": self.score}

    @property
    @blaming_damage
    def title(self) -> str:
        file, row = self.corpus.locate("text", self.number)
        return file.strings("titles")[row]

    @property
    @blaming_damage
    def text(self) -> str:
        file, row = self.corpus.locate("text", self.number)
        return file.strings("texts")[row]

    @property
    @blaming_damage
    def noindex(self) -> bool:
        """Whether the page says noindex, and so no search finds it."""
        file, row = self.corpus.locate("index", self.number)
        return bool(self.corpus.manifest.noindex and file["noindex"][row])

    @property
    def snippet(self) -> str:
        return self.marked_snippet.text

    @property
    @blaming_damage
    def marked_snippet(self) -> Snippet:
        """The snippet, and where the query's words stand in it."""
        if not self.corpus.can_match:
            return snippet(self.text, self.needles)
        file, row = self.corpus.locate("text", self.number)
        text, runs = file.strings("texts").encoded(row), file.row("runs", row)
        return page_snippet(text, runs, self.needles, self.title)

    @property
    def marked_title(self) -> Snippet:
        return highlighted(self.title, self.needles)

    @property
    def needles(self) -> dict[str, str]:
        return self.search.needles(self.number) if self.search else {}

    @property
    @blaming_damage
    def links_in(self) -> Array:
        """The numbers of the pages that link here, best first."""
        file, row = self.corpus.locate("links", self.number)
        return file.row("in", row)

    @property
    @blaming_damage
    def links_out(self) -> Array:
        """The numbers of the pages that this one links to, best first."""
        file, row = self.corpus.locate("links", self.number)
        return file.row("out", row)


class Corpus:
    """A corpus that `crawlrank build` made, at a path or URI. Threads may share one.

    >>> for hit in Corpus("site.corpus").search("two words", top=10):
    ...     print(hit.url, hit.rank)
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.manifest = layout.read_manifest(os.fspath(path))
        self.location = locations.absolute(os.fspath(path))
        self.stopwords = frozenset(self.manifest.stopwords)
        self.shards = range(len(self.manifest.shards) - 1)
        # Two threads may open one file at once; either copy serves.
        self.files: dict[tuple[str, int], ArrayFile] = {}
        self.indexes: dict[int, Index] = {}
        self.shelves: dict[str, list[tuple[int, Dictionary]]] = {}

    def __len__(self) -> int:
        return self.manifest.shards[-1]

    def __repr__(self) -> str:
        return f"Corpus({self.location!r})"

    def __getstate__(self) -> dict[str, object]:
        """A task gets the manifest, and opens the files that it needs for itself."""
        kept = {name: vars(self)[name] for name in ("manifest", "location", "stopwords", "shards")}
        return kept | {"files": {}, "indexes": {}, "shelves": {}}

    @property
    def can_match(self) -> bool:
        """A corpus of version 1 has no fields, stems or words in order, and no stop words."""
        return self.manifest.version > 1

    def parse(self, query: str) -> Query:
        """The words that a query searches for, and those that it ignores."""
        return parse_query(query, self.stopwords)

    def search(
        self, query: str, top: int = 100, start: int = 0, order: Order = "rank"
    ) -> list[Hit]:
        """The `top` best pages after the first `start`.

        By "rank", they are the pages of highest PageRank that contain all the words. By "match",
        those that the query most likely means.
        """
        if top < 0 or start < 0:
            raise ValueError("top and start can't be negative")
        if order == "rank":
            return self.search_shards(self.parse(query), top, start, self.shards)
        if order != "match":
            raise ValueError('order must be "rank" or "match"')
        return self.best_hits(self.best_match(query), top, start)

    @blaming_damage
    def best_match(self, query: str) -> BestMatch:
        return BestMatch(self, self.parse(query))

    @blaming_damage
    def best_hits(self, search: BestMatch, top: int, start: int) -> list[Hit]:
        pages, scores = search.best(start + top)
        firsts, hits, new = self.manifest.shards, [], tuple.__new__
        for number, score in zip(pages[start:].tolist(), scores[start:].tolist(), strict=True):
            shard = bisect_right(firsts, number) - 1
            index, row = self.index(shard), number - firsts[shard]
            hits.append(new(Hit, (index.urls[row], index.ranks[row], number, self, search, score)))
        return hits

    def search_with(self, engine: Engine, query: str, top: int = 100) -> list[Hit]:
        """As `search` by rank, with each shard searched by a task."""
        task = partial(self.search_shards, self.parse(query), top, 0)
        found = engine.map(task, [[shard] for shard in self.shards])
        return [hit._replace(corpus=self) for hit in islice(chain.from_iterable(found), top)]

    @blaming_damage
    def search_shards(self, query: Query, top: int, skip: int, shards: Iterable[int]) -> list[Hit]:
        hits: list[Hit] = []
        for shard in shards if query.words else ():
            for rows in exact.matching_rows(self, shard, query, skip + top):
                wanted = skip + top - len(hits)
                hits += self.hits(shard, rows[skip:wanted].tolist(), query)
                skip = max(skip - len(rows), 0)
                if len(hits) == top:
                    return hits
        return hits

    @blaming_damage
    def hits(self, shard: int, rows: list[int], query: Query | None = None) -> list[Hit]:
        """This is most of a query's time, so it calls no Python function for each hit."""
        index, first, new = self.index(shard), self.manifest.shards[shard], tuple.__new__
        urls, ranks = index.urls.take(rows), index.ranks
        return [
            new(Hit, (url, ranks[row], first + row, self, query, None))
            for url, row in zip(urls, rows, strict=True)
        ]

    def page(self, number: int) -> Hit:
        """The page at a place in rank order: `page(0)` is the best."""
        shard, row = self.shard_of(number)
        return self.hits(shard, [row])[0]

    @blaming_damage
    def find(self, url: str) -> Hit | None:
        """The page that a URL leads to, however it is spelled, and through redirects."""
        if not (spelled := crawler.resolve(url) or crawler.resolve(f"http://{url.strip()}")):
            return None
        graph, identity = self.file("graph", 0), np.uint64(url_key(spelled) >> SPELLING_BITS)
        place = graph["identities"].searchsorted(identity)
        if graph["identities"].take(place, mode="clip") != identity:
            return None
        return self.page(graph["identity_pages"].item(place))

    @property
    def ranks(self) -> Array:
        """Each page's rank, by page number."""
        return self.file("graph", 0)["ranks"]

    @property
    def outlinks(self) -> Array:
        """How many links leave each page, by page number."""
        return self.file("graph", 0)["outlinks"]

    @property
    def originals(self) -> Array:
        """For each page the one that stands for it and its copies: most often, itself."""
        return self.file("graph", 0)["originals"]

    @property
    def dead_ends(self) -> Array:
        """The numbers of the pages that link to no other, crawled or not, best first."""
        return self.file("graph", 0)["dead_ends"]

    @property
    def depths(self) -> Array:
        """Each page's clicks from a seed, or else layout.ORPHAN or layout.UNKNOWN."""
        return self.by_page("depths")

    @property
    def in_sitemap(self) -> Array:
        """For each page 1 or 0; layout.UNKNOWN if no sitemap was read."""
        return self.by_page("in_sitemap")

    def by_page(self, name: str) -> Array:
        graph = self.file("graph", 0)
        return graph[name] if name in graph.places else np.broadcast_to(layout.UNKNOWN, len(self))

    @blaming_damage
    def problems(self, kind: Kind, top: int = 100, start: int = 0) -> list[Problem]:
        """The broken or redirecting URLs that pages link to, those that most pages hold first."""
        if kind not in ("broken", "redirects") or start < 0:
            raise ValueError('kind must be "broken" or "redirects", and start can\'t be negative')
        numbers = range(start, min(start + top, getattr(self.manifest, kind)[-1]))
        return [problem_at(self, kind, number) for number in numbers]

    def open_all(self) -> None:
        """Open every file now, so that a long-lived reader outlasts a rebuild of the corpus."""
        manifest = self.manifest
        borders = dict.fromkeys(["index", "text", "links"], manifest.shards)
        borders |= {"graph": [0, 1], "broken": manifest.broken, "redirects": manifest.redirects}
        for folder, numbers in borders.items():
            for number in range(len(numbers) - 1):
                self.file(folder, number)

    def shard_of(self, number: int) -> tuple[int, int]:
        """The shard that holds a page, and its row there."""
        if not 0 <= number < len(self):
            raise IndexError(f"no page {number} among {len(self)}")
        shard = bisect_right(self.manifest.shards, number) - 1
        return shard, int(number) - self.manifest.shards[shard]

    def locate(self, folder: str, number: int) -> tuple[ArrayFile, int]:
        shard, row = self.shard_of(number)
        return self.file(folder, shard), row

    def file(self, folder: str, number: int) -> ArrayFile:
        if (folder, number) not in self.files:
            location = layout.part(self.location, folder, number)
            self.files[folder, number] = ArrayFile(location, self.manifest.stamp)
        return self.files[folder, number]

    def open(self, folder: str, number: int) -> ArrayFile:
        """As `file`, but verified and not kept: for a job that passes through the whole corpus."""
        file = ArrayFile(layout.part(self.location, folder, number), self.manifest.stamp)
        file.verify()
        return file

    def index(self, shard: int) -> Index:
        if shard not in self.indexes:
            self.indexes[shard] = Index(self.file("index", shard))
        return self.indexes[shard]

    def shelf(self, name: str) -> list[tuple[int, Dictionary]]:
        """Each shard's first page, and its dictionary of "words", "stems" or "names"."""
        if name not in self.shelves:
            firsts = self.manifest.shards
            self.shelves[name] = [(firsts[n], getattr(self.index(n), name)) for n in self.shards]
        return self.shelves[name]
