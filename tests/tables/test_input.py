"""Tables, labels and groups as they reach `ECAClassifier`."""

import tracemalloc
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.compose import make_column_transformer

from eca_core import ECAClassifier, load

# These tables are so small and plain that many of them look suspect.
pytestmark = pytest.mark.filterwarnings("ignore::eca_core.tables.DataWarning")

ROWS = 30
Y = np.arange(ROWS) % 2
X = np.random.default_rng(0).integers(0, 5, (ROWS, 3)) + np.outer(Y, [9, 0, 0])
FRAME = pd.DataFrame(X, columns=["a", "b", "c"])


def fit(X, y=Y, groups=None, **arguments):
    portfolio = {"preprocessors": "standardize", "transforms": "identity"}
    settings = {"classifiers": "naive_bayes", "max_evaluations": 1, "cv": 3, "random_state": 0}
    return ECAClassifier(**portfolio | settings | arguments).fit(X, y, groups=groups)


def read_only(array):
    array = array.astype(float)
    array.flags.writeable = False
    return array


def with_cell(table, row, column, value):
    table = table.astype(object)
    table.loc[row, column] = value
    return table


@pytest.fixture(scope="module")
def plain():
    return fit(X.astype(float))


@pytest.fixture(scope="module")
def named():
    return fit(FRAME)


