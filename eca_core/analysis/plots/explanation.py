"""Plots of an explanation."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.colors import TABLEAU_COLORS
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from eca_core.analysis.explanation.result import CLEAR_DIRECTION, NOVELTY_LEVEL, Explanation
from eca_core.analysis.plots.arguments import check_result
from eca_core.analysis.plots.axis import SignalAxis
from eca_core.analysis.plots.style import (
    BLUE,
    GREY,
    INK,
    MOST_VECTOR_POINTS,
    MUTED,
    ORANGE,
    RED,
    ROW,
    add_legend,
    name_rows,
    new_axes,
    new_figure,
    note_rows,
    title_axis,
)
from eca_core.analysis.plots.text import shorten
from eca_core.arguments import check_count

LEAST_P_VALUE = 1e-6


def plot_importances(explanation: Explanation, top: int = 15) -> Figure:
    """The most important features, bands or clusters, and what their higher values do."""
    check_result(explanation, Explanation)
    groups = explanation.groups.head(check_count("top", top))
    figure = new_figure(1.0 + ROW * len(groups))
    axes = new_axes(figure, grid="x")
    axes.barh(range(len(groups)), groups["importance"], 0.66, color=_colors(explanation, groups))
    name_rows(axes, groups.index)
    title_axis(axes.xaxis, "mean size of contribution")
    if entries := _directions(explanation):
        add_legend(figure, entries, 2)
    return figure


def plot_bands(explanation: Explanation) -> Figure:
    """The importance of each band of a signal, as bars behind the classes' mean signals."""
    check_result(explanation, Explanation)
    if (signals := explanation.mean_signals) is None:
        raise ValueError("The model's columns are not ordered, so use plot_importances.")
    bands, positions = explanation.groups.dropna(subset="start"), signals.index.get_level_values(0)
    figure = new_figure(2.9 + 0.2 * ((signals.shape[1] + 4) // 3))
    axes = new_axes(figure, grid="y")
    widths, colors = bands["stop"] - bands["start"], _colors(explanation, bands)
    lefts, heights = bands["start"] - 0.5, bands["importance"]
    axes.bar(lefts, heights, widths, align="edge", color=colors, ec=colors, alpha=0.45, lw=0.6)
    title_axis(axes.yaxis, "mean size of contribution")
    SignalAxis.of(signals, explanation.run_info.get("unit")).mark(axes)
    # The signals have their own units, and only their shape matters here.
    front, entries = axes.twinx(), _directions(explanation, alpha=0.45)
    front.set_axis_off()
    # Blue and orange already stand for the directions.
    for label, color in zip(signals, cycle([INK, *list(TABLEAU_COLORS.values())[2:]])):
        entries.append((label, *front.plot(positions, signals[label], color=color, linewidth=1)))
    if entries:
        add_legend(figure, entries, 3 if signals.shape[1] > 2 else 2)
    return figure


def plot_contributions(explanation: Explanation, row: int = 0, top: int = 10) -> Figure:
    """The steps from the mean training row's prediction to that of the row at position `row`."""
    check_result(explanation, Explanation)
    rows = len(explanation.predictions)
    if not (isinstance(row, int | np.integer) and -rows <= row < rows):
        raise ValueError(f"row must be a position among the {rows:,} rows, not {row!r}.")
    own = explanation.group_contributions.iloc[row]
    named = own[~explanation.groups["pooled"]].abs().nlargest(check_count("top", top)).index
    steps, deviations = own[named], explanation.deviations.iloc[row][named]
    if len(own) > len(named):
        steps = pd.concat([steps, pd.Series({"all others": own.drop(named).sum()})])
    base, end = explanation.base_values.iloc[row], explanation.predictions.iloc[row]
    figure = new_figure(0.7 + ROW * len(steps))
    axes = new_axes(figure, grid="x")
    starts, colors = base + steps.cumsum() - steps, np.where(steps > 0, ORANGE, BLUE)
    axes.use_sticky_edges = False
    axes.barh(range(len(steps)), steps.to_numpy(), 0.66, starts.to_numpy(), color=colors)
    axes.axvline(base, color=MUTED, linewidth=0.8, linestyle=":")
    axes.axvline(end, color=INK, linewidth=0.8)
    name_rows(axes, steps.index)
    note_rows(axes, ("" if np.isnan(z) else f"{z:+.1f} SD".replace("-", "−") for z in deviations))
    title_axis(axes.xaxis, explanation.quantity_of(row))
    return figure


def plot_novelty(explanation: Explanation) -> Figure:
    """Each row's p-value for being like the training rows."""
    check_result(explanation, Explanation)
    if explanation.novelty is None:
        raise ValueError("The model was saved by a version without novelty. Fit it again.")
    p_values = np.maximum(explanation.novelty.to_numpy(), LEAST_P_VALUE)
    figure = new_figure(2.4)
    axes = new_axes(figure, grid="y")
    heights, is_crowded = np.log10(p_values), len(p_values) > MOST_VECTOR_POINTS
    colors = np.where(p_values <= NOVELTY_LEVEL, RED, BLUE)
    axes.scatter(range(len(heights)), heights, 14, colors, linewidths=0, rasterized=is_crowded)
    axes.axhline(np.log10(NOVELTY_LEVEL), color=RED, linewidth=0.8, linestyle=":")
    powers = range(int(min(np.floor(heights.min()), -3)), 1)
    axes.set_yticks(powers, [f"{10.0**power:.{-power}f}" for power in powers])
    axes.locator_params("x", integer=True, min_n_ticks=1)
    title_axis(axes.xaxis, "row, counted from 0")
    title_axis(axes.yaxis, "p-value")
    return figure


def _colors(explanation: Explanation, groups: pd.DataFrame) -> list[str]:
    """With several labels, a group raises some and lowers others, so it has no one direction."""
    if explanation.directions.shape[1] > 1:
        return [GREY if is_pooled else BLUE for is_pooled in groups["pooled"]]
    clear = groups["direction"].abs() >= CLEAR_DIRECTION
    return np.where(clear, np.where(groups["direction"] > 0, ORANGE, BLUE), GREY).tolist()


def _directions(explanation: Explanation, alpha: float = 1.0) -> list:
    if explanation.directions.shape[1] > 1:
        return []
    target = explanation.run_info.get("target") if explanation.labels is None else None
    label = shorten(target or explanation.directions.columns[0], 12)
    return [
        (f"{verb} {label}", Patch(facecolor=color, alpha=alpha))
        for verb, color in (("more raises", ORANGE), ("more lowers", BLUE))
    ]
