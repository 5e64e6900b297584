"""Stage 6: the broken and redirecting URLs that pages link to, each with those pages."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.build.captures import Kind
from crawlrank.build.catalog import Catalog
from crawlrank.build.draft import Draft
from crawlrank.build.join import read_holdings
from crawlrank.corpus.layout import ENDLESS, UNKNOWN
from crawlrank.engines.interface import Engine
from crawlrank.files.arrays import Array
from crawlrank.files.tables import by_key, even_borders, packed, range_of, read_table

HOLDER_BYTES = 24  # with its link's text
PROBLEM_WEIGHT = 8  # a problem's URLs take as much room as this many holders


class Asked(NamedTuple):
    """Rows of a part, each wanted for a problem: as its first reply, or as its last."""

    part: str
    rows: Array
    wanted: pa.Table  # the problem's `place` in its list, its `hops`, and `is_last`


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
        for entries, holders in engine.map(count_holders, buckets):
            counts[entries] = holders
    held = catalog.in_url_order[counts[catalog.in_url_order] > 0]
    held = held[np.argsort(-counts[held], kind="stable")]

    def write(folder: str, entries: Array) -> list[int]:
        if not len(entries):
            return [0]
        weights = counts[entries] + PROBLEM_WEIGHT
        borders = even_borders(weights, math.ceil(weights.sum() * HOLDER_BYTES / capacity))
        scatter = partial(scatter_problems, catalog.labels(entries), numbers, borders)
        items = [*asked_of_parts(catalog, entries), *buckets]
        engine.shuffle(scatter, items, partial(write_file, draft, folder))
        return borders

    # A redirect that ends badly is in both lists. One that never ends is only broken.
    hops = catalog.hops[held]
    is_broken = (hops == ENDLESS) | (catalog.kinds[catalog.stops[held]] <= Kind.BROKEN)
    return write("broken", held[is_broken]), write("redirects", held[hops > 0])


def count_holders(bucket: str) -> tuple[Array, Array]:
    return np.unique(read_holdings(bucket, ["problem"])["problem"].to_numpy(), return_counts=True)


def asked_of_parts(catalog: Catalog, entries: Array) -> Iterator[Asked]:
    rows = catalog.rows[np.append(entries, catalog.stops[entries])]
    wanted = pa.table(
        {
            "place": np.tile(np.arange(len(entries)), 2),
            "hops": np.tile(catalog.hops[entries], 2),
            "is_last": np.repeat([False, True], len(entries)),
        }
    )
    order = np.argsort(rows)
    spans = pairwise(rows[order].searchsorted(catalog.borders))
    for part, first, (start, end) in zip(catalog.parts, catalog.borders, spans, strict=False):
        if start < end:
            yield Asked(part, rows[order[start:end]] - first, wanted.take(order[start:end]))


def scatter_problems(
    labels: Array, numbers: Array, borders: list[int], item: str | Asked
) -> Iterator[tuple[int, pa.Table]]:
    """From a bucket the problems' holders, and from a part their replies."""
    if isinstance(item, str):
        holdings = read_holdings(item)
        places = labels[holdings["problem"].to_numpy()]
        pairs = packed(places, numbers[holdings["source"].to_numpy()])
        table = pa.table({"pair": pairs, "text": holdings["text"]})
    else:
        places = item.wanted["place"].to_numpy()
        table = read_table(item.part, ["url", "kind", "status", "detail"]).take(item.rows)
        for name in item.wanted.column_names:
            table = table.append_column(name, item.wanted[name])
    return by_key(table, range_of(places, borders))


def write_file(draft: Draft, folder: str, number: int, tables: list[pa.Table]) -> None:
    replies = pa.concat_tables(table for table in tables if "url" in table.column_names)
    replies = replies.sort_by([("is_last", "ascending"), ("place", "ascending")])
    first, last = replies[: len(replies) // 2], replies[len(replies) // 2 :]
    holdings = pa.concat_tables(table for table in tables if "pair" in table.column_names)
    holdings = holdings.sort_by("pair")
    pairs = holdings["pair"].to_numpy()
    offsets = np.append(pairs.searchsorted(first["place"].to_numpy() << 32), len(pairs))

    hops = first["hops"].to_numpy()
    has_no_end = last["kind"].to_numpy() == Kind.REDIRECT  # or none that the archives hold
    # A broken link is told by how it ended, and a redirect by how it began.
    by_end = (hops != ENDLESS) & (folder == "broken")
    draft.write(
        folder,
        number,
        urls=first["url"],
        statuses=np.where(by_end, last["status"], first["status"]),
        details=pc.if_else(by_end, last["detail"], first["detail"]),
        hops=hops,
        finals=pc.if_else(hops > 0, pc.if_else(has_no_end, last["detail"], last["url"]), ""),
        final_statuses=np.where(has_no_end, UNKNOWN, last["status"]),
        holders=(pairs.astype(np.int32), offsets),
        texts=holdings["text"],
    )
