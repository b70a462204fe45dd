"""Brings spectra onto one axis, in one unit and one quantity. Nothing is extrapolated."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from eca_core.interfaces import Measurements
from eca_core.numerics import Floats
from eca_core.reading.layout import Expected
from eca_core.tables import warn_of_data
from eca_core.tables.digits import axis_of, same_points

# Between points that are this many of the wanted steps apart, a value would be invented.
_WIDEST_GAP = 4.5
_SHORTEST_AXIS = 10
_DARKEST = 1e-6
MIRRORED = (
    "it mirrors {}, as transmittance does absorbance. Export all alike, or give each text file a "
    "first line that names its quantity, such as 'cm-1,%T'."
)

_Conversion = Callable[[Floats], Floats]
_UNITS: dict[tuple[str, str], _Conversion] = {
    ("nm", "µm"): lambda x: x / 1e3,
    ("µm", "nm"): lambda x: x * 1e3,
    **dict.fromkeys([("nm", "1/cm"), ("1/cm", "nm")], lambda x: 1e7 / x),
    **dict.fromkeys([("µm", "1/cm"), ("1/cm", "µm")], lambda x: 1e4 / x),
}
_LOGARITHMS = {"transmittance": "absorbance", "reflectance": "log(1/R)"}
# An intensity is no ratio: its wavenumbers may be Raman shifts, and it depends on a bin's width.
_RATIOS = {*_LOGARITHMS, *_LOGARITHMS.values(), "Kubelka-Munk"}


@dataclass(frozen=True, eq=False)
class SpectralScale:
    """The axis, unit and quantity that spectra are to have. What is None is not known."""

    axis: Floats
    unit: str | None
    quantity: str | None
    names: Sequence[str] | None = None

    @classmethod
    def of_model(cls, expected: Expected) -> Self:
        """A model's axis is the names of its columns that are numbers."""
        (unit, points), usual = axis_of(expected.names), expected.usual
        unit = usual.get("unit") or unit
        return cls(np.array([*points.values()]), unit, usual.get("quantity"), [*points])

    def covered_by(self, found: Measurements) -> np.ndarray:
        """Which of these points lie among those of a spectrum."""
        axis = self._axis_of(found)
        if same_points(self.axis, axis) is not None:
            return np.ones(len(self.axis), dtype=bool)
        slack = _steps(self.axis) / 100
        return (self.axis >= axis.min() - slack) & (self.axis <= axis.max() + slack)

    def place(self, found: Measurements, needed: np.ndarray) -> tuple[Floats, list[str]]:
        """The values at the `needed` points, and what was done to them, such as "interpolated".

        A ValueError says why a spectrum has none.
        """
        axis, values = self._axis_of(found), self._values_of(found)
        changes = [
            f"converted from {given} to {wanted}"
            for given, wanted in ((found.unit, self.unit), (found.quantity, self.quantity))
            if given and wanted and given != wanted
        ]
        if np.array_equal(axis, self.axis):
            return values if needed.all() else values[:, needed], changes
        if (nearest := same_points(self.axis, axis, needed)) is not None:
            return values[:, nearest], changes
        values = _interpolate(axis, values, self.axis[needed], _steps(self.axis)[needed])
        return values, [*changes, "interpolated from another axis"]

    def mirrors(self, found: Measurements, expected: Expected) -> np.ndarray:
        """Which rows are `upside_down` to a model's, unless both quantities are known."""
        axis, (points, mean) = (
            self._axis_of(found),
            np.reshape([*expected.typical.items()], (-1, 2)).T,
        )
        inside = (points >= axis.min()) & (points <= axis.max())
        if (found.quantity and expected.usual.get("quantity")) or inside.sum() < _SHORTEST_AXIS:
            return np.zeros(len(found.table), dtype=bool)
        order = np.argsort(axis)
        near = order[np.searchsorted(axis[order], points[inside])]
        return upside_down(self._values_of(found)[:, near], mean[inside])

    def _axis_of(self, found: Measurements) -> Floats:
        axis = np.asarray(found.axis, dtype=float)
        if not (found.unit and self.unit) or found.unit == self.unit:
            return axis
        units = found.unit, self.unit
        if units not in _UNITS or (
            "1/cm" in units and not {found.quantity, self.quantity} & _RATIOS
        ):
            raise ValueError(f"its axis is in {found.unit}, and {self.unit} is needed.")
        with np.errstate(divide="ignore"):
            return _UNITS[units](axis)

    def _values_of(self, found: Measurements) -> Floats:
        values, given, wanted = found.table.to_numpy(float), found.quantity, self.quantity
        if not given and wanted in _RATIOS and (np.nanmedian(values, axis=1) > 10).any():
            raise ValueError(
                f"its values are too large for {wanted}. If they are in percent, say so in a "
                "first line, such as 'cm-1,%T'."
            )
        if not (given and wanted) or given == wanted:
            return values
        if _LOGARITHMS.get(given) == wanted:
            return _as_logarithm(values)
        if _LOGARITHMS.get(wanted) == given:
            return 10**-values
        raise ValueError(f"it holds {given}, and {wanted} is needed.")


