"""Find each country's most telling features. A hash can't be undone, so pages are read again."""

from collections import Counter
from functools import partial

import numpy as np
from numpy.typing import NDArray

from crawlrank.country.examples import Share, labelled_pages
from crawlrank.country.features import names_in
from crawlrank.country.hosts import Part
from crawlrank.country.model import Model
from crawlrank.engines.interface import Engine

FEATURES_A_COUNTRY = 12


def top_features(engine: Engine, shares: list[Share], model: Model) -> dict[str, list[str]]:
    """The names of the features with the greatest weights, for each country that has any."""
    heaviest = {
        country: buckets
        for column, country in enumerate(model.countries.tolist())
        if (buckets := heaviest_buckets(model, column))
    }
    if not heaviest:
        return {}
    wanted = np.concatenate(list(heaviest.values()))
    counts = sum(engine.map(partial(count_names, wanted, model.uses_url), shares), Counter())
    # Names can share a bucket. The commonest comes last, and so is the one that stays.
    name_of = {bucket: name for (bucket, name), _ in reversed(counts.most_common())}
    return {country: [name_of[b] for b in buckets] for country, buckets in heaviest.items()}


def heaviest_buckets(model: Model, column: int) -> list[int]:
    """The buckets that speak most for one country."""
    own = np.flatnonzero((model.columns == column) & (model.weights > 0))
    top = own[np.argsort(-model.weights[own], kind="stable")[:FEATURES_A_COUNTRY]]
    return list(model.buckets[model.rows[top]].tolist())


def count_names(wanted: NDArray[np.intp], uses_url: bool, share: Share) -> Counter[tuple[int, str]]:
    """How often each name that hashes to a wanted bucket is on a partition's training pages."""
    counts: Counter[tuple[int, str]] = Counter()
    for pages, labels in labelled_pages(share):
        counts += names_in(pages.filter(labels.part == Part.TRAINING), uses_url, wanted)
    return counts
