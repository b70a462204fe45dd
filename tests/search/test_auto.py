"""What ``preset="auto"`` adds: baselines, a mind for cost, and an ensemble."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import norm
from sklearn.metrics import log_loss

from eca_core import ECAClassifier
from eca_core.search.budget import schedule
from eca_core.search.presets import PRESETS
from eca_core.targets.classes.calibration import best_exponent, combine
from tests.search.problems import QUICK, blobs, quick

X, y = blobs()


@pytest.fixture(scope="module")
def model():
    return quick(max_evaluations=120).fit(X, y)


def test_baselines_come_first_from_the_chosen_portfolio_and_run_every_fold(model):
    assert model.history_["baseline"].iloc[0]
    assert sorted(model.baselines_["classifier"]) == sorted(QUICK["classifiers"])
    assert set(model.baselines_["folds"]) == {3}


def test_no_configuration_is_evaluated_twice():
    search = quick(preprocessors="identity", transforms="identity", classifiers="knn")
    history = search.set_params(max_evaluations=100).fit(X[:, :1], y).history_
    assert 4 < len(history) < 100
    assert not history["params"].astype(str).duplicated().any()


def test_a_costly_plugin_that_the_user_names_gets_a_turn():
    history = quick(transforms="default, gplvm", classifiers="knn", max_evaluations=3).fit(X, y)
    assert "gplvm" in set(history.history_["transform"])


def test_without_a_clock_the_first_candidate_runs_however_dear(monkeypatch):
    monkeypatch.setattr(schedule, "NOMINAL_BUDGET", 1e-9)
    assert (
        quick(classifiers="svm", transforms="linear", preprocessors="all").fit(X, y).best_score_
        > 0.7
    )


@pytest.mark.usefixtures("no_workers")
def test_a_large_table_is_sampled_for_the_folds_but_not_for_the_refit(monkeypatch):
    monkeypatch.setitem(PRESETS, "auto", replace(PRESETS["auto"], sampled_rows=10))
    search = quick(classifiers="naive_bayes", time_budget=100, max_evaluations=1)
    X, y = blobs(rows=600, weights=[0.6, 0.3, 0.1], flip_y=0)
    search.fit(X, y)
    sample = np.concatenate([validation for _, validation in search.folds_])
    assert np.bincount(y[sample]).tolist() == [60, 30, 10]
    np.testing.assert_allclose(
        search.best_pipeline_["preprocessor"].transform(X).mean(0), 0, atol=1e-9
    )


class TestTheEnsemble:
    def test_is_the_default_and_has_weights_that_sum_to_one(self, model):
        assert 1 < len(model.estimators_) <= 25
        assert model.ensemble_["weight"].sum() == pytest.approx(1)
        assert set(model.history_.loc[model.ensemble_["candidate"], "status"]) == {"ok"}

    def test_of_size_one_is_the_best_pipeline(self):
        alone = quick(ensemble_size=1).fit(X, y)
        np.testing.assert_allclose(alone.predict_proba(X), alone.best_pipeline_.predict_proba(X))

    def test_multiplies_its_members_odds(self):
        scores = np.random.default_rng(0).normal(size=(2, 5, 3))
        combined = combine(softmax(scores, axis=2), [0.25, 0.75], floor=0)
        np.testing.assert_allclose(combined, softmax(scores[0] / 4 + 3 * scores[1] / 4, axis=1))

    def test_finds_the_exponent_that_undoes_a_known_distortion(self):
        rng = np.random.default_rng(0)
        logits = rng.normal(0, 2, (20_000, 3))
        codes = np.argmax(logits + rng.gumbel(size=logits.shape), axis=1)
        found = best_exponent(softmax(3 * logits, axis=1), codes, np.ones(len(codes)))
        assert found == pytest.approx(1 / 3, rel=0.03)

    def test_calibrates_a_classifier_that_is_too_sure(self):
        # Naive Bayes counts ten copies of one feature as ten pieces of evidence.
        labels = np.arange(4600) % 2
        feature = np.random.default_rng(0).normal(labels - 0.5)
        copies = np.repeat(feature[:, None], 10, axis=1)
        search = ECAClassifier(classifiers="naive_bayes", max_evaluations=1, random_state=0)
        search.fit(copies[:600], labels[:600])
        truth = norm.pdf(feature[600:, None], [-0.5, 0.5])
        least = log_loss(labels[600:], truth / truth.sum(axis=1, keepdims=True))
        assert log_loss(labels[600:], search.best_pipeline_.predict_proba(copies[600:])) > 2 * least
        assert log_loss(labels[600:], search.predict_proba(copies[600:])) < 1.1 * least
