import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import KFold, RepeatedStratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from eca_core import ECAClassifier, nested_estimate
from eca_core.analysis import NestedEstimate
from eca_core.analysis.estimate.permutations import choose_scheme, permute
from tests.analysis import reported
from tests.analysis.searches import (
    numbered,
    only,
    positions,
    tiny,
    tiny_regressor,
    watch_fits,
    without_times,
)

X, y = numbered()
ROWS = np.arange(len(y))


def test_each_fold_is_predicted_by_a_search_on_the_other_rows(monkeypatch):
    fits = watch_fits(monkeypatch)
    table = pd.DataFrame(X, index=ROWS[::-1], columns=["signal", "a", "b", "position"])
    labels = pd.Series(np.array(["no", "yes"])[y], index=table.index)
    estimate = nested_estimate(tiny("auto"), table, labels, cv=3)
    assert sorted(estimate.out_of_fold["row"]) == list(ROWS)
    hit_rates = []
    for fit, (_, own) in zip(fits, estimate.out_of_fold.groupby("fold"), strict=True):
        assert set(own["row"]) == set(ROWS) - set(positions(fit.X))
        assert list(own["id"]) == list(table.index[own["row"]])
        held_out = table.iloc[own["row"]]
        assert list(own["label"]) == list(labels.iloc[own["row"]])
        assert list(own["prediction"]) == list(fit.model.predict(held_out))
        probabilities = estimate.probabilities.loc[own.index, ["no", "yes"]]
        np.testing.assert_allclose(probabilities, fit.model.predict_proba(held_out))
        hit_rates.append(np.mean(own["label"] == own["prediction"]))
    assert estimate.interval[0] < estimate.score == pytest.approx(np.mean(hit_rates))
    assert estimate.p_value is None


def test_choices_are_counted_over_the_winners(monkeypatch):
    fits = watch_fits(monkeypatch)
    estimate = nested_estimate(tiny(), X, y, cv=4)
    configs = [fit.model.best_config_ for fit in fits]
    used = Counter(name for config in configs for name in config["features"])
    assert dict(estimate.features.to_numpy()) == {name: n / 4 for name, n in used.items()}
    assert estimate.features["share"].is_monotonic_decreasing
    for kind, name, share in estimate.plugins.itertuples(index=False):
        assert share == np.mean([config[kind] == name for config in configs])
    assert list(estimate.plugins.groupby("kind")["share"].sum()) == [1, 1, 1]


def test_with_nothing_to_choose_it_is_plain_cross_validation():
    search = only(KNeighborsClassifier(), scoring="f1")
    cv = RepeatedStratifiedKFold(n_splits=2, n_repeats=2, random_state=0)
    expected = cross_val_score(KNeighborsClassifier(), X, y, scoring="f1", cv=cv)
    np.testing.assert_allclose(nested_estimate(search, X, y, cv=cv).folds["test_score"], expected)


@pytest.mark.filterwarnings("ignore:Identical rows")
def test_groups_keep_twins_from_giving_each_other_away():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), 4)
    twins, labels = rng.normal(size=(40, 6))[groups], groups % 2
    search = tiny(classifiers=("knn", {"n_neighbors": 1}), max_evaluations=2)
    leaky = nested_estimate(search, twins, labels, np.arange(160), cv=4)
    assert leaky.score > 0.9
    estimate = nested_estimate(search, twins, labels, groups, cv=4)
    assert estimate.warnings == []
    assert estimate.interval[0] < 0.5 < estimate.interval[1] < 0.9
    assert (
        estimate.out_of_fold.groupby(groups[estimate.out_of_fold["row"]])["fold"].nunique() == 1
    ).all()


def test_a_class_that_a_search_never_saw_has_no_probability():
    labels = np.where(ROWS < 3, -1, y)
    probabilities = nested_estimate(tiny(), X, labels, cv=KFold(2)).probabilities
    assert (probabilities[-1][:24] == 0).all()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


def test_permutations_give_a_p_value_and_can_be_added_later(tmp_path, monkeypatch):
    clear, labels = numbered(shift=8)
    search = tiny("auto", run_dir=tmp_path, max_evaluations=2)
    first = nested_estimate(search, clear, labels, cv=2, permutations=1)
    fits = watch_fits(monkeypatch)
    estimate = nested_estimate(search, clear, labels, cv=2, permutations=4)
    assert len(fits) == 6
    assert estimate.p_value == 1 / 5
    assert estimate.permuted_scores[0] == first.permuted_scores[0]
    assert estimate.permuted_scores.mean() == pytest.approx(0.5, abs=0.15)
    assert all(fit.y.sum() == 12 for fit in fits)
    assert "p = 0.2." in estimate.summary()
    pd.testing.assert_frame_equal(estimate.folds, first.folds)
    pd.testing.assert_frame_equal(estimate.probabilities, first.probabilities)
    with pytest.raises(ValueError, match="differ in their outer folds"):
        nested_estimate(search, clear, labels, cv=3)


def test_a_permutation_stored_without_predictions_is_redone_for_a_pooled_score(tmp_path):
    search = only("naive_bayes", scoring="f1", run_dir=tmp_path)
    expected = nested_estimate(search, X, y, cv=2, permutations=1).permuted_scores
    record = json.loads((path := tmp_path / "permutation-0-fold-0.json").read_text())
    del record["probabilities"]
    path.write_text(json.dumps(record))
    assert nested_estimate(search, X, y, cv=2, permutations=1).permuted_scores == expected


def permuted(labels, groups, rng):
    return permute(labels, groups, choose_scheme(np.eye(2)[labels], groups), rng)


