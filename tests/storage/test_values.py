"""What goes into a file comes out the same."""

import datetime
import functools
import zipfile
from collections import OrderedDict
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_iris
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    StackingClassifier,
)
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.linear_model import RidgeClassifier, SGDClassifier
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.svm import SVC

from eca_core import Boolean, Categorical, Integer, Real, StrategySettings
from tests.storage.values import read_values, write_values


@pytest.fixture(scope="module")
def again(tmp_path_factory):
    path = tmp_path_factory.mktemp("values") / "model.eca"

    def round_trip(value):
        write_values(path, {"value_": value})
        return read_values(path)["value_"]

    return round_trip


KEYS = st.none() | st.booleans() | st.integers() | st.text() | st.binary()
PLAIN = st.recursive(
    KEYS | st.floats(),
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(KEYS, inner),
    max_leaves=12,
)


@given(PLAIN)
def test_plain_data(again, value):
    assert repr(again(value)) == repr(value)


@pytest.mark.parametrize(
    "value",
    [
        ["object", 0],
        {"knn": {"k": Integer(1, 9, log=True), "w": Real(0, 1), "m": Categorical(["a", None])}},
        (Boolean(), StrategySettings(survivors=3), Path("runs/a")),
        ({1}, frozenset("a"), slice(1, None), range(4), 1j, OrderedDict(b=1, a=2), Decimal("0.1")),
        (np.float32(0.1), np.int8(3), np.str_(""), np.True_, np.datetime64("2020-01-02")),
        (np.dtype("<f4"), np.float64, np.log1p, float, SVC, f1_score),
        (datetime.date(2020, 1, 2), pd.Timestamp("2020-01-02 03:04", tz="Europe/Paris")),
        (pd.NA, pd.NaT, pd.Interval(0, 1), pd.Period("2020-03"), pd.Timedelta(days=1)),
    ],
)
def test_parameters_and_scalars(again, value):
    assert repr(again(value)) == repr(value)


@pytest.mark.parametrize(
    "array",
    [
        np.array(["a", "bé"]),
        np.array(["a", "bé"], dtype="T"),
        np.array([b"a", b"b"]),
        np.array([True, False]),
        np.array(["a", 1, None, 2.5], dtype=object).reshape(2, 2),
        np.array([(1, 2), "a"], dtype=object),
        np.array(["2020-01-01"], dtype="datetime64[ns]"),
        np.asfortranarray(np.arange(6.0).reshape(2, 3)),
        np.empty((0, 3), dtype=np.int16),
    ],
)
def test_arrays(again, array):
    copy = again(array)
    np.testing.assert_array_equal(copy, array, strict=True)
    assert copy.flags.f_contiguous == array.flags.f_contiguous


def test_frames_keep_their_types(again):
    frame = pd.DataFrame(
        {
            "text": ["a", None],
            "objects": pd.Series(["a", "b"], dtype=object),
            "category": pd.Categorical(["x", None], categories=["y", "x"], ordered=True),
            "count": pd.array([1, None], dtype="Int64"),
            "time": pd.to_datetime(["2020-01-01", None], utc=True),
            7: [0.5, np.nan],
        }
    ).set_axis(pd.Index([5, 5], name="row"))
    stacked = frame.set_index(["text", "count"])
    for table in (frame, frame.iloc[:0], frame.iloc[:, :0], frame.iloc[:, [0, 0]], stacked):
        pd.testing.assert_frame_equal(again(table), table)
    pd.testing.assert_series_equal(again(frame["objects"]), frame["objects"])


@pytest.mark.parametrize("make", [np.random.RandomState, np.random.default_rng])
def test_random_numbers_go_on_where_they_were(again, make):
    generator = make(3)
    generator.normal()
    assert again(generator).normal(size=3).tolist() == generator.normal(size=3).tolist()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "model",
    [
        RandomForestClassifier(3),
        GradientBoostingClassifier(n_estimators=2),
        HistGradientBoostingClassifier(max_iter=2),
        KNeighborsClassifier(),
        SGDClassifier(),
        MLPClassifier(4, max_iter=3),
        GaussianProcessClassifier(),
        CalibratedClassifierCV(GaussianNB(), method="isotonic", cv=2),
        StackingClassifier([("bayes", GaussianNB())], RidgeClassifier(), cv=2),
        GridSearchCV(SVC(), {"C": [1, 2]}, cv=2),
        make_pipeline(FunctionTransformer(np.log1p), SelectKBest(k=2), SVC()),
    ],
    ids=lambda model: type(model).__name__,
)
def test_scikit_learn_models_need_no_trust(again, model):
    X, y = load_iris(return_X_y=True)
    method = "predict_proba" if hasattr(model.fit(X, y), "predict_proba") else "decision_function"
    np.testing.assert_array_equal(getattr(again(model), method)(X), getattr(model, method)(X))


def test_a_first_step_on_text_and_categories(again):
    table = pd.DataFrame({"note": ["red fox", "blue fox", "red hen"], "site": list("aba")})
    step = make_column_transformer(
        (TfidfVectorizer(), "note"), (OneHotEncoder(), make_column_selector("site"))
    ).fit(table)
    np.testing.assert_array_equal(again(step).transform(table), step.transform(table))


def test_splitters_and_scorers(again):
    X, y = load_iris(return_X_y=True)
    model = GaussianNB().fit(X, y)
    cv = RepeatedStratifiedKFold(n_splits=2, n_repeats=2, random_state=0)
    np.testing.assert_array_equal(list(again(cv).split(X, y)), list(cv.split(X, y)))
    for scorer in (
        make_scorer(f1_score, average="macro"),
        make_scorer(functools.partial(f1_score, average="micro")),
    ):
        assert again(scorer)(model, X, y) == scorer(model, X, y)


def test_equal_arrays_are_stored_once_and_shared_only_if_they_were(tmp_path):
    rows = np.random.default_rng(0).normal(size=(50, 4))
    write_values(tmp_path / "m", {"rows_": [rows, rows, rows.copy(), rows.reshape(4, 50)]})
    with zipfile.ZipFile(tmp_path / "m") as archive:
        assert sum(name.endswith(".npy") for name in archive.namelist()) == 2
    first, same, equal, other = read_values(tmp_path / "m")["rows_"]
    assert first is same
    assert not np.shares_memory(first, equal)
    np.testing.assert_array_equal(equal, rows)
    assert other.shape == (4, 50)
