"""Fills the empty cells of an ordered signal from the other cells of their own row."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from eca_core.model.features import evenly
from eca_core.model.structure import Structure
from eca_core.numerics import Floats, Indices
from eca_core.tables import Encoding, Table, TypeColumns, as_table
from eca_core.tables.messages import collecting_data_warnings
from eca_core.tables.names import match_names
from eca_core.tables.raw import column_names
from eca_core.tracing import is_traced, iterate, lookup

# These bound the time and the stored state, whatever the size of the table.
MOST_SHAPES, SAMPLED_ROWS, CELLS = 16, (16, 256), 2**19
# With a shape for each row, the shapes would give the rows away.
ROWS_PER_SHAPE = 3
FILLING_ROUNDS, LEARNING_ROUNDS = 8, 3
# A row with less than this share of its cells is no signal any more, and novelty must see that.
LEAST_KNOWN = 0.25
# From this share of empty cells on, a row's gaps are reported as in any table.
FEW_GAPS = 0.2


@dataclass(frozen=True, eq=False)
class Filling:
    """Predicts the empty cells of a signal from its known ones.

    A row is taken for the mean signal, plus a few shapes in which the training rows vary, plus a
    random walk. So a gap gets the mean and the shapes that suit its row, and a straight line joins
    those to the known cells on either side. The two are found by turns, much as in EM.

    Parameters
    ----------
    mean : ndarray of shape (columns,)
    shapes : ndarray of shape (shapes, columns)
    weights : ndarray of shape (columns - 1, shapes)
        They turn the steps between neighbours into the amount of each shape.
    places : ndarray of shape (columns,)
        The variance that the walk has gathered at each column.
    edges : ndarray of int
        Where each stretch starts, and where the last ends. No line crosses an edge.

    References
    ----------
    Tipping and Bishop (1999). Probabilistic principal component analysis. Journal of the Royal
    Statistical Society B 61(3).
    """

    mean: Floats
    shapes: np.ndarray
    weights: np.ndarray
    places: Floats
    edges: Indices

    @classmethod
    def learn(cls, matrix: Floats, signal: Structure) -> Self:
        """Learn from the `signal` of a typed matrix, which may have empty cells itself."""
        size = len(signal.columns)
        sample = evenly(np.arange(len(matrix)), np.clip(CELLS // size, *SAMPLED_ROWS))
        rows = matrix[np.ix_(sample, np.asarray(signal.columns))]
        edges = np.array([0, *signal.gaps, size])
        if not (missing := np.isnan(rows)).any():
            return cls._of_complete(rows, edges)
        line = _line_between_known(missing, np.arange(size + 0.0), edges)
        is_reached = line(np.ones_like(rows)) > 0
        filled = np.where(is_reached, line(np.nan_to_num(rows)), Encoding.learn(rows).value)
        for _ in range(LEARNING_ROUNDS):
            filled = cls._of_complete(filled, edges)(rows)
        return cls._of_complete(filled, edges)

    @classmethod
    def _of_complete(cls, rows: Floats, edges: Indices) -> Self:
        mean = rows.mean(axis=0)
        # In this unit, single precision holds the shapes of any signal.
        deviations = (rows - mean) / (np.abs(rows - mean).max() or 1.0)
        steps = np.diff(deviations, axis=1)
        steps[:, edges[1:-1] - 1] = 0
        spread = steps.std(axis=0)
        spread += 1e-3 * spread.mean() or 1.0
        steps /= spread
        variances, axes = (part[..., ::-1] for part in np.linalg.eigh(steps @ steps.T))
        most = min(MOST_SHAPES, min(steps.shape) // ROWS_PER_SHAPE, CELLS // len(mean))
        noise = max(variances[most], 1e-10 * variances[0])
        kept = np.flatnonzero(variances[:most] > noise)
        shrunken = (1 - noise / variances[kept]) / variances[kept]
        shapes, weights = axes[:, kept].T @ deviations, steps.T @ axes[:, kept] * shrunken
        weights, places = weights / spread[:, None], np.cumsum(np.append(0, spread**2))
        return cls(mean, shapes.astype(np.float32), weights.astype(np.float32), places, edges)

    def __call__(self, rows: Floats) -> Floats:
        """The rows of the signal, which may be traced, with every empty cell filled."""
        missing = np.isnan(rows)
        known = np.where(missing, 0.0, rows - self.mean)
        line = _line_between_known(missing, self.places, self.edges)

        def improved(deviations: Floats) -> Floats:
            shape = np.diff(deviations, axis=1) @ self.weights @ self.shapes
            return shape + line(known - shape)

        deviations = line(known)
        if len(self.shapes) and is_traced(rows):
            has_gap = missing.sum(axis=1, keepdims=True) > 0
            (deviations,) = iterate(lambda d: (has_gap, improved(d)), [deviations], FILLING_ROUNDS)
        elif len(self.shapes):
            for _ in range(FILLING_ROUNDS):
                deviations = improved(deviations)
        return np.where(missing, self.mean + deviations, rows)


class FillSignal(TypeColumns):
    """Types the columns, and fills the empty cells of their signal; see `Filling`.

    If a cell that the model reads is empty, the signal's other columns help to fill it, as far as
    the table has them.

    Parameters
    ----------
    signal : Structure
        An ordered one.
    typing : dict
        The arguments of `TypeColumns`.

    Attributes
    ----------
    filling_ : Filling
    """

    def __init__(self, signal: Structure, typing: dict[str, Any]) -> None:
        super().__init__(**typing)
        self.signal = signal
        self.typing = typing

    @classmethod
    def extending(cls, types: TypeColumns, signal: Structure, matrix: Floats) -> Self:
        """The fitted step, from fitted `types` and what those gave for the training rows."""
        step = cls(signal, types.get_params())
        step.__dict__.update(vars(types))
        return step.relearned(matrix)

    def relearned(self, matrix: Floats) -> Self:
        """A copy that has learned its filling from these typed rows alone."""
        step = copy(self)
        step.filling_ = Filling.learn(matrix, self.signal)
        return step

    def fit_transform(self, X: Any, y: Any = None, groups: Indices | None = None) -> Floats:
        """The same as ``fit(X).transform(X)``."""
        matrix = super().fit_transform(X, y, groups)
        self.filling_ = Filling.learn(matrix, self.signal)
        return self.fill(matrix)

    def transform(self, X: Any) -> Floats:
        """The columns seen at `fit`, with the signal filled."""
        matrix, read = super().transform(X), self._read_columns()
        if len(read) < len(self.signal.columns) and np.isnan(matrix[:, read]).any():
            matrix[:, self.signal.columns] = self._whole_signal(X)
        if self.needed_ is not None:
            self._warn_of_wide_gaps(np.isnan(matrix), X)
        return self.fill(matrix)

    def fill(self, matrix: Floats) -> Floats:
        """A typed matrix, which may be traced, with its signal filled: itself, if it has no gap."""
        columns, read = np.asarray(self.signal.columns), self._read_columns()
        if is_traced(matrix):
            order = np.arange(matrix.shape[1])
            order[columns] = matrix.shape[1] + np.arange(len(columns))
            return np.hstack([matrix, self._filled(matrix[:, columns], len(read))])[:, order]
        if not len(rows := np.flatnonzero(np.isnan(matrix)[:, read].any(axis=1))):
            return matrix
        matrix = matrix.copy()
        for some in np.array_split(rows, 1 + len(rows) * len(columns) // CELLS):
            cells = np.ix_(some, columns)
            matrix[cells] = self._filled(matrix[cells], len(read))
        return matrix

    def _filled(self, rows: Floats, read: int) -> Floats:
        known = (~np.isnan(rows)).sum(axis=1, keepdims=True)
        return np.where(known > LEAST_KNOWN * read, self.filling_(rows), rows)

    def _warn_of_missing(self, missing: np.ndarray, table: Table, positions: Indices) -> None:
        """That waits for `transform` to see the rest of the signal."""

    def _warn_of_wide_gaps(self, missing: np.ndarray, X: Any) -> None:
        """A few gaps in what the table has of the signal are no cause for doubt."""
        signal = np.asarray(self.signal.columns)
        given = np.union1d(signal[~missing[:, signal].all(axis=0)], self._read_columns())
        has_few = missing[:, given].sum(axis=1) < FEW_GAPS * len(given)
        missing[np.ix_(has_few, signal)] = False
        if missing[:, self.needed_].any():
            with collecting_data_warnings():
                table, positions = self._match(X)
            super()._warn_of_missing(missing[:, positions], table, positions)

    def _read_columns(self) -> Indices:
        columns = np.asarray(self.signal.columns)
        return columns if self.needed_ is None else columns[np.isin(columns, self.needed_)]

    def _whole_signal(self, X: Any) -> Floats:
        """The signal's cells, with NaN in the columns that the table lacks."""
        names, table = [self.names_[at] for at in self.signal.columns], as_table(X)
        if self.named_ and isinstance(table, pd.DataFrame):
            names = list(match_names(self.names_, column_names(table)).keys() & names)
        (wider := copy(self)).require(names)
        with collecting_data_warnings():
            return TypeColumns.transform(wider, table)[:, self.signal.columns]


