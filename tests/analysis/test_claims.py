"""What a result claims: for which class, how certainly, and against which guess."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score, f1_score, make_scorer
from sklearn.tree import DecisionTreeRegressor

from eca_core import ECAClassifier, nested_estimate, run_study
from eca_core.analysis import Evaluation
from eca_core.targets import Amounts, Classes
from tests.analysis.searches import numbered, only, tiny_regressor

X, CODES = numbered(24, shift=30)
WORDS = np.array(["cancer", "healthy"])[CODES]


@pytest.mark.parametrize("labels", [WORDS, CODES + 1])
@pytest.mark.parametrize(
    "arguments",
    [{"sensitivity": 0.9}, {"specificity": 0.9}, {"scoring": "f1"}, {"scoring": "recall"}],
)
def test_the_positive_class_is_not_guessed(labels, arguments):
    with pytest.raises(ValueError, match="positive_label"):
        ECAClassifier(**arguments).fit(X, labels)


def test_a_scorer_that_takes_1_for_positive_needs_the_label_too():
    search = only("naive_bayes", scoring=make_scorer(f1_score))
    with pytest.raises(ValueError, match="positive_label"):
        search.fit(X, WORDS)
    assert search.set_params(positive_label="cancer").fit(X, WORDS).best_score_ == 1


@pytest.mark.parametrize("labels", [CODES, 2 * CODES - 1, CODES == 1, 1.0 * CODES])
def test_one_against_zero_or_minus_one_speaks_for_itself(labels):
    assert Classes(labels, scoring="f1").positive == 1


@pytest.mark.parametrize(
    "scoring", ["roc_auc", "f1_macro", "matthews_corrcoef", make_scorer(cohen_kappa_score)]
)
def test_a_perfect_score_on_few_rows_is_in_doubt_and_needs_no_positive_label(scoring):
    search = only("naive_bayes", scoring=scoring).fit(X, WORDS)
    estimate = nested_estimate(search, X, WORDS, cv=2, verbose=False)
    assert search.positive_label_ is None and search.corrected_score_ == estimate.score == 1
    for low, high in (search.corrected_interval_, estimate.interval):
        assert 0.6 < low < 0.92 and high == 1
    assert (estimate.metrics["low"] < estimate.metrics["high"]).all()


@pytest.mark.parametrize("scoring", [None, "r2", "neg_median_absolute_error"])
def test_amounts_without_any_error_have_an_interval(scoring):
    search = tiny_regressor(regressors=[DecisionTreeRegressor()], scoring=scoring)
    estimate = nested_estimate(search.fit(X[:, :1], CODES), X[:, :1], CODES, cv=2, verbose=False)
    assert estimate.metrics.at["rmse", "value"] == 0
    assert np.ptp(search.corrected_interval_) > 0.01 and np.ptp(estimate.interval) > 0.01


def metrics_of(measured, predicted):
    rows = pd.DataFrame({"row": range(len(measured)), "label": measured, "prediction": predicted})
    return Evaluation({"task": "regression"}, rows, pd.DataFrame(index=rows.index), 0.95).metrics


@pytest.mark.parametrize(("slope", "offset"), [(1, 0), (1, 2), (0, 0), (0.5, 0)])
def test_exact_predictions_leave_no_metric_without_width(slope, offset):
    measured = np.arange(-10.0, 11)
    metrics = metrics_of(measured, slope * measured + offset)
    assert (metrics["high"] - metrics["low"] > 1e-3).all()


def test_no_metric_depends_on_where_zero_lies():
    measured, errors = np.random.default_rng(0).normal(size=(2, 50))
    near, far = (metrics_of(o + measured, o + measured + 0.1 * errors) for o in (0, 1e8))
    np.testing.assert_allclose(far, near, atol=1e-5)


def test_the_constant_guess_is_the_best_for_the_score():
    amounts, rare, rows = np.array([0.0, 0, 0, 1, 9]), np.array([0, 0, 0, 0, 1]), np.arange(5)
    assert Amounts(amounts).constant_score(rows) == pytest.approx(-amounts.std())
    assert Amounts(amounts, scoring="neg_mean_absolute_error").constant_score(rows) == -2
    assert Classes(rare).constant_score(rows) == 0.8
    assert Classes(rare, scoring="f1").constant_score(rows) == f1_score(rare, np.ones(5))


@pytest.mark.parametrize("signal", [0, 1])
def test_summaries_name_the_target_and_judge_the_model_against_a_constant(signal):
    table, _ = numbered(80)
    oil = pd.Series(signal * table[:, 0] + np.random.default_rng(1).normal(0, 0.1, 80), name="oil")
    search = tiny_regressor(scoring="neg_mean_absolute_error", max_evaluations=1)
    estimate = nested_estimate(search, table, oil, cv=4, verbose=False).summary()
    study = run_study(search, table, oil, variants=["full"], repeats=4, verbose=False).summary()
    for text in (estimate, study):
        assert "MAE for 'oil'" in text and "The MAE of a constant guess is " in text
        assert "guess is -" not in text and ("not clearly better" in text) == (not signal)
