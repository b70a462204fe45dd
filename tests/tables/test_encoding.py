"""Typing and encoding, against scikit-learn's and pandas' own."""

import io

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import chi2_contingency
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder

from eca_core.tables import Encoding, TypeColumns, distinct_names

NUMBERS = st.floats(-1e6, 1e6) | st.just(np.nan)
CELLS = st.sampled_from([1, 1.0, "1", True, 2.5, "2.5", "a", " a", "", None, np.nan, "2024-01-31"])


@given(arrays(float, (7, 3), elements=NUMBERS), arrays(float, (4, 3), elements=NUMBERS))
def test_imputing_equals_simple_imputer(train, test):
    oracle = SimpleImputer(strategy="median", keep_empty_features=True).fit(train)
    assert_allclose(Encoding.learn(train)(test), oracle.transform(test), atol=1e-9)


@given(*(arrays("U1", (6, 2), elements=st.sampled_from("abcd")) for _ in range(2)))
def test_categories_equal_one_hot_encoder(train, test):
    types = TypeColumns(ids=()).fit(train)
    encoding = Encoding.learn(types.transform(train), types.categorical_)
    oracle = OneHotEncoder(handle_unknown="ignore", sparse_output=False).fit(train)
    assert_array_equal(encoding(types.transform(test)), oracle.transform(test))


def test_without_a_target_only_the_commonest_categories_get_a_column():
    codes = np.repeat(np.arange(40.0), np.arange(1, 41))[:, np.newaxis]
    encoded = Encoding.learn(codes, [0])(np.arange(40.0)[:, np.newaxis])
    assert_array_equal(encoded, np.eye(40)[:, 8:])


@given(st.integers(3, 30), st.integers(0, 30))
def test_a_missing_cell_gets_an_indicator_if_chi_squared_says_so(of_first, of_second):
    y, missing = np.repeat([0, 1], 31), np.arange(31) < [[of_first], [of_second]]
    column = np.where(missing.ravel(), np.nan, 1.0)[:, np.newaxis]
    counts = [[of_first, 31 - of_first], [of_second, 31 - of_second]]
    is_informative = chi2_contingency(counts, correction=False).pvalue <= 0.05
    oracle = SimpleImputer(strategy="median", add_indicator=is_informative)
    assert_array_equal(Encoding.learn(column, (), y)(column), oracle.fit_transform(column))


def test_random_gaps_do_not_widen_a_wide_table_and_amounts_count_as_a_target():
    rng = np.random.default_rng(0)
    amounts, matrix = rng.normal(size=60), rng.normal(size=(60, 2000))
    matrix[rng.random(matrix.shape) < 0.3] = np.nan
    matrix[:, 0] = rng.integers(2, size=60)
    matrix[:, 1] = np.where(amounts < 0, np.nan, 1)
    for y in amounts, amounts < 0:
        encoding = Encoding.learn(matrix, [0], y)
        assert encoding.source[:5].tolist() == [0, 0, 1, 1, 2]
        assert len(encoding.source) <= 2003
        assert_array_equal(encoding(matrix)[:, 3], amounts < 0)


@given(arrays(object, (5, 2), elements=CELLS))
def test_a_row_is_read_alike_alone_and_among_others(table):
    types = TypeColumns(ids=())
    together = types.fit_transform(table)
    assert_array_equal(np.vstack([types.transform([row]) for row in table.tolist()]), together)


def test_dates_count_seconds_however_they_are_given():
    day = pd.Timestamp("1970-01-02")
    forms = [day, day.date(), day.tz_localize("UTC").tz_convert("CET"), "1970-01-02"]
    table = pd.DataFrame({place: [form, None] for place, form in enumerate(forms)})
    assert_array_equal(TypeColumns().fit_transform(table), [[86_400] * 4, [np.nan] * 4])


@given(st.lists(st.sampled_from(["a", "b", "a.1", "a.2"]), min_size=1, max_size=6))
def test_repeated_names_become_distinct_and_first_ones_stay(names):
    distinct = distinct_names(names)
    assert len(set(distinct)) == len(names)
    assert all(distinct[names.index(name)] == name for name in names)


def test_repeated_names_are_numbered_as_in_read_csv():
    header = "a,b,a,a.1,a"
    assert distinct_names(header.split(",")) == pd.read_csv(io.StringIO(header)).columns.tolist()
