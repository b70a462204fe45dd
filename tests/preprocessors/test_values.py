import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn import preprocessing
from sklearn.utils.estimator_checks import check_estimator

from eca_plugins.preprocessors.values import (
    L2,
    SNV,
    IdentityPreprocessor,
    Log,
    MinMax,
    Quantile,
    Standardize,
    Whiten,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

BY_COLUMN = [MinMax, Standardize, Whiten, Quantile, Log]
EVERY = [*BY_COLUMN, L2, SNV, IdentityPreprocessor]


def table(rows=50, features=6):
    """Skewed, correlated training rows of both signs, and new ones."""
    rng = np.random.default_rng(0)
    points = rng.lognormal(size=(rows + 20, features)) @ rng.normal(size=(features, features))
    return points[:rows], points[rows:]


@pytest.mark.parametrize(
    ("plugin", "oracle"),
    [
        (IdentityPreprocessor, preprocessing.FunctionTransformer()),
        (MinMax, preprocessing.MinMaxScaler()),
        (Standardize, preprocessing.StandardScaler()),
        (L2, preprocessing.Normalizer()),
        (SNV, preprocessing.FunctionTransformer(lambda X: stats.zscore(X, axis=1))),
    ],
)
def test_matches_the_library(plugin, oracle):
    X, new = table()
    assert_allclose(plugin().fit(X).transform(new), oracle.fit(X).transform(new), atol=1e-12)


@pytest.mark.parametrize("shape", [(50, 6), (8, 30)])
def test_whitening_gives_unit_covariance_on_the_axes_that_vary(shape):
    X, _ = table(*shape)
    white = Whiten(0).fit_transform(X)
    assert_allclose(np.cov(white.T), np.eye(min(shape[0] - 1, shape[1])), atol=1e-8)
    assert_allclose(white.mean(axis=0), 0, atol=1e-8)


def test_whitened_distances_are_those_of_the_shrunk_covariance():
    X, new = table()
    covariance = np.cov(X.T)
    precision = np.linalg.inv(covariance + 0.3 * np.diag(covariance.diagonal()))
    white = Whiten(0.3).fit(X).transform(new)
    assert_allclose(cdist(white, white), cdist(new, new, "mahalanobis", VI=precision), atol=1e-10)


def test_whitening_forms_no_features_by_features_matrix():
    # Here it would take 320 GB.
    assert Whiten().fit_transform(np.random.default_rng(0).random((5, 200_000))).shape == (5, 4)


@pytest.mark.parametrize("rows", [2, 3, 50, 128])
def test_quantiles_interpolate_between_mean_ranks(rows):
    X, new = table(rows)
    X = X.round()
    shares = (stats.rankdata(X, axis=0) - 0.5) / rows
    for distribution, levels in ("uniform", shares - 0.5), ("normal", stats.norm.ppf(shares)):
        knots = zip(new.T, np.sort(X, axis=0).T, np.sort(levels, axis=0).T, strict=True)
        model = Quantile(distribution).fit(X)
        assert_allclose(model.transform(X), levels, atol=1e-12)
        assert_allclose(model.transform(new).T, [np.interp(*part) for part in knots], atol=1e-12)


def test_quantiles_of_many_rows_are_within_one_knot_of_the_ranks():
    X, _ = table(3000)
    shares = stats.rankdata(X, axis=0) / len(X)
    assert_allclose(Quantile("uniform").fit_transform(X), shares - 0.5, atol=1 / 127)


def test_log_is_the_standardised_signed_logarithm():
    # The mean non-zero magnitude is 40, so the unit is 10.
    X = np.array([[0.0], [0], [10], [-30], [80]])
    assert_allclose(Log(0.25).fit_transform(X), stats.zscore(np.log([[1], [1], [2], [1 / 4], [9]])))


@pytest.mark.parametrize("plugin", BY_COLUMN)
def test_each_features_unit_does_not_matter(plugin):
    X, new = table()
    units = np.logspace(-8, 8, X.shape[1])
    expected = plugin().fit(X).transform(new)
    assert_allclose(plugin().fit(X * units).transform(new * units), expected, atol=1e-9)


@pytest.mark.parametrize("plugin", BY_COLUMN)
@pytest.mark.parametrize("constant", [0, 0.1, -1e8 / 3])
def test_a_constant_column_stays_out_of_new_rows(plugin, constant):
    X, new = table()
    X[:, 2] = constant
    model, other = plugin().fit(X), new.copy()
    other[:, 2] = constant
    assert_array_equal(model.transform(new), model.transform(other))


@pytest.mark.parametrize("plugin", [MinMax, Standardize])
def test_rounding_error_is_not_magnified(plugin):
    assert_array_equal(plugin().fit_transform([[0.3], [0.1 + 0.2]]), 0)


@pytest.mark.parametrize("plugin", EVERY)
@given(
    arrays(
        float,
        array_shapes(min_dims=2, max_dims=2),
        elements=st.sampled_from([0, 1, 0.1, -1e-8, 1e8]) | st.floats(-1e6, 1e6, width=32),
    )
)
def test_any_table_gives_finite_rows_whatever_their_batch(plugin, X):
    model = plugin().fit(X)
    whole = model.transform(X)
    assert np.isfinite(whole).all()
    assert_allclose(model.transform(X[-1:]), whole[-1:], atol=1e-6)


@pytest.mark.parametrize("plugin", [Whiten(-1), Quantile("cauchy"), Log(0), Log(np.inf)], ids=repr)
def test_a_bad_hyperparameter_is_named(plugin):
    (name,) = plugin.space
    with pytest.raises(ValueError, match=name):
        plugin.fit(table()[0])


@pytest.mark.parametrize("plugin", EVERY)
def test_follows_scikit_learns_conventions(plugin):
    check_estimator(plugin(), on_skip=None)
