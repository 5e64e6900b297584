"""A corpus as lines of text. Tasks write the parts, and the caller copies them out in order."""

import math
import re
import uuid
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import pagerank
from crawlrank.corpus.reading import Corpus
from crawlrank.engines.interface import CAPACITY, Engine
from crawlrank.files import progress, storage
from crawlrank.files.arrays import Array, ArrayFile
from crawlrank.files.scratch import scratch_folder
from crawlrank.files.tables import (
    by_key,
    even_borders,
    offsets_of,
    packed,
    range_of,
    ranges,
    string_arrays,
    strings_from,
)
from crawlrank.text.words import JOINERS

URL_BYTES = 64  # of a usual one
SAMPLES_PER_PART = 25

type Job = Callable[[Engine, Corpus, str], list[str]]  # writes parts into a folder, and lists them


def export(job: Job, engine: Engine, corpus: Corpus, beside: str | None) -> Iterator[bytes]:
    """The parts lie `beside` a location that all tasks can reach, or else in a temporary folder."""
    with scratch(beside) as folder:
        with progress.step("exporting"):
            parts = job(engine, corpus, folder)
        for part in parts:
            with storage.open_file(part) as lines:
                yield from iter(partial(lines.read, 1 << 20), b"")


@contextmanager
def scratch(beside: str | None) -> Iterator[str]:
    if beside is None:
        with scratch_folder() as folder:
            yield folder
        return
    folder = f"{storage.absolute(beside)}.export-{uuid.uuid4().hex[:8]}"
    storage.make_folder(folder)
    try:
        yield folder
    finally:
        storage.remove(folder)


def write_lines(folder: str, number: int, left: pa.Array, separator: str, right: pa.Array) -> str:
    middle, end, nothing = (pa.scalar(text, pa.large_string()) for text in (separator, "\n", ""))
    lines = pc.binary_join_element_wise(left, middle, right, end, nothing)
    with storage.writing(location := storage.join(folder, str(number))) as file:
        file.write(string_arrays(lines)[0].data)
    return location


def strings(file: ArrayFile, name: str) -> pa.Array:
    return strings_from(file[name], file[f"{name}.offsets"])


def rows(corpus: Corpus) -> Iterator[tuple[int, str, float]]:
    """Each page's number, URL and rank, a shard at a time."""
    for shard, (first, end) in enumerate(pairwise(corpus.manifest.shards)):
        file = corpus.open("index", shard)
        urls = strings(file, "urls").to_pylist()
        yield from zip(range(first, end), urls, file["ranks"].tolist(), strict=True)


# ---- URL SCORE ----


def ranks(engine: Engine, corpus: Corpus, folder: str) -> list[str]:
    return list(engine.map(partial(write_ranks, corpus, folder), corpus.shards))


def write_ranks(corpus: Corpus, folder: str, shard: int) -> str:
    file = corpus.open("index", shard)
    scores = pa.array(pagerank.format_scores(file["ranks"]), pa.large_string())
    return write_lines(folder, shard, strings(file, "urls"), " ", scores)


# ---- SOURCE TARGET ----


def links(engine: Engine, corpus: Corpus, folder: str, capacity: int = CAPACITY) -> list[str]:
    weights, part_size = corpus.outlinks + 1, capacity // URL_BYTES
    borders = even_borders(weights, math.ceil(weights.sum() / part_size))
    scatter = partial(scatter_links, corpus, borders, part_size)
    return engine.shuffle(scatter, corpus.shards, partial(write_links, folder, borders))


