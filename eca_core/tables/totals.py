"""Finds rows that sum up other rows, by their arithmetic and never by their names."""

from collections.abc import Iterator

import numpy as np

from eca_core.numerics import Floats, Indices

# So many columns are evidence enough, however wide the table is.
MOST_COLUMNS = 24
# Totals, means, deviations and the like stand together in a block of at most so many rows.
LONGEST_BLOCK = 9
FEWEST_SUMMED = 3
# The share of a row's cells that must agree. The others may hold an ID or another statistic.
AGREEING = 0.75
# How often a table of real samples may have a row that agrees as well as a summary must.
FALSE_ALARMS = 1e-4
# In a longer table, a block must hold a sum or a mean, which are quick to rule out.
FEW_ROWS = 200
# A mean is sought of at most so many rows above it.
LONGEST_PART = 2_000
# Larger cells could not be squared and added up.
LARGEST = 1e100


def find_totals(matrix: Floats, only_sums: bool = False) -> Indices:
    """The positions of the rows that are sums or means of a part, or a statistic of all samples.

    The statistics are the sum, mean, quartiles, deviation, variance, standard error, coefficient of
    variation, minimum, maximum and count. NaN is a missing cell. With `only_sums`, which is
    quicker, the others count only beside a sum or a mean.
    """
    if len(matrix) <= FEWEST_SUMMED:
        return np.empty(0, np.intp)
    cells = matrix[:, :: -(-matrix.shape[1] // (10 * MOST_COLUMNS)) or 1]
    low, high = np.fmin.reduce(cells), np.fmax.reduce(cells)
    cells = cells[:, (low < high) & (np.fmax(-low, high) < LARGEST)]
    cells = cells[:, :: -(-cells.shape[1] // MOST_COLUMNS) or 1]
    if not cells.size:
        return np.empty(0, np.intp)
    with np.errstate(all="ignore"):
        table = _Arithmetic(cells)
        subtotals = table.subtotals()
        if len(subtotals) < 2 and len(means := table.partial_means()) > 1:
            subtotals = means
        if len(subtotals) < 2:
            # A lone one may be the grand total, with other statistics beside it.
            return np.union1d(subtotals, table.summaries(only_sums))
        others = np.delete(np.arange(len(cells)), subtotals)
        return np.union1d(subtotals, others[_Arithmetic(cells[others]).summaries(only_sums)])


class _Arithmetic:
    """Compares the rows of one table with statistics of its other rows."""

    def __init__(self, cells: Floats) -> None:
        self.cells, self.is_filled = cells, np.isfinite(cells)
        self.filled = np.where(self.is_filled, cells, 0.0)
        self.sums, self.counts = self.filled.sum(axis=0), self.is_filled.sum(axis=0)
        # A spreadsheet adds up its cells before it rounds them, but whole numbers are exact.
        units = _last_digit(self.filled[:FEW_ROWS]).min(axis=0)
        self.rounding = np.where(units < 1, units, 0.0)
        self._tolerances: dict[int, Floats] = {}

    def subtotals(self) -> Indices:
        """The rows that are the sum of all rows since the last such row."""
        above = np.cumsum(self.filled, axis=0) - self.filled
        keys = above.sum(axis=1)
        order, wanted = np.argsort(keys, kind="stable"), keys - self.filled.sum(axis=1)
        starts = order[np.rint(np.interp(wanted, keys[order], np.arange(len(keys)))).astype(int)]
        lengths = np.arange(len(keys)) - starts
        sums, slack = above - above[starts], np.sqrt(lengths.clip(0))[:, None] * self.rounding
        is_close = np.abs(self.filled - sums) <= slack + 1e-6 * np.abs(sums)
        found = [-1]
        for row in np.flatnonzero(is_close.all(axis=1) & (lengths > 1)).tolist():
            summed = self.cells[starts[row] : row]
            if (
                starts[row] == found[-1] + 1
                and self._chance(row, sums[row], summed, slack[row]) < 1
            ):
                found.append(row)
        # In a series of dilutions, the third row is the sum of the first two.
        return np.array(found[1:] if found[-1] > FEWEST_SUMMED else [], np.intp)

    def partial_means(self) -> Indices:
        """The rows that are the mean of all rows since the last such row."""
        found = [-1]
        while True:
            start = found[-1] + 1
            filled, counted = (
                a[start : start + LONGEST_PART] for a in (self.filled, self.is_filled)
            )
            means = (np.cumsum(filled, axis=0) - filled) / (np.cumsum(counted, axis=0) - counted)
            is_close = np.abs(filled - means) <= np.maximum(self.rounding, 0.005) + 1e-6 * np.abs(
                means
            )
            for row in np.flatnonzero(is_close.mean(axis=1) >= AGREEING).tolist():
                samples = self.cells[start : start + row]
                if (
                    row >= FEWEST_SUMMED
                    and self._chance(start + row, means[row], samples, 0 * means[row]) < 1
                ):
                    found.append(start + row)
                    break
            else:
                return np.array(found[1:], np.intp)

    def summaries(self, only_sums: bool) -> Indices:
        """The largest block of rows of which each is a statistic of the rows outside it."""
        blocks = sorted(set(self._blocks()), key=lambda block: (-len(block), block))
        for block, is_likely in zip(blocks, self._hold_a_sum_or_mean(blocks), strict=True):
            is_at_an_end = block[0] == 0 or block[-1] == len(self.cells) - 1
            if is_likely or (is_at_an_end and not only_sums and len(self.cells) <= FEW_ROWS):
                rows = np.array(block)
                if len(self.cells) - len(rows) >= FEWEST_SUMMED and self._is_summary(rows):
                    return rows
        return np.empty(0, np.intp)

    def _blocks(self) -> Iterator[tuple[int, ...]]:
        """Runs at either end, and around the rows that are most like a sum and like a mean."""
        rows, sizes = len(self.cells), np.abs(self.filled).mean(axis=0)
        likely = [
            int((np.abs(self.filled - like) / sizes).sum(axis=1).argmin())
            for like in (self.sums / 2, self.sums / self.counts)
        ]
        yield tuple(sorted(set(likely)))
        for row in (0, rows - 1, *likely):
            for start in range(max(row - LONGEST_BLOCK + 1, 0), row + 1):
                for end in range(row + 1, min(start + LONGEST_BLOCK, rows) + 1):
                    yield tuple(range(start, end))

    def _is_summary(self, rows: Indices) -> bool:
        counts = self.counts - self.is_filled[rows].sum(axis=0)
        sums, slack = self.sums - self.filled[rows].sum(axis=0), np.sqrt(counts) * self.rounding
        samples = np.delete(self.cells, rows, axis=0)
        statistics = np.array([sums, *_statistics(samples)])
        slacks = np.array([slack, *[slack / counts] * (len(statistics) - 1)])
        chances = []
        for row in rows:
            near = self._is_near(row, statistics, slacks)
            pairs = zip(statistics[near], slacks[near], strict=True)
            chances.append(
                min((self._chance(row, own, samples, by) for own, by in pairs), default=np.inf)
            )
            if np.isinf(chances[-1]):
                return False
        return min(chances) < 1

    def _hold_a_sum_or_mean(self, blocks: list[tuple[int, ...]]) -> np.ndarray:
        """A quick screen. In a sparse table, many rows are the mean rounded to 0 or 1."""
        rows, lengths = np.concatenate(blocks), np.array([len(block) for block in blocks])
        cells, starts = self.cells[rows], np.cumsum(lengths) - lengths
        counts, sums = (
            (whole - np.add.reduceat(parts[rows], starts, dtype=float)).repeat(lengths, axis=0)
            for whole, parts in ((self.counts, self.is_filled), (self.sums, self.filled))
        )
        slack, divisors = np.sqrt(counts) * self.rounding, np.array([np.ones_like(counts), counts])
        tolerances = np.array([self._tolerance(row) for row in rows.tolist()])
        agrees = np.abs(cells - sums / divisors) <= tolerances + slack / divisors
        agrees &= (agrees & (cells != 0) & (cells != 1)).any(axis=2, keepdims=True)
        is_like = agrees.sum(axis=2) >= AGREEING * self.is_filled[rows].sum(axis=1).clip(1)
        return np.logical_or.reduceat(is_like.any(axis=0), starts)

    def _is_near(self, row: int, statistics: Floats, slack: Floats) -> np.ndarray:
        """For each statistic, whether enough of the row's cells agree with it."""
        agrees = np.abs(self.cells[row] - statistics) <= self._tolerance(row) + slack
        return agrees.sum(axis=-1) >= max(AGREEING * self.is_filled[row].sum(), 1)

    def _chance(self, row: int, statistic: Floats, samples: Floats, slack: Floats) -> float:
        """That a sample agrees as well, in units of `FALSE_ALARMS`; infinite if the row differs."""
        if not self._is_near(row, statistic, slack):
            return np.inf
        cells, tolerance = self.cells[row], self._tolerance(row) + slack
        if (np.abs(samples - cells) <= tolerance).all(axis=1).any():
            return np.inf
        agrees = np.abs(cells - statistic) <= tolerance
        low, high = np.fmin.reduce(samples), np.fmax.reduce(samples)
        ties = (np.abs(samples - cells) <= tolerance).mean(axis=0)
        chance = np.maximum(6 * tolerance / (np.fmax(high, cells) - np.fmin(low, cells)), ties)
        # The centre of a designed experiment is its mean, and levels repeat in any table.
        is_telling = agrees & (chance < 0.2) & (np.abs(cells - (low + high) / 2) > tolerance)
        return float(len(self.cells) * chance[is_telling].prod() / FALSE_ALARMS)

    def _tolerance(self, row: int) -> Floats:
        """How far rounding may have moved each of a row's cells."""
        if row not in self._tolerances:
            cells = self.cells[row]
            self._tolerances[row] = _last_digit(cells) / 2 + 1e-6 * np.abs(cells)
        return self._tolerances[row]


def _statistics(samples: Floats) -> Iterator[Floats]:
    ordered, counts = np.sort(samples, axis=0), np.isfinite(samples).sum(axis=0)
    columns, mean = np.arange(samples.shape[1]), np.nansum(samples, axis=0) / counts
    yield from (mean, counts, ordered[0], ordered[counts - 1, columns])
    for place in np.outer([0.25, 0.5, 0.75], counts - 1):
        below, above = (ordered[at(place).astype(int), columns] for at in (np.floor, np.ceil))
        yield below + place % 1 * (above - below)
    for freedom in (counts - 1, counts):
        deviation = np.sqrt(np.nansum((samples - mean) ** 2, axis=0) / freedom)
        yield from (deviation, deviation**2, deviation / np.sqrt(counts))
        yield from (deviation / mean, 100 * deviation / mean)


def _last_digit(cells: Floats) -> Floats:
    """The unit of each number's last decimal, such as 0.01 for 3.25; 0 if it has many."""
    units = 10.0 ** -np.arange(7)
    steps = cells[..., None] / units
    return np.where(np.abs(steps - np.rint(steps)) <= 1e-12 * np.abs(steps), units, 0).max(axis=-1)
