"""Texts become numbers of terms.

Python touches no single word of a text. The texts are cut into *pieces* as one buffer, at the ASCII
punctuation that no word or identifier has. Only the distinct pieces that aren't plain ASCII words
go through words.py.
"""

import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.corpus.index import PREFIX
from crawlrank.files.arrays import Array
from crawlrank.files.tables import offsets_of, ranges, string_arrays
from crawlrank.text.words import (
    JOINERS,
    PLAIN_ASCII,
    UNSPACED,
    terms,
    with_inner_identifiers,
    words,
)

PIECE_BYTES = bytes(c if chr(c) in JOINERS else PLAIN_ASCII[c] for c in range(256))


@dataclass(frozen=True)
class Cut:
    """Some texts' pieces."""

    pieces: pa.Array  # distinct, in no order
    places: Array  # of each piece of the texts, among those
    borders: Array  # how many pieces start before each of the bytes that were asked about


@dataclass(frozen=True)
class Vocabulary:
    terms: pa.Array  # sorted
    is_identifier: Array  # by term
    is_unit: Array  # by term: whether a phrase is made of such, as it isn't of pairs of characters
    # Piece n stands for the `counts[n]` terms in `meanings` from `firsts[n]` on.
    meanings: Array
    firsts: Array
    counts: Array

    def terms_for(self, pieces: Array, borders: Array) -> tuple[Array, Array]:
        """The terms that pieces stand for, and where the borders between those pieces now lie."""
        counts = self.counts[pieces]
        ends = offsets_of(counts)
        return self.meanings[ranges(self.firsts[pieces], counts)], ends[borders]


def cut(data: Array, bytes_asked: Array) -> Cut:
    """Cut text that starts and ends in a space."""
    plain = data.tobytes().translate(PIECE_BYTES).replace(b". ", b"  ")
    is_space = np.frombuffer(plain, np.uint8) == ord(" ")
    edges = np.flatnonzero(np.diff(is_space, prepend=True))
    count = len(edges) // 2
    # Pieces and gaps alternate. Marking the gaps as nulls saves copying the pieces out.
    buffers = [b"\x55" * (count // 4 + 1), np.append(edges, len(plain)), plain]
    strings = pa.Array.from_buffers(pa.large_string(), 2 * count, list(map(pa.py_buffer, buffers)))
    encoded = strings.dictionary_encode()
    places = np.frombuffer(encoded.indices.buffers()[1], np.int32, 2 * count)[::2].copy()
    return Cut(encoded.dictionary, places, (edges.searchsorted(bytes_asked) + 1) // 2)


def vocabulary_of(pieces: pa.Array) -> Vocabulary:
    is_word, is_ascii = flags(pc.ascii_is_alnum(pieces)), flags(pc.string_is_ascii(pieces))
    may_be_identifier = flags(pc.match_substring_regex(pieces, f"[{re.escape(JOINERS)}]"))
    found, owners = zip(
        (pieces.filter(is_word), np.flatnonzero(is_word)),
        found_in_each(words, pieces, is_ascii & ~is_word),
        found_in_each(terms, pieces, ~is_ascii),
        found_in_each(with_inner_identifiers, pieces, may_be_identifier),
        strict=True,
    )
    vocabulary, numbers = in_order(pa.concat_arrays(found).dictionary_encode())
    owner = np.concatenate(owners)
    counts = np.bincount(owner, minlength=len(pieces)).astype(np.int32)
    is_identifier = np.zeros(len(vocabulary), bool)
    is_identifier[numbers[len(numbers) - len(found[-1]) :]] = True
    is_pair = flags(pc.match_substring_regex(vocabulary, f"^[{UNSPACED}]{{2}}"))
    meanings = numbers[np.argsort(owner, kind="stable")]
    firsts = np.cumsum(counts) - counts
    return Vocabulary(
        vocabulary, is_identifier, ~is_identifier & ~is_pair, meanings, firsts, counts
    )


def found_in_each(
    find: Callable[[str], list[str]], pieces: pa.Array, which: Array
) -> tuple[pa.Array, Array]:
    """What `find` gives for some pieces, end to end, and the piece of each. One call beats many."""
    word = secrets.token_hex(7)  # that no page has
    text = f" {word}_ ".join(pieces.filter(which).to_pylist())
    found = pa.array(find(text), pa.large_string())
    is_fence = flags(pc.starts_with(found, word))
    return found.filter(~is_fence), np.flatnonzero(which)[np.cumsum(is_fence)[~is_fence]]


def in_order(encoded: pa.DictionaryArray) -> tuple[pa.Array, Array]:
    """The distinct strings, sorted, and the place of each encoded one among them."""
    order = order_of(encoded.dictionary)
    numbers = np.empty(len(order), np.int32)
    numbers[order] = np.arange(len(order))
    return encoded.dictionary.take(order), numbers[encoded.indices.to_numpy()]


def order_of(strings: pa.Array) -> Array:
    """Sorting by the first bytes as numbers leaves few strings to compare."""
    prefixes = prefixes_of(strings)
    order = np.argsort(prefixes)
    is_tie = prefixes[order][1:] == prefixes[order][:-1]
    is_tied = np.insert(is_tie, len(is_tie), False) | np.insert(is_tie, 0, False)
    tied = order[is_tied[: len(order)]]
    order[is_tied[: len(order)]] = tied[pc.sort_indices(strings.take(tied)).to_numpy()]
    return order


def prefixes_of(strings: pa.Array) -> Array:
    """Each string's first bytes, padded with zeros, as a number that sorts as the string does."""
    data, offsets = string_arrays(strings)
    padded = np.append(data, np.zeros(PREFIX, np.uint8))
    heads = np.lib.stride_tricks.sliding_window_view(padded, PREFIX)[offsets[:-1]]
    heads[np.arange(PREFIX) >= np.diff(offsets)[:, None]] = 0
    return heads.view(">u8").ravel().astype(np.uint64)


def flags(booleans: pa.Array) -> Array:
    found: Array = booleans.to_numpy(zero_copy_only=False)
    return found
