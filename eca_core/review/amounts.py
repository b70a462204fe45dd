"""Gross errors in an amount: a code for "missing", or a misplaced decimal point."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from eca_core.numerics import Floats
from eca_core.review.findings import Finding
from eca_core.review.tails import isolated
from eca_core.review.views import principal_scores
from eca_core.tables.cells.missing import are_codes

# The factor over the next row and the chance: for an amount, and for an error of prediction that
# another place of the decimal point would remove.
FAR_AMOUNT, FAR_ERROR = (2.5, 0.01), (1.5, 0.1)
POWERS = 10.0 ** np.array([-3, -2, -1, 1, 2, 3])
# In robust deviations of the errors: those that are usual, doubtful, and beyond doubt.
USUAL, DOUBTFUL, IMPOSSIBLE = 3.5, 5, 7
# In units of the largest sum of squares.
RIDGE_STRENGTHS = np.logspace(-7, 1, 17)


def wrong_amounts(y: Floats, points: Floats) -> Iterator[Finding]:
    """The rows whose amount neither the other amounts nor the row's own `points` explain."""
    is_code = are_codes(y)
    for row in np.flatnonzero(is_code).tolist():
        yield Finding(row, f"its target, {y[row]:g}, is a code for a missing value", True)
    rows = np.flatnonzero(~is_code)
    y, points, middle = y[rows], points[rows], np.median(y[rows])
    far = np.union1d(*(isolated(np.abs(y - origin), *FAR_AMOUNT) for origin in (middle, 0)))
    is_usual = ~np.isin(np.arange(len(y)), far)
    ridge = _Ridge(points, is_usual)
    reached = (ridge.predict(y) - middle) / (y - middle)
    if len(np.unique(y[far])) > 2:
        # Several such rows may teach each other what the usual ones cannot.
        taught = _Ridge(points, np.ones(len(y), bool)).predict(y)
        reached = np.maximum(reached, (taught - middle) / (y - middle))
    for at in far.tolist():
        reason = f"its target, {y[at]:g}, is far from that of any other row"
        yield Finding(int(rows[at]), reason, bool(not reached[at] > 1 / 3))
    for at, reason, is_gross in _misfits(y, ridge):
        yield Finding(int(rows[at]), reason, is_gross)


class _Ridge:
    """Predicts each row's amount from the other rows, of which only the `teaching` ones count."""

    def __init__(self, points: Floats, teaching: np.ndarray) -> None:
        self.teaching, centred = teaching, points - points[teaching].mean(axis=0)
        self.scores, self.squares = centred, centred[0, :0]
        if centred[teaching].any():
            own, self.squares = principal_scores(centred[teaching])
            self.scores = centred @ (centred[teaching].T @ own / self.squares)

    def predict(self, y: Floats) -> Floats:
        mean = y[self.teaching].mean()
        if not self.squares.size:
            return np.full(len(y), mean)
        own, centred = self.scores[self.teaching], y[self.teaching] - mean
        shrunk = 1 / (self.squares[:, None] + RIDGE_STRENGTHS * self.squares[0])
        fitted = self.scores @ (shrunk * (own.T @ centred)[:, None])
        leverages = own**2 @ shrunk + 1 / len(own)
        errors = (centred[:, None] - fitted[self.teaching]) / (1 - leverages)
        fitted[self.teaching] = centred[:, None] - errors
        return mean + fitted[:, np.abs(errors).mean(axis=0).argmin()]


class _Fit(NamedTuple):
    """Errors of prediction on one scale, for each amount as it is and times each of `POWERS`."""

    errors: Floats
    shifted_errors: Floats
    deviation: float


def _misfits(y: Floats, ridge: _Ridge) -> Iterator[tuple[int, str, bool]]:
    fit = _fit(y, ridge, np.asarray)
    if y.min() > 0:
        # An error that grows with the amount is no accident.
        logs = _fit(y, ridge, np.log)
        fit = logs if logs.deviation * np.exp(np.log(y).mean()) < fit.deviation else fit
    sizes = np.abs(fit.errors) * ridge.teaching / fit.deviation
    far, large = isolated(sizes, *FAR_ERROR), isolated(np.abs(y), FAR_AMOUNT[0], FAR_ERROR[1])
    for at in np.flatnonzero(sizes > DOUBTFUL).tolist():
        shifted = np.sort(np.abs(fit.shifted_errors[at])) / fit.deviation
        # Another place of the point must fit. If several do, the amount must be far as well.
        is_explained = shifted[0] < USUAL and (shifted[1] > DOUBTFUL or at in large)
        if at in far and sizes[at] > IMPOSSIBLE and is_explained:
            meant = y[at] * POWERS[np.abs(fit.shifted_errors[at]).argmin()]
            yield at, f"its target is {y[at]:g}, where its measurements suggest {meant:g}", True
        elif at in far:
            yield at, f"its target, {y[at]:g}, does not fit its measurements", False


def _fit(y: Floats, ridge: _Ridge, scale: Callable[[Floats], Floats]) -> _Fit:
    # The most extreme amounts are pulled in, or an error would spoil the predictions that show it.
    bounds = np.quantile(y[ridge.teaching], [0.02, 0.98], method="nearest")
    predicted = ridge.predict(scale(y.clip(*bounds)))
    errors = scale(y) - predicted
    # For normal errors, this quantile of their sizes is one deviation.
    deviation = float(np.quantile(np.abs(errors[ridge.teaching]), 0.683))
    return _Fit(errors, scale(y[:, None] * POWERS) - predicted[:, None], deviation)
