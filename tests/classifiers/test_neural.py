import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.special import softmax
from sklearn.datasets import make_circles
from sklearn.linear_model import LogisticRegression, Ridge

from eca_plugins.classifiers.neural import ELM, MLP, _loss
from tests.classifiers.data import (
    TALL,
    WIDE,
    behind_winner,
    indicator_gaps,
    log_odds,
    row_weights,
    table,
    weightings,
)


@pytest.mark.parametrize(("widths", "size"), [([4, 3], 15), ([4, 5, 2, 3], 46)])
def test_back_propagation_matches_finite_differences(widths, size):
    rng = np.random.default_rng(0)
    weights, point = rng.uniform(0.5, 2, 12), rng.normal(size=size)
    problem = widths, rng.normal(size=(4, 12)), np.tile(np.eye(3), 4) * weights, weights, 0.7
    numeric = approx_fprime(point, lambda at: _loss(at, *problem)[0])
    assert_allclose(_loss(point, *problem)[1], numeric, atol=1e-4)


@weightings
@pytest.mark.parametrize("shape", [TALL, WIDE])
def test_mlp_without_hidden_layers_is_logistic_regression(shape, class_weight):
    X, y, new = table(*shape)
    oracle = LogisticRegression(C=0.5, class_weight=class_weight, tol=1e-8).fit(X, y)
    model = MLP(0, alpha=2, class_weight=class_weight, random_state=0).fit(X, y)
    assert_allclose(softmax(log_odds(model, new), axis=1), oracle.predict_proba(new), atol=0.03)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("model", [MLP(1, 8), MLP(), MLP(3, 20), ELM()], ids=repr)
def test_hidden_units_separate_two_circles(model, seed):
    X, y = make_circles(400, noise=0.07, factor=0.4, random_state=0)
    assert model.set_params(random_state=seed).fit(X[:200], y[:200]).score(X[200:], y[200:]) > 0.97


@weightings
@pytest.mark.parametrize("units", [20, 200])
def test_elm_is_ridge_regression_on_its_hidden_layer(units, class_weight):
    X, y, new = table(*TALL)
    model = ELM(units, 0.01, class_weight, random_state=0).fit(X, y)
    seen, unseen = (np.tanh(model.hidden_(rows) + model.biases_) for rows in (X, new))
    oracle = Ridge(0.01 * units).fit(seen, np.eye(4)[y], row_weights(class_weight, y))
    assert_allclose(indicator_gaps(model, new), behind_winner(oracle.predict(unseen)), atol=1e-8)
