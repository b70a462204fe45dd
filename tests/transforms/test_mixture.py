import numpy as np
import pytest
from scipy.linalg import eigh, null_space
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal
from sklearn.datasets import load_digits, make_s_curve
from sklearn.decomposition import PCA
from sklearn.manifold._locally_linear import barycenter_kneighbors_graph

from eca_plugins.transforms import _analyzers
from eca_plugins.transforms.mixture import CFA, LLC, ManifoldCharting
from tests.transforms.probes import unrolling

LEARNERS = [LLC, ManifoldCharting, CFA]


@pytest.fixture(scope="module")
def curve():
    return make_s_curve(300, noise=0.05, random_state=0)[0]


@pytest.fixture
def no_early_stop(monkeypatch):
    monkeypatch.setattr(_analyzers, "TOLERANCE", -np.inf)


def covariances_of(analyzers):
    noise = analyzers.noise * np.eye(analyzers.means.shape[1])
    return [loadings.T @ loadings + noise for loadings in analyzers.loadings]


def dense_inference(model, X):
    """Log-probabilities and factors by the textbook's formulas, with whole covariance matrices."""
    rows, analyzers = model.projection(X), model.analyzers
    parts = list(zip(analyzers.means, covariances_of(analyzers), analyzers.loadings, strict=True))
    densities = [multivariate_normal(mean, cov).logpdf(rows) for mean, cov, _ in parts]
    factors = [(rows - mean) @ np.linalg.solve(cov, loadings.T) for mean, cov, loadings in parts]
    return np.log(analyzers.weights)[:, None] + densities, np.array(factors)


def charts_of(model, X):
    """Responsibilities, and for each analyser the matrix that takes all maps to its own places."""
    log_joint, factors = dense_inference(model, X)
    local = np.concatenate([factors, np.ones((*log_joint.shape, 1))], axis=2)
    picks = np.eye(len(local))
    charts = np.array([np.kron(pick, own) for pick, own in zip(picks, local, strict=True)])
    return softmax(log_joint, axis=0), charts


def assert_solves_eigenproblem(learner, cost, basis):
    model = learner.extension_
    alignment = np.concatenate([model.maps, model.offsets[:, None]], axis=1).reshape(-1, 2)
    centred = null_space(basis.mean(axis=0)[None])
    scatter = np.cov(basis.T)
    least = eigh(centred.T @ cost @ centred, centred.T @ scatter @ centred, eigvals_only=True)[:2]
    np.testing.assert_allclose(basis @ alignment, learner.embedding_, atol=1e-8)
    np.testing.assert_allclose(np.cov(learner.embedding_.T), np.eye(2), atol=1e-8)
    np.testing.assert_allclose(learner.embedding_.mean(axis=0), 0, atol=1e-8)
    np.testing.assert_allclose(np.diag(alignment.T @ cost @ alignment), least, rtol=1e-3)


def test_one_analyzer_is_probabilistic_pca(no_early_stop):
    X = load_digits().data[:200, 18:30]
    rng = np.random.default_rng(0)
    analyzers, _ = _analyzers.fit_analyzers(X - X.mean(axis=0), 1, 3, 300, rng)
    expected = PCA(3).fit(X).get_covariance() * (len(X) - 1) / len(X)
    np.testing.assert_allclose(covariances_of(analyzers)[0], expected, atol=1e-6)


def test_the_reported_likelihood_is_that_of_the_mixture(curve):
    fitted = LLC(n_analyzers=8, random_state=0).fit(curve)
    log_joint, _ = dense_inference(fitted.extension_, curve)
    assert fitted.objective_curve_[-1] == pytest.approx(logsumexp(log_joint, axis=0).mean())


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("dimension", [2, 10])
def test_the_objective_never_falls(learner, dimension, curve, no_early_stop):
    X = curve if dimension == 2 else load_digits().data[:200]
    objective = learner(dimension, max_iter=25, random_state=0).fit(X).objective_curve_
    assert len(objective) == 25
    assert np.diff(objective).min() > -1e-9
    assert objective[-1] > objective[0] + 0.01


def test_em_stops_on_convergence(curve):
    assert len(LLC(max_iter=500, random_state=0).fit(curve).objective_curve_) < 50


