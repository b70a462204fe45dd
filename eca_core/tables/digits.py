"""Columns that are named by positions on an axis, which programs write with other digits."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import compress

import numpy as np

from eca_core.numerics import Floats, Indices
from eca_core.tables.cells import as_position

# A shift by this share of a step is below what any instrument repeats.
_NEGLIGIBLE = 0.01
_MOST_DECIMALS = 12
_UNITS = {"nm": "nm", "µm": "[µμu]m", "1/cm": r"cm\^?[-⁻−][1¹]|1/cm", "ppm": "ppm"}
_UNIT = re.compile(
    r"[ _]?[(\[]?(?:" + "|".join(f"({own})" for own in _UNITS.values()) + r")[)\]]?[ _]?",
    re.IGNORECASE,
)


def numbered(names: Iterable[str]) -> dict[str, float]:
    """The names that are points of an axis, such as "650" or "650 nm", with their values."""
    return axis_of(names)[1]


def axis_of(names: Iterable[str]) -> tuple[str | None, dict[str, float]]:
    """The unit that most numbered names have, if any, and the value of each that has it."""
    axes = defaultdict[str | None, dict[str, float]](dict)
    for name in names:
        unit, number = None, name
        if (found := _UNIT.search(name)) and (not found.start() or found.end() == len(name)):
            unit, number = [*_UNITS][(found.lastindex or 1) - 1], name.replace(found[0], "", 1)
        if (at := as_position(number)) is not None:
            axes[unit][name] = at
    return max(axes.items(), key=lambda own: len(own[1]), default=(None, {}))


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
    (unit, old), (other, new) = axis_of(names), axis_of(found)
    if unit and other and unit != other:
        return {}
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
