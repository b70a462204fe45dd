"""The group row_free gives files without training rows, and what is linear keeps weights."""

import io
import json
import zipfile

import numpy as np
import onnx
import pytest
from numpy.testing import assert_allclose

from eca_core import ECAClassifier, ECARegressor, get_plugin
from eca_core.interfaces import KernelExpansion, PolynomialKernel
from eca_core.registry import resolve_portfolio
from eca_core.storage import holds_training_rows, read_about

RNG = np.random.default_rng(0)
# Every column has mean 0 and the same spread, so a row that is kept rescaled is still recognised.
X = RNG.permuted(np.tile(np.linspace(-2, 2, 43)[:, None], 71), axis=0)
AMOUNTS = X[:, :5].sum(axis=1)
CLASSES = AMOUNTS.argsort().argsort() * 3 // 43
NEW = RNG.normal(size=(7, 71))


def model_arrays(path):
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        return [np.load(io.BytesIO(archive.read(name))) for name in names]


def onnx_arrays(path):
    return [onnx.numpy_helper.to_array(tensor) for tensor in onnx.load(path).graph.initializer]


def rows_found(arrays):
    """The training rows of which an array has a rescaled copy, or most of the exact cells."""
    arrays = [array for array in arrays if array.dtype.kind == "f"]
    vectors = np.vstack(
        [
            array.swapaxes(axis, -1).reshape(-1, X.shape[1])
            for array in arrays
            for axis in np.flatnonzero(np.equal(array.shape, X.shape[1]))
        ]
    )
    with np.errstate(all="ignore"):
        likeness = np.abs(np.corrcoef(X, vectors)[: len(X), len(X) :])
    cells = np.concatenate([array.ravel().astype(np.float32) for array in arrays])
    exact = np.isin(X.astype(np.float32), cells).mean(axis=1)
    return np.flatnonzero((likeness > 0.9).any(axis=1) | (exact > 0.9)).tolist()


def files_of(model, folder):
    model.save(folder / "model.eca")
    model.to_onnx(folder / "model.onnx")
    metadata = {entry.key: entry.value for entry in onnx.load(folder / "model.onnx").metadata_props}
    return [
        (
            model_arrays(folder / "model.eca"),
            read_about(folder / "model.eca")["holds_training_rows"],
        ),
        (onnx_arrays(folder / "model.onnx"), json.loads(metadata["holds_training_rows"])),
    ]


@pytest.mark.parametrize(
    ("estimator", "learners", "y"),
    [(ECAClassifier, "classifiers", CLASSES), (ECARegressor, "regressors", AMOUNTS)],
)
@pytest.mark.parametrize("structure", ["table", "ordered"])
def test_the_files_of_the_group_hold_no_row(estimator, learners, y, structure, tmp_path):
    portfolio = dict.fromkeys(["preprocessors", "transforms", learners], "row_free")
    portfolio["transforms"] += ", -neural"
    options = {"structure": structure, "cv": 2, "max_evaluations": 8, "random_state": 0}
    model = estimator(**portfolio, **options).fit(X, y)
    assert model.novelty_ is not None
    assert model.profile_ is not None
    for arrays, says_it_holds in files_of(model, tmp_path):
        assert (rows_found(arrays), says_it_holds) == ([], False)


@pytest.mark.filterwarnings("ignore:The ONNX file holds training rows")
def test_the_same_search_finds_the_rows_of_a_kernel_machine(tmp_path):
    portfolio = {"preprocessors": "minmax", "transforms": "identity", "classifiers": "svm_rbf"}
    model = ECAClassifier(**portfolio, cv=2, max_evaluations=1, random_state=0).fit(X, CLASSES)
    for arrays, says_it_holds in files_of(model, tmp_path):
        assert (rows_found(arrays), says_it_holds) == (list(range(len(X))), True)


@pytest.mark.parametrize(
    ("kind", "inside", "outside"),
    [
        ("preprocessor", {"standardize", "snv", "emsc"}, {"quantile"}),
        ("transform", {"identity", "pca", "npe"}, {"lle", "kernel_pca_poly"}),
        ("classifier", {"svm_linear", "random_forest"}, {"knn", "svm_rbf", "kernel_ridge"}),
        ("regressor", {"ridge", "pls"}, {"svr", "local_pls"}),
    ],
)
def test_the_group_follows_the_declarations(kind, inside, outside):
    names = {member.name for member in resolve_portfolio(kind, "row_free")}
    assert inside <= names
    assert not outside & names


def test_a_subclass_that_fits_in_its_own_way_must_declare_again():
    pca = get_plugin("transform", "pca")

    class Remembering:
        def _fit(self, X, y):
            self.kept_ = X
            return super()._fit(X, y)

    class Renamed(pca):
        family = "mine"

    class Mixed(Remembering, pca):
        pass

    assert (Renamed.keeps_rows, Mixed.keeps_rows) == (False, None)
    assert holds_training_rows(Mixed().fit(X))


@pytest.mark.parametrize("offset", [0, 2.5])
def test_a_linear_kernel_becomes_the_same_map_without_rows(offset):
    parts = X + 1e3, PolynomialKernel(7.0, 1, offset), RNG.normal(size=(len(X), 2)), np.ones(2)
    weights = KernelExpansion.of(*parts)
    assert_allclose(weights(NEW + 1e3), KernelExpansion(*parts)(NEW + 1e3), rtol=1e-10)
    assert not holds_training_rows(weights)


@pytest.mark.parametrize(
    ("kind", "name", "linear", "curved"),
    [
        ("classifier", "svm_poly", {"degree": 1}, {"degree": 2}),
        ("classifier", "kernel_ridge", {"kernel": "linear"}, {"kernel": "rbf"}),
        ("regressor", "kernel_ridge", {"kernel": "linear"}, {"kernel": "rbf"}),
        ("transform", "kernel_pca_poly", {"degree": 1}, {"degree": 2}),
        ("transform", "kernel_lda_poly", {"degree": 1}, {"degree": 2}),
    ],
)
def test_a_kernel_method_keeps_rows_only_while_it_is_curved(kind, name, linear, curved):
    plugin = get_plugin(kind, name)()
    for settings in curved, linear, curved:
        plugin.set_params(**settings).fit(X, CLASSES)
        assert holds_training_rows(plugin) == (settings is curved)


def test_the_factors_of_qda_do_not_give_back_the_rows_of_a_wide_table():
    qda = get_plugin("classifier", "qda")().fit(X, CLASSES)
    for mean, (diagonal, factor, _) in zip(qda.means_, qda.precisions_, strict=True):
        # This undoes the Cholesky factor, and leaves the class's root of its scatter.
        lower = np.linalg.cholesky(np.eye(len(factor)) - factor / diagonal @ factor.T)
        root = np.linalg.solve(lower, factor) / diagonal @ qda.axes_.T
        residuals = (X - qda.center_) / qda.radius_ - mean
        assert np.abs(np.corrcoef(residuals, root[:-1])[: len(X), len(X) :]).max() < 0.95


@pytest.mark.parametrize("name", ["naive_bayes", "qda"])
def test_the_mean_of_a_tiny_class_counts_as_a_row(name):
    plugin = get_plugin("classifier", name)()
    assert holds_training_rows(plugin.fit(X, np.append(CLASSES[:-1], 3)))
    assert not holds_training_rows(plugin.fit(X, CLASSES))
