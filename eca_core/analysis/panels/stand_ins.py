"""Features that tell the same of the target as a chosen one."""

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from eca_core.numerics import Floats

LEVEL, LEAST_CORRELATION, MOST_STAND_INS = 0.05, 0.5, 5


class StandIns:
    """Finds a feature's stand-ins among the numeric `features` of the training rows.

    A stand-in is correlated with the feature and related to the target, and given it, the feature
    adds nothing significant. The tests are F tests of linear models in which the feature is the
    response, and the target's `design` (class indicators or amounts) explains it.

    References
    ----------
    Lagani, Athineou, Farcomeni, Tsagris and Tsamardinos (2017). Feature selection with the R
    package MXM: discovering statistically equivalent feature subsets. Journal of Statistical
    Software 80(7).
    """

    def __init__(self, features: pd.DataFrame, design: Floats) -> None:
        self._names = features.columns
        self._scaled = _unit_columns(features.to_numpy(float))
        axes, lengths, _ = np.linalg.svd(design - design.mean(axis=0), full_matrices=False)
        self._explained = axes[:, lengths > 1e-9 * lengths[0]].T @ self._scaled
        self._related = self._p_values(np.sum(self._explained**2, axis=0), given=0) < LEVEL

    def of(self, panel: list[str]) -> list[tuple[str, str, float, float]]:
        """Each feature with each stand-in, their correlation and the p-value, closest first."""
        inside, found = self._names.isin(panel), []
        for own in np.flatnonzero(inside).tolist():
            correlations = self._scaled[:, own] @ self._scaled
            close = (np.abs(correlations) >= LEAST_CORRELATION) & self._related & ~inside
            others = np.flatnonzero(close)
            p_values = self._adds_nothing(own, others, correlations[others])
            kept = np.argsort(-np.abs(correlations[others]), kind="stable")
            found += [
                (self._names[own], self._names[others[i]], correlations[others[i]], p_values[i])
                for i in kept[p_values[kept] > LEVEL][:MOST_STAND_INS]
            ]
        return found

    def _adds_nothing(self, own: int, others: np.ndarray, correlations: Floats) -> Floats:
        mine, theirs = self._explained[:, own], self._explained[:, others]
        within = correlations - mine @ theirs
        spread = np.maximum(1 - np.sum(theirs**2, axis=0), 1e-12)
        left_by_both, left_by_other = 1 - mine @ mine - within**2 / spread, 1 - correlations**2
        # An exact copy leaves nothing to explain.
        share = (left_by_other - left_by_both) / np.maximum(left_by_other, 1e-6)
        return self._p_values(share, given=1)

    def _p_values(self, share: Floats, given: int) -> Floats:
        """For the target explaining this share of what `given` other features leave."""
        terms, share = len(self._explained), np.clip(share, 0, 1 - 1e-12)
        freedom = len(self._scaled) - terms - given - 1
        return fdtrc(terms, freedom, share / (1 - share) * freedom / terms)


def _unit_columns(matrix: Floats) -> Floats:
    """Centred and of length one, with missing cells at the mean."""
    known = ~np.isnan(matrix)
    centred = np.where(known, matrix - np.nansum(matrix, axis=0) / known.sum(axis=0).clip(1), 0)
    lengths = np.linalg.norm(centred, axis=0)
    return centred / np.where(lengths > 0, lengths, 1)
