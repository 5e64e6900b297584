"""The inverted index of one shard's texts.

Python touches no single word of ASCII. The texts are cut at ASCII punctuation as one buffer, which
is where words.py cuts first too; only the distinct pieces with other characters go through it.
"""

import math
import uuid
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.corpus.index import PREFIX
from crawlrank.files.arrays import Array
from crawlrank.files.tables import distinct, even_borders, string_arrays
from crawlrank.text.words import PLAIN_ASCII, terms

ROOM_PER_BYTE = 8  # what cutting text into words takes


@dataclass(frozen=True)
class Batch:
    terms: pa.Array  # distinct, in no order
    counts: Array  # how many rows hold each term
    rows: Array  # those rows, term by term


def invert(
    table: pa.Table, stopwords: list[str], capacity: int
) -> tuple[pa.Array, tuple[Array, Array]]:
    """The sorted terms of some pages, and for each term the rows that hold it."""
    sizes = pc.binary_length(table["text"]).to_numpy() + 1
    borders = even_borders(sizes, math.ceil(sizes.sum() * ROOM_PER_BYTE / capacity))
    batches = [batch_of(table[start:stop], start) for start, stop in pairwise(borders)]
    merged = pa.concat_arrays([batch.terms for batch in batches]).dictionary_encode()

    is_stopword = pc.is_in(merged.dictionary, pa.array(stopwords, pa.large_string()))
    order = sorted_terms(merged.dictionary, is_stopword.to_numpy(zero_copy_only=False))
    numbers = np.empty(len(order), np.int64)
    numbers[order] = np.arange(len(order))
    rows, offsets = merged_rows(batches, numbers[merged.indices], len(order))
    kept = len(order) - is_stopword.true_count
    return merged.dictionary.take(order[:kept]), (rows[: offsets[kept]], offsets[: kept + 1])


def sorted_terms(vocabulary: pa.Array, is_stopword: Array) -> Array:
    """The terms' order, but with the stop words last."""
    order: Array = pc.sort_indices(vocabulary).to_numpy()
    return np.concatenate([order[~is_stopword[order]], order[is_stopword[order]]])


def merged_rows(batches: list[Batch], numbers: Array, count: int) -> tuple[Array, Array]:
    """Each term's rows, batch after batch. `numbers` has the batches' terms, end to end."""
    totals = np.bincount(numbers, np.concatenate([batch.counts for batch in batches]), count)
    offsets = np.append(0, np.cumsum(totals, dtype=np.int64))
    rows, free = np.empty(offsets[-1], np.int32), offsets.copy()
    for batch in batches:
        ours, numbers = np.split(numbers, [len(batch.terms)])
        rows[ranges(free[ours], batch.counts)] = batch.rows
        free[ours] += batch.counts
    return rows, offsets


def ranges(starts: Array, counts: Array) -> Array:
    """`counts[n]` numbers from `starts[n]` on, for each n, end to end."""
    numbers = np.repeat(starts - (np.cumsum(counts) - counts), counts)
    numbers += np.arange(len(numbers))
    return numbers


def batch_of(table: pa.Table, first_row: int) -> Batch:
    texts = pc.binary_join_element_wise("", table["title"], table["text"], "", " ")
    vocabulary, places, rows = cut(texts)
    places, rows = distinct_pairs(places, rows)
    if not pc.all(pc.string_is_ascii(vocabulary), min_count=0).as_py():
        vocabulary, places, rows = as_terms(vocabulary, places, rows)
    return Batch(vocabulary, np.bincount(places, minlength=len(vocabulary)), rows + first_row)


def distinct_pairs(places: Array, rows: Array) -> tuple[Array, Array]:
    """Each pair once, by place and then row. Most batches fit 32 bits, which sort twice as fast."""
    bits = int(rows.max(initial=0)).bit_length()
    fits = int(places.max(initial=0)).bit_length() + bits <= 32
    pairs: Array = places.astype(np.uint32 if fits else np.uint64)
    pairs <<= bits
    pairs |= rows.view(np.uint32)
    pairs = distinct(pairs)
    return (pairs >> bits).astype(np.int32), (pairs & ((1 << bits) - 1)).astype(np.int32)


def cut(texts: pa.ChunkedArray) -> tuple[pa.Array, Array, Array]:
    """Cut texts, which start and end in a space, at ASCII punctuation.

    Return the distinct pieces, and for every piece its place among those and its row.
    """
    data, offsets = string_arrays(texts)
    plain = data.tobytes().translate(PLAIN_ASCII)
    is_space = np.frombuffer(plain, np.uint8) == ord(" ")
    edges = np.flatnonzero(np.diff(is_space, prepend=True))
    count = len(edges) // 2
    # Pieces and gaps alternate. Marking the gaps as nulls saves copying the pieces out.
    buffers = [b"\x55" * (count // 4 + 1), np.append(edges, len(plain)), plain]
    strings = pa.Array.from_buffers(pa.large_string(), 2 * count, list(map(pa.py_buffer, buffers)))
    encoded = strings.dictionary_encode()
    places = np.frombuffer(encoded.indices.buffers()[1], np.int32, 2 * count)[::2]
    counts = np.diff(np.searchsorted(edges, offsets)) // 2
    return encoded.dictionary, places, np.repeat(np.arange(len(texts), dtype=np.int32), counts)


def as_terms(pieces: pa.Array, places: Array, rows: Array) -> tuple[pa.Array, Array, Array]:
    """The same pairs of a place and a row, with each piece that isn't ASCII cut into its terms."""
    is_ascii = pc.string_is_ascii(pieces).to_numpy(zero_copy_only=False)
    found, borders = terms_of_each(pieces.filter(~is_ascii).to_pylist())
    encoded = pa.concat_arrays([pieces.filter(is_ascii), found]).dictionary_encode()

    # Each piece stands for `counts` of those strings, from `firsts` on.
    counts, firsts = np.ones(len(pieces), np.int64), np.cumsum(is_ascii) - 1
    counts[~is_ascii] = np.diff(borders)
    firsts[~is_ascii] = is_ascii.sum() + borders[:-1]
    counts, firsts = counts[places], firsts[places]
    places = encoded.indices.to_numpy()[ranges(firsts, counts)]
    return encoded.dictionary, *distinct_pairs(places, np.repeat(rows, counts))


def terms_of_each(pieces: list[str]) -> tuple[pa.Array, Array]:
    """The pieces' terms end to end, and the borders between them. One call beats many."""
    fence = uuid.uuid4().hex  # a word that no page has
    found = pa.array(terms(f" {fence} ".join(["", *pieces, ""])), pa.large_string())
    is_fence = pc.equal(found, fence).to_numpy(zero_copy_only=False)
    return found.filter(~is_fence), np.flatnonzero(is_fence) - np.arange(len(pieces) + 1)


def prefixes_of(vocabulary: pa.Array) -> Array:
    """Each term's first bytes, padded with zeros, as a number that sorts as the term does."""
    data, offsets = string_arrays(vocabulary)
    padded = np.append(data, np.zeros(PREFIX, np.uint8))
    heads = np.lib.stride_tricks.sliding_window_view(padded, PREFIX)[offsets[:-1]]
    heads[np.arange(PREFIX) >= np.diff(offsets)[:, None]] = 0
    return heads.view(">u8").ravel().astype(np.uint64)
