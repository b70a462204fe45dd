"""Gross errors are set aside, and rows that are merely unusual stay."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import KFold

from eca_core import ECAClassifier, ECARegressor, load, nested_estimate, write_report
from eca_core.review import Reviewer
from eca_core.review.tails import isolated
from eca_core.storage import RecipeRegressor
from eca_core.tables import DataWarning
from eca_core.targets import Amounts, Classes

QUICK = {"max_evaluations": 2, "random_state": 0}


def spectra(rows=80, seed=0):
    rng, axis = np.random.default_rng(seed), np.linspace(0, 1, 60)
    amounts = rng.normal(10, 1.5, (rows, 8))
    bands = np.exp(-(((axis - np.linspace(0.1, 0.9, 8)[:, None]) / 0.08) ** 2))
    X = amounts @ bands / 10 + rng.normal(0, 0.002, (rows, 60))
    table = pd.DataFrame(X, [f"S-{k:03}" for k in range(rows)], 1000 + 4 * np.arange(60))
    return table, amounts[:, 0] + rng.normal(0, 0.1, rows)


def gross(X, y):
    target = Amounts(y) if y.dtype.kind == "f" else Classes(y)
    return {f.row: f.reason for f in Reviewer.of(X, target).review().findings if f.is_gross}


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda y: -9999, "code"),
        (lambda y: 999.9, "code"),
        (lambda y: 10 * y, "decimal"),
        (lambda y: y / 10, "decimal"),
        (lambda y: 437.0, "far"),
    ],
)
def test_a_wrong_amount(spoil, reason):
    X, y = spectra()
    y[7] = spoil(y[7])
    assert list(found := gross(X, y)) == [7] and reason in found[7]


def test_a_code_may_fill_many_rows():
    X, y = spectra()
    y[::4] = -999
    assert list(gross(X, y)) == list(range(0, 80, 4))


@pytest.mark.parametrize("amounts", [True, False])
@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda scan: 0 * scan, "blank"),
        (lambda scan: np.nan * scan, "missing"),
        (lambda scan: np.sin(np.arange(60.0) ** 2) / 1000, "weak"),
        (lambda scan: np.minimum(scan, np.median(scan)), "saturated"),
        (lambda scan: 1 + np.sin(np.arange(60.0) ** 2) / 3, "noise"),
        (lambda scan: 100 * scan, "far"),
    ],
)
def test_failed_scans(spoil, reason, amounts):
    X, y = spectra()
    for row in (3, 40):
        X.iloc[row] = spoil(X.iloc[row].to_numpy())
    found = gross(X, y if amounts else y > 10)
    assert list(found) == [3, 40] and reason in found[3]


def test_a_misplaced_point_in_a_feature_names_its_column():
    X = pd.DataFrame(np.random.default_rng(0).normal(170, 9, (90, 4)), columns=list("abcd"))
    X.loc[11, "c"] *= 10
    assert gross(X, np.arange(90) % 2) == {11: "its 'c' is far from that of any other row"}


def test_long_tails_stay():
    tables = 0
    for seed in range(30):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(150, 4))
        tables += bool(gross(X, np.exp(X[:, 0] + rng.normal(0, 0.8, 150))))
        tables += bool(gross(np.exp(X), np.arange(150) % 2))
    assert tables <= 1  # Of 60; the rule allows one in a hundred for the heaviest tails.


def test_a_pareto_tail_is_cut_no_more_often_than_allowed():
    tails = np.random.default_rng(0).pareto(1.0, (2000, 50)) + 1
    # Either of the two highest gaps may be taken for an error.
    assert 0.03 < np.mean([len(isolated(sizes, 1.01, 0.05)) > 0 for sizes in tails]) < 0.11


def test_a_rare_class_a_strong_standard_and_a_hard_row_stay():
    X, y = spectra()
    labels, odd = 1 * (y > 10), X.copy()
    odd.iloc[:2], labels[:2] = odd.iloc[:2].to_numpy() * [[50], [200]], 2
    assert not gross(odd, labels)
    X.iloc[5], y[5] = 20 * X.iloc[5], 20 * y[5]
    y[9] += 3
    findings = Reviewer.of(X, Amounts(y)).review().findings
    assert [(f.row, f.is_gross) for f in findings] == [(5, False), (9, False)]


@pytest.fixture(scope="module")
def spoiled():
    X, y = spectra()
    X.iloc[20], y[7], y[30] = 0, -9999, y[30] + 3
    X.loc["Gesamt"], y = X.sum(), np.append(y, y.sum())
    with pytest.warns(DataWarning, match="Set aside: row 'S-007' .* keep_rows=True"):
        return ECARegressor(**QUICK).fit(X, y), X, y


def test_the_model_is_that_of_the_other_rows(spoiled):
    model, X, y = spoiled
    assert model.set_aside_["row"].to_dict() == {"S-007": 7, "S-020": 20, "Gesamt": 80}
    kept, new = np.delete(np.arange(81), [7, 20, 80]), spectra(seed=1)[0]
    clean = ECARegressor(**QUICK).fit(X.iloc[kept], y[kept])
    assert clean.set_aside_.empty and clean.corrected_score_ == model.corrected_score_
    for method in ("predict", "predict_interval", "novelty"):
        assert_allclose(getattr(model, method)(new), getattr(clean, method)(new))
    assert_allclose(RecipeRegressor(model.recipe_).fit(X, y).predict(new), model.predict(new))


def test_positions_are_those_of_the_users_table(spoiled):
    model, _, y = spoiled
    assert_allclose(model.out_of_fold_["label"], y[model.out_of_fold_["row"]])
    assert_allclose(model.embedding_["label"], y[model.embedding_.index])
    tested = np.concatenate([test for _, test in model.folds_])
    assert set(range(81)) - set(tested) == {7, 20, 80}
    assert not {7, 20, 80} & set(model.residuals_["row"])


def test_the_summary_and_the_report_list_them(spoiled, tmp_path):
    model = spoiled[0]
    summary = " ".join(model.summary().split())
    assert "S-020" in summary and "blank" in summary and "other 78 rows" in summary
    write_report(model, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(text in page for text in ("S-007", "Gesamt", "S-030", "does not fit"))


def test_a_file_keeps_their_positions_and_no_id(spoiled, tmp_path):
    spoiled[0].save(tmp_path / "model.eca")
    assert load(tmp_path / "model.eca").set_aside_.index.tolist() == [7, 20, 80]
    with zipfile.ZipFile(tmp_path / "model.eca") as archive:
        assert not any(b"S-0" in archive.read(name) for name in archive.namelist())


@pytest.mark.filterwarnings("ignore::eca_core.tables.DataWarning")
def test_given_folds_lose_only_those_rows(spoiled):
    _, X, y = spoiled
    model = ECARegressor(cv=KFold(3), **QUICK).fit(X, y)
    for (_, found), (_, given) in zip(model.folds_, KFold(3).split(X), strict=True):
        assert found.tolist() == [row for row in given if row not in (7, 20, 80)]


def test_one_argument_keeps_every_row(spoiled):
    model = ECARegressor(keep_rows=True, **QUICK).fit(*spoiled[1:])
    assert model.set_aside_.empty and len(model.out_of_fold_) == 81


def test_no_test_row_is_left_out_of_a_score():
    X, y = spectra()
    X.iloc[20] = 0
    with pytest.warns(DataWarning, match="includes these, which may be wrong: row 'S-020'"):
        estimate = nested_estimate(ECAClassifier(**QUICK), X, y > 10, cv=2, verbose=False)
    assert sorted(estimate.out_of_fold["row"]) == list(range(80))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("rows", [2, 3, 4, 5])
@pytest.mark.parametrize("kind", [ECAClassifier, ECARegressor])
def test_few_rows_give_a_model_or_a_refusal(kind, rows):
    X, y = np.arange(rows)[:, None] ** 1.5, np.array([0, 1, 1, 0, 1])[:rows]
    try:
        assert len(kind(**QUICK).fit(X, y).predict(X)) == rows
    except ValueError as error:
        assert rows < 4 and "too few" in str(error)


@pytest.mark.parametrize("factor", [10, 0.1])
def test_several_slips_in_a_small_table(factor):
    X, y = spectra(rows=40)
    y[[3, 9, 20, 31]] *= factor
    assert list(gross(X, y)) == [3, 9, 20, 31]


def test_one_wrong_reference_value_for_all_scans_of_a_specimen():
    (X, y), scans = spectra(rows=18), np.repeat(np.arange(18), 3)
    y[4] *= 10
    noise = np.random.default_rng(0).normal(0, 0.002, (54, 60))
    assert list(gross(X.iloc[scans] + noise, y[scans])) == [12, 13, 14]


def test_a_zero_among_positive_amounts_and_a_code_in_a_tiny_table():
    X, y = spectra(rows=40)
    assert list(gross(X, np.where(np.arange(40) == 6, 0, y + 20))) == [6]
    assert list(gross(X[:12], np.where(np.arange(12) == 6, -9999, y[:12]))) == [6]


def test_totals_with_a_label_of_their_own_and_the_means_of_classes():
    X, y = spectra()
    labels = np.where(y > 10, "high", "low")
    means = X.groupby(labels).mean()
    assert list(gross(pd.concat([X, means]), np.append(labels, means.index))) == [80, 81]
    X.loc["Total"] = X.sum()
    with pytest.warns(DataWarning, match="Total"):
        model = ECAClassifier(**QUICK).fit(X, np.append(labels, "Total"))
    assert model.classes_.tolist() == ["high", "low"]


def test_all_that_pandas_describes():
    X, y = spectra(rows=50)
    table = pd.concat([X.assign(y=y), X.assign(y=y).describe()])
    assert list(gross(table.drop(columns="y"), table["y"].to_numpy())) == list(range(50, 58))
