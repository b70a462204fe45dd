from functools import partial

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.manifold import smacof

from eca_plugins.transforms._pairwise import evaluate
from eca_plugins.transforms.stress import SPE, Sammon, _stress
from tests.transforms.probes import assert_is_the_gradient, unrolling


@pytest.fixture(scope="module")
def digits():
    return load_digits().data[:60]


def sammon_stress(X, embedding):
    targets = pdist(X)
    return np.sum((pdist(embedding) - targets) ** 2 / targets) / targets.sum()


def raw_stress(X, embedding):
    return np.sum((pdist(embedding) - pdist(X)) ** 2)


def test_the_gradient_of_the_stress():
    rng = np.random.default_rng(0)
    targets = squareform(rng.uniform(0.5, 2, 45))
    weights = squareform(rng.uniform(0.5, 2, 45))
    objective = partial(evaluate, partial(_stress, targets, weights))
    assert_is_the_gradient(objective, rng.normal(size=(10, 3)))


def test_sammon_reaches_a_minimum_of_its_own_stress(digits):
    X = digits[:30]
    embedding = Sammon(random_state=0).fit(X).embedding_
    polished = minimize(lambda flat: sammon_stress(X, flat.reshape(-1, 2)), embedding.ravel())
    assert sammon_stress(X, embedding) == pytest.approx(polished.fun, rel=2e-3)
    unweighted, _ = smacof(squareform(pdist(X)), init=embedding, n_init=1)
    assert sammon_stress(X, embedding) < 0.995 * sammon_stress(X, unweighted)


def test_global_spe_matches_smacof_in_unweighted_stress(digits):
    linear = PCA(5).fit_transform(digits)
    best, _ = smacof(squareform(pdist(digits)), n_components=5, init=linear, n_init=1)
    stress = raw_stress(digits, SPE(5, random_state=0).fit(digits).embedding_)
    assert stress < 1.05 * raw_stress(digits, best) < 0.6 * raw_stress(digits, linear)


def test_only_local_spe_unrolls_a_swiss_roll():
    local, whole = (SPE(local=flag, n_neighbors=8, random_state=0) for flag in (True, False))
    assert unrolling(local, rows=700) > 0.98 > 0.6 > unrolling(whole, rows=700)


def test_local_spe_repairs_the_distances_between_neighbors_that_scaling_loses(digits):
    targets = pdist(digits)
    nearest = targets < np.quantile(targets, 0.03)
    local, whole = (
        pdist(SPE(5, local=flag, n_neighbors=3, random_state=0).fit(digits).embedding_)
        for flag in (True, False)
    )
    assert np.abs(local - targets)[nearest].mean() < np.abs(whole - targets)[nearest].mean() / 2


@pytest.mark.parametrize("learner", [Sammon, SPE])
def test_unseen_rows_of_a_plane_keep_their_distances(learner):
    rng = np.random.default_rng(0)
    X = 50 * rng.uniform(size=(120, 2)) @ rng.normal(size=(2, 7))
    unseen = learner(random_state=0).fit(X[:90]).transform(X[90:])
    np.testing.assert_allclose(pdist(unseen), pdist(X[90:]), atol=0.01 * pdist(X).mean())


@pytest.mark.parametrize("count", [0, 2.5])
def test_a_bad_number_of_neighbors_is_refused_by_name(count, digits):
    with pytest.raises(ValueError, match="n_neighbors"):
        SPE(local=True, n_neighbors=count).fit(digits)
