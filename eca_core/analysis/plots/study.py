"""A study, drawn like figure 4 of Bürger and Pauli (2016)."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from eca_core.analysis.plots.arguments import check_result
from eca_core.analysis.plots.style import (
    BLUE,
    FAINT,
    GREY,
    INK,
    MUTED,
    ORANGE,
    WIDTH,
    add_legend,
    name_rows,
    new_axes,
    new_figure,
    note_rows,
    time_unit,
    title_axis,
)
from eca_core.analysis.results.scores import ScoreFormat
from eca_core.analysis.study import Study
from eca_core.analysis.study.comparison import ALPHA
from eca_core.analysis.study.variants import REFERENCE, check_variants

# For each panel, its measures with their names and colours.
PANELS = {
    "scores": {"cv_score": ("cross-validation", GREY), "test_score": ("test", BLUE)},
    "time": {"seconds": ("time", ORANGE)},
}


def plot_study(
    study: Study,
    panel: Literal["scores", "time"] | None = None,
    *,
    variants: Iterable[str] | None = None,
) -> Figure:
    """How far each variant's scores and time are from those of the full search.

    A bar is the mean difference, and the line around its end is the variant's standard deviation.
    A star marks p < 0.05 in Welch's test, and a dagger in the corrected paired test.

    Parameters
    ----------
    study : Study
        It must hold the variant "full" and one more.
    panel : {"scores", "time"}, optional
        By default both, side by side.
    variants : iterable of str, optional
        By default, all that the study has.

    References
    ----------
    Bürger and Pauli (2016). Understanding the interplay of simultaneous model selection and
    representation optimization for classification tasks. ICPRAM. Figure 4.
    """
    check_result(study, Study)
    if panel is not None and panel not in PANELS:
        raise ValueError(f"panel takes 'scores', 'time' or None for both, not {panel!r}.")
    table, panels = _compared(study, variants), [panel] if panel else list(PANELS)
    figure = new_figure(1.1 + 0.38 * len(table), WIDTH if panel else 1.7 * WIDTH)
    entries, shown = [], ScoreFormat.of(study.run_info)
    for place, name in enumerate(panels, 1):
        axes = new_axes(figure, grid="x", position=(1, len(panels), place))
        if name == "time":
            unit, length = time_unit(study.table["seconds"].max())
            entries += _bars(axes, table, name, 1 / length, "{:+z.1f}".format)
        else:
            unit = shown.name
            entries += _bars(axes, table, name, shown.sign, partial(shown.magnitude, plus="+"))
        for row in range(0, len(table), 2):
            axes.axhspan(row - 0.5, row + 0.5, color=FAINT, alpha=0.5, linewidth=0, zorder=0)
        name_rows(axes, table.index)
        axes.tick_params(labelleft=place == 1)
        title_axis(axes.xaxis, f"{unit}, minus {REFERENCE}")
    for test in ("* Welch", "† corrected"):
        entries.append((f"{test} p < {ALPHA}", Line2D([], [], linestyle="")))
    add_legend(figure, entries, columns=2 if panel else len(entries))
    return figure


def _compared(study: Study, variants: Iterable[str] | None) -> pd.DataFrame:
    """The rows of the study's table that are to be drawn."""
    held = list(study.table.index)
    names = held if variants is None else check_variants(variants)
    if lacking := [name for name in (REFERENCE, *names) if name not in held]:
        raise ValueError(f"The plot needs {lacking[0]!r}, but the study has {', '.join(held)}.")
    if names == [REFERENCE]:
        raise ValueError(f"The plot needs a variant to compare with {REFERENCE!r}.")
    return study.table.loc[[name for name in names if name != REFERENCE]]


def _bars(
    axes: Axes, table: pd.DataFrame, panel: str, factor: float, as_text: Callable[[float], str]
) -> list[tuple[str, Artist]]:
    measures = PANELS[panel]
    entries: list[tuple[str, Artist]] = []
    for place, (measure, (label, color)) in enumerate(measures.items()):
        rows = np.arange(len(table)) + 0.4 * (place - (len(measures) - 1) / 2)
        leads, spreads = (
            table[f"{measure}_difference"] * factor,
            table[f"{measure}_sd"] * abs(factor),
        )
        entries.append((label, axes.barh(rows, leads, 0.36, color=color)[0]))
        axes.errorbar(leads, rows, xerr=spreads, fmt="none", ecolor=INK, elinewidth=0.8, capsize=2)
        tests = table[[f"{measure}_welch_p", f"{measure}_corrected_p"]].to_numpy() < ALPHA
        notes = (
            f"{as_text(lead)} {'*' * welch}{'†' * corrected}".replace("-", "−")
            for lead, (welch, corrected) in zip(leads, tests.tolist(), strict=True)
        )
        note_rows(axes, notes, rows)
    axes.axvline(0, color=MUTED, linewidth=0.8)
    return entries
