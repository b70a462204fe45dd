"""The user's own step may draw random numbers, work in place, or vary its outputs."""

import numpy as np
import pytest
from sklearn.feature_selection import VarianceThreshold
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import StandardScaler
from sklearn.random_projection import GaussianRandomProjection

from eca_core.storage import RecipeClassifier
from tests.search.problems import blobs, quick


def rare_flags_and_a_signal():
    """Each flag is set in one row, so each fold sees other flags vary."""
    y = np.arange(60) % 2
    return np.column_stack([np.eye(60)[:, :30], y]), y


def test_masks_give_way_to_a_ranking_if_the_features_differ_between_folds():
    X, y = rare_flags_and_a_signal()
    with pytest.warns(UserWarning, match="ranked by ANOVA"):
        model = quick(preset="paper", first_step=VarianceThreshold()).fit(X, y)
    assert "error" not in set(model.history_["status"])
    assert "x30" in model.selected_features_
    assert model.score(X, y) == 1


def test_max_features_holds_though_all_rows_give_more_features_than_any_fold():
    model = quick(first_step=VarianceThreshold(), max_features=28).fit(*rare_flags_and_a_signal())
    assert len(model.selected_features_) <= 28


def test_a_step_that_works_in_place_changes_neither_the_model_nor_the_table():
    X, y = blobs()
    X, given = 5 * X + 9, 5 * X + 9
    copying, in_place = (quick(first_step=StandardScaler(copy=c)).fit(X, y) for c in (True, False))
    np.testing.assert_allclose(in_place.predict_proba(X), copying.predict_proba(X))
    in_place.best_pipeline_.predict(X)
    np.testing.assert_array_equal(X, given)


def test_a_random_step_gets_the_seed_in_the_search_the_pipeline_and_the_recipe():
    (X, y), step = blobs(), GaussianRandomProjection(4)
    model = quick(first_step=step, max_evaluations=5).fit(X, y)
    scores = cross_val_score(model.best_pipeline_, X, y, cv=model.folds_)
    assert model.best_score_ == pytest.approx(scores.mean())
    again = RecipeClassifier(model.recipe_, first_step=step).fit(X, y)
    np.testing.assert_allclose(again.predict_proba(X), model.predict_proba(X))
    assert step.random_state is None
