"""MiniRocket's convolution features, computed by matrix products and counts of bytes."""

import math
from itertools import combinations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from eca_core import Categorical
from eca_core.interfaces import Cost, Preprocessor, Shape, check_count
from eca_core.numerics import Floats, Indices

__all__ = ["MiniRocket"]

TAPS, REACH = 9, 4
# Every kernel of nine weights in which three are 2 and the others are -1.
KERNELS = np.array(
    [[2 if tap in high else -1 for tap in range(TAPS)] for high in combinations(range(TAPS), 3)],
    dtype=np.float32,
)
MAX_DILATIONS = 32
GOLDEN_RATIO = (1 + 5**0.5) / 2

# Rows are rounded to whole numbers, on a scale at which the median row's largest magnitude is
# this. Single precision is then exact for rows up to five times as large, so a value that equals
# a bias counts the same whichever rows it is computed with.
LEVELS = 2**18
# Magnitudes are capped here, so that no convolution overflows in single precision.
LARGEST = 1e36
# This many rows, and this many bytes of convolutions and comparisons, are held at a time.
BLOCK_ROWS, BLOCK_BYTES = 128, 2**22
# numpy copies broadcast operands that are shorter than its buffers, which doubles the time to
# compare them.
BUFFER_SIZE = 256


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
    structures = ("ordered",)
    pretreatment = True
    output_structure = "table"
    space = {"n_features": Categorical([1000, 3000, 10_000])}

    def __init__(self, n_features: int = 10_000, random_state: int | None = None) -> None:
        self.n_features = n_features
        self.random_state = random_state

    def output_features(self, shape: Shape) -> int:
        return self.n_features

    def cost(self, shape: Shape) -> Cost:
        cells, outputs = shape.rows * shape.features, shape.rows * self.n_features
        dilations = min(MAX_DILATIONS, 1 + self.n_features / len(KERNELS))
        convolving = dilations * (3e-4 + 1e-6 * shape.features + 3e-8 * cells)
        counting = outputs * (1e-8 + 1.5e-10 * shape.features)
        return Cost(convolving + counting, 24 * cells + 8 * outputs + 3000 * shape.features + 4e6)

    def _fit(self, X: Floats) -> None:
        per_kernel = max(1, check_count("n_features", self.n_features) // len(KERNELS))
        peaks = np.abs(X).max(axis=1)
        self.unit_ = float(np.median(peaks[peaks > 0])) / LEVELS if peaks.any() else 1.0
        rows = self._rounded(X)
        self.dilations_, self.counts_ = _dilations(rows.shape[1], per_kernel)
        shares = np.arange(1, per_kernel * len(KERNELS) + 1) * GOLDEN_RATIO % 1
        parts = np.split(shares, np.cumsum(self.counts_[:-1]) * len(KERNELS))
        rng = np.random.default_rng(self.random_state)
        biases = [
            _biases(rows[rng.integers(len(rows), size=len(KERNELS))], dilation, part)
            for dilation, part in zip(self.dilations_, parts, strict=True)
        ]
        self.biases_ = np.vstack(biases).astype(np.float32)

    def _transform(self, X: Floats) -> Floats:
        features = np.empty((len(X), 2, len(self.biases_), len(KERNELS) // 2))
        size = math.ceil(len(X) / math.ceil(len(X) / BLOCK_ROWS))
        # The size of numpy's buffers is restored when this context ends.
        with np.errstate():
            np.setbufsize(BUFFER_SIZE)
            for start in range(0, len(X), size):
                self._fill(features[start : start + size], self._rounded(X[start : start + size]))
        return features.reshape(len(X), -1)

    def _rounded(self, X: Floats) -> np.ndarray:
        rows = np.zeros((len(X), max(X.shape[1], TAPS)), dtype=np.float32)
        rows[:, : X.shape[1]] = np.rint(np.clip(X / self.unit_, -LARGEST, LARGEST))
        return rows

    def _fill(self, features: Floats, rows: np.ndarray) -> None:
        """Write the features of `rows` into an array of shape (rows, 2, biases, kernels / 2).

        The even and the odd kernels take turns to use padding, so each half is one product.
        """
        length, margin = rows.shape[1], REACH * self.dilations_[-1]
        padded = np.zeros((length + 2 * margin, len(rows)), dtype=np.float32)
        padded[margin:-margin] = rows.T
        stops = np.cumsum(self.counts_)
        for index, dilation in enumerate(self.dilations_):
            reach, biases = (
                REACH * dilation,
                slice(stops[index] - self.counts_[index], stops[index]),
            )
            whole = padded[margin - reach : margin + length + reach]
            for parity, series in (index % 2, whole), (1 - index % 2, whole[reach:-reach]):
                counts = _counts_above(
                    series, KERNELS[parity::2], dilation, self.biases_[biases, parity::2]
                )
                features[:, parity, biases] = counts / np.float32(len(series) - 2 * reach)


def _dilations(length: int, per_kernel: int) -> tuple[Indices, Indices]:
    """Exponentially spaced dilations that fit the length, and each one's number of biases."""
    steps = min(per_kernel, MAX_DILATIONS)
    spaced = np.logspace(0, np.log2((length - 1) / (TAPS - 1)), steps, base=2)
    dilations, repeats = np.unique(spaced.astype(np.intp), return_counts=True)
    counts = repeats * per_kernel // steps
    counts[: per_kernel - counts.sum()] += 1
    return dilations, counts


def _biases(rows: np.ndarray, dilation: int, shares: Floats) -> Floats:
    """Quantiles of each kernel's convolution with its own row, in a column for each kernel."""
    length, reach = rows.shape[1], REACH * dilation
    padded = np.zeros((len(rows), length + 2 * reach), dtype=np.float32)
    padded[:, reach:-reach] = rows
    taps = sliding_window_view(padded, length, axis=1)[:, ::dilation]
    ordered = np.sort(np.einsum("kj,kjt->kt", KERNELS, taps), axis=1)
    ranks = shares.reshape(len(KERNELS), -1).T * (length - 1)
    kernels, below = np.arange(len(KERNELS)), ranks.astype(np.intp)
    low, high = ordered[kernels, below], ordered[kernels, below + 1]
    return low + (ranks - below) * (high - low)


def _counts_above(
    series: np.ndarray, kernels: np.ndarray, dilation: int, biases: np.ndarray
) -> np.ndarray:
    """How often each convolution exceeds each bias, with shape (rows, biases, kernels).

    `series` has a column for each row. Time is the outer axis throughout, so that comparing and
    counting both run along long, contiguous vectors.
    """
    positions, rows = len(series) - (TAPS - 1) * dilation, series.shape[1]
    taps = sliding_window_view(series.ravel(), positions * rows)[:: dilation * rows]
    thresholds, weights = np.tile(biases, rows), np.ascontiguousarray(kernels.T)
    width = thresholds.shape[1]
    # A block's counts are added up in bytes, which hold up to 255.
    step = min(max(BLOCK_BYTES // (width * (4 + len(biases))), 1), 255)
    counts = np.zeros(thresholds.shape, dtype=np.min_scalar_type(positions))
    for start in range(0, positions, step):
        block = np.ascontiguousarray(taps[:, start * rows : (start + step) * rows])
        above = (block.T @ weights).reshape(-1, 1, width) > thresholds
        counts += np.add.reduce(above.view(np.uint8), axis=0, dtype=np.uint8)
    return counts.reshape(len(biases), rows, -1).swapaxes(0, 1)
