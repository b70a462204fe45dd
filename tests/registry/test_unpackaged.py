"""Classes from scripts and notebooks, and plain scikit-learn estimators."""

import subprocess
import sys

import numpy as np
import pytest
import sklearn
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.manifold import TSNE
from sklearn.multiclass import OutputCodeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, RobustScaler, StandardScaler
from sklearn.svm import SVC

from eca_core import Classifier, ECAClassifier, Integer, Real, argument, get_plugin
from eca_core.testing import check_plugin
from tests.registry.test_portfolios import names, only

X, codes = load_iris(return_X_y=True)
y = np.array(["oak", "ash", "elm"])[codes]

SCRIPT = """
from sklearn.datasets import load_iris
from eca_core import ECAClassifier, FeatureTransform, Real

POWER = 2

class Powers(FeatureTransform):
    space = {"shift": Real(0, 1)}

    def __init__(self, n_components=2, shift=0.0):
        self.n_components = n_components
        self.shift = shift

    def _fit(self, X, y):
        pass

    def _transform(self, X):
        return (X[:, -self.n_components_ :] + self.shift) ** POWER

X, y = load_iris(return_X_y=True)
model = ECAClassifier(
    preprocessors="minmax", transforms=[Powers], classifiers="knn", max_evaluations=6, n_jobs=2
)
model.set_params(random_state=0).fit(X, y)
assert model.history_["cause"].isna().all()
assert type(model.best_pipeline_["transform"]) is Powers
print(model.score(X, y))
"""


def test_a_script_without_a_main_guard_searches_its_class_in_workers(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    result = subprocess.run(
        [sys.executable, tmp_path / "script.py"], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert float(result.stdout) > 0.9


def test_workers_give_the_same_search_of_instances_and_of_a_class_without_a_file():
    class Centroids(Classifier):
        """Like a notebook's class, it cannot be imported."""

        power: float = argument(2.0, Real(1, 3))

        def _fit(self, X, y):
            self.means_ = np.array([X[y == label].mean(axis=0) for label in np.unique(y)])

        def _scores(self, X):
            return -(abs(X[:, None] - self.means_) ** self.power).sum(axis=2)

    model = ECAClassifier(
        preprocessors=RobustScaler(),
        transforms=[PCA, (SelectKBest(), {"k": Integer(1, 3)})],
        classifiers=[Centroids, SVC(), (RidgeClassifier(), {"alpha": Real(0.1, 10, log=True)})],
        max_evaluations=20,
        ensemble_size=1,
        random_state=0,
    )
    alone, in_workers = (clone(model).set_params(n_jobs=jobs).fit(X, y) for jobs in (1, 2))
    history = in_workers.history_
    assert history["cause"].isna().all()
    assert set(history["classifier"]) == {"Centroids", "SVC", "RidgeClassifier"}
    assert set(history["transform"]) == {"PCA", "SelectKBest"}
    assert history["score"].tolist() == alone.history_["score"].tolist()
    assert in_workers.score(X, y) > 0.9
    versions = in_workers.plugins_.set_index("name")["version"]
    assert versions["SVC"] == sklearn.__version__
    assert versions.isna()["Centroids"]


@pytest.mark.parametrize(
    "estimator",
    [
        LogisticRegression(class_weight={"oak": 1, "ash": 20, "elm": 1}, max_iter=1000),
        RidgeClassifier(),
        SVC(decision_function_shape="ovo"),
        OutputCodeClassifier(RidgeClassifier(), random_state=0),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
@pytest.mark.parametrize("rows", [slice(None), slice(50, None)], ids=["three", "two"])
def test_a_classifier_predicts_as_it_does_alone(estimator, rows):
    plugin = only("classifier", estimator).build().fit(X[rows], y[rows])
    expected = clone(estimator).fit(X[rows], y[rows])
    np.testing.assert_array_equal(plugin.predict(X), expected.predict(X))
    np.testing.assert_allclose(plugin.predict_proba(X).sum(axis=1), 1)
    if hasattr(expected, "predict_proba"):
        np.testing.assert_allclose(plugin.predict_proba(X), expected.predict_proba(X))


@pytest.mark.parametrize(
    ("estimator", "asked", "expected"),
    [
        (PCA(), 3, PCA(3)),
        (PCA(), 9, PCA(4)),
        (PCA(0.95), 1, PCA(0.95)),
        (LinearDiscriminantAnalysis(), 4, LinearDiscriminantAnalysis()),
        (RBFSampler(), 30, RBFSampler(n_components=30, random_state=3)),
        (SelectKBest(k=3), 1, SelectKBest(k=3)),
        (make_pipeline(StandardScaler(), PCA()), 1, make_pipeline(StandardScaler(), PCA(1))),
    ],
)
def test_a_transform_has_the_dimension_asked_for_if_it_can(estimator, asked, expected):
    plugin = only("transform", estimator).build(n_components=asked, random_state=3)
    np.testing.assert_allclose(plugin.fit_transform(X, y), expected.fit(X, y).transform(X))


def test_sparse_output_is_made_dense():
    binned = only("preprocessor", KBinsDiscretizer(3, strategy="uniform")).build().fit_transform(X)
    np.testing.assert_array_equal(binned @ np.ones(12), 4)


def test_an_instance_has_only_the_space_that_it_is_given():
    assert only("classifier", SVC(C=3)).space == {}
    assert only("transform", PCA(3)).space == {"n_components": Integer(3, 3)}
    nested = (make_pipeline(StandardScaler(), SVC(gamma=2)), {"svc__C": Real(1, 9)})
    svc = only("classifier", nested).build(svc__C=4).estimator["svc"]
    assert (svc.C, svc.gamma) == (4, 2)


def test_a_nested_estimator_is_seeded_unless_the_user_did():
    for given, used in (None, 5), (1, 1):
        member = only("classifier", make_pipeline(RandomForestClassifier(random_state=given)))
        assert member.build(random_state=5).estimator[0].random_state == used


def test_instances_of_one_class_get_names_of_their_own():
    assert names("classifier", [SVC(), SVC(C=2)]) == ["SVC", "SVC_2"]


@pytest.mark.parametrize(
    ("kind", "estimator"),
    [("preprocessor", RobustScaler(copy=False)), ("transform", PCA()), ("classifier", SVC())],
)
def test_the_adapters_keep_the_contract(kind, estimator):
    check_plugin(only(kind, estimator).prototype)


@pytest.mark.parametrize(
    ("kind", "choice", "message"),
    [
        ("classifier", Ridge(), "Ridge is a regressor"),
        ("classifier", PCA(), "fit and predict"),
        ("transform", TSNE(), "fit and transform"),
        ("transform", np.log, "Give a name, a class or an instance"),
        ("transform", {"pca": {}}, "Give a name, a class or an instance"),
        ("transform", get_plugin("classifier", "knn"), "must derive from FeatureTransform"),
    ],
)
def test_something_of_another_kind_is_refused(kind, choice, message):
    with pytest.raises(TypeError, match=message):
        only(kind, choice)


def test_a_misspelt_hyperparameter_of_an_instance_gets_the_nearest_match():
    with pytest.raises(ValueError, match="Did you mean 'alpha'"):
        only("classifier", (RidgeClassifier(), {"alpah": 1}))
