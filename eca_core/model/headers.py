"""What the names of columns say about their order."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter

from eca_core.numerics import Floats, Indices

# A dash that follows a word is a hyphen and not a sign. Decimals follow a point or a comma.
NUMBER = r"((?:(?<![^\s_])-)?\d+(?:[.,]\d+)?)"
# A number between two optional words, of which the second may be a unit such as "cm-1".
NUMBERED = re.compile(rf"(\D*?){NUMBER}(\D*|\D+-1\W*)")
# The words beside a number that make it a time or a place on an instrument's axis.
AXIS_WORDS = {
    *("t", "time", "ms", "sec", "min", "minute", "hour", "day", "week", "month", "year"),
    *("step", "lag", "frame", "nm", "cm", "ppm", "hz", "mz", "wavelength", "wavenumber"),
}
SAMPLED_NAMES = 100
# A step between wavelengths is a gap if it is this many times the steps around it.
GAP = 2.5


class Series(NamedTuple):
    """Columns whose names differ only in a number, such as "nm1100" and "nm1102".

    Attributes
    ----------
    columns : ndarray of int
        Their positions.
    numbers : ndarray
        The number in each name.
    """

    columns: Indices
    numbers: Floats

    def is_axis(self) -> bool:
        """Whether the numbers advance like wavelengths, and do not merely count the columns."""
        counts = self.numbers.min() <= 1 and np.median(np.abs(np.diff(self.numbers))) == 1
        return not counts and len(self.gaps()) <= len(self.numbers) / 10

    def gaps(self) -> Indices:
        """The index of each number that follows an unusually long step, or a step backwards."""
        steps = np.diff(self.numbers)
        usual = median_filter(steps, size=9, mode="mirror")
        # Rounded wavelengths may repeat, so a step of zero is no gap.
        jumps = (np.abs(steps) > GAP * np.abs(usual)) & (usual != 0) | (steps * usual < 0)
        return np.flatnonzero(jumps) + 1

    def take(self, indices: Indices | slice) -> "Series":
        return Series(self.columns[indices], self.numbers[indices])


def names_an_axis(name: str) -> bool:
    """Whether a numbered name, such as "t12" or "650 nm", speaks of a time or a wavelength."""
    words = re.findall("[a-z]+", name.lower())
    return bool(words) and words[-1] in AXIS_WORDS


def series_of_most(names: Sequence[str], columns: Indices) -> Series | None:
    """The numbered columns, if they are most of these."""
    series = largest_series(names, columns)
    return series if len(series.columns) > max(len(columns) / 2, 1) else None


def largest_series(names: Sequence[str], columns: Indices) -> Series:
    """The most of these columns whose names have one pattern. It is empty if none has a number."""
    sampled = columns[:: len(columns) // SAMPLED_NAMES | 1].tolist()
    matches = filter(None, (NUMBERED.fullmatch(str(names[column])) for column in sampled))
    members, numbers = [], []
    for (prefix, suffix), _ in Counter(match.group(1, 3) for match in matches).most_common(1):
        read = re.compile(re.escape(prefix) + NUMBER + re.escape(suffix)).fullmatch
        for column in columns.tolist():
            if match := read(str(names[column])):
                members.append(column)
                numbers.append(float(match[1].replace(",", ".")))
    return Series(np.array(members, dtype=np.intp), np.array(numbers))
