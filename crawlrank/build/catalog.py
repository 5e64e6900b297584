"""Stage 2: which capture counts for each URL, which are the pages, and where each URL leads.

The caller holds a few numbers for each capture, and a sample of the URLs. A capture's *row* is its
place among all the parts' rows; an *entry* is a URL's place among the distinct spellings, in the
order of their URL keys.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.build.captures import Kind
from crawlrank.build.link_keys import spellings_of, unpacked
from crawlrank.corpus.layout import ENDLESS
from crawlrank.engines.interface import Engine
from crawlrank.files.arrays import Array
from crawlrank.files.tables import by_key, read_table
from crawlrank.graph.urlkey import SPELLING_BITS

NUMBERS = ["own", "target", "date", "kind", "checksum", "size"]
MAX_REDIRECTS = 20  # as in browsers
DAY = 24 * 60 * 60
URL_BYTES = 64  # of a usual one
SAMPLES_PER_RANGE = 500

# A part, and a number for each of its rows; -1 leaves the row out.
type Labelled = tuple[str, Array]


@dataclass(frozen=True)
class Catalog:
    parts: list[str]
    borders: Array  # part n has the rows from borders[n] up to borders[n + 1]
    # By entry:
    keys: Array
    spellings: Array
    rows: Array  # its latest capture
    kinds: Array
    sizes: Array
    speaks: Array  # whether it speaks for all the spellings of its identity
    ends: Array  # the entry that its identity leads to in the end, or -1
    stops: Array  # the last entry that its redirects come to, followed to the letter
    hops: Array  # how many redirects that takes, or ENDLESS
    in_url_order: Array  # all entries

    def labelled(self, entries: Array, labels: Array) -> list[Labelled]:
        """The parts that hold some of the entries, with their labels."""
        return labelled(self.parts, self.borders, self.rows[entries], labels)

    def pages(self) -> Array:
        """The entries that are pages, in URL order."""
        order = self.in_url_order
        return np.compress((self.speaks & (self.kinds == Kind.PAGE))[order], order)

    def labels(self, entries: Array) -> Array:
        """For each entry its place in `entries`, else -1; and a last -1, for the entry -1."""
        labels = np.full(len(self.keys) + 1, -1, np.int32)
        labels[entries] = np.arange(len(entries))
        return labels


def labelled(parts: list[str], borders: Array, rows: Array, labels: Array) -> list[Labelled]:
    by_row = np.full(borders[-1], -1, np.int32)
    by_row[rows] = labels
    pairs = zip(parts, np.split(by_row, borders[1:-1]), strict=True)
    return [(part, numbers) for part, numbers in pairs if numbers.max() >= 0]


def read_catalog(engine: Engine, parts: list[str], capacity: int) -> Catalog:
    range_size = capacity // URL_BYTES
    read = partial(read_numbers, math.ceil(range_size / SAMPLES_PER_RANGE))
    tables, samples = zip(*engine.map(read, parts), strict=True)
    borders = np.cumsum([0, *map(len, tables)])
    captures = pa.concat_tables(tables)
    (own, _), (targets, _) = unpacked(captures["own"]), unpacked(captures["target"])
    dates, kinds, checksums = (captures[name].to_numpy() for name in ("date", "kind", "checksum"))
    rows = rows_that_count(spellings_of(own), dates, kinds, checksums)
    rows = rows[np.argsort(own["key"][rows], kind="stable")]
    keys, spellings = own["key"][rows], spellings_of(own)[rows]
    kinds, targets = kinds[rows], targets[rows]
    stops, hops = chains_of(spellings, kinds, spellings_of(targets))
    aliases = np.flatnonzero(kinds == Kind.ALIAS)
    kinds[aliases] = Kind.REDIRECT  # for as long as links are followed

    identities, targets = keys >> SPELLING_BITS, targets["key"] >> SPELLING_BITS
    # A spelling that fails doesn't condemn the others, and one that redirects to another yields.
    standing = np.where((kinds == Kind.REDIRECT) & (targets == identities), -1, kinds)
    # One crawl may find a page under one spelling and none under another; a later crawl knows best.
    recency = np.where(standing > Kind.BROKEN, dates[rows] - DAY * (kinds != Kind.PAGE), -np.inf)
    speakers = last_of_each(identities, recency, standing, dates[rows], keys, spellings)
    speaks = np.zeros(len(keys), bool)
    speaks[speakers] = True
    ends = ends_of(identities, kinds, targets, speakers)
    kinds[aliases] = Kind.ALIAS

    items = labelled(parts, borders, rows, np.arange(len(rows)))
    sample = [url for urls in samples for url in urls]
    order = sorted_by_url(engine, items, sample, math.ceil(len(rows) / range_size))
    sizes = captures["size"].to_numpy()[rows]
    return Catalog(
        parts, borders, keys, spellings, rows, kinds, sizes, speaks, ends, stops, hops, order
    )


def read_numbers(sample_every: int, part: str) -> tuple[pa.Table, list[str]]:
    table = read_table(part, [*NUMBERS, "url"])
    return table.select(NUMBERS), table["url"][::sample_every].to_pylist()


def rows_that_count(spellings: Array, dates: Array, kinds: Array, checksums: Array) -> Array:
    """Each URL's latest capture that was answered. One without a body doesn't undo a page."""
    is_answered, is_read = kinds != Kind.UNREACHED, kinds != Kind.UNREAD
    rows = last_of_each(spellings, is_answered, dates, kinds, checksums)
    if is_read.all():
        return rows
    read = last_of_each(spellings, is_answered, is_read, dates, kinds, checksums)
    return np.where(kinds[read] == Kind.PAGE, read, rows)


def last_of_each(groups: Array, *merits: Array) -> Array:
    """For each group in rising order, the index of its greatest member; the first merit leads."""
    order = np.argsort(groups)
    is_last = np.append(groups[order][1:] != groups[order][:-1], True)
    contested = ~is_last | np.roll(~is_last, 1)  # most groups have one member, and need no sort
    rivals = order[contested]
    order[contested] = rivals[np.lexsort([by[rivals] for by in reversed((groups, *merits))])]
    return np.compress(is_last, order)


def ends_of(identities: Array, kinds: Array, targets: Array, speakers: Array) -> Array:
    """The entry at which each entry's redirects end; -1 if they leave the archives or never end."""
    known = identities[speakers]

    def speaker_for(wanted: Array) -> Array:
        places = np.searchsorted(known, wanted).clip(max=len(known) - 1)
        return np.where(known[places] == wanted, speakers[places], -1)

    ends = speaker_for(identities)
    moving = np.flatnonzero(kinds[ends] == Kind.REDIRECT)
    for _ in range(MAX_REDIRECTS):
        ends[moving] = speaker_for(targets[ends[moving]])
        moving = moving[(ends[moving] >= 0) & (kinds[ends[moving]] == Kind.REDIRECT)]
    ends[moving] = -1
    return ends


