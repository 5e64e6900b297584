"""The index of one shard: its terms, their stems, its pages' names, and its words in order."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.build.draft import Column
from crawlrank.build.passages import Passages, passages_of
from crawlrank.build.tally import (
    MOST,
    ONE,
    OWN,
    Tally,
    counts_of,
    last_places,
    merged,
    tags_of,
    tally,
)
from crawlrank.build.tokens import Vocabulary, flags, in_order, prefixes_of, vocabulary_of
from crawlrank.corpus import weights
from crawlrank.corpus.spelling import letter_sets
from crawlrank.files.arrays import Array
from crawlrank.files.tables import even_borders, offsets_of, packed, ranges, string_arrays
from crawlrank.text.fields import Field
from crawlrank.text.stems import language_for, stems_of

ROOM_PER_BYTE = 16  # what cutting text into words takes
ROOM_PER_POSTING = 128  # and adding them up
SATURATION = weights.saturation((np.arange(2 * OWN) & MOST) / ONE).astype(np.float32)

# The most words that a passage can have and be a name for its page.
LONGEST_NAMES = np.zeros(len(Field), np.int32)
LONGEST_NAMES[[Field.TERM, Field.HEADING, Field.IN_LINK, Field.OWN_LINK]] = 8
LONGEST_NAMES[Field.TITLE] = 200

SPACE = pa.scalar(" ", pa.large_string())


@dataclass(frozen=True)
class Statistics:
    """What a shard's impacts need to know of the whole corpus."""

    pages: int
    mean_length: float


@dataclass(frozen=True)
class Batch:
    terms: Tally
    sequence: Array  # the pages' words in order
    sequence_sizes: Array  # of each title and each text
    names: pa.Array
    name_tags: Array


def index_of(
    pages: pa.Table, links: pa.Table, whole: Statistics, capacity: int
) -> dict[str, Column]:
    """The arrays of an index file. `links` are the texts of in-links, by rising row."""
    vocabulary, batches = read_batches(pages, links, whole.mean_length, capacity)
    factors = weights.rank_factors(pages["rank"].to_numpy(), whole.pages).astype(np.float32)
    sizes = np.concatenate([batch.sequence_sizes for batch in batches])
    sequence = np.concatenate([batch.sequence for batch in batches])
    names, numbers = in_order(pa.concat_arrays([b.names for b in batches]).dictionary_encode())
    named = tally(numbers, np.concatenate([batch.name_tags for batch in batches]))
    tallies = [batch.terms for batch in batches]
    del batches
    terms = merged(tallies, len(vocabulary.terms))
    stems, forms, stemmed = stemmed_terms(vocabulary, terms, pages["language"], capacity)
    return {
        **dictionary("", vocabulary.terms, own_terms(terms, vocabulary), factors),
        **dictionary("stems.", stems, stemmed, factors),
        **dictionary("names.", names, named, factors),
        "stems.forms": forms,
        "letters": letter_sets(*string_arrays(vocabulary.terms)),
        "sequence": (sequence, offsets_of(sizes)),
    }


def dictionary(name: str, terms: pa.Array, found: Tally, factors: Array) -> dict[str, Column]:
    impacts = np.empty(len(found.rows), np.uint8)
    for start in range(0, len(impacts), 1 << 16):  # in pieces that stay in the processor's cache
        piece = slice(start, start + (1 << 16))
        impacts[piece] = np.ceil(SATURATION[found.counts[piece]] * factors[found.rows[piece]])
    return {
        f"{name}terms": terms,
        f"{name}prefixes": prefixes_of(terms),
        f"{name}postings": (found.rows, found.offsets),
        f"{name}impacts": impacts,
    }


def read_batches(
    pages: pa.Table, links: pa.Table, mean_length: float, capacity: int
) -> tuple[Vocabulary, list[Batch]]:
    link_rows = links["row"].to_numpy()
    sizes = pc.binary_length(pages["text"]).to_numpy() + 1.0
    sizes += np.bincount(link_rows, pc.binary_length(links["text"]).to_numpy(), len(pages))
    borders = even_borders(sizes, math.ceil(sizes.sum() * ROOM_PER_BYTE / capacity))
    spans = zip(pairwise(borders), pairwise(link_rows.searchsorted(borders)), strict=True)
    waiting = [
        passages_of(pages[start:stop], links[first:end], start, mean_length)
        for (start, stop), (first, end) in spans
    ]
    pieces = pa.concat_arrays([passages.cut.pieces for passages in waiting]).dictionary_encode()
    vocabulary, numbers = vocabulary_of(pieces.dictionary), pieces.indices.to_numpy()
    is_number = flags(pc.ascii_is_decimal(vocabulary.terms))
    batches = []
    while waiting:
        passages = waiting.pop(0)
        ours, numbers = np.split(numbers, [len(passages.cut.pieces)])
        here = replace(vocabulary, firsts=vocabulary.firsts[ours], counts=vocabulary.counts[ours])
        batches.append(batch_of(passages, here, is_number))
    return vocabulary, batches


