"""Hydra's counts of which random kernel fits a signal best."""

import numpy as np

from eca_core import Integer, argument
from eca_core.interfaces import Cost, Preprocessor, Shape
from eca_core.numerics import Floats
from eca_core.tracing import is_traced, row_by_row
from eca_plugins.preprocessors._convolving import TAPS, by_blocks, extended, padded_taps

RIVALS = 8
# A row's largest magnitude, and the sum of a kernel's, are rounded to this many steps. Convolutions
# are then exact, so a flat stretch is a true tie, whatever order its products are added in.
LEVELS = 2**24
# The convolutions of one block of rows are about this many, and so stay in the cache.
BLOCK_CELLS = 2**17


class Hydra(Preprocessor):
    """Hydra: how often each random kernel responds most, and least, in its group of eight.

    At each position, the strongest kernel of a group adds its response to one feature, and the
    weakest adds 1 to another. Every dilation that is a power of two has its own groups: half for
    the signal, and half for its first differences. The features are the square roots of the sums.

    Parameters
    ----------
    n_groups : int, default=16
        The number of groups at each dilation, rounded up to an even one. The paper has 64.
    random_state : int, optional
        Seeds the kernels.

    Attributes
    ----------
    kernels_ : ndarray of shape (dilations, 2, 8, n_groups / 2, 9)
        Whole numbers. Each kernel adds up to 0, and its magnitudes to about ``2**24``.

    Notes
    -----
    Rows of fewer than nine columns are extended with zeros. Of kernels that tie, the last counts as
    the strongest and the first as the weakest. A negative sum counts as 0.

    References
    ----------
    Dempster, Schmidt and Webb (2023). Hydra: competing convolutional kernels for fast and accurate
    time series classification. Data Mining and Knowledge Discovery 37.
    """

    family = "signals"
    structures = ("ordered",)
    pretreatment = stateless = True
    output_structure = "table"
    exportable = True

    n_groups: int = argument(16, Integer(2, 32, log=True), least=1)
    random_state: int | None = argument(None)

    def cost(self, shape: Shape) -> Cost:
        cells, width = shape.rows * shape.features, self.output_features(shape)
        seconds = 2e-3 + cells * (1.8e-9 * width + 4e-8 * _dilations(shape.features))
        return Cost(seconds, 16 * shape.rows * width + 100 * self.n_groups * shape.features + 8e6)

    def output_features(self, shape: Shape) -> int:
        return _dilations(shape.features) * 4 * RIVALS * self._groups_per_series

    @property
    def _groups_per_series(self) -> int:
        return (int(self.n_groups) + 1) // 2

    def _fit(self, X: Floats) -> None:
        shape = _dilations(X.shape[1]), 2, RIVALS, self._groups_per_series, TAPS
        weights = np.random.default_rng(self.random_state).normal(size=shape)
        weights -= weights.mean(axis=-1, keepdims=True)
        weights *= LEVELS / np.abs(weights).sum(axis=-1, keepdims=True)
        # Rounding the running sums keeps each kernel's total at zero.
        self.kernels_ = np.diff(np.rint(weights.cumsum(axis=-1)), prepend=0)

    def _transform(self, X: Floats) -> Floats:
        if is_traced(X):
            return row_by_row(self._features, X)
        per_row = RIVALS * self.kernels_.shape[3] * X.shape[1]
        return by_blocks(self._features, X, BLOCK_CELLS / per_row)

    def _features(self, X: Floats) -> Floats:
        X, features = extended(X, TAPS), []
        count = _traced_counts if is_traced(X) else _counts
        for series, kernels in zip((X, np.diff(X)), self.kernels_.swapaxes(0, 1), strict=True):
            unit = np.maximum(np.abs(series).max(axis=1, keepdims=True), 1e-290) / LEVELS
            rows = np.rint(series / unit)
            for power, own in enumerate(kernels):
                strongest, weakest = count(padded_taps(rows, 2**power), own)
                features += [np.maximum(strongest, 0) / LEVELS * unit, weakest]
        return np.sqrt(np.hstack(features))


def _dilations(length: int) -> int:
    return max(1, ((int(length) - 1) // (TAPS - 1)).bit_length())


def _ranked(kernels: Floats) -> tuple[Floats, Floats]:
    """Weights and offsets for outputs that carry their kernel's place in their last three bits."""
    places = np.arange(RIVALS, dtype=np.float64).repeat(kernels.shape[1])
    return RIVALS * kernels.reshape(-1, TAPS), places[:, None]


def _counts(met: Floats, kernels: Floats) -> tuple[np.ndarray, np.ndarray]:
    """For each kernel, its summed response where it is strongest, and how often it is weakest."""
    (rows, _, length), groups = met.shape, kernels.shape[1]
    with_ones = np.ones((rows, TAPS + 1, length))
    with_ones[:, :TAPS] = met
    outputs = (np.hstack(_ranked(kernels)) @ with_ones).reshape(rows, RIVALS, groups, length)
    most, least = outputs.max(axis=1).astype(np.int64), outputs.min(axis=1).astype(np.int64)
    firsts, size = RIVALS * np.arange(rows * groups).reshape(rows, -1, 1), rows * groups * RIVALS
    strongest = np.bincount((firsts + (most & 7)).ravel(), (most >> 3).ravel(), size)
    weakest = np.bincount((firsts + (least & 7)).ravel(), None, size)
    return strongest.reshape(rows, -1), weakest.reshape(rows, -1)


def _traced_counts(met: Floats, kernels: Floats) -> tuple[Floats, Floats]:
    """`_counts` for a graph."""
    weights, places = _ranked(kernels)
    shape = len(met), RIVALS, kernels.shape[1], met.shape[2]
    outputs = (weights @ met + places).reshape(shape)
    most = outputs.max(axis=1, keepdims=True)
    strongest = ((outputs == most) * np.floor(most / RIVALS)).sum(axis=3)
    weakest = (outputs == outputs.min(axis=1, keepdims=True)).astype(np.float64).sum(axis=3)
    return strongest.mT.reshape(len(met), -1), weakest.mT.reshape(len(met), -1)
