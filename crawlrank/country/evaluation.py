"""Score guesses on the test sites. Every site counts once, however many pages it has."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from crawlrank.country.features import Codes
from crawlrank.country.labels import Labels

ENOUGH_SITES = 30  # below this, an interval on accuracy is up to 35 points wide
RESAMPLES = 1000
Z_95 = 1.96

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Estimate:
    """A share, with its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Score:
    """How well one way of guessing did."""

    accuracy: Estimate
    macro_f1: Estimate
    pages_right: int


@dataclass(frozen=True)
class CountryResult:
    """How the model did on one country. Precision is None if it was never guessed."""

    country: str
    sites: float
    precision: float | None
    recall: float
    f1: float


@dataclass(frozen=True)
class Evaluation:
    """The model beside its two baselines."""

    model: Score
    tld_rule: Score
    commonest: Score
    gain: Estimate  # in accuracy, of the model over the TLD rule
    countries: list[CountryResult]  # by falling number of sites
    confusion: dict[tuple[str, str], float]  # sites, by true and guessed country


def evaluate(test: Labels, guesses: Codes, commonest: str) -> Evaluation:
    """Score the model's guesses for the test pages, and the baselines' too."""
    by_tld = np.where(test.tld == "", commonest, test.tld)
    return Evaluation(
        model=score(test, guesses),
        tld_rule=score(test, by_tld),
        commonest=score(test, np.full(len(test), commonest)),
        gain=gain(test, guesses, by_tld),
        countries=country_results(test, guesses),
        confusion=confusion(test, guesses),
    )


def score(test: Labels, guesses: Codes) -> Score:
    """Accuracy with Wilson's interval, and macro-F1 with a bootstrap's."""
    by_site = tallies(test, guesses)
    sites = by_site.shape[1]
    right = guesses == test.country
    resampled = [macro_f1(by_site @ times) for times in resamples(sites)]
    return Score(
        accuracy=wilson(float(test.weight @ right) / sites, sites),
        macro_f1=percentiles(macro_f1(by_site.sum(axis=1)), resampled),
        pages_right=int(right.sum()),
    )


def gain(test: Labels, guesses: Codes, baseline: Codes) -> Estimate:
    """The difference in accuracy, with the interval of a bootstrap that pairs the sites."""
    ahead = (guesses == test.country).astype(float) - (baseline == test.country)
    by_site = np.bincount(site_numbers(test), test.weight * ahead)
    resampled = [float(np.mean(by_site * times)) for times in resamples(len(by_site))]
    return percentiles(float(by_site.mean()), resampled)


def site_numbers(test: Labels) -> NDArray[np.intp]:
    """Each page's site, numbered from 0 without gaps."""
    return np.unique(test.site, return_inverse=True)[1]


def tallies(test: Labels, guesses: Codes) -> csr_array:
    """A column for each site: its weight in each true country, guessed as each, and both."""
    countries, truth = np.unique(test.country, return_inverse=True)
    site = site_numbers(test)

    def tally(country: NDArray[np.intp], counts: NDArray[np.bool_]) -> csr_array:
        entries = (test.weight[counts], (country[counts], site[counts]))
        return csr_array(entries, shape=(len(countries), site.max() + 1))

    true = tally(truth, np.full(len(test), True))
    guessed = tally(np.searchsorted(countries, guesses), np.isin(guesses, countries))
    return vstack([true, guessed, tally(truth, guesses == test.country)])


def macro_f1(totals: Floats) -> float:
    """The mean F1 of the countries that have a site, from summed tallies."""
    true, guessed, right = totals.reshape(3, -1)
    present = true > 0
    return float(np.mean(2 * right[present] / (true + guessed)[present]))


def resamples(sites: int) -> Iterator[Floats]:
    """How much each site counts, for each resample. A site's pages aren't independent.

    This is the Bayesian bootstrap. The usual one would drop rare countries, and so raise macro-F1.
    """
    random = np.random.default_rng(0)
    for _ in range(RESAMPLES):
        yield sites * random.dirichlet(np.ones(sites))


def percentiles(value: float, resampled: list[float]) -> Estimate:
    """A value, with the middle 95% of its resampled values."""
    low, high = np.percentile(resampled, [2.5, 97.5]).tolist()
    return Estimate(value, min(low, value), max(high, value))


def wilson(share: float, trials: int) -> Estimate:
    """A share with Wilson's interval, which unlike a bootstrap's stays open at 0% and 100%."""
    share = min(share, 1.0)  # a sum of weights can be a rounding error over
    pull = Z_95**2 / trials
    centre = (share + pull / 2) / (1 + pull)
    reach = (pull * share * (1 - share) + pull**2 / 4) ** 0.5 / (1 + pull)
    return Estimate(share, max(centre - reach, 0.0), min(centre + reach, 1.0))


def country_results(test: Labels, guesses: Codes) -> list[CountryResult]:
    """Precision, recall and F1 for each country that has a test site."""
    totals = tallies(test, guesses).sum(axis=1).reshape(3, -1).tolist()
    results = [
        CountryResult(
            country,
            sites=true,
            precision=right / guessed if guessed else None,
            recall=right / true,
            f1=2 * right / (true + guessed),
        )
        for country, true, guessed, right in zip(
            np.unique(test.country).tolist(), *totals, strict=True
        )
    ]
    return sorted(results, key=lambda result: -round(result.sites, 6))


def confusion(test: Labels, guesses: Codes) -> dict[tuple[str, str], float]:
    """The number of sites for each pair of true and guessed country that occurs."""
    pairs, pair = np.unique(np.strings.add(test.country, guesses), return_inverse=True)
    sites = np.bincount(pair, test.weight).tolist()
    return {(both[:2], both[2:]): n for both, n in zip(pairs.tolist(), sites, strict=True)}
