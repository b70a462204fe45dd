"""Counts, read relative to one another so that the depth of sequencing does not matter."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from eca_core.model.steps import Screen, SelectFeatures, best_first
from eca_core.numerics import Floats, Indices, shared

# The kind of a block of counts that are read relative to one another.
RELATIVE = "relative counts"
PER_MILLION = 1e6
# One count alone cannot be told from the depth.
FEWEST_COUNTS = 2
# So many columns at either end of the counts may be something else, such as age.
MOST_COVARIATES = 20
# In standard errors: a difference below the first counts as none, and above the second as clear.
LEVEL, CLEAR = 2.5, 4
# Two halves of the columns must agree so well on a depth, and its logarithm must vary so much.
AGREEING_HALVES, LEAST_DEPTH_SPREAD = 0.7, 0.1
HOW_TO_MEASURE = (
    "Counts are read relative to one another, two or more at a time, so the depth of sequencing "
    "does not matter. Measure all of a model's features in one run; it needs no other column, and "
    "no library size."
)


class SelectCounts(SelectFeatures):
    """Keeps some columns, and divides the counts among them by the depth that those counts show.

    The depth is a weighted sum of the kept counts, in which a column weighs more the steadier its
    share of the training rows is. A ranked selection always includes the steadiest few, as an assay
    includes housekeeping genes. So no column is read but those that are kept.

    Parameters
    ----------
    columns, ranking, size, categorical, task
        As in `SelectFeatures`. The root of `size` is the number of references among so many.
    others : tuple of int, default=()
        The positions that hold no counts. They pass as they are.
    screen : int, optional
        Only so many counts, the best by ANOVA, are ranked or, without a ranking, kept.

    Attributes
    ----------
    columns_ : ndarray of int
        The positions kept, ascending.
    shares_, weights_ : ndarray
        For each of those, its mean share of a row's total and its weight in the depth.
    is_count_ : ndarray of bool
        Which of them hold counts.
    """

    def __init__(
        self,
        columns: Sequence[int] | Indices | None = None,
        ranking: str | None = None,
        size: int | None = None,
        categorical: tuple[int, ...] = (),
        task: str = "classification",
        others: tuple[int, ...] = (),
        screen: int | None = None,
    ) -> None:
        super().__init__(columns, ranking, size, categorical, task)
        self.others = others
        self.screen = screen

    def _choose(self, X: Floats, y: ArrayLike | None) -> Indices:
        roots, shares, variances = _shares(X, self.others)
        is_count = ~np.isin(np.arange(X.shape[1]), self.others)
        if self.ranking is None and (self.screen is None or self.columns is not None):
            kept = super()._choose(X, y)
        else:
            steadiest = np.argsort(np.where(is_count, -(shares**2) / variances, 1), kind="stable")
            kept = self._ranked(roots, np.asarray(y), steadiest[: is_count.sum()])
        self.is_count_, self.shares_ = is_count[kept], shares[kept]
        has_total = self.is_count_.sum() == is_count.sum()
        self.weights_ = self.is_count_ * (1.0 if has_total else self.shares_ / variances[kept])
        return kept

    def _ranked(self, roots: Floats, y: np.ndarray, steadiest: Indices) -> Indices:
        order = _order(roots, y, self.categorical, self.ranking or "anova", self.task, self.screen)
        size = self.size or self.screen or 0
        given = np.array(() if self.columns is None else self.columns, np.intp)
        count = min(math.isqrt(size), size - 1)
        references = steadiest[~np.isin(steadiest, given)][:count]
        markers = order[~np.isin(order, [*given, *references])][: size - len(references)]
        return np.sort(np.concatenate([given, references, markers]))

    def _selected(self, X: Floats) -> Floats:
        kept = super()._selected(X)
        is_known = self.is_count_ & ~np.isnan(kept)
        seen = np.where(is_known, kept, 0.0) @ self.weights_[:, None]
        expected = is_known.astype(np.float64) @ (self.weights_ * self.shares_)[:, None]
        per_million = kept / np.where(seen > 0, seen, np.inf) * (PER_MILLION * expected)
        return np.where(self.is_count_, per_million, kept)


def are_whole(counts: Floats) -> bool:
    """Whether most values are whole numbers, as read counts are and concentrations are not."""
    positive = counts[counts > 0]
    return bool(2 * np.count_nonzero(positive == np.rint(positive)) > len(positive))


def shared_depths(counts: Floats) -> Floats | None:
    """The logarithm of each row's depth, if the columns clearly rise and fall together by one."""
    counts = np.nan_to_num(counts)
    # Each column has one say, and the root keeps a few large cells from deciding.
    roots = np.sqrt(counts[:, counts.any(axis=0)])
    if min(roots.shape) < 2 * FEWEST_COUNTS:
        return None
    roots /= roots.mean(axis=0)
    halves = 2 * np.log(np.maximum([roots[:, at::2].mean(axis=1) for at in (0, 1)], 0.01))
    (first, shared), (_, second) = np.cov(halves)
    is_clear = shared > max(AGREEING_HALVES * math.sqrt(first * second), LEAST_DEPTH_SPREAD**2)
    return halves.mean(axis=0) if is_clear else None