def batch_of(passages: Passages, vocabulary: Vocabulary, is_number: Array) -> Batch:
    terms, borders = vocabulary.terms_for(passages.cut.places, passages.cut.borders)
    fields, counts = passages.fields, counts_of(passages.weights)
    is_own = fields <= Field.TITLE
    counts[is_own] |= OWN
    tags = tags_of(passages.rows, counts)
    found = tally(terms, tags.repeat(np.diff(borders)))

    others = np.flatnonzero(~vocabulary.is_unit[terms])
    units, borders = np.delete(terms, others), borders - others.searchsorted(borders)
    titles = np.flatnonzero(fields == Field.TITLE)
    edges = np.append(
        np.column_stack([borders[titles], borders[titles + 1]]), borders[is_own.sum()]
    )

    starts, sizes = borders[:-1], np.diff(borders)
    named = np.flatnonzero((sizes > 0) & (sizes <= LONGEST_NAMES[fields]))
    starts, sizes = starts[named], sizes[named]
    numbered = np.flatnonzero(fields[named] != Field.TITLE)
    while len(numbered := numbered[is_number[units[starts[numbered]]] & (sizes[numbered] > 1)]):
        starts[numbered] += 1  # "5.4. Constraints" names the page about constraints
        sizes[numbered] -= 1
    words = vocabulary.terms.take(units[ranges(starts, sizes)])
    names = pc.binary_join(pa.LargeListArray.from_arrays(offsets_of(sizes), words), SPACE)
    return Batch(found, units[: edges[-1]], np.diff(edges), names, tags[named])


def own_terms(terms: Tally, vocabulary: Vocabulary) -> Tally:
    """Without the words that only links to a page have: a search by rank must not find those."""
    is_kept = (terms.counts >= OWN) | vocabulary.is_identifier.repeat(terms.sizes)
    sizes = terms.sizes - np.diff(np.flatnonzero(~is_kept).searchsorted(terms.offsets))
    return Tally(terms.terms, sizes, terms.rows[is_kept], terms.counts[is_kept])


def stemmed_terms(
    vocabulary: Vocabulary, terms: Tally, declared: pa.ChunkedArray, capacity: int
) -> tuple[pa.Array, tuple[Array, Array], Tally]:
    """The sorted stems, each as `STEM LANGUAGE`; the terms that each stands for; their tally."""
    keys, forms, starts, sizes = [], [], [], []
    parts = dict(by_language(terms, declared))
    done = 0
    for language, part in parts.items():
        words = np.flatnonzero(~vocabulary.is_identifier[part.terms])
        found, places = stems_of(vocabulary.terms.take(part.terms[words]).to_pylist(), language)
        suffix = pa.scalar(language, pa.large_string())
        keys.append(pc.binary_join_element_wise(pa.array(found, pa.large_string()), suffix, SPACE))
        words = words[places]
        forms.append(part.terms[words])
        starts.append(part.offsets[words] + done)
        sizes.append(part.sizes[words])
        done += len(part.rows)
    stems, numbers = in_order(pa.concat_arrays(keys).dictionary_encode())
    order = np.sort(packed(numbers, np.arange(len(numbers)))).astype(np.int32)
    numbers = numbers[order]
    form, start, size = (np.concatenate(arrays)[order] for arrays in (forms, starts, sizes))
    rows = joined([part.rows for part in parts.values()])
    counts = joined([part.counts for part in parts.values()])

    offsets = np.append(0, last_places(numbers) + 1)
    postings = np.diff(offsets_of(size)[offsets])
    borders = offsets[even_borders(postings, math.ceil(done * ROOM_PER_POSTING / capacity))]
    tallies = []
    for first, end in pairwise(borders):
        picked = ranges(start[first:end], size[first:end])
        tags = tags_of(rows[picked], counts[picked])
        tallies.append(tally(numbers[first:end].repeat(size[first:end]), tags))
    return stems, (form.astype(np.int32), offsets), merged(tallies, len(stems))


def by_language(terms: Tally, declared: pa.ChunkedArray) -> Iterator[tuple[str, Tally]]:
    """The tally of the pages of each language."""
    encoded = declared.fill_null("").combine_chunks().dictionary_encode()
    languages, codes = np.unique(
        list(map(language_for, encoded.dictionary.to_pylist())), return_inverse=True
    )
    if len(languages) == 1:
        yield str(languages[0]), terms
        return
    spoken = codes.astype(np.uint8)[encoded.indices.to_numpy()][terms.rows]
    holders = terms.terms.astype(np.int32).repeat(terms.sizes)
    for code, language in enumerate(languages.tolist()):
        places = np.flatnonzero(spoken == code)
        lasts = last_places(held := holders[places])
        sizes = np.diff(lasts, prepend=-1)
        yield language, Tally(held[lasts], sizes, terms.rows[places], terms.counts[places])


def joined(arrays: list[Array]) -> Array:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
