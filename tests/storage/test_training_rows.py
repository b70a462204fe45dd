"""A file holds no more of the training table than it needs, and says whether it holds any."""

from dataclasses import dataclass

import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA, KernelPCA
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from eca_core import Classifier, ECAClassifier, FeatureTransform, load
from eca_core.storage import holds_training_rows, read_about
from eca_core.storage.serialization import round_trip
from tests.contract.faulty import Centroids, RandomAxes

y = np.arange(41) % 3
X = np.random.default_rng(0).normal(size=(41, 7)) + 2 * np.eye(3, 7)[y]


def search(**portfolio):
    fixed = {"preprocessors": "standardize", "transforms": "identity", "max_evaluations": 2}
    return ECAClassifier(**fixed | portfolio, cv=2, random_state=0)


def test_a_linear_model_of_a_wide_table_is_far_smaller_than_the_table(tmp_path):
    wide = np.random.default_rng(0).normal(size=(200, 1000))
    model = search(classifiers="naive_bayes").fit(wide, np.arange(200) % 2)
    model.save(path := tmp_path / "model.eca")
    assert path.stat().st_size < wide.nbytes / 10
    assert read_about(path)["holds_training_rows"] is holds_training_rows(model) is False
    np.testing.assert_array_equal(load(path).predict_proba(wide), model.predict_proba(wide))
    assert len(model.best_pipeline_["transform"].embedding_) == 200


@pytest.mark.parametrize(
    "portfolio",
    [
        {"classifiers": "knn"},
        {"classifiers": "naive_bayes", "transforms": "isomap"},
        {"classifiers": "naive_bayes", "first_step": KNNImputer()},
    ],
)
def test_a_file_says_that_it_holds_rows(portfolio, tmp_path):
    model = search(**portfolio).fit(X, y)
    model.save(path := tmp_path / "model.eca")
    assert read_about(path)["holds_training_rows"] is holds_training_rows(model) is True


@pytest.mark.parametrize(
    ("estimator", "holds"),
    [
        (make_pipeline(SimpleImputer(), StandardScaler(), PCA(2), LogisticRegression()), False),
        (RandomForestClassifier(2), False),
        (BaggingClassifier(KNeighborsClassifier(), 2), True),
        (make_pipeline(KernelPCA(2), LogisticRegression()), True),
        (Nystroem(n_components=2), True),
        (PLSRegression(), True),
        (SVC(), True),
    ],
    ids=lambda value: type(value).__name__,
)
def test_scikit_learn_estimators(estimator, holds):
    assert not holds_training_rows(estimator)
    assert holds_training_rows(estimator.fit(X, y)) == holds


@dataclass(frozen=True)
class Box:
    content: object


class Keeper(Classifier):
    def __init__(self, keep=None):
        self.keep = keep

    def _fit(self, X, y):
        self.kept_ = self.keep(X)

    def _scores(self, X):
        raise NotImplementedError


@pytest.mark.parametrize(
    ("keep", "holds"),
    [
        (lambda X: X / 2, True),
        (lambda X: X[:5], True),
        (lambda X: X[:, :2], True),
        (lambda X: X.T.tolist(), True),
        (lambda X: X.ravel(), True),
        (lambda X: {label: X[y == label] for label in range(3)}, True),
        (lambda X: X.tobytes(), True),
        (lambda X: Box(X), True),
        (lambda X: Box(X.std(axis=0)), False),
        (lambda X: [X.min(axis=0), X.max(axis=0)], False),
    ],
)
def test_an_outside_plugin_is_judged_by_the_size_of_what_it_keeps(keep, holds):
    assert holds_training_rows(Keeper(keep).fit(X, y)) == holds


def test_an_outside_plugin_may_declare_what_it_keeps():
    class Covariance(Keeper):
        keeps_rows = False

    class Medoids(Centroids):
        keeps_rows = True

    assert not holds_training_rows(Centroids().fit(X, y))
    assert holds_training_rows(Medoids().fit(X, y))
    assert holds_training_rows(Keeper(lambda X: X.T @ X).fit(X, y))
    assert not holds_training_rows(Covariance(lambda X: X.T @ X).fit(X, y))


def first_coordinates(transform, X):
    return np.tile(transform.embedding_[0], (len(X), 1))


class ReadsItsEmbedding(FeatureTransform):
    def _fit(self, X, y):
        return X[:, :2]

    def _transform(self, X):
        return self.embedding_[: len(X)] if len(X) > 1 else X[:, :2]


class HasItRead(FeatureTransform):
    _fit = ReadsItsEmbedding._fit

    def _transform(self, X):
        return first_coordinates(self, X)


@pytest.mark.parametrize(
    ("cls", "kept"), [(RandomAxes, False), (ReadsItsEmbedding, True), (HasItRead, True)]
)
def test_an_outside_transform_keeps_its_embedding_only_if_it_reads_it(cls, kept):
    fitted = cls().fit(X)
    loaded = round_trip(fitted, [cls])
    assert hasattr(loaded, "embedding_") == holds_training_rows(fitted) == kept
    np.testing.assert_array_equal(loaded.transform(X), fitted.transform(X))
