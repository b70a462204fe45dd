"""Moves the mean training signal to a row's baseline, so that its bands can be compared."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eca_core.model.profile import Profile
from eca_core.numerics import Floats, Indices

# A line through fewer points would take up much of a peak.
FEWEST_POINTS = 32
# A mean signal is a few peaks if this share of its points holds half of its variance.
PEAK_SHARE = 0.1
REWEIGHTINGS = 8


@dataclass(frozen=True)
class Baseline:
    """Fits the mean signal to each row by an offset, a slope and a factor.

    Without this, a band of a shifted spectrum would be set into the mean spectrum with a step at
    each end. The bands would get large contributions that only cancel each other.

    `columns` are the signal's positions in `mean`, and `basis` is orthonormal.
    """

    mean: Floats
    columns: Indices
    basis: Floats

    @classmethod
    def of(cls, profile: Profile) -> Self | None:
        """None unless the model reads all of a long signal."""
        points, is_read = len(profile.block), np.isin(profile.block, profile.columns).all()
        if profile.kind != "ordered" or points < FEWEST_POINTS or not is_read:
            return None
        columns = np.searchsorted(profile.columns, profile.block)
        basis = np.linalg.qr(np.vander(np.linspace(-1, 1, points), 2))[0]
        signal = profile.reference[columns]
        shape = signal - basis @ (basis.T @ signal)
        squares = np.sort(shape**2)
        is_broad = squares[-int(PEAK_SHARE * points) :].sum() < squares.sum() / 2
        # The factor of a few peaks would take up their heights, which are what is to be explained.
        if is_broad and squares.sum() > 1e-12 * (signal @ signal):
            basis = np.column_stack([basis, shape / np.linalg.norm(shape)])
        return cls(profile.reference, columns, basis)

    def __call__(self, rows: Floats) -> Floats:
        """The reference of each row."""
        own, mean = rows[:, self.columns], self.mean[self.columns]
        own = np.where(np.isnan(own), mean, own)
        fitted = mean + self._fitted(own - mean)
        references = np.tile(self.mean, (len(rows), 1))
        # A model of intensities may refuse a negative one.
        lowest = np.minimum(own.min(axis=1, keepdims=True), mean.min())
        references[:, self.columns] = np.where(lowest >= 0, np.maximum(fitted, 0), fitted)
        return references

    def _fitted(self, changes: Floats) -> Floats:
        """By least absolute deviations, as least squares would take up a part of each peak."""
        basis = self.basis
        fitted, products = changes @ basis @ basis.T, basis[:, :, None] * basis[:, None, :]
        for _ in range(REWEIGHTINGS):
            errors = np.abs(changes - fitted)
            least = np.maximum(1e-3 * errors.mean(axis=1, keepdims=True), np.finfo(float).tiny)
            weights = least / np.maximum(errors, least)
            sums = (weights * changes) @ basis
            solved = np.linalg.solve(np.tensordot(weights, products, 1), sums[:, :, None])
            fitted = solved[:, :, 0] @ basis.T
        return fitted
