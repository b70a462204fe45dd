"""MultiRocket's convolution features, gathered in one sweep along the signal."""

from functools import partial

import numpy as np

from eca_core import Integer, argument
from eca_core.interfaces import Cost, Preprocessor, Shape
from eca_core.numerics import Floats, Indices
from eca_core.tracing import is_traced, row_by_row
from eca_plugins.preprocessors._convolving import (
    KERNELS,
    LARGEST,
    LEVELS,
    REACH,
    TAPS,
    by_blocks,
    extended,
    learn_biases,
    padded_taps,
    rounded,
    unit_of,
)

# One position's convolutions of a block of rows are about this many, and so stay in the cache.
BLOCK_CELLS = 2**15
# Over this many positions, the running counts add up to less than a byte holds.
STRIDE = 22


class MultiRocket(Preprocessor):
    """MultiRocket: four summaries of where MiniRocket's convolutions exceed their biases.

    They are the share of such positions, the mean excess, the mean position and the longest
    stretch. All four are taken from the signal and from its first differences.

    Parameters
    ----------
    n_kernels : int, default=840
        The number of convolutions, each of which gives eight features. It is rounded down to a
        multiple of 84, and is at least 84. The paper has 6,250.
    random_state : int, optional
        Seeds the choice of the training rows that give the biases.

    Attributes
    ----------
    units_ : ndarray of shape (2,)
        The steps to which the signal and its differences are rounded, as in `MiniRocket`.
    dilations_ : ndarray of shape (2, n_kernels // 84)
    biases_ : ndarray of shape (2, n_kernels // 84, 84)
        In whole multiples of the unit.
    padded_ : ndarray of bool, of the same shape
        Whether a convolution also uses the positions at which the kernel overhangs the row.

    Notes
    -----
    Rows of fewer than ten columns are extended with zeros. The mean excess is a share of a typical
    row's peak, and positions are counted from the row's start, with or without padding.

    References
    ----------
    Tan, Dempster, Bergmeir and Webb (2022). MultiRocket: multiple pooling operators and
    transformations for fast and effective time series classification. Data Mining and Knowledge
    Discovery 36.
    """

    family = "signals"
    keeps_rows = False
    structures = ("ordered",)
    pretreatment = True
    output_structure = "table"
    exportable = True

    n_kernels: int = argument(840, Integer(84, 2520, log=True), least=1)
    random_state: int | None = argument(None)

    def cost(self, shape: Shape) -> Cost:
        cells, width = shape.rows * shape.features, self.output_features(shape)
        learning = width * (6e-7 + 2e-9 * shape.features) + 3e-5 * shape.features
        seconds = learning + width * (3.3e-10 * cells + 1.5e-8 * shape.rows)
        return Cost(seconds, 40 * cells + 16 * shape.rows * width + 5000 * shape.features + 8e6)

    def output_features(self, shape: Shape) -> int:
        return 8 * self._per_kernel * len(KERNELS)

    @property
    def _per_kernel(self) -> int:
        return max(1, int(self.n_kernels) // len(KERNELS))

    def _fit(self, X: Floats) -> None:
        rng, learned = np.random.default_rng(self.random_state), []
        for series in _series(X):
            unit = unit_of(series)
            dilations, counts, biases = learn_biases(rounded(series, unit), self._per_kernel, rng)
            turns = np.add.outer(np.arange(len(counts)).repeat(counts), np.arange(len(KERNELS)))
            learned.append((unit, dilations.repeat(counts), np.floor(biases), turns % 2 == 0))
        self.units_, self.dilations_, self.biases_, self.padded_ = map(
            np.array, zip(*learned, strict=True)
        )

    def _transform(self, X: Floats) -> Floats:
        if is_traced(X):
            return row_by_row(partial(self._features, weights=self._weights()), X)
        rows = BLOCK_CELLS / self.biases_[0].size
        return by_blocks(partial(self._features, weights=self._weights()), X, rows)

    def _weights(self) -> np.ndarray:
        """Each kernel, and two more weights: for a constant 1, and for a 1 where it overhangs."""
        kernels = np.broadcast_to(KERNELS, (*self.biases_.shape, TAPS))
        extra = np.stack([-self.biases_, np.where(self.padded_, 0, -1e3 * LARGEST)], axis=-1)
        return np.concatenate([kernels, extra], axis=-1, dtype=np.float32)

    def _features(self, X: Floats, weights: np.ndarray) -> Floats:
        gather, features = _traced_totals if is_traced(X) else _totals, []
        for at, series in enumerate(_series(X)):
            dilations = self.dilations_[at]
            count, excess, places, longest = gather(
                rounded(series, self.units_[at]), dilations, weights[at]
            )
            used = series.shape[1] - 2 * REACH * dilations[:, None] * ~self.padded_[at]
            divisor = np.maximum(count, 1)
            mean_place = places / divisor - (count == 0)
            features += [count / used.ravel(), excess / divisor / LEVELS, mean_place, longest]
        return np.hstack(features)


def _series(X: Floats) -> tuple[Floats, Floats]:
    X = extended(X, TAPS + 1)
    return X, np.diff(X)


def _overhangs(length: int, dilations: Indices) -> np.ndarray:
    """For each position and dilation, whether a kernel that is centred there overhangs the row."""
    positions = np.arange(length)
    return np.less.outer(np.minimum(positions, positions[::-1]), REACH * dilations)


def _totals(rows: np.ndarray, dilations: Indices, weights: np.ndarray) -> list[Floats]:
    """The number of positive outputs, their sum, the sum of their positions, and their longest run.

    It steps through the positions, with all convolutions of all rows in one vector.
    """
    length, reach = rows.shape[1], REACH * dilations.max()
    # Two more lines hold the constants: ones, and then zeros.
    lines = np.pad(rows.T, [(reach, reach + 2), (0, 0)])
    lines[-2] = 1
    sources = np.full((length, len(dilations), TAPS + 2), -2, np.int32)
    offsets = reach + np.outer(dilations, np.arange(TAPS) - REACH)
    sources[..., :TAPS] = np.add.outer(np.arange(length), offsets)
    sources[..., -1] += ~_overhangs(length, dilations)

    shape, weights = (len(dilations), len(rows), len(KERNELS)), weights.mT.copy()
    output, zeros, excess = np.zeros((3, *shape), np.float32)
    flags, recent, area = np.zeros((3, *shape), np.uint8)
    wide, run, longest = np.zeros((3, *shape), np.min_scalar_type(length))
    count, later = np.zeros((2, *shape), np.min_scalar_type(length**2))
    for start in range(0, length, STRIDE):
        stride = sources[start : start + STRIDE]
        for met in lines[stride]:
            np.matmul(met.mT, weights, out=output)
            np.greater(output, 0, out=flags.view(bool))
            excess += np.maximum(output, zeros, out=output)
            recent += flags
            area += recent
            wide[...] = flags
            run += wide
            run *= wide
            np.maximum(longest, run, out=longest)
        # The sum of the running counts has each positive output once for every position from it on.
        later += len(stride) * count + area
        count += recent
        recent[...] = area[...] = 0
    totals = count, excess, length * count - later, longest
    return [np.hstack([*total], dtype=np.float64) for total in totals]


def _traced_totals(rows: np.ndarray, dilations: Indices, weights: np.ndarray) -> list[Floats]:
    """`_totals` for a graph."""
    length, parts = rows.shape[1], []
    positions = np.arange(length, dtype=np.float32)
    for dilation in np.unique(dilations):
        own = weights[dilations == dilation].reshape(-1, TAPS + 2)
        output = own[:, :TAPS] @ padded_taps(rows, dilation) + own[:, TAPS, None]
        output = output + own[:, -1:] * _overhangs(length, dilation).astype(np.float32)
        flags = (output > 0).astype(np.float32)
        # A run reaches back to the last zero before it, which doubling steps carry forward.
        last_zero = (1 - flags) * (positions + 1)
        for step in 2 ** np.arange((length - 1).bit_length()):
            earlier = np.pad(last_zero[..., :-step], [(0, 0), (0, 0), (step, 0)])
            last_zero = np.maximum(last_zero, earlier)
        summed = flags, np.maximum(output, 0), flags * positions
        longest = (positions + 1 - last_zero).max(axis=2).astype(np.float64)
        parts.append([*(part.astype(np.float64).sum(axis=2) for part in summed), longest])
    return [np.hstack(totals) for totals in zip(*parts, strict=True)]
