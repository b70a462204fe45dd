"""A path gives the predictions of separate fits, for a stranger's plugin and the bundled ones."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.model_selection import KFold, LeaveOneOut, ShuffleSplit

from eca_core import Classifier, Real, Regressor, get_plugin
from eca_core.numerics.sharing import Cache, frozen
from eca_core.registry import list_plugins
from eca_plugins._fitting import kernel_ridge
from tests.classifiers.data import table as class_table
from tests.regressors.data import spectra
from tests.regressors.data import table as amount_table

pytestmark = pytest.mark.filterwarnings("error")

WITH_PATHS = {
    f"{info.kind}-{info.name}": info.cls
    for info in list_plugins()
    if info.distribution == "eca-automl" and getattr(info.cls, "path", None)
}
Ridge = get_plugin("regressor", "ridge")
KernelRidge = get_plugin("classifier", "kernel_ridge")


class ShrunkenMean(Regressor):
    path = "share"
    space = {"share": Real(0, 1)}

    def __init__(self, share=1.0):
        self.share = share

    def _fit(self, X, y):
        self.mean_ = self.share * y.mean()

    def _predict(self, X):
        return np.full(len(X), self.mean_)

    def _path(self, X, y, X_new, values):
        return np.outer(values, np.full(len(X_new), y.mean()))


class Cut(Classifier):
    path = "cut"

    def __init__(self, cut=0.0):
        self.cut = cut

    def _fit(self, X, y):
        pass

    def _scores(self, X):
        return X[:, 0] - self.cut

    def _path(self, X, y, X_new, values):
        return X_new[:, 0] - np.array(values)[:, None]


def data_for(model, rows, features):
    return class_table(rows, features, 3) if is_classifier(model) else amount_table(rows, features)


def separately(model, X, y, new, values):
    fits = (clone(model).set_params(**{model.path: value}).fit(X, y) for value in values)
    return np.array([getattr(fit, "predict_proba", fit.predict)(new) for fit in fits])


def assert_folds_agree(model, X, y, folds, values, atol=1e-7):
    found = model.cross_validate_path(X, y, iter(folds), iter(values))
    for (train, held), path in zip(folds, found, strict=True):
        assert_allclose(path, separately(model, X[train], y[train], X[held], values), atol=atol)


def test_a_strangers_paths_need_one_method_and_leave_the_learner_unfitted():
    X, y, new = class_table(20, 3, 2)
    for model, labels in (ShrunkenMean(), y), (Cut(), np.array(["a", "b"])[y]):
        before, values = dict(vars(model)), [0.5, 0.1]
        found = model.predict_path(pd.DataFrame(X), list(labels), pd.DataFrame(new), values)
        assert_allclose(found, separately(model, X, labels, new, values), strict=True)
        assert_folds_agree(model, X, labels, list(KFold(3).split(X)), values)
        assert vars(model) == before


def test_a_subclass_that_changes_the_model_inherits_no_path():
    class Renamed(ShrunkenMean):
        family = "mine"

    class Changed(ShrunkenMean):
        def _predict(self, X):
            return 2 * super()._predict(X)

    assert (Renamed.path, Changed.path) == ("share", None)
    with pytest.raises(ValueError, match="Changed has no path"):
        Changed().predict_path([[1.0]], [1.0], [[1.0]], [0.5])


def test_a_transposed_path_is_refused():
    class Transposed(ShrunkenMean):
        def _path(self, *given):
            return super()._path(*given).T

    with pytest.raises(ValueError, match=r"shape \(1, 2\), not \(2, 1\)"):
        Transposed().predict_path([[1.0]], [1.0], [[1.0]], [0.5, 1])


@pytest.mark.parametrize("y", [[1, np.nan], [1, np.inf], ["1", "much"], [1, None], [1], None])
def test_amounts_must_be_one_finite_number_for_each_row(y):
    with pytest.raises(ValueError, match=r"\by\b"):
        ShrunkenMean().fit([[1.0], [2.0]], y)


@pytest.mark.parametrize("name", WITH_PATHS)
@pytest.mark.parametrize("shape", [(40, 4), (15, 30)], ids=["tall", "wide"])
@pytest.mark.parametrize("position", [0, 0.45, 1])
def test_a_bundled_path_equals_separate_fits(name, shape, position):
    model = WITH_PATHS[name]()
    model.set_params(**{key: variable.at(position) for key, variable in model.space.items()})
    if "random_state" in model.get_params():
        model.set_params(random_state=0)
    values = [model.space[model.path].at(place) for place in (0.5, 1, 0, 0.5)]
    values = {"n_estimators": [9, 1, 4], "n_neighbors": [3, 25, 1, 20, 99]}.get(model.path, values)
    X, y, new = frozen(tuple(part.copy() for part in data_for(model, *shape)))
    with Cache(2**26).active():
        # Few new rows and many take different routes through the tridiagonal solver.
        few, many = (model.predict_path(X, y, rows, values) for rows in (new[:1], new))
        expected = separately(model, X, y, new, values)
    assert_allclose(many, expected, atol=1e-4)
    assert_allclose(few, expected[:, :1], atol=1e-4)


@pytest.mark.parametrize("name", WITH_PATHS)
def test_a_bad_value_on_a_path_is_named(name):
    model = WITH_PATHS[name]()
    for values in [model.get_params()[model.path], -1], []:
        with pytest.raises(ValueError, match=model.path):
            model.predict_path(*data_for(model, 12, 3), values)


@pytest.fixture(params=[False, True], ids=["for each fold", "one decomposition"])
def route(request, monkeypatch):
    monkeypatch.setattr(kernel_ridge, "_decomposing_is_quicker", lambda *_: request.param)


@pytest.mark.parametrize("kernel", ["linear", "rbf", "laplacian"])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
@pytest.mark.parametrize("features", [1, 4, 50])
def test_kernel_ridge_cross_validates_as_separate_fits(route, kernel, class_weight, features):
    X, y, _ = class_table(24, features, 3)
    # One fold trains without this class, one on a single class, and some leave rows unused.
    y[0] = 3
    folds = [
        *KFold(3).split(X),
        *ShuffleSplit(1, test_size=4, train_size=9, random_state=0).split(X),
    ]
    folds.append((np.flatnonzero(y == 2), np.flatnonzero(y != 2)))
    model = KernelRidge(kernel=kernel, gamma=0.3, class_weight=class_weight)
    assert_folds_agree(model, X + 100, y, folds, [1e-4, 3.0])


def test_ridge_cross_validates_spectra_down_to_its_weakest_ridge(route):
    X, y, _ = spectra()
    assert_folds_agree(Ridge(), X, y, list(KFold(4).split(X)), [1e-8, 1e-3], atol=1e-5)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_validation_rows_do_not_enter_their_folds_model(route, kernel):
    X, y, _ = amount_table(20, 30)
    model, folds = get_plugin("regressor", "kernel_ridge")(kernel=kernel), list(KFold(4).split(X))
    held, values = folds[0][1], [1e-3, 1.0]
    expected = model.cross_validate_path(X, y, folds, values)[0]
    y[held] = 1e12
    assert_array_equal(model.cross_validate_path(X, y, folds, values)[0], expected)
    for factor in 3, 1e8:
        X[held[0]] *= factor
        found = model.cross_validate_path(X, y, folds, values)[0]
        assert_allclose(found[:, 1:], expected[:, 1:], rtol=1e-9)


def test_leaving_one_out_takes_one_decomposition_and_no_fit(monkeypatch):
    X, y, _ = amount_table(30, 50)
    monkeypatch.setattr(kernel_ridge, "dual_ridge_path", None)
    assert_folds_agree(Ridge(), X, y, list(LeaveOneOut().split(X)), [1e-3, 1.0])
