"""Conformal prediction intervals, whose width follows the error."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from numbers import Real
from typing import Self

import numpy as np
from scipy.special import softmax, stdtrit

from eca_core.numerics import Floats, Indices

# The error's size is a broken line over the predicted amount. These numbers of knots are tried.
KNOT_COUNTS = 1, 2, 3, 5, 9
ROWS_PER_KNOT = 8
# What a further knot must add to the log-likelihood.
KNOT_PENALTY = 1.5
ITERATIONS = 50
# No error is expected to be smaller than this share of the mean error.
LEAST_SIZE = 1e-3
# So many quantiles of a known distribution stand in for residuals, which allows 99.9% confidence.
QUANTILES = 999


@dataclass(frozen=True, eq=False)
class Intervals:
    """Gives each prediction bounds, in proportion to the usual error at that amount.

    Parameters
    ----------
    knots, sizes : ndarray
        Predicted amounts, ascending, and the usual size of the error at each.
    scores, groups : ndarray
        Each out-of-fold residual in units of that size, and its group, by ascending prediction.
    middles : ndarray
        The middle predictions of overlapping fifths of those rows; none if the rows are too few.
    least, most : float
        Zero on the side that no training amount lay on, and otherwise infinite. They bound
        the interval of any prediction that lies within them.

    References
    ----------
    Lei, G'Sell, Rinaldo, Tibshirani and Wasserman (2018). Distribution-free predictive inference
    for regression. Journal of the American Statistical Association 113, section 5.2.
    """

    knots: Floats
    sizes: Floats
    scores: Floats
    groups: Indices
    middles: Floats
    least: float = -math.inf
    most: float = math.inf

    @classmethod
    def learn(cls, measured: Floats, predicted: Floats, groups: Indices) -> Self:
        """Learn from out-of-fold predictions."""
        least = 0.0 if measured.min() >= 0 else -math.inf
        most = 0.0 if measured.max() <= 0 else math.inf
        order = np.argsort(predicted, kind="stable")
        measured, predicted, groups = measured[order], predicted[order], groups[order]
        errors = np.abs(measured - predicted)
        knots, sizes = _usual_errors(predicted, errors, groups)
        fifths = _fifths(predicted) if len(np.unique(groups)) >= 5 * ROWS_PER_KNOT else []
        scores = errors / np.interp(predicted, knots, sizes)
        return cls(knots, sizes, scores, groups, np.array([*map(np.median, fifths)]), least, most)

    def typical_errors(self, predicted: Floats) -> Floats:
        """The root of the mean squared error at these predictions."""
        return self._sizes_at(predicted) * np.sqrt(np.mean(self.scores**2))

    def widened(self, variance: float, freedom: int) -> Self:
        """With a further error of this variance, whose estimate has so many degrees of `freedom`.

        A few samples cannot show the tails, so the errors are taken to be normal, and the bounds
        are Student's, which allow for the doubt about the variance.
        """
        sizes = np.sqrt(self.typical_errors(self.knots) ** 2 + variance)
        ranks = np.arange(1, QUANTILES + 1)
        scores = stdtrit(freedom, (1 + ranks / (QUANTILES + 1)) / 2)
        return replace(self, sizes=sizes, scores=scores, groups=ranks, middles=np.empty(0))

    def __call__(self, predicted: Floats, confidence: float) -> Floats:
        """A lower and an upper bound for each prediction."""
        radii = self._factors_at(predicted, confidence) * self._sizes_at(predicted)
        bounds = np.column_stack([predicted - radii, predicted + radii])
        is_within = (self.least <= predicted) & (predicted <= self.most)
        return np.where(is_within[:, None], bounds.clip(self.least, self.most), bounds)

    def _factors_at(self, amounts: Floats, confidence: float) -> Floats | float:
        """The conformal factor, raised where it would leave a fifth of the rows short.

        That happens where errors differ in shape, and not just in size, as next to a limit.
        """
        factor = conformal_radius(self.scores, self.groups, confidence)
        if not len(self.middles):
            return factor
        local = [np.quantile(own, confidence) for own in _fifths(self.scores)]
        return np.interp(amounts, self.middles, np.maximum(local, factor))

    def _sizes_at(self, amounts: Floats) -> Floats:
        """Beyond the knots, an error that grew towards that end keeps growing."""
        inside = amounts.clip(self.knots[0], self.knots[-1])
        trend = (self.sizes[-1] - self.sizes[0]) / (np.ptp(self.knots) or 1.0)
        return np.interp(inside, self.knots, self.sizes) + np.maximum(trend * (amounts - inside), 0)


def _fifths(values: Floats) -> list[Floats]:
    """Nine runs of a fifth of the values, each overlapping the next by half."""
    return [np.concatenate(pair) for pair in pairwise(np.array_split(values, 10))]


def _usual_errors(predicted: Floats, errors: Floats, groups: Indices) -> tuple[Floats, Floats]:
    """The mean of broken lines of several shapes, each weighted by its penalised likelihood.

    So the line stays level unless the errors show that it should not.
    """
    _, codes, members = np.unique(groups, return_inverse=True, return_counts=True)
    if not errors.any():
        return np.zeros(1), np.ones(1)
    weights, errors = 1 / members[codes], np.maximum(errors, LEAST_SIZE * errors.mean())
    counts = [count for count in KNOT_COUNTS if count <= max(1, len(members) // ROWS_PER_KNOT)]
    shapes = [np.unique(np.quantile(predicted, np.linspace(0, 1, count))) for count in counts]
    lines = [(own, _fit_line(own, predicted, errors, weights)) for own in shapes]
    fitted = np.array([np.interp(predicted, *line) for line in lines])
    ratios = errors / fitted
    # The quasi-likelihood allows for tails that are lighter or heavier than Laplace's.
    dispersion = max(np.average((ratios[-1] - 1) ** 2, weights=weights), LEAST_SIZE)
    likelihoods = -(np.log(fitted) + ratios) @ weights / dispersion
    shares = softmax(likelihoods - KNOT_PENALTY * np.array([len(own) for own in shapes]))
    knots = np.unique(np.concatenate(shapes))
    return knots, shares @ [np.interp(knots, *line) for line in lines]


def _fit_line(knots: Floats, predicted: Floats, errors: Floats, weights: Floats) -> Floats:
    """The most likely mean error at each knot, by multiplicative updates, which keep it positive.

    References
    ----------
    Févotte and Idier (2011). Algorithms for nonnegative matrix factorization with the
    β-divergence. Neural Computation 23.
    """
    basis = np.array([np.interp(predicted, knots, unit) for unit in np.eye(len(knots))])
    # One more row at each knot, with the error that is usual nearby, keeps a lucky row at an end
    # from pulling the line to zero.
    nearby = np.array(
        [errors[np.argsort(abs(predicted - k))[:ROWS_PER_KNOT]].mean() for k in knots]
    )
    basis, errors = np.hstack([basis, np.eye(len(knots))]), np.append(errors, nearby)
    weighted, sizes = basis * np.append(weights, np.ones(len(knots))), nearby
    for _ in range(ITERATIONS):
        fitted = sizes @ basis
        sizes = sizes * np.sqrt(weighted @ (errors / fitted / fitted) / (weighted @ (1 / fitted)))
    return sizes


def conformal_radius(residuals: Floats, groups: Indices, confidence: float) -> float:
    """The size that a new residual stays within, with at least this confidence.

    Each of the n groups has the weight 1 / (n + 1), shared among its residuals. The last share is
    that of the new group, whose residual is unknown and counts as infinite.

    References
    ----------
    Lee, Barber and Willett (2023). Distribution-free inference with hierarchical data.
    arXiv:2306.06342.
    """
    if not (isinstance(confidence, Real) and 0 < float(confidence) < 1):
        raise ValueError(f"confidence must be a share, such as 0.9, not {confidence!r}.")
    _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order = np.argsort(np.abs(residuals))
    covered = np.cumsum(1 / sizes[codes][order]) / (len(sizes) + 1)
    if (index := np.searchsorted(covered, confidence - 1e-9)) == len(order):
        needed = math.ceil(confidence / (1 - confidence) - 1e-9)
        raise ValueError(
            f"A confidence of {confidence:g} needs at least {needed} training rows or groups, and "
            f"the model had {len(sizes)}. Lower the confidence."
        )
    return float(abs(residuals[order[index]]))
