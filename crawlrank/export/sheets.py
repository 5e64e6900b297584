"""The CSV exports, a stretch of rows at a time, for the command and the site's downloads alike."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from http.client import responses
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import pagerank
from crawlrank.corpus.problems import Kind, Problem, problem_in
from crawlrank.corpus.reading import Corpus
from crawlrank.export.lines import strings
from crawlrank.export.spreadsheet import csv_lines, header_line
from crawlrank.files.arrays import Array
from crawlrank.files.tables import even_borders

ROWS = 1 << 16  # in a stretch
CRAWLED_TEXT = {"detail", "text", "title", "Label"}  # the others are numbers and URLs

type Columns = list[pa.Array | Array]


class Sheet(NamedTuple):
    header: str
    stretches: Callable[[Corpus], Iterator[Columns]]
    for_gephi: bool = False


def csv_of(sheet: Sheet, corpus: Corpus) -> Iterator[bytes]:
    yield header_line(sheet.header, sheet.for_gephi)
    names = sheet.header.split(",")
    for columns in sheet.stretches(corpus):
        yield csv_lines(pa.table(columns, names), [name for name in names if name in CRAWLED_TEXT])


def all_urls(corpus: Corpus) -> pa.Array:
    return pa.concat_arrays([strings(corpus.open("index", n), "urls") for n in corpus.shards])


def stretches_of(offsets: Array) -> Iterator[tuple[int, int, Array]]:
    """Ranges of lists that have about ROWS items, and for each item its list's place there."""
    sizes = np.diff(offsets)
    for start, end in pairwise(even_borders(sizes, math.ceil(offsets[-1] / ROWS) or 1)):
        yield start, end, np.repeat(np.arange(end - start), sizes[start:end])


# ---- A row for each page that holds a problem ----


def held(kind: Kind, corpus: Corpus) -> Iterator[Columns]:
    urls = all_urls(corpus)
    cells_of = broken_cells if kind == "broken" else partial(redirect_cells, corpus)
    for part in range(len(getattr(corpus.manifest, kind)) - 1):
        file = corpus.open(kind, part)
        offsets = file["holders.offsets"]
        for start, end, places in stretches_of(offsets):
            rows = [cells_of(problem_in(file, kind, row)) for row in range(start, end)]
            span = slice(offsets[start], offsets[end])
            columns = [urls.take(file["holders"][span])]
            columns += [pa.array(cells).take(places) for cells in zip(*rows, strict=True)]
            if kind == "broken":
                blank = pa.repeat("", len(places))
                columns.append(strings(file, "texts")[span] if "texts" in file.places else blank)
            yield columns


def broken_cells(problem: Problem) -> tuple[object, ...]:
    detail = problem.detail or responses.get(problem.status, "")
    if problem.is_endless:
        detail = "redirects for ever"
    elif problem.hops:
        detail += f" after {problem.hops} redirect{'s' * (problem.hops > 1)}, at {problem.final}"
    return problem.url, problem.status or None, detail.strip()


def redirect_cells(corpus: Corpus, problem: Problem) -> tuple[object, ...]:
    """Version 1 knows only the page, if any, at which a redirect ends."""
    final = problem.final or (page.url if (page := corpus.find(problem.url)) else "")
    return problem.url, problem.status, final, problem.hops or None


# ---- A row for each page, or for each link ----


def shards_of(corpus: Corpus) -> Iterator[tuple[int, pa.Array, pa.Array, pa.Array]]:
    """Each shard's number, and its pages' URLs, titles and scores."""
    for shard in corpus.shards:
        index, titles = corpus.open("index", shard), strings(corpus.open("text", shard), "titles")
        scores = pa.array(pagerank.format_scores(index["ranks"])).cast(pa.float64())
        yield shard, strings(index, "urls"), titles, scores


def pages(corpus: Corpus) -> Iterator[Columns]:
    all_depths, all_listed = corpus.depths, corpus.in_sitemap
    for shard, urls, titles, scores in shards_of(corpus):
        span, links = slice(*corpus.manifest.shards[shard : shard + 2]), corpus.open("links", shard)
        depths, listed = all_depths[span], all_listed[span]
        yield [
            urls,
            titles,
            scores,
            pa.array(depths, mask=depths < 0),
            np.diff(links["in.offsets"]),
            np.diff(links["out.offsets"]),
            pa.array(listed == 1, mask=listed < 0),
        ]


def nodes(corpus: Corpus) -> Iterator[Columns]:
    for _, urls, titles, scores in shards_of(corpus):
        yield [urls, pc.if_else(pc.equal(titles, ""), urls, titles), scores]


def edges(corpus: Corpus) -> Iterator[Columns]:
    urls = all_urls(corpus)
    for shard in corpus.shards:
        file, first = corpus.open("links", shard), corpus.manifest.shards[shard]
        offsets = file["out.offsets"]
        for start, end, places in stretches_of(offsets):
            targets = file["out"][offsets[start] : offsets[end]]
            yield [urls.take(first + start + places), urls.take(targets)]


SHEETS = {
    "broken": Sheet("source,target,status,detail,text", partial(held, "broken")),
    "redirects": Sheet("source,target,status,final,hops", partial(held, "redirects")),
    "pages": Sheet("url,title,score,depth,links_in,links_out,in_sitemap", pages),
    "ranks": Sheet("Id,Label,Score", nodes, for_gephi=True),
    "links": Sheet("Source,Target", edges, for_gephi=True),
}
