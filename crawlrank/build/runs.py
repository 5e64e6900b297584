"""Marked texts become plain texts and their *runs*: the stretches that stand in one field."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from crawlrank.files.arrays import Array, distinct
from crawlrank.files.tables import offsets_of, string_arrays, strings_from
from crawlrank.text.fields import CLOSING, FIELD_BITS, MARKED, Field

IS_LETTER = bytes(code > 127 or chr(code).isalnum() for code in range(256))


class Texts(NamedTuple):
    texts: pa.Array
    runs: pa.Array  # for each text: the byte at which each run starts, above the run's field
    lengths: Array  # the bytes of each text's words


def split_marks(marked: pa.ChunkedArray) -> Texts:
    data, offsets = string_arrays(marked)
    marks = np.flatnonzero(data == 0)
    is_kept = np.ones(len(data), bool)
    is_kept[marks] = is_kept[marks + 1] = False
    plain, offsets = data[is_kept], offsets - 2 * marks.searchsorted(offsets)

    # The text is cut into stretches where each text, block and mark begins.
    places, blocks = marks - 2 * np.arange(len(marks)), block_starts(plain)
    starts = distinct(np.concatenate([offsets, blocks, places]))
    fields = np.insert(fields_after(data[marks + 1]), 0, Field.BODY)
    fields = fields[places.searchsorted(starts[:-1], "right")]
    is_letter = np.frombuffer(plain.tobytes().translate(IS_LETTER), np.uint8)
    letters = np.add.reduceat(is_letter, starts[:-1], dtype=np.int32)
    firsts = starts.searchsorted(offsets)

    is_link, begins_block = fields == Field.LINK, np.zeros(len(starts), bool)
    begins_block[firsts] = begins_block[starts.searchsorted(blocks)] = True
    block = np.cumsum(begins_block[:-1])
    fields[is_link & (np.bincount(block, letters * ~is_link)[block] == 0)] = Field.MENU

    begins_run = np.diff(fields, prepend=-1, append=-1) != 0
    begins_run[firsts] = True
    runs = np.flatnonzero(begins_run[:-1])
    borders = runs.searchsorted(firsts)
    within = starts[runs] - offsets[:-1].repeat(np.diff(borders))
    return Texts(
        strings_from(plain, offsets).cast(pa.string()),
        pa.ListArray.from_arrays(borders, (within << FIELD_BITS | fields[runs]).astype(np.int32)),
        np.diff(offsets_of(letters)[firsts]),
    )


def block_starts(plain: Array) -> Array:
    """The places after each blank line."""
    is_break = plain == ord("\n")
    return np.flatnonzero(is_break[:-2] & is_break[1:-1] & ~is_break[2:]) + 2


def fields_after(codes: Array) -> Array:
    """The field that each mark leads into. Each text closes all that it opens."""
    fields = np.zeros(len(codes), np.int8)
    for field in MARKED:
        steps = (codes == field).view(np.int8) - (codes == field | CLOSING).view(np.int8)
        fields[np.cumsum(steps, dtype=np.int32) > 0] = field
    return fields
