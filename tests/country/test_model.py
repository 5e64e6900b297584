import io
import pickle
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

from crawlrank.country.examples import Examples, Parts
from crawlrank.country.features import BUCKETS, Features
from crawlrank.country.fitting import candidates, loss_and_gradient, merged
from crawlrank.country.model import VERSION_ENTRY, Model, read_model, write_model
from crawlrank.errors import Failure

RULE = Model(np.array(["US", "DE", "FR"]), np.array([0.9, 0.09, 0.01]), uses_url=True)


def parts(seed):
    """Thirty random pages with six features, and the same as a dense matrix."""
    rng = np.random.default_rng(seed)
    dense = (rng.random((30, 6)) * (rng.random((30, 6)) < 0.4)).astype("f4")
    matrix = csr_array(dense)
    matrix.resize((30, BUCKETS))
    features = Features(matrix, rng.choice(["", "DE", "NZ"], 30))
    pages = Examples(features, rng.integers(3, size=30), rng.random(30).astype("f4"))
    return Parts(pages, pages, features), dense


def weighted_model():
    model = RULE.with_weights_for(np.array([0, 2, 4, 9, 10, 15]))
    return replace(model, weights=np.array([1, -2, 0.5, 3, -1, 2], "f4"))


def test_without_weights_the_model_is_the_tld_rule():
    features = Features(csr_array((4, BUCKETS), dtype="f4"), np.array(["", "DE", "FR", "NZ"]))
    countries, probabilities = RULE.predict(features)
    assert countries.tolist() == ["US", "DE", "FR", "NZ"]
    assert probabilities == pytest.approx([0.9, 0.75 + 0.09 / 4, 0.75 + 0.01 / 4, 0.75])


def test_the_gradient_is_the_slope_of_the_loss():
    (pages, _), model = parts(0), weighted_model()

    def loss(step):
        return loss_and_gradient(pages, replace(model, weights=model.weights + step))[0].training

    slopes = [(loss(step) - loss(-step)) / 0.02 for step in np.eye(6, dtype="f4") / 100]
    assert loss_and_gradient(pages, model)[1] == pytest.approx(slopes, abs=1e-3)


def test_candidates_add_up_over_partitions():
    sites, squares = np.zeros((2, 6, 3))
    for pages, dense in map(parts, range(3)):
        by_country = np.eye(3)[pages.training.column] * pages.training.weight[:, None]
        sites += (dense > 0).T @ by_country
        squares += (dense**2).T @ by_country
    found = merged([candidates(parts(seed)[0], RULE) for seed in range(3)])
    assert found.pairs.tolist() == np.flatnonzero(sites).tolist()
    assert found.sites == pytest.approx(sites[sites > 0], rel=1e-5)
    assert found.curvature == pytest.approx(squares[sites > 0], rel=1e-5)


def saved(model):
    write_model(model, file := io.BytesIO())
    return file.getvalue()


def test_a_model_comes_back_from_its_file(tmp_path):
    model = replace(weighted_model(), uses_url=False)
    (tmp_path / "model").write_bytes(saved(model))
    np.testing.assert_equal(vars(read_model(str(tmp_path / "model"))), vars(model))


def test_a_newer_model_is_refused(tmp_path):
    np.savez(tmp_path / "new.npz", **{VERSION_ENTRY: 2})
    with pytest.raises(Failure, match=r"version 2.*upgrade crawlrank"):
        read_model(str(tmp_path / "new.npz"))


def test_a_pickle_is_never_loaded(tmp_path):
    np.savez(tmp_path / "inside.npz", **{VERSION_ENTRY: np.array(1, object)}, **vars(RULE))
    (tmp_path / "bare").write_bytes(pickle.dumps(RULE))
    for name in ("inside.npz", "bare"):
        with pytest.raises(Failure, match="isn't a country model"):
            read_model(str(tmp_path / name))


def test_a_damaged_file_is_refused_or_else_reads_the_same(tmp_path):
    whole, file = saved(weighted_model()), tmp_path / "model"
    for place in range(len(whole)):
        file.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        with suppress(Failure):
            assert saved(read_model(str(file))) == whole
