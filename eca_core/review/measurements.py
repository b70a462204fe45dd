"""Gross errors among the features: a scan that failed, or a cell that is far off."""

from collections.abc import Iterator, Sequence

import numpy as np

from eca_core.numerics import Floats, Indices
from eca_core.review.findings import Finding
from eca_core.review.tails import isolated
from eca_core.review.views import SAMPLED_ROWS, are_measured, deviations, every

# The factor over the next row and the chance, for a gross error and for a doubtful row.
GROSS, DOUBTFUL = (3.0, 0.01), (1.5, 0.05)
# A column is skewed if its upper decile lies so many times as far from the median as its lower.
SKEWED = 4
# In fewer columns, a real sample may well have one value throughout.
FEWEST_FLAT = 16
# A saturated scan is at its maximum in this share of its points, and so many times as often as
# the others are. At most so many of the scans have failed.
PLATEAU, TIMES_USUAL, MOST_FAILED = 0.1, 5, 0.2


def failed_scans(block: Floats, is_signal: bool) -> Iterator[Finding]:
    """The rows that hold no measurement, whatever their label: blank, saturated or only noise."""
    if block.shape[1] < FEWEST_FLAT:
        return
    filled = (~np.isnan(block)).sum(axis=1)
    highest, lowest = np.fmax.reduce(block, axis=1), np.fmin.reduce(block, axis=1)
    at_top = (block == highest[:, None]).sum(axis=1) / filled
    is_flat = at_top > TIMES_USUAL * np.nanquantile(at_top, 1 - MOST_FAILED)
    # Among sparse counts or flags, a row of zeros is as real as a row with one entry.
    is_dense = np.median((block == lowest[:, None]).sum(axis=1) / filled.clip(1)) < 0.9
    kinds = {
        "all its measurements are missing": (filled == 0) & ((filled == 0).mean() <= MOST_FAILED),
        "it is blank or saturated: one value throughout": is_flat & (at_top == 1) & is_dense,
    }
    for reason, found in kinds.items():
        yield from _findings(np.flatnonzero(found), reason)
    if is_signal:
        yield from _failed_signals(block, is_flat & (at_top >= PLATEAU))


def _failed_signals(signals: Floats, is_cut_off: np.ndarray) -> Iterator[Finding]:
    # A signal with few levels rests at its top as it does at any other.
    if is_cut_off.any() and np.mean(np.diff(signals[~is_cut_off]) == 0) < PLATEAU:
        yield from _findings(np.flatnonzero(is_cut_off), "it is saturated: its top is cut off")
    spreads = np.nan_to_num(np.nanstd(signals, axis=1))
    weakness = np.nan_to_num(1 / spreads, posinf=0)
    yield from _findings(
        isolated(weakness, *GROSS, MOST_FAILED / 2), "it is blank: its signal is far too weak"
    )
    roughness = np.nanmean(np.abs(np.diff(signals, n=2, axis=1)), axis=1) * weakness
    yield from _findings(
        isolated(np.nan_to_num(roughness), *GROSS, MOST_FAILED / 2), "it is noise, and no signal"
    )


def strong_signals(signals: Floats) -> Iterator[Finding]:
    """The scans on another scale, such as percent among fractions."""
    spreads = np.nan_to_num(np.nanstd(signals, axis=1))
    return _findings(isolated(spreads, *GROSS), "its signal is far stronger than any other")


def distant_rows(matrix: Floats, names: Sequence[str]) -> Iterator[Finding]:
    """The rows that lie far from all others, with the column that puts them there, if one does."""
    # Other columns have rare but real levels.
    measured = np.flatnonzero(are_measured(matrix))
    points = deviations(matrix[:, measured])
    # The long tail of a skewed column, such as a concentration, has wide gaps by nature.
    low, high = np.quantile(points[every(len(points), SAMPLED_ROWS)], [0.1, 0.9], axis=0)
    in_tail = (points > 1) & (high > SKEWED * -low)
    points[in_tail] = np.sqrt(points[in_tail])
    squares = np.einsum("ij,ij->i", points, points)
    gross, doubtful = (isolated(np.sqrt(squares), *rule) for rule in (GROSS, DOUBTFUL))
    for row in np.union1d(gross, doubtful):
        column = np.abs(points[row]).argmax()
        if points[row, column] ** 2 > 0.8 * squares[row]:
            reason = f"its {names[measured[column]]!r} is far from that of any other row"
            yield Finding(int(row), reason, row in gross)
        else:
            # Accidents differ from each other. Rows that are odd in one way are a kind of sample.
            is_alike = ((points[gross] - points[row]) ** 2).sum(axis=1) < squares[row] / 4
            is_gross = row in gross and is_alike.sum() == 1
            yield Finding(int(row), "its measurements are far from all other rows'", bool(is_gross))


def _findings(rows: Indices, reason: str) -> Iterator[Finding]:
    return (Finding(row, reason, True) for row in rows.tolist())
