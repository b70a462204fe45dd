"""Finds the columns that give the target away, alone or in a pair.

A good measurement also predicts the target. But it is seldom exact, it seldom stands alone, and it
errs in the same rows as related measurements do, whereas a copy's errors are its own.
"""

import math
from collections.abc import Iterable
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import gammaln
from scipy.stats import rankdata

from eca_core.numerics import Floats, Indices

_MOST_ROWS, _SCREENING_ROWS = 2_000, 24
_MOST_COLUMNS, _MOST_PAIRED_CODES = 200, 24
_FALSE_ALARM_RATE = 1e-3
# A numeric column with no more values than this, or than there are classes, holds codes.
_MOST_CODES = 10
# What a copy may leave unexplained: of a guess's mistakes, or of an amount's variance.
_NOISY_CODE, _NOISY_NUMBER, _EXACT = 0.22, 0.03, 1e-4
# Where more columns than this come so close, the task is simply an easy one.
_MOST_COPIES = 3
# Errors are compared with those of so many of the next best columns, at so many standard errors.
_RIVALS, _RELATED = 10, 3.5
# No measurement separates classes if the next best leaves more than this unexplained.
_FAR_BEHIND = 0.3


def find_leaks(
    matrix: Floats, categorical: Iterable[int], y: np.ndarray, amounts: bool
) -> list[int]:
    """The positions of the leaking columns of a typed matrix, for labels or for `amounts`."""
    rows = np.sort(np.random.default_rng(0).permutation(len(y))[:_MOST_ROWS])
    y = np.asarray(y[rows] if amounts else pd.factorize(y[rows])[0])
    if not np.ptp(y):
        return []
    is_text = np.isin(np.arange(matrix.shape[1]), list(categorical))
    columns = _screen(matrix, rows, is_text, y, amounts)
    cells, rate = matrix[np.ix_(rows, columns)], _FALSE_ALARM_RATE / matrix.shape[1]
    find = _copies_of_amounts if amounts else _copies_of_labels
    return sorted(columns[find(cells, is_text[columns], y, rate)].tolist())


