import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import entropy
from sklearn.manifold._utils import _binary_search_perplexity

from eca_core.numerics import conditional_affinities

X = np.random.default_rng(0).normal(size=(40, 3))
SQUARED = cdist(X, X, "sqeuclidean")


def test_affinities_agree_with_scikit_learn():
    expected = _binary_search_perplexity(SQUARED.astype(np.float32), 10, 0)
    np.testing.assert_allclose(conditional_affinities(SQUARED, 10), expected, atol=1e-4)


@pytest.mark.parametrize("scale", [1e-16, 1, 1e16])
@pytest.mark.parametrize("perplexity", [1, 1.5, 10, 38.9])
def test_every_row_reaches_the_perplexity(perplexity, scale):
    affinities = conditional_affinities(SQUARED * scale, perplexity)
    np.testing.assert_allclose(affinities.sum(axis=1), 1)
    np.testing.assert_allclose(np.exp(entropy(affinities, axis=1)), perplexity, rtol=1e-5)
    assert not affinities.diagonal().any()


def test_too_few_rows_share_evenly():
    np.testing.assert_allclose(conditional_affinities(SQUARED[:5, :5], 30), (1 - np.eye(5)) / 4)


def test_too_many_ties_share_evenly():
    groups = np.arange(10) % 2
    apart = groups[:, None] != groups
    np.testing.assert_allclose(conditional_affinities(1.0 * apart, 2), (~apart - np.eye(10)) / 4)


@pytest.mark.parametrize("perplexity", [0.5, np.nan])
def test_a_perplexity_below_one_is_refused(perplexity):
    with pytest.raises(ValueError, match="at least 1"):
        conditional_affinities(SQUARED, perplexity)
