"""Columns that are named by positions on an axis, which programs write with other digits."""

from collections.abc import Collection, Sequence
from itertools import compress

import numpy as np

from eca_core.numerics import Floats, Indices
from eca_core.tables.cells import as_position

# A shift by this share of a step is below what any instrument repeats.
_NEGLIGIBLE = 0.01
_MOST_DECIMALS = 12


def numbered(names: Sequence[str]) -> dict[str, float]:
    """Those of the names that are numbers, with their values."""
    return {name: at for name in names if (at := as_position(name)) is not None}


def same_points(axis: Floats, found: Floats, needed: np.ndarray | None = None) -> Indices | None:
    """The position in `found` of each `needed` point of `axis`, if only rounding parts them."""
    if min(len(axis), len(found)) < 2:
        return None
    wanted, order = axis if needed is None else axis[needed], np.argsort(found)
    rising = found[order]
    nearest = order[np.searchsorted((rising[1:] + rising[:-1]) / 2, wanted)]
    step = min(np.diff(rising).min(), np.diff(np.sort(axis)).min())
    shifts = found[nearest] - wanted
    if (largest := np.abs(shifts).max(initial=0)) <= _NEGLIGIBLE * step:
        return nearest
    # Rounding scatters to both sides, and leaves no points over; a moved or finer axis does not.
    is_rounded = (
        largest < step / 2
        and largest <= max(_rounding(axis), _rounding(found))
        and abs(shifts.mean()) < largest / 2
        and ((found >= axis.min()) & (found <= axis.max())).sum() < 1.2 * len(axis)
    )
    return nearest if is_rounded else None


def match_digits(
    names: Sequence[str], needed: Collection[str], found: Sequence[str]
) -> dict[str, int]:
    """The position in `found` of each needed name that is a number, if every one is there."""
    old, new = numbered(names), numbered(found)
    is_needed = np.array([name in needed for name in old], dtype=bool)
    nearest = same_points(np.array([*old.values()]), np.array([*new.values()]), is_needed)
    if nearest is None:
        return {}
    positions = np.flatnonzero([name in new for name in found])
    return dict(zip(compress(old, is_needed), positions[nearest].tolist(), strict=True))


def _rounding(axis: Floats) -> float:
    """Half of the last decimal place that the axis uses."""
    places = (at for at in range(_MOST_DECIMALS) if (axis.round(at) == axis).all())
    return 0.5001 * 10.0 ** -next(places, _MOST_DECIMALS)