FORMS = {
    "lists": X.tolist(),
    "uint8": X.astype(np.uint8),
    "float16": X.astype(np.float16),
    "long double": X.astype(np.longdouble),
    "big-endian": X.astype(">f8"),
    "fortran": np.asfortranarray(X, float),
    "read-only": read_only(X),
    "objects": X.astype(object),
    "numerals": X.astype(float).astype(str),
    "masked": np.ma.masked_array(X),
    "records": FRAME.to_records(index=False),
    "csr matrix": sparse.csr_matrix(X),
    "coo array": sparse.coo_array(X),
    "frame": FRAME.set_axis(range(ROWS, 0, -1)),
    "nullable": FRAME.astype("Int64"),
    "sparse frame": FRAME.astype(pd.SparseDtype(int)),
    "decimals": FRAME.map(Decimal),
    "arrow dtypes": FRAME.astype("int64[pyarrow]"),
    "arrow table": pa.table(FRAME),
    "repeated names": FRAME.set_axis(["a", "a", 0], axis="columns"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_table_gives_the_same_model(form, plain):
    expected = plain.predict_proba(X)
    assert_array_equal(fit(FORMS[form]).predict_proba(FORMS[form]), expected)
    assert_array_equal(plain.predict_proba(FORMS[form]), expected)


def test_the_table_is_left_as_it_was():
    given = np.where(X == 0, np.nan, X)
    before = given.copy()
    fit(given).predict(given)
    assert_array_equal(given, before)


@pytest.mark.parametrize(
    "column",
    [
        np.where(Y, "sick", "well"),
        pd.Categorical(np.where(Y, 7, 3)),
        pd.array(np.where(Y, "sick", None), dtype="string"),
        Y.astype(bool),
        pd.array([*Y.astype(bool)], dtype="boolean"),
        [["x", 1.5][label] for label in Y],
        pd.to_datetime(np.where(Y, "2020-01-01", "2024-06-30"), utc=True),
        pd.to_timedelta(Y, unit="D"),
        pd.cut(Y, 2),
    ],
    ids=lambda column: str(pd.Series(column).dtype),
)
def test_a_column_of_any_type_is_learned_from_and_saved(column, tmp_path):
    table = pd.DataFrame({"signal": column, "empty": np.nan, "constant": "same"})
    fit(table).save(tmp_path / "model.eca")
    model = load(tmp_path / "model.eca")
    assert_array_equal(model.predict(table), Y)
    assert model.predict(table.iloc[[3]]) == [1]


def test_missing_numbers_get_the_median_of_the_training_rows(named):
    gaps = pd.DataFrame({"a": [np.nan, None, pd.NA], "b": 1, "c": 1})
    assert_array_equal(
        named.predict_proba(gaps), named.predict_proba(gaps.assign(a=FRAME["a"].median()))
    )


def test_each_fold_imputes_and_encodes_from_its_own_training_rows():
    table = FRAME.assign(colour=["rare", *["common"] * (ROWS - 1)], a=np.arange(ROWS) ** 2)
    seen = []

    def spy(pipeline, rows, labels):
        gap = table.iloc[:1].assign(a=np.nan)
        seen.append((rows.index, pipeline[:2].transform(gap)[0]))
        return 0.0

    fit(table, scoring=spy)
    assert len(seen) == 3
    for held_out, encoded in seen:
        assert encoded[0] == table["a"].drop(held_out).median()
        assert encoded[3:].tolist() == ([0] if 0 in held_out else [0, 1])


def test_categories_are_frozen_at_fit_and_an_unseen_one_is_missing():
    model = fit(pd.DataFrame({"colour": pd.Categorical(np.where(Y, "red", "blue"))}))
    reordered = pd.Categorical(["red", "blue"], categories=["green", "red", "blue"])
    assert model.predict(pd.DataFrame({"colour": reordered})).tolist() == [1, 0]
    unseen, missing = model.predict_proba(pd.DataFrame({"colour": ["green", None]}))
    assert_array_equal(unseen, missing)


def test_text_that_looks_the_same_is_one_category():
    model = fit(pd.DataFrame({"site": np.where(Y, "São Paulo", "Oslo")}))
    spellings = ["São Paulo", "Sa\u0303o Paulo", " São\u00a0Paulo ", "Oslo "]
    assert model.predict(pd.DataFrame({"site": spellings})).tolist() == [1, 1, 1, 0]


def test_dates_and_numbers_are_not_taken_for_each_other(named):
    model = fit(FRAME.assign(b=pd.date_range("2024-01-01", periods=ROWS)))
    with pytest.raises(ValueError, match=r"'b' holds 45292 in row 0, but held dates"):
        model.predict(FRAME.assign(b=45292))
    with pytest.raises(ValueError, match=r"'b' holds '2024-05-01' in row 4, but held numbers"):
        named.predict(with_cell(FRAME, 4, "b", "2024-05-01"))


def test_a_column_that_was_empty_at_fit_may_hold_text():
    model = fit(FRAME.assign(remarks=np.nan))
    assert_array_equal(model.predict(FRAME.assign(remarks="late")), Y)


def test_columns_are_matched_by_name(named):
    shuffled = FRAME.assign(note="other")[["note", "c", "a", "b"]]
    assert_array_equal(named.predict_proba(shuffled), named.predict_proba(FRAME))
    assert named.feature_names_in_.tolist() == ["a", "b", "c"]


def test_a_first_step_gets_the_columns_by_name_too():
    model = fit(FRAME, first_step=make_column_transformer(("passthrough", [0])))
    assert_array_equal(model.predict(FRAME[["c", "b", "a"]]), Y)
    assert_array_equal(model.predict(X), Y)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (FRAME[["a", "c"]], "lacks columns.*'b'"),
        (X[:, :2], "2 features.*expecting 3"),
        (with_cell(FRAME, 4, "b", "high"), "'b' holds 'high' in row 4"),
        (with_cell(FRAME, 4, "b", np.inf), "'b' holds an infinity in row 4"),
        (X[0], "Reshape"),
    ],
)
def test_predict_refuses_what_does_not_match(named, table, message):
    with pytest.raises(ValueError, match=message):
        named.predict(table)


