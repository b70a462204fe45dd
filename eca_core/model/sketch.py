"""Tells how many rows of a table were training rows, without keeping any."""

import hashlib
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from eca_core.model.features import evenly
from eca_core.numerics import Floats, Indices

PROBED_ROWS, MOST_COLUMNS = 2000, 256
# Columns are added until a new row would match a training row in all of them this rarely.
NO_CHANCE = 1e-9
# A column with more values than this is a measurement, and not a level or a code.
MOST_LEVELS = 12
# Cells are rounded to one of these shares of their column's standard deviation.
STEPS = np.geomspace(1e-1, 1e-6, 6)
# Round numbers must not lie on the edge between two steps.
EDGE = 2**-0.5
# At least this share of all possible rows has a training row's mark, and at least so many times as
# many as are training rows. So trying every possible row does not find those.
LEAST_DECOYS, DECOYS_PER_ROW = 1 / 256, 4
FALSE_ALARMS, CHANCE_OF_FEW = 1e-4, 0.05


@dataclass(frozen=True, eq=False)
class Sketch:
    """A short mark of each training row, which countless other rows share.

    A mark is a hash of a few rounded cells, cut so short that it proves nothing about one row. Only
    an excess of marked rows in a table does. Where rows recur by chance, as with a few discrete
    columns, there are no marks, and only the training table as a whole is recognised.

    Parameters
    ----------
    columns, steps : ndarray
        The features that are hashed, and what each is rounded to.
    marks : ndarray of int
        The distinct hashes modulo `modulus`, ascending.
    modulus : int
    chance : float
        An upper bound on the share of new rows that have one of the marks.
    share : float
        The share of the training rows that were marked.
    digest : int
        One hash of all rows with their labels, in any order.

    References
    ----------
    Carter, Floyd, Gill, Markowsky and Wegman (1978). Exact and approximate membership testers.
    STOC.
    """

    columns: Indices
    steps: Floats
    marks: np.ndarray
    modulus: int
    chance: float
    share: float
    digest: int

    @classmethod
    def learn(cls, matrix: Floats, read: Indices, labels: np.ndarray, share: float = 1.0) -> Self:
        """Mark the rows of a typed matrix, by some of the columns at `read`."""
        columns, by_chance, is_measured = _telling_columns(matrix, read)
        cells = matrix[:, columns]
        steps = _steps(cells)
        hashes = _hashes(cells, steps)
        digest = _digest(hashes, labels)
        # Measurements do not recur by chance, so their copies say nothing about new rows.
        hashes = np.delete(hashes, _copies(matrix, read, hashes)) if is_measured else hashes
        # Good and Turing: a new row has a twin about as often as a training row has one.
        twins = int(pd.Index(hashes).duplicated(keep=False).sum())
        decoys = max(LEAST_DECOYS, DECOYS_PER_ROW * max(by_chance, twins / len(hashes)))
        if decoys >= 1:
            return cls(columns, steps, hashes[:0], 1, 1.0, share, digest)
        modulus = round(len(hashes) / decoys)
        marks = np.unique(hashes % modulus)
        most_twins = (twins + 4 * twins**0.5 + (0.25 if is_measured else 4)) / len(hashes)
        chance = min(1.0, len(marks) / modulus + max(by_chance, most_twins))
        return cls(columns, steps, marks, modulus, chance, share, digest)

    def count(self, matrix: Floats, labels: np.ndarray) -> int:
        """About how many rows of a typed matrix are training rows; 0 if chance explains them."""
        hashes = _hashes(matrix[:, self.columns], self.steps)
        if _digest(hashes, labels) == self.digest:
            return len(hashes)
        distinct, copies = np.unique(hashes, return_counts=True)
        is_marked = np.isin(distinct % self.modulus, self.marks)
        if bdtrc(int(is_marked.sum()) - 1, len(distinct), self.chance) > FALSE_ALARMS:
            return 0
        decoys = len(self.marks) / self.modulus
        excess = (copies[is_marked].sum() - decoys * len(hashes)) / (1 - decoys)
        return int(np.clip(round(excess / self.share), 1, len(hashes)))

    def recognises(self, matrix: Floats) -> np.ndarray:
        """Which rows of a typed matrix have a mark; none, if chance explains their number."""
        hashes = _hashes(matrix[:, self.columns], self.steps)
        is_marked = np.isin(hashes % self.modulus, self.marks)
        marked, distinct = len(np.unique(hashes[is_marked])), len(np.unique(hashes))
        return is_marked & (bdtrc(marked - 1, distinct, self.chance) <= CHANCE_OF_FEW)


