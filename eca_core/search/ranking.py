"""Scores of how much each feature tells of the label, quick enough to compute in every fold."""

from collections.abc import Callable

import numpy as np

from eca_core.numerics import Floats, Indices, squared_distances

RELIEF_ROWS = 1500
RELIEF_NEIGHBORS = 10
# Each round of Relief keeps this share of the features, until this few are left.
RELIEF_SHARE, RELIEF_FEWEST = 0.3, 20


def anova(X: Floats, y: Indices) -> Floats:
    """The share of each feature's variance that lies between the classes."""
    centred = X - X[0]
    centred -= centred.mean(axis=0)
    members = y == np.arange(y.max() + 1)[:, None]
    between = (1 / members.sum(axis=1)) @ (members @ centred) ** 2
    total = np.einsum("ij,ij->j", centred, centred)
    return np.divide(between, total, out=np.full(len(total), -1.0), where=total > 0)


def relief(X: Floats, y: Indices) -> Floats:
    """Higher for features that differ more to near rows of other classes than to the row's own.

    Unlike `anova`, this sees features that only matter together. Noise blurs who is near, so the
    worst features are dropped and the rest scored again.

    References
    ----------
    Kononenko (1994). Estimating attributes: analysis and extensions of RELIEF. ECML.

    Moore and White (2007). Tuning ReliefF for genome-wide genetic analysis. EvoBIO.
    """
    rows = np.linspace(0, len(X) - 1, min(len(X), RELIEF_ROWS)).astype(int)
    centred = X[rows] - X[0]
    spread = centred.std(axis=0)
    kept = np.flatnonzero(spread > 0)
    scaled = (centred / np.where(spread > 0, spread, 1)).astype(np.float32)
    ranks = np.zeros(X.shape[1])
    while len(kept):
        kept = kept[np.argsort(-_relief_weights(scaled[:, kept], y[rows]), kind="stable")]
        ranks[kept] = X.shape[1] - np.arange(len(kept))
        if len(kept) <= RELIEF_FEWEST:
            break
        kept = kept[: max(RELIEF_FEWEST, int(RELIEF_SHARE * len(kept)))]
    return ranks


def _relief_weights(X: Floats, y: Indices) -> Floats:
    distances = squared_distances(X)
    np.fill_diagonal(distances, np.inf)
    same = y == y[:, None]
    k = min(RELIEF_NEIGHBORS, len(X) - 1)
    weights = np.zeros(X.shape[1])
    for sign, allowed in ((-1, same), (1, ~same)):
        masked = np.where(allowed, distances, np.inf)
        nearest = np.argpartition(masked, k - 1, axis=1)[:, :k]
        found = np.isfinite(np.take_along_axis(masked, nearest, axis=1))
        shares = (found / max(found.sum(), 1)).astype(X.dtype)
        for neighbor, share in zip(nearest.T, shares.T, strict=True):
            weights += sign * (share @ np.abs(X - X[neighbor]))
    return weights


RANKINGS: dict[str, Callable[[Floats, Indices], Floats]] = {"anova": anova, "relief": relief}
