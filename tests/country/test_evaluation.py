import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from crawlrank.country.evaluation import evaluate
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
        assert (score.accuracy.value, score.macro_f1.value) == pytest.approx((accuracy, f1))
        assert score.macro_f1.low < f1 < score.macro_f1.high
    assert found.gain.value == pytest.approx(
        found.model.accuracy.value - found.tld_rule.accuracy.value
    )

    order = [result.country for result in found.countries]
    expected = metrics.precision_recall_fscore_support(truth, guesses, labels=order, **weighted)
    ours = [(r.precision, r.recall, r.f1, r.sites) for r in found.countries]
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


def test_the_bootstrap_draws_whole_sites():
    def gain(pages_a_site):
        site = np.repeat(range(400), pages_a_site)
        test = labels(site, ["DE"] * len(site), [""] * len(site))
        found = evaluate(test, np.where(site % 2, "DE", "US"), "US").gain
        return found.low, found.high

    assert gain(1) == pytest.approx((0.5 - 0.049, 0.5 + 0.049), abs=0.006)
    assert gain(20) == pytest.approx(gain(1))


def test_rare_countries_do_not_push_the_interval_off_macro_f1():
    rare = [first + second for first in "AB" for second in "ABCDEFGHIJKLMNOPQRST"]
    test = labels(np.arange(240), ["US", "DE"] * 100 + rare, [""] * 240)
    found = evaluate(test, np.array(["US", "DE"] * 120), "US").model.macro_f1
    assert found.low < found.value < found.high