@pytest.mark.parametrize(
    "labels",
    [
        np.where(Y, "sick", "well"),
        [["no", "yes"][label] for label in Y],
        Y.astype(bool),
        np.where(Y, -1, 2**60 + 1),
        Y.astype(np.uint8),
        Y * 2.0,
        np.where(Y, b"a", b"b"),
        pd.Series(Y, dtype="Int64"),
        pd.Series(np.where(Y, "b", "a"), dtype=pd.CategoricalDtype(["b", "unused", "a"])),
        [date(2024, 1, 1 + label) for label in Y],
        np.where(Y, "2020-01-01", "2024-06-30").astype("datetime64[D]"),
        pd.cut(Y, 2),
    ],
    ids=lambda labels: type(next(iter(labels))).__name__,
)
def test_labels_come_back_as_they_went_in(labels, tmp_path):
    classifiers = ["naive_bayes", "svm_rbf", "logistic_regression"]
    model = fit(X, labels, classifiers=classifiers, max_evaluations=3)
    assert set(model.history_["status"]) <= {"ok", "discarded"}
    model.save(tmp_path / "model.eca")
    predicted = load(tmp_path / "model.eca").predict(X)
    assert list(predicted) == list(labels)
    if isinstance(labels, np.ndarray):
        assert predicted.dtype == labels.dtype


@pytest.mark.parametrize("common", [Y, np.zeros(ROWS, int)], ids=["three classes", "two classes"])
def test_a_class_of_one_row_is_kept_with_a_warning(common):
    labels, table = np.append(common[:-1], 9), np.vstack([X[:-1], [50, 50, 50]])
    with pytest.warns(UserWarning, match="fewer rows than the 3 folds.*9"):
        model = fit(table, labels)
    assert_array_equal(model.classes_, np.unique(labels))
    probabilities = model.predict_proba(table)
    assert probabilities.shape == (ROWS, len(model.classes_))
    assert_allclose(probabilities.sum(axis=1), 1)
    assert model.predict(table[-1:]) == [9]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((with_cell(FRAME, 4, "b", -np.inf).rename(index={4: "S4"}),), "'b'.*infinity in row 'S4'"),
        ((np.where(X.max() == X, np.inf, X),), "'x0' holds an infinity in row"),
        ((X * 1j,), "Complex"),
        ((X[:, :0],), "0 feature"),
        (([[1, 2], [3]], [0, 1]), "differ in length"),
        ((X, [*Y[:7], None, *Y[8:]]), "label is missing in row 7"),
        ((X, [*"ab" * 14, "a", np.nan]), "label is missing in row 29"),
        ((X, ["only"] * ROWS), "one class, 'only'"),
        ((X, Y + 0.5), "continuous, with 0.5 in row 0"),
        ((X, np.arange(ROWS)), "continuous, or like an ID"),
        ((X, [1, "a"] * 15), "1 in row 0 and 'a' in row 1"),
        ((X, np.eye(2)[Y]), r"y should be a 1d array.*\(30, 2\)"),
        ((X, Y[1:]), "X has 30 rows and y has 29"),
        ((X, Y, Y[1:]), "X has 30 rows and groups has 29"),
        ((X, Y, [*range(29), None]), "group is missing in row 29"),
        ((X, Y, ["p", "q"] * 15), "groups has 2 distinct values, fewer than the 3 folds"),
        ((np.zeros((2002, 1)), np.arange(2002) // 2), "1,001 classes; the limit is 1,000"),
    ],
)
def test_bad_input_is_refused_before_the_search(arguments, message, monkeypatch):
    monkeypatch.setattr("eca_core.search.run.open_pool", None)
    with pytest.raises(ValueError, match=message):
        fit(*arguments)


def test_a_cell_with_several_values_is_refused():
    with pytest.raises(TypeError, match=r"'b' holds \[1, 2\] in row 0"):
        fit(FRAME.assign(b=[[1, 2]] * ROWS))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (np.broadcast_to(0.0, (10_000_001, 1)), "rows; the limit is 10,000,000"),
        (np.broadcast_to(0.0, (2, 1_000_001)), "columns; the limit is 1,000,000"),
        (np.broadcast_to(0.0, (50_000, 10_001)), "cells; the limit is 500,000,000"),
        (sparse.coo_array((100_000, 100_000)), "80.0 GB when made dense"),
    ],
)
def test_a_table_past_a_limit_is_refused_before_it_is_copied(table, message, plain):
    tracemalloc.start()
    try:
        for call in (fit, plain.predict):
            with pytest.raises(ValueError, match=message):
                call(table)
        assert tracemalloc.get_traced_memory()[1] < 10**7
    finally:
        tracemalloc.stop()
