"""How unlike the training rows a new row is, as a p-value."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from eca_core.model.counts import RELATIVE, shares_of
from eca_core.model.features import FEWEST_AVERAGED, evenly, stratified_sample, stratum_means
from eca_core.model.steps import ROUNDING
from eca_core.model.structure import Structure
from eca_core.numerics import Floats, Indices, largest_eigenpairs, squared_distances
from eca_core.tables import Encoding

# These bound the time and the stored state, whatever the size of the table.
MOST_COLUMNS, MOST_AXES = 2048, 20
SAMPLED_CELLS, SAMPLED_ROWS = 2**16, (200, 2000)
# A fold's model lacks some rows, which matters most on a small table. There, folds are cheap.
FOLDS, SMALL_TABLE_FOLDS, SMALL_TABLE = 5, 10, 100
# On so few rows, one stray row would keep every p-value above 0.05, so its score is limited.
TINY_TABLE = 20
# An axis is kept if it has this many times the variance of the first that is left out.
DISTINCT_AXIS = 1.5
# Fewer numeric columns have no shape, and no level of their own.
FEWEST_IN_BLOCK = 16
# Beyond the largest out-of-fold score, the p-value falls as this power of the excess.
TAIL_POWER = 4
# From so many specimens of another instrument, their own covariance serves better than the old.
ENOUGH_TO_RELEARN = 40


class _View(NamedTuple):
    """One aspect of some rows.

    `least_scale` is added to each column's standard deviation, and `least_variance` bounds that of
    any standardised direction. `allowance` is how far, in its usual spreads, the aspect may stray
    before it counts.
    """

    matrix: Floats
    least_scale: float
    least_variance: float
    allowance: float = 0.0


@dataclass(frozen=True, eq=False)
class ClassDistance:
    """The Mahalanobis distance to the nearest class mean, under one low-rank covariance.

    Parameters
    ----------
    center, factors : ndarray of shape (columns,)
        They standardise a row, and divide it by the root of `across`.
    across : float
        The variance of a standardised row in any direction but those of the `axes`.
    axes : ndarray of shape (columns, rank)
        The directions in which the rows of a class vary most.
    shrinkage : ndarray of shape (rank,)
        The share of a row's coordinate on each axis that whitening removes.
    means : ndarray of shape (classes, columns)
        Standardised.
    """

    center: Floats
    factors: Floats
    across: float
    axes: np.ndarray
    shrinkage: Floats
    means: np.ndarray

    @classmethod
    def learn(cls, view: _View, rows: Indices, classes: Indices, across: float = 0.0) -> Self:
        """`across` is estimated unless it is given. It depends on the number of rows."""
        matrix = view.matrix[rows]
        center = matrix.mean(axis=0)
        matrix -= center
        scales = np.sqrt(np.einsum("ij,ij->j", matrix, matrix) / len(rows)) + view.least_scale
        # No model learns anything from a constant column, so it is ignored here too.
        factors = 1 / np.where(scales > ROUNDING * np.abs(center), scales, np.inf)
        matrix *= factors
        means, codes = stratum_means(matrix, classes[rows])
        matrix -= means[codes]
        is_wide = matrix.shape[1] > len(rows)
        scatter = matrix @ matrix.T if is_wide else matrix.T @ matrix
        rank = min(MOST_AXES, len(rows) // 3, len(scatter) - 1)
        variances, vectors = largest_eigenpairs(scatter / len(rows), rank + 1)
        across = across or max(float(variances[-1]), view.least_variance)
        kept = variances > DISTINCT_AXIS * across
        axes, variances = vectors[:, kept], variances[kept]
        if is_wide:
            axes = matrix.T @ axes / np.sqrt(variances * len(rows))
        shrinkage, unit = 1 - np.sqrt(across / variances), across**-0.5
        axes, means = axes.astype(np.float32), (means * unit).astype(np.float32)
        return cls(center, factors * unit, across, axes, shrinkage, means)

    def __call__(self, matrix: Floats) -> Floats:
        rows = self._whitened((matrix - self.center) * self.factors)
        return np.sqrt(squared_distances(rows, self._whitened(self.means)).min(axis=1))

    def _whitened(self, rows: Floats) -> Floats:
        axes = self.axes.astype(np.float64)
        return rows - (rows @ axes * self.shrinkage) @ axes.T


@dataclass(frozen=True, eq=False)
class Aspects:
    """Splits rows into aspects that are judged separately, so that none drowns another.

    These are the shape of a spectrum, an image or a row of counts; the other columns; and a
    summary of the row's level, its spread and whether most of it is missing.

    Parameters
    ----------
    columns : ndarray of int
        The features that are read, of which the first `block` have the structure `kind`.
    block : int
    kind : str
    encoding : Encoding
    unit : float
        The usual spread of a row within the block.
    """

    columns: Indices
    block: int
    kind: str
    encoding: Encoding
    unit: float

    def __call__(self, cells: Floats) -> list[_View]:
        """The aspects of rows that have only the `columns`."""
        encoded, views = self.encoding(cells), []
        summary = [np.maximum(np.isnan(cells).mean(axis=1) - 0.5, 0)]
        if self.block:
            values = _block_values(encoded[:, : self.block], self.kind) / self.unit
            level, spread = values.mean(axis=1), values.std(axis=1) + 1e-6
            summary += [level, np.log(spread)]
            if self.kind != "table":
                views.append(_View((values - level[:, None]) / spread[:, None], 2e-3, 1e-6))
                encoded = encoded[:, self.block :]
        if encoded.shape[1]:
            views.append(_View(encoded, 0.0, 1e-3))
        return [*views, _View(np.column_stack(summary), 0.01, 0.1, allowance=2.0)]


@dataclass(frozen=True, eq=False)
class Novelty:
    """Gives each row a p-value for being like the training rows. It holds none of those rows.

    A row's score is its largest distance over its `Aspects`, each on the scale that the training
    rows had out of fold. The p-value is the share of the out-of-fold scores that are as large, in
    which each group counts once. A Pareto tail continues it beyond the largest.

    Parameters
    ----------
    aspects : Aspects
    distances : tuple of ClassDistance
    limits, units : ndarray
        For each aspect, the distance, the value from which that counts, and its usual spread.
    scores, p_values : ndarray
        The distinct out-of-fold scores, ascending, and the p-value at each.
    tail : float
        The mean excess of the highest scores; infinite if there are too few to tell.

    References
    ----------
    Lee, Lee, Lee and Shin (2018). A simple unified framework for detecting out-of-distribution
    samples and adversarial attacks. NeurIPS.

    Vovk (2015). Cross-conformal predictors. Annals of Mathematics and Artificial Intelligence 74.
    """

    aspects: Aspects
    distances: tuple[ClassDistance, ...]
    limits: Floats
    units: Floats
    scores: Floats
    p_values: Floats
    tail: float

    @classmethod
    def learn(
        cls,
        matrix: Floats,
        read: Indices,
        structure: Structure,
        categorical: Iterable[int] = (),
        classes: Indices | None = None,
        groups: Indices | None = None,
    ) -> Self:
        """Learn from the columns at `read` of a typed matrix, and any classes and groups."""
        categorical = np.array(list(categorical), dtype=np.intp)
        columns, block = _choose_columns(read, structure, categorical, matrix)
        cells, classes, groups = _sampled(matrix, columns, classes, groups)
        encoding = Encoding.learn(cells, np.flatnonzero(np.isin(columns, categorical)).tolist())
        values = _block_values(encoding(cells)[:, :block], structure.kind)
        unit = float(np.median(values.std(axis=1))) if block else 1.0
        aspects = Aspects(columns, block, structure.kind, encoding, unit or 1.0)
        return cls._of(aspects, cells, classes, groups)

    @classmethod
    def _of(cls, aspects: Aspects, cells: Floats, classes: Indices, groups: Indices) -> Self:
        views, folds = aspects(cells), _folds(classes, groups)
        distances = [ClassDistance.learn(view, np.arange(len(cells)), classes) for view in views]
        pairs = zip(views, distances, strict=True)
        held_out = np.column_stack([_out_of_fold(v, classes, folds, d.across) for v, d in pairs])
        medians, highs = np.quantile(held_out, [0.5, 0.9], axis=0)
        units = np.maximum(highs - medians, 0.1)
        limits = medians + units * [view.allowance for view in views]
        scores = _combined(held_out, limits, units)
        if len(scores) <= TINY_TABLE:
            scores = np.minimum(scores, np.sort(scores)[-2] + 1)
        highest = np.sort(scores)[-max(3, len(scores) // 10) - 1 :]
        tail = max(float(np.mean(highest[1:] - highest[0])), 0.5 if len(cells) >= FOLDS else np.inf)
        return cls(aspects, tuple(distances), limits, units, *_survival(scores, groups), tail)

    def moved_to(self, matrix: Floats, classes: Indices | None, groups: Indices) -> Self:
        """For rows like those of this typed matrix, which another instrument has measured.

        A few specimens move each aspect's center and stretch its scale, but keep its covariance.
        """
        cells, classes, groups = _sampled(matrix, self.aspects.columns, classes, groups)
        if (count := groups.max() + 1) >= ENOUGH_TO_RELEARN:
            return self._of(self.aspects, cells, classes, groups)
        views, others = self.aspects(cells), groups != groups[:, None]
        means, distances, held_out = others / others.sum(axis=1, keepdims=True), [], []
        for distance, (rows, *_) in zip(self.distances, views, strict=True):
            distances.append(replace(distance, center=rows.mean(axis=0)))
            held_out.append(distance(rows - means @ rows + distance.center))
        allowances = np.array([view.allowance for view in views])
        medians, highs = np.quantile(held_out, [0.5, 0.9], axis=1)
        stretch = medians / np.maximum(self.limits - allowances * self.units, 0.1)
        # So few rows leave both the middle and the spread in doubt.
        units = np.maximum(self.units * stretch, highs - medians).clip(0.1) * (1 + 2 / count)
        limits = medians + units * allowances
        return replace(self, distances=tuple(distances), limits=limits, units=units)

    def __call__(self, matrix: Floats) -> Floats:
        """The p-value of each row of a typed matrix."""
        with np.errstate(all="ignore"):
            views = self.aspects(matrix.take(self.aspects.columns, axis=1))
            pairs = zip(self.distances, views, strict=True)
            distances = np.column_stack([distance(view.matrix) for distance, view in pairs])
            scores = _combined(distances, self.limits, self.units)
            excess = np.maximum(scores - self.scores[-1], 0) / (TAIL_POWER * self.tail)
            p_values = np.interp(scores, self.scores, self.p_values, 1) / (1 + excess) ** TAIL_POWER
        # Only a row whose values overflow has no score.
        return np.nan_to_num(p_values)


def _sampled(
    matrix: Floats, columns: Indices, classes: Indices | None, groups: Indices | None
) -> tuple[Floats, Indices, Indices]:
    """The cells, classes and groups of a bounded number of the rows."""
    classes = np.zeros(len(matrix), dtype=np.intp) if classes is None else classes
    sample = stratified_sample(classes, np.clip(SAMPLED_CELLS // len(columns), *SAMPLED_ROWS))
    if groups is None or len(np.unique(groups[sample])) < 2:
        groups = np.arange(len(matrix))
    codes = np.unique(groups[sample], return_inverse=True)[1]
    return matrix[np.ix_(sample, columns)], _without_rare(classes[sample]), codes


def _choose_columns(
    read: Indices, structure: Structure, categorical: Indices, matrix: Floats
) -> tuple[Indices, int]:
    """A bounded number of the columns, and how many of them lead as the block."""
    block: Indices = np.asarray(structure.columns, dtype=np.intp)
    block = block[np.isin(block, read)]
    block = block[
        : len(block) if len(block) >= FEWEST_IN_BLOCK or structure.kind == RELATIVE else 0
    ]
    others = evenly(np.setdiff1d(read, block, assume_unique=True), MOST_COLUMNS)
    # A column of categories becomes several.
    coded = np.isin(others, categorical)
    probe = matrix[np.ix_(evenly(np.arange(len(matrix)), SAMPLED_ROWS[0]), others[coded])]
    width = len(others) + np.minimum(np.nan_to_num(probe).max(axis=0), 31).sum()
    others = evenly(others, int(len(others) * MOST_COLUMNS / max(width, 1)))
    block = evenly(block, MOST_COLUMNS)
    return np.append(block, others), len(block)


def _block_values(block: Floats, kind: str) -> Floats:
    """A root keeps the few largest counts from deciding everything."""
    if kind == RELATIVE:
        return _block_values(shares_of(block, ()), "counts")
    return np.copysign(np.sqrt(np.abs(block)), block) if kind == "counts" else block


def _without_rare(classes: Indices) -> Indices:
    """Classes too small to store a mean of are pooled or, failing that, join the largest."""
    sizes = np.bincount(classes)
    rare = sizes[classes] < FEWEST_AVERAGED
    return np.where(rare, len(sizes) if rare.sum() >= FEWEST_AVERAGED else sizes.argmax(), classes)


def _folds(classes: Indices, groups: Indices) -> Indices:
    """The fold of each row. The groups are dealt out class by class."""
    first = np.unique(groups, return_index=True)[1]
    order = np.lexsort((np.random.default_rng(0).random(len(first)), classes[first]))
    count = SMALL_TABLE_FOLDS if len(groups) <= SMALL_TABLE else FOLDS
    return (np.argsort(order) % count)[groups]


def _out_of_fold(view: _View, classes: Indices, folds: Indices, across: float) -> Floats:
    distances = np.empty(len(folds))
    for fold in np.unique(folds):
        distance = ClassDistance.learn(view, np.flatnonzero(folds != fold), classes, across)
        distances[folds == fold] = distance(view.matrix[folds == fold])
    return distances


def _combined(distances: Floats, limits: Floats, units: Floats) -> Floats:
    # An aspect that is the same in most rows must not tie them, so the lesser aspects count too.
    scores = np.logaddexp.reduce(4 * (distances - limits) / units, axis=1) / 4
    return scores.round(9)


def _survival(scores: Floats, groups: Indices) -> tuple[Floats, Floats]:
    """The distinct scores, and the chance that a new group's row has each one or a larger.

    Each of n groups has the weight 1 / (n + 1), as has the new group. Between the scores, the
    p-value is interpolated, so on average half of the new group's other rows count against it.
    """
    sizes = np.bincount(groups)
    distinct, codes = np.unique(scores, return_inverse=True)
    beyond = np.cumsum(np.bincount(codes, 1 / sizes[groups])[::-1])[::-1]
    return distinct, (beyond + (1 - np.mean(1 / sizes)) / 2) / (len(sizes) + 1)
