import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from crawlrank.country.evaluation import evaluate, gain
from crawlrank.country.labels import Labels


def labels(site, country, tld):
    site = np.array(site)
    weight = 1 / np.bincount(site)[site]
    return Labels(np.arange(len(site)), site, site * 0, np.array(country), np.array(tld), weight)


def test_scores_are_scikit_learns():
    rng = np.random.default_rng(0)
    site, truth = rng.integers(80, size=400) * 3, rng.choice(["DE", "FR", "JP", "US"], 400)
    tld = rng.choice(["", "DE", "ZA"], 400)
    guesses = np.where(rng.random(400) < 0.6, truth, rng.choice(["AD", "DE", "US", "ZW"], 400))
    test = labels(site, truth, tld)
    found = evaluate(test, guesses, "US")

    weighted = {"sample_weight": test.weight}
    for score, guessed in [
        (found.model, guesses),
        (found.tld_rule, [country or "US" for country in tld]),
        (found.commonest, ["US"] * 400),
    ]:
        f1 = metrics.f1_score(truth, guessed, labels=np.unique(truth), average="macro", **weighted)
        accuracy = metrics.accuracy_score(truth, guessed, **weighted)
        assert (score.accuracy.value, score.macro_f1) == pytest.approx((accuracy, f1))
    assert found.gain.value == pytest.approx(
        found.model.accuracy.value - found.tld_rule.accuracy.value
    )

    order = [result.country for result in found.countries]
    assert order[-2:] == ["AD", "ZW"]  # guessed, but without a site
    expected = metrics.precision_recall_fscore_support(
        truth, guesses, labels=order, average=None, zero_division=0, **weighted
    )
    ours = [
        (r.right / (r.guessed or 1), r.right / (r.sites or 1), r.f1, r.sites)
        for r in found.countries
    ]
    assert np.array(ours) == pytest.approx(np.array(expected).T)
    matrix = [[found.confusion.get((true, guess), 0) for guess in order] for true in order]
    assert matrix == pytest.approx(
        metrics.confusion_matrix(truth, guesses, labels=order, **weighted)
    )


@pytest.mark.parametrize("right", [0, 31, 40])
def test_accuracy_has_wilsons_interval_over_sites_not_pages(right):
    site = np.repeat(range(40), 50)
    found = evaluate(
        labels(site, ["DE"] * 2000, [""] * 2000), np.where(site < right, "DE", "FR"), "US"
    )
    expected = binomtest(right, 40).proportion_ci(method="wilson")
    accuracy = found.model.accuracy
    assert (accuracy.low, accuracy.high) == pytest.approx(tuple(expected), abs=1e-4)


def test_the_gain_has_an_interval_over_sites_not_pages():
    def interval(pages_a_site):
        site = np.repeat(range(400), pages_a_site)
        test = labels(site, ["DE"] * len(site), [""] * len(site))
        found = evaluate(test, np.where(site % 2, "DE", "US"), "US").gain
        return found.low, found.high

    assert interval(1) == pytest.approx((0.5 - 0.049, 0.5 + 0.049), abs=0.006)
    assert interval(20) == pytest.approx(interval(1))


@pytest.mark.parametrize(
    ("sites", "ahead", "behind"), [(30, 0.03, 0.03), (30, 0.2, 0), (200, 0.02, 0.005)]
)
def test_the_gains_interval_holds_the_truth_19_times_in_20(sites, ahead, behind):
    rng, held = np.random.default_rng(0), 0
    test = labels(np.arange(sites), ["DE"] * sites, [""] * sites)
    for _ in range(1000):
        luck = rng.random(sites)
        ours, theirs = np.where(luck < ahead, "DE", "US"), np.where(luck > 1 - behind, "DE", "US")
        found = gain(test, ours, theirs)
        held += found.low <= ahead - behind <= found.high
    assert held >= 930


def test_a_lead_of_one_site_proves_nothing():
    test = labels(np.arange(30), ["DE"] * 30, [""] * 30)
    assert evaluate(test, np.array(["DE"] + ["US"] * 29), "US").gain.low < 0
