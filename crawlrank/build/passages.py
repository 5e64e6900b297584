"""A batch of pages as *passages*: their titles, their runs, and the texts of links to them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.build.tokens import Cut, cut
from crawlrank.corpus import weights
from crawlrank.files.arrays import Array
from crawlrank.files.tables import string_arrays
from crawlrank.text.fields import FIELD_BITS, Field

FIELD_WEIGHTS = np.array([weights.FIELD_WEIGHTS[field] for field in Field])
IS_RUNNING_TEXT = np.isin(list(Field), weights.RUNNING_TEXT)


@dataclass(frozen=True)
class Passages:
    """Each page's title and runs, page after page; then all the links' texts."""

    cut: Cut  # its borders are those of the passages
    rows: Array
    fields: Array
    weights: Array  # what a word in the passage counts for


def passages_of(pages: pa.Table, links: pa.Table, first_row: int, mean_length: float) -> Passages:
    own, own_offsets = string_arrays(spaced(pages["title"], pages["text"]))
    linked, link_offsets = string_arrays(spaced(links["text"]))
    lists = pages["runs"].combine_chunks()
    runs, counts = lists.flatten().to_numpy(), np.diff(lists.offsets)
    text_starts = own_offsets[:-1] + pc.binary_length(pages["title"]).to_numpy() + 2

    titles = np.cumsum(counts) - counts  # where they go among the runs
    starts = np.insert((runs >> FIELD_BITS) + text_starts.repeat(counts), titles, own_offsets[:-1])
    fields = np.insert(runs & (1 << FIELD_BITS) - 1, titles, Field.TITLE)
    rows = np.arange(len(pages)).repeat(counts + 1)
    lengths = weights.length_factors(pages["length"].to_numpy(), mean_length)
    factors = np.where(IS_RUNNING_TEXT[fields], lengths[rows], 1)

    fields = np.append(fields, links["field"])
    factors = np.append(factors, weights.repeat_factors(links["count"].to_numpy()))
    return Passages(
        cut(np.append(own, linked), np.append(starts, link_offsets + len(own))),
        np.append(rows + first_row, links["row"]),
        fields.astype(np.int8),
        FIELD_WEIGHTS[fields] * factors,
    )


def spaced(*columns: pa.ChunkedArray) -> pa.ChunkedArray:
    """Each row's strings, with a space between and around them."""
    return pc.binary_join_element_wise("", *columns, "", " ")
