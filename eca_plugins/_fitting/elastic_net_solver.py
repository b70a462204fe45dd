"""The elastic net for amounts and for two classes, by Newton's method on the dual problem.

Coordinate descent needs thousands of sweeps over strongly correlated columns, such as those of a
spectrum. With some ridge in the penalty, the dual problem is piecewise quadratic with one unknown
for each row. A few Newton steps, each a ridge regression on the active columns, solve it exactly.
See Boschi, Reimherr and Chiaromonte (2020), "An efficient semi-smooth Newton augmented Lagrangian
method for elastic net", for this use of the dual.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import LinAlgError
from scipy.special import expit

from eca_core.numerics import Floats, Indices
from eca_plugins._fitting.solvers import soft_threshold, solve_shifted

MAX_STEPS = 500
# Each solution starts from that of a penalty at most this many times as large.
CONTINUATION = 2.5
# A logistic fit ends with a Newton step that moves no logit by more than this.
LOGIT_TOLERANCE = 1e-2
# Keeps the working targets of rows that are predicted with certainty finite.
LEAST_CURVATURE = 1e-8


class Solution(NamedTuple):
    """A fitted model, with its predictions and weighted residuals for the training rows."""

    active: Indices
    slopes: Floats
    intercept: float
    fitted: Floats
    residuals: Floats


def solutions(
    columns: Floats,
    target: Floats,
    weights: Floats,
    penalties: Floats,
    l1_ratio: float,
    logistic: bool,
) -> list[Solution]:
    """Minimise the summed loss plus ``l1 * |slopes|₁ + l2 * |slopes|² / 2``, for each L1 penalty.

    ``l1 / (l1 + l2)`` is `l1_ratio`. The loss is half the squared error, or the logistic loss.
    """
    mean = weights @ target / weights.sum()
    intercept = np.log(mean / (1 - mean)) if logistic else mean
    fitted, residuals = np.full(len(target), intercept), weights * (target - mean)
    current = Solution(np.empty(0, dtype=np.intp), np.empty(0), intercept, fitted, residuals)
    pulls = np.abs(columns @ residuals)
    found, last = {}, float(pulls.max())
    solve = _logistic if logistic else _least_squares
    for l1 in _descending(last, penalties):
        # Only columns that were active, or that would now become so, take part. Any other that
        # then breaks the conditions of optimality joins them.
        working = np.zeros(len(columns), dtype=bool)
        working[current.active] = True
        waiting, first = pulls > l1, l1 < last
        if first:
            current, last = current._replace(residuals=current.residuals * (l1 / last)), l1
        while first or waiting.any():
            working |= waiting
            chosen = np.flatnonzero(working)
            start = current._replace(active=np.searchsorted(chosen, current.active))
            current = solve(columns[chosen], target, weights, l1, l1 * (1 / l1_ratio - 1), start)
            current = current._replace(active=chosen[current.active])
            pulls = np.abs(columns @ current.residuals)
            waiting, first = (pulls > l1) & ~working, False
        found[l1] = current
    return [found[l1] for l1 in penalties]


def _descending(start: float, penalties: Floats) -> Iterator[float]:
    """The penalties from the largest down, with others in between where they are far apart."""
    for penalty in np.unique(penalties)[::-1]:
        if start > penalty:
            steps = int(np.ceil(np.log(start / penalty) / np.log(CONTINUATION)))
            yield from (penalty * (start / penalty) ** (k / steps) for k in range(steps - 1, 0, -1))
            start = penalty
        yield penalty


def _least_squares(
    columns: Floats, target: Floats, weights: Floats, l1: float, l2: float, start: Solution
) -> Solution:
    """The dual's unknowns are the weighted residuals. A column's pull is its product with them."""
    residuals = start.residuals
    pulls = columns @ residuals
    for _ in range(MAX_STEPS):
        signs = np.sign(soft_threshold(pulls, l1))
        trial = _with_signs(columns, target, weights, l1, l2, signs)
        trial_pulls = columns @ trial.residuals
        step, change = trial.residuals - residuals, trial_pulls - pulls
        curvature = float(step @ (step / weights))
        is_still = curvature <= 1e-24 * (residuals @ (residuals / weights))
        if is_still or (np.sign(soft_threshold(trial_pulls, l1)) == signs).all():
            return trial
        length = _line_minimum(pulls, change, signs, l1, l2 * curvature)
        residuals, pulls = residuals + length * step, pulls + length * change
    raise LinAlgError("The elastic net did not converge. Use a larger alpha or a lower l1_ratio.")


def _with_signs(
    columns: Floats, target: Floats, weights: Floats, l1: float, l2: float, signs: Floats
) -> Solution:
    """The minimum if the slopes had these signs, so that the L1 penalty were linear."""
    active = np.flatnonzero(signs)
    shares, roots = weights / weights.sum(), np.sqrt(weights)
    design = columns[active]
    means, mean = design @ shares, target @ shares
    design -= means[:, None]
    design *= roots
    centered, drag = (target - mean) * roots, l1 * signs[active]
    slopes: Floats
    errors: Floats
    if len(active) > len(target):
        errors = solve_shifted(design.T @ design, l2, l2 * centered + drag @ design)
        slopes = (design @ errors - drag) / l2
    else:
        slopes = (
            solve_shifted(design @ design.T, l2, design @ centered - drag) if len(drag) else drag
        )
        errors = centered - slopes @ design
    return Solution(active, slopes, mean - slopes @ means, target - errors / roots, errors * roots)


def _line_minimum(
    pulls: Floats, change: Floats, signs: Floats, l1: float, curvature: float
) -> float:
    """The share of a Newton step at which the dual is least.

    Along the step, the dual's derivative is piecewise linear. It would reach zero at the full
    step, but for the kinks where a column's pull crosses the penalty.
    """
    ends = pulls + change
    upper, lower = (np.flatnonzero((signs == s) != (s * ends > l1)) for s in (1, -1))
    crossing = np.concatenate([upper, lower])
    sides = np.repeat([1.0, -1.0], [len(upper), len(lower)])
    places = (sides * l1 - pulls[crossing]) / change[crossing]
    bends = np.where(signs[crossing] == sides, -1, 1) * change[crossing] ** 2
    order = places.argsort()
    places, bends = places[order], bends[order]
    first = curvature + (change * signs) @ (change * signs)
    # The derivative is slope * t - offset on each piece.
    slopes, offsets = first + bends.cumsum(), first + (bends * places).cumsum()
    passed = np.count_nonzero(slopes * places < offsets)
    return min(1.0, offsets[passed - 1] / slopes[passed - 1]) if passed else 1.0


def _logistic(
    columns: Floats, target: Floats, weights: Floats, l1: float, l2: float, start: Solution
) -> Solution:
    """Iteratively reweighted least squares, with steps halved until the objective falls."""
    sides = 1 - 2 * target

    def objective(slopes: Floats, logits: Floats) -> float:
        penalty = l1 * np.abs(slopes).sum() + l2 / 2 * (slopes @ slopes)
        return weights @ np.logaddexp(0, sides * logits) + penalty

    slopes, logits, trial = np.zeros(len(columns)), start.fitted, start
    slopes[start.active] = start.slopes
    value = objective(slopes, logits)
    for _ in range(MAX_STEPS):
        chances = expit(logits)
        curvatures = np.maximum(chances * (1 - chances), LEAST_CURVATURE)
        working = logits + (target - chances) / curvatures
        trial = _least_squares(columns, working, weights * curvatures, l1, l2, trial)
        step, moves = -slopes, trial.fitted - logits
        if np.abs(moves).max() < LOGIT_TOLERANCE:
            return trial
        step[trial.active] += trial.slopes
        while (reached := objective(slopes + step, logits + moves)) > value * (1 + 1e-12):
            step, moves = step / 2, moves / 2
        slopes, logits, value = slopes + step, logits + moves, reached
    raise LinAlgError("The elastic net did not converge. Use a larger alpha or a lower l1_ratio.")