def test_charting_minimizes_the_disagreement_of_pairs_of_charts(curve):
    fitted = ManifoldCharting(n_analyzers=8, random_state=0).fit(curve)
    shares, charts = charts_of(fitted.extension_, curve)
    gaps = charts[:, None] - charts
    weighted = (shares[:, None] * shares)[..., None] * gaps
    cost = np.tensordot(weighted, gaps, ((0, 1, 2), (0, 1, 2)))
    assert_solves_eigenproblem(fitted, cost, np.einsum("kn,knm->nm", shares, charts))


def test_llc_minimizes_the_cost_of_lle(curve):
    fitted = LLC(n_neighbors=9, n_analyzers=8, random_state=0).fit(curve)
    basis = np.einsum("kn,knm->nm", *charts_of(fitted.extension_, curve))
    residuals = basis - barycenter_kneighbors_graph(curve, 9) @ basis
    assert_solves_eigenproblem(fitted, residuals.T @ residuals, basis)


def test_cfa_maximizes_the_likelihood_less_the_disagreement_of_its_analyzers(curve, no_early_stop):
    fitted = CFA(n_analyzers=8, max_iter=100, random_state=0).fit(curve)
    model = fitted.extension_
    log_joint, factors = dense_inference(model, curve)
    # Each analyser's Gaussian belief about each row's place.
    means = factors @ model.maps + model.offsets[:, None]
    loadings = model.analyzers.loadings
    inverses = np.linalg.inv(model.maps)
    precisions = (
        inverses @ (np.eye(2) + loadings @ loadings.mT / model.analyzers.noise) @ inverses.mT
    )

    def bound(row):
        """The best over one Gaussian belief for all analysers, which is found by iteration."""
        shares = softmax(log_joint[:, row])
        for _ in range(10):
            covariance = np.linalg.inv(np.tensordot(shares, precisions, 1))
            gaps = means[:, row] - fitted.embedding_[row]
            ratios = precisions @ covariance
            spread = np.trace(ratios, axis1=1, axis2=2) - np.log(np.linalg.det(ratios)) - 2
            divergences = (spread + np.einsum("ki,kij,kj->k", gaps, precisions, gaps)) / 2
            shares = softmax(log_joint[:, row] - divergences)
        return logsumexp(log_joint[:, row] - divergences)

    penalized = np.mean([bound(row) for row in range(len(curve))])
    assert fitted.objective_curve_[-1] == pytest.approx(penalized, abs=1e-3)
    assert 0 < logsumexp(log_joint, axis=0).mean() - penalized < 0.1


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("seed", [0, 1, 2])
def test_a_swiss_roll_is_unrolled_with_its_unseen_rows(learner, seed):
    assert unrolling(learner(n_analyzers=40, random_state=seed), rows=1500, seed=seed) > 0.98


@pytest.mark.parametrize("learner", LEARNERS)
def test_the_analyzers_are_limited_by_the_rows(learner):
    X = load_digits().data[:120]
    assert learner(5, n_analyzers=100, random_state=0).fit(X).n_analyzers_ == 10
    assert learner(50, n_analyzers=100, random_state=0).fit(X).n_analyzers_ == 2


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("distinct", [1, 2, 3])
def test_fewer_distinct_rows_than_components_stay_apart(learner, distinct):
    X = np.tile(np.random.default_rng(0).normal(size=(distinct, 8)), (20, 1))
    embedded = learner(5, random_state=0).fit_transform(X)
    assert embedded.shape == (len(X), 5)
    assert np.isfinite(embedded).all()
    assert len(np.unique(embedded.round(4), axis=0)) == distinct


@pytest.mark.parametrize("learner", LEARNERS)
def test_the_units_of_the_data_do_not_matter(learner, curve):
    embeddings = [learner(random_state=0).fit_transform(curve * unit) for unit in (1e-8, 1e8)]
    np.testing.assert_allclose(*embeddings, atol=1e-5)


@pytest.mark.parametrize("name", ["n_neighbors", "n_analyzers", "max_iter"])
def test_a_count_of_zero_is_refused_by_name(name, curve):
    with pytest.raises(ValueError, match=f"{name} must be a whole number"):
        CFA(**{name: 0}).fit(curve)
