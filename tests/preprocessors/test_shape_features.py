from itertools import groupby

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from eca_plugins.preprocessors import hydra, multirocket, shapelets
from eca_plugins.preprocessors._convolving import KERNELS, LEVELS
from eca_plugins.preprocessors.hydra import Hydra
from eca_plugins.preprocessors.minirocket import MiniRocket
from eca_plugins.preprocessors.multirocket import MultiRocket
from eca_plugins.preprocessors.shapelets import Shapelets
from tests.preprocessors.test_signals import convolved, walks

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def pooled(output, start):
    places = np.flatnonzero(output > 0)
    if not len(places):
        return 0, 0, -1, 0
    longest = max(len(list(run)) for above, run in groupby(output > 0) if above)
    return len(places) / len(output), output[places].mean() / LEVELS, start + places.mean(), longest


@pytest.mark.parametrize("length", [10, 45, 300])
def test_multirocket_equals_pooling_each_convolution(length):
    X = walks(4, length)
    X[3, length // 12 :] = 0  # A long run.
    fitted, expected = MultiRocket(n_kernels=252, random_state=0).fit(X[:3]), []
    for at, series in enumerate([X[3], np.diff(X[3])]):
        row, own = np.rint(series / fitted.units_[at]), []
        for (slot, k), bias in np.ndenumerate(fitted.biases_[at]):
            dilation, padded = fitted.dilations_[at, slot], fitted.padded_[at, slot, k]
            output = convolved(row, KERNELS[k], dilation, padded) - bias
            own.append(pooled(output, 0 if padded else 4 * dilation))
        expected += np.transpose(own).ravel().tolist()
    assert_allclose(fitted.transform(X)[3], expected, rtol=1e-5)


def test_multirockets_shares_on_the_signal_are_minirockets_features():
    X = walks(6, 70)
    shares = MultiRocket(n_kernels=840, random_state=1).fit_transform(X)[:, :840]
    expected = MiniRocket(n_features=840, random_state=1).fit_transform(X)
    assert_allclose(np.sort(shares), np.sort(expected), atol=1e-7)


@pytest.mark.parametrize(("length", "dilations"), [(9, 1), (64, 3), (65, 4)])
def test_hydra_equals_a_contest_at_each_position(length, dilations):
    X = walks(2, length)
    fitted, expected = Hydra(n_groups=4, random_state=0).fit(X), []
    kernels = fitted.kernels_ / hydra.LEVELS
    assert len(kernels) == dilations and not kernels.sum(axis=-1).any()
    assert_allclose(np.abs(kernels).sum(axis=-1), 1, atol=1e-6)
    for at, series in enumerate([X[1], np.diff(X[1])]):
        for power in range(dilations):
            strongest, weakest = np.zeros((2, 2, 8))
            for group, rivals in enumerate(kernels[power, at].swapaxes(0, 1)):
                for responses in np.transpose([convolved(series, k, 2**power, 1) for k in rivals]):
                    strongest[group, responses.argmax()] += responses.max()
                    weakest[group, responses.argmin()] += 1
            expected += [*strongest.clip(0).ravel(), *weakest.ravel()]
    assert_allclose(fitted.transform(X)[1] ** 2, expected, atol=1e-4)


def distances(row, shapelet, dilation, normalized):
    windows = [
        row[at : at + 10 * dilation + 1 : dilation] for at in range(len(row) - 10 * dilation)
    ]
    windows = [(w - w.mean()) / w.std() if normalized else w for w in windows]
    return np.linalg.norm(np.array(windows) - shapelet, axis=1)


def each_shapelet(fitted):
    values, thresholds = fitted.shapelets_ / LEVELS, np.sqrt(fitted.thresholds_) / LEVELS
    return zip(values, fitted.dilations_, fitted.normalized_, thresholds, strict=True)


@pytest.mark.parametrize("length", [11, 300])
def test_shapelets_equal_sliding_each_along_the_row(length):
    X = walks(4, length)
    fitted, expected = Shapelets(n_shapelets=30, random_state=0).fit(X[:3]), []
    for *shapelet, threshold in each_shapelet(fitted):
        own = distances(X[3] / fitted.unit_ / LEVELS, *shapelet)
        expected += [own.min(), own.argmin(), np.sum(own < threshold)]
    assert_allclose(np.sort(fitted.transform(X)[3]), np.sort(expected), atol=1e-3)


def test_a_shapelet_is_a_piece_of_a_row_and_its_threshold_a_low_percentile():
    X = walks(1, 200)
    fitted = Shapelets(n_shapelets=40, random_state=0).fit(X)
    assert 0.6 < fitted.normalized_.mean() < 1 and len(set(fitted.dilations_)) > 5
    for *shapelet, threshold in each_shapelet(fitted):
        own = distances(X[0] / fitted.unit_ / LEVELS, *shapelet)
        assert own.min() < 1e-3
        assert np.quantile(own, 0.05, method="lower") - 1e-3 < threshold
        assert threshold < np.quantile(own, 0.1, method="higher") + 1e-3


@pytest.mark.parametrize(
    ("module", "plugin"),
    [(multirocket, MultiRocket(84, 0)), (hydra, Hydra(2, 0)), (shapelets, Shapelets(40, 0))],
)
def test_a_row_gives_the_same_in_any_block(module, plugin, monkeypatch):
    X = np.maximum(walks(7, 120), 0)  # Flat stretches make ties.
    expected = plugin.fit_transform(X)
    monkeypatch.setattr(module, "BLOCK_CELLS", 1)
    assert_array_equal(plugin.fit_transform(X), expected)
