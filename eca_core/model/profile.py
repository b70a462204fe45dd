"""What a model remembers of its training features, so that it can be explained without them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from eca_core.model.features import FEWEST_AVERAGED, evenly, stratified_sample, stratum_means
from eca_core.model.steps import ROUNDING
from eca_core.model.structure import Structure
from eca_core.numerics import Floats, Indices

SAMPLED_CELLS, SAMPLED_ROWS = 2**23, (200, 2000)
# Columns are summarised in blocks of so many cells, which stay in the processor's cache.
BLOCK_CELLS = 2**16
BANDS, NARROWEST_BAND, TILES_ACROSS = 40, 3, 6
# So many features, those most related to the target, are examined for correlations.
MOST_CLUSTERED = 512
CORRELATION = 0.8
# On few rows, a correlation must also be so many standard errors from zero.
STANDARD_ERRORS = 4.5
CURVE_POINTS, MOST_CURVES = 500, 20


@dataclass(frozen=True, eq=False)
class Profile:
    """A few numbers for each feature that a model reads. It holds no training row.

    Parameters
    ----------
    columns : ndarray of int
        The positions of those features, ascending. The next four have one entry for each.
    reference : ndarray
        The mean, or the code of the commonest category.
    spread : ndarray
        The standard deviation.
    association : ndarray
        The share of the variance that lies between the strata of the target.
    groups : ndarray of int
        A code that the features of one band, one tile or one correlated cluster share.
    kind : str
        The structure of the columns.
    block : ndarray of int
        The positions of an ordered signal or an image, in order, whether they are read or not.
    curves : ndarray of shape (strata, points)
        The mean signal of some strata, at `evenly` spaced positions of the `block`.
    curve_strata : ndarray of int
        Those strata.
    """

    columns: Indices
    reference: Floats
    spread: Floats
    association: np.ndarray
    groups: Indices
    kind: str
    block: Indices
    curves: np.ndarray
    curve_strata: Indices

    @classmethod
    def learn(
        cls,
        matrix: Floats,
        read: Indices,
        structure: Structure,
        categorical: Iterable[int],
        strata: Indices,
    ) -> Self:
        """Learn from the columns at `read` of a typed matrix, and a code for each row's target."""
        rows = stratified_sample(strata, np.clip(SAMPLED_CELLS // len(read), *SAMPLED_ROWS))
        strata, step = strata[rows], max(16, BLOCK_CELLS // len(rows))
        parts = (_cells(matrix, rows, read[at : at + step]) for at in range(0, len(read), step))
        members = strata == np.unique(strata)[:, None]
        sums = members / np.sqrt(members.sum(axis=1, keepdims=True))
        reference, spread, association = np.hstack([_moments(part, sums) for part in parts])
        coded = np.isin(read, list(categorical))
        for index in np.flatnonzero(coded):
            reference[index] = _commonest(matrix[rows, read[index]])

        is_placed = structure.kind in ("ordered", "image")
        block = np.asarray(structure.columns if is_placed else (), dtype=np.intp)
        groups = np.arange(matrix.shape[1])
        free: Indices = np.flatnonzero(~(coded | np.isin(read, block)) & (spread > 0))
        free = read[free[np.argsort(-association[free], kind="stable")[:MOST_CLUSTERED]]]
        if len(free) > 1:
            some = rows[evenly(np.arange(len(rows)), MOST_CLUSTERED)]
            groups[free] = len(groups) + _clusters(_centered(_cells(matrix, some, free))[1])
        if is_placed:
            groups[block] = -1 - _regions(structure)

        curves = np.empty((0, 0))
        drawn: Indices = np.empty(0, dtype=np.intp)
        if structure.kind == "ordered":
            mean, deviations = _centered(_cells(matrix, rows, evenly(block, CURVE_POINTS)))
            large = np.flatnonzero(members.sum(axis=1) >= FEWEST_AVERAGED)[:MOST_CURVES]
            curves = (mean + stratum_means(deviations, strata)[0])[large]
            drawn = np.unique(strata)[large]
        codes = np.unique(groups[read], return_inverse=True)[1].astype(np.int32)
        association, curves = association.astype(np.float32), curves.astype(np.float32)
        return cls(
            read, reference, spread, association, codes, structure.kind, block, curves, drawn
        )

    def moved_to(self, matrix: Floats, categorical: Iterable[int]) -> Self:
        """With the means and spreads of another instrument's rows, as far as those have any."""
        mean, spread, _ = _moments(matrix[:, self.columns], np.empty((0, len(matrix))))
        is_known = ~np.isin(self.columns, list(categorical)) & (spread > 0)
        change = np.zeros(matrix.shape[1])
        change[self.columns] = np.where(is_known, mean - self.reference, 0)
        drawn = evenly(self.block, CURVE_POINTS)[: self.curves.shape[1]]
        return replace(
            self,
            reference=self.reference + change[self.columns],
            spread=np.where(is_known, spread, self.spread),
            curves=(self.curves + change[drawn]).astype(np.float32),
        )


def _cells(matrix: Floats, rows: Indices, columns: Indices) -> Floats:
    if (np.diff(columns) == 1).all():
        return matrix[rows, columns[0] : columns[-1] + 1]
    return matrix[np.ix_(rows, columns)]


def _centered(cells: Floats) -> tuple[Floats, Floats]:
    """The mean of each column, and the cells less that, in which a missing one is zero."""
    mean = cells.mean(axis=0)
    if not np.isnan(mean).any():
        return mean, cells - mean
    known = ~np.isnan(cells)
    mean = np.where(known, cells, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    return mean, np.where(known, cells - mean, 0)


def _moments(cells: Floats, sums: Floats) -> Floats:
    mean, deviations = _centered(cells)
    total = np.einsum("ij,ij->j", deviations, deviations)
    spread = np.sqrt(total / len(cells))
    varies = spread > ROUNDING * np.abs(mean)
    between = ((sums @ deviations) ** 2).sum(axis=0)
    return np.array([mean, spread * varies, between / np.where(varies, total, np.inf)])


def _commonest(codes: Floats) -> float:
    known = codes[~np.isnan(codes)].astype(np.intp)
    return float(np.bincount(known).argmax()) if len(known) else np.nan


def _clusters(deviations: Floats) -> Indices:
    """Each column joins the first before it that leads a cluster and is correlated with it."""
    lengths = np.linalg.norm(deviations, axis=0)
    unit = deviations / np.where(lengths > 0, lengths, np.inf)
    least = max(CORRELATION, np.tanh(STANDARD_ERRORS / np.sqrt(max(len(unit) - 3, 1))))
    linked, codes = np.abs(unit.T @ unit) >= least, np.full(unit.shape[1], -1)
    for leader in range(len(codes)):
        if codes[leader] < 0:
            codes[linked[leader] & (codes < 0)] = codes[leader] = leader
    return codes


def _regions(structure: Structure) -> Indices:
    """The band or the tile of each column of the block. No band spans a gap."""
    size, width = len(structure.columns), structure.width
    places = np.arange(size)
    if structure.kind == "image":
        down, across = np.divmod(places, width)
        return (
            down * TILES_ACROSS // (size // width) * TILES_ACROSS + across * TILES_ACROSS // width
        )
    count = min(BANDS, max(size // NARROWEST_BAND, 1))
    return places * count // size + np.searchsorted(structure.gaps, places, side="right")
