"""Scores of how much each feature tells of the label, quick enough to compute in every fold.

Labels are class indices from 0 or, as floats, amounts.
"""

from collections.abc import Callable

import numpy as np

from eca_core.numerics import Floats

RELIEF_ROWS = 1500
RELIEF_NEIGHBORS = 10
RELIEF_BLOCK = 128
# Each round of Relief keeps this share of the features, until this few are left.
RELIEF_SHARE, RELIEF_FEWEST = 0.3, 20
STEPWISE_STEPS = 128
# Added to each variance, as a share of that within classes, so that wide data has a full rank.
STEPWISE_RIDGE = 0.05
# Stagewise selection fits this share of the residual in a step, and looks at the best by ANOVA.
STAGEWISE_RATE, STAGEWISE_FEATURES = 0.1, 1000


def anova(X: Floats, y: np.ndarray) -> Floats:
    """The share of each feature's variance that lies between the classes, or on a line in y."""
    centred = X - X[0]
    centred -= centred.mean(axis=0)
    between = np.sum((label_basis(y) @ centred) ** 2, axis=0)
    total = np.einsum("ij,ij->j", centred, centred)
    return np.divide(between, total, out=np.full(len(total), -1.0), where=total > 0)


def stepwise(X: Floats, y: np.ndarray) -> Floats:
    """Higher for features that forward selection on Wilks' lambda takes earlier.

    Each step takes the feature that adds most to those before it, so copies are passed over.
    After `STEPWISE_STEPS`, or as many steps as rows, the rest follow by what each would add.

    References
    ----------
    Jennrich (1977). Stepwise discriminant analysis. Statistical Methods for Digital Computers 3.
    """
    total = X - X[0]
    total -= total.mean(axis=0)
    spread = total.std(axis=0)
    total /= np.where(spread > 0, spread, 1) * np.sqrt(len(X))
    basis = label_basis(y)
    parts = np.array([total, total - basis.T @ (basis @ total)])
    # Both scatter matrices are factored one pivot at a time; `left` is what is unexplained.
    left = np.einsum("sij,sij->sj", parts, parts)
    left += STEPWISE_RIDGE * left[1] + 1e-9
    steps = min(STEPWISE_STEPS, len(X), int(np.count_nonzero(spread)))
    # A factor is a combination of the rows, so one pass over the table gives both of a step.
    mixes, order = np.zeros((2, steps, len(X))), np.empty(steps, dtype=int)
    open_ = spread > 0
    for step in range(steps):
        order[step] = pivot = np.argmax(open_ * left[0] / left[1])
        open_[pivot] = False
        column, earlier = parts[:, :, pivot, None], mixes[:, :step]
        rest = column - earlier.mT @ (earlier @ column)
        mixes[:, step] = rest[..., 0] / np.sqrt(left[:, pivot, None])
        left = np.maximum(left - open_ * (mixes[:, step] @ total) ** 2, 1e-12)
    merit = np.where(open_, 1 - left[1] / left[0], -1)
    merit[order] = 1 + np.arange(steps, 0, -1)
    return merit


def stagewise(X: Floats, y: np.ndarray) -> Floats:
    """Higher for features that forward stagewise regression takes earlier, each only once.

    A step removes a small share of what its feature explains. So a copy falls back a little, but
    the choice is far steadier than that of `stepwise` when rows are few.

    References
    ----------
    Hastie, Taylor, Tibshirani and Walther (2007). Forward stagewise regression and the monotone
    lasso. Electronic Journal of Statistics 1.
    """
    merit = anova(X, y)
    best = np.argsort(-merit, kind="stable")[: min(STAGEWISE_FEATURES, np.sum(merit >= 0))]
    scaled = X[:, best] - X[0, best]
    scaled -= scaled.mean(axis=0)
    scaled /= np.linalg.norm(scaled, axis=0)
    correlations = label_basis(y) @ scaled
    for step in range(min(STEPWISE_STEPS, len(best))):
        pivot = np.argmax(np.where(merit[best] > 2, -1, np.sum(correlations**2, axis=0)))
        merit[best[pivot]] = 2 + STEPWISE_STEPS - step
        correlations -= STAGEWISE_RATE * np.outer(correlations[:, pivot], scaled[:, pivot] @ scaled)
    return merit


def relief(X: Floats, y: np.ndarray) -> Floats:
    """Higher for features that differ more to near rows of other classes than to the row's own.

    Unlike `anova`, this sees features that only matter together. Noise blurs who is near, so the
    worst features are dropped and the rest scored again. Amounts are cut into three classes.

    References
    ----------
    Kononenko (1994). Estimating attributes: analysis and extensions of RELIEF. ECML.

    Moore and White (2007). Tuning ReliefF for genome-wide genetic analysis. EvoBIO.
    """
    y = np.searchsorted(np.quantile(y, [1 / 3, 2 / 3]), y) if y.dtype.kind == "f" else y
    rows = np.linspace(0, len(X) - 1, min(len(X), RELIEF_ROWS)).astype(int)
    centred = X[rows] - X[0]
    centred -= centred.mean(axis=0)
    spread = centred.std(axis=0)
    kept = np.flatnonzero(spread > 0)
    scaled = (centred / np.where(spread > 0, spread, 1)).astype(np.float32)
    ranks = np.zeros(X.shape[1])
    while len(kept):
        kept = kept[np.argsort(-_relief_weights(scaled.take(kept, axis=1), y[rows]), kind="stable")]
        ranks[kept] = X.shape[1] - np.arange(len(kept))
        if len(kept) <= RELIEF_FEWEST:
            break
        kept = kept[: max(RELIEF_FEWEST, int(RELIEF_SHARE * len(kept)))]
    return ranks


def label_basis(y: np.ndarray) -> Floats:
    """Orthonormal rows that span the class indicators, or the centred amounts."""
    if y.dtype.kind == "f":
        return (y - y.mean())[None] / (y.std() * np.sqrt(len(y)) or 1.0)
    return (y == np.arange(y.max() + 1)[:, None]) / np.sqrt(np.bincount(y))[:, None]


def _relief_weights(X: Floats, y: np.ndarray) -> Floats:
    k, norms = min(RELIEF_NEIGHBORS, len(X) - 1), np.einsum("ij,ij->i", X, X)
    # The summed differences to near rows of the same class and of others, and their numbers.
    sums, counts = np.zeros((2, X.shape[1])), np.zeros(2)
    for block in np.array_split(np.arange(len(X)), 1 + len(X) // RELIEF_BLOCK):
        rows, same = X[block], y[block, None] == y
        distances = norms - 2 * rows @ X.T
        distances[np.arange(len(block)), block] = np.inf
        for side, allowed in enumerate((same, ~same)):
            masked = np.where(allowed, distances, np.inf)
            nearest = np.argpartition(masked, k - 1, axis=1)[:, :k]
            found = np.isfinite(np.take_along_axis(masked, nearest, axis=1)).astype(X.dtype)
            counts[side] += found.sum()
            for neighbor, counted in zip(nearest.T, found.T, strict=True):
                differences = X[neighbor]
                differences -= rows
                sums[side] += counted @ np.abs(differences, out=differences)
    own, others = sums / np.maximum(counts, 1)[:, None]
    return others - own


RANKINGS: dict[str, Callable[[Floats, np.ndarray], Floats]] = {
    "anova": anova,
    "stepwise": stepwise,
    "stagewise": stagewise,
    "relief": relief,
}
