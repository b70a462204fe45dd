from functools import partial

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist, squareform
from scipy.special import rel_entr, softmax
from sklearn import manifold
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.manifold._t_sne import _joint_probabilities, _kl_divergence
from sklearn.manifold._utils import _binary_search_perplexity

from eca_plugins.transforms._pairwise import evaluate
from eca_plugins.transforms.neighbor_embedding import SNE, TSNE, SymmetricSNE
from tests.transforms.probes import assert_is_the_gradient

PERPLEXITY = 10


@pytest.fixture(scope="module")
def digits():
    return PCA(20, svd_solver="full").fit_transform(load_digits().data[:100])


def squared(X):
    return squareform(pdist(X, "sqeuclidean"))


def conditional(X):
    return _binary_search_perplexity(squared(X).astype(np.float32), PERPLEXITY, 0)


def joint(X):
    return _joint_probabilities(squared(X), PERPLEXITY, 0)


def sne_cost(X, points):
    chances = softmax(-squared(points) - np.diag(np.full(len(X), np.inf)), axis=1)
    return rel_entr(conditional(X), chances).sum() / len(X)


def symmetric_cost(X, points):
    return rel_entr(2 * joint(X), softmax(-pdist(points, "sqeuclidean"))).sum()


def tsne_cost(X, points):
    return _kl_divergence(points.ravel(), joint(X), max(points.shape[1] - 1, 1), *points.shape)[0]


COSTS = {SNE: sne_cost, SymmetricSNE: symmetric_cost, TSNE: tsne_cost}


@pytest.mark.parametrize("dimension", [2, 5])
@pytest.mark.parametrize("learner", COSTS)
def test_the_loss_is_the_published_divergence_and_has_its_gradient(learner, dimension, digits):
    X = digits[:20]
    loss = learner(dimension, random_state=0).fit(X)._loss(conditional(X))
    here, there = np.random.default_rng(0).normal(size=(2, len(X), dimension))
    change = evaluate(loss, here)[0] - evaluate(loss, there)[0]
    assert change == pytest.approx(COSTS[learner](X, here) - COSTS[learner](X, there), abs=1e-5)
    assert_is_the_gradient(partial(evaluate, loss), here)


def test_each_learner_beats_the_others_at_its_own_cost(digits):
    embeddings = [
        learner(3, PERPLEXITY, random_state=0).fit(digits).embedding_ for learner in COSTS
    ]
    costs = [[cost(digits, points) for points in embeddings] for cost in COSTS.values()]
    assert np.argmin(costs, axis=1).tolist() == [0, 1, 2]


@pytest.mark.parametrize("dimension", [2, 10])
def test_tsne_gets_as_low_as_scikit_learn(dimension, digits):
    exact = manifold.TSNE(dimension, perplexity=PERPLEXITY, method="exact", random_state=0)
    ours = TSNE(dimension, PERPLEXITY, random_state=0).fit(digits).embedding_
    assert tsne_cost(digits, ours) < 1.1 * exact.fit(digits).kl_divergence_


def test_tsne_sees_only_the_leading_principal_components(digits):
    fitted = TSNE(pca_components=5, random_state=0).fit(digits)
    shifted = digits + 100 * (np.arange(digits.shape[1]) >= 5)
    np.testing.assert_allclose(fitted.transform(shifted), fitted.transform(digits), atol=1e-6)


@pytest.mark.parametrize("learner", COSTS)
def test_an_unseen_row_lands_by_the_row_that_it_resembles(learner, digits):
    fitted = learner(5, PERPLEXITY, random_state=0).fit(digits)
    unseen = fitted.transform(digits + np.random.default_rng(0).normal(0, 0.1, digits.shape))
    assert np.mean(cdist(unseen, fitted.embedding_).argmin(axis=1) == np.arange(len(digits))) > 0.9


def test_the_perplexity_is_limited_by_the_rows(digits):
    assert SNE(perplexity=100, random_state=0).fit(digits[:20]).perplexity_ == 10


@pytest.mark.parametrize("name", ["perplexity", "pca_components"])
def test_a_setting_of_zero_is_refused_by_name(name, digits):
    with pytest.raises(ValueError, match=name):
        TSNE(**{name: 0}).fit(digits)
