"""Features of a signal that change little when it is shifted in time."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import correlate1d

from eca_core import Categorical, argument
from eca_core.interfaces import Cost, Preprocessor, Shape
from eca_core.numerics import Floats, Indices
from eca_core.tracing import correlate, fourier_magnitudes, is_traced

# QUANT smooths the first differences by a moving average of this length.
SMOOTHING = 5
# A magnitude below this share of a row's largest is rounding error, such as the mean of a centred
# row. It is set to zero, or standardising would magnify it into a feature.
ROUNDING = 1e-11


class Quant(Preprocessor):
    """QUANT: quantiles of fixed intervals of a signal, its differences and its Fourier magnitudes.

    Each of those four series (there are two orders of differences) is halved repeatedly. The
    pieces, and the same pieces shifted by half their length, are the intervals. From every second
    quantile of an interval, its mean is subtracted.

    Parameters
    ----------
    depth : int, default=6
        The number of levels of intervals. The first level is the whole series.
    divisor : int, default=4
        An interval gives one quantile for this many of its values.

    References
    ----------
    Dempster, Schmidt and Webb (2024). QUANT: a minimalist interval method for time series
    classification. Data Mining and Knowledge Discovery 38.
    """

    family = "signals"
    structures = ("ordered",)
    pretreatment = stateless = True
    output_structure = "table"
    exportable = True

    depth: int = argument(6, Categorical([2, 4, 6]), least=1)
    divisor: int = argument(4, Categorical([4, 16]), least=1)

    def cost(self, shape: Shape) -> Cost:
        cells = shape.rows * shape.features
        outputs = shape.rows * self.output_features(shape)
        return Cost(self.depth * (1e-3 + 7e-8 * cells), 80 * cells + 16 * outputs)

    def output_features(self, shape: Shape) -> int:
        # The four series are 3.5 rows long, and each level but the first covers them nearly twice.
        levels = min(self.depth, int(shape.features).bit_length())
        covered = 3.5 * shape.features * (2 * levels - 2 + 2 ** (1 - levels))
        return round(covered / self.divisor + 4 * 2**levels)

    def _transform(self, X: Floats) -> Floats:
        smooth = correlate if is_traced(X) else partial(correlate1d, mode="nearest")
        slopes = np.diff(X)
        if slopes.shape[1]:
            slopes = smooth(slopes, np.full(SMOOTHING, 1 / SMOOTHING))
        return np.hstack(
            [
                self._quantiles(_windows(series, starts, length))
                for series in (X, slopes, np.diff(X, 2), _magnitudes(X))
                for starts, length in _intervals(series.shape[1], self.depth)
            ]
        )

    def _quantiles(self, intervals: Floats) -> Floats:
        """The features of an array of shape (rows, intervals, length), which is overwritten."""
        intervals.sort(axis=2)
        last = intervals.shape[2] - 1
        count = 1 + last // self.divisor
        ranks = np.linspace(0, last, count) if count > 1 else np.array([last / 2])
        below = ranks.astype(int)
        quantiles = intervals.take(below, axis=2)
        above = intervals.take(np.minimum(below + 1, last), axis=2)
        quantiles += (ranks - below) * (above - quantiles)
        if count > 1:
            quantiles -= np.arange(count) % 2 * intervals.mean(axis=2, keepdims=True)
        return quantiles.reshape(len(intervals), -1)


class Spectrum(Preprocessor):
    """The magnitudes of each row's discrete Fourier transform, from the lowest frequency up."""

    family = "signals"
    structures = ("ordered",)
    pretreatment = stateless = True
    exportable = True

    def cost(self, shape: Shape) -> Cost:
        cells = shape.rows * shape.features
        return Cost(1e-4 + 1.5e-8 * cells, 24 * cells)

    def output_features(self, shape: Shape) -> int:
        return shape.features // 2 + 1

    def _transform(self, X: Floats) -> Floats:
        return _magnitudes(X) / X.shape[1] ** 0.5


def _magnitudes(X: Floats) -> Floats:
    magnitudes = fourier_magnitudes(X) if is_traced(X) else np.abs(np.fft.rfft(X))
    return magnitudes * (magnitudes > ROUNDING * magnitudes.max(axis=1, keepdims=True))


def _windows(series: Floats, starts: Indices, length: int) -> Floats:
    if is_traced(series):
        return series[:, np.add.outer(starts, np.arange(length))]
    return sliding_window_view(series, length, axis=1)[:, starts]


def _intervals(columns: int, depth: int) -> Iterator[tuple[Indices, int]]:
    """QUANT's intervals, in groups of one length: their starts, and that length."""
    for level in range(min(int(depth), columns.bit_length())):
        pieces = 2**level
        edges = np.arange(pieces + 1) * columns // pieces
        starts, lengths = edges[:-1], np.diff(edges)
        if pieces > 1 and columns > 1.5 * pieces:
            shift = -(-columns // (2 * pieces))
            starts, lengths = np.r_[starts, starts[:-1] + shift], np.r_[lengths, lengths[:-1]]
        for length in np.unique(lengths):
            yield starts[lengths == length], int(length)
