"""Each regressor against scikit-learn, or against its defining equations."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn import ensemble, linear_model, neighbors, svm
from sklearn.cross_decomposition import PLSRegression
from sklearn.datasets import make_friedman1

from eca_plugins._fitting import libsvm
from eca_plugins.regressors.boosting import GradientBoostingRegressor
from eca_plugins.regressors.kernel import SVR, KernelRidgeRegressor
from eca_plugins.regressors.linear import ElasticNetRegressor, PLSRegressor, Ridge
from eca_plugins.regressors.local import LEAST_LOG_WEIGHT, KNNRegressor, LocalPLS
from eca_plugins.regressors.trees import ExtraTreesRegressor, RandomForestRegressor
from tests.regressors.data import TALL, shapes, spectra, table


def agree(model, oracle, X, y, new, **tolerances):
    assert_allclose(model.fit(X, y).predict(new), oracle.fit(X, y).predict(new), **tolerances)


@shapes
def test_ridge(shape):
    agree(Ridge(0.3), linear_model.Ridge(0.3 * shape[1]), *table(*shape))


def test_the_weakest_ridge_is_accurate_on_spectra():
    X, y, new = spectra()
    alpha = Ridge.space["alpha"].at(0)
    oracle = linear_model.Ridge(alpha * X.var(axis=0).sum(), solver="svd")
    agree(Ridge(alpha), oracle, X, y, new, atol=1e-5)


@pytest.mark.parametrize(("kernel", "power"), [("rbf", 2), ("laplacian", 1)])
def test_kernel_ridge_solves_the_bordered_system(kernel, power):
    X, y, new = table(*TALL)
    unit = np.mean(cdist(X, X) ** 2) ** 0.5

    def design(rows):
        return np.column_stack([np.exp(-2 * (cdist(rows, X) / unit) ** power), np.ones(len(rows))])

    system = np.vstack([design(X), np.append(np.ones(len(X)), 0)])
    system += np.diag(np.append(np.full(len(X), 0.2), 0))
    expected = design(new) @ np.linalg.solve(system, np.append(y, 0))
    assert_allclose(KernelRidgeRegressor(0.2, kernel, 2).fit(X, y).predict(new), expected)


@pytest.mark.parametrize("factors", [1, 6])
@pytest.mark.parametrize("data", [table(*TALL), spectra()], ids=["tall", "spectra"])
def test_pls(data, factors):
    agree(PLSRegressor(factors), PLSRegression(factors, scale=False), *data, atol=1e-8)


@shapes
@pytest.mark.parametrize(("alpha", "l1_ratio"), [(0.3, 0.9), (0.01, 0.5), (1e-3, 0.05)])
def test_elastic_net(shape, alpha, l1_ratio):
    X, y, new = table(*shape)
    y = (y - y.mean()) / y.std()
    strength = alpha * np.abs(y @ X).max() / len(X) / l1_ratio
    oracle = linear_model.ElasticNet(strength, l1_ratio=l1_ratio, tol=1e-12, max_iter=10**5)
    model = ElasticNetRegressor(alpha, l1_ratio)
    agree(model, oracle, X, y, new, atol=1e-7)
    assert (model.projection_.axes[:, 0] != 0).tolist() == (oracle.coef_ != 0).tolist()


@pytest.mark.parametrize("l1_ratio", [0.05, 0.95, 0.999])
def test_elastic_net_meets_the_conditions_of_optimality_on_spectra(l1_ratio):
    X, y, _ = spectra()
    X, y = (X - X.mean(axis=0)) / X.std(axis=0), (y - y.mean()) / y.std()
    model = ElasticNetRegressor(1e-4, l1_ratio).fit(X, y)
    l1, slopes = 1e-4 * np.abs(y @ X).max(), model.projection_.axes[:, 0]
    subgradient = (y - model.predict(X)) @ X / l1 - (1 / l1_ratio - 1) * slopes
    assert np.abs(subgradient).max() < 1 + 1e-4
    assert_allclose(subgradient[slopes != 0], np.sign(slopes[slopes != 0]), atol=1e-4)


def test_elastic_net_refuses_the_pure_lasso():
    with pytest.raises(ValueError, match=r"l1_ratio must be .* below 1"):
        ElasticNetRegressor(l1_ratio=1).fit(*table(*TALL)[:2])


@shapes
@pytest.mark.parametrize("most_precomputed", [0, 1000])
def test_svr(shape, most_precomputed, monkeypatch):
    monkeypatch.setattr(libsvm, "MAX_PRECOMPUTED_ROWS", most_precomputed)
    X, y, new = table(*shape)
    oracle = svm.SVR(C=3 * y.std(), gamma=1 / shape[1], epsilon=0.2 * y.std(), tol=1e-8)
    agree(SVR(3, gamma=2, epsilon=0.2), oracle, X, y, new, atol=0.02)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_knn(metric, weights):
    oracle = neighbors.KNeighborsRegressor(7, metric=metric, weights=weights)
    agree(KNNRegressor(7, metric, weights), oracle, *table(*TALL), rtol=1e-6)


def weighted_nipals(X, y, row, weights, factors):
    """The prediction of a weighted PLS model that is fitted by deflating the data."""
    mean, prediction = weights @ X, weights @ y
    X, y, row = X - mean, y - prediction, row - mean
    for _ in range(factors):
        direction = (weights * y) @ X
        scores, score = X @ direction, row @ direction
        projector = weights * scores / (weights @ scores**2)
        loading, response = projector @ X, projector @ y
        X, y, row = X - np.outer(scores, loading), y - scores * response, row - score * loading
        prediction += score * response
    return prediction


@shapes
@pytest.mark.parametrize("metric", ["euclidean", "pls"])
def test_local_pls_is_one_weighted_pls_model_for_each_row(shape, metric):
    X, y, new = table(*shape)
    distances = cdist(new, X)
    if metric == "pls":
        pls = PLSRegression(min(10, shape[1]), scale=False).fit(X, y)
        variances = pls.x_scores_.var(axis=0)
        distances = cdist(pls.transform(new), pls.x_scores_, "seuclidean", V=variances)
    logs = -distances / (0.7 * distances.std(axis=1, keepdims=True))
    weights = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), LEAST_LOG_WEIGHT))
    expected = [
        weighted_nipals(X, y, row, own / own.sum(), 4)
        for row, own in zip(new, weights, strict=True)
    ]
    assert_allclose(LocalPLS(4, 0.7, metric).fit(X, y).predict(new), expected, rtol=1e-6)


def test_local_pls_adds_no_factor_beyond_the_rank():
    X, y, new = table(30, 3)
    X, new = np.tile(X, 8), np.tile(new, 8)
    agree(LocalPLS(20), LocalPLS(3), X, y, new, rtol=1e-6)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (RandomForestRegressor, ensemble.RandomForestRegressor),
        (ExtraTreesRegressor, ensemble.ExtraTreesRegressor),
    ],
)
def test_forests_are_scikit_learns(ours, theirs):
    X, y, new = table(96, 11)
    # In large leaves, no two splits are so alike that rounding would choose between them.
    settings = {"max_features": 0.33, "min_samples_leaf": 8, "random_state": 0}
    agree(ours(8, **settings), theirs(8, **settings), X, y, new, rtol=1e-6)


def test_one_round_of_boosting_steps_towards_the_mean_of_each_leaf():
    X, y = np.repeat([[0.0], [1.0]], 10, axis=0), np.repeat([1.0, 5.0], 10)
    model = GradientBoostingRegressor(1, learning_rate=0.5, random_state=0).fit(X, y)
    assert_allclose(model.predict([[0], [1]]), 3 + 0.5 * np.array([-2, 2]) * 10 / 11, rtol=1e-6)


def test_boosting_is_as_accurate_as_scikit_learns_on_friedmans_problem():
    X, y = make_friedman1(600, noise=1, random_state=0)
    ours, theirs = (
        model(random_state=0).fit(X[:300], y[:300]).score(X[300:], y[300:])
        for model in (GradientBoostingRegressor, ensemble.GradientBoostingRegressor)
    )
    assert ours > theirs - 0.01
