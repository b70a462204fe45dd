"""The bands of a signal do not cancel, and the band that was planted is found."""

from functools import cache

import numpy as np
import pytest
from scipy.linalg import sqrtm
from sklearn.linear_model import Ridge
from sklearn.svm import SVR

from eca_core import ECAClassifier, ECARegressor, explain
from eca_core.model.covariation import Covariation
from tests.analysis.reported import changed

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

POINTS, TRUE_BAND = 120, 48
LEARNERS = {
    "linear": {"regressors": Ridge(1e-3)},
    "curved": {"regressors": SVR(C=1e4, gamma=1e-3, epsilon=0.1)},
    "classes": {"classifiers": "shrinkage_lda", "max_evaluations": 6},
    "linear classes": {"classifiers": "shrinkage_lda", "max_evaluations": 1, "ensemble_size": 1},
    "few columns": {"regressors": Ridge(1e-3), "max_features": 12},
}


def peak(center, width):
    return np.exp(-0.5 * ((np.arange(POINTS) - center) / width) ** 2)


def spectra(seed, rows=90):
    """The amount absorbs at point 49, on the flank of a stronger band, and under scatter."""
    rng, places = np.random.default_rng(seed), np.linspace(-1, 1, POINTS)
    amount, overlapping, far = rng.normal(size=(3, rows, 1))
    X = peak(20, 10) + peak(60, 18) + (0.1 + 0.02 * amount) * peak(49, 2.5)
    X += (0.3 + 0.08 * overlapping) * peak(55, 4.5) + (0.3 + 0.08 * far) * peak(95, 4)
    factor, offset, slope, bend = rng.normal(0, 0.1, (4, rows, 1))
    X = X * (1 + factor) + offset + slope * places + bend * places**2
    return X + rng.normal(0, 0.001, X.shape), amount[:, 0] + rng.normal(0, 0.1, rows)


def fit(X, y, **settings):
    estimator, y = (ECARegressor, y) if "regressors" in settings else (ECAClassifier, y > 0)
    usual = {"preprocessors": "identity", "transforms": "identity", "max_evaluations": 1, "cv": 2}
    return estimator(**usual | settings, structure="ordered", random_state=0).fit(X, y)


@cache
def fitted(kind, seed=0):
    return fit(*spectra(seed), **LEARNERS[kind])


def explained(model, rows=None):
    found = explain(model, spectra(9, 15)[0] if rows is None else rows, effort=0.05)
    total = found.base_values + found.contributions.sum(axis=1)
    np.testing.assert_allclose(total, found.predictions, atol=1e-8)
    return found


def excess(found):
    sizes = found.group_contributions.abs().sum(axis=1)
    return sizes.mean() / (found.predictions - found.base_values).abs().mean()


@pytest.mark.parametrize("kind", ["linear", "curved", "linear classes", "classes"])
def test_the_true_band_leads_on_any_training_rows(kind):
    first, second = (explained(fitted(kind, seed)) for seed in range(2))
    for found in (first, second):
        assert found.groups["start"].iloc[0] == TRUE_BAND
        if kind == "classes":
            # A calibrated ensemble's log-odds may be a step, which no straight line follows well.
            signs = np.sign([found.deviations.iloc[:, 0], found.group_contributions.iloc[:, 0]])
            assert np.mean(signs[0] == signs[1]) > 0.9
            assert found.effects.iloc[0] == "raise True"
        else:
            assert found.groups["direction"].iloc[0] > 0.7
        assert found.importances[80:].max() < 0.2 * found.importances.max()
        assert excess(found) < 3
    assert first.importances.corr(second.importances) > 0.9


def test_a_few_chosen_columns_do_not_cancel_either():
    assert excess(explained(fitted("few columns"))) < 2.5


def test_bands_that_are_taken_for_uncorrelated_cancel():
    model = changed(fitted("linear"), covariation=Covariation(np.empty((0, POINTS)), 1.0))
    assert excess(explained(model)) > 2 * excess(explained(fitted("linear")))


def test_a_linear_model_gets_the_weights_times_the_root_of_the_covariance():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 3)) @ rng.normal(size=(3, 12)) + rng.normal(0, 1e-4, (300, 12)) - 9
    weights = rng.normal(size=12)
    model = fit(X, X @ weights, regressors=Ridge(1e-12))
    # The added white noise moves the output as much as the signal does. `explain` estimates it.
    covariance = np.cov(X.T, bias=True)
    root = sqrtm(covariance + weights @ covariance @ weights / (weights @ weights) * np.eye(12))
    expected = np.linalg.solve(root, (X[:9] - X.mean(axis=0)).T).T * (root @ weights)
    found = explained(model, X[:9]).contributions.to_numpy()
    by_band = [own.reshape(9, 4, 3).sum(axis=2) for own in (found, expected)]
    np.testing.assert_allclose(*by_band, atol=0.1 * np.abs(by_band[1]).max())


def test_bands_that_the_model_ignores_get_nothing():
    found = explained(ranged())
    assert found.importances[:30].max() + found.importances[90:].max() < 1e-9
    assert found.groups["start"].iloc[0] == TRUE_BAND


@cache
def ranged(is_pretreatment=True):
    """Only the middle half of the signal is of any use, and the model keeps that."""
    X, y = spectra(0)
    X[:, np.r_[:30, 90:POINTS]] += np.random.default_rng(0).normal(size=(len(X), 60))
    interval = ("interval", {"start": 0.25, "width": 0.5})
    preprocessors = ["identity", interval] if is_pretreatment else [interval]
    settings = {"preprocessors": preprocessors, "max_evaluations": 2, "ensemble_size": 1}
    return fit(X, y, regressors=Ridge(1e-3), **settings)


def test_a_gap_adds_up():
    rows = spectra(9, 4)[0]
    rows[0, :5] = rows[1, 70] = rows[2] = np.nan
    found = explained(fitted("linear"), rows)
    np.testing.assert_allclose(found.predictions, fitted("linear").predict(rows))


@pytest.mark.parametrize("kind", ["linear", "classes", "few columns"])
def test_a_model_that_was_stored_without_its_covariation_is_explained_alike(kind):
    old = changed(fitted(kind), covariation=None)
    found = explained(old)
    assert found.importances.corr(explained(fitted(kind)).importances) > 0.9
    assert excess(found) < 3
    explained(old, spectra(9, 1)[0])


def test_no_specimen_can_be_rebuilt_from_the_patterns():
    specimens = np.random.default_rng(0).normal(size=(12, POINTS))
    X, groups = specimens.repeat(6, axis=0), np.arange(12).repeat(6)
    profile = fit(specimens, np.arange(12.0), regressors=Ridge()).profile_
    axes = np.linalg.qr(Covariation.learn(X, profile, groups).patterns.T)[0]
    changes = specimens - profile.reference
    left = np.linalg.norm(changes - changes @ axes @ axes.T, axis=1)
    assert (left > 0.2 * np.linalg.norm(changes, axis=1)).all()
