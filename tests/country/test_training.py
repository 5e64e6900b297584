"""What training learns, from WARC files through `crawlrank build`."""

from itertools import islice

import numpy as np
import pytest

from crawlrank.country import fitting
from crawlrank.country.geoip import open_geoip
from crawlrank.country.hosts import Part, part_of
from crawlrank.country.partitions import partitions
from crawlrank.country.prediction import predict_files, predictions
from crawlrank.country.summary import summary
from crawlrank.country.training import train
from crawlrank.engines.pool import Pool
from tests import warcs
from tests.benchmarks.peers import tfidf_svc
from tests.country import handbook
from tests.country.hosting import ADDRESSES, sites_in
from tests.country.world import built, made_up_sites, records


@pytest.fixture
def trained(tmp_path, geoip):
    def trained(pages, uses_url=True):
        corpus = built(tmp_path, pages)
        with open_geoip(str(geoip)) as country_of:
            return train(Pool(1), partitions(str(corpus)), country_of, uses_url)

    return trained


def guesses(model, folder, pages):
    file = warcs.write_warc(folder / "unseen.warc", pages)
    return [country for _, country, _ in predictions(Pool(1), model, [str(file)])]


@pytest.mark.parametrize("sites", [50, 150, 500])
def test_text_that_is_noise_leaves_the_tld_rule_alone(trained, sites):
    outcome = trained(records(made_up_sites(sites, telling=False)))
    assert outcome.evaluation.model == outcome.evaluation.tld_rule
    assert not len(outcome.fit.model.weights)


def test_more_sites_take_the_model_further_from_the_rule(trained, tmp_path):
    unseen = list(made_up_sites(1000, seed=1))
    truth = np.array([country for _, country, _ in unseen])

    def lead(sites):
        model = trained(records(made_up_sites(sites))).fit.model
        rule = [model.countries[0] if h.endswith(".com") else h[-2:].upper() for h, _, _ in unseen]
        return np.mean(truth == guesses(model, tmp_path, records(unseen))) - np.mean(truth == rule)

    assert 0 <= lead(30) < lead(300) < lead(3000)


def test_a_huge_site_does_not_drown_the_rest(trained, tmp_path):
    """Its 3,000 pages are in German, and hosted in Brazil."""
    huge = next(sites_in(Part.TRAINING))
    german = [text for _, country, text in made_up_sites(11_000, seed=2) if country == "DE"]
    pages = [
        warcs.page(f"http://shop{n % 50}.{huge}/{n}", text, ip=ADDRESSES["BR"])
        for n, text in enumerate(german[:3000])
    ]
    model = trained([*pages, *records(made_up_sites(600))]).fit.model
    unseen = [warcs.page(f"http://new{n}.com/", text) for n, text in enumerate(german[3000:3100])]
    assert guesses(model, tmp_path, unseen).count("DE") >= 95
    assert model.shares[model.countries == "BR"] < 0.003


def test_text_counts_even_where_every_training_site_has_its_countrys_tld(trained, tmp_path):
    sites = [(f"s{n}.{c.lower()}", c, text) for n, (_, c, text) in enumerate(made_up_sites(1500))]
    model = trained(records(sites)).fit.model
    unseen = list(made_up_sites(200, seed=3))
    for n, (_, _, text) in enumerate(unseen):
        (tmp_path / f"{n}.html").write_text(f"<p>{text}")
    found = predict_files(model, [str(tmp_path / f"{n}.html") for n in range(200)])
    assert sum(f[1] == u[1] for f, u in zip(found, unseen, strict=True)) >= 190


def test_a_sites_subdomains_stay_on_its_side(trained):
    sites = [f"firm{n}.co.uk" for n in range(60)]
    pages = [
        warcs.page(f"http://{sub}{site}/", "hello", ip=ADDRESSES["GB"])
        for site in sites
        for sub in ("", "www.", "a.b.")
    ]
    labels = trained(pages).labels
    for part in Part:
        expected = sum(part_of(site) == part for site in sites)
        assert (labels.of(part).sites, len(labels.of(part))) == (expected, 3 * expected)


def test_the_test_sites_text_decides_nothing(trained):
    sites = list(made_up_sites(300))
    other = [(h, c, "impressum" if part_of(h) == Part.TEST else text) for h, c, text in sites]
    one, two = (trained(records(world)).fit for world in (sites, other))
    assert one.chosen == two.chosen > 0
    assert one.model.buckets.tolist() == two.model.buckets.tolist()
    assert one.model.weights == pytest.approx(two.model.weights, abs=1e-3)


def test_the_number_of_weights_is_capped(trained, monkeypatch):
    monkeypatch.setattr(fitting, "MAX_WEIGHTS", 1000)
    outcome = trained(records(made_up_sites(600)))
    assert len(outcome.fit.model.weights) == 1000
    assert outcome.evaluation.model.accuracy.value > 0.95


def test_pages_with_nothing_on_them(trained):
    sites = islice(sites_in(Part.TRAINING), 3)
    outcome = trained(records((site, "DE", "") for site in sites), uses_url=False)
    assert outcome.fit.model.countries.tolist() == ["DE"]
    assert outcome.evaluation is None


def test_languages_of_the_handbook_as_a_proxy_for_countries(trained, manuals, tmp_path, geoip):
    outcome = trained(handbook.translated_pages(manuals))
    ours = outcome.evaluation.model.accuracy.value
    # C is the best of 1, 10 and 100 on the validation sites.
    peers = tfidf_svc.accuracy(str(tmp_path / "corpus"), str(geoip), C=10)
    print(summary(outcome), f"TF-IDF + LinearSVC: {peers:.1%}", sep="\n")
    assert ours >= max(0.95, peers)
