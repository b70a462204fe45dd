"""The Gaussian process, against scikit-learn's and against numerical gradients."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.stats import rankdata
from sklearn import gaussian_process
from sklearn.gaussian_process.kernels import ConstantKernel, Matern

from eca_plugins._fitting import gaussian_process as fitting
from eca_plugins.regressors.gaussian_process import GaussianProcessRegressor
from eca_plugins.regressors.kernel import KernelRidgeRegressor


def oracle(kernel, noise, offset=0):
    (smooth, rough), (first, second) = kernel.scales, kernel.variances
    total = first * Matern(3**0.5 / smooth, nu=1.5) + second * Matern(1 / rough, nu=0.5)
    return gaussian_process.GaussianProcessRegressor(
        total + ConstantKernel(offset) if offset else total, alpha=noise, optimizer=None
    )


def wave(rows, features, seed=0):
    """Only the first two features matter."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, features))
    return X, np.sin(3 * X[:, 0]) + X[:, 1] + 0.1 * rng.normal(size=rows)


@pytest.fixture
def groups():
    rng = np.random.default_rng(0)
    rows, amounts = rng.normal(size=(30, 3)), rng.normal(size=30)
    rows[1] = rows[0]
    return [(rows[:18], amounts[:18]), (rows[18:], amounts[18:])]


def test_the_loss_is_the_marginal_likelihood_up_to_a_constant(groups):
    sums = []
    for point in np.random.default_rng(1).normal(size=(3, 9)):
        process = oracle(*fitting.hyperparameters(point))
        evidence = sum(process.fit(*group).log_marginal_likelihood_value_ for group in groups)
        sums.append(fitting.negative_log_posterior(point, groups, 0)[0] + evidence)
    assert_allclose(sums, sums[0])


def test_the_gradient_is_that_of_the_loss(groups):
    point = np.random.default_rng(2).normal(size=9)
    slopes = approx_fprime(point, lambda at: fitting.negative_log_posterior(at, groups, 1.5)[0])
    assert_allclose(fitting.negative_log_posterior(point, groups, 1.5)[1], slopes, atol=1e-3)


def test_predicts_the_posterior_mean_on_features_and_ranks():
    X, y = wave(60, 3)
    model = GaussianProcessRegressor().fit(X, y)
    rows = np.hstack([X, rankdata(X, axis=0)])
    rows = (rows - rows.mean(axis=0)) / rows.std(axis=0)
    # A constant of large variance is a free intercept.
    process = oracle(model.model_.kernel, model.noise_, offset=1e6).fit(rows, y)
    shuffled = np.random.default_rng(0).random(X.shape).argsort(axis=0)
    expected = process.predict(np.take_along_axis(rows, np.tile(shuffled, 2), axis=0))
    assert_allclose(model.predict(np.take_along_axis(X, shuffled, axis=0)), expected, atol=1e-4)


def test_ignores_features_that_do_not_matter():
    (X, y), new = wave(150, 8), wave(200, 8, seed=1)
    assert GaussianProcessRegressor().fit(X, y).score(*new) > 0.95
    assert KernelRidgeRegressor().fit(X, y).score(*new) < 0.7


def test_a_column_that_was_constant_has_no_say():
    X, y = wave(40, 3)
    model = GaussianProcessRegressor().fit(X * [1, 1, 0], y)
    assert_allclose(model.predict(X * [1, 1, 1e3]), model.predict(X * [1, 1, 0]))


def test_a_long_table_lends_only_some_rows_to_the_length_scales(monkeypatch):
    monkeypatch.setattr(fitting, "GROUP_ROWS", 30)
    sizes, evidence = set(), fitting._negative_evidence
    monkeypatch.setattr(
        fitting, "_negative_evidence", lambda *given: sizes.add(len(given[2])) or evidence(*given)
    )
    model = GaussianProcessRegressor().fit(*wave(300, 4))
    assert sizes == {30}
    assert len(model.model_.rows) == 300
    assert model.score(*wave(200, 4, seed=1)) > 0.95
