"""Stage 3: each link's URL key meets its catalog entry, and becomes an edge, a problem or both.

An edge goes by the URL's identity, and a problem by its very spelling. An embed is never an edge.
"""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.build.captures import Kind
from crawlrank.build.catalog import Catalog, Labelled, places
from crawlrank.build.link_keys import MAY_BE_PAGE, spellings_of, unpacked
from crawlrank.build.link_texts import counted, texts_of
from crawlrank.engines.interface import Engine
from crawlrank.files import storage
from crawlrank.files.arrays import Array, distinct
from crawlrank.files.tables import by_key, packed, read_table, write_table
from crawlrank.graph.urlkey import SPELLING_BITS

LINK_BYTES = 32  # with its text
EMBED, LINK, INNER_LINK = range(3)  # the last stays on its site, and may be to a page
LINKS = pa.schema(
    {
        "key": pa.uint64(),
        "spelling": pa.uint64(),
        "source": pa.int32(),
        "role": pa.int8(),
        "text": pa.string(),
    }
)
DIRECTORY = pa.schema(
    {
        "key": pa.uint64(),
        "spelling": pa.uint64(),
        "page": pa.int32(),  # that its identity leads to, or -1
        "problem": pa.int32(),  # its entry if it is broken or redirects, or -1
        "is_unheld": pa.bool_(),  # its redirects leave the archives
        "is_unread": pa.bool_(),  # it leads to HTML that was only checked
    }
)


def join_links(
    engine: Engine, catalog: Catalog, pages: Array, links: int, folder: str, capacity: int
) -> tuple[list[str], int]:
    """Join the links of `pages`, which are numbered in that order.

    Return the buckets' names, and how many linked URLs end outside the archives.
    """
    count = math.ceil((links + len(pages)) * LINK_BYTES / capacity / engine.slots) * engine.slots
    entries = np.arange(len(catalog.keys), dtype=np.int32)
    last_kinds = catalog.kinds[catalog.stops]
    columns = [
        catalog.keys,
        catalog.spellings,
        catalog.labels(pages)[catalog.ends],
        np.where(catalog.kinds <= Kind.REDIRECT, entries, -1),
        (last_kinds == Kind.REDIRECT) & (catalog.hops > 0),
        last_kinds == Kind.UNREAD,
    ]
    directory = pa.table(columns, schema=DIRECTORY)
    # `take` copies, so that a task isn't sent the whole directory along with its slice.
    slices = [directory.take(rows) for rows in np.array_split(entries, count) if len(rows)]
    items = [*slices, *catalog.labelled(pages, np.arange(len(pages)))]
    joined = engine.shuffle(partial(scatter_keys, count), items, partial(join_bucket, folder))
    return [name for name, _ in joined], sum(unheld for _, unheld in joined)


def scatter_keys(count: int, item: pa.Table | Labelled) -> Iterator[tuple[int, pa.Table]]:
    table = item if isinstance(item, pa.Table) else links_of(*item)
    identities = (table["key"].to_numpy() >> SPELLING_BITS).astype(np.uint32)
    buckets = (identities % count).astype(np.int32)
    if "source" in table.column_names:
        buckets[table["source"].to_numpy() < 0] = -1
    return by_key(table, buckets)


def links_of(part: str, pages: Array) -> pa.Table:
    """A part's links and embeds. Those of a capture that doesn't count have the source -1."""
    table = read_table(part, ["own", "links", "link_texts", "anchors"])
    (own, _), (keys, counts) = unpacked(table["own"]), unpacked(table["links"])
    is_inner = keys["site"] == np.repeat(own["site"] | MAY_BE_PAGE, counts)
    first_embeds = np.cumsum(counts) - counts + table["anchors"].to_numpy()
    is_link = np.arange(len(keys)) < np.repeat(first_embeds, counts)
    roles = np.where(is_link, np.int8(LINK) + is_inner, np.int8(EMBED))
    texts = pc.list_flatten(table["link_texts"])
    columns = [keys["key"], spellings_of(keys), np.repeat(pages, counts), roles, texts]
    return pa.table(columns, schema=LINKS)


def join_bucket(folder: str, bucket: int, tables: list[pa.Table]) -> tuple[str, int]:
    """Write a bucket's edges and their texts, its problems' holders, and who links out of reach."""
    directory, links = (
        pa.concat_tables([schema.empty_table(), *(t for t in tables if t.schema == schema)])
        for schema in (DIRECTORY, LINKS)
    )
    sources, roles = links["source"].to_numpy(), links["role"].to_numpy()
    rows = places(links["spelling"], directory["spelling"])
    targets = np.where(roles == EMBED, -1, pages_of(directory, links, rows))
    is_edge = (targets >= 0) & (targets != sources)
    is_unheld = looked_up(directory["is_unheld"], rows, True)
    is_unreached = is_unheld | looked_up(directory["is_unread"], rows, False)
    is_unreached &= (roles == INNER_LINK) & (targets < 0)

    name = storage.join(folder, str(bucket))
    write_table(f"{name}.edges", pa.table({"source": sources[is_edge], "target": targets[is_edge]}))
    write_table(f"{name}.texts", counted([texts_of(sources, targets, links["text"])]))
    write_table(f"{name}.holdings", holdings_of(links, looked_up(directory["problem"], rows, -1)))
    write_table(f"{name}.unreached", pa.table({"source": distinct(sources[is_unreached])}))
    return name, len(distinct(links["spelling"].to_numpy()[is_unheld]))


def pages_of(directory: pa.Table, links: pa.Table, rows: Array) -> Array:
    """The page that each link leads to, or -1. A spelling with no row goes by its identity."""
    others, rows = np.flatnonzero(rows < 0), rows.copy()
    identities = directory["key"].to_numpy() >> SPELLING_BITS
    wanted = links["key"].to_numpy()[others] >> SPELLING_BITS
    rows[others] = places(pa.array(wanted), pa.array(identities))
    return looked_up(directory["page"], rows, -1)


def looked_up(column: pa.ChunkedArray, rows: Array, otherwise: int) -> Array:
    values = column.to_numpy()
    found: Array = np.append(values, values.dtype.type(otherwise))[rows]
    return found


def holdings_of(links: pa.Table, problems: Array) -> pa.Table:
    """Each problem and page that holds it, once, with the first text that the page gives it."""
    held = np.flatnonzero(problems >= 0)
    problems, sources = problems[held], links["source"].to_numpy()[held]
    texts, pairs = links["text"].take(held), packed(problems, sources)
    order = np.lexsort([pc.binary_length(texts).to_numpy() == 0, pairs])
    firsts = order[np.diff(pairs[order], prepend=-1) != 0]
    return pa.table({"problem": problems, "source": sources, "text": texts}).take(firsts)


def read_edges(bucket: str) -> Iterator[tuple[Array, Array]]:
    """Links between pages, some of them repeated."""
    table = read_table(f"{bucket}.edges")
    yield table["source"].to_numpy(), table["target"].to_numpy()


def read_holdings(bucket: str, columns: list[str] | None = None) -> pa.Table:
    """All the holders of a `problem`, which is a catalog entry, are in one bucket."""
    return read_table(f"{bucket}.holdings", columns)


def read_unreached(bucket: str) -> Array:
    """The pages that link to a page of their site which the archives lack."""
    pages: Array = read_table(f"{bucket}.unreached")["source"].to_numpy()
    return pages
