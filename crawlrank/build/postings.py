"""The inverted index of one shard's texts.

Python touches no single word of ASCII. The texts are cut at ASCII punctuation as one buffer, which
is where words.py cuts first too; only the distinct pieces with other characters go through it.
"""

import math
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.arrays import Array
from crawlrank.index import PREFIX
from crawlrank.tables import distinct, even_borders, grouped, packed, string_arrays, strings_from
from crawlrank.words import PLAIN_ASCII, terms

BATCH_SIZE = 4 << 20  # bytes of text


def invert(table: pa.Table, stopwords: list[str]) -> tuple[pa.Array, tuple[Array, Array]]:
    """The sorted terms of some pages, and for each term the rows that hold it."""
    sizes = pc.binary_length(table["text"]).to_numpy() + 1
    borders = even_borders(sizes, math.ceil(sizes.sum() / BATCH_SIZE))
    batches = [occurrences(table[start:stop], start) for start, stop in pairwise(borders)]
    merged = pa.concat_arrays([vocabulary for vocabulary, _ in batches]).dictionary_encode()

    order = pc.sort_indices(merged.dictionary).to_numpy()
    is_stopword = pc.is_in(merged.dictionary, pa.array(stopwords, pa.large_string()))
    order = order[~is_stopword.to_numpy(zero_copy_only=False)[order]]
    numbers = np.full(len(merged.dictionary), -1)
    numbers[order] = np.arange(len(order))
    numbers = numbers[merged.indices]

    renumbered = []
    while batches:
        vocabulary, pairs = batches.pop(0)
        ours, numbers = numbers[: len(vocabulary)], numbers[len(vocabulary) :]
        pairs = packed(ours[pairs >> 32], pairs.astype(np.int32))
        renumbered.append(pairs[pairs >= 0])
    pairs = np.concatenate(renumbered)
    del renumbered
    return merged.dictionary.take(order), grouped(pairs, len(order))


def occurrences(table: pa.Table, first_row: int) -> tuple[pa.Array, Array]:
    """A vocabulary, with repeats, and the distinct pairs of a term's place in it and a row."""
    texts = pc.binary_join_element_wise("", table["title"], table["text"], "", " ")
    pieces, rows = cut(texts)
    encoded = pieces.dictionary_encode()
    pairs = distinct(packed(encoded.indices.to_numpy(), rows + first_row))

    is_ascii = pc.string_is_ascii(encoded.dictionary)
    rest = encoded.dictionary.filter(pc.invert(is_ascii)).to_pylist()
    if not rest:
        return encoded.dictionary, pairs
    found = pa.array(map(terms, rest), pa.list_(pa.large_string()))
    vocabulary = pa.concat_arrays([encoded.dictionary.filter(is_ascii), found.values])
    is_ascii = is_ascii.to_numpy(zero_copy_only=False)

    # Each piece stands for `counts` terms of the vocabulary, from `firsts` on.
    counts, firsts = np.ones(len(is_ascii), np.int64), np.cumsum(is_ascii) - 1
    counts[~is_ascii] = np.diff(found.offsets)
    firsts[~is_ascii] = is_ascii.sum() + found.offsets.to_numpy()[:-1]
    counts, firsts, rows = counts[pairs >> 32], firsts[pairs >> 32], pairs.astype(np.int32)
    places = np.repeat(firsts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
    encoded = vocabulary.dictionary_encode()
    pairs = packed(encoded.indices.to_numpy()[places], np.repeat(rows, counts))
    return encoded.dictionary, distinct(pairs)


def cut(texts: pa.ChunkedArray) -> tuple[pa.Array, Array]:
    """The pieces between ASCII punctuation, and each one's row. Texts start and end in a space."""
    data, offsets = string_arrays(texts)
    plain = data.tobytes().translate(PLAIN_ASCII)
    is_space = np.frombuffer(plain, np.uint8) == ord(" ")
    edges = np.flatnonzero(is_space[1:] != is_space[:-1])
    starts, ends = edges[::2], edges[1::2]
    pieces = strings_from(plain.translate(None, b" "), np.append(0, np.cumsum(ends - starts)))
    counts = np.diff(np.searchsorted(starts, offsets))
    return pieces, np.repeat(np.arange(len(texts), dtype=np.int32), counts)


def prefixes_of(vocabulary: pa.Array) -> Array:
    """Each term's first bytes, padded with zeros, as a number that sorts as the term does."""
    data, offsets = string_arrays(vocabulary)
    padded = np.append(data, np.zeros(PREFIX, np.uint8))
    heads = np.lib.stride_tricks.sliding_window_view(padded, PREFIX)[offsets[:-1]]
    heads[np.arange(PREFIX) >= np.diff(offsets)[:, None]] = 0
    return heads.view(">u8").ravel().astype(np.uint64)
