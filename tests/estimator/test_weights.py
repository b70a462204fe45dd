"""`sample_weight` and `groups` reach the search, also by scikit-learn's metadata routing."""

from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context, metrics
from sklearn.base import clone
from sklearn.datasets import make_regression
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

from eca_core import ECAClassifier, ECARegressor
from tests.search.problems import blobs, quick

pytestmark = pytest.mark.filterwarnings("ignore:These columns give the label away")

X, y = blobs(classes=2, class_sep=0.6)
WEIGHTS = np.random.default_rng(0).uniform(0.1, 5, len(y))
TABLE, AMOUNTS = make_regression(len(y), 4, noise=30, random_state=0)


def search(**arguments):
    usual = {"classifiers": ["kernel_ridge", "naive_bayes"], "max_evaluations": 4}
    return quick(**usual | arguments)


@pytest.mark.parametrize(
    ("scoring", "metric", "is_pooled"),
    [
        ("accuracy", metrics.accuracy_score, False),
        ("balanced_accuracy", metrics.balanced_accuracy_score, True),
        ("f1", metrics.f1_score, True),
        (metrics.make_scorer(metrics.matthews_corrcoef), metrics.matthews_corrcoef, True),
        ("r2", metrics.r2_score, True),
        (None, lambda *given, **more: -metrics.root_mean_squared_error(*given, **more), True),
    ],
)
@pytest.mark.parametrize("routing", [False, True])
def test_the_score_and_the_refit_are_those_of_the_weighted_pipeline(
    scoring, metric, is_pooled, routing
):
    rows, labels, model, step = X, y, search(scoring=scoring), "classifier"
    if scoring in ("r2", None):
        rows, labels, step = TABLE, np.exp(AMOUNTS / 100), "regressor"
        model = ECARegressor(scoring=scoring, max_evaluations=4, cv=3, random_state=0)
    with config_context(enable_metadata_routing=routing):
        model.fit(rows, labels, sample_weight=WEIGHTS)

    def refitted(train):
        weights = {f"{step}__sample_weight": WEIGHTS[train]}
        return clone(model.best_pipeline_).fit(rows[train], labels[train], **weights)

    folds = [(held, refitted(train).predict(rows[held])) for train, held in model.folds_]
    folds = [tuple(map(np.concatenate, zip(*folds, strict=True)))] if is_pooled else folds
    scores = [metric(labels[held], own, sample_weight=WEIGHTS[held]) for held, own in folds]
    assert model.best_score_ == pytest.approx(np.mean(scores))
    assert_allclose(model.best_pipeline_.predict(rows), refitted(slice(None)).predict(rows))


@pytest.mark.parametrize("scoring", ["accuracy", "neg_log_loss", "neg_brier_score", "roc_auc"])
def test_the_default_portfolio_follows_the_heavy_rows(scoring):
    rows = np.random.default_rng(0).normal(size=(150, 2))
    is_heavy = np.arange(150) % 3 == 0
    labels = (rows[:, 0] > 0) == is_heavy
    model = ECAClassifier(scoring=scoring, max_evaluations=4, cv=3, random_state=0)
    model.fit(rows, labels, sample_weight=np.where(is_heavy, 1000, 1))
    assert model.score(rows, rows[:, 0] > 0) > 0.85
    assert set(model.history_["status"]) <= {"ok", "discarded"}
    assert "knn" not in set(model.plugins_["name"])
    assert model.corrected_score_ > (0.85 if scoring[:3] != "neg" else -0.4)


@pytest.mark.parametrize("others", [WEIGHTS, np.ones(len(y))])
def test_a_row_of_weight_zero_is_a_dropped_row(others):
    kept, groups = np.arange(len(y)) % 9 > 0, np.arange(len(y)) // 2
    labels = np.where(kept, y, np.nan)
    model = search().fit(X, labels, groups, sample_weight=others * kept)
    dropped = search().fit(X[kept], labels[kept], groups[kept], sample_weight=7 * others[kept])
    assert_allclose(model.predict_proba(X), dropped.predict_proba(X), atol=1e-5)
    assert_array_equal(model.set_aside_["row"], np.flatnonzero(~kept))
    assert kept[np.concatenate(model.folds_[0])].all()


@pytest.mark.filterwarnings("ignore:Set aside")
def test_weights_stay_with_their_rows_by_index_and_past_rows_that_are_set_aside():
    table = pd.DataFrame(TABLE, [f"s{row}" for row in range(len(y))])
    amounts, weights = (pd.Series(own.copy(), table.index) for own in (AMOUNTS, WEIGHTS))
    amounts["s3"] = -9999
    model = ECARegressor(regressors="ridge", max_evaluations=2, random_state=0)
    whole = clone(model).fit(table, amounts, sample_weight=weights[::-1])
    model.fit(table.drop("s3"), amounts.drop("s3"), sample_weight=weights.drop("s3"))
    assert list(whole.set_aside_.index) == ["s3"]
    assert_allclose(whole.predict(table), model.predict(table))


