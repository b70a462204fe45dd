"""Fitting a mixture of factor analysers by expectation-maximisation, all analysers at once."""

import numpy as np

from eca_core.interfaces import Analyzers
from eca_core.numerics import Floats

# A lower bound on the noise, relative to the mean variance of a feature. Callers scale that to 1.
NOISE_FLOOR = 1e-5
# A fit has converged when a row's log-likelihood gains less than this for each feature.
TOLERANCE = 1e-3
# A lower bound on an analyser's log-odds for a row, so that no analyser is left without rows.
LEAST_LOG_ODDS = -50.0
K_MEANS_STEPS = 10
WARM_UP_STEPS = 3


def fit_analyzers(
    X: Floats, count: int, dimension: int, max_iter: int, rng: np.random.Generator
) -> tuple[Analyzers, list[float]]:
    """Fit `count` analysers to rows in principal coordinates, starting from k-means.

    Also returns the mean log-likelihood of a row after each iteration.
    """
    shares, _ = responsibilities(LEAST_LOG_ODDS * (1 - _k_means(X, count, rng)))
    factors = X[:, :dimension]
    uncertainty: Floats = NOISE_FLOOR * np.eye(dimension)
    # Fit each analyser's loadings to its own cluster before the responsibilities may change.
    for _ in range(WARM_UP_STEPS):
        _, factors, uncertainty = maximize(X, shares, factors, uncertainty)[0].infer(X)
    curve: list[float] = []
    for _ in range(max_iter):
        analyzers, _, _ = maximize(X, shares, factors, uncertainty)
        log_joint, factors, uncertainty = analyzers.infer(X)
        shares, likelihood = responsibilities(log_joint)
        curve.append(likelihood)
        if has_converged(curve, X.shape[1]):
            break
    return analyzers, curve


def maximize(
    X: Floats, shares: Floats, latents: Floats, uncertainty: Floats
) -> tuple[Analyzers, Floats, Floats]:
    """The M-step: for each analyser, a weighted regression of the rows on latent coordinates.

    The latent mean and covariance are fitted too, and folded into the analysers. That is the
    parameter-expanded EM of Liu, Rubin and Wu (1998), which needs far fewer iterations.

    Parameters
    ----------
    X : ndarray of shape (rows, features)
    shares : ndarray of shape (analyzers, rows)
        The responsibilities.
    latents : ndarray of shape (analyzers, rows, factors) or (rows, factors)
        The posterior means, for each analyser or for all alike.
    uncertainty : ndarray of shape (analyzers, factors, factors) or (factors, factors)
        The posterior covariance, averaged over each analyser's rows.

    Returns
    -------
    analyzers, maps, offsets
        The factors z of analyser k stand for the latent coordinates ``offsets[k] + z @ maps[k]``.
    """
    weights = shares.mean(axis=1)
    within = shares / shares.sum(axis=1, keepdims=True)
    means, offsets = within @ X, within[:, None] @ latents
    centred = latents - offsets
    weighted = (within[..., None] * centred).mT
    roots = np.linalg.cholesky(weighted @ centred + uncertainty)
    loadings = np.linalg.inv(roots) @ (weighted @ X)
    explained = weights @ (np.vecdot(means, means) + np.vecdot(loadings, loadings).sum(axis=1))
    noise = float(np.vdot(X, X) / len(X) - explained) / X.shape[1]
    return Analyzers(weights, means, loadings, max(noise, NOISE_FLOOR)), roots.mT, offsets[:, 0]


def responsibilities(log_joint: Floats) -> tuple[Floats, float]:
    """Each analyser's posterior probability for each row, and the rows' mean log-likelihood."""
    peaks = log_joint.max(axis=0)
    odds = np.exp(np.maximum(log_joint - peaks, LEAST_LOG_ODDS))
    totals = odds.sum(axis=0)
    return odds / totals, float((peaks + np.log(totals)).mean())


def has_converged(curve: list[float], features: int) -> bool:
    """Whether the last iteration raised the log-likelihood by less than the tolerance."""
    return len(curve) > 1 and curve[-1] - curve[-2] < TOLERANCE * features


def _k_means(X: Floats, count: int, rng: np.random.Generator) -> Floats:
    """One row of zeros and ones for each cluster, after k-means++ and a few of Lloyd's steps."""
    norms = np.vecdot(X, X)
    centres = np.empty((count, X.shape[1]))
    gaps = np.full(len(X), 4 * norms.max())
    for index, draw in enumerate(rng.random(count)):
        ladder = gaps.cumsum()
        centre = centres[index] = X[ladder.searchsorted(draw * ladder[-1])]
        gaps = np.minimum(gaps, np.abs(norms - 2 * X @ centre + centre @ centre))
    for _ in range(K_MEANS_STEPS):
        members = np.eye(count)[(np.vecdot(centres, centres) - 2 * X @ centres.T).argmin(axis=1)].T
        centres = members @ X / np.maximum(members.sum(axis=1, keepdims=True), 1)
    return members
