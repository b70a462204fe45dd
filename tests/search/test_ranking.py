import numpy as np
import pytest
from sklearn.feature_selection import f_classif

from eca_core.model import ranking
from eca_core.model.ranking import RANKINGS, anova, relief, stepwise
from tests.search.problems import blobs


def test_anova_orders_features_as_the_f_statistic_does():
    X, y = blobs()
    np.testing.assert_array_equal(np.argsort(anova(X, y)), np.argsort(f_classif(X, y)[0]))


def test_stepwise_takes_the_feature_that_lowers_wilks_lambda_most(monkeypatch):
    monkeypatch.setattr(ranking, "STEPWISE_RIDGE", 0)
    X, y = blobs()
    X = X @ np.random.default_rng(0).normal(size=(8, 8))
    within = X - np.array([X[y == c].mean(axis=0) for c in range(3)])[y]

    def wilks(columns):
        a, b = within[:, columns], (X - X.mean(axis=0))[:, columns]
        return np.linalg.det(a.T @ a) / np.linalg.det(b.T @ b)

    order = []
    while len(order) < 8:
        order.append(min(set(range(8)) - set(order), key=lambda j: wilks([*order, j])))
    assert np.argsort(-stepwise(X, y)).tolist() == order


def test_relief_finds_features_that_matter_only_together():
    X = np.random.default_rng(0).normal(size=(400, 40))
    y = (X[:, 5] * X[:, 30] > 0).astype(int)
    assert set(np.argsort(-relief(X, y))[:2]) == {5, 30}


@pytest.mark.parametrize("name", RANKINGS)
def test_a_constant_column_comes_last_and_units_do_not_matter(name):
    X, y = blobs()
    X[:, 1] = 0.1
    order = np.argsort(-RANKINGS[name](X, y))
    assert order[-1] == 1
    rescaled = X * np.geomspace(1e-8, 1e8, 8)
    np.testing.assert_array_equal(np.argsort(-RANKINGS[name](rescaled, y)), order)
