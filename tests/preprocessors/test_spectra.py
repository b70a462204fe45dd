import numpy as np
import pytest
from numpy.polynomial import Polynomial
from numpy.testing import assert_allclose, assert_array_equal
from pybaselines import Baseline
from scipy.signal import detrend, savgol_filter

from eca_plugins.preprocessors.baselines import EMSC, MSC, ArPLS, Detrend
from eca_plugins.preprocessors.spectra import Binning, Interval, SavitzkyGolay

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

AXIS = np.linspace(0, 1, 120)
PEAKS = np.exp(-0.5 * ((AXIS - [[0.2], [0.5], [0.7]]) / 0.02) ** 2)


def spectra(rows=7):
    rng = np.random.default_rng(0)
    baselines = rng.normal(size=(rows, 3)) @ [AXIS**0, AXIS, AXIS**2]
    return rng.uniform(1, 3, (rows, 3)) @ PEAKS + baselines + rng.normal(0, 0.02, (rows, len(AXIS)))


@pytest.mark.parametrize("window", [5, 15, 51])
@pytest.mark.parametrize(("derivative", "order"), [(0, 2), (1, 1), (1, 2), (2, 2), (2, 3)])
def test_savitzky_golay_agrees_with_scipy(window, derivative, order):
    ours = SavitzkyGolay(window, derivative, order).fit_transform(spectra())
    assert_allclose(ours, savgol_filter(spectra(), window, order, deriv=derivative), atol=1e-9)


def test_a_window_longer_than_the_row_is_reduced():
    short = spectra()[:, :8]
    ours = SavitzkyGolay(window=31).fit_transform(short)
    assert_allclose(ours, savgol_filter(short, 7, 2, deriv=1), atol=1e-12)


def test_detrending_agrees_with_scipy_and_numpy():
    X = spectra()
    assert_allclose(Detrend(order=1).fit_transform(X), detrend(X), atol=1e-12)
    expected = [row - Polynomial.fit(AXIS, row, 3)(AXIS) for row in X]
    assert_allclose(Detrend(order=3).fit_transform(X), expected, atol=1e-12)


@pytest.mark.parametrize(("plugin", "order"), [(MSC(), 0), (EMSC(1), 1), (EMSC(4), 4)], ids=str)
def test_scatter_correction_is_a_regression_on_the_training_mean(plugin, order):
    train, new = np.split(spectra(), [4])
    design = np.column_stack([train.mean(axis=0), np.vander(AXIS, order + 1)])
    coefficients = np.linalg.lstsq(design, new.T)[0]
    expected = (new - (design[:, 1:] @ coefficients[1:]).T) / coefficients[0][:, None]
    assert_allclose(plugin.fit(train).transform(new), expected, atol=1e-9)


def test_emsc_undoes_a_gain_and_a_curved_baseline():
    X = spectra()
    fitted = EMSC(order=2).fit(X)
    assert_allclose(fitted.transform(3 * X + 5 - AXIS**2), fitted.transform(X), atol=1e-9)


@pytest.mark.parametrize("smoothness", [1e3, 1e5])
def test_arpls_agrees_with_pybaselines(smoothness):
    X = spectra(150)[::-1]  # More rows than one block holds.
    ours = ArPLS(smoothness, tolerance=1e-2, max_iterations=15).fit_transform(X)
    for index in (0, 1, 2, 148, 149):
        baseline = Baseline().arpls(X[index], lam=smoothness, tol=1e-2, max_iter=14)[0]
        assert_allclose(ours[index], X[index] - baseline, atol=1e-6)


@pytest.mark.parametrize("columns", [3, 4, 9, 120])
@pytest.mark.parametrize("smoothness", [1e3, 1e7])
def test_arpls_leaves_nothing_of_a_straight_line(columns, smoothness):
    lines = np.outer([0, 1, -3], AXIS[:columns]) + 2
    assert_allclose(ArPLS(smoothness).fit_transform(lines), 0, atol=1e-5)


def test_bins_are_means_and_the_last_may_be_short():
    assert_allclose(Binning(size=3).fit_transform([[1, 2, 6, 4, 4, 7, 1, 2]]), [[3, 5, 1.5]])


@pytest.mark.parametrize(
    ("start", "width", "kept"),
    [(0.25, 0.5, [2, 3, 4, 5]), (0.75, 0.75, [6, 7]), (1, 0.5, [7]), (0, 0.01, [0])],
)
def test_an_interval_is_a_share_of_the_axis(start, width, kept):
    interval = Interval(start, width)
    assert_array_equal(interval.fit_transform([np.arange(8)]), [kept])
    assert_array_equal(interval.get_support(indices=True), kept)
    assert_array_equal(np.flatnonzero(interval.get_support()), kept)


@pytest.mark.parametrize(
    ("plugin", "name"),
    [
        (SavitzkyGolay(window=6), "window"),
        (SavitzkyGolay(window=3, order=3), "window"),
        (SavitzkyGolay(derivative=2, order=1), "order"),
        (Binning(size=0), "size"),
        (Interval(start=2), "start"),
        (Interval(width=0), "width"),
        (Detrend(order=-1), "order"),
        (EMSC(order=1.5), "order"),
        (ArPLS(smoothness=0), "smoothness"),
    ],
    ids=str,
)
def test_a_bad_argument_is_named(plugin, name):
    with pytest.raises(ValueError, match=name):
        plugin.fit(spectra())
