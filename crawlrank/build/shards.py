"""Stage 5: pages and links go to the shards of their rank, where the index is made."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.build.catalog import Catalog
from crawlrank.build.draft import Draft
from crawlrank.build.join import read_edges
from crawlrank.build.link_texts import counted, scatter_link_texts
from crawlrank.build.postings import Statistics, index_of
from crawlrank.build.survey import Survey
from crawlrank.build.tally import MAX_ROWS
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
INDEX_COLUMNS = ["runs", "length"]


def shard_borders(sizes: Array, outlinks: Array, slots: int, capacity: int) -> list[int]:
    """Few shards, since a rare word is sought in each; but enough to fit memory and fill slots."""
    weights = sizes.astype(np.int64) + 16 * outlinks + 200
    total = int(weights.sum())
    smallest, largest = capacity / 32, capacity * 5
    count = math.ceil(total / largest / slots) * slots
    borders = even_borders(weights, min(count, math.ceil(total / smallest)))
    return [*(n for span in pairwise(borders) for n in range(*span, MAX_ROWS)), len(sizes)]


def write_pages(
    engine: Engine,
    draft: Draft,
    catalog: Catalog,
    pages: Array,
    ranks: Array,
    survey: Survey,
    buckets: list[str],
    numbers: Array,
    borders: list[int],
    capacity: int,
) -> None:
    """`pages` are catalog entries by falling rank; `numbers` is as for `write_links`."""
    parts = catalog.labelled(pages, np.arange(len(pages)))
    items = [(part, places, ranks[places], survey.is_unlisted[places]) for part, places in parts]
    gather = partial(write_shard, draft, Statistics(len(pages), survey.mean_length), capacity)
    engine.shuffle(partial(scatter_pages, numbers, borders), [*items, *buckets], gather)


def scatter_pages(
    numbers: Array, borders: list[int], item: str | tuple[str, Array, Array, Array]
) -> Iterator[tuple[int, pa.Table]]:
    """From a part its pages, and from a bucket the texts of the links to them."""
    if isinstance(item, str):
        return scatter_link_texts(numbers, borders, item)
    part, places, ranks, is_unlisted = item
    table = read_table(part, PAGE_COLUMNS + INDEX_COLUMNS)
    table = table.append_column("rank", [ranks]).append_column("number", [places])
    return by_key(table.append_column("noindex", [is_unlisted]), range_of(places, borders))


def write_shard(
    draft: Draft, whole: Statistics, capacity: int, shard: int, tables: list[pa.Table]
) -> None:
    links = counted([table for table in tables if "row" in table.column_names])
    pages = pa.concat_tables(table for table in tables if "url" in table.column_names)
    tables.clear()
    pages = pages.sort_by("number")  # and now the text is held once
    path = layout.part(draft.corpus, "pages", shard)
    write_table(path, pages.drop_columns(INDEX_COLUMNS), "zstd")
    runs = pages["runs"].combine_chunks()
    link_offsets = links["row"].to_numpy().searchsorted(np.arange(len(pages) + 1))
    draft.write(
        "text",
        shard,
        titles=pages["title"],
        texts=pages["text"],
        runs=(runs.flatten().to_numpy(), runs.offsets.to_numpy()),
        link_texts=links["text"],
        link_fields=links["field"].to_numpy(),
        link_counts=(links["count"].to_numpy(), link_offsets),
    )
    index = index_of(*without_unlisted(pages, links), whole, capacity)
    ranks, noindex = pages["rank"].to_numpy(), pages["noindex"].to_numpy()
    draft.write("index", shard, **index, urls=pages["url"], ranks=ranks, noindex=noindex)


def without_unlisted(pages: pa.Table, links: pa.Table) -> tuple[pa.Table, pa.Table]:
    """A page that says noindex keeps its row, and has no words."""
    is_unlisted = pages["noindex"]
    if not pc.any(is_unlisted).as_py():
        return pages, links
    for name, nothing in ("title", ""), ("text", ""), ("runs", []):
        blanked = pc.if_else(is_unlisted, pa.scalar(nothing, pages[name].type), pages[name])
        pages = pages.drop_columns(name).append_column(name, blanked)
    return pages, links.filter(pc.invert(is_unlisted.take(links["row"])))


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
