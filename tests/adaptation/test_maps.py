import numpy as np
import pandas as pd
import pytest
from scipy.linalg import null_space
from scipy.optimize import minimize
from sklearn.linear_model import LinearRegression
from sklearn.metrics import log_loss

from eca_core.adaptation import maps
from eca_core.targets.amounts.correction import BiasAndSlope
from eca_core.targets.classes.correction import Recalibration


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_piecewise_standardisation_undoes_a_blur_a_gain_and_a_background(rng):
    def on_old(rows):
        padded = np.pad(rows, [(0, 0), (1, 1)], "edge")
        return np.linspace(1, 2, 30) * (0.7 * rows + 0.3 * padded[:, 2:]) + np.sin(np.arange(30))

    new, later = rng.normal(size=(2, 12, 30))
    mapping = maps.piecewise(on_old(new), new, half_window=2)
    np.testing.assert_allclose(mapping(later), on_old(later), atol=1e-5)


def test_without_a_ridge_it_is_a_regression_for_each_window(rng, monkeypatch):
    monkeypatch.setattr(maps, "RIDGES", np.array([1e-12]))
    old, new, later = rng.normal(size=(3, 20, 9))
    expected = LinearRegression().fit(new[:, 2:7], old[:, 4]).predict(later[:, 2:7])
    np.testing.assert_allclose(maps.piecewise(old, new, 2)(later)[:, 4], expected, atol=1e-8)


def test_it_learns_no_noise_from_instruments_that_agree(rng):
    truth, later = rng.normal(size=(2, 10, 40))
    old, new = truth + rng.normal(0, 0.01, (2, 10, 40))
    assert np.abs(maps.piecewise(old, new)(later) - later).max() < 0.02


def test_the_orthogonal_removal_projects_onto_what_the_differences_leave(rng):
    directions, rows = rng.normal(size=(2, 15)), rng.normal(size=(6, 15))
    removal, rest = (
        maps.orthogonal_removal(rng.normal(size=(8, 2)) @ directions, 5),
        null_space(directions),
    )
    np.testing.assert_allclose(removal(rows), rows @ rest @ rest.T, atol=1e-12)


def test_it_removes_the_largest_differences_first():
    removal = maps.orthogonal_removal(np.diag([1.0, 9, 3]), rank=1)
    np.testing.assert_allclose(removal(np.ones((1, 3))), [[1, 0, 1]], atol=1e-12)


def test_the_oblique_removal_is_the_conditional_mean_of_a_normal_row(rng):
    old, new, later = rng.normal(size=(3, 6, 10))
    mean, patterns, noise = rng.normal(size=10), rng.normal(size=(3, 10)), 0.5
    own = noise**2 * (patterns.T @ patterns + np.eye(10))
    deviations = later - (new - old).mean(axis=0) - mean
    expected = mean + deviations @ np.linalg.solve(own + np.cov((new - old).T), own)
    np.testing.assert_allclose(
        maps.oblique_removal(old, new, mean, patterns, noise)(later), expected
    )


def test_matching_gives_the_old_moments_and_keeps_gaps(rng):
    new, mean, spread = rng.normal(7, 3, (50, 4)), np.arange(4.0), np.linspace(1, 2, 4)
    mapping = maps.matching(new, mean, spread, doubt=0)
    np.testing.assert_allclose(mapping(new).mean(axis=0), mean, atol=1e-12)
    np.testing.assert_allclose(mapping(new).std(axis=0, ddof=1), spread)
    assert np.isnan(mapping(np.array([[1, np.nan, 1, 1]]))).tolist() == [
        [False, True, False, False]
    ]


def test_matched_counts_keep_their_zeros(rng):
    new = rng.poisson([0.5, 2, 30], (40, 3)).astype(float)
    mapped = maps.matching_counts(new, np.array([3.0, 2, 1]), np.ones(3), doubt=0)(new)
    np.testing.assert_allclose(mapped.mean(axis=0), [3, 2, 1])
    assert ((mapped == 0) == (new == 0)).all()


def amounts_corrector():
    amounts = np.linspace(0, 10, 50)
    return BiasAndSlope(None, pd.DataFrame({"label": amounts, "prediction": amounts}))


def test_bias_and_slope_are_found_in_spite_of_a_wrong_reference(rng):
    truth = np.linspace(0, 10, 12)[:, None]
    scores = (truth - 3) / 2 + rng.normal(0, 0.01, truth.shape)
    truth[5] += 4
    slope, (offset,) = amounts_corrector().fit(scores, truth, np.ones(12))
    assert (slope, offset) == pytest.approx((2, 3), abs=0.06)


def test_samples_of_a_narrow_range_do_not_flatten_the_slope(rng):
    truth = rng.normal(5, 0.1, (30, 1))
    slope, _ = amounts_corrector().fit(truth + rng.normal(1, 0.3, (30, 1)), truth, np.ones(30))
    assert slope == pytest.approx(1, abs=0.05)


def test_many_rows_give_the_likeliest_recalibration(rng):
    corrector, scores = Recalibration(np.arange(3), None), rng.normal(0, 2, (3000, 3))
    labels = np.argmax(0.5 * scores + [1, 0, -1] + rng.gumbel(size=scores.shape), axis=1)

    def loss(slope, offsets):
        return log_loss(labels, corrector.predictions(slope * scores + offsets))

    least = minimize(lambda p: loss(p[0], np.r_[p[1:], 0]), np.ones(3), tol=1e-4).fun
    assert loss(*corrector.fit(scores, np.eye(3)[labels], np.ones(3000))) < least + 1e-4
