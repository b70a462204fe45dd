"""No step is fitted on a validation row, unless the study's switch asks for it."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import BaseEstimator, TransformerMixin

from eca_core import Classifier, FeatureTransform, Preprocessor, Real, Switches
from eca_core.model.ranking import RANKINGS
from eca_core.search.presets import PRESETS
from tests.search.problems import quick

ROWS = 40
# Every cell holds its row's number, so any subset of the columns tells which rows a step saw.
X, y = np.repeat(np.arange(ROWS, dtype=float)[:, None], 4, axis=1), np.arange(ROWS) % 2
EVERYTHING = frozenset(range(ROWS))
STEPS = ("first_step", "preprocessor", "transform", "classifier")
seen = {}


def note(step, rows):
    seen.setdefault(step, []).append(frozenset(np.asarray(rows)[:, 0].astype(int).tolist()))


class SpyFirstStep(TransformerMixin, BaseEstimator):
    def fit(self, X, y):
        note("first_step", X)
        self.fitted_ = True
        return self

    def transform(self, X):
        return X


class SpyPreprocessor(Preprocessor):
    def _fit(self, X):
        note("preprocessor", X)

    def _transform(self, X):
        return X


class SpyTransform(FeatureTransform):
    out_of_sample, supervised, rescale = "projection", True, False

    def _fit(self, X, y):
        note("transform", X)

    def _transform(self, X):
        return X[:, : self.n_components_]


class SpyClassifier(Classifier):
    space = {"bias": Real(-1, 1)}

    def __init__(self, bias=0.0):
        self.bias = bias

    def _fit(self, X, y):
        note("classifier", X)

    def _scores(self, X):
        return np.full(len(X), self.bias)


def spy_on(preset, **switches):
    """The training sets of the folds."""
    seen.clear()
    model = quick(
        preset=preset,
        first_step=SpyFirstStep(),
        preprocessors=[SpyPreprocessor],
        transforms=[SpyTransform],
        classifiers=[SpyClassifier],
        switches=Switches(**switches),
        max_evaluations=12,
        ensemble_size=1,
    ).fit(X, y)
    assert all(not set(train) & set(validation) for train, validation in model.folds_)
    return {frozenset(train.tolist()) for train, _ in model.folds_}


@pytest.mark.parametrize("preset", ["paper", "auto"])
def test_every_step_sees_training_rows_only_until_the_one_refit(preset):
    training_sets = spy_on(preset)
    for step in STEPS:
        refit = seen[step].index(EVERYTHING)
        assert set(seen[step][:refit]) == training_sets
        assert seen[step].count(EVERYTHING) == 1


@pytest.mark.parametrize(
    ("way", "screened"), [*((ranking, None) for ranking in RANKINGS), ("all", 2)]
)
def test_features_are_ranked_and_screened_on_training_rows_only(monkeypatch, way, screened):
    """No first step comes before them, which would split the folds off by itself."""
    seen.clear()
    for name, rank in RANKINGS.items():
        monkeypatch.setitem(RANKINGS, name, lambda X, y, rank=rank: note(way, X) or rank(X, y))
    preset = replace(PRESETS["paper"], subsets={way: 1}, screened=screened)
    monkeypatch.setitem(PRESETS, "paper", preset)
    model = quick(preset="paper", transforms="identity", max_evaluations=4)
    model.fit(np.tile(X, 3) + np.random.default_rng(0).random((ROWS, 12)), y)
    *in_folds, refit = seen[way]
    assert set(in_folds) == {frozenset(train.tolist()) for train, _ in model.folds_}
    assert refit == EVERYTHING


def test_without_holistic_cv_only_the_classifier_is_fitted_in_each_fold():
    training_sets = spy_on("paper", holistic_cv=False)
    for step in STEPS[:-1]:
        assert set(seen[step]) == {EVERYTHING}
    assert set(seen["classifier"]) == training_sets | {EVERYTHING}


def test_without_holistic_cv_a_supervised_transform_learns_noise_by_heart():
    noise = np.random.default_rng(0).normal(size=(ROWS, 200))
    options = {"preset": "paper", "transforms": "kernel_lda_rbf", "max_evaluations": 10}
    leaky = quick(**options, switches=Switches(holistic_cv=False)).fit(noise, y)
    honest = quick(**options, switches=Switches(importance_prior=False)).fit(noise, y)
    assert leaky.best_score_ == 1
    assert honest.best_score_ < 0.8