def test_each_of_several_targets_gets_the_weights_of_its_own_rows():
    is_known, weights = np.arange(len(y)) % 4 > 0, WEIGHTS * (np.arange(len(y)) % 7 > 0)
    targets = pd.DataFrame({"oil": np.where(is_known, AMOUNTS, np.nan), "fat": AMOUNTS[::-1]})
    model = ECARegressor(regressors="ridge", max_evaluations=1, random_state=0)
    both = clone(model).fit(TABLE, targets, sample_weight=weights)
    model.fit(TABLE[is_known], AMOUNTS[is_known], sample_weight=weights[is_known])
    assert_allclose(both.predict(TABLE)[:, 0], model.predict(TABLE))


@pytest.mark.parametrize(
    ("classifiers", "name"),
    [("knn, svm", "knn"), (KNeighborsClassifier(), "KNeighborsClassifier"), ("neighbors", "knn")],
)
def test_a_chosen_learner_without_weights_is_refused_by_name(classifiers, name):
    with pytest.raises(ValueError, match=f"cannot use sample_weight: {name}"):
        search(classifiers=classifiers).fit(X, y, sample_weight=WEIGHTS)


@pytest.mark.parametrize("routing", [False, True])
def test_the_last_step_of_a_scikit_learn_pipeline_gets_the_weights(routing):
    inner = make_pipeline(StandardScaler(), Ridge(10))
    plain = {"preprocessors": "identity", "transforms": "identity", "max_evaluations": 1}
    with config_context(enable_metadata_routing=routing):
        model = ECARegressor(regressors=inner, **plain).fit(TABLE, AMOUNTS, sample_weight=WEIGHTS)
    inner.fit(TABLE, AMOUNTS, ridge__sample_weight=WEIGHTS / WEIGHTS.mean())
    assert_allclose(model.predict(TABLE), inner.predict(TABLE))


@pytest.mark.parametrize(
    "weights", [WEIGHTS[1:], -WEIGHTS, 0 * WEIGHTS, WEIGHTS * np.nan, ["heavy"] * len(y), 2.0]
)
def test_bad_weights_are_refused(weights):
    with pytest.raises(ValueError, match="sample_weight"):
        search().fit(X, y, sample_weight=weights)


def test_a_scorer_without_weights_and_a_misspelt_keyword_are_refused():
    with pytest.raises(ValueError, match="needs the argument sample_weight"):
        search(scoring=lambda model, X, y: 0.0).fit(X, y, sample_weight=WEIGHTS)
    with pytest.raises(TypeError, match="but not sample_weights"):
        search().fit(X, y, sample_weights=WEIGHTS)


def test_a_journal_is_not_resumed_with_other_weights(tmp_path):
    search(run_dir=tmp_path).fit(X, y, sample_weight=WEIGHTS)
    for weights in (None, WEIGHTS[::-1]):
        with pytest.raises(ValueError, match="sample_weight"):
            search(run_dir=tmp_path).fit(X, y, sample_weight=weights)


@pytest.mark.filterwarnings("ignore:Some classes have fewer rows")
@pytest.mark.parametrize(
    "name", ["pandas_series", "not_an_array", "list", "shape", "not_overwritten"]
)
def test_scikit_learns_checks_of_weights(name):
    check = getattr(estimator_checks, f"check_sample_weights_{name}")
    check("ECAClassifier", search(max_evaluations=1, cv=None))


class Watched(LogisticRegression):
    """The first column holds a row's group, and the second its weight."""

    fits: ClassVar[list] = []

    def fit(self, X, y, sample_weight=None):
        self.fits.append((X[:, 0], X[:, 1], sample_weight))
        return super().fit(X[:, 2:], y, sample_weight)

    def decision_function(self, X):
        return super().decision_function(X[:, 2:])


@pytest.mark.parametrize(
    "run",
    [
        lambda model, X, **params: cross_validate(model, X, y, cv=GroupKFold(2), params=params),
        lambda model, X, **params: GridSearchCV(model, {"cv": [2]}, cv=GroupKFold(2)).fit(
            X, y, **params
        ),
        lambda model, X, **params: make_pipeline("passthrough", model).fit(X, y, **params),
    ],
    ids=["cross_validate", "GridSearchCV", "Pipeline"],
)
def test_routed_groups_and_weights_reach_the_inner_folds(run):
    groups, plain = np.random.default_rng(0).permutation(len(y)) // 5, "identity"
    model = search(classifiers=Watched, preprocessors=plain, transforms=plain, max_evaluations=1)
    Watched.fits.clear()
    with config_context(enable_metadata_routing=True):
        table = np.column_stack([groups + 0.5, WEIGHTS, X])
        run(model, table, groups=groups, sample_weight=WEIGHTS)
    assert len(Watched.fits) > 3
    for own_groups, own_weights, given in Watched.fits:
        assert set(np.unique(own_groups, return_counts=True)[1]) == {5}
        assert_allclose(given, own_weights / own_weights.mean())
