"""Amounts, on the same search."""

import numpy as np
import pandas as pd
import pytest
from mapie.regression import SplitConformalRegressor
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import HuberRegressor
from sklearn.metrics import get_scorer
from sklearn.model_selection import cross_val_predict
from sklearn.utils.estimator_checks import parametrize_with_checks

from eca_core import ECARegressor, load
from eca_core.model.intervals import Intervals, conformal_radius
from eca_core.model.ranking import RANKINGS
from eca_core.model.skew import TransformedAmounts
from eca_core.registry import get_plugin
from eca_core.storage import RecipeRegressor
from tests.benchmarks.prediction_intervals import SHAPES, draw, figures
from tests.search.problems import without_times


def quick(**arguments):
    portfolio = {"transforms": "identity,pca,pls", "regressors": "ridge,kernel_ridge,knn"}
    return ECARegressor(**portfolio | {"max_evaluations": 25, "random_state": 0} | arguments)


def amounts(rows=120, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 6))
    return X, 2 * X[:, 0] + np.sin(2 * X[:, 1]) + rng.normal(0, 0.3, rows)


X, y = amounts()


@pytest.fixture(scope="module")
def model():
    return quick().fit(X, y)


@parametrize_with_checks([quick(max_evaluations=2, regressors="ridge", transforms="identity")])
def test_scikit_learn_check(estimator, check):
    check(estimator)


def test_it_beats_the_best_linear_model_on_new_rows():
    model = quick(max_evaluations=150).fit(X, y)
    new, truth = amounts(2000, seed=1)
    # The part of the sine that no line explains has a standard deviation of 0.65.
    assert np.std(model.predict(new) - truth) < 0.6
    assert "Corrected RMSE" in model.summary()


@pytest.mark.parametrize(
    "scoring", ["neg_root_mean_squared_error", "r2", "neg_median_absolute_error"]
)
def test_the_best_score_is_that_of_the_pooled_predictions(scoring):
    model, scorer = quick(scoring=scoring, max_evaluations=6).fit(X, y), get_scorer(scoring)
    pooled = cross_val_predict(model.best_pipeline_, X, y, cv=model.folds_)
    assert model.best_score_ == pytest.approx(scorer._sign * scorer._score_func(y, pooled))
    np.testing.assert_allclose(
        model.out_of_fold_.sort_values("row")["prediction"], pooled, atol=1e-8
    )


def test_the_unit_of_the_target_changes_nothing(model):
    other = quick().fit(X, 1e-4 * y + 100)
    np.testing.assert_allclose((other.predict(X) - 100) * 1e4, model.predict(X), atol=1e-3)


def test_it_resumes_and_survives_its_file_and_its_recipe(model, tmp_path):
    quick(max_evaluations=10, run_dir=tmp_path).fit(X, y)
    resumed = quick(run_dir=tmp_path, n_jobs=2).fit(X, y)
    pd.testing.assert_frame_equal(without_times(resumed.history_), without_times(model.history_))
    resumed.save(tmp_path / "model.eca")
    opened = load(tmp_path / "model.eca")
    assert type(opened) is ECARegressor
    np.testing.assert_allclose(opened.predict_interval(X), model.predict_interval(X))
    np.testing.assert_allclose(
        RecipeRegressor(opened.recipe_).fit(X, y).predict(X), model.predict(X)
    )


@pytest.mark.parametrize("arguments", [{"regressors": [HuberRegressor()]}, {"preset": "paper"}])
def test_an_unpackaged_regressor_and_the_papers_search_work(arguments):
    assert quick(**arguments).fit(X, y).score(X, y) > 0.8


@pytest.mark.parametrize("sign", [1, -1])
def test_a_skewed_target_is_transformed(sign):
    skewed = sign * np.exp(0.4 * (2 * X[:, 0] + X[:, 1]))
    model = quick(regressors="ridge", transforms="identity", preprocessors="identity").fit(
        X, skewed
    )
    assert model.best_config_["target"] is not None
    assert isinstance(model.best_pipeline_[-1], TransformedAmounts)
    again = RecipeRegressor(model.recipe_).fit(X, skewed)
    np.testing.assert_allclose(again.predict(X), model.predict(X))


