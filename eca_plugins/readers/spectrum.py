"""What the readers of spectra share: one spelling for each unit and quantity, and the checks."""

import re
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from eca_core import Measurements

_UNITS = {
    "1/cm": r"1/cm|cm\W{0,2}-1|cm⁻¹|wavenumber",
    "nm": r"(?<![a-z])nm\b|nanomet",
    "µm": r"(?<![a-z])[uµμ]m\b|micromet|micron",
}
_QUANTITIES = {
    "log(1/R)": r"log\W*1/r",
    "Kubelka-Munk": r"kubelka",
    "absorbance": r"absorb|\babs\b|[,;\t] *a$",
    "transmittance": r"transmi|% ?t\b|\bt ?\(?%|[,;\t] *t$",
    "reflectance": r"reflect|% ?r\b|\br ?\(?%",
    "intensity": r"intensit|counts",
}
_SHARES = "transmittance", "reflectance"
# Building these anew would take as long as reading a small file.
_numbers_up_to = lru_cache(pd.RangeIndex)


@lru_cache
def unit_in(text: str) -> str | None:
    """The unit of an axis that a heading names, if it is a common one."""
    return _first_in(text, _UNITS)


@lru_cache
def quantity_in(text: str) -> str | None:
    """The measured quantity that a heading names, if it is a common one."""
    return _first_in(text, _QUANTITIES)


def as_spectra(
    axis: ArrayLike,
    values: ArrayLike,
    unit: str | None,
    quantity: str | None,
    in_percent: bool | None = None,
) -> Measurements:
    """One spectrum, or a row for each of several, with transmittance and reflectance as shares.

    Where the format leaves `in_percent` open, the values tell.
    """
    x, rows = np.asarray(axis, dtype=float), np.array(values, dtype=float, ndmin=2)
    if rows.shape[1] != len(x):
        raise ValueError(f"it is damaged: it has {rows.shape[1]:,} of its {len(x):,} points.")
    if len(x) < 2 or not (x[1:] > x[:-1] if x[-1] > x[0] else x[1:] < x[:-1]).all():
        raise ValueError("it is no spectrum: its axis neither rises nor falls throughout.")
    if not (is_number := np.isfinite(rows)).all():
        if not is_number.any(axis=1).all():
            raise ValueError("it is damaged: its values are no numbers.")
        rows[~is_number] = np.nan
    if quantity in _SHARES and (
        np.nanquantile(rows, 0.9) > 2 if in_percent is None else in_percent
    ):
        rows /= 100
    table = pd.DataFrame(rows, _numbers_up_to(len(rows)), _numbers_up_to(len(x)), copy=False)
    return Measurements(table, axis=x, unit=unit, quantity=quantity, structure="ordered")


def _first_in(text: str, patterns: dict[str, str]) -> str | None:
    text = text.strip().lower()
    return next((name for name, pattern in patterns.items() if re.search(pattern, text)), None)
