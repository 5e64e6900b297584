"""Join a partition's features to its labels."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from crawlrank.country.features import COLUMNS, Features, Floats, features_of, stacked
from crawlrank.country.hosts import Part
from crawlrank.country.labels import Labels
from crawlrank.country.model import Model
from crawlrank.country.partitions import Partition, batches

# One training page in this many goes without its URL. Otherwise the TLD would explain most labels,
# the text would get little weight, and a bare HTML file would be judged badly.
URL_HIDDEN_EVERY = 4


@dataclass(frozen=True)
class Share:
    """A partition and its labels, whose rows count from the partition's first page."""

    partition: Partition
    labels: Labels


@dataclass(frozen=True)
class Examples:
    """Pages to learn from or to validate on."""

    features: Features
    column: NDArray[np.intp]  # of the true country, in the model's table
    weight: Floats


@dataclass(frozen=True)
class Parts:
    """What a worker holds of a partition. The test pages' labels aren't among it."""

    training: Examples
    validation: Examples
    test: Features


def shares(partitions: list[Partition], labels: Labels) -> Iterator[Share]:
    """Each partition with its own labels."""
    start = 0
    for partition in partitions:
        stop = start + sum(group.pages for group in partition)
        own = labels[slice(*np.searchsorted(labels.row, [start, stop]))]
        yield Share(partition, replace(own, row=own.row - start))
        start = stop


def labelled_pages(share: Share) -> Iterator[tuple[pa.RecordBatch, Labels]]:
    """A partition's labelled pages, a batch at a time."""
    start = 0
    for batch in batches(share.partition, COLUMNS):
        own = share.labels[slice(*np.searchsorted(share.labels.row, [start, start + len(batch)]))]
        yield batch.take(own.row - start), own
        start += len(batch)


def load(rule: Model, share: Share) -> Parts:
    """The features of a partition's labelled pages, by part."""
    features = stacked(
        [
            features_of(with_some_urls_hidden(pages, labels), rule.uses_url)
            for pages, labels in labelled_pages(share)
        ]
    )

    def examples(part: Part) -> Examples:
        labels, own = share.labels.of(part), features[share.labels.part == part]
        column = rule.column_of(labels.country)
        # A country that neither a training site nor the page's TLD names is beyond any weights.
        possible = (column < len(rule.countries)) | (labels.country == own.tld)
        return Examples(own, column, (labels.weight * possible).astype(np.float32))

    test = features[share.labels.part == Part.TEST]
    return Parts(examples(Part.TRAINING), examples(Part.VALIDATION), test)


def with_some_urls_hidden(pages: pa.RecordBatch, labels: Labels) -> pa.RecordBatch:
    """The pages, with some training pages' URLs blank."""
    drawn = np.array([zlib.crc32(url.encode()) for url in pages["url"].to_pylist()])
    hidden = (drawn % URL_HIDDEN_EVERY == 0) & (labels.part == Part.TRAINING)
    urls = pc.if_else(hidden, "", pages["url"])
    return pages.set_column(pages.schema.get_field_index("url"), "url", urls)
