import datetime

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from scipy.special import expit, softmax
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import check_estimator

from eca_core import Classifier, FeatureTransform, Preprocessor
from eca_core.interfaces import Projection

X = np.random.default_rng(0).normal(size=(12, 3)) + 9 * np.eye(3)[np.arange(12) % 3]
Y = np.arange(12) % 3


class Center(Preprocessor):
    def _fit(self, X):
        self.mean_ = X.mean(axis=0)

    def _transform(self, X):
        return X - self.mean_


class FirstColumns(FeatureTransform):
    out_of_sample = "projection"

    def _fit(self, X, y):
        self.labels_seen_ = y
        self.extension_ = Projection(X.mean(axis=0), np.eye(X.shape[1], self.n_components_))


class Supervised(FirstColumns):
    supervised = True

    def max_components(self, shape):
        return min(shape.classes - 1, shape.features)


class OwnCoordinates(FirstColumns):
    def _fit(self, X, y):
        super()._fit(X, y)
        return np.zeros((len(X), self.n_components_))


class NearestMean(Classifier):
    def _fit(self, X, y):
        self.means_ = np.array([X[y == code].mean(axis=0) for code in range(y.max() + 1)])

    def _scores(self, X):
        return -cdist(X, self.means_, "sqeuclidean")


class FirstFeature(NearestMean):
    def _scores(self, X):
        return X[:, 0]


class Shares(NearestMean):
    probabilistic = True

    def _scores(self, X):
        return np.tile([0.2, 0.5, 0.3], (len(X), 1))


KINDS = [Center, FirstColumns, NearestMean]


def apply(plugin, rows):
    return plugin.predict_proba(rows) if isinstance(plugin, Classifier) else plugin.transform(rows)


@pytest.mark.parametrize("kind", [*KINDS, Supervised])
def test_a_few_lines_make_a_scikit_learn_estimator(kind):
    check_estimator(kind(), on_skip=None)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("form", [np.ndarray.tolist, np.asfortranarray, np.float32, pd.DataFrame])
def test_other_forms_of_input_give_what_a_clean_array_does(kind, form):
    rows = X.round()
    expected = apply(kind().fit(rows, Y), rows)
    np.testing.assert_array_equal(apply(kind().fit(form(rows), Y), form(rows)), expected)


@pytest.mark.parametrize("kind", KINDS)
def test_the_quick_check_lets_no_bad_array_through(kind):
    with pytest.raises(NotFittedError):
        apply(kind(), X)
    with pytest.raises(ValueError, match="NaN"):
        kind().fit(X * np.nan, Y)
    fitted = kind().fit(X, Y)
    with pytest.raises(ValueError, match="infinity"):
        apply(fitted, np.full_like(X, np.inf))
    with pytest.raises(ValueError, match="expecting 3 features"):
        apply(fitted, X[:, :1].copy())


def test_column_names_are_checked_until_a_fit_without_them():
    table = pd.DataFrame(X, columns=list("abc"))
    fitted = Center().fit(table)
    with pytest.raises(ValueError, match="same order"):
        fitted.transform(table[list("cba")])
    with pytest.warns(UserWarning, match="feature names"):
        fitted.transform(X)
    assert not hasattr(fitted.fit(X), "feature_names_in_")


@pytest.mark.parametrize(
    "classes",
    [
        np.array([7, -1, 3]),
        np.array([2.0, 0.0, 1.0]),
        np.array(["oak", "ash", "elm"]),
        np.array([b"oak", b"ash", b"elm"]),
        np.array(["oak", "ash", "elm"], dtype=object),
        np.array(["2003", "2001", "2002"], dtype="datetime64[D]"),
        np.array([datetime.date(year, 1, 1) for year in (2003, 2001, 2002)]),
    ],
    ids=lambda classes: str(classes.dtype),
)
def test_labels_come_back_as_they_were_given(classes):
    predicted = NearestMean().fit(X, classes[Y]).predict(X)
    np.testing.assert_array_equal(predicted, classes[Y], strict=True)


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (None, "requires y"),
        (Y[:5], "12 rows and y has 5"),
        (X[:, 0], "continuous"),
        (np.array(["a", None, "b"], dtype=object)[Y], "cannot be put in order"),
        (np.array(["a", 1, "b"], dtype=object)[Y], "cannot be put in order"),
        (np.array([1, np.nan, 2], dtype=object)[Y], "missing"),
        (np.array(["2001", "NaT", "2002"], dtype="datetime64[D]")[Y], "missing"),
    ],
)
@pytest.mark.parametrize("kind", [NearestMean, Supervised])
def test_bad_labels_are_refused_with_the_cause(kind, labels, cause):
    with pytest.raises(ValueError, match=cause):
        kind().fit(X, labels)


def test_probabilities_are_the_softmax_of_decision_values_of_any_size():
    fitted, rows = NearestMean().fit(X, Y), np.vstack([X / 20, 1e6 * X])
    np.testing.assert_allclose(fitted.predict_proba(rows), softmax(fitted._scores(rows), axis=1))


def test_a_vector_of_decision_values_speaks_for_the_second_class():
    np.testing.assert_allclose(FirstFeature().fit(X, Y > 0).predict_proba(X)[:, 1], expit(X[:, 0]))


def test_declared_probabilities_are_left_as_they_are():
    assert Shares().fit(X, Y).predict_proba(X[:1]).tolist() == [[0.2, 0.5, 0.3]]


def test_a_single_class_is_certain():
    fitted = NearestMean().fit(X, np.full(12, "oak"))
    assert (fitted.predict(X[:1]).tolist(), fitted.predict_proba(X[:1]).tolist()) == (
        ["oak"],
        [[1]],
    )


def test_only_a_supervised_transform_sees_the_labels():
    assert FirstColumns().fit(X, Y).labels_seen_ is None
    assert Supervised().fit(X, 10 * Y + 5).labels_seen_.tolist() == Y.tolist()


@pytest.mark.parametrize(
    ("kind", "rows", "used"), [(FirstColumns, 12, 3), (FirstColumns, 2, 1), (Supervised, 12, 2)]
)
def test_the_dimension_is_lowered_to_what_the_data_can_supply(kind, rows, used):
    fitted = kind(n_components=9).fit(X[:rows], Y[:rows])
    assert fitted.n_components == 9
    assert fitted.n_components_ == len(fitted.get_feature_names_out()) == used


@pytest.mark.parametrize("count", [0, 1.5, None])
def test_a_bad_dimension_is_refused(count):
    with pytest.raises(ValueError, match="n_components must be a whole number"):
        FirstColumns(count).fit(X)


def test_training_rows_pass_through_the_extension():
    learner = OwnCoordinates()
    np.testing.assert_allclose(learner.fit_transform(X), (X - X.mean(axis=0))[:, :2])
    assert not learner.embedding_.any()


def test_writing_into_the_output_leaves_the_embedding_alone():
    learner = FirstColumns()
    learner.fit_transform(X)[:] = 0
    np.testing.assert_array_equal(learner.embedding_, learner.transform(X))
