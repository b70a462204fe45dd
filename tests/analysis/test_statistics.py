"""The tests and intervals, against scipy and worked examples."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from eca_core.analysis.estimate.interval import interval_of, pseudo_values
from eca_core.analysis.statistics import (
    corrected_margin,
    corrected_paired_test,
    holm,
    permutation_p_value,
    welch_test,
    wilson_interval,
)
from eca_core.analysis.study.comparison import compare, verdicts


@given(st.integers(0, 10**6), st.integers(2, 12), st.integers(2, 12))
def test_welch_is_scipys(seed, m, n):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(0.9, 0.01, m), rng.normal(0.88, 0.05, n)
    assert welch_test(a, b) == pytest.approx(stats.ttest_ind(a, b, equal_var=False).pvalue)


def test_without_overlap_the_corrected_test_and_interval_are_students():
    a, b = np.random.default_rng(0).normal(size=(2, 10))
    assert corrected_paired_test(a, b, 0) == pytest.approx(stats.ttest_rel(a, b).pvalue)
    expected = stats.ttest_1samp(a, 0).confidence_interval(0.9)
    assert a.mean() + corrected_margin(a, 0, 0.9) == pytest.approx(expected.high)


def test_the_corrected_test_in_a_worked_example():
    # The differences have mean 0.03 and variance 0.0001, so t² = 0.03² / ((1/3 + 1) 0.0001) = 6.75.
    # With two degrees of freedom, p = 1 - t / sqrt(2 + t²).
    p = corrected_paired_test([0.92, 0.83, 0.74], [0.9, 0.8, 0.7], test_to_train=1)
    assert p == pytest.approx(1 - (6.75 / 8.75) ** 0.5)


def test_a_difference_without_spread_is_never_called_certain():
    for test in (welch_test, lambda a, b: corrected_paired_test(a, b, 1)):
        assert test([0.1 + 0.2, 0.3], [0.3, 0.3]) == 1
        assert np.isnan(test([0.9, 0.9], [0.8, 0.8]))
        assert np.isnan(test([0.9], [0.8]))


def test_holm_in_a_worked_example():
    adjusted = holm([0.01, np.nan, 0.04, 0.03, 0.005, 0.9])
    np.testing.assert_allclose(adjusted, [0.04, np.nan, 0.09, 0.09, 0.025, 0.9])


@pytest.mark.parametrize("hits", [0, 17, 40])
def test_wilson_is_scipys(hits):
    expected = stats.binomtest(hits, 40).proportion_ci(0.9, method="wilson")
    assert wilson_interval(hits / 40, 40, 0.9) == pytest.approx(tuple(expected))


def test_the_true_labels_and_ties_count_in_a_permutation_test():
    assert permutation_p_value(0.9, [0.4, 0.5, 0.6]) == 1 / 4
    assert permutation_p_value(0.1 + 0.2, [0.3, 0.5, 0.1]) == 3 / 4
    assert permutation_p_value(-0.3, [-0.1 - 0.2, -0.7, -0.8]) == 2 / 4
    assert permutation_p_value(0.9, [np.nan, 0.5, 0.6]) == 2 / 4


def test_only_a_score_of_known_range_is_cut():
    def accuracy_in_percent(model, X, y):
        return 100 * model.score(X, y)

    assert interval_of(0.9, 0.3, "f1_macro", 40, 0.95) == pytest.approx((0.6, 1))
    assert interval_of(-0.1, 0.3, "neg_log_loss", 40, 0.95) == pytest.approx((-0.4, 0))
    assert interval_of(90, 30, accuracy_in_percent, 40, 0.95) == (60, 120)


def test_the_pseudo_values_of_a_mean_are_the_values():
    assert pseudo_values(np.mean, [1.0, 5.0, 3.0]) == pytest.approx([1, 5, 3])


@pytest.mark.parametrize(
    ("lags", "verdict"),
    [
        ([0.3, 0.6, 0.85], "too few repeats"),
        ([0.01, -0.01, 0.0], "too few repeats"),
        ([0.58, 0.6, 0.59], "clearly different"),
        ([0.11, 0.29, 0.11, 0.29, 0.2], "too few repeats"),
        ([0.01, -0.01, 0.0, 0.02, -0.02], "not clearly different"),
    ],
)
def test_a_large_p_value_from_few_repeats_shows_nothing(lags, verdict):
    runs = pd.DataFrame(
        {"variant": name, "repeat": repeat, "test_rows": 50, "train_rows": 50}
        | dict.fromkeys(("cv_score", "test_score", "seconds"), score)
        for repeat, lag in enumerate(lags)
        for name, score in (("full", 0.97), ("other", 0.97 - lag))
    )
    assert verdicts(runs, compare(runs)).to_dict() == {"other": verdict}


def test_variants_with_fewer_repeats_are_paired_on_the_splits_that_they_share():
    scores = {"full": [0.9, 0.8, 0.7, 0.5, 0.6], "a": [0.92, 0.83, 0.74], "b": [0.5, 0.9, 0.8]}
    runs = pd.DataFrame(
        {"variant": name, "repeat": repeat, "test_rows": 50, "train_rows": 50}
        | dict.fromkeys(("cv_score", "test_score", "seconds"), score)
        for name, own in scores.items()
        for repeat, score in enumerate(own)
    )
    table = compare(runs.iloc[::-1])
    row = table.loc["a"]
    assert row["test_score_difference"] == pytest.approx(0.03)
    assert row["test_score_sd"] == pytest.approx(0.09)
    welch = stats.ttest_ind(scores["a"], scores["full"], equal_var=False)
    assert row["test_score_welch_p"] == pytest.approx(welch.pvalue)
    assert row["test_score_corrected_p"] == pytest.approx(2 * (1 - (6.75 / 8.75) ** 0.5))
    assert table.loc["full"].filter(like="_p").isna().all()
