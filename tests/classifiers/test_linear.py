import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn import linear_model
from sklearn.cross_decomposition import PLSRegression

from eca_plugins.classifiers.kernel_ridge import KernelRidge
from eca_plugins.classifiers.linear import PLSDA, LogisticRegression
from tests.classifiers.data import (
    TALL,
    behind_winner,
    indicator_gaps,
    log_odds,
    row_weights,
    shapes,
    table,
    weightings,
)


@shapes
@weightings
@pytest.mark.parametrize("C", [1e-3, 1, 30])
def test_logistic_regression_matches_scikit_learn(shape, class_weight, C):
    X, y, new = table(*shape, separation=0.5)
    oracle = linear_model.LogisticRegression(
        C=C, class_weight=class_weight, solver="newton-cholesky", tol=1e-10
    ).fit(X, y)
    model = LogisticRegression(C, class_weight).fit(X, y)
    assert_allclose(softmax(log_odds(model, new), axis=1), oracle.predict_proba(new), atol=0.01)


@shapes
@pytest.mark.parametrize("factors", [1, 3])
def test_pls_da_matches_scikit_learn(shape, factors):
    X, y, new = table(*shape)
    oracle = PLSRegression(factors, scale=False, tol=1e-20, max_iter=5000)
    expected = behind_winner(oracle.fit(X, np.eye(shape[2])[y]).predict(new))
    assert_allclose(indicator_gaps(PLSDA(factors).fit(X, y), new), expected, atol=1e-6)


@shapes
@weightings
def test_pls_da_with_every_factor_is_least_squares(shape, class_weight):
    X, y, new = table(*shape)
    X, new = np.hstack([X, X]), np.hstack([new, new])
    oracle = linear_model.LinearRegression()
    oracle.fit(X, np.eye(shape[2])[y], row_weights(class_weight, y))
    model = PLSDA(80, class_weight).fit(X, y)
    assert_allclose(indicator_gaps(model, new), behind_winner(oracle.predict(new)), atol=1e-6)


@shapes
@weightings
def test_linear_kernel_ridge_is_ridge_regression(shape, class_weight):
    X, y, new = table(*shape)
    oracle = linear_model.Ridge(0.3 * X.shape[1])
    oracle.fit(X, np.eye(shape[2])[y], row_weights(class_weight, y))
    model = KernelRidge(0.3, "linear", class_weight=class_weight).fit(X, y)
    assert_allclose(indicator_gaps(model, new), behind_winner(oracle.predict(new)), atol=1e-9)


@weightings
@pytest.mark.parametrize(("kernel", "power"), [("rbf", 2), ("laplacian", 1)])
def test_kernel_ridge_solves_the_bordered_system_of_suykens(class_weight, kernel, power):
    X, y, new = table(*TALL)
    unit = np.mean(cdist(X, X) ** 2) ** 0.5

    def design(rows):
        similarity = np.exp(-2.5 * (cdist(rows, X) / unit) ** power)
        return np.column_stack([similarity, np.ones(len(rows))])

    system = np.vstack([design(X), np.append(np.ones(len(X)), 0)])
    system += np.diag(np.append(0.2 / row_weights(class_weight, y), 0))
    solution = np.linalg.solve(system, np.vstack([np.eye(4)[y], np.zeros(4)]))
    model = KernelRidge(0.2, kernel, 2.5, class_weight).fit(X, y)
    assert_allclose(indicator_gaps(model, new), behind_winner(design(new) @ solution), atol=1e-8)
