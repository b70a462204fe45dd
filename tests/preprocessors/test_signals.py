import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from eca_core import get_plugin
from eca_plugins.preprocessors import minirocket
from eca_plugins.preprocessors.minirocket import KERNELS, MiniRocket
from eca_plugins.preprocessors.signals import Quant, Spectrum

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def walks(rows, length):
    return np.random.default_rng(0).normal(size=(rows, length)).cumsum(axis=1)


def convolved(row, kernel, dilation, padded):
    dilated = np.zeros(8 * dilation + 1)
    dilated[::dilation] = kernel
    return np.correlate(np.pad(row, 4 * dilation * padded), dilated, mode="valid")


def biases_by_dilation(fitted):
    return zip(
        fitted.dilations_, np.split(fitted.biases_, fitted.counts_.cumsum()[:-1]), strict=True
    )


def test_the_kernels_are_the_papers():
    assert len(np.unique(KERNELS, axis=0)) == 84
    assert (np.sort(KERNELS) == [-1] * 6 + [2] * 3).all()


@pytest.mark.parametrize("length", [9, 40, 700])
def test_minirocket_equals_a_direct_convolution(length):
    X = walks(5, length)
    fitted = MiniRocket(n_features=500, random_state=0).fit(X[:3])
    row, expected = np.rint(X[4] / fitted.unit_), []
    for index, (dilation, biases) in enumerate(biases_by_dilation(fitted)):
        outputs = [
            convolved(row, kernel, dilation, padded=(index + k) % 2 == 0)
            for k, kernel in enumerate(KERNELS)
        ]
        for output, own in zip(outputs, biases.T, strict=True):
            expected += [np.mean(output > bias) for bias in own]
    assert_allclose(fitted.transform(X)[4], expected, atol=1e-7)


def test_biases_are_quantiles_at_multiples_of_the_golden_ratio():
    X = walks(1, 60)
    fitted = MiniRocket(n_features=840).fit(X)
    shares = iter(np.arange(1, 841) * (1 + 5**0.5) / 2 % 1)
    for dilation, biases in biases_by_dilation(fitted):
        for kernel, own in zip(KERNELS, biases.T, strict=True):
            output = convolved(X[0], kernel, dilation, padded=True)
            expected = np.quantile(output, [next(shares) for _ in own])
            assert_allclose(own * fitted.unit_, expected, atol=1e-3)


def test_the_default_has_9996_features_and_dilations_up_to_the_length():
    fitted = MiniRocket().fit(walks(2, 260))
    assert fitted.transform(walks(1, 260)).shape == (1, 9996)
    assert (fitted.dilations_[0], fitted.dilations_[-1]) == (1, 259 // 8)


def test_minirocket_ignores_the_unit_and_the_blocks(monkeypatch):
    X = np.maximum(walks(11, 300), 0)  # Flat stretches make convolutions tie with biases.
    plugin = MiniRocket(n_features=300, random_state=0)
    expected = plugin.fit_transform(X)
    assert_array_equal(plugin.fit_transform(X * 2.0**-200), expected)
    monkeypatch.setattr(minirocket, "BLOCK_CELLS", 1000)
    monkeypatch.setattr(minirocket, "VECTOR_BYTES", 1)
    assert_array_equal(plugin.fit_transform(X), expected)


def quant_of_one_series(series, depth, divisor):
    features = []
    for pieces in 2 ** np.arange(min(depth, int(np.log2(len(series))) + 1)):
        edges = np.linspace(0, len(series), pieces + 1).astype(int)
        intervals = np.column_stack([edges[:-1], edges[1:]])
        if pieces > 1 and np.quantile(np.diff(edges), 0.5, method="lower") > 1:
            shift = int(np.ceil(len(series) / pieces / 2))
            intervals = np.vstack([intervals, intervals[:-1] + shift])
        for start, stop in intervals:
            count = 1 + (stop - start - 1) // divisor
            quantiles = np.quantile(
                series[start:stop], np.linspace(0, 1, count) if count > 1 else [0.5]
            )
            quantiles[1::2] -= series[start:stop].mean()
            features += list(quantiles)
    return features


@pytest.mark.parametrize(("length", "depth", "divisor"), [(24, 6, 4), (101, 6, 4), (64, 3, 16)])
def test_quant_equals_a_loop_over_the_intervals(length, depth, divisor):
    X = walks(3, length)
    row = X[1]
    slopes = np.convolve(np.pad(np.diff(row), 2, mode="edge"), np.ones(5) / 5, mode="valid")
    series = row, slopes, np.diff(row, 2), np.abs(np.fft.rfft(row))
    expected = np.concatenate([quant_of_one_series(each, depth, divisor) for each in series])
    assert_allclose(
        np.sort(Quant(depth, divisor).fit_transform(X)[1]), np.sort(expected), atol=1e-9
    )


def test_the_spectrum_of_a_wave_is_one_line_whatever_its_phase():
    waves = np.sin(2 * np.pi * 5 * np.arange(64) / 64 + [[0], [1]])
    assert_allclose(Spectrum().fit_transform(waves), [4 * (np.arange(33) == 5)] * 2, atol=1e-12)


@pytest.mark.parametrize("name", ["quant", "spectrum"])
def test_the_rounding_error_in_the_mean_of_centred_rows_is_no_feature(name):
    X = np.random.default_rng(0).normal(size=(20, 50))
    spreads = get_plugin("preprocessor", name)().fit_transform(X - X.mean(1, keepdims=True)).std(0)
    assert spreads.min() == 0
    assert spreads[spreads > 0].min() > 1e-6