def onto_model_axis(found: Measurements, expected: Expected) -> Measurements:
    """The columns of the model's axis that it reads, under the model's names for them.

    A plain table whose numbered columns are no signal on another axis is returned as it is.
    """
    scale, features = SpectralScale.of_model(expected), set(expected.features or ())
    axis, names = np.asarray(found.axis, dtype=float), scale.names or ()
    needed = np.array([name in features for name in names], dtype=bool)
    is_same = same_points(scale.axis, axis, needed) is not None
    is_signal = found.structure == "ordered" or found.unit or _has_moved(scale.axis, axis)
    if len(names) < 2 or not (is_same or is_signal):
        return found
    values, changes = scale.place(found, needed)
    if is_signal and scale.mirrors(found, expected).any():
        raise ValueError(MIRRORED.format("the training spectra"))
    notes = [*found.notes]
    if changes:
        warn_of_data(f"To suit the model, the spectra were {' and '.join(changes)}.")
    elif not np.isin(
        scale.axis[needed], [float(f"{at:.10g}") for at in axis] + axis.tolist()
    ).all():
        notes.append("the model's axis, written with other digits")
    table = pd.DataFrame(values, found.table.index, pd.Index(names)[needed])
    return replace(
        found, table=table, axis=None, unit=scale.unit, quantity=scale.quantity, notes=notes
    )


def upside_down(values: Floats, typical: Floats) -> np.ndarray:
    """Which rows are transmittances among absorbances, or the reverse, by their shapes alone.

    Such a row mirrors the `typical` spectrum, and matches it once it is converted.
    """
    found = np.zeros(len(values), dtype=bool)
    with np.errstate(all="ignore"):
        shape, points = (typical - typical.mean()) / typical.std(), len(typical)
        variances = np.einsum("ij,ij->i", values, values) / points - values.mean(axis=1) ** 2
        for at in np.flatnonzero(values @ shape / points < -0.5 * np.sqrt(variances)):
            row = values[at]
            forms = _as_logarithm(row), _as_logarithm(row / 100), 10**-row, 100 * 10**-row
            found[at] = any(
                np.corrcoef(form, typical)[0, 1] > 0.9
                and np.std(form - typical) < np.std(typical) / 2
                and np.abs(form - typical).mean() < np.abs(row - typical).mean() / 3
                for form in forms
            )
    return found


def _interpolate(axis: Floats, values: Floats, wanted: Floats, steps: Floats) -> Floats:
    """Linearly. A point stands for half a step to each side, so an end reaches that far."""
    order = np.argsort(axis)[: np.isfinite(axis).sum()]
    axis = axis[order]
    inside = wanted.clip(axis[0], axis[-1])
    if (np.abs(wanted - inside) > steps / 2).any():
        raise ValueError(
            f"its axis runs from {axis[0]:g} to {axis[-1]:g}, and {wanted.min():g} to "
            f"{wanted.max():g} is needed. Spectra are never extrapolated."
        )
    above = np.searchsorted(axis, inside).clip(1, len(axis) - 1)
    start, width = axis[above - 1], axis[above] - axis[above - 1]
    share = (inside - start) / width
    is_far = (width > _WIDEST_GAP * steps) & (np.minimum(share, 1 - share) * width > steps / 2)
    if is_far.any():
        at = is_far.argmax()
        raise ValueError(
            f"it has no point between {start[at]:g} and {axis[above[at]]:g}, where steps of "
            f"{steps[at]:.3g} are needed."
        )
    return values[:, order[above - 1]] * (1 - share) + values[:, order[above]] * share


def _steps(axis: Floats) -> Floats:
    """The distance from each point to its nearest neighbour."""
    order = np.argsort(axis)
    gaps = np.concatenate([[np.inf], np.diff(axis[order]), [np.inf]])
    steps = np.empty(len(axis))
    steps[order] = np.minimum(gaps[1:], gaps[:-1])
    return steps


def _has_moved(old: Floats, new: Floats) -> bool:
    """Whether both advance like wavelengths, on other points. Codes and lists of peaks do not."""

    def is_even(axis: Floats) -> bool:
        steps = np.diff(axis)
        return bool(np.mean(np.abs(np.diff(steps)) < np.abs(steps[1:]) / 10) > 0.9)

    if min(len(old), len(new)) < _SHORTEST_AXIS or not (is_even(old) and is_even(new)):
        return False
    return bool(max(np.isin(old, new).mean(), np.isin(new, old).mean()) < 0.5)


def _as_logarithm(shares: Floats) -> Floats:
    return -np.log10(np.maximum(shares, _DARKEST))