def _line_between_known(missing: Any, places: Floats, edges: Indices) -> Callable[[Any], Any]:
    """A function that replaces the `missing` cells of a matrix by linear interpolation.

    The line is level beyond the last known cell of a stretch, and zero in a stretch without any.
    """
    size, is_known = len(places), np.where(missing, 0.0, 1.0)
    known_first, count = np.argsort(-is_known, axis=1, kind="stable"), np.cumsum(is_known, axis=1)
    before, after = (
        np.take_along_axis(known_first, np.clip(rank, 0, size - 1).astype(np.int64), axis=1)
        for rank in (count - 1, count)
    )
    starts, stops = (np.repeat(ends, np.diff(edges)) for ends in (edges[:-1], edges[1:]))
    has_before = (count > 0) & (before >= starts)
    has_after = (count < count[:, -1:]) & (after < stops)
    has_both, origin = has_before & has_after, lookup(places, before)
    share = (places - origin) / np.where(has_both, lookup(places, after) - origin, 1.0)
    of_before = np.where(has_both, 1 - share, has_before.astype(np.float64))
    of_after = np.where(has_both, share, has_after.astype(np.float64))
    return lambda values: (
        of_before * np.take_along_axis(values, before, axis=1)
        + of_after * np.take_along_axis(values, after, axis=1)
    )
