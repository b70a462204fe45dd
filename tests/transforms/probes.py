"""Measurements that the tests of the iterative learners share."""

import numpy as np
from scipy.optimize import approx_fprime
from scipy.stats import spearmanr
from sklearn.datasets import make_swiss_roll
from sklearn.linear_model import LinearRegression


def assert_is_the_gradient(objective, point):
    """The second result of `objective` is the finite-difference slope of its first."""
    slopes = approx_fprime(
        point.ravel(), lambda flat: objective(flat.reshape(point.shape))[0], 1e-7
    )
    np.testing.assert_allclose(objective(point)[1].ravel(), slopes, atol=1e-4 * abs(slopes).max())


def unrolling(learner, rows, seed=0):
    """How well unseen rows of a Swiss roll keep their order along it and across it, at worst.

    The embedding may be turned and stretched, which changes nothing that a learner optimises.
    """
    X, along = make_swiss_roll(rows + 300, random_state=seed)
    unseen = learner.fit(X[:rows]).transform(X[rows:])
    return min(
        spearmanr(LinearRegression().fit(unseen, truth).predict(unseen), truth).statistic
        for truth in (along[rows:], X[rows:, 1])
    )