def _screen(
    matrix: Floats, rows: Indices, is_text: np.ndarray, y: np.ndarray, amounts: bool
) -> Indices:
    """A bounded number of columns: categories, and those that follow the target in a few rows."""
    if matrix.shape[1] <= _MOST_COLUMNS:
        return np.arange(matrix.shape[1])
    columns = np.arange(matrix.shape[1])
    # With rows evenly from every class, or from the lowest amount to the highest.
    turn = rankdata(y, "ordinal") - rankdata(y, "min")
    order = np.argsort(y) if amounts else np.lexsort((y, turn))
    for size, kept in (_SCREENING_ROWS, 10 * _MOST_COLUMNS), (_MOST_COLUMNS, _MOST_COLUMNS):
        few = order[:: -(-len(y) // size)] if amounts else order[: max(size, 2 * y.max() + 2)]
        cells = matrix[np.ix_(rows[few], columns)]
        basis = _unit(y[few, None]) if amounts else _class_basis(y[few])
        merit = np.square(basis.T @ _unit(cells)).sum(axis=0)
        merit[np.flatnonzero(is_text[columns])[: _MOST_COLUMNS // 2]] = np.inf
        columns = columns[np.argsort(-merit, kind="stable")[:kept]]
    return columns


def _copies_of_amounts(cells: Floats, is_text: np.ndarray, y: Floats, rate: float) -> Indices:
    # By chance, a column orders n distinct amounts in 2 of n! cases.
    if math.lgamma(len(y) + 1) < math.log(2 / rate):
        return np.empty(0, dtype=np.intp)
    cells, freedom = cells.copy(), np.ones(cells.shape[1])
    for at in np.flatnonzero(is_text):
        codes = _codes(cells[:, at])
        cells[:, at] = (np.bincount(codes, y) / np.bincount(codes))[codes]
        freedom[at] = len(y) / max(len(y) - codes.max() - 1, 1e-9)
    # A copy may be in other units, or on another scale.
    errors = _errors(cells, _unit(y[:, None]))
    by_rank = _errors(pd.DataFrame(cells).rank().to_numpy(), _unit(rankdata(y)[:, None]))
    unexplained = np.minimum(*(np.square(own).sum(axis=0) for own in (errors, by_rank)))
    is_usable = (freedom <= 2) & _varies(cells) & (np.isnan(cells).mean(axis=0) <= 0.5)
    unexplained = np.where(is_usable, unexplained * freedom, 1)
    found = _unrelated(unexplained <= _NOISY_NUMBER, unexplained, by_rank)
    if (unexplained <= _NOISY_NUMBER).any():
        exact = unexplained <= _EXACT**2
        return np.flatnonzero(found | exact)
    numbers = np.flatnonzero(~is_text)
    if not len(pair := _linear_pair(cells[:, numbers], y)) and y.min() > 0:
        numbers = numbers[~(cells[:, numbers] <= 0).any(axis=0)]
        pair = _linear_pair(np.log(cells[:, numbers]), np.log(y))  # A product or a ratio.
    return numbers[pair]


def _copies_of_labels(cells: Floats, is_text: np.ndarray, y: Indices, rate: float) -> Indices:
    codes = [_codes(column) for column in cells.T]
    is_code = is_text | [own.max() < max(_MOST_CODES, y.max() + 2) for own in codes]
    unexplained, cells = np.ones(len(codes)), cells.copy()
    for at, own in enumerate(codes):
        if not is_code[at]:
            own = _nearest_class(cells[:, at], y)
        unexplained[at], called = _mistakes(own, y, rate)
        if is_code[at]:
            cells[:, at] = called
    errors = _errors(cells, _class_basis(y))
    is_close = unexplained <= np.where(is_code, _NOISY_CODE, _NOISY_NUMBER)
    is_tight = np.square(errors).sum(axis=0) <= _NOISY_NUMBER
    is_alone = np.sum(unexplained < _FAR_BEHIND) == 1
    found = _unrelated(is_close & (is_code | is_tight | is_alone), unexplained, errors)
    if (exact := is_code & (unexplained == 0)).any() or found.any():
        return np.flatnonzero(found | exact)
    best = np.argsort(unexplained, kind="stable")
    paired = list(combinations(best[is_code[best]][:_MOST_PAIRED_CODES], 2))
    for first, second in paired:
        joint = _codes(codes[first] * len(y) + codes[second])
        if _mistakes(joint, y, rate / len(codes))[0] == 0:
            return np.array([first, second])
    numbers = np.flatnonzero(~is_text)
    return numbers[_linear_pair(cells[:, numbers], y.astype(float))]


def _mistakes(codes: Indices, y: Indices, rate: float) -> tuple[float, Indices]:
    """The mistakes of calling each row by its code, over those of a guess, and those calls.

    All classes weigh alike. The ratio is 1 if chance can explain the agreement.
    """
    sizes, kinds = np.bincount(y), codes.max() + 1
    counts = np.bincount(codes * len(sizes) + y, minlength=kinds * len(sizes)).reshape(kinds, -1)
    called = (counts / sizes).argmax(axis=1)[codes]
    ratio = float(np.sum(np.bincount(y, called != y) / sizes)) / (len(sizes) - 1)
    if ratio <= _NOISY_CODE:
        # Fisher's probability of these counts, times the ways to give each code a class.
        margins = gammaln(np.append(sizes, counts.sum(axis=1)) + 1).sum()
        log_chance = margins - gammaln(np.append(counts, len(y)) + 1).sum()
        if log_chance + kinds * math.log(len(sizes)) >= math.log(rate):
            ratio = 1.0
    return ratio, called


def _nearest_class(column: Floats, y: Indices) -> Indices:
    """A code for the class with the nearest mean, or for a missing cell, since that may tell."""
    known = ~np.isnan(column)
    counts = np.bincount(y[known])
    means = np.sort(np.bincount(y[known], column[known])[counts > 0] / counts[counts > 0])
    return np.where(known, np.searchsorted(means[1:] / 2 + means[:-1] / 2, column), len(means))


def _unrelated(suspects: np.ndarray, unexplained: Floats, errors: Floats) -> np.ndarray:
    """Those of a few `suspects` whose errors the next best columns do not share."""
    if suspects.sum() > _MOST_COPIES:
        return np.zeros_like(suspects)
    best = np.argsort(unexplained, kind="stable")
    rivals = best[~suspects[best]][:_RIVALS]
    errors = _unit(errors) * (np.square(errors).sum(axis=0) > _EXACT)
    shared = np.abs(errors[:, rivals].T @ errors).max(axis=0, initial=0)
    return np.asarray(suspects & (shared < np.tanh(_RELATED / math.sqrt(len(errors) - 3))))


def _linear_pair(cells: Floats, y: Floats) -> Indices:
    """Two columns of which the target is a weighted sum, if there are any."""
    if len(y) < _SCREENING_ROWS:
        return np.empty(0, dtype=np.intp)
    unit = _unit(cells)
    own, between = unit.T @ _unit(y[:, None]), unit.T @ unit
    explained = own**2 + own.T**2 - 2 * own * own.T * between
    explained /= np.where(between**2 < 1 - 1e-9, 1 - between**2, np.inf)
    np.fill_diagonal(explained, 0)
    pairs = np.argwhere(np.triu(explained >= 1 - _EXACT))
    return np.unique(pairs if len(pairs) <= _MOST_COPIES else pairs[:0])


def _errors(cells: Floats, basis: Floats) -> Floats:
    """What the orthonormal `basis` leaves of each column of length 1. A missing cell leaves 0."""
    unit, known = _unit(cells), ~np.isnan(cells)
    errors = unit - basis @ (basis.T @ unit)
    for at in np.flatnonzero(~known.all(axis=0) & known.any(axis=0)):
        rows = known[:, at]
        own = np.column_stack([basis[rows], np.ones(rows.sum())])
        errors[:, at] = 0
        errors[rows, at] = unit[rows, at] - own @ np.linalg.lstsq(own, unit[rows, at], None)[0]
    return errors


def _unit(cells: np.ndarray) -> Floats:
    """Each column centred and of length 1, or else 0. A missing cell has the mean."""
    if (missing := np.isnan(cells)).any():
        means = np.nansum(cells, axis=0) / np.maximum((~missing).sum(axis=0), 1)
        cells = np.where(missing, means, cells)
    centred = cells - cells[0].astype(np.float64)
    centred -= centred.mean(axis=0)
    lengths = np.sqrt(np.einsum("ij,ij->j", centred, centred))
    return centred / np.where(lengths > 0, lengths, np.inf)


def _class_basis(y: Indices) -> Floats:
    members = y[:, None] == np.unique(y)
    return members / np.sqrt(members.sum(axis=0))


def _codes(column: np.ndarray) -> Indices:
    return pd.factorize(column, use_na_sentinel=False)[0]


def _varies(cells: Floats) -> np.ndarray:
    return np.asarray(np.fmax.reduce(cells, axis=0) > np.fmin.reduce(cells, axis=0))
