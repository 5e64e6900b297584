"""Stage 5: pages and links go to the shards of their rank, where the index is made."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from crawlrank.build.catalog import Catalog
from crawlrank.build.draft import Draft
from crawlrank.build.join import read_edges
from crawlrank.build.postings import invert, prefixes_of
from crawlrank.corpus import layout
from crawlrank.engines.interface import Engine
from crawlrank.files.arrays import Array
from crawlrank.files.tables import (
    by_key,
    even_borders,
    grouped,
    packed,
    range_of,
    read_table,
    write_table,
)

PAGE_COLUMNS = ["url", "title", "text", "ip", "language", "cdn", "outside_hosts"]


def shard_borders(sizes: Array, outlinks: Array, slots: int, capacity: int) -> list[int]:
    """Few shards, since a rare word is sought in each; but enough to fit memory and fill slots."""
    weights = sizes.astype(np.int64) + 16 * outlinks + 200
    total = int(weights.sum())
    smallest, largest = capacity / 32, capacity * 5
    count = math.ceil(total / largest / slots) * slots
    return even_borders(weights, min(count, math.ceil(total / smallest)))


def write_pages(
    engine: Engine,
    draft: Draft,
    catalog: Catalog,
    pages: Array,
    ranks: Array,
    borders: list[int],
    stopwords: list[str],
    capacity: int,
) -> None:
    """`pages` are catalog entries by falling rank."""
    parts = catalog.labelled(pages, np.arange(len(pages)))
    items = [(part, numbers, ranks[numbers]) for part, numbers in parts]
    gather = partial(write_shard, draft, stopwords, capacity)
    engine.shuffle(partial(scatter_pages, borders), items, gather)


def scatter_pages(
    borders: list[int], item: tuple[str, Array, Array]
) -> Iterator[tuple[int, pa.Table]]:
    part, numbers, ranks = item
    table = read_table(part, PAGE_COLUMNS)
    table = table.append_column("rank", [ranks]).append_column("number", [numbers])
    return by_key(table, range_of(numbers, borders))


def write_shard(
    draft: Draft, stopwords: list[str], capacity: int, shard: int, tables: list[pa.Table]
) -> None:
    table = pa.concat_tables(tables).sort_by("number")
    tables.clear()  # so that the text is held once
    write_table(layout.part(draft.corpus, "pages", shard), table, "snappy")
    draft.write("text", shard, titles=table["title"], texts=table["text"])
    terms, postings = invert(table, stopwords, capacity)
    draft.write(
        "index",
        shard,
        terms=terms,
        prefixes=prefixes_of(terms),
        postings=postings,
        urls=table["url"],
        ranks=table["rank"].to_numpy(),
    )


def write_links(
    engine: Engine, draft: Draft, buckets: list[str], numbers: Array, borders: list[int]
) -> None:
    """`numbers` gives each of the join's pages its place in rank order."""
    scatter, gather = partial(scatter_links, numbers, borders), partial(write_rows, draft, borders)
    engine.shuffle(scatter, buckets, gather)


def scatter_links(
    numbers: Array, borders: list[int], bucket: str
) -> Iterator[tuple[int, pa.Table]]:
    """Send each link to the shards of both its ends."""
    nothing = np.empty(0, np.int64)
    for shard in range(len(borders) - 1):  # a shard without links has a file too
        yield shard, pa.table({"out": nothing})
        yield shard, pa.table({"in": nothing})
    shards = np.repeat(np.arange(len(borders) - 1, dtype=np.int32), np.diff(borders))
    for sources, targets in read_edges(bucket):
        sources, targets = numbers[sources], numbers[targets]
        yield from by_key(pa.table({"out": packed(sources, targets)}), shards[sources])
        yield from by_key(pa.table({"in": packed(targets, sources)}), shards[targets])


def write_rows(draft: Draft, borders: list[int], shard: int, tables: list[pa.Table]) -> None:
    first, end = borders[shard : shard + 2]

    def rows(way: str) -> tuple[Array, Array]:
        pairs = np.concatenate([table[way] for table in tables if table.column_names == [way]])
        pairs -= first << 32
        return grouped(pairs, end - first)

    draft.write("links", shard, **{"in": rows("in"), "out": rows("out")})
