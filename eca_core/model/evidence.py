"""Statistical evidence that columns are a signal, an image or counts.

All of it is measured on a sample of the rows, and does not depend on the unit of the values.
"""

from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from eca_core.numerics import Floats, Indices

# The sample has up to 64 rows. In very wide tables it has fewer, down to 16.
MOST_ROWS, FEWEST_ROWS, MOST_CELLS = 64, 16, 10**6
# A typical distance between columns is estimated from about this many pairs.
PAIRS = 256
# The fewest columns in which a signal or counts are recognised.
SHORTEST_SIGNAL = 16
# A stretch of a signal has at least this many columns, and a run of other columns at most this.
SHORTEST_STRETCH, LONGEST_OTHER_RUN = 5, 40
NARROWEST_IMAGE, LOWEST_IMAGE = 5, 4
# A step between two columns is a jump if it is this many times the steps beside it.
JUMP = 6
# Neighbours depend on each other if that shows at so many standard errors.
DEPENDENCE = 3


class Quartiles(NamedTuple):
    lower: float
    median: float
    upper: float


class Sample:
    """Some rows of some numeric columns, and the distances between those columns.

    The distance between two columns is one minus their correlation.

    Attributes
    ----------
    values : ndarray of shape (columns, rows)
        Transposed, so that each column is contiguous. No value is missing.
    known : ndarray of bool, of the same shape
        Which values were measured. Two columns are compared only where both were.
    """

    def __init__(self, values: Floats, known: np.ndarray) -> None:
        self.values, self.known = values, known
        self._quartiles: dict[int, Quartiles] = {}

    @classmethod
    def of(cls, matrix: Floats) -> Self:
        """Evenly spaced rows of a matrix, in which a missing value becomes its column's median."""
        count = min(len(matrix), MOST_ROWS, max(MOST_CELLS // matrix.shape[1], FEWEST_ROWS))
        values = matrix[np.arange(count) * len(matrix) // count].T.copy()
        if (missing := np.isnan(values)).any():
            # The lower median is one of the values, so counts stay whole.
            middle = ((~missing).sum(axis=1, keepdims=True) - 1) // 2
            medians = np.take_along_axis(np.sort(values), middle, axis=1)
            np.copyto(values, np.nan_to_num(medians), where=missing)
        return cls(values, ~missing)

    def __len__(self) -> int:
        return len(self.values)

    def take(self, columns: Indices) -> "Sample":
        unchanged = np.array_equal(columns, np.arange(len(self)))
        return self if unchanged else Sample(self.values[columns], self.known[columns])

    def pairs(self, lag: int | None) -> tuple[Indices, Indices]:
        """Pairs of columns that lie `lag` apart or, without a lag, random pairs."""
        count = len(self) - (lag or 0)
        if lag is None:
            first, second = (_RANDOM_PAIRS * count).astype(np.intp)
            return first[first != second], second[first != second]
        # An odd stride does not hit the same pixel in every line of an image of even width.
        first = np.arange(0, count, count // PAIRS | 1)
        return first, first + lag

    def distances(self, first: Indices, second: Indices) -> Floats:
        """The distance within each pair, which is NaN if one of its columns is constant."""
        both = self.known[first] & self.known[second]
        return 1 - np.einsum("ij,ij->i", *(_unit(self.values[at], both) for at in (first, second)))

    def differences(self, first: Indices | slice, second: Indices | slice) -> tuple[Floats, Floats]:
        """The absolute differences within each pair, 0 where unknown, and how many are known."""
        both = self.known[first] & self.known[second]
        return np.abs(self.values[first] - self.values[second]) * both, both.sum(axis=1)

    def quartiles(self, lag: int) -> Quartiles:
        """The quartiles of the distances at a lag, as shares of the `unrelated` distance."""
        if lag not in self._quartiles:
            distances = self.distances(*self.pairs(lag)) / self.unrelated
            self._quartiles[lag] = Quartiles(*(_quantile(distances, q) for q in (0.25, 0.5, 0.75)))
        return self._quartiles[lag]

    def roughness(self, share: float = 0.5) -> float:
        """A quantile of the differences between neighbours, relative to unrelated columns."""
        pairs = (self.differences(*self.pairs(lag)) for lag in (1, None))
        near, far = (differences.sum(axis=1) / count for differences, count in pairs)
        return _quantile(near[near > 0], share) / _quantile(far[far > 0])

    @cached_property
    def unrelated(self) -> float:
        """The median distance between columns that are picked at random."""
        return max(_quantile(self.distances(*self.pairs(None))), 1e-12)

    @cached_property
    def varying(self) -> Floats:
        """The values of a few hundred columns that vary."""
        values = self.values[self.pairs(0)[0]]
        return values[np.ptp(values, axis=1) > 0]


_RANDOM_PAIRS = np.random.default_rng(0).random((2, PAIRS))


def is_correlated(sample: Sample, lag: int = 1) -> bool:
    """Whether columns at this lag are clearly more correlated than unrelated ones."""
    return sample.quartiles(lag).median < 0.7 and sample.quartiles(lag).upper < 0.9


def has_alike_neighbours(sample: Sample) -> bool:
    """Whether neighbouring columns are clearly alike, in correlation or in value."""
    return is_correlated(sample) or sample.roughness(0.75) < 0.6


def has_dependent_neighbours(sample: Sample) -> bool:
    """Whether neighbours go together more than other columns do, however slightly.

    They may do so in value or, as in a burst of noise, only in size.
    """
    strangers = np.random.default_rng(0).permutation(len(sample))
    for values in sample.values, np.abs(_unit(sample.values)):
        unit = np.nan_to_num(_unit(values))
        near, far = ((own[1:] * own[:-1]).sum(axis=0) for own in (unit, unit[strangers]))
        if abs(np.mean(near - far)) > DEPENDENCE * np.std(near - far) / np.sqrt(len(near)):
            return True
    return False


def is_signal(sample: Sample) -> bool:
    """Whether neighbours are close in correlation and in value, and drift apart gradually.

    Clusters of correlated columns fail the last test: their members are about equally alike at
    any lag, up to the end of the cluster.
    """
    lower, median, _ = sample.quartiles(1)
    if not (median < 0.25 and sample.roughness() < 0.4) or _is_binary(sample.varying):
        return False
    lags = [2**power for power in range(1, (len(sample) // 4).bit_length())]
    return any(
        later.lower > 2 * lower and later.median < 0.7 for later in map(sample.quartiles, lags)
    )


def has_smooth_peaks(sample: Sample) -> bool:
    """Whether the mean row is a smooth curve that rises and falls, however noisy each row is.

    Doubling the lag multiplies squared differences by 4 on a smooth curve, by 2 on a staircase
    (groups of columns with one unit) and by 1 on noise.
    """
    mean = sample.values.mean(axis=1)
    mean = mean / (np.abs(mean).max() or 1.0)
    for lag in 2 ** np.arange(min((len(mean) // SHORTEST_SIGNAL).bit_length(), 7)):
        near, far = mean[lag:] - mean[:-lag], mean[2 * lag :] - mean[: -2 * lag]
        rises_and_falls = abs(far.sum()) < 0.7 * np.abs(far).sum()
        # A few columns with large values in a plain table must not count as a peak.
        is_broad = (near @ near) ** 2 > 8 * np.sum(near**4)
        if rises_and_falls and is_broad and np.mean(far**2) > 3 * np.mean(near**2):
            return True
    return False


def find_other_columns(sample: Sample) -> Indices:
    """The indices of columns, such as age and sex, that interrupt a signal or lie at its ends.

    They come in short runs, and the values jump between such a run and the signal.
    """
    steps, before, after = _steps(sample)
    edges = np.flatnonzero(steps > JUMP * np.minimum(before, after)) + 1
    # If there are many jumps, they are the signal's own sharp peaks.
    if not 0 < len(edges) <= LONGEST_OTHER_RUN:
        return edges[:0]
    runs = np.split(np.arange(len(sample)), edges)
    longest = min(LONGEST_OTHER_RUN, len(sample) // 3)
    others = [
        run
        for run in runs
        if len(run) < SHORTEST_STRETCH
        or (len(run) <= longest and not _quantile(sample.distances(run[:-1], run[1:])) < 0.5)
    ]
    found = np.concatenate([edges[:0], *others])
    return found if len(found) < len(sample) / 2 else edges[:0]


def find_gaps(sample: Sample) -> Indices:
    """The index of each column at which the values jump, between two smooth stretches."""
    steps, before, after = _steps(sample)
    gaps = np.flatnonzero(steps > JUMP * np.maximum(before, after)) + 1
    return gaps if len(gaps) <= len(sample) / SHORTEST_SIGNAL else gaps[:0]


def image_widths(columns: int) -> list[int]:
    """The widths that an image with this many pixels can have."""
    widths = np.arange(NARROWEST_IMAGE, columns // LOWEST_IMAGE + 1)
    return widths[columns % widths == 0].tolist()


def line_likeness(sample: Sample, width: int) -> float:
    """How much closer columns are at a lag of `width` than at half of it."""
    return float(
        np.nan_to_num(sample.quartiles(width // 2).median - sample.quartiles(width).median)
    )


def is_image(sample: Sample, width: int) -> bool:
    """Whether pixels resemble those beside and below them, but not across the end of a line."""
    across, halfway, down = (sample.quartiles(lag).median for lag in (1, width // 2, width))
    if not (is_correlated(sample) and is_correlated(sample, width) and down < 0.7 * halfway):
        return False
    # A periodic signal also repeats, but is as smooth at the end of a period as elsewhere.
    starts = np.arange(width, len(sample), width)
    seams = np.nan_to_num(sample.distances(starts - 1, starts), nan=1.0)
    return _quantile(seams) / sample.unrelated > max(1.5 * across, down)


def are_shares(sample: Sample) -> bool:
    """Whether every row adds up to the same power of ten, such as 1 or 100."""
    totals = sample.values.sum(axis=0)
    if len(sample) < 3 or totals.min() <= 0 or _is_binary(sample.varying):
        return False
    whole = 10 ** np.round(np.log10(totals[0]))
    by_chance = np.sqrt(np.var(sample.values / whole, axis=1).sum())
    return bool(np.abs(totals / whole - 1).max() < min(0.02, by_chance / 2))


def are_abundances(sample: Sample) -> bool:
    """Whether the columns are distributed like counts, or like intensities with long tails."""
    values = sample.varying
    if len(values) < SHORTEST_SIGNAL or _is_binary(values):
        return False
    # Where most columns have a near copy, they sample one curve, as in a shuffled spectrum.
    unit = _unit(values)
    nearest = np.sort(unit @ unit.T, axis=1)[:, -2]
    if _quantile(nearest) > 0.98 and np.mean(values == 0) < 0.1:
        return False
    if _quantile(_skewness(values), 0.25) > 1:
        return True
    if np.mean((values == np.rint(values)).all(axis=1)) < 0.95 or values.max() > 2**53:
        return False
    # The variance of a count is at least its mean, as in the Poisson distribution.
    dispersions = values.var(axis=1) / values.mean(axis=1)
    long_tailed = _skewness(values.reshape(1, -1))[0] > 1
    return _quantile(dispersions, 0.1) > 0.6 and (long_tailed or _quantile(dispersions, 0.9) < 2)


def _steps(sample: Sample) -> tuple[Floats, Floats, Floats]:
    """The mean step from each column to the next, and the larger of two steps before and after."""
    differences, count = sample.differences(slice(1, None), slice(-1))
    # The largest is left out of the mean, as a spike in one row, such as a cosmic ray, is no jump.
    steps = (differences.sum(axis=1) - differences.max(axis=1)) / np.maximum(count - 1, 1)
    # A flat region does not make every step beside it a jump, and an end has no steps beyond it.
    usual = _quantile(steps[steps > 0])
    padded = np.pad(np.fmax(steps, usual), 2, constant_values=np.inf)
    pairs = np.maximum(padded[:-1], padded[1:])
    return steps, pairs[:-3], pairs[3:]


def _is_binary(values: Floats) -> bool:
    """Whether most columns have only two values, as flags and molecular fingerprints do."""
    low, high = values.min(axis=1, keepdims=True), values.max(axis=1, keepdims=True)
    return bool(((values == low) | (values == high)).all(axis=1).sum() >= 0.7 * len(values))


def _skewness(values: Floats) -> Floats:
    unit = _unit(values)
    return (unit * unit * unit).sum(axis=1) * np.sqrt(values.shape[1])


def _unit(values: Floats, known: np.ndarray | None = None) -> Floats:
    """The `known` part of each line, centred and scaled to length 1; NaN if it is constant."""
    known = np.ones(values.shape, bool) if known is None else known
    # Measured from its first value, a constant line has no rounding error.
    centred = (values - np.take_along_axis(values, known.argmax(axis=1)[:, None], axis=1)) * known
    centred -= known * (centred.sum(axis=1) / known.sum(axis=1))[:, None]
    lengths = np.sqrt(np.einsum("ij,ij->i", centred, centred))
    centred /= np.where(lengths > 0, lengths, np.nan)[:, None]
    return centred


def _quantile(values: Floats, share: float = 0.5) -> float:
    """A quantile of the values that are not NaN. Without any it is NaN, which fails every test."""
    known = np.sort(values[~np.isnan(values)])
    return float(known[int(share * len(known))]) if len(known) else np.nan
