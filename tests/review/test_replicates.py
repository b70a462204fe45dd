"""Replicates that no column marks stay on one side of every split."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, load_iris, load_wine, make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GroupKFold, KFold, LeaveOneOut

from eca_core import ECAClassifier, nested_estimate, run_study
from eca_core.review import Reviewer, replicates
from eca_core.targets import Amounts, Classes

NEAREST = {"classifiers": "knn", "transforms": "identity", "max_evaluations": 1, "random_state": 0}


def repeated(counts, columns=12, noise=0.05, shuffle=True):
    """Rows whose labels mean nothing, and the specimen of each."""
    rng = np.random.default_rng(0)
    specimen = np.repeat(np.arange(len(counts)), counts)
    specimen = rng.permutation(specimen) if shuffle else specimen
    X = rng.normal(size=(len(counts), columns))[specimen]
    return X + rng.normal(0, noise, X.shape), rng.integers(2, size=len(counts))[specimen], specimen


def found(X, y):
    return Reviewer.of(X, Amounts(y) if y.dtype.kind == "f" else Classes(y)).review().specimens


@pytest.mark.parametrize(
    "case",
    [
        repeated([4] * 40),
        repeated([2] * 30, noise=0),
        repeated([12] * 14),
        repeated([40] * 12, noise=0.02),
        repeated([10] * 7, noise=0.02),
        repeated([1, 2, 3, 5] * 12),
        repeated([1] * 150 + [2] * 6, noise=0.001),
        repeated([3] * 40, columns=200, noise=0.5),
        repeated([3] * 60, columns=4, noise=0.7, shuffle=False),
    ],
)
def test_the_specimens_are_found(case):
    X, y, specimen = case
    assert adjusted_rand_score(specimen, found(X, y)) == 1


def test_scans_that_differ_in_scatter():
    rng, specimen = np.random.default_rng(0), np.tile(np.arange(30), 3)
    bands = np.exp(-(((np.arange(80) - np.arange(5, 80, 10)[:, None]) / 6) ** 2))
    X = rng.normal(10, 1, (30, 8))[specimen] @ bands * rng.uniform(0.7, 1.3, (90, 1))
    X += rng.normal(0, 2, (90, 1)) + rng.normal(0, 0.01, X.shape)
    assert adjusted_rand_score(specimen, found(X, rng.normal(size=30)[specimen])) == 1


def test_a_tall_table_needs_not_all_distances(monkeypatch):
    monkeypatch.setattr(replicates, "EXACT_ROWS", 100)
    X, y, specimen = repeated([3] * 200)
    assert adjusted_rand_score(specimen, found(X, y)) == 1


def test_tight_classes_and_few_levels_are_no_replicates():
    rng = np.random.default_rng(0)
    tables = [
        *(load(return_X_y=True) for load in (load_iris, load_wine, load_digits)),
        *(make_blobs(120, 10, centers=k, cluster_std=0.01, random_state=0) for k in (3, 30)),
        make_blobs(120, 10, centers=30, cluster_std=0.01, shuffle=False, random_state=0),
        (rng.integers(3, size=(400, 4)), rng.integers(2, size=400)),
        *((rng.normal(size=(28, 3)), rng.normal(size=28)) for _ in range(20)),
        (rng.normal(size=(300, 1)), rng.integers(2, size=300)),
    ]
    assert [found(X, y) for X, y in tables] == [None] * len(tables)


@pytest.mark.parametrize("cv", [None, 60, KFold(4, shuffle=True, random_state=0), LeaveOneOut()])
def test_no_fold_splits_a_specimen(cv):
    X, y, specimen = repeated([4] * 40)
    model = ECAClassifier(cv=cv, **NEAREST).fit(X, y)
    assert not any(set(specimen[train]) & set(specimen[test]) for train, test in model.folds_)
    assert sorted(model.out_of_fold_["row"]) == list(range(160))
    assert model.best_score_ < 0.75 and "40 specimens" in " ".join(model.summary().split())


def test_a_group_for_each_row_declares_them_independent():
    X, y, _ = repeated([4] * 40)
    assert ECAClassifier(**NEAREST).fit(X, y, groups=np.arange(160)).best_score_ > 0.8


@pytest.mark.parametrize("cv", [None, GroupKFold(4)])
def test_groups_that_share_copies_are_joined(cv):
    X, y, specimen = repeated([4] * 40, shuffle=False)
    search, groups = ECAClassifier(cv=cv, **NEAREST), np.arange(160) // 2
    assert nested_estimate(search, X, y, groups, cv=cv, verbose=False).run_info["groups"] == 40
    model = search.fit(X, y, groups)
    assert not any(set(specimen[train]) & set(specimen[test]) for train, test in model.folds_)


def test_groups_that_all_measure_the_same_specimens_stay():
    X, y, _ = repeated([5] * 30, shuffle=False)
    with pytest.warns(UserWarning, match="seen in another group"):
        model = ECAClassifier(**NEAREST).fit(X, y, groups=np.arange(150) % 5)
    assert model.run_info_["groups"] == 5


@pytest.mark.parametrize(
    "column", [{"replicate": np.arange(120) % 3}, {"user": np.arange(120) % 10}]
)
def test_another_column_does_not_hide_them(column):
    X, y, specimen = repeated([3] * 40, columns=6)
    assert adjusted_rand_score(specimen, found(pd.DataFrame(X).assign(**column), y)) == 1


def test_visits_that_differ_are_joined_by_their_id_or_their_amount():
    X, y, specimen = repeated([3] * 40, noise=3)
    table = pd.DataFrame(X).assign(patient=[f"P{k}" for k in specimen])
    for given in (table, table.set_index("patient")):
        assert adjusted_rand_score(specimen, found(given, y)) == 1
    X, _, specimen = repeated([2, 3, 4] * 13, noise=0.7)
    assert adjusted_rand_score(specimen, found(X, np.sin(specimen))) == 1


@pytest.mark.parametrize("cv", [3, KFold(3)])
def test_the_nested_estimate_and_the_study_keep_them_together(cv):
    X, y, specimen = repeated([4] * 40)
    search = ECAClassifier(cv=cv, **NEAREST)
    estimate = nested_estimate(search, X, y, cv=cv, verbose=False)
    tested = estimate.out_of_fold
    assert tested["fold"].groupby(specimen[tested["row"]]).nunique().max() == 1
    study = run_study(search, X, y, variants=["full", "baseline_svm"], repeats=1, verbose=False)
    assert study.run_info["groups"] == 40 and study.runs["test_score"].max() < 0.75


def test_a_search_resumes_with_the_rows_that_it_began_with(tmp_path, monkeypatch):
    X, y, _ = repeated([4] * 40)
    first = ECAClassifier(run_dir=tmp_path, **NEAREST).fit(X, y)
    monkeypatch.setattr(replicates, "near_copies", lambda views: None)
    again = ECAClassifier(run_dir=tmp_path, **NEAREST).fit(X, y)
    assert again.run_info_["groups"] == 40
    pd.testing.assert_frame_equal(again.out_of_fold_, first.out_of_fold_)
