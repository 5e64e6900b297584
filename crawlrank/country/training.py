"""Train a model on a corpus: label, split, fit, and only then look at the test sites."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from crawlrank.country.evaluation import Evaluation, evaluate
from crawlrank.country.examples import Parts, Share, load, shares
from crawlrank.country.features import Codes
from crawlrank.country.fitting import Fit, fit
from crawlrank.country.geoip import LeftOut
from crawlrank.country.hosts import Part
from crawlrank.country.labels import Labels, label, survey
from crawlrank.country.model import Model
from crawlrank.country.partitions import Partition
from crawlrank.engines.interface import Engine
from crawlrank.errors import Failure
from crawlrank.files import progress


@dataclass(frozen=True)
class Outcome:
    """A model, and all that there is to tell about it."""

    labels: Labels
    left_out: Counter[str]
    shares: list[Share]
    fit: Fit
    evaluation: Evaluation | None  # None if no site fell to the test part


def train(
    engine: Engine,
    partitions: list[Partition],
    country_of: Callable[[str | None], str],
    uses_url: bool,
) -> Outcome:
    """Fit a model to the training sites, and judge it on the test sites."""
    with progress.step("labelling"):
        labels, left_out = label(engine.map(survey, partitions), country_of)
    check_trainable(labels, left_out)
    rule = tld_rule(labels.of(Part.TRAINING), uses_url)
    shared_out = list(shares(partitions, labels))
    with progress.step("reading features"), engine.hold(partial(load, rule), shared_out) as held:
        fitted = fit(held.map, rule, labels.of(Part.VALIDATION).sites)
        guesses = np.concatenate(held.map(guess, fitted.model))
    test = labels.of(Part.TEST)
    evaluation = evaluate(test, guesses, commonest=rule.countries[0]) if test else None
    return Outcome(labels, left_out, shared_out, fitted, evaluation)


def check_trainable(labels: Labels, left_out: Counter[str]) -> None:
    """Fail unless there is a training site."""
    if not labels:
        raise Failure(
            f"no page has a country ({reasons(left_out)}); train on WARC files that record public "
            "addresses, such as Common Crawl's, with an MMDB file of countries"
        )
    if not labels.of(Part.TRAINING):
        raise Failure(
            f"too few sites: the corpus has {labels.sites} with a country, and none of them falls "
            "in the training part; train on pages from hundreds of domains or more"
        )


def reasons(left_out: Counter[str]) -> str:
    """How many pages are left out for each reason, in words."""
    return ", ".join(f"{reason}: {left_out[reason]:,}" for reason in LeftOut)


def tld_rule(training: Labels, uses_url: bool) -> Model:
    """The model with no weights."""
    sites = training.sites_by_country()
    counts = np.array(list(sites.values()))
    return Model(np.array(list(sites), "U2"), counts / counts.sum(), uses_url)


def guess(parts: Parts, model: Model) -> Codes:
    """The model's country for each of a partition's test pages."""
    return model.predict(parts.test)[0]
