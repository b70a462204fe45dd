"""Splits a signal into uncorrelated parts: its baseline, and one part for each band."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from eca_core.model.covariation import Covariation, bridged, signal_columns
from eca_core.model.profile import Profile
from eca_core.numerics import Floats, Indices

# A line through fewer points would take up much of a peak.
FEWEST_POINTS = 32
# A mean signal is a few peaks if this share of its points holds half of its variance.
PEAK_SHARE = 0.1
# So many random signals measure a model's response to noise, and so many try each band.
PROBES, BAND_PROBES = 64, 8

Output = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Signal:
    """Takes a band away from a row so that what remains could still be a measurement.

    Neighbouring columns move together, and a model relies on that: it subtracts one from another to
    remove what interferes. Setting one band to its mean would break this, and give the bands large
    contributions that only cancel each other. So the row is whitened by the symmetric root of the
    covariance, which keeps each coordinate as near to its column as uncorrelated ones can be. A
    band's coordinates are set to zero there, and the whitening is undone.

    Parameters
    ----------
    mean : ndarray
        Of all features that are read.
    columns : ndarray of int
        The signal's positions in `mean`.
    axes, lengths : ndarray
        Orthonormal rows, and the standard deviation along each in units of the `noise`.
    noise : float
        The standard deviation in any other direction.
    baseline : ndarray of shape (shapes, columns)
        Orthonormal rows that span the whitened offset, slope and scale. There may be none.
    spread : ndarray
        The standard deviation of each whitened column, apart from the baseline.

    References
    ----------
    Kessy, Lewin and Strimmer (2018). Optimal whitening and decorrelation. The American Statistician
    72(4).

    Zuber and Strimmer (2011). High-dimensional regression and variable selection using CAR scores.
    Statistical Applications in Genetics and Molecular Biology 10(1).
    """

    mean: Floats
    columns: Indices
    axes: Floats
    lengths: Floats
    noise: float
    baseline: Floats
    spread: Floats

    @classmethod
    def of(cls, profile: Profile, covariation: Covariation, output: Output) -> Self | None:
        """The signal as the model with this `output` sees it; None if it sees nothing of it."""
        columns, probes = signal_columns(profile), _Probes(profile, covariation, output)
        # A band that the model ignores must not get credit for its likeness to one that it uses.
        if not (used := probes.used()).any():
            return None
        patterns = covariation.patterns[:, used].astype(float)
        _, excess, axes = np.linalg.svd(patterns, full_matrices=False)
        # Whitening patterns that are too faint for the model to notice would only amplify noise.
        tolerance = max(probes.tolerance(), 1)
        lengths = np.hypot(1, excess / tolerance)
        shapes = _baseline_shapes(profile.reference[columns], len(profile.block))
        shapes = shapes[: None if used.sum() >= FEWEST_POINTS else 0, used]
        baseline = np.linalg.qr(_stretched(shapes, axes, 1 / lengths).T)[0].T
        whitened = _stretched(patterns, axes, 1 / lengths)
        whitened -= whitened @ baseline.T @ baseline
        spread = np.sqrt(1 + (whitened**2).sum(axis=0)) / tolerance
        noise = covariation.noise * tolerance
        return cls(profile.reference, columns[used], axes, lengths, noise, baseline, spread)

    def references(self, rows: Floats) -> Floats:
        """The mean, moved to each row's baseline by generalised least squares."""
        references = np.tile(self.mean, (len(rows), 1))
        fitted = self.whitened(rows - self.mean) @ self.baseline.T @ self.baseline
        references[:, self.columns] = self._signals(rows, references, fitted)
        return references

    def whitened(self, changes: Floats) -> Floats:
        """The uncorrelated coordinates of the signal, for differences between rows."""
        own = bridged(changes[:, self.columns])
        return _stretched(own, self.axes, 1 / self.lengths) / self.noise

    def mixed(self, rows: Floats, references: Floats, own: Indices, kept: np.ndarray) -> Floats:
        """For each entry of `own`, that row with only the features that are `kept`."""
        whitened = self.whitened(rows - references)[own]
        rows, references, within = rows[own], references[own], kept[:, self.columns]
        mixed = np.where(kept, rows, references)
        plain = mixed[:, self.columns]
        # A whole row and a bare reference stay exact, and the model fills a gap in its own way.
        stays = (within == within[:, :1]).all(axis=1, keepdims=True) | np.isnan(plain)
        signals = self._signals(rows, references, whitened * within)
        mixed[:, self.columns] = np.where(stays, plain, signals)
        return mixed

    def _signals(self, rows: Floats, start: Floats, whitened: Floats) -> Floats:
        changes = self.noise * _stretched(whitened, self.axes, self.lengths)
        # A model of intensities may refuse a negative one.
        is_signed = (np.fmin(rows[:, self.columns], self.mean[self.columns]) < 0).any(axis=1)
        floors = np.where(is_signed, -np.inf, 0)[:, None]
        return np.maximum(start[:, self.columns] + changes, floors)


def _stretched(rows: Floats, axes: Floats, factors: Floats) -> Floats:
    return rows + (rows @ axes.T * (factors - 1)) @ axes


def _baseline_shapes(mean: Floats, points: int) -> Floats:
    """An offset, a slope and perhaps the `mean` itself; none unless it has all the `points`."""
    if len(mean) < points:
        return np.empty((0, len(mean)))
    line = np.linalg.qr(np.vander(np.linspace(-1, 1, points), 2))[0].T
    shape = mean - mean @ line.T @ line
    squares = np.sort(shape**2)
    is_broad = squares[-int(PEAK_SHARE * points) :].sum() < squares.sum() / 2
    # The factor of a few peaks would take up their heights, which are what is to be explained.
    return np.vstack([line, shape]) if is_broad and squares.sum() > 1e-12 * (mean @ mean) else line


class _Probes:
    """Learns how a model responds to a signal, from random signals like the training rows."""

    def __init__(self, profile: Profile, covariation: Covariation, output: Output) -> None:
        self.mean, self.columns, self.output = profile.reference, signal_columns(profile), output
        self.bands = profile.groups[self.columns]
        rng, patterns = np.random.default_rng(0), covariation.patterns
        self.noises = covariation.noise * rng.standard_normal((PROBES, len(self.columns)))
        self.changes = covariation.noise * rng.standard_normal((PROBES, len(patterns))) @ patterns
        self.outputs = self._outputs(self.changes)

    def used(self) -> np.ndarray:
        """For each column, whether changing its band ever changes the output."""
        unused = np.unique(self.bands)
        rounding = 1e-9 * self.outputs.std(axis=0) + 1e-14 * np.abs(self.outputs).max(axis=0)
        for at, change in enumerate(self.changes[:BAND_PROBES]):
            other = self.noises[at] - change
            outputs = self._outputs(np.where(self.bands == unused[:, None], other, change))
            unused = unused[(np.abs(outputs - self.outputs[at]) <= rounding).all(axis=1)]
            if not len(unused):
                break
        return ~np.isin(self.bands, unused)

    def tolerance(self) -> float:
        """How many times the signal's noise would move the output as much as its patterns do."""
        by_noise = np.mean((self._outputs(self.changes + self.noises) - self.outputs) ** 2)
        return float(np.sqrt(self.outputs.var(axis=0).mean() / by_noise)) if by_noise else 1.0

    def _outputs(self, changes: Floats) -> Floats:
        rows, mean = np.tile(self.mean, (len(changes), 1)), self.mean[self.columns]
        rows[:, self.columns] = np.maximum(mean + changes, 0 if mean.min() >= 0 else -np.inf)
        return self.output(rows)
