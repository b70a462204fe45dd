"""The bundled learners that take `sample_weight`, against scikit-learn and repeated rows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import linear_model, svm
from sklearn.base import clone
from sklearn.preprocessing import scale

from eca_core import get_plugin
from eca_core.interfaces import Weighted
from eca_core.registry import list_plugins

RNG = np.random.default_rng(0)
X, NEW = scale(RNG.normal(size=(60, 4))), RNG.normal(size=(20, 4))
AMOUNTS = X[:, 0] + RNG.normal(size=60)
LABELS = {"classifier": (AMOUNTS > 0.3).astype(int), "regressor": AMOUNTS}
COUNTS = RNG.integers(1, 6, 60)
WEIGHTED = [
    (info.kind, info.name) for info in list_plugins() if info.cls and issubclass(info.cls, Weighted)
]


def outputs(model, rows=NEW):
    return getattr(model, "predict_proba", model.predict)(rows)


def seeded(kind, name, **params):
    model = get_plugin(kind, name)(**params)
    return model.set_params(random_state=0) if "random_state" in model.get_params() else model


@pytest.mark.parametrize(("kind", "name"), WEIGHTED)
def test_heavy_rows_decide_and_a_path_agrees_with_a_fit(kind, name):
    heavy = RNG.normal(size=(60, 4))
    rows, is_heavy = np.vstack([heavy, heavy, heavy]), np.arange(180) < 60
    truth = heavy[:, 0] > 0 if kind == "classifier" else heavy[:, 0]
    contrary = ~truth if kind == "classifier" else -truth
    y, weights = np.concatenate([truth, contrary, contrary]), np.where(is_heavy, 200.0, 1)
    model = seeded(kind, name).fit(rows, y, sample_weight=weights)
    assert model.score(heavy, truth) > 0.8
    assert vars(model).keys() == vars(clone(model).fit(rows, y)).keys()
    if model.path:
        (path,) = model.predict_path(rows, y, NEW, [getattr(model, model.path)], weights)
        assert_allclose(path, outputs(model), atol=1e-4)


@pytest.mark.parametrize(
    ("kind", "name", "params"),
    [
        ("classifier", "naive_bayes", {}),
        ("classifier", "naive_bayes", {"class_weight": "balanced"}),
        ("classifier", "shrinkage_lda", {}),
        ("classifier", "pls_da", {"n_factors": 2, "class_weight": "balanced"}),
        ("regressor", "pls", {"n_factors": 2}),
        ("regressor", "ridge", {"alpha": 1e-9}),
    ],
)
def test_without_a_penalty_whole_weights_are_repeated_rows(kind, name, params):
    model, y, counts = seeded(kind, name, **params), LABELS[kind], COUNTS - 1
    repeated = clone(model).fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert_allclose(outputs(model.fit(X, y, counts)), outputs(repeated), atol=1e-7)


def test_penalised_learners_agree_with_scikit_learn():
    weights, y = COUNTS / COUNTS.mean(), LABELS["classifier"]
    ridge = seeded("regressor", "ridge", alpha=2.0).fit(X, AMOUNTS, COUNTS)
    assert_allclose(ridge.predict(NEW), linear_model.Ridge(8).fit(X, AMOUNTS, weights).predict(NEW))
    logistic = seeded("classifier", "logistic_regression", C=0.1).fit(X, y, COUNTS)
    oracle = linear_model.LogisticRegression(C=0.1).fit(X, y, weights)
    assert_allclose(outputs(logistic), outputs(oracle), atol=0.02)
    machine = seeded("regressor", "svr").fit(X, scale(AMOUNTS), COUNTS)
    oracle = svm.SVR(C=3, gamma=1 / 8).fit(X, scale(AMOUNTS), weights)
    assert_allclose(machine.predict(NEW), oracle.predict(NEW), atol=0.01)


def test_a_subclass_that_ignores_the_weights_is_refused():
    class Deaf(get_plugin("regressor", "ridge")):
        def _fit(self, X, y):
            self.mean_ = y.mean()

    with pytest.raises(ValueError, match="Deaf does not use sample_weight"):
        Deaf().fit(X, AMOUNTS, COUNTS)
