"""The model, and its file.

It is a softmax regression that starts from the TLD rule:

    P(country | page) ∝ start(country | page's TLD) * exp(sum of weight * value over features)

`start` gives TRUST to the country that the TLD names, and spreads the rest as the training sites
are spread. With no weights, the likeliest country is the TLD's, or else the commonest.
"""

import io
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import softmax

from crawlrank.country.features import BUCKETS, Codes, Features, Floats
from crawlrank.errors import Failure
from crawlrank.files import storage

# Raise it when the file changes, or the features: a weight is of use only in its own bucket.
VERSION = 1
VERSION_ENTRY = "crawlrank_country_model"
TRUST = 0.75


@dataclass(frozen=True)
class Model:
    """Weights for some pairs of feature and country; every other weight is 0."""

    countries: Codes  # those of the training sites, commonest first
    shares: NDArray[np.float64]  # of the training sites
    uses_url: bool
    buckets: NDArray[np.int32] = field(default_factory=lambda: np.empty(0, np.int32))
    rows: NDArray[np.int32] = field(default_factory=lambda: np.empty(0, np.int32))  # in buckets
    columns: NDArray[np.int16] = field(default_factory=lambda: np.empty(0, np.int16))  # countries
    weights: Floats = field(default_factory=lambda: np.empty(0, np.float32))

    def with_weights_for(self, pairs: NDArray[np.int64]) -> Model:
        """This model with a weight of 0 for each `bucket * len(countries) + column`."""
        buckets, rows = np.unique(pairs // len(self.countries), return_inverse=True)
        return replace(
            self,
            buckets=buckets.astype(np.int32),
            rows=rows.astype(np.int32),
            columns=(pairs % len(self.countries)).astype(np.int16),
            weights=np.zeros(len(pairs), np.float32),
        )

    @cached_property
    def table(self) -> Floats:
        """The weights by feature and country. The last row and column stand for any other."""
        table = np.zeros((len(self.buckets) + 1, len(self.countries) + 1), np.float32)
        table[self.rows, self.columns] = self.weights
        return table

    @cached_property
    def row_of_bucket(self) -> NDArray[np.int32]:
        """Each bucket's row in the table."""
        rows = np.full(BUCKETS, len(self.buckets), np.int32)
        rows[self.buckets] = np.arange(len(self.buckets))
        return rows

    def column_of(self, countries: Codes) -> NDArray[np.intp]:
        """Each country's column in the table."""
        order = np.argsort(self.countries)
        nearest = order.take(np.searchsorted(self.countries, countries, sorter=order), mode="clip")
        return np.where(self.countries[nearest] == countries, nearest, len(self.countries))

    def known(self, features: Features) -> Features:
        """The same features, numbered as the table's rows."""
        matrix = features.matrix
        entries = (matrix.data, self.row_of_bucket.take(matrix.indices, mode="wrap"), matrix.indptr)
        return replace(features, matrix=csr_array(entries, (matrix.shape[0], len(self.table))))

    def probabilities(self, known: Features) -> Floats:
        """A row for each page. The last column is the TLD's country, if training never saw it."""
        start = np.tile(np.append(self.shares, 0).astype(np.float32), (len(known.tld), 1))
        named = np.flatnonzero(known.tld != "")
        start[named, self.column_of(known.tld[named])] += TRUST / (1 - TRUST)
        with np.errstate(divide="ignore"):
            return np.asarray(softmax(known.matrix @ self.table + np.log(start), axis=1))

    def predict(self, features: Features) -> tuple[Codes, Floats]:
        """Each page's likeliest country, and its probability."""
        probabilities = self.probabilities(self.known(features))
        best = probabilities.argmax(axis=1)
        named = self.countries.take(best, mode="clip")
        return np.where(best < len(self.countries), named, features.tld), probabilities.max(axis=1)


def write_model(model: Model, file: BinaryIO) -> None:
    """Write the model as plain arrays in a zip file."""
    arrays = {name: getattr(model, name) for name in Model.__dataclass_fields__}
    arrays[VERSION_ENTRY] = VERSION
    np.savez_compressed(file, **arrays)


def read_model(location: str) -> Model:
    """The model in a file. Nothing in the file is run."""
    content = io.BytesIO(storage.read(location))
    try:
        with np.lib.npyio.NpzFile(content, allow_pickle=False) as arrays:
            if (version := int(arrays[VERSION_ENTRY])) != VERSION:
                raise Failure(
                    f"{location} is a model of version {version}, and this crawlrank reads "
                    f"version {VERSION}; upgrade crawlrank, or train the model again"
                )
            stored: dict[str, Any] = {name: arrays[name] for name in Model.__dataclass_fields__}
    except Failure:
        raise
    except Exception:  # damage can select any decompressor, and each has errors of its own
        raise Failure(
            f"{location} isn't a country model, or is damaged; "
            "make one with `crawlrank country train`"
        ) from None
    stored["uses_url"] = bool(stored["uses_url"])
    return Model(**stored)
