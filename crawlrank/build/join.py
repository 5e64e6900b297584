"""Stage 3: each link's URL key meets its catalog entry, and becomes an edge, a problem or both."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.build.captures import Kind
from crawlrank.build.catalog import Catalog, Labelled
from crawlrank.build.link_texts import counted, texts_of
from crawlrank.engines.interface import Engine
from crawlrank.files import storage
from crawlrank.files.arrays import Array
from crawlrank.files.tables import by_key, read_table, write_table
from crawlrank.graph.urlkey import SPELLING_BITS

LINK_BYTES = 24  # with its text


def join_links(
    engine: Engine, catalog: Catalog, pages: Array, links: int, folder: str, capacity: int
) -> list[str]:
    """Join the links of `pages`, which are numbered in that order. Return the buckets' names."""
    count = math.ceil((links + len(pages)) * LINK_BYTES / capacity / engine.slots) * engine.slots
    is_problem = np.append(catalog.kinds <= Kind.REDIRECT, False)
    entries = np.arange(len(catalog.keys), dtype=np.int32)
    directory = pa.table(
        {
            "key": catalog.keys,
            "speaks": catalog.speaks,
            "page": catalog.labels(pages)[catalog.ends],
            "problem": np.where(is_problem[:-1], entries, -1),
            # A link that redirects to a broken URL is listed under both.
            "last_problem": np.where(is_problem[catalog.ends], catalog.ends, -1).astype(np.int32),
        }
    )
    # `take` copies, so that a task isn't sent the whole directory along with its slice.
    slices = [directory.take(rows) for rows in np.array_split(entries, count) if len(rows)]
    items = [*slices, *catalog.labelled(pages, np.arange(len(pages)))]
    return engine.shuffle(partial(scatter_keys, count), items, partial(join_bucket, folder))


def scatter_keys(count: int, item: pa.Table | Labelled) -> Iterator[tuple[int, pa.Table]]:
    table = item if isinstance(item, pa.Table) else links_of(*item)
    identities = (table["key"].to_numpy() >> SPELLING_BITS).astype(np.uint32)
    return by_key(table, identities % count)


def links_of(part: str, pages: Array) -> pa.Table:
    table = read_table(part, ["links", "link_texts"])
    links, texts = table["links"].combine_chunks(), pc.list_flatten(table["link_texts"])
    sources = np.repeat(pages, np.diff(links.offsets))
    return pa.table({"key": links.flatten(), "source": sources, "text": texts}).filter(sources >= 0)


def join_bucket(folder: str, bucket: int, tables: list[pa.Table]) -> str:
    """Write a bucket's edges, their texts, and the pages that hold each of its problems."""
    edges, holdings, texts = [], [], []
    entries = [table for table in tables if "page" in table.column_names]
    links = [table for table in tables if "source" in table.column_names]
    if entries and links:
        directory = pa.concat_tables(entries).combine_chunks()
        found, known = look_up(directory, pa.concat_tables(links))
        sources, targets = known["source"].to_numpy(), directory["page"].to_numpy()[found]
        texts.append(texts_of(sources, targets, known["text"]))
        is_edge = (targets >= 0) & (targets != sources)
        edges.append((sources[is_edge], targets[is_edge]))
        for column in "problem", "last_problem":
            problems = directory[column].to_numpy()[found]
            holdings.append((sources[problems >= 0], problems[problems >= 0]))
    name = storage.join(folder, str(bucket))
    write_pairs(f"{name}.edges", edges)
    write_pairs(f"{name}.holdings", holdings)
    write_table(f"{name}.texts", counted(texts))
    return name


def look_up(directory: pa.Table, links: pa.Table) -> tuple[Array, pa.Table]:
    """The directory row of each link that has one, its own or its identity's; and those links."""
    found = places(links["key"], directory["key"]).copy()
    others = np.flatnonzero(found < 0)
    speakers = np.flatnonzero(directory["speaks"].to_numpy())
    identities = directory["key"].to_numpy()[speakers] >> SPELLING_BITS
    wanted = links["key"].take(others).to_numpy() >> SPELLING_BITS
    found[others] = np.append(speakers, -1)[places(pa.array(wanted), pa.array(identities))]
    return found[found >= 0], links.filter(found >= 0)


def places(wanted: pa.Array, known: pa.Array) -> Array:
    found: Array = pc.index_in(wanted, known).fill_null(-1).to_numpy()
    return found


def write_pairs(location: str, pairs: list[tuple[Array, Array]]) -> None:
    nothing = np.empty(0, np.int32)
    sources, targets = map(np.concatenate, zip((nothing, nothing), *pairs, strict=True))
    write_table(location, pa.table({"source": sources, "target": targets}))


def read_pairs(location: str) -> tuple[Array, Array]:
    table = read_table(location)
    return table["source"].to_numpy(), table["target"].to_numpy()


def read_edges(bucket: str) -> Iterator[tuple[Array, Array]]:
    """Links between pages, some of them repeated."""
    yield read_pairs(f"{bucket}.edges")


def read_holdings(bucket: str) -> tuple[Array, Array]:
    """Pages, and the broken or redirecting entry that each links to; some pairs are repeated."""
    return read_pairs(f"{bucket}.holdings")