def without_covariates(matrix: Floats, columns: Indices) -> Indices:
    """The columns, less those at either end that clearly do not grow with the others' total."""
    reach = min(MOST_COVARIATES, len(columns) // 4)
    ends = np.concatenate([columns[:reach], columns[::-1][:reach]])
    rise, rise_of_share = _rises(matrix, ends, columns[reach : len(columns) - reach])
    is_covariate = ((np.abs(rise) < LEVEL) & (rise_of_share < -CLEAR)).reshape(2, reach)
    first, last = (np.flatnonzero(end).max(initial=-1) + 1 for end in is_covariate)
    return columns[first : len(columns) - last]


def growing_with(matrix: Floats, columns: Indices, counts: Indices) -> Indices:
    """Those of the columns that clearly grow in step with the total of the `counts`."""
    rise, rise_of_share = _rises(matrix, columns, counts)
    return columns[(rise > CLEAR) & (np.abs(rise_of_share) < LEVEL)]


def shares_of(matrix: Floats, others: Sequence[int]) -> Floats:
    """Each count over the total of its row. The `others` columns stay as they are."""
    is_count = ~np.isin(np.arange(matrix.shape[1]), others)
    totals = np.sum(matrix, axis=1, keepdims=True, where=is_count & ~np.isnan(matrix))
    return np.divide(matrix, totals, out=matrix.copy(), where=is_count & (totals > 0))


def _rises(matrix: Floats, columns: Indices, counts: Indices) -> Floats:
    """Welch's t for being larger in the deeper half of the rows: of each column, and its share."""
    totals = np.nansum(matrix.take(counts, axis=1), axis=1)
    rows = np.argsort(totals, kind="stable")[np.count_nonzero(totals <= 0) :]
    if len(rows) < 4:
        return np.zeros((2, len(columns)))
    values = np.nan_to_num(matrix[np.ix_(rows, columns)])
    shallow, deep = np.array_split(np.array([values, values / totals[rows, None]]), 2, axis=1)
    error = np.sqrt(sum(half.var(axis=1, ddof=1) / half.shape[1] for half in (shallow, deep)))
    return (deep.mean(axis=1) - shallow.mean(axis=1)) / np.where(error > 0, error, np.inf)


@shared
def _shares(X: Floats, others: tuple[int, ...]) -> tuple[Floats, Floats, Floats]:
    """The matrix with the root of each count's share, and the mean and variance of the shares."""
    shares, is_count = shares_of(X, others), ~np.isin(np.arange(X.shape[1]), others)
    is_known = is_count & ~np.isnan(shares)
    known = np.maximum(is_known.sum(axis=0), 1)
    means = np.sum(shares, axis=0, where=is_known) / known
    variances = np.sum((shares - means) ** 2, axis=0, where=is_known) / known
    # No share counts as steadier than to one part in a hundred.
    variances = np.where(means > 0, variances + (means / 100) ** 2, 1.0)
    return np.sqrt(shares, out=shares, where=is_known & (shares > 0)), means, variances


@shared
def _order(
    X: Floats,
    y: np.ndarray,
    categorical: tuple[int, ...],
    ranking: str,
    task: str,
    screen: int | None,
) -> Indices:
    """The columns that pass any screen, best first."""
    if screen is None:
        return best_first(X, y, categorical, ranking, task)
    passed = Screen(screen, categorical, task).fit(X, y).columns_
    return passed[best_first(X[:, passed], y, (*range(len(categorical)),), ranking, task)]
