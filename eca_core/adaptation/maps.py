"""The maps that make a new instrument's rows look like the old one's.

Each takes matrices with the same columns, in which NaN is missing.
"""

from dataclasses import replace

import numpy as np

from eca_core.model.transfer import AffineMap
from eca_core.numerics import Floats, Indices

HALF_WINDOW = 5
# The ridges that a window's regression tries, as shares of the window's sum of squares.
RIDGES = np.geomspace(1e-8, 1e2, 11)
# Noise in the weights harms a model more than it does the rows, so a larger ridge is preferred.
NEARLY = 2.0
MOST_DIRECTIONS = 40


def centered(rows: Floats) -> tuple[Floats, Floats]:
    """Each column's mean, and the rows less that. What is unknown is zero in both."""
    known = ~np.isnan(rows)
    mean = np.where(known, rows, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    return mean, np.where(known, rows - mean, 0)


def piecewise(old: Floats, new: Floats, half_window: int = HALF_WINDOW) -> AffineMap:
    """Piecewise direct standardisation: each old column, from a window of the new ones.

    Each window's regression has an intercept, and a ridge that draws it to the identity. One
    ridge serves all windows: the largest that predicts each pair, left out, nearly as well as any.

    References
    ----------
    Wang, Veltkamp and Kowalski (1991). Multivariate instrument standardization. Analytical
    Chemistry 63(23).

    Wang, Dean and Kowalski (1995). Additive background correction in multivariate instrument
    standardization. Analytical Chemistry 67(14).
    """
    (center, deviations), (shift, differences) = centered(new), centered(old - new)
    count, width = new.shape
    offsets = np.arange(-half_window, half_window + 1)
    neighbors = (np.arange(width) + offsets[:, None]).clip(0, width - 1)
    windows, wanted = deviations[:, neighbors].transpose(2, 0, 1), differences.T[..., None]
    variances, axes = np.linalg.eigh(windows.mT @ windows)
    scores, sizes = windows @ axes, variances.sum(axis=1, keepdims=True)
    products, units = scores.mT @ wanted, np.sum(wanted**2, axis=1, keepdims=True) + 1e-300

    def inverse(ridge: float) -> Floats:
        return 1 / (variances + np.where(sizes > 0, ridge * sizes, np.inf))[..., None]

    def left_out_error(ridge: float) -> float:
        leverages = scores**2 @ inverse(ridge) + 1 / count
        errors = (wanted - scores @ (inverse(ridge) * products)) / np.maximum(1 - leverages, 1e-12)
        return float(np.sum(errors**2 / units))

    errors = np.array([*map(left_out_error, RIDGES)])
    weights = (axes @ (inverse(RIDGES[errors <= NEARLY * errors.min()].max()) * products))[..., 0]
    return replace(AffineMap.shifting(center, shift), neighbors=neighbors, weights=weights.T)


def orthogonal_removal(differences: Floats, rank: int) -> AffineMap:
    """External parameter orthogonalisation: the projection away from the leading differences.

    The model must be fitted anew on the projected rows.

    References
    ----------
    Roger, Chauchard and Bellon-Maurel (2003). EPO-PLS: external parameter orthogonalisation of
    PLS. Chemometrics and Intelligent Laboratory Systems 66(2).

    Andrew and Fearn (2004). Transfer by orthogonal projection: making near-infrared calibrations
    robust to between-instrument variation. Chemometrics and Intelligent Laboratory Systems 72(1).
    """
    axes, zeros = _leading(np.nan_to_num(differences), rank)[1], np.zeros(differences.shape[1])
    return replace(AffineMap.shifting(zeros, zeros), readers=axes, directions=-axes)


def oblique_removal(
    old: Floats, new: Floats, mean: Floats, patterns: Floats, noise: Floats | float
) -> AffineMap:
    """Takes from a row the difference between the instruments that it is expected to hold.

    Old rows vary around their `mean` by the `patterns`, which are in units of the `noise`, and
    differences vary as those of the pairs do. Unlike the orthogonal projection, this spares what
    old rows themselves vary by, so the model needs no refit. It is the Wiener filter.
    """
    shift, differences = centered(old - new)
    sizes, axes = _leading(differences / noise / np.sqrt(len(new) - 1), MOST_DIRECTIONS)
    factors = np.vstack([own := sizes[:, None] * axes, patterns])
    readers = np.linalg.solve(factors @ factors.T + np.eye(len(factors)), factors)[: len(own)]
    moved = AffineMap.shifting(mean - shift, shift)
    return replace(moved, readers=readers / noise, directions=-own * noise)


def matching(new: Floats, mean: Floats, spread: Floats, doubt: float) -> AffineMap:
    """Gives each column the old `mean` and `spread`, less what chance explains of the change.

    `doubt` is the variance of the difference between the two means, over that of one row.
    """
    center, deviations = centered(new)
    own = deviations.std(axis=0, ddof=1)
    varies = (own > 0) & (spread > 0)
    own, spread = np.where(varies, own, 1), np.where(varies, spread, 1)
    factors = np.exp(_shrunken(np.log(spread / own), doubt))
    shift = spread * _shrunken(varies * (mean - center) / spread, doubt)
    return _scaling(center, shift, factors)


def matching_counts(new: Floats, mean: Floats, spread: Floats, doubt: float) -> AffineMap:
    """As `matching`, but by a factor alone, so that no count is negative and a zero stays one."""
    center = centered(new)[0]
    occurs = (center > 0) & (mean > 0)
    center, mean = np.where(occurs, center, 1), np.where(occurs, mean, 1)
    factors = np.exp(_shrunken(np.log(mean / center), doubt * (occurs * spread / mean) ** 2))
    return _scaling(np.zeros(len(mean)), np.zeros(len(mean)), factors)


def among(mapping: AffineMap, columns: Indices, width: int) -> AffineMap:
    """The map of some `columns`, for a matrix whose other columns stay as they are."""

    def placed(values: np.ndarray) -> np.ndarray:
        wide = np.zeros((*values.shape[:-1], width), values.dtype)
        wide[..., columns] = values
        return wide

    arrays = vars(mapping) | {"neighbors": columns[mapping.neighbors]}
    return AffineMap(**{name: placed(values) for name, values in arrays.items()})


def _scaling(center: Floats, shift: Floats, factors: Floats) -> AffineMap:
    itself = np.arange(len(center))[None]
    return replace(AffineMap.shifting(center, shift), neighbors=itself, weights=factors[None] - 1)


def _shrunken(changes: Floats, variances: Floats | float) -> Floats:
    """The posterior means, under a normal prior whose variance the changes themselves show."""
    prior = np.mean(changes**2 - variances)
    return changes * prior / (prior + variances) if prior > 0 else np.zeros_like(changes)


def _leading(matrix: Floats, rank: int) -> tuple[Floats, Floats]:
    """At most so many singular values that are more than rounding, and their right vectors."""
    _, sizes, axes = np.linalg.svd(matrix, full_matrices=False)
    kept = np.flatnonzero(sizes > 1e-10 * sizes[0])[:rank]
    return sizes[kept], axes[kept]