def scatter_links(
    corpus: Corpus, borders: list[int], part_size: int, shard: int
) -> Iterator[tuple[int, pa.Table]]:
    """Send each page's URL to its own part, and to the part of each page that links to it."""
    urls = strings(corpus.open("index", shard), "urls")
    file, first = corpus.open("links", shard), corpus.manifest.shards[shard]
    pages = np.arange(len(urls), dtype=np.int32)
    yield from by_key(pa.table({"source": urls}), range_of(pages + first, borders))
    all_targets = np.repeat(pages, np.diff(file["in.offsets"]))
    for start in range(0, len(all_targets), part_size):
        sources, targets = (ends[start : start + part_size] for ends in (file["in"], all_targets))
        table = pa.table({"pair": packed(sources, targets + first), "target": urls.take(targets)})
        yield from by_key(table, range_of(sources, borders))


def write_links(folder: str, borders: list[int], number: int, tables: list[pa.Table]) -> str:
    urls = pa.concat_tables(table for table in tables if "source" in table.column_names)["source"]
    sources = targets = urls[:0]
    if found := [table for table in tables if "target" in table.column_names]:
        table = pa.concat_tables(found)
        pairs = table["pair"].to_numpy()
        order = np.argsort(pairs)
        sources = urls.take((pairs[order] >> 32) - borders[number])
        targets = table["target"].take(order)
    return write_lines(folder, number, sources, " ", targets)


# ---- TERM<tab>URL URL ... ----


def index(engine: Engine, corpus: Corpus, folder: str, capacity: int = CAPACITY) -> list[str]:
    every = math.ceil(capacity / URL_BYTES / SAMPLES_PER_PART)
    samples = engine.map(partial(sample_terms, corpus, every), corpus.shards)
    cuts = sorted(term for sample in samples for term in sample)[SAMPLES_PER_PART::SAMPLES_PER_PART]
    scatter = partial(scatter_terms, corpus, cuts)
    return engine.shuffle(scatter, corpus.shards, partial(write_terms, folder))


def sample_terms(corpus: Corpus, every: int, shard: int) -> list[str]:
    """Terms at even steps through the postings, from which parts of even size are cut."""
    file = corpus.open("index", shard)
    steps = np.arange(0, len(file["postings"]), every)
    numbers = file["postings.offsets"].searchsorted(steps, "right") - 1
    return file.strings("terms").take(numbers.tolist())


def scatter_terms(corpus: Corpus, cuts: list[str], shard: int) -> Iterator[tuple[int, pa.Table]]:
    file = corpus.open("index", shard)
    terms, urls, offsets = strings(file, "terms"), strings(file, "urls"), file["postings.offsets"]
    borders = [0, *(bisect_left(file.strings("terms"), cut) for cut in cuts), len(terms)]
    # The index also has stop words, identifiers, and words that only the links to a page have.
    is_other = pc.or_(
        pc.is_in(terms, pa.array(corpus.manifest.stopwords, terms.type)),
        pc.match_substring_regex(terms, f"[{re.escape(JOINERS)}]"),
    )
    sizes = np.diff(offsets)
    is_word = (sizes > 0) & ~is_other.to_numpy(zero_copy_only=False)
    for part, (start, stop) in enumerate(pairwise(borders)):
        if len(words := start + np.flatnonzero(is_word[start:stop])):
            holders = urls.take(file["postings"][ranges(offsets[words], sizes[words])])
            joined = spaced(holders, offsets_of(sizes[words]))
            yield part, pa.table({"term": terms.take(words), "urls": joined})


def write_terms(folder: str, number: int, tables: list[pa.Table]) -> str:
    table = pa.concat_tables(tables).sort_by("term")  # stable, so shards stay in rank order
    runs = pc.run_end_encode(table["term"].combine_chunks())
    urls = spaced(table["urls"].combine_chunks(), np.concatenate([[0], runs.run_ends]))
    return write_lines(folder, number, runs.values, "\t", urls)


def spaced(strings: pa.Array, offsets: Array) -> pa.Array:
    """The strings between each two offsets, joined by spaces."""
    lists = pa.LargeListArray.from_arrays(offsets, strings)
    return pc.binary_join(lists, pa.scalar(" ", pa.large_string()))
