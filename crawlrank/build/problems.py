"""Stage 6: the broken and redirecting URLs that pages link to, each with those pages."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from crawlrank.build.captures import Kind
from crawlrank.build.catalog import Catalog, Labelled
from crawlrank.build.draft import Draft
from crawlrank.build.join import read_holdings
from crawlrank.engines.interface import Engine
from crawlrank.files.arrays import Array
from crawlrank.files.tables import (
    by_key,
    distinct,
    even_borders,
    grouped,
    packed,
    range_of,
    read_table,
)

HOLDER_BYTES = 4
PROBLEM_WEIGHT = 20  # a URL and its detail take as much room as this many holders


def write_problems(
    engine: Engine,
    draft: Draft,
    catalog: Catalog,
    buckets: list[str],
    numbers: Array,
    capacity: int,
) -> tuple[list[int], list[int]]:
    """Return the borders between the files of broken links, and between those of redirects."""
    counts = np.zeros(len(catalog.keys), np.int64)
    if (catalog.kinds <= Kind.REDIRECT).any():
        scatter = partial(scatter_holdings, len(buckets))
        for entries, holders in engine.shuffle(scatter, buckets, count_holders):
            counts[entries] = holders
    held = catalog.in_url_order[counts[catalog.in_url_order] > 0]
    held = held[np.argsort(-counts[held], kind="stable")]

    def write(folder: str, entries: Array) -> list[int]:
        if not len(entries):
            return [0]
        weights = counts[entries] + PROBLEM_WEIGHT
        borders = even_borders(weights, math.ceil(weights.sum() * HOLDER_BYTES / capacity))
        scatter = partial(scatter_problems, catalog.labels(entries), numbers, borders)
        items = [*catalog.labelled(entries, np.arange(len(entries))), *buckets]
        engine.shuffle(scatter, items, partial(write_file, draft, folder, borders))
        return borders

    redirects = catalog.kinds[held] == Kind.REDIRECT
    return write("broken", held[~redirects]), write("redirects", held[redirects])


def scatter_holdings(count: int, bucket: str) -> Iterator[tuple[int, pa.Table]]:
    pages, entries = read_holdings(bucket)
    return by_key(pa.table({"pair": packed(entries, pages)}), entries % count)


def count_holders(_: int, tables: list[pa.Table]) -> tuple[Array, Array]:
    pairs = distinct(np.concatenate([table["pair"] for table in tables]))
    return np.unique(pairs >> 32, return_counts=True)


def scatter_problems(
    labels: Array, numbers: Array, borders: list[int], item: str | Labelled
) -> Iterator[tuple[int, pa.Table]]:
    """From a bucket the problems' holders, and from a part what was wrong."""
    if isinstance(item, str):
        pages, entries = read_holdings(item)
        places = labels[entries]
        table = pa.table({"pair": packed(places, numbers[pages])})
    else:
        part, places = item
        table = read_table(part, ["url", "status", "detail"]).append_column("place", [places])
    return by_key(table, range_of(places, borders))


def write_file(
    draft: Draft, folder: str, borders: list[int], number: int, tables: list[pa.Table]
) -> None:
    facts = pa.concat_tables(table for table in tables if "url" in table.column_names)
    pairs = np.concatenate([table["pair"] for table in tables if "pair" in table.column_names])
    facts = facts.sort_by("place")
    draft.write(
        folder,
        number,
        urls=facts["url"],
        statuses=facts["status"].to_numpy(),
        details=facts["detail"],
        holders=grouped(pairs - (borders[number] << 32), len(facts)),
    )
