"""Totals are no samples in any analysis, and every sample keeps its place in the user's table."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import KFold

from eca_core import evaluate, nested_estimate, run_study
from eca_core.storage.recipe import RecipeRegressor
from tests.analysis.searches import tiny, tiny_regressor

pytestmark = pytest.mark.filterwarnings("ignore:These rows are no", "ignore:Set aside")

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(10, 2, (60, 5)), [f"s{i}" for i in range(60)], list("abcde"))
y = X["a"] + X["b"] - X["c"] + rng.normal(0, 0.1, 60)
SAMPLES = [*range(20), *range(21, 61)]


def inserted(values, row):
    new = values.iloc[:1].set_axis(["all"]).astype(object)
    new.iloc[0] = row
    return pd.concat([values[:20], new, values[20:]]).infer_objects()


@pytest.mark.parametrize(("statistic", "label"), [("sum", y.sum()), ("mean", np.nan)])
def test_an_estimate_is_that_of_the_samples_alone(statistic, label):
    table, amounts = inserted(X, X.agg(statistic)), inserted(y, label)
    batches = inserted(pd.Series(np.arange(60) % 2, X.index), np.nan)
    found = nested_estimate(tiny_regressor(), table, amounts, batches=batches, cv=2, verbose=False)
    assert found.score == nested_estimate(tiny_regressor(), X, y, cv=2, verbose=False).score
    rows = found.out_of_fold
    assert sorted(rows["row"]) == SAMPLES
    assert rows["id"].tolist() == table.index[rows["row"]].tolist()
    assert rows["batch"].tolist() == batches.iloc[rows["row"]].tolist()
    assert "were dropped: row 'all'" in found.warnings[0]


def test_fixed_outer_folds_name_rows_of_the_users_table():
    table, amounts = inserted(X, X.sum()).to_numpy(), inserted(y, y.sum()).tolist()
    folds = list(KFold(2).split(table))
    rows = nested_estimate(tiny_regressor(), table, amounts, cv=folds, verbose=False).out_of_fold
    assert rows.loc[rows["fold"] == 1, "row"].tolist() == folds[1][1].tolist()


def test_a_study_drops_a_total_with_a_label_of_its_own():
    labels = pd.Series(np.where(y > 10, "high", "low"), X.index)
    tables = (X, labels), (inserted(X, X.sum()), inserted(labels, "Total"))
    clean, found = (run_study(tiny(), *own, variants="full", repeats=1) for own in tables)
    assert_allclose(found.runs["test_score"], clean.runs["test_score"])
    assert (found.run_info["rows"], found.run_info["classes"]) == (60, 2)


def test_an_evaluation_drops_totals_and_names_gross_errors():
    model, wrong = tiny_regressor().fit(X + 0.01, y), y.mask(y.index == "s30", -9999)
    table, amounts = inserted(X, X.sum()).to_numpy(), inserted(wrong, np.nan).to_numpy()
    with pytest.warns(UserWarning, match="may be wrong: row 31 .its target, -9999"):
        found = evaluate(model, table, amounts)
    assert found.predictions["row"].tolist() == SAMPLES
    assert_allclose(found.predictions["label"], wrong)
    assert "were dropped: row 20" in found.summary()


def test_fit_sets_aside_a_total_without_a_label_or_a_group():
    wrong, groups = y.mask(y.index == "s30", -9999), pd.Series(np.arange(60) // 2, X.index)
    table, amounts = inserted(X, X.mean()), inserted(wrong, np.nan)
    model = tiny_regressor().fit(table, amounts, inserted(groups, np.nan))
    assert model.set_aside_["row"].to_dict() == {"all": 20, "s30": 31}
    assert_allclose(model.out_of_fold_["label"], amounts.iloc[model.out_of_fold_["row"]])
    assert_allclose(model.predict(X), tiny_regressor().fit(X, wrong, groups).predict(X))
    assert_allclose(RecipeRegressor(model.recipe_).fit(table, amounts).predict(X), model.predict(X))
    with pytest.raises(ValueError, match="missing in row 's3'"):
        model.fit(table, amounts.mask(amounts.index == "s3"))


def test_groups_that_share_copies_count_as_one():
    rows, visits = np.repeat(np.arange(40), 4), [f"visit {row // 2:02}" for row in range(160)]
    table, amounts = X.to_numpy()[rows], y.to_numpy()[rows]
    evaluation = evaluate(tiny_regressor().fit(X[40:], y[40:]), table, amounts, visits)
    estimate = nested_estimate(tiny_regressor(), table, amounts, visits, cv=2, verbose=False)
    for result in evaluation, estimate:
        assert result.predictions.sort_values("row")["group"].tolist() == [
            visits[4 * row] for row in rows
        ]
    assert estimate.out_of_fold.groupby("group")["fold"].nunique().max() == 1
