"""What is scored is what the user gets, by the measure that the user chose."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.metrics import balanced_accuracy_score, f1_score, make_scorer, roc_auc_score
from sklearn.model_selection import (
    KFold,
    LeaveOneGroupOut,
    ShuffleSplit,
    cross_val_predict,
    cross_val_score,
)
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import PolynomialFeatures

from eca_core import Categorical
from tests.search.problems import blobs, quick


def untidy_table():
    X, y = blobs()
    table = pd.DataFrame(X).add_prefix("x").mask(np.random.default_rng(0).random(X.shape) < 0.1)
    table["site"] = np.where(X[:, 0] > 0, "north", "south")
    return table, np.array(["cat", "dog", "emu"])[y]


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (untidy_table, {}),
        (untidy_table, {"preset": "paper"}),
        (untidy_table, {"scoring": "balanced_accuracy", "cv": None, "max_evaluations": 10}),
        (untidy_table, {"scoring": "neg_log_loss", "max_features": 3, "max_evaluations": 10}),
        (blobs, {"cv": ShuffleSplit(3, test_size=0.3, random_state=0)}),
        (blobs, {"first_step": PolynomialFeatures(2), "classifiers": "elm", "transforms": "lle"}),
    ],
)
def test_cross_validating_the_best_pipeline_gives_the_best_score(data, options):
    X, y = data()
    model = quick(**options).fit(X, y)
    assert type(model.best_pipeline_) is Pipeline
    scores = cross_val_score(model.best_pipeline_, X, y, cv=model.folds_, scoring=model.scoring)
    assert scores.mean() == pytest.approx(model.best_score_, abs=1e-9)
    refitted = clone(model.best_pipeline_).fit(X, y)
    np.testing.assert_allclose(refitted.predict_proba(X), model.best_pipeline_.predict_proba(X))


@pytest.mark.parametrize(
    ("scoring", "metric", "method"),
    [
        (make_scorer(f1_score, average="macro"), partial(f1_score, average="macro"), "predict"),
        ("roc_auc_ovr", partial(roc_auc_score, multi_class="ovr"), "predict_proba"),
    ],
)
def test_a_score_that_is_no_mean_over_rows_is_that_of_the_pooled_folds(scoring, metric, method):
    X, y = untidy_table()
    model = quick(scoring=scoring, max_evaluations=5).fit(X, y)
    pooled = cross_val_predict(model.best_pipeline_, X, y, cv=model.folds_, method=method)
    assert model.best_score_ == pytest.approx(metric(y, pooled))


def test_balanced_accuracy_is_really_optimised_on_rare_classes():
    X, y = make_classification(2400, 6, weights=[0.95], class_sep=0.7, flip_y=0, random_state=1)

    def held_out(scoring):
        model = quick(scoring=scoring, classifiers=["logistic_regression", "kernel_ridge", "knn"])
        model.fit(X[:400], y[:400])
        return balanced_accuracy_score(y[400:], model.predict(X[400:]))

    assert held_out("balanced_accuracy") > held_out("accuracy") + 0.08


def test_a_callable_steers_the_search_even_against_accuracy():
    def most_neighbors(pipeline, X, y):
        return pipeline["classifier"].n_neighbors

    choices = [("knn", {"n_neighbors": Categorical([1, 3, 50])})]
    model = quick(scoring=most_neighbors, classifiers=choices).fit(*blobs())
    assert model.best_score_ == model.best_config_["classifier_params"]["n_neighbors"] == 50


def subjects():
    """Each subject has a signature of its own, which says nothing of its label."""
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(80), 3)
    X = rng.normal(size=(80, 10))[groups] + 0.05 * rng.normal(size=(240, 10))
    return X, groups % 2, groups


def test_when_only_the_subject_is_signal_groups_bring_the_score_to_chance():
    X, y, groups = subjects()
    assert quick().fit(X, y, np.arange(len(y))).best_score_ > 0.9
    model = quick(cv=None).fit(X, y, groups=[f"subject {g}" for g in groups])
    assert model.best_score_ < 0.68
    assert model.baselines_["score"].mean() == pytest.approx(0.5, abs=0.12)
    assert all(not set(groups[a]) & set(groups[b]) for a, b in model.folds_)


def test_cv_takes_a_group_splitter_or_a_list_of_splits():
    X, y = blobs()
    groups = np.arange(90) % 4
    expected = [test.tolist() for _, test in LeaveOneGroupOut().split(X, y, groups)]
    for cv in LeaveOneGroupOut(), LeaveOneGroupOut().split(X, y, groups):
        model = quick(cv=cv, max_evaluations=2).fit(X, y, groups)
        assert [test.tolist() for _, test in model.folds_] == expected


def test_a_splitter_that_cuts_through_groups_is_refused():
    with pytest.raises(ValueError, match="both sides"):
        quick(cv=KFold(3, shuffle=True, random_state=0)).fit(*subjects())


@pytest.mark.parametrize("preset", ["auto", "paper"])
def test_max_features_binds_every_candidate_and_the_ensemble_as_a_whole(preset):
    X, y = blobs(rows=150, features=60, class_sep=2)
    table = pd.DataFrame(X).add_prefix("gene")
    model = quick(preset=preset, max_features=5, max_evaluations=80, ensemble_size=10)
    model.fit(table, y)
    assert model.history_["n_features"].max() <= 5
    assert len(model.selected_features_) <= 5
    assert {"gene0", "gene1", "gene2"} & set(model.best_config_["features"])
    blanked = table.assign(**{name: 0.0 for name in table if name not in model.selected_features_})
    np.testing.assert_array_equal(model.predict_proba(blanked), model.predict_proba(table))


@pytest.mark.parametrize("scoring", ["neg_log_loss", "neg_brier_score"])
@pytest.mark.parametrize("classes", [2, 3])
def test_a_loss_is_that_of_scikit_learn(scoring, classes):
    X, y = blobs(classes=classes)
    model = quick(scoring=scoring, max_evaluations=2).fit(X, y)
    scores = cross_val_score(model.best_pipeline_, X, y, cv=model.folds_, scoring=scoring)
    assert model.best_score_ == pytest.approx(scores.mean())


@pytest.mark.filterwarnings("ignore:Some classes have fewer rows")
class TestARareClass:
    X, y = blobs()
    y = np.r_[7, y[1:]]

    def test_counts_in_a_loss(self):
        model = quick(scoring="neg_log_loss", max_evaluations=2).fit(self.X, self.y)
        # One row in 90 gets no probability at all, which scikit-learn clips at about e ** -36.
        assert -2 < model.best_score_ < -36 / 90

    def test_leaves_a_score_that_needs_every_class_defined(self):
        model = quick(scoring="roc_auc_ovr", max_evaluations=2).fit(self.X, self.y)
        # No fold can learn the rare class, whose AUC is therefore at most a half.
        assert 0.7 < model.best_score_ <= 3.5 / 4


def test_a_scorer_that_cannot_score_the_labels_is_refused_before_the_folder_is_claimed(tmp_path):
    X, y = blobs()
    search = quick(max_evaluations=2, run_dir=tmp_path)
    with pytest.raises(ValueError, match="f1_macro"):
        search.set_params(scoring="f1").fit(X, y)
    assert search.set_params(scoring="f1_macro").fit(X, y).best_score_ > 0.7


def test_a_max_features_that_cannot_bind_changes_nothing():
    X, y = blobs()
    free, limited = (quick(max_features=most).fit(X, y) for most in (None, X.shape[1]))
    pd.testing.assert_frame_equal(free.ensemble_, limited.ensemble_)
