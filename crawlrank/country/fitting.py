"""Fit the model's weights: partitions compute their share of each sum, and L-BFGS steps."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from crawlrank.country.examples import Examples, Parts
from crawlrank.country.features import Floats
from crawlrank.country.model import Model
from crawlrank.files import progress

MAX_WEIGHTS = 200_000
PENALTY = 0.03  # times half the squared weights, against a loss summed over sites
FIRST_STEP = 50  # L-BFGS would try a length of 1, and spend three passes finding that too short
MAX_ITERATIONS = 100
PATIENCE = 3  # stop when this many iterations together ...
PROGRESS = 0.002  # ... have lowered the loss a site by less than this
ODDS = 100

# Runs function(parts, model) on every partition, and returns the results in order.
type MapPartitions = Callable[[Callable[[Parts, Model], Any], Model], list[Any]]


@dataclass(frozen=True)
class Candidates:
    """Pairs of feature and country that occur together, and so might get a weight."""

    pairs: NDArray[np.int64]  # bucket * number of countries + country, rising
    sites: Floats  # how many sites have the pair
    curvature: Floats  # about the loss's second derivative along the pair's weight

    def commonest(self) -> Candidates:
        """The MAX_WEIGHTS pairs that most sites have."""
        kept = np.sort(np.argsort(-self.sites, kind="stable")[:MAX_WEIGHTS])
        return Candidates(self.pairs[kept], self.sites[kept], self.curvature[kept])


@dataclass(frozen=True)
class Losses:
    """Log loss, summed over sites."""

    training: float
    validation: float


@dataclass(frozen=True)
class Fit:
    """A fitted model, and the way there."""

    model: Model
    losses: list[Losses]  # after each iteration; the first is the TLD rule's
    chosen: int  # the iteration that the model is from


def fit(map_partitions: MapPartitions, rule: Model, validation_sites: int) -> Fit:
    """Descend from the TLD rule, and keep the iteration that does best on the validation sites."""
    found = merged(map_partitions(candidates, rule)).commonest()
    if not len(found.pairs) or not validation_sites:
        return Fit(rule, [], 0)
    start = rule.with_weights_for(found.pairs)
    # L-BFGS works on weights / scale, which keeps the commonest features from ruling its steps.
    scale = FIRST_STEP / np.sqrt(1 + found.curvature.astype(float))
    tried: list[Losses] = []
    losses: list[Losses] = []
    best, chosen = rule, 0

    def objective(point: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        weights = point * scale
        shares = map_partitions(loss_and_gradient, replace(start, weights=weights.astype("f4")))
        training = sum(loss.training for loss, _ in shares)
        tried.append(Losses(training, sum(loss.validation for loss, _ in shares)))
        gradient = sum((share for _, share in shares), start=PENALTY * weights)
        return training + PENALTY / 2 * (weights @ weights), gradient * scale

    def after_iteration(point: NDArray[np.float64]) -> None:
        nonlocal best, chosen
        losses.append(tried[-1])
        advance()
        judged = [loss.validation for loss in (tried[0], *losses)]
        if judged[-1] < judged[chosen]:
            best, chosen = replace(start, weights=(point * scale).astype("f4")), len(losses)
        if has_stalled(judged, PROGRESS * validation_sites):
            raise StopIteration

    # BLAS threads would fight the workers for cores, and make rounding depend on their number.
    with threadpool_limits(1), progress.bar("fitting", "iterations") as advance:
        minimize(
            objective,
            np.zeros(len(scale)),
            jac=True,
            method="L-BFGS-B",
            callback=after_iteration,
            options={"maxiter": MAX_ITERATIONS},
        )
    losses.insert(0, tried[0])
    if not is_convincing(losses[0], losses[chosen]):
        return Fit(rule, losses, 0)
    return Fit(best, losses, chosen)


def is_convincing(rule: Losses, model: Losses) -> bool:
    """Whether the validation sites favour the model by more than luck often would.

    Their countries must be ODDS times as likely. A handful of sites can't show that much, so
    halving their loss will do too.
    """
    return rule.validation - model.validation >= min(math.log(ODDS), rule.validation / 2)


def has_stalled(losses: list[float], gain: float) -> bool:
    """Whether the last PATIENCE iterations have bettered the earlier ones by under `gain`."""
    return len(losses) > PATIENCE and min(losses[:-PATIENCE]) - min(losses) < gain


def candidates(parts: Parts, rule: Model) -> Candidates:
    """The commonest pairs of feature and country in one partition's training pages."""
    pages = parts.training
    countries, features = len(rule.countries), pages.features.matrix
    rows = np.arange(len(pages.weight), dtype=np.int32)
    by_country = csr_array((pages.weight, (pages.column, rows)), shape=(countries, len(rows)))

    def totals(values: Floats) -> Any:
        matrix = csr_array((values, features.indices, features.indptr), shape=features.shape)
        return (by_country @ matrix).tocsc().tocoo()

    sites, squares = totals(np.ones_like(features.data)), totals(features.data**2)
    pairs = sites.col.astype(np.int64) * countries + sites.row
    return Candidates(pairs, sites.data, squares.data).commonest()


def merged(shares: list[Candidates]) -> Candidates:
    """The sum of all partitions' candidates."""
    pairs, pair = np.unique(np.concatenate([share.pairs for share in shares]), return_inverse=True)
    sites = np.bincount(pair, np.concatenate([share.sites for share in shares]))
    curvature = np.bincount(pair, np.concatenate([share.curvature for share in shares]))
    return Candidates(pairs, sites.astype("f4"), curvature.astype("f4"))


def loss_and_gradient(parts: Parts, model: Model) -> tuple[Losses, Floats]:
    """One partition's share of the losses, and of the training loss's gradient."""
    pages, held_out = parts.training, parts.validation
    known = model.known(pages.features)
    errors = model.probabilities(known)
    losses = Losses(
        log_loss(errors, pages),
        log_loss(model.probabilities(model.known(held_out.features)), held_out),
    )
    errors[np.arange(len(errors)), pages.column] -= 1
    gradient = known.matrix.T @ (errors * pages.weight[:, None])
    return losses, gradient[model.rows, model.columns]


def log_loss(probabilities: Floats, pages: Examples) -> float:
    """The weighted sum of -log P(true country)."""
    of_truth = probabilities[np.arange(len(probabilities)), pages.column].astype(float)
    return float(-np.sum(pages.weight * np.log(np.maximum(of_truth, 1e-30))))
