"""What the index must know of all pages at once: above all, which are copies of one another."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.build.catalog import Catalog, Labelled
from crawlrank.engines.interface import Engine
from crawlrank.files.arrays import Array
from crawlrank.files.tables import read_table
from crawlrank.graph.urlkey import SPELLING_BITS
from crawlrank.text.stems import language_for


@dataclass(frozen=True)
class Survey:
    originals: Array  # by page number: the page that stands for it and all its copies
    is_unlisted: Array  # by page number: whether it says noindex, and is obeyed
    mean_length: float
    languages: list[str]  # by which pages are stemmed


def survey_of(engine: Engine, catalog: Catalog, pages: Array, index_all: bool) -> Survey:
    """`pages` are catalog entries by falling rank."""
    parts = catalog.labelled(pages, np.arange(len(pages)))
    tables, languages = zip(*engine.map(read_facts, parts), strict=True)
    facts = pa.concat_tables(tables).sort_by("number")
    is_unlisted = facts["noindex"].to_numpy() & (not index_all)
    canonicals = pages_at(facts["canonical"].to_numpy(), catalog, pages)
    return Survey(
        originals_of(canonicals, facts["digest"].to_numpy(), is_unlisted),
        is_unlisted,
        pc.sum(facts["length"]).as_py() / len(pages),
        sorted(set().union(*languages)),
    )


def read_facts(item: Labelled) -> tuple[pa.Table, set[str]]:
    part, numbers = item
    table = read_table(part, ["canonical", "digest", "noindex", "length", "language"])
    table = table.append_column("number", [numbers]).filter(numbers >= 0)
    languages = set(map(language_for, table["language"].unique().to_pylist()))
    return table.drop_columns("language"), languages


def pages_at(keys: Array, catalog: Catalog, pages: Array) -> Array:
    """The number of the page that each URL key leads to, or -1."""
    known, wanted = catalog.keys >> SPELLING_BITS, keys >> SPELLING_BITS
    entries = known.searchsorted(wanted).clip(max=len(known) - 1)
    return np.where(known[entries] == wanted, catalog.labels(pages)[catalog.ends[entries]], -1)


def originals_of(canonicals: Array, digests: Array, is_unlisted: Array) -> Array:
    """Of each family of copies: the page of highest rank among those that name no other."""
    numbers = np.arange(count := len(canonicals))
    names_another = (canonicals >= 0) & (canonicals != numbers)
    order = np.argsort(digests)
    is_twin = digests[order][1:] == digests[order][:-1]
    ones = np.append(numbers[names_another], order[1:][is_twin])
    others = np.append(canonicals[names_another], order[:-1][is_twin])

    # Each page points at a better one of its family, and in the end at the best.
    claims = numbers + count * (names_another + 2 * is_unlisted)
    while (claims[ones] != claims[others]).any():
        best = np.minimum(claims[ones], claims[others])
        for heads in claims[ones] % count, claims[others] % count:
            np.minimum.at(claims, heads, best)
        while (claims != (further := claims[claims % count])).any():
            claims = further
    return np.array(claims % count, np.int32)
