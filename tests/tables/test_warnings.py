"""What Python is told about a training table, and about new rows."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import StandardScaler

from eca_core import ECAClassifier
from eca_core.tables import (
    DataWarning,
    TypeColumns,
    check_amounts,
    warn_of_suspect_data,
)

pytestmark = pytest.mark.filterwarnings("error::eca_core.tables.DataWarning")

RNG = np.random.default_rng(1)
SICK = np.arange(40) % 2 == 1
NOISE = RNG.normal(size=40)
TABLE = pd.DataFrame(RNG.normal(size=(40, 3)) + np.outer(SICK, [2, 0, 0]), columns=[*"abc"])


def warnings_of(table, y=SICK, groups=None, **keywords):
    with warnings.catch_warnings(record=True, action="always") as caught:
        warn_of_suspect_data(table, y, groups, **keywords)
    return [str(warning.message) for warning in caught]


def fit(X, y=SICK, **arguments):
    portfolio = {"preprocessors": "standardize", "transforms": "identity"}
    settings = {"classifiers": "logistic_regression", "max_evaluations": 1, "cv": 3}
    return ECAClassifier(**portfolio | settings | arguments, random_state=0).fit(X, y)


@pytest.mark.parametrize(
    ("name", "column", "warning"),
    [
        ("name", [f"P{row}" for row in range(40)], "look like IDs"),
        ("row", NOISE.argsort(), "look like IDs"),
        ("record", 1000 + 7 * np.arange(40), "look like IDs"),
        ("patient_id", np.arange(40) // 4, "look like IDs"),
        ("code", SICK * 3, "give the label away"),
        ("ward", np.where(SICK, np.where(NOISE > 0, "A", "B"), "C"), "give the label away"),
        ("dose", np.where(SICK, NOISE, np.nan), "give the label away"),
        ("bill", SICK + NOISE / 100, "give the label away"),
        ("mass", [f"{row % 12} kg" for row in range(40)], "read as categories"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_suspect_column_gets_one_warning(name, column, warning):
    (line,) = (line for line in warnings_of(TABLE.assign(**{name: column})) if warning in line)
    assert f": {name!r}." in line


@pytest.mark.parametrize("first_step", [None, StandardScaler()])
def test_a_fit_types_its_table_once(monkeypatch, first_step):
    typed, fit_transform = [], TypeColumns.fit_transform

    def counting(self, X, *arguments, **keywords):
        typed.append(X is TABLE)
        return fit_transform(self, X, *arguments, **keywords)

    monkeypatch.setattr(TypeColumns, "fit_transform", counting)
    fit(TABLE, first_step=first_step)
    assert sum(typed) == 1


def test_ordinary_columns_get_no_warning():
    ordinary = {
        "fluid": (np.roll(NOISE, 1) * 1000).round(),
        "day": np.datetime64("2024-01-01") + np.arange(40),
        "length": 9 * SICK + NOISE,
        "width": 9 * SICK - NOISE[::-1],
    }
    assert warnings_of(TABLE.assign(**ordinary)) == []


def test_a_copy_of_a_continuous_target_gets_a_warning_and_a_good_predictor_does_not():
    table = TABLE.assign(good=NOISE + TABLE["b"] / 5, copy=-np.exp(NOISE))
    (line,) = warnings_of(table, NOISE, amounts=True)
    assert "give the target away: 'copy'." in line


def test_fit_warns_of_a_constant_table():
    with pytest.warns(DataWarning, match="Every column is constant or empty"):
        fit(pd.DataFrame({"a": 1.0, "b": "x", "c": np.full(40, np.nan)}))


def test_that_a_cell_is_missing_is_learned_and_is_no_surprise_at_predict():
    table = TABLE[["b"]].assign(detected=np.where(SICK, 1.0, np.nan))
    with pytest.warns(DataWarning, match="give the label away"):
        model = fit(table)
    assert model.best_score_ == 1
    assert model.predict(table[:1]).tolist() == [False]


@pytest.mark.parametrize("first_step", [None, SimpleImputer()])
def test_empty_rows_and_columns_are_named_at_predict(first_step):
    model = fit(TABLE, first_step=first_step)
    with pytest.warns(DataWarning, match="they are empty: 'a'"):
        model.predict(TABLE.assign(a=np.nan))
    with pytest.warns(DataWarning, match="predictions mean nothing: 'blank'"):
        model.best_pipeline_.predict(TABLE.reindex([0, "blank", 1]))


def test_a_model_needs_only_the_columns_that_it_reads():
    model = fit(TABLE, max_features=1)
    assert model.selected_features_ == ["a"]
    for table in TABLE[["a"]], TABLE.assign(b="broken", c=np.nan):
        assert_array_equal(model.predict_proba(table), model.predict_proba(TABLE))
    with pytest.raises(ValueError, match=r"lacks columns.*: 'a'\."):
        model.predict(TABLE[["b"]])


def test_matching_by_position_is_never_silent():
    twins = TABLE.set_axis([*"aac"], axis="columns")
    with pytest.warns(DataWarning, match="share each of these names: 'a'"):
        model = fit(twins)
    with pytest.warns(DataWarning, match="no column names, so the columns are matched by position"):
        model.predict(twins.to_numpy())


def test_names_match_in_another_spelling_only_where_that_is_unambiguous():
    columns = TypeColumns().fit(pd.DataFrame([[1, 2, 3, 4]], columns=[4000.0, "pH", "co", "Co"]))
    new = pd.DataFrame([[4, 3, 2, 1]], columns=["Co", "co", " PH", "4e3"])
    assert columns.transform(new).tolist() == [[1, 2, 3, 4]]
    with pytest.raises(ValueError, match=r"lacks columns.*'co'"):
        columns.transform(new.drop(columns="co"))


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([2.5, 2.5, 2.5], "constant: it is 2.5 in every row"),
        ([1.5, None, 2.5], "missing in row 1"),
        (pd.Series([1.5, 2.5, np.inf], [*"xyz"]), "is inf in row 'z'"),
        ([1.5, "<0.1", 2.5], "is '<0.1' in row 1. Correct the cell"),
        (["low", "high", "low"], "use ECAClassifier"),
        (None, "requires y to be passed"),
    ],
)
def test_a_target_that_is_no_amount_is_refused(y, message):
    with pytest.raises(ValueError, match=message):
        check_amounts(y, 3)


def test_amounts_of_any_type_become_floats():
    assert check_amounts([1, "2.5", True], 3).tolist() == [1.0, 2.5, 1.0]


@pytest.mark.parametrize("slip", ["Porto.", "\uff30orto"])
def test_categories_that_nearly_agree_are_named_unless_declared(slip):
    table = TABLE.assign(town=[slip, *["Porto"] * 19, *["Lyon"] * 20])
    [warning] = warnings_of(table)
    assert all(repr(text) in warning for text in ("town", slip, "Porto"))
    assert "Lyon" not in warning
    assert warnings_of(table.astype({"town": "category"})) == []
