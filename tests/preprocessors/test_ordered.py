import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.ndimage import gaussian_filter
from sklearn.datasets import load_digits
from sklearn.utils.estimator_checks import check_estimator

from eca_plugins.preprocessors.ordered import Gradients

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


@pytest.mark.parametrize(
    ("rows", "width"),
    [
        (load_digits().data, 8),
        (gaussian_filter(noise(40, 12, 21), (0, 1.5, 1.5)), 21),
        (noise(40, 30, 3).cumsum(axis=1), 3),
        (gaussian_filter(noise(40, 200), (0, 4)), 1),
        (noise(40, 200), 1),
        (noise(40, 3), 1),
    ],
    ids=["digits", "images", "three channels", "spectra", "unordered", "narrow"],
)
def test_the_width_is_found(rows, width):
    assert Gradients().fit(rows.reshape(len(rows), -1)).width_ == width


def test_a_tilted_plane_gives_its_slopes():
    down, across = np.mgrid[:6, :10]
    plane = (7 + 4 * down - 9 * across).reshape(1, -1)
    output = Gradients(pooling=2, power=0.5, width=10).fit_transform(plane)
    # Three by five windows, for: rising downwards, falling downwards, and the same across.
    assert_allclose(output[0], np.repeat([2, 0, 0, 3], 15))


def test_a_step_is_spread_over_a_gaussian_window():
    step = (np.arange(40) >= 20)[None] * 1.0
    rises, falls = Gradients(pooling=1.4, power=1, width=1).fit_transform(step).reshape(2, -1)
    density = np.exp(-0.5 * ((np.arange(40)[:, None] - [19, 20]) / 1.4) ** 2)
    assert_allclose(rises, density.mean(axis=1) / (1.4 * np.sqrt(2 * np.pi)), atol=1e-5)
    assert not falls.any()


def test_channels_are_not_mixed():
    series = noise(5, 20, 2)
    both = Gradients(width=2).fit_transform(series.reshape(5, -1))
    assert_allclose(both[:, ::2], Gradients(width=1).fit_transform(series[:, :, 0]))


@pytest.mark.parametrize("arguments", [{"pooling": 0}, {"power": -1}, {"width": 2.5}, {"width": 0}])
def test_a_bad_argument_is_named(arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        Gradients(**arguments).fit(noise(5, 8))


def test_follows_scikit_learns_conventions():
    check_estimator(Gradients(), on_skip=None)