def _telling_columns(matrix: Floats, read: Indices) -> tuple[Indices, float, bool]:
    """The few columns in which rows agree least. The fewer, the less a rounded file spoils.

    Also how often a new row would match a training row if those columns were independent, and
    whether their measurements alone rule that out.
    """
    read, rows = evenly(read, MOST_COLUMNS), evenly(np.arange(len(matrix)), PROBED_ROWS)
    probe = matrix[np.ix_(rows, read)]
    agreements, levels = np.array([_agreement(own) for own in probe.T]).T
    order = np.argsort(agreements, kind="stable")
    chances = len(matrix) * np.cumprod(agreements[order])
    few = order[: np.count_nonzero(chances > NO_CHANCE) + 1]
    # Related columns agree more often than independent ones would, and then all are needed.
    copies = [pd.DataFrame(probe[:, own]).duplicated().sum() for own in (few, order)]
    order = few if copies[0] == copies[1] else order
    measured = order[levels[order] > min(MOST_LEVELS, len(rows) / 2)]
    is_measured = len(matrix) * np.prod(agreements[measured]) < NO_CHANCE**0.5
    return read[order], float(chances[len(order) - 1]), bool(is_measured)


def _copies(matrix: Floats, read: Indices, hashes: np.ndarray) -> Indices:
    """The rows that repeat an earlier one in all the columns at `read`."""
    suspects = np.flatnonzero(pd.Index(hashes).duplicated(keep=False))
    return suspects[pd.Index([_hash(matrix[row, read]) for row in suspects]).duplicated()]


def _agreement(cells: Floats) -> tuple[float, int]:
    """How often two rows have the same value, and the number of values."""
    values, counts = np.unique(cells, return_counts=True)
    seen = float(counts @ (counts - 1)) / max(len(cells) * (len(cells) - 1), 1)
    if len(gaps := np.diff(values[~np.isnan(values)])) == 0:
        return max(seen, 1 / len(values)), len(values)
    # The doses of a design may each occur once, and yet recur in the next table.
    return max(seen, gaps.min() / (gaps.sum() + gaps.min())), len(values)


def _steps(cells: Floats) -> Floats:
    """A tenth of the coarsest rounding that tells the rows apart, so a file may drop digits."""
    frame = pd.DataFrame(cells)
    spreads, copies = frame.std().to_numpy(), frame.duplicated().sum()
    spreads = np.where(spreads > 0, spreads, np.inf)
    for step in STEPS:
        if pd.DataFrame(_rounded(cells, step * spreads)).duplicated().sum() <= copies:
            break
    return step * spreads / 10


def _rounded(cells: Floats, steps: Floats) -> Floats:
    return np.where(np.isnan(cells), np.inf, np.floor(cells / steps + EDGE))


def _hashes(cells: Floats, steps: Floats) -> np.ndarray:
    return np.array([_hash(row) for row in _rounded(cells, steps).astype("<f8")], np.int64)


def _digest(hashes: np.ndarray, labels: np.ndarray) -> int:
    """Amounts are rounded, and classes count by their order."""
    codes: np.ndarray
    if labels.dtype.kind == "f":
        codes = _rounded(labels, STEPS[3] * (labels.std() or np.inf))
    else:
        codes = pd.factorize(labels, sort=True)[0]
    return _hash(np.column_stack([hashes, codes])[np.lexsort([codes, hashes])].astype("<f8"))


def _hash(values: np.ndarray) -> int:
    return int.from_bytes(hashlib.blake2b(values.tobytes(), digest_size=6).digest(), "little")
