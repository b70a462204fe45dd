"""Which figure a model's page opens with, and the plots of its field."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from eca_core import ECARegressor, evaluate, nested_estimate
from eca_core.analysis.plots import plot_associations, plot_bands
from eca_core.analysis.plots.axis import SignalAxis
from eca_core.analysis.report.bands import explain_likely_signals
from tests.analysis.reported import changed, search, wording
from tests.analysis.test_wording import SMALL, regression, table

pytestmark = pytest.mark.filterwarnings("ignore::eca_core.tables.DataWarning")


def new_rows(count, shift=0):
    rng = np.random.default_rng(1)
    X = pd.DataFrame(rng.normal(shift, size=(count, 3)), columns=list("abc"))
    return X, (5 * X["a"] + rng.exponential(size=count)).rename("protein")


@cache
def estimate():
    return nested_estimate(regression(), *table(5), cv=2, verbose=False)


def opens_with(result, include):
    rmse = "RMSE {:#.3g} 95% interval {:#.3g} to {:#.3g}".format(*result.metrics.loc["rmse"])
    return rmse in wording(regression(), include=include)["header"]


def test_the_largest_test_on_new_rows_goes_before_an_estimate():
    small, large = (evaluate(regression(), *new_rows(count)) for count in (15, 40))
    assert opens_with(large, [estimate(), small, large])


@pytest.mark.parametrize(
    "rows", [table(5), new_rows(4), new_rows(30, 9)], ids=["training", "few", "strange"]
)
def test_an_unsound_test_is_only_a_caution(rows):
    include = [evaluate(regression(), *rows), estimate()]
    assert opens_with(estimate(), include)
    assert f"A test on {len(rows[0])} samples" in wording(regression(), include=include)["header"]


def test_a_test_of_another_model_gives_no_score():
    X, y = table(5)
    other = ECARegressor(**SMALL, regressors=Ridge(), random_state=0).fit(X[:30], y[:30])
    answer = wording(regression(), include=evaluate(other, *new_rows(30)))["header"]
    assert f"RMSE {-regression().corrected_score_:#.3g}" in answer
    assert "of another model" in answer


def test_the_range_of_the_training_samples_is_given():
    (X, y), answer = table(5), wording(regression())["header"]
    assert f"protein from {y.min():.3g} to {y.max():.3g}".replace("-", "−") in answer
    assert f"± {X['a'].std(ddof=0):#.3g}" in answer


@cache
def calibration():
    """The amount is the height of a peak at 1500 nm, and one at 2100 nm means nothing."""
    rng, axis = np.random.default_rng(0), np.arange(1100, 2500, 10)
    heights = rng.normal(size=(60, 2))
    peaks = np.exp(-(((axis - np.array([[1500], [2100]])) / 30) ** 2))
    X = pd.DataFrame(heights @ peaks + rng.normal(1, 0.01, (60, len(axis))), columns=axis)
    X = X.add_suffix(" nm").assign(season=rng.choice(["dry", "wet"], 60), id=range(60))
    settings = {"regressors": "pls", "structure": "ordered", "cv": 2, "random_state": 0}
    return ECARegressor(**SMALL, **settings).fit(X, heights[:, 0])


def test_a_spectrums_page_finds_the_band_without_any_rows():
    page = wording(calibration())
    assert "from a spectrum" in page["header"] and "1100 to 2490 nm" in page["header"]
    low, _, high, unit = page["importances"].partition("Higher values")[2].split()[:4]
    assert 1460 <= int(low) < int(high) <= 1540 and unit == "nm"
    axes = plot_bands(explain_likely_signals(calibration())).axes[0]
    assert axes.get_xlabel() == "wavelength (nm)"
    ticks = {own.get_text(): own.get_position()[0] for own in axes.get_xticklabels()}
    assert ticks["1600"] == (1600 - 1100) / 10


def test_the_standard_method_of_spectra_is_pls_even_if_another_did_better():
    own = calibration().baselines_.iloc[[0, 0]].reset_index(drop=True)
    model = changed(calibration(), baselines=own.assign(regressor=["knn", "pls"], score=[-1, -2]))
    assert "Standard method 2.00 Partial least squares" in wording(model)["header"]
    table_model = changed(model, structure="table", run=replace(model.record_.run, structure=None))
    assert "Standard method 1.00" in wording(table_model)["header"]


@pytest.mark.parametrize(
    ("pattern", "ends", "stated", "words"),
    [
        ("{:g}", (4000, 400), "1/cm", "400 to 4000 cm⁻¹"),
        ("{:g} cm-1", (900, 1800), None, "900 to 1800 cm⁻¹"),
        ("nm{:g}", (900, 1800), None, "900 to 1800 nm"),
        ("{:g}", (1100, 2500), None, "1100 to 2500 nm"),
        ("{:g}", (900, 1800), None, "900 to 1800"),
        ("mz{:g}", (1100, 2500), None, "1100 to 2500"),
        ("x{:g}", (1, 101), None, "x1 to x101"),
    ],
)
def test_a_unit_is_read_or_assumed_only_where_it_is_plain(pattern, ends, stated, words):
    names = [pattern.format(number) for number in np.linspace(*ends, 101)]
    signals = pd.DataFrame(index=pd.MultiIndex.from_arrays([range(101), names]))
    assert str(SignalAxis.of(signals, stated)).replace("\xa0", " ") == words


def test_pixels_are_mapped_and_numbers_are_ranked_by_their_correlation_with_the_class():
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    images = rng.normal(size=(40, 6, 8)).cumsum(axis=1).cumsum(axis=2)
    images[:, 1, 2] += 30 * y
    X = images.reshape(40, -1)
    squares = np.corrcoef(X.T, y)[-1, :-1] ** 2
    shown = plot_associations(search(1, structure="image").fit(X, y)).axes[1].images[0]
    np.testing.assert_allclose(shown.get_array(), squares.reshape(6, 8), atol=1e-5)
    bars = plot_associations(search(1, structure="table").fit(X, y), top=3).axes[0].patches
    assert [bar.get_width() for bar in bars] == pytest.approx(np.sort(squares)[:-4:-1], abs=1e-5)
