"""Random dilated shapelets, whose distances to a signal are one matrix product."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from eca_core import Integer, argument
from eca_core.interfaces import Cost, Preprocessor, Shape
from eca_core.numerics import Floats
from eca_core.tracing import is_traced, row_by_row
from eca_plugins.preprocessors._convolving import (
    LEVELS,
    by_blocks,
    extended,
    rounded,
    taps,
    unit_of,
)

LENGTH, NORMALIZED_SHARE, PERCENTILES = 11, 0.8, (0.05, 0.1)
# Each dilation costs a pass over the rows, as much as some thirty shapelets do.
MAX_DILATIONS = 10
# The windows or the distances of a block of rows are about this many, and so stay in the cache.
BLOCK_CELLS = 2**16


class Shapelets(Preprocessor):
    """The random dilated shapelet transform: how well, where and how often a pattern is matched.

    A shapelet is eleven evenly spaced values from a random place in a random training row. Four in
    five are compared after standardising both them and each window of the signal. The features are
    the least Euclidean distance, its position, and the number of distances below a threshold.

    Parameters
    ----------
    n_shapelets : int, default=1000
        Each gives three features. The paper has 10,000.
    random_state : int, optional
        Seeds the shapelets and their thresholds.

    Attributes
    ----------
    shapelets_ : ndarray of shape (n_shapelets, 11)
        Pieces of training rows, in whole multiples of `unit_` unless they are standardised.
    dilations_, normalized_, thresholds_ : ndarray of shape (n_shapelets,)
        A threshold is a squared distance, between the 5th and the 10th percentile on a random row.
    unit_ : float
        The step to which values are rounded, as in `MiniRocket`, so that distances are exact.

    Notes
    -----
    The paper takes a threshold from a row of the shapelet's class; a pretreatment sees no labels.
    It draws any dilation on a logarithmic scale, and here that scale has ten steps. Rows of fewer
    than eleven columns are extended with zeros.

    References
    ----------
    Guillaume, Vrain and Elloumi (2022). Random dilated shapelet transform: a new approach for time
    series shapelets. ICPRAI.
    """

    family = "signals"
    keeps_rows = True
    structures = ("ordered",)
    pretreatment = True
    output_structure = "table"
    exportable = True

    n_shapelets: int = argument(1000, Integer(100, 2500, log=True), least=1)
    random_state: int | None = argument(None)

    def cost(self, shape: Shape) -> Cost:
        cells, outputs = shape.rows * shape.features, shape.rows * self.n_shapelets
        learning = 4e-3 + 1.5e-8 * self.n_shapelets * shape.features
        seconds = learning + cells * (1e-6 + 1.3e-9 * self.n_shapelets) + 1.2e-7 * outputs
        return Cost(
            seconds, 24 * cells + 72 * outputs + 8 * self.n_shapelets * shape.features + 8e6
        )

    def output_features(self, shape: Shape) -> int:
        return 3 * int(self.n_shapelets)

    def _fit(self, X: Floats) -> None:
        rng, count = np.random.default_rng(self.random_state), int(self.n_shapelets)
        self.unit_, self.keeps_rows_ = unit_of(X), True
        rows = self._rounded(X)
        scale = np.geomspace(1, rows.shape[1] / LENGTH, MAX_DILATIONS).astype(np.intp)
        self.dilations_ = rng.choice(scale, count)
        self.normalized_ = rng.random(count) < NORMALIZED_SHARE
        self.shapelets_, self.thresholds_ = np.empty((count, LENGTH)), np.empty(count)
        for dilation, normalized, members in self._groups():
            self.shapelets_[members], self.thresholds_[members] = _draw(
                rows, dilation, normalized, len(members), rng
            )

    def _transform(self, X: Floats) -> Floats:
        if is_traced(X):
            return row_by_row(self._features, self._rounded(X))
        return self._features(self._rounded(X))

    def _features(self, rows: Floats) -> Floats:
        parts = []
        for dilation, normalized, members in self._groups():
            own = self.shapelets_[members], self.thresholds_[members]
            match = partial(_matches, dilation, normalized, *own)
            most = BLOCK_CELLS / LENGTH / rows.shape[1]
            parts.append(match(rows) if is_traced(rows) else by_blocks(match, rows, most))
        return np.hstack(parts)

    def _rounded(self, X: Floats) -> Floats:
        return extended(rounded(X, self.unit_, np.float64), LENGTH)

    def _groups(self) -> Iterator[tuple[int, bool, np.ndarray]]:
        """The shapelets that meet the same windows: their dilation, kind and indices."""
        codes = 2 * self.dilations_ + self.normalized_
        for code in np.unique(codes).tolist():
            yield code // 2, bool(code % 2), np.flatnonzero(codes == code)


def _compared(windows: Floats, normalized: bool) -> Floats:
    """Windows of shape (rows, 11, positions), standardised and rounded again if `normalized`."""
    if not normalized:
        return windows
    centered = LENGTH * windows
    centered -= windows.sum(axis=1, keepdims=True)
    centered *= LEVELS / np.sqrt(np.maximum(_squares(centered), 1) / LENGTH)
    return np.rint(centered, out=centered)


def _squares(windows: Floats) -> Floats:
    if is_traced(windows):
        return (windows * windows).sum(axis=1, keepdims=True)
    return np.einsum("rjt,rjt->rt", windows, windows)[:, None]


def _draw(
    rows: Floats, dilation: int, normalized: bool, count: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """So many shapelets of one kind, and their thresholds."""
    windows = taps(rows, LENGTH, dilation)
    positions = windows.shape[2]
    pieces = windows[rng.integers(len(rows), size=count), :, rng.integers(positions, size=count)]
    shapelets = _compared(pieces[..., None], normalized)[..., 0]
    # The shapelets share a few rows, since it takes long to standardise a row's windows.
    judges = _compared(windows[rng.integers(len(rows), size=8)], normalized)
    turns = np.array_split(shapelets, len(judges))
    distances = np.vstack(
        [_squares(row[None])[0] - 2 * own @ row for own, row in zip(turns, judges, strict=True)]
    )
    distances.sort(axis=1)
    ranks = np.rint(rng.uniform(*PERCENTILES, count) * (positions - 1)).astype(np.intp)
    return shapelets, distances[np.arange(count), ranks] + np.vecdot(shapelets, shapelets)


def _matches(
    dilation: int, normalized: bool, shapelets: Floats, thresholds: Floats, rows: Floats
) -> Floats:
    """The least distances, then their positions, then the counts of those below the thresholds."""
    windows = _compared(taps(rows, LENGTH, dilation), normalized)
    squares = _squares(windows)
    # With two more terms, the product is each squared distance less its threshold.
    terms = np.concatenate([windows, squares, np.ones_like(squares)], axis=1)
    constants = np.vecdot(shapelets, shapelets) - thresholds
    weights = np.column_stack([-2 * shapelets, np.ones(len(shapelets)), constants])
    least, places, counts = (_traced_summaries if is_traced(rows) else _summaries)(weights, terms)
    return np.hstack([np.sqrt(np.maximum(least + thresholds, 0)) / LEVELS, places, counts])


def _summaries(weights: Floats, terms: Floats) -> Sequence[Floats]:
    """Of each product along the positions: its least value, where that is, and how many are < 0."""
    (rows, _, positions), count = terms.shape, len(weights)
    summaries, size = np.empty((3, rows * count)), max(1, BLOCK_CELLS // (count * positions))
    for start in range(0, rows, size):
        margins = (weights @ terms[start : start + size]).reshape(-1, positions)
        least, places, below = summaries[:, start * count : (start + size) * count]
        places[:] = best = margins.argmin(axis=1)
        least[:] = margins[np.arange(len(margins)), best]
        below[:] = (margins < 0).view(np.uint8).sum(axis=1, dtype=np.min_scalar_type(positions))
    return list(summaries.reshape(3, rows, count))


def _traced_summaries(weights: Floats, terms: Floats) -> Sequence[Floats]:
    margins = weights @ terms
    return margins.min(axis=2), margins.argmin(axis=2), (margins < 0).astype(np.float64).sum(axis=2)
