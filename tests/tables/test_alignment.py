"""Labels and groups find their rows by pandas ID."""

import numpy as np
import pandas as pd
import pytest

from eca_core import ECAClassifier, ECARegressor, evaluate, find_panels, nested_estimate, run_study
from eca_core.storage import RecipeClassifier
from eca_core.tables import aligned

QUICK = {"max_evaluations": 1, "cv": 2, "random_state": 0}
IDS = [f"p{k}" for k in range(40)]
Y = pd.Series(np.arange(40) % 2, IDS)
X = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)) + 4 * Y.to_numpy()[:, None], IDS)
SHUFFLED = Y.sample(frac=1, random_state=0)


def test_every_entry_point_aligns():
    search = ECAClassifier(**QUICK)
    model = ECAClassifier(**QUICK).fit(X, SHUFFLED)
    scores = [
        model.best_score_,
        model.score(X, SHUFFLED, sample_weight=SHUFFLED + 1),
        evaluate(model, X, SHUFFLED).metrics.loc["accuracy", "value"],
        nested_estimate(search, X, SHUFFLED, cv=2, verbose=False).score,
        run_study(search, X, SHUFFLED, variants="full", repeats=1).runs["test_score"][0],
        find_panels(search, X, SHUFFLED, sizes=[2]).table["score"].iloc[0],
        RecipeClassifier(model.recipe_).fit(X, SHUFFLED).score(X, SHUFFLED),
        ECARegressor(**QUICK).fit(X, SHUFFLED).score(X, SHUFFLED),
    ]
    assert min(scores) > 0.85


def test_groups_are_aligned():
    groups = pd.Series(np.arange(40) // 4, IDS)
    model = ECAClassifier(**QUICK).fit(X, Y, groups=groups.sample(frac=1, random_state=0))
    assert not any(set(groups.iloc[a]) & set(groups.iloc[b]) for a, b in model.folds_)


@pytest.mark.parametrize(
    ("rows", "labels"), [([2, 0, 1], [0, 1, 2]), ("aab", "aba"), ("abc", "bcd")]
)
def test_what_has_two_meanings_is_refused(rows, labels):
    with pytest.raises(ValueError, match=r"index of y .* y.loc\[X.index\].* y.to_numpy"):
        aligned(pd.DataFrame({"x": 0}, list(rows)), y=pd.Series(0, list(labels)))


@pytest.mark.parametrize(("rows", "labels"), [([7, 1, 9], [0, 1, 2]), ("abc", "xyz"), ("aab",) * 2])
def test_otherwise_rows_are_paired_by_position(rows, labels):
    y = pd.Series([1, 2, 3], list(labels))
    assert aligned(pd.DataFrame({"x": 0}, list(rows)), y=y)[0] is y


@pytest.mark.parametrize("rows", [[11, 12, 13], ["11 ", "12 ", "13 "]])
def test_ids_are_the_same_as_numbers_and_as_text(rows):
    y = pd.Series([3, 1, 2], ["13", "11", "12"])
    assert aligned(pd.DataFrame({"x": 0}, rows), y=y)[0].tolist() == [1, 2, 3]


def test_ids_in_a_column_and_in_another_order_are_refused():
    table = X.reset_index(names="who")
    assert aligned(table, y=Y)[0] is Y
    with pytest.raises(ValueError, match=r"X.set_index\('who'\)"):
        aligned(table, y=SHUFFLED)
