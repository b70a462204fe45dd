"""MiniRocket's convolution features, computed with whole-array additions and counts in bytes."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from eca_core import Categorical, argument
from eca_core.interfaces import Cost, Preprocessor, Shape
from eca_core.numerics import Floats
from eca_core.tracing import is_traced, row_by_row
from eca_plugins.preprocessors._convolving import (
    KERNELS,
    MAX_DILATIONS,
    REACH,
    TAPS,
    extended,
    learn_biases,
    rounded,
    unit_of,
)

# Rows are taken in blocks of about this many cells, so that one convolution stays in the cache.
BLOCK_CELLS = 2**16
# numpy adds vectors of bytes at full speed from about this length on.
VECTOR_BYTES = 512


class MiniRocket(Preprocessor):
    """MiniRocket: the share of a signal at which each of many dilated convolutions exceeds a bias.

    There are 84 fixed kernels, each at up to 32 dilations. The biases of one kernel and dilation
    are quantiles of its output on one random training row. Half of the combinations pad the row
    with zeros, and the others use only the positions at which the whole kernel fits.

    Parameters
    ----------
    n_features : int, default=10_000
        The number of features, which is rounded down to a multiple of 84, and is at least 84.
    random_state : int, optional
        Seeds the choice of training rows.

    Attributes
    ----------
    dilations_, counts_ : ndarray of int
        The dilations, and the number of biases that each kernel has at each of them.
    biases_ : ndarray of shape (counts_.sum(), 84)
        The biases, in multiples of `unit_`.
    unit_ : float
        The step to which values are rounded: about four millionths of a typical row's peak.

    Notes
    -----
    Rows of fewer than nine columns are extended with zeros. The rounding is not in the paper.

    References
    ----------
    Dempster, Schmidt and Webb (2021). MiniRocket: a very fast (almost) deterministic transform for
    time series classification. KDD.
    """

    family = "signals"
    keeps_rows = False
    structures = ("ordered",)
    pretreatment = True
    output_structure = "table"
    exportable = True

    n_features: int = argument(10_000, Categorical([1000, 3000, 10_000]), least=1)
    random_state: int | None = argument(None)

    def cost(self, shape: Shape) -> Cost:
        cells, outputs = shape.rows * shape.features, shape.rows * self.n_features
        dilations = min(MAX_DILATIONS, 1 + self.n_features / len(KERNELS))
        convolving = dilations * (1e-3 + 1e-6 * shape.features + 1.5e-8 * cells)
        counting = outputs * (5e-9 + 1.3e-10 * shape.features)
        return Cost(convolving + counting, 24 * cells + 8 * outputs + 3000 * shape.features + 8e6)

    def output_features(self, shape: Shape) -> int:
        return max(1, self.n_features // len(KERNELS)) * len(KERNELS)

    def _fit(self, X: Floats) -> None:
        per_kernel = max(1, int(self.n_features) // len(KERNELS))
        self.unit_, rng = unit_of(X), np.random.default_rng(self.random_state)
        self.dilations_, self.counts_, self.biases_ = learn_biases(
            self._rounded(X), per_kernel, rng
        )

    def _transform(self, X: Floats) -> Floats:
        if is_traced(X):
            return row_by_row(self._traced, self._rounded(X))
        features = np.empty((len(X), self.biases_.size))
        size = math.ceil(len(X) / math.ceil(X.size / BLOCK_CELLS))
        for start in range(0, len(X), size):
            series = np.ascontiguousarray(self._rounded(X[start : start + size]).T)
            first = 0
            for index, biases in enumerate(self._biases_by_dilation()):
                shares = _shares_above(series, self.dilations_[index], biases.T, index % 2)
                features[start : start + size, first : first + biases.size] = shares.T
                first += biases.size
        return features

    def _traced(self, rows: np.ndarray) -> Floats:
        pairs = enumerate(zip(self.dilations_, self._biases_by_dilation(), strict=True))
        shares = [_traced_shares(rows, step, biases.T, at % 2) for at, (step, biases) in pairs]
        return np.hstack(shares).astype(np.float64)

    def _biases_by_dilation(self) -> list[np.ndarray]:
        return np.split(self.biases_, np.cumsum(self.counts_[:-1]))

    def _rounded(self, X: Floats) -> np.ndarray:
        return extended(rounded(X, self.unit_), TAPS)


def _convolutions(series: np.ndarray, dilation: int) -> Iterator[np.ndarray]:
    """The flattened, padded convolution with each kernel in turn, always in the same array.

    As in the paper, it is three times the sum of three taps, minus the sum of all nine.
    """
    shift = dilation * series.shape[1]
    padded = np.zeros(series.size + 2 * REACH * shift, dtype=np.float32)
    padded[REACH * shift : -REACH * shift] = series.ravel()
    total = sliding_window_view(padded, series.size)[::shift].sum(axis=0)
    taps = sliding_window_view(3 * padded, series.size)[::shift]
    one, two, three = np.empty((3, series.size), dtype=np.float32)
    for first in range(TAPS - 2):
        np.subtract(taps[first], total, out=one)
        for second in range(first + 1, TAPS - 1):
            np.add(one, taps[second], out=two)
            for third in range(second + 1, TAPS):
                yield np.add(two, taps[third], out=three)


def _shares_above(
    series: np.ndarray, dilation: int, biases: np.ndarray, padded_parity: int
) -> np.ndarray:
    """The share of positions at which each convolution exceeds each of its biases.

    `series` has a column for each row, and so has the result. `biases` has a line for each kernel.
    Only the kernels whose index has `padded_parity` use the positions that need padding.
    """
    (length, rows), count = series.shape, biases.shape[1]
    # Positions are counted in several lanes, since a byte holds at most 255.
    lanes = max(math.ceil(length / 255), min(math.ceil(VECTOR_BYTES / rows), length // 8))
    trims = [0 if parity == padded_parity else REACH * dilation for parity in range(2)]
    positions = np.array([length - 2 * trim for trim in trims])
    layouts = []
    for trim, used in zip(trims, positions, strict=True):
        flags = np.zeros((count, math.ceil(used / lanes), lanes * rows), dtype=np.uint8)
        written = flags.reshape(count, -1)[:, : used * rows].view(bool)
        layouts.append((slice(trim * rows, (length - trim) * rows), written, flags))
    counts = np.empty((len(KERNELS), count, lanes * rows), dtype=np.uint8)
    for kernel, convolved in enumerate(_convolutions(series, dilation)):
        span, written, flags = layouts[kernel % 2]
        np.greater(convolved[span], biases[kernel, :, None], out=written)
        np.add.reduce(flags, axis=1, dtype=np.uint8, out=counts[kernel])
    totals = counts.reshape(-1, 2, count, lanes, rows).sum(axis=3, dtype=np.float32)
    totals /= positions.astype(np.float32)[:, None, None]
    return totals.reshape(-1, rows)


def _traced_shares(
    rows: np.ndarray, dilation: int, biases: np.ndarray, padded_parity: int
) -> np.ndarray:
    """`_shares_above` for a graph. It adds in the same order, so that it rounds in the same way."""
    length, reach = rows.shape[1], REACH * dilation
    padded = np.pad(rows, [(0, 0), (reach, reach)])
    shifted = [padded[:, None, tap * dilation : tap * dilation + length] for tap in range(TAPS)]
    taps, total = 3 * np.concatenate(shifted, axis=1), sum(shifted[1:], shifted[0])
    shares = []
    for parity in range(2):
        span = slice(None) if parity == padded_parity else slice(reach, length - reach)
        high = np.nonzero(KERNELS[parity::2] > 0)[1].reshape(-1, 3).T
        first, second, third = (taps[..., span].take(tap, axis=1) for tap in high)
        convolved = first - total[..., span] + second + third
        above = convolved[:, :, None] > biases[parity::2, :, None]
        shares.append(above.astype(np.float32).sum(axis=3) / convolved.shape[2])
    return np.stack(shares, axis=2).reshape(len(rows), -1)
