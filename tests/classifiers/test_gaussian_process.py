"""The logistic Gaussian process, against scikit-learn's and against numerical gradients."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.special import expit
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import RBF

from eca_plugins._fitting import laplace
from eca_plugins._fitting.gaussian_process import negative_log_posterior
from eca_plugins.classifiers.gaussian_process import GaussianProcess
from eca_plugins.classifiers.svm import RBFSVM


@pytest.fixture
def exact(monkeypatch):
    monkeypatch.setattr(laplace, "TOLERANCE", 1e-9)


def stripes(rows, seed=0):
    """Only the first of eight features matters."""
    X = np.random.default_rng(seed).normal(size=(rows, 8))
    return X, np.sin(3 * X[:, 0]) > 0


def test_the_loss_is_scikit_learns_marginal_likelihood(exact):
    # Classes of one size have no intercept, as in scikit-learn.
    X, y = np.random.default_rng(0).normal(size=(30, 2)), np.arange(30) % 2
    oracle = GaussianProcessClassifier(laplace.AMPLITUDE * RBF(), optimizer=None).fit(X, y)
    loss = laplace.logistic_likelihood(RBF()(X), y)[0]
    assert loss == pytest.approx(-oracle.log_marginal_likelihood_value_)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_gradient_is_that_of_the_loss(exact, classes):
    rng = np.random.default_rng(1)
    groups = [(rng.normal(size=(25, 3)), rng.integers(classes, size=25))]
    loss = partial(
        negative_log_posterior, groups=groups, penalty=1, likelihood=laplace.logistic_likelihood
    )
    point = rng.normal(size=9)
    assert_allclose(loss(point)[1], approx_fprime(point, lambda at: loss(at)[0], 1e-5), atol=1e-3)


def test_finds_the_mode_for_a_rare_and_heavy_class(exact):
    X = np.random.default_rng(2).normal(size=(80, 2))
    members = (X[:, 0] > 1.5).astype(float)
    weights = 1 + 20 * members
    found = laplace.mode(50 * RBF()(X), members, weights)
    assert_allclose(found.duals, weights * (members - expit(found.odds)), atol=1e-6)


def test_ignores_features_that_do_not_matter():
    (X, y), new = stripes(150), stripes(300, seed=1)
    assert GaussianProcess().fit(X, y).score(*new) > 0.9
    assert RBFSVM().fit(X, y).score(*new) < 0.7
