"""What links call each page: the distinct texts of its in-links, and how many links have each."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.build.tally import last_places
from crawlrank.files.arrays import Array
from crawlrank.files.tables import by_key, packed, range_of, read_table
from crawlrank.text.fields import Field

SCHEMA = pa.schema(
    {"row": pa.int32(), "text": pa.string(), "field": pa.int8(), "count": pa.int32()}
)


def texts_of(sources: Array, targets: Array, texts: pa.ChunkedArray) -> pa.Table:
    """The texts of some links, by the page that each leads to. A target of -1 is no page."""
    fields = np.where(sources == targets, Field.OWN_LINK, Field.IN_LINK).astype(np.int8)
    table = pa.table([targets, texts, fields, np.ones(len(targets), np.int32)], schema=SCHEMA)
    is_kept = (targets >= 0) & (pc.binary_length(texts).to_numpy() > 0)
    return table.filter(is_kept)


def scatter_link_texts(
    numbers: Array, borders: list[int], bucket: str
) -> Iterator[tuple[int, pa.Table]]:
    """Send each text to its page's shard. `numbers` has the place of each of the join's pages."""
    table = read_table(f"{bucket}.texts")
    pages = numbers[table["row"].to_numpy()]
    shards = range_of(pages, borders)
    rows = pages - np.array(borders, np.int32)[shards]
    return by_key(table.set_column(0, "row", [rows]), shards)


def counted(tables: list[pa.Table]) -> pa.Table:
    """One row for each page, text and field, by rising page."""
    table = pa.concat_tables([SCHEMA.empty_table(), *tables]).combine_chunks()
    texts = table["text"].combine_chunks().dictionary_encode().indices.to_numpy()
    is_own = table["field"].to_numpy() == Field.OWN_LINK
    keys = packed(table["row"].to_numpy(), texts.astype(np.int64) << 1 | is_own)
    order = np.argsort(keys)
    lasts = last_places(keys[order])
    counts = np.diff(np.cumsum(table["count"].to_numpy()[order])[lasts], prepend=0)
    return table.take(order[lasts]).set_column(3, "count", [counts.astype(np.int32)])
