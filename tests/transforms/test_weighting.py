import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.feature_selection import f_classif, f_regression, r_regression
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

from eca_plugins.transforms import weighting
from eca_plugins.transforms.weighting import ARD, RFM, FisherWeighting

rng = np.random.default_rng(0)
X = rng.normal(size=(40, 5))
y = np.digitize(X[:, 3] + 0.5 * X[:, 1], [-0.5, 0.5])
TARGETS = np.eye(3)[y]


def test_fisher_weights_follow_the_f_statistic(monkeypatch):
    monkeypatch.setattr(weighting, "LEAST_WITHIN", 0)
    fitted = FisherWeighting(5, power=2).fit(X * [1, 10, 100, 0.1, 1], y)
    embedded = fitted.embedding_
    within = np.concatenate([embedded[y == c] - embedded[y == c].mean(axis=0) for c in range(3)])
    factors = within.std(axis=0) / f_classif(X, y)[0][fitted.columns_]
    np.testing.assert_allclose(factors, factors[0])


def test_the_slopes_are_the_kernel_machine_s_own():
    width = 2 * cdist(X, X).mean()
    kernel = np.exp(-cdist(X, X) / width)
    coefficients = np.linalg.solve(kernel + weighting.RFM_RIDGE * np.eye(40), TARGETS)

    def machine(rows):
        return np.exp(-cdist(rows, X) / width) @ coefficients

    slopes = [(machine(X + step) - machine(X - step)) / 2e-6 for step in 1e-6 * np.eye(5)]
    expected = np.square(slopes).sum(axis=(1, 2))
    np.testing.assert_allclose(weighting._squared_slopes(X, TARGETS), expected, rtol=1e-5)


def test_the_evidence_is_scikit_learn_s_and_has_the_right_gradient():
    logs = rng.normal(size=7) / 2
    lengths, (signal, noise) = np.sqrt(5) / np.exp(logs[:5]), np.exp(logs[5:])
    kernel = ConstantKernel(signal) * RBF(lengths) + WhiteKernel(noise)
    process = GaussianProcessRegressor(kernel, optimizer=None).fit(X, TARGETS)
    expected = -process.log_marginal_likelihood() / 3 - 20 * np.log(2 * np.pi)
    assert weighting._negative_evidence(logs, X, TARGETS, 0)[0] == pytest.approx(expected)

    numeric = approx_fprime(logs, lambda at: weighting._negative_evidence(at, X, TARGETS, 0.3)[0])
    gradient = weighting._negative_evidence(logs, X, TARGETS, 0.3)[1]
    np.testing.assert_allclose(gradient, numeric, atol=1e-4)


@pytest.mark.parametrize("learner", [RFM(n_rounds=2), ARD()])
def test_the_kernel_machines_find_features_that_matter_only_together(learner):
    rows = np.random.default_rng(1).normal(size=(200, 10))
    assert set(learner.fit(rows, rows[:, 2] * rows[:, 7] > 0).columns_) == {2, 7}


def test_fisher_weights_of_amounts_follow_the_f_statistic_of_a_straight_line(monkeypatch):
    monkeypatch.setattr(weighting, "LEAST_WITHIN", 0)
    amounts = 50 + X[:, 3] + 0.5 * X[:, 1]
    fitted = FisherWeighting(5, power=2, task="regression").fit(X, amounts)
    unexplained = 1 - r_regression(X, amounts) ** 2
    expected = (f_regression(X, amounts)[0] / np.sqrt(unexplained))[fitted.columns_]
    np.testing.assert_allclose(fitted.weights_ / fitted.weights_[0], expected / expected[0])


@pytest.mark.parametrize("learner", [RFM(n_rounds=2, task="regression"), ARD(task="regression")])
def test_the_kernel_machines_find_the_features_of_a_product_in_any_unit(learner):
    rows = np.random.default_rng(1).normal(size=(120, 8))
    weights = learner.fit(rows, rows[:, 2] * rows[:, 7]).weights_
    assert set(learner.columns_) == {2, 7}
    moved = learner.fit(rows, 1e-6 * rows[:, 2] * rows[:, 7] + 1).weights_
    np.testing.assert_allclose(moved, weights, rtol=1e-3)


@pytest.mark.parametrize("learner", [FisherWeighting(), RFM(), ARD()])
def test_float_labels_are_classes_unless_the_task_is_regression(learner):
    expected = learner.fit(X, y).weights_
    np.testing.assert_allclose(learner.fit(X, np.array([1.0, 2.0, 9.0])[y]).weights_, expected)
    with pytest.raises(ValueError, match="task must be one of"):
        clone(learner).set_params(task="ranking").fit(X, y)