def test_a_permutation_keeps_what_groups_have_in_common():
    rng = np.random.default_rng(0)
    groups = rng.permutation(ROWS // 4)
    by_group = permuted(groups % 2, groups, rng)
    assert (by_group != groups % 2).any()
    assert sorted(np.bincount(groups, by_group)) == [0] * 6 + [4] * 6
    within = permuted(y, groups, rng)
    assert (within != y).any()
    assert np.array_equal(np.bincount(groups, within), np.bincount(groups, y))


def test_one_mixed_group_does_not_pin_the_labels_of_the_others():
    rng, groups = np.random.default_rng(0), np.arange(120) // 3
    labels = groups % 2
    labels[0] = 1
    draws = np.array([permuted(labels, groups, rng) for _ in range(30)])
    assert (draws != labels).mean() == pytest.approx(0.5, abs=0.05)
    for draw in draws:
        assert sorted(np.bincount(groups, draw)) == sorted(np.bincount(groups, labels))

    clear = rng.normal(size=(120, 2)) + 6 * labels[:, None]
    estimate = nested_estimate(only("naive_bayes"), clear, labels, groups, cv=2, permutations=3)
    assert estimate.permuted_scores.max() < 0.75 < estimate.score


def test_perfect_folds_still_leave_doubt_and_replicates_do_not_lessen_it():
    clear, labels = numbered(shift=30)
    search, tripled = only("naive_bayes"), np.repeat(ROWS, 3)
    expected = tuple(stats.binomtest(48, 48).proportion_ci(0.95, "wilson"))
    assert nested_estimate(search, clear, labels, cv=2).interval == pytest.approx(expected)
    replicated = nested_estimate(search, clear[tripled], labels[tripled], tripled, cv=2)
    assert replicated.interval == pytest.approx(expected)


def test_the_table_of_metrics_agrees_with_the_headline():
    estimate = nested_estimate(only("naive_bayes"), X, y, cv=3)
    expected = estimate.score, *estimate.interval
    assert tuple(estimate.metrics.loc["accuracy"]) == pytest.approx(expected)


def test_a_regression_is_scored_on_its_pooled_predictions():
    estimate, (table, amounts) = reported.regression_estimate(), reported.amounts()
    rows = estimate.out_of_fold
    first = rows[rows["fold"] == 0]
    train = np.setdiff1d(np.arange(60), first["row"])
    model = tiny_regressor().fit(table[train], amounts[train])
    np.testing.assert_allclose(first["prediction"], model.predict(table[first["row"]]))
    rmse = root_mean_squared_error(amounts[rows["row"]], rows["prediction"])
    assert -estimate.score == pytest.approx(rmse) == estimate.metrics.at["rmse", "value"]
    assert list(-estimate.metrics.loc["rmse", ["high", "low"]]) == list(estimate.interval)
    assert f"Nested estimate of RMSE: {rmse:#.3g}" in estimate.summary()


def test_it_says_how_long_it_will_take_before_it_starts(monkeypatch, capsys):
    def stop(*args, **kwargs):
        raise KeyboardInterrupt

    fitted = tiny().fit(X, y)
    fitted.adopt(replace(fitted.record_, run=replace(fitted.record_.run, seconds=7200)))
    monkeypatch.setattr(ECAClassifier, "fit", stop)
    for search, said in ((tiny(time_budget=30), "up to about 10 min"), (fitted, "about 40.0 h")):
        with pytest.raises(KeyboardInterrupt):
            nested_estimate(search, X, y, permutations=3)
        assert capsys.readouterr().err == f"Runs to do: 20. That will take {said}.\n"


def test_an_estimate_is_repeatable_and_comes_back_from_its_file(tmp_path, capsys):
    nested_estimate(tiny(), X, y, cv=2, verbose=False).save(tmp_path / "estimate.eca")
    assert capsys.readouterr().err == ""
    loaded, again = (
        NestedEstimate.load(tmp_path / "estimate.eca"),
        nested_estimate(tiny(), X, y, cv=2),
    )
    assert loaded.summary() == again.summary()
    pd.testing.assert_frame_equal(without_times(loaded.folds), without_times(again.folds))
    pd.testing.assert_frame_equal(loaded.out_of_fold, again.out_of_fold)
    other = nested_estimate(tiny(random_state=1), X, y, cv=2)
    assert not np.array_equal(*(own.out_of_fold[["row", "fold"]] for own in (again, other)))


@pytest.mark.parametrize(
    ("scoring", "settings", "message"),
    [
        ("accuracy", {"confidence": 95}, "such as 0.95"),
        ("accuracy", {"permutations": -1}, "permutations must be a whole number"),
        ("accuracy", {"cv": 1}, "at least 2 folds"),
        ("accuracy", {"cv": [(ROWS[:24], ROWS[24:])]}, "needs at least two"),
        ("accuracy", {"cv": [(ROWS, ROWS[:9])] * 2}, "among its training rows"),
        ("accuracy", {"cv": 2, "groups": y}, "one class alone"),
        ("accuracy", {"cv": KFold(5), "groups": ROWS % 6}, "one group on both sides"),
        ("accuracy", {"batches": [1, 2]}, "one batch for each row"),
        ("f1_samples", {}, "f1_samples cannot score the outer folds"),
    ],
)
@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
def test_bad_input_is_named_before_any_search(scoring, settings, message, monkeypatch):
    fits = watch_fits(monkeypatch)
    with pytest.raises(ValueError, match=message):
        nested_estimate(tiny(scoring=scoring), X, y, **settings)
    assert not fits
