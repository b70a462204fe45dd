"""The kernel of a Gaussian process, with length scales that maximise the marginal likelihood."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg.lapack import dpotri

from eca_core.interfaces import Cost, KernelExpansion, Shape, Weighted
from eca_core.numerics import BLOCK_CELLS, Floats, in_blocks, squared_distances
from eca_plugins._fitting.geometry import standardized
from eca_plugins._fitting.lbfgs import minimize_loss
from eca_plugins.preprocessors.values import Quantile

# From the rows' covariance and their targets: the negative log evidence, shifted to be positive,
# and twice its slope by each covariance.
Likelihood = Callable[[Floats, np.ndarray], tuple[float, Floats]]

# The evidence is summed over at most this many groups of at most this many rows.
GROUPS, GROUP_ROWS = 4, 250
# The amounts have a variance of 1. This much of it is always noise, so every matrix has an inverse.
LEAST_NOISE = 1e-3
# The logarithms of the scales, the variances and the noise start here, and stay within reach of it.
FIRST_SCALE, FIRST_VARIANCE, FIRST_NOISE, REACH = -0.5, -0.7, -2.0, 7.0
TOLERANCE = 1e-4
# The kernel is as good as zero beyond this distance, and subnormal numbers are slow.
FAR = 60.0


@dataclass(frozen=True, eq=False)
class MaternSum:
    """The sum of a smooth Matérn kernel (of order 3/2) and a rough one (of order 1/2).

    Parameters
    ----------
    scales : ndarray of shape (2, features)
        For each of the two, what the features are multiplied by before a distance r is taken.
    variances : ndarray of shape (2,)
        The factors of ``(1 + r) * exp(-r)`` and of ``exp(-r)``.
    """

    scales: Floats
    variances: Floats

    def __call__(self, X: Floats, reference: Floats) -> Floats:
        smooth, rough = (_distances(X * scale, reference * scale) for scale in self.scales)
        values = self.variances[0] * (1 + smooth) * np.exp(-smooth)
        values += self.variances[1] * np.exp(-rough)
        return values


class BaseGaussianProcess(Weighted):
    """A process on the features and their ranks, whose likelihood the subclass gives."""

    family = "kernel"
    structures = ("table",)

    penalty: float
    n_steps: int
    model_: KernelExpansion

    def _cost(self, shape: Shape, solves: float) -> Cost:
        """The cost, if a likelihood takes so many times as long as the Gaussian one."""
        rows, columns = shape.rows, 2 * shape.features
        groups, size = grouping(rows)
        group = 2e-4 + size**2 * (5e-8 + 2e-10 * columns) + 2e-8 * size * columns
        evidence = 1.2 * (self.n_steps + 1) * groups * (group + 5e-11 * solves * size**3)
        matrix = rows**2 * (3e-8 + 1e-10 * columns) + 6e-8 * rows * columns
        memory = 16 * rows**2 + 48 * min(rows**2, BLOCK_CELLS) + (64 * rows + 400) * columns
        return Cost(1e-3 + evidence + matrix + 1e-11 * solves * rows**3, memory)

    def _prior(
        self, X: Floats, targets: np.ndarray, likelihood: Likelihood
    ) -> tuple[Floats, MaternSum, Floats]:
        """The rows as the kernel takes them, the most probable kernel, and its matrix on them."""
        self.ranks_ = Quantile(distribution="uniform").fit(X)
        rows, self.center_, self.spread_ = standardized(self._with_ranks(X))
        kernel, self.noise_ = most_probable(rows, targets, self.penalty, self.n_steps, likelihood)
        return rows, kernel, in_blocks(partial(kernel, reference=rows), rows, len(rows))

    def _posterior(self, X: Floats) -> Floats:
        rows = (self._with_ranks(X) - self.center_) / self.spread_
        return in_blocks(self.model_, rows, len(self.model_.rows))

    def _with_ranks(self, X: Floats) -> Floats:
        return np.concatenate([X, self.ranks_.transform(X)], axis=1)


def gaussian_likelihood(covariance: Floats, amounts: Floats) -> tuple[float, Floats]:
    """Equations 5.8 and 5.9 of Rasmussen and Williams (2006)."""
    factor = np.linalg.cholesky(covariance)
    inverse = inverse_of(factor)
    duals = inverse @ amounts
    loss = duals @ amounts / 2 + np.log(factor.diagonal() / LEAST_NOISE**0.5).sum()
    return loss, inverse - np.outer(duals, duals)


def inverse_of(factor: Floats) -> Floats:
    """The inverse of the matrix that has this lower Cholesky factor."""
    triangle = dpotri(factor, lower=True)[0]
    inverse = triangle + triangle.T
    inverse.flat[:: len(factor) + 1] /= 2
    return inverse


def most_probable(
    rows: Floats, targets: np.ndarray, penalty: float, steps: int, likelihood: Likelihood
) -> tuple[MaternSum, float]:
    """The kernel and the noise after so many steps towards the mode of their posterior.

    The columns of `rows` are standardised, as are `targets` that are amounts.
    """
    count, size = grouping(len(rows))
    # Rows are dealt out in the order of their targets, so each group spans the whole range.
    dealt = np.argsort(targets, kind="stable")
    dealt = dealt[np.linspace(0, len(rows) - 1, min(len(rows), count * size)).astype(int)]
    groups = [(rows[dealt[first::count]], targets[dealt[first::count]]) for first in range(count)]
    loss = partial(negative_log_posterior, groups=groups, penalty=penalty, likelihood=likelihood)
    found = minimize_loss(loss, np.zeros(2 * rows.shape[1] + 3), TOLERANCE, steps)
    kernel, noise = hyperparameters(found)
    # A column that was constant tells nothing, whatever a new row holds there.
    return MaternSum(kernel.scales * rows.any(axis=0), kernel.variances), noise


def hyperparameters(point: Floats) -> tuple[MaternSum, float]:
    """The kernel and the noise at a point of the search, which starts at zero and has no bounds."""
    logs = REACH * np.tanh(point / REACH)
    scales = np.exp(FIRST_SCALE + logs[:-3].reshape(2, -1))
    kernel = MaternSum(scales / math.sqrt(scales.shape[1]), np.exp(FIRST_VARIANCE + logs[-3:-1]))
    return kernel, LEAST_NOISE + math.exp(FIRST_NOISE + logs[-1])


def negative_log_posterior(
    point: Floats,
    groups: list[tuple[Floats, Floats]],
    penalty: float,
    likelihood: Likelihood = gaussian_likelihood,
) -> tuple[float, Floats]:
    """The loss of independent groups of rows and targets, and its gradient.

    A Gaussian prior of precision `penalty` draws each kernel's log scales to their mean.
    """
    kernel, noise = hyperparameters(point)
    spread = np.log(kernel.scales)
    spread -= spread.mean(axis=1, keepdims=True)
    loss, gradient = penalty * np.vdot(spread, spread) / 2, np.append(penalty * spread, [0, 0, 0])
    for rows, targets in groups:
        own, slopes = _negative_evidence(kernel, noise, rows, targets, likelihood)
        loss, gradient = loss + own, gradient + slopes
    return float(loss), gradient * (1 - np.tanh(point / REACH) ** 2)


def _negative_evidence(
    kernel: MaternSum, noise: float, rows: Floats, targets: np.ndarray, likelihood: Likelihood
) -> tuple[float, Floats]:
    """The loss of one group, and its gradient by the logarithms of the hyperparameters."""
    scaled = [rows * scale for scale in kernel.scales]
    distances = np.array([_distances(own, own) for own in scaled])
    decays = np.exp(-distances)
    decays *= kernel.variances[:, None, None]
    parts = decays[0] * (1 + distances[0]), decays[1]
    covariance = parts[0] + parts[1]
    covariance.flat[:: len(rows) + 1] += noise
    loss, excess = likelihood(covariance, targets)
    # How fast each kernel falls, over the distance. Equal rows stay equal at any scale.
    falls = decays[0], decays[1] / np.where(distances[1] > 0, distances[1], np.inf)
    by_scale = []
    for own, fall in zip(scaled, falls, strict=True):
        pull = excess * fall
        by_scale.append(np.einsum("ij,ij->j", pull @ own - pull.sum(axis=1)[:, None] * own, own))
    by_variance = [np.vdot(excess, part) / 2 for part in parts]
    by_noise = (noise - LEAST_NOISE) * excess.trace() / 2
    return loss, np.concatenate([*by_scale, by_variance, [by_noise]])


def _distances(X: Floats, reference: Floats) -> Floats:
    return np.sqrt(np.minimum(squared_distances(X, reference), FAR**2))


def grouping(rows: int) -> tuple[int, int]:
    """The number of groups, and the rows in the largest."""
    count = min(math.ceil(rows / GROUP_ROWS), GROUPS)
    return count, min(math.ceil(rows / count), GROUP_ROWS)
