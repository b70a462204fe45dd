"""Preprocessing for columns whose order means something: spectra, series and images."""

import math

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.ndimage import gaussian_filter1d

from eca_core import Real, argument
from eca_core.interfaces import Cost, Preprocessor, Shape
from eca_core.numerics import Floats, shared
from eca_core.tracing import correlate, is_traced
from eca_plugins.preprocessors.values import Standardize

# Columns form a grid if it has this many lines, and their correlation recovers by this much at a
# lag of one line.
FEWEST_LINES, LEAST_RISE = 4, 0.15
# A line of no more cells than this holds channels, such as x and y, which are not neighbours.
MOST_CHANNELS = 4
SAMPLED_ROWS = 200


class Gradients(Preprocessor):
    """Pooled, rectified gradients, for a row that is a spectrum, a series or an image.

    The row is laid out as a grid. Along each axis, positive and negative slopes are separated,
    averaged over a Gaussian window, and compressed by a power. So an offset changes nothing, and a
    small shift or a change of contrast changes little.

    Parameters
    ----------
    pooling : float, default=1.5
        The window's standard deviation, in cells. Windows lie about this far apart.
    power : float, default=0.5
        The compression.
    width : int, optional
        The cells in one line of the grid: 1 for a spectrum, the number of channels (up to 4) for
        an interleaved series, or the width of an image. By default it is the distance at which
        columns become alike again, or 1 if they never do.

    Attributes
    ----------
    width_ : int
        The width that is used.

    Notes
    -----
    The paper bins gradients by angle and normalises blocks. Here the bins are the two directions
    of each axis, and the power stands in for the normalisation.

    References
    ----------
    Dalal and Triggs (2005). Histograms of oriented gradients for human detection. CVPR.
    """

    family = "ordered"
    keeps_rows = False
    structures = ("ordered", "image")
    pretreatment = local = True
    output_structure = "table"
    width_parameter = "width"
    exportable = True

    pooling: float = argument(1.5, Real(0.7, 4.0, log=True), above=0)
    power: float = argument(0.5, Real(0.2, 1.0, log=True), above=0)
    width: int | None = argument(None, least=1)

    def cost(self, shape: Shape) -> Cost:
        cells = shape.rows * shape.features
        return Cost(4e-4 + 8e-8 * cells, 120 * cells)

    def output_features(self, shape: Shape) -> int:
        axes, step = (2 if (self.width or 1) > MOST_CHANNELS else 1), max(1, round(self.pooling))
        return max(2, 2 * axes * shape.features // step**axes)

    def _fit(self, X: Floats) -> None:
        self.width_ = _period(X) if self.width is None else int(self.width)

    def _transform(self, X: Floats) -> Floats:
        padded = np.pad(X, ((0, 0), (0, -X.shape[1] % self.width_)), mode="edge")
        grid = padded.reshape(len(X), -1, self.width_)
        axes = (1, 2) if self.width_ > MOST_CHANNELS else (1,)
        parts = []
        for axis in axes:
            slopes = np.gradient(grid, axis=axis) if grid.shape[axis] > 1 else np.zeros_like(grid)
            parts += [self._pooled(np.maximum(sign * slopes, 0), axes) for sign in (1, -1)]
        return np.hstack(parts) ** self.power

    def _pooled(self, grid: Floats, axes: tuple[int, ...]) -> Floats:
        for axis in axes:
            size = grid.shape[axis]
            step = min(max(1, round(self.pooling)), size)
            centers = np.arange((size - 1) % step // 2, size, step)
            grid = self._smoothed(grid, axis).take(centers, axis)
        return grid.reshape(len(grid), -1)

    def _smoothed(self, grid: Floats, axis: int) -> Floats:
        if not is_traced(grid):
            return gaussian_filter1d(grid, self.pooling, axis, mode="nearest")
        # SciPy cuts its window off at four deviations.
        impulse = np.pad([1.0], math.ceil(4 * self.pooling))
        return correlate(grid, gaussian_filter1d(impulse, self.pooling, mode="constant"), axis)


@shared
def _period(X: Floats) -> int:
    """The lag at which the mean correlation of columns is furthest above an earlier dip."""
    rows = Standardize().fit_transform(X[:: 1 + len(X) // SAMPLED_ROWS])
    columns = X.shape[1]
    length, lags = next_fast_len(2 * columns), np.arange(1, columns // FEWEST_LINES + 1)
    products = irfft(np.mean(np.abs(rfft(rows, length)) ** 2, axis=0), length)
    correlations = products[lags] / (columns - lags)
    rises = correlations - np.minimum.accumulate(correlations)
    return int(lags[rises.argmax()]) if rises.max(initial=0) > LEAST_RISE else 1
