"""The axis of a signal, such as its wavelengths, from the names of its columns."""

import re
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from eca_core.analysis.plots.style import title_axis
from eca_core.analysis.plots.text import literal_text, shorten
from eca_core.model.headers import largest_series
from eca_core.numerics import Floats

NM, PER_CM = "nm", "cm⁻¹"
QUANTITIES = {NM: "wavelength", "µm": "wavelength", PER_CM: "wavenumber"}
SPELLINGS = {NM: r"(?<![a-z])nm(?![a-z])", PER_CM: r"cm.?[-⁻][1¹]|1/cm|wavenumber"}
# Where the two ends of bare numbers lie, for instruments that no other kind shares a range with.
USUAL_RANGES = (
    (NM, (340, 1400), (2390, 2600)),
    (NM, (840, 860), (1040, 1110)),
    (PER_CM, (340, 1000), (3500, 7600)),
    (PER_CM, (3500, 4600), (7000, 13000)),
)
# An infrared spectrum reaches further than a Raman one, and is drawn from right to left.
INFRARED = 3500


class SignalAxis(NamedTuple):
    """The `names` at some `positions` of a signal, and their `numbers` if they are an axis.

    The `unit` is empty if it is unknown, and `is_assumed` if only the range suggests it.
    """

    positions: np.ndarray
    names: list[str]
    numbers: Floats | None = None
    unit: str = ""
    is_assumed: bool = False

    @classmethod
    def of(cls, signals: pd.DataFrame, stated: str | None) -> Self:
        """That of a table of mean signals, whose file may have `stated` a unit."""
        positions, names = (signals.index.get_level_values(level) for level in (0, 1))
        plain = cls(positions.to_numpy(), list(map(str, names)))
        series = largest_series(plain.names, np.arange(len(names)))
        numbers, steps = series.numbers, np.diff(series.numbers)
        if len(numbers) < len(names) or not ((steps >= 0).all() or (steps <= 0).all()):
            return plain
        text = (stated or plain.names[0]).lower()
        named = (unit for unit, pattern in SPELLINGS.items() if re.search(pattern, text))
        if unit := next(named, stated):
            return plain._replace(numbers=numbers, unit=unit)
        if not series.is_axis() or numbers.min() <= 1:
            return plain
        usual = (
            unit
            for unit, low, high in USUAL_RANGES
            if low[0] <= numbers.min() <= low[1] and high[0] <= numbers.max() <= high[1]
        )
        unit = next(usual, "") if re.fullmatch(r"x?[\d.,]+", text) else ""
        return plain._replace(numbers=numbers, unit=unit, is_assumed=bool(unit))

    def between(self, first: float, last: float) -> str:
        """The stretch between two positions, such as "1100 to 1134 nm"."""
        if self.numbers is None:
            nearest = (np.abs(self.positions - end).argmin() for end in (first, last))
            return " to ".join(self.names[at] for at in nearest)
        low, high = sorted(np.interp([first, last], self.positions, self.numbers))
        digits = ".0f" if np.ptp(self.numbers) > 100 else ".4g"
        return f"{low:{digits}} to {high:{digits}}\N{NO-BREAK SPACE}{self.unit}".rstrip()

    def __str__(self) -> str:
        return self.between(*self.positions[[0, -1]])

    def mark(self, axes: Axes) -> None:
        """Put round numbers, or else some names, under a plot that is drawn by position."""
        if self.numbers is None:
            shown = np.unique(np.linspace(0, len(self.names) - 1, 5).round().astype(int))
            texts = [shorten(self.names[at], 10) for at in shown]
            axes.set_xticks(self.positions[shown], texts, **literal_text(texts))
            return
        order = np.argsort(self.numbers)
        numbers, locator = self.numbers[order], MaxNLocator(8, steps=[1, 2, 5, 10])
        step = np.median(np.diff(numbers))
        rounded = np.asarray(locator.tick_values(numbers[0], numbers[-1]))
        # A gap in the signal takes no room, so it gets no number.
        ticks = [tick for tick in rounded if np.abs(numbers - tick).min() <= step]
        axes.set_xticks(np.interp(ticks, numbers, self.positions[order]), map("{:g}".format, ticks))
        is_infrared = self.unit == PER_CM and numbers[-1] >= INFRARED
        axes.xaxis.set_inverted(is_infrared == (order[0] < order[-1]))
        if self.unit:
            title_axis(axes.xaxis, f"{QUANTITIES.get(self.unit, 'position')} ({self.unit})")
