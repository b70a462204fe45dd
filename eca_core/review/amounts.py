"""Gross errors in an amount, such as a misplaced decimal point."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from eca_core.numerics import Floats
from eca_core.review.findings import Finding
from eca_core.review.tails import isolated
from eca_core.review.views import principal_scores

# An amount is apart at this factor over the next. Depending on the chance of that gap, it is then
# far enough if something else speaks against it too, or by itself.
APART, UNLIKELY, VERY_UNLIKELY = 2.5, 0.1, 0.01
# The factor for an error of prediction, and the share of the amounts that may have one.
MISFIT, MOST_MISFITS = 1.5, 0.2
POWERS = 10.0 ** np.array([-3, -2, -1, 1, 2, 3])
# In robust deviations of the errors: those that are usual, doubtful, and beyond doubt.
USUAL, DOUBTFUL, IMPOSSIBLE = 3.5, 5, 7
# Up to so many rows with one amount may be replicates, which repeat one error.
MOST_TIED = 12
# In units of the largest sum of squares.
RIDGE_STRENGTHS = np.logspace(-7, 1, 17)


def wrong_amounts(y: Floats, points: Floats) -> Iterator[Finding]:
    """The rows whose amount neither the other amounts nor the row's own `points` explain."""
    ties, middle = _Ties(y), np.median(y)

    def apart(chance: float, **limit: float) -> np.ndarray:
        sizes = np.abs(y - middle), np.abs(y)
        return np.logical_or(*(ties.isolated(own, APART, chance, **limit) for own in sizes))

    is_apart = apart(1, share=MOST_MISFITS)
    first = _Fit.best(y, points, ~is_apart)
    fit = _Fit.best(y, points, ~is_apart & ~ties.spread(first.sizes > DOUBTFUL, MOST_MISFITS))
    is_misfit = ties.isolated(fit.sizes, MISFIT, UNLIKELY, share=MOST_MISFITS)
    is_certain = ties.isolated(fit.sizes, MISFIT, 1, share=MOST_MISFITS) & (fit.sizes > IMPOSSIBLE)

    # Another place of the point must fit. If several do, no tail may explain the amount.
    best, second = np.sort(fit.shifted_sizes, axis=1).T[:2]
    is_far = is_misfit & apart(UNLIKELY)
    for row in np.flatnonzero(is_certain & (best < USUAL) & ((second > 2 * DOUBTFUL) | is_far)):
        meant = y[row] * POWERS[fit.shifted_sizes[row].argmin()]
        yield _finding(
            row, y, f"is what its measurements suggest, {meant:g}, with another decimal point"
        )
    for row in np.flatnonzero(is_certain & is_apart & (y <= 0) & (y[~is_apart].min() > 0)):
        yield _finding(row, y, "stands for a missing value: all others are well above zero")

    is_far = apart(VERY_UNLIKELY)
    reached = (_left_out_predictions(y, points, ~is_far) - middle) / (y - middle)
    if len(np.unique(y[is_far])) > 2:
        # Several such rows may teach each other what the usual ones cannot.
        taught = _left_out_predictions(y, points, np.ones(len(y), bool))
        reached = np.maximum(reached, (taught - middle) / (y - middle))
    for row in np.flatnonzero(is_far):
        yield _finding(row, y, "is far from that of any other row", not reached[row] > 1 / 3)
    for row in np.flatnonzero(is_misfit & (fit.sizes > DOUBTFUL)):
        yield _finding(row, y, "does not fit its measurements", False)


def _finding(row: np.intp, y: Floats, fault: str, is_gross: bool = True) -> Finding:
    return Finding(int(row), f"its target, {y[row]:g}, {fault}", is_gross)


class _Ties:
    """Judges the few rows that share an amount as one."""

    def __init__(self, y: Floats) -> None:
        _, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
        self.codes = np.where(counts[codes] <= MOST_TIED, codes, len(counts) + np.arange(len(y)))

    def isolated(self, sizes: Floats, *rule: float, **limit: float) -> np.ndarray:
        largest = np.zeros(self.codes.max() + 1)
        np.maximum.at(largest, self.codes, sizes)
        return np.isin(self.codes, isolated(largest, *rule, **limit))

    def spread(self, is_marked: np.ndarray, share: float) -> np.ndarray:
        """The rows tied with a marked one, unless those are more than this share."""
        is_tied = np.isin(self.codes, self.codes[is_marked])
        return is_tied & (is_tied.mean() <= share)


class _Fit(NamedTuple):
    """The errors of prediction in units of their usual size, also for each of `POWERS`."""

    sizes: Floats
    shifted_sizes: Floats
    deviation: float

    @classmethod
    def best(cls, y: Floats, points: Floats, teaching: np.ndarray) -> "_Fit":
        """On the scale that fits better: an error that grows with the amount is no accident."""
        plain = cls.on(np.asarray, y, points, teaching)
        if y[teaching].min() <= 0:
            return plain
        logs = cls.on(lambda y: np.log(y.clip(1e-300)), y, points, teaching)
        return (
            logs if logs.deviation * np.exp(np.log(y[teaching]).mean()) < plain.deviation else plain
        )

    @classmethod
    def on(
        cls, scale: Callable[[Floats], Floats], y: Floats, points: Floats, teaching: np.ndarray
    ) -> "_Fit":
        predicted = _left_out_predictions(scale(y), points, teaching)
        errors = np.abs(scale(y) - predicted)
        # For normal errors, this quantile of their sizes is one deviation.
        deviation = float(np.quantile(errors[teaching], 0.683))
        shifted = np.abs(scale(y[:, None] * POWERS) - predicted[:, None])
        return cls(errors / deviation, shifted / deviation, deviation)


def _left_out_predictions(y: Floats, points: Floats, teaching: np.ndarray) -> Floats:
    """Each row's amount by a ridge regression on the `teaching` rows other than itself."""
    mean, points = y[teaching].mean(), points - points[teaching].mean(axis=0)
    if not points[teaching].any():
        return np.full(len(y), mean)
    own, squares = principal_scores(points[teaching])
    scores, centred = points @ (points[teaching].T @ own / squares), y[teaching] - mean
    shrunk = 1 / (squares[:, None] + RIDGE_STRENGTHS * squares[0])
    fitted = scores @ (shrunk * (own.T @ centred)[:, None])
    errors = (centred[:, None] - fitted[teaching]) / (1 - own**2 @ shrunk - 1 / len(own))
    fitted[teaching] = centred[:, None] - errors
    return mean + fitted[:, np.abs(errors).mean(axis=0).argmin()]
