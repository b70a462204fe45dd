"""What the names of columns say about their order."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter

from eca_core.numerics import Floats, Indices

# A number, with a point or a comma before its decimals, between two optional words.
NUMBERED = re.compile(r"(\D*?)((?<![^\s_])-)?(\d+(?:[.,]\d+)?)(\D*|\D+-1\W*)")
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


def largest_series(names: Sequence[str], columns: Indices) -> Series:
    """The most of these columns whose names have one pattern. It is empty if none has a number."""
    matches = [NUMBERED.fullmatch(str(names[column])) for column in columns.tolist()]
    patterns = [match and match.group(1, 4) for match in matches]
    commonest = Counter(filter(None, patterns)).most_common(1)
    members = [i for i, pattern in enumerate(patterns) if pattern and pattern == commonest[0][0]]
    numbers = [
        float((match[2] or "") + match[3].replace(",", "."))
        for index in members
        if (match := matches[index])
    ]
    return Series(columns[members], np.array(numbers))
