import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn import decomposition

from eca_plugins.transforms.linear import ICA, PCA, FactorAnalysis, IdentityTransform
from tests.transforms.truths import assert_equal_but_for_signs, labelled_rows


def factor_rows(rows, features):
    """Two factors, under noise that differs from feature to feature."""
    random = np.random.default_rng(0)
    signal = random.normal(size=(rows, 2)) @ random.normal(size=(2, features))
    return signal + random.normal(size=(rows, features)) * np.linspace(0.5, 2, features) + 3


def log_likelihood(X, loadings, noise):
    covariance = loadings @ loadings.T + np.diag(noise)
    return multivariate_normal(X.mean(axis=0), covariance).logpdf(X).mean()


def test_the_identity_changes_nothing():
    X, _, new = labelled_rows(rows=4)
    np.testing.assert_array_equal(IdentityTransform().fit(X).transform(new), new)


@pytest.mark.parametrize("shape", [(60, 6), (12, 40)])
def test_pca_agrees_with_scikit_learn(shape):
    X, _, new = labelled_rows(*shape)
    expected = decomposition.PCA(4, svd_solver="full").fit(X).transform(new)
    np.testing.assert_allclose(PCA(4).fit(X).transform(new), expected, atol=1e-9)


@pytest.mark.parametrize("learner", [PCA(4), ICA(4, random_state=0), FactorAnalysis(4)], ids=repr)
def test_components_beyond_the_rank_are_zero(learner):
    X, _, new = labelled_rows()
    plane = np.random.default_rng(0).normal(size=(2, 6))
    placed = learner.fit(X[:, :2] @ plane).transform(new)
    assert placed[:, :2].all() and not placed[:, 2:].any()


def test_ica_unmixes_the_sources_that_scikit_learn_does():
    random = np.random.default_rng(0)
    sources = np.column_stack(
        [random.uniform(size=900), random.laplace(size=900), random.integers(2, size=900)]
    )
    X = sources @ random.normal(size=(3, 5))
    found = ICA(3, random_state=0).fit(X[:700]).transform(X[700:])
    theirs = decomposition.FastICA(3, random_state=0).fit(X[:700]).transform(X[700:])
    for truth, least in [(sources[700:], 0.99), (theirs, 0.999)]:
        correlations = np.abs(np.corrcoef(truth.T, found.T)[:3, 3:])
        assert correlations.max(axis=1).min() > least


def test_the_sources_of_ica_are_white():
    sources = ICA(4, random_state=0).fit_transform(labelled_rows()[0])
    np.testing.assert_allclose(np.cov(sources.T), np.eye(4), atol=1e-10)


@pytest.mark.parametrize("shape", [(300, 10), (30, 40)])
def test_factor_analysis_reaches_the_likelihood_of_scikit_learn(shape):
    X = factor_rows(*shape)
    ours = FactorAnalysis(2).fit(X)
    theirs = decomposition.FactorAnalysis(2, tol=1e-4, svd_method="lapack").fit(X)
    reached = log_likelihood(X, ours.loadings_, ours.noise_variances_)
    assert reached == pytest.approx(theirs.score(X), abs=2e-3)
    assert_equal_but_for_signs(ours.transform(X), theirs.transform(X), tolerance=0.05)


def test_factor_analysis_gives_the_posterior_mean():
    X, new = np.split(factor_rows(100, 8), [90])
    fitted = FactorAnalysis(2).fit(X)
    covariance = fitted.loadings_ @ fitted.loadings_.T + np.diag(fitted.noise_variances_)
    expected = (new - X.mean(axis=0)) @ np.linalg.solve(covariance, fitted.loadings_)
    np.testing.assert_allclose(fitted.transform(new), expected, atol=1e-9)


def test_factor_analysis_ignores_the_units_of_the_features():
    X = factor_rows(100, 8)
    rescaled = FactorAnalysis(2).fit_transform(X * np.logspace(-8, 8, 8))
    np.testing.assert_allclose(rescaled, FactorAnalysis(2).fit_transform(X), atol=1e-8)
