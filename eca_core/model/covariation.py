"""How the columns of a signal vary together, so that `explain` makes only likely signals."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eca_core.model.features import FEWEST_AVERAGED, evenly
from eca_core.model.novelty import Novelty
from eca_core.model.profile import Profile
from eca_core.numerics import Floats, Indices, largest_eigenpairs

# These bound the time and the stored state. Each pair limits what a long signal is left with.
SAMPLED_CELLS, SAMPLED_ROWS = 2**21, (60, 400)
STORED_CELLS, PATTERNS = 2**19, (4, 40)
# A smaller share of the largest variance would be lost in the patterns' single precision.
LEAST_NOISE = 1e-10


@dataclass(frozen=True, eq=False)
class Covariation:
    """The covariance of a signal, as a few patterns and white noise. It holds no training row.

    Parameters
    ----------
    patterns : ndarray of shape (patterns, columns)
        The principal axes of the signal's columns that the model reads, in the signal's order. Each
        has the length of its standard deviation, in units of the `noise`.
    noise : float
        The standard deviation in any other direction.

    References
    ----------
    Tipping and Bishop (1999). Probabilistic principal component analysis. Journal of the Royal
    Statistical Society B 61(3).
    """

    patterns: np.ndarray
    noise: float

    @classmethod
    def learn(cls, matrix: Floats, profile: Profile, groups: Indices | None = None) -> Self | None:
        """From the rows of a typed matrix; None unless the model reads some of a signal."""
        columns = signal_columns(profile)
        if len(columns) < 2:
            return None
        count = np.clip(SAMPLED_CELLS // len(columns), *SAMPLED_ROWS)
        rows = evenly(np.arange(len(matrix)), count)
        cells = matrix[np.ix_(rows, profile.columns[columns])]
        changes = bridged(cells - profile.reference[columns]) / len(rows) ** 0.5
        # As many patterns as specimens would span each of them.
        specimens = len(rows) if groups is None else len(np.unique(groups[rows]))
        most = np.clip(STORED_CELLS // len(columns), *PATTERNS)
        rank = int(min(most, specimens // FEWEST_AVERAGED, len(columns) - 1))
        is_wide = len(columns) > len(rows)
        scatter = changes @ changes.T if is_wide else changes.T @ changes
        variances, vectors = largest_eigenpairs(scatter, rank + 1)
        noise = float(max(variances[-1], LEAST_NOISE * variances[0])) or 1.0
        variances, axes = variances[variances > noise], vectors.T[variances > noise]
        if is_wide:
            axes = axes @ changes / np.sqrt(variances)[:, None]
        return cls((axes * np.sqrt(variances / noise - 1)[:, None]).astype(np.float32), noise**0.5)

    @classmethod
    def recall(cls, novelty: Novelty, profile: Profile) -> Self | None:
        """For a model that was stored without one, from what its `novelty` knows of a signal."""
        aspects, shapes, summary = novelty.aspects, novelty.distances[0], novelty.distances[-1]
        if aspects.kind != "ordered" or not aspects.block:
            return None
        within = shapes.axes.T * np.sqrt((1 - shapes.shrinkage[:, None]) ** -2 - 1)
        noises = 1 / np.where(shapes.factors > 0, shapes.factors, np.inf)
        _, level, scale = 1 / (summary.factors * summary.across**0.5)
        patterns = [
            *np.vstack([within, shapes.means / len(shapes.means) ** 0.5]) * noises,
            np.full(aspects.block, level),
            scale * shapes.center,
        ]
        # Of a long signal, only some columns were kept.
        places, noise = np.arange(len(signal_columns(profile))), float(np.median(noises)) or 1.0
        known = evenly(places, aspects.block)
        spanned = np.array([np.interp(places, known, pattern) for pattern in patterns])
        return cls(spanned / noise, noise * aspects.unit)


def signal_columns(profile: Profile) -> Indices:
    """Where the columns of a signal lie among the features that are read, in the signal's order."""
    block = profile.block[: None if profile.kind == "ordered" else 0]
    return np.searchsorted(profile.columns, block[np.isin(block, profile.columns)])


def bridged(changes: Floats) -> Floats:
    """Signals less their mean, with a straight line across each gap."""
    filled, places = np.nan_to_num(changes), np.arange(changes.shape[1])
    known = ~np.isnan(changes)
    for row in np.flatnonzero(known.any(axis=1) & ~known.all(axis=1)):
        filled[row] = np.interp(places, places[known[row]], changes[row, known[row]])
    return filled