@pytest.mark.parametrize("function", ["sqrt", "log"])
def test_a_transformed_target_is_transformed_back(function):
    memory = get_plugin("regressor", "knn")(n_neighbors=1)
    fitted = TransformedAmounts(memory, function).fit(X, np.exp(y))
    np.testing.assert_allclose(fitted.predict(X), np.exp(y), rtol=1e-6)


@pytest.mark.parametrize("ranking", RANKINGS)
def test_a_ranking_finds_the_features_behind_an_amount(ranking):
    assert set(np.argsort(RANKINGS[ranking](X, 2 * X[:, 4] - X[:, 2]))[-2:]) == {2, 4}


def test_the_anova_ranking_of_amounts_is_the_squared_correlation():
    np.testing.assert_allclose(RANKINGS["anova"](X, y), np.corrcoef(y, X.T)[0, 1:] ** 2)


class TestIntervals:
    def test_cover_new_rows(self, model):
        new, truth = amounts(2000, seed=1)
        low, high = model.predict_interval(new, confidence=0.8).T
        assert np.mean((low <= truth) & (truth <= high)) == pytest.approx(0.8, abs=0.08)

    @pytest.mark.parametrize("confidence", [0.5, 0.8, 0.9, 0.95])
    def test_agree_with_mapie(self, confidence):
        zero = DummyRegressor(strategy="constant", constant=0).fit(X, y)
        oracle = SplitConformalRegressor(zero, confidence, prefit=True).conformalize(X, y)
        expected = oracle.predict_interval(X[:1])[1][0, 1, 0]
        assert conformal_radius(y, np.arange(len(y)), confidence) == pytest.approx(expected)

    @pytest.mark.parametrize("size", [(300, 1), (100, 3)])
    @pytest.mark.parametrize("shape", SHAPES)
    def test_hold_in_each_fifth_and_waste_no_width(self, shape, size):
        rng = np.random.default_rng(0)
        held, _, width, even_width = np.mean([figures(shape, rng, *size) for _ in range(3)], 0)
        assert held > 0.8 and width < 1.1 * even_width

    @pytest.mark.parametrize("sign", [1, -1])
    def test_keep_to_the_side_of_zero_that_the_amounts_had(self, sign):
        predicted, measured, groups = draw("proportional", np.random.default_rng(0), 100)
        intervals = Intervals.learn(sign * measured, sign * (predicted - 0.5), groups)
        bounds = intervals(sign * np.array([0, 0.01, 1, 100, 200]), 0.9)
        widths = np.diff(bounds).ravel()
        assert (sign * bounds >= 0).all() and (widths > 0).all() and widths[4] > widths[3]

    def test_do_not_depend_on_where_zero_lies(self):
        near, far = (quick(max_evaluations=3).fit(X, y + offset) for offset in (0, 1e8))
        np.testing.assert_allclose(far.predict_interval(X) - 1e8, near.predict_interval(X), 0, 1e-3)
        assert far.corrected_interval_ == pytest.approx(near.corrected_interval_, abs=1e-3)

    def test_count_each_group_once(self):
        repeats = np.r_[1000, np.ones(19, int)]
        residuals, groups = np.repeat(np.arange(20.0), repeats), np.repeat(np.arange(20), repeats)
        assert conformal_radius(residuals, groups, 0.9) == 18

    def test_are_not_narrowed_by_the_many_rows_of_one_easy_group(self):
        """Of 15 groups and a new one, 14 in 16 stay within the second largest error."""
        groups = np.r_[np.zeros(200, int), 1:15]
        predicted = np.random.default_rng(0).normal(size=len(groups))
        intervals = Intervals.learn(predicted + groups, predicted, groups)
        np.testing.assert_allclose(intervals(np.zeros(1), 14 / 16), [[-13, 13]])

    @pytest.mark.parametrize(
        ("confidence", "message"), [(0.999, "999 training rows"), (90, "share")]
    )
    def test_refuse_a_confidence_that_the_rows_cannot_give(self, model, confidence, message):
        with pytest.raises(ValueError, match=message):
            model.predict_interval(X, confidence)


@pytest.mark.parametrize(
    ("target", "message"),
    [(np.ones(120), "constant"), (np.r_[np.nan, y[1:]], "missing"), (["<5", *y[1:]], "<5")],
)
def test_a_target_that_is_no_amount_is_refused(target, message):
    with pytest.raises(ValueError, match=message):
        quick().fit(X, target)
