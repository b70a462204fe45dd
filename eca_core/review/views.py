"""The rows as points with few coordinates, in units that a few wild cells do not change."""

from collections.abc import Iterator

import numpy as np

from eca_core.numerics import Floats

# The centres and scales of the columns come from so many rows.
SAMPLED_ROWS = 1_000
# Unlike the quartiles, this quantile also grows with a long tail, which then counts for less.
SCALE_QUANTILE = 0.9
FEWEST_VALUES = 8
# In one view of a signal, only so many principal axes count. In another view of any rows, so many
# leading axes are shrunk to one length.
SIGNAL_AXES, WHITENED_AXES = 6, 10


def of_specimens(coordinates: Floats, kind: str) -> Iterator[Floats]:
    """The rows as they are, and without what may differ between measurements of a specimen."""
    if not (points := standardized(coordinates)).size:
        return
    yield points
    # The number of a replicate, or its day, differs between copies as much as it can.
    if 0.5 < (is_measured := are_measured(points)).mean() < 1:
        yield points[:, is_measured]
    if kind == "ordered":
        # The noise of a scan lies beyond its leading axes, and the first dwarfs the others.
        scores, squares = principal_scores(points)
        yield scores[:, :SIGNAL_AXES] / squares[:SIGNAL_AXES] ** 0.25
    # The scatter of a scan, or the depth of a sample.
    if kind in ("ordered", "counts") and (unscaled := shapes(tamed(coordinates, kind))).size:
        yield (points := unscaled)
    if min(points.shape) > 2 * WHITENED_AXES:
        # A few strong directions make all rows look close that agree in them.
        scores, squares = principal_scores(points)
        yield scores / np.sqrt(np.maximum(squares / squares[: WHITENED_AXES + 1][-1], 1))


def tamed(cells: Floats, kind: str) -> Floats:
    """Counts have tails of any length, so they are compared by their logarithms."""
    if kind != "counts" or not (cells > 0).any():
        return cells
    return np.arcsinh(cells / np.quantile(cells[cells > 0], 0.1))


def every(size: int, most: int) -> slice:
    """At most so many of `size` positions, evenly spaced."""
    return slice(None, None, max(1, -(-size // most)))


def are_measured(matrix: Floats) -> np.ndarray:
    """For each column, whether it has many values, unlike a flag, a grade or a count of things."""
    ordered = np.sort(matrix[every(len(matrix), SAMPLED_ROWS)], axis=0)
    return np.asarray((np.diff(ordered, axis=0) > 0).sum(axis=0) >= FEWEST_VALUES - 1)


def deviations(matrix: Floats) -> Floats:
    """From each column's median, in units of a large but usual one. A missing cell has none.

    A column that is nearly always the same, such as a rare flag, has no such unit, and becomes 0.
    """
    sample = matrix[every(len(matrix), SAMPLED_ROWS)]
    centres = _quantiles(sample, 0.5)
    scales = _quantiles(np.abs(sample - centres), SCALE_QUANTILE)
    return np.nan_to_num((matrix - centres) / np.where(scales > 0, scales, np.nan), copy=False)


def standardized(matrix: Floats) -> Floats:
    """The columns that vary, with mean 0 and deviation 1. A missing cell gets the mean."""
    matrix = matrix[:, np.fmin.reduce(matrix) < np.fmax.reduce(matrix)]
    centred = np.nan_to_num(matrix - np.nanmean(matrix, axis=0), copy=False)
    return centred / centred.std(axis=0)


def shapes(matrix: Floats) -> Floats:
    """The same, once each row has lost its own offset and scale."""
    centred = matrix - np.nanmean(matrix, axis=1, keepdims=True)
    return standardized(centred / np.nanstd(centred, axis=1, keepdims=True))


def binned(signals: Floats, most: int) -> Floats:
    """At most so many means of neighbouring columns."""
    starts, is_filled = (
        np.arange(signals.shape[1])[every(signals.shape[1], most)],
        ~np.isnan(signals),
    )
    if is_filled.all():
        return np.add.reduceat(signals, starts, axis=1) / np.diff([*starts, signals.shape[1]])
    sums = np.add.reduceat(np.where(is_filled, signals, 0), starts, axis=1)
    return sums / np.add.reduceat(is_filled, starts, axis=1, dtype=np.intp)


def principal_scores(points: Floats) -> tuple[Floats, Floats]:
    """Centred points on their principal axes, and the sum of squares along each, largest first."""
    squares, axes = np.linalg.eigh(points.T @ points)
    spanned = np.flatnonzero(squares > 1e-12 * squares[-1])[::-1]
    return points @ axes[:, spanned], squares[spanned]


def _quantiles(matrix: Floats, share: float) -> Floats:
    """Of each column's filled cells. `np.nanquantile` takes the columns one by one."""
    counts = len(matrix) - np.isnan(matrix).sum(axis=0)
    positions = (share * (counts - 1).clip(0)).astype(np.intp)
    return np.take_along_axis(np.sort(matrix, axis=0), positions[None], axis=0)[0]
