"""Score guesses on the test sites. Every site counts once, however many pages it has."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import mean

import numpy as np

from crawlrank.country.features import Codes
from crawlrank.country.labels import Labels

ENOUGH_SITES = 30  # below this, an interval on accuracy is up to 35 points wide
Z_95 = 1.96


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
    macro_f1: float  # it has no interval: rare countries rule it, and resampling can't vary them
    pages_right: int


@dataclass(frozen=True)
class CountryResult:
    """How many sites are in a country, how many were guessed to be, and how many both."""

    country: str
    sites: float
    guessed: float
    right: float

    @property
    def f1(self) -> float:
        return 2 * self.right / (self.sites + self.guessed)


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
    """Accuracy, and the mean F1 of the countries that have a site."""
    right = guesses == test.country
    f1s = [result.f1 for result in country_results(test, guesses) if result.sites]
    return Score(wilson(float(test.weight @ right), test.sites), mean(f1s), int(right.sum()))


def gain(test: Labels, guesses: Codes, baseline: Codes) -> Estimate:
    """The difference in accuracy, with Agresti and Min's interval for paired shares.

    That adds two sites: half a site ahead, half a site behind, and one level. So a lead on only a
    site or two proves nothing.
    """
    ahead = (guesses == test.country).astype(float) - (baseline == test.country)
    by_site = np.bincount(test.site, test.weight * ahead)
    lead, sites = float(by_site.sum()), test.sites + 2
    reach = Z_95 * (float(by_site @ by_site) + 1 - lead**2 / sites) ** 0.5
    low, high = max((lead - reach) / sites, -1.0), min((lead + reach) / sites, 1.0)
    return Estimate(lead / test.sites, low, high)


def wilson(right: float, trials: float) -> Estimate:
    """A share with Wilson's interval, which stays open at 0% and 100%."""
    share = min(right / trials, 1.0)  # a sum of weights can be a rounding error over
    pull = Z_95**2 / trials
    centre = (share + pull / 2) / (1 + pull)
    reach = (pull * share * (1 - share) + pull**2 / 4) ** 0.5 / (1 + pull)
    return Estimate(share, max(centre - reach, 0.0), min(centre + reach, 1.0))


def country_results(test: Labels, guesses: Codes) -> list[CountryResult]:
    """The counts for each country that has a test site, or was guessed."""
    sites: defaultdict[str, float] = defaultdict(float)
    guessed: defaultdict[str, float] = defaultdict(float)
    pairs = confusion(test, guesses)
    for (truth, guess), number in pairs.items():
        sites[truth] += number
        guessed[guess] += number
    results = [
        CountryResult(country, sites[country], guessed[country], pairs.get((country, country), 0))
        for country in sorted({*sites, *guessed})
    ]
    return sorted(results, key=lambda result: -round(result.sites, 6))


def confusion(test: Labels, guesses: Codes) -> dict[tuple[str, str], float]:
    """The number of sites for each pair of true and guessed country that occurs."""
    pairs, pair = np.unique(np.strings.add(test.country, guesses), return_inverse=True)
    sites = np.bincount(pair, test.weight).tolist()
    return {(both[:2], both[2:]): n for both, n in zip(pairs.tolist(), sites, strict=True)}