def chains_of(spellings: Array, kinds: Array, targets: Array) -> tuple[Array, Array]:
    """Where each entry's redirects stop, followed to the letter, and how many there are."""
    stops, hops = np.arange(len(kinds), dtype=np.int32), np.zeros(len(kinds), np.int8)
    moving, nexts = np.flatnonzero(kinds == Kind.REDIRECT), np.full(len(kinds), -1, np.int32)
    nexts[moving] = places(pa.array(targets[moving]), pa.array(spellings))
    for _ in range(MAX_REDIRECTS):
        hops[moving] += 1
        moving = moving[nexts[stops[moving]] >= 0]
        stops[moving] = nexts[stops[moving]]
        moving = moving[kinds[stops[moving]] == Kind.REDIRECT]
    hops[moving] = ENDLESS
    return stops, hops


def places(wanted: pa.Array, known: pa.Array) -> Array:
    """Where each wanted number stands among the known ones, or -1."""
    found: Array = pc.index_in(wanted, known).fill_null(-1).to_numpy()
    return found


def sorted_by_url(engine: Engine, items: list[Labelled], sample: list[str], ranges: int) -> Array:
    """The labels in the order of their URLs. Each task sorts one range of URLs."""
    step = math.ceil(len(sample) / ranges)
    cuts = sorted(sample)[step::step]
    return np.concatenate(engine.shuffle(partial(scatter_urls, cuts), items, labels_by_url))


def scatter_urls(cuts: list[str], item: Labelled) -> Iterator[tuple[int, pa.Table]]:
    part, labels = item
    table = read_table(part, ["url"]).append_column("label", [labels])
    ranges = np.zeros(len(table), np.int64)
    if cuts:
        ranges = np.searchsorted(np.array(cuts, object), table["url"].to_numpy())
    return by_key(table, np.where(labels < 0, -1, ranges))


def labels_by_url(_: int, tables: list[pa.Table]) -> Array:
    table = pa.concat_tables(tables).combine_chunks()
    labels: Array = table["label"].take(pc.sort_indices(table["url"])).to_numpy()
    return labels
