"""The plots of a comparison."""

import math
from collections.abc import Iterator
from itertools import combinations, cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import TABLEAU_COLORS
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from eca_core.analysis.comparison import Comparison
from eca_core.analysis.comparison.standings import Standings
from eca_core.analysis.plots.arguments import check_result
from eca_core.analysis.plots.style import (
    BLUE,
    FAINT,
    FONT_SIZE,
    GREY,
    INK,
    MUTED,
    ROW,
    WIDTH,
    add_legend,
    longest_in_inches,
    new_axes,
    new_figure,
    title_axis,
)
from eca_core.analysis.plots.text import literal_text, shorten
from eca_core.analysis.results.kinds import kind_of_target
from eca_core.targets.naming import natural_sort

MARKS: list[Any] = [(marker, color) for marker in "os^DvPX" for color in TABLEAU_COLORS.values()]
# In inches: a line of a legend, and the side of an embedding.
LINE, PANEL = 0.19, 1.55
# In rows of the diagram: the distance between two bars.
BAR = 0.4


def plot_critical_difference(comparison: Comparison) -> Figure:
    """The contenders on a line of mean ranks, with the best on the left.

    A bar joins contenders of which no two differ clearly by the tests of `Comparison.pairs`.

    References
    ----------
    Demšar (2006). Statistical comparisons of classifiers over multiple data sets. Journal of
    Machine Learning Research 7.
    """
    check_result(comparison, Comparison)
    ranks, bars = comparison.table["rank"], list(_undivided(comparison))
    count, half = len(ranks), math.ceil(len(ranks) / 2)
    texts = [f"{shorten(name)} ({rank:.2f})" for name, rank in ranks.items()]
    top = BAR * len(bars) + 0.8
    width = max(WIDTH, 2 * longest_in_inches(texts) + max(2.2, 0.12 * count))
    figure = new_figure(0.9 + ROW * (top + half), width)
    axes = new_axes(figure)
    margin = 0.04 * (count - 1)
    axes.set(xlim=(1 - margin, count + margin), ylim=(top + half - 0.5, 0), yticks=[])
    axes.spines["top"].set(visible=True, color=INK, bounds=(1, count))
    ticks = np.asarray(MaxNLocator(8, integer=True).tick_values(1, count))
    axes.set_xticks([1, *ticks[(ticks > 1) & (ticks <= count)]])
    axes.tick_params(axis="x", length=3, top=True, labeltop=True, bottom=False, labelbottom=False)
    for place, (rank, text) in enumerate(zip(ranks, texts, strict=True)):
        is_left = place < half
        row = top + (place if is_left else count - 1 - place)
        end = 1 - margin if is_left else count + margin
        axes.plot([rank, rank, end], [0, row, row], color=MUTED, linewidth=0.8, clip_on=False)
        style = {"ha": "right" if is_left else "left", "va": "center", **_text_style(text)}
        offset = (-4 if is_left else 4, 0)
        axes.annotate(text, (end, row), offset, textcoords="offset points", **style)
    for number, ends in enumerate(bars):
        axes.plot(ranks.iloc[list(ends)], [0.5 + BAR * number] * 2, "o-", color=BLUE, lw=3, ms=3)
    standings = Standings.of(comparison.runs)
    is_short = standings.friedman and len(standings.scores) < standings.tables_needed
    note = "too few tables to claim a difference" if is_short else "a bar: no clear difference"
    axes.set_title("mean rank", color=MUTED, fontsize=FONT_SIZE)
    title_axis(axes.xaxis, note)
    return figure


def plot_head_to_head(
    comparison: Comparison, first: str | None = None, second: str | None = None
) -> Figure:
    """One contender's scores against another's: a dot for each table or, on one, for each split.

    Parameters
    ----------
    comparison : Comparison
    first, second : str, optional
        The contenders on the vertical and the horizontal axis; by default the best by rank.
    """
    check_result(comparison, Comparison)
    named = comparison.named("contender", [name for name in (first, second) if name is not None])
    others = iter(comparison.table.index.drop(named))
    first, second = (next(others) if name is None else name for name in (first, second))
    if first == second:
        raise ValueError(f"Name two different contenders, not {first!r} twice.")
    shown, standings = comparison.score_format, Standings.of(comparison.runs)
    scores = shown.sign * standings.scores[[first, second]]
    pair = Standings(standings.scores[[first, second]], standings.test_to_train).pairs.iloc[0]
    counts = [pair["wins"], pair["ties"], pair["losses"]][:: 1 if pair["first"] == first else -1]
    figure = new_figure(4.2)
    axes = new_axes(figure, "both")
    ends = [scores.to_numpy().min(), scores.to_numpy().max()]
    axes.plot(ends, ends, color=GREY, linewidth=1)
    axes.plot(scores[second], scores[first], "o", color=BLUE, alpha=0.7, mew=0)
    axes.set_aspect("equal")
    title = "{}: wins {}, ties {}, losses {}".format(shorten(first), *counts)
    axes.set_title(title, **_text_style(title))
    title_axis(axes.xaxis, f"{shown.name} of {shorten(second)}")
    title_axis(axes.yaxis, f"{shown.name} of {shorten(first)}")
    return figure


def plot_score_time(comparison: Comparison) -> Figure:
    """Each contender's mean score against the mean time of a run, with a line over their range."""
    check_result(comparison, Comparison)
    return _score_against(comparison, "seconds", "seconds for a run")


def plot_score_dimension(comparison: Comparison) -> Figure:
    """Each plugin's mean score against the mean dimension chosen, with a line over their range."""
    check_result(comparison, Comparison)
    if "dimension" not in comparison.table:
        raise ValueError("This comparison has no dimensions: only a plugin's finished run has one.")
    return _score_against(comparison, "dimension", "dimension")


def plot_embeddings(comparison: Comparison, table: str | None = None) -> Figure:
    """The transforms' embeddings of the same test rows, side by side, coloured by the target.

    They are those of the first repeat's best pipelines. More than two dimensions are shown by
    their two principal axes.

    Parameters
    ----------
    comparison : Comparison
    table : str, optional
        By default the first that has any.
    """
    check_result(comparison, Comparison)
    points = comparison.embeddings
    points = points[points["table"].isin(comparison.named("table", table))]
    if points.empty:
        raise ValueError("There are no embeddings: only a transform's finished run has one.")
    table = str(points["table"].iloc[0])
    points, names = points[points["table"] == table], comparison.table.index
    is_continuous = kind_of_target(comparison.run_info["tables"][table]).is_continuous
    classes = [] if is_continuous else natural_sort(points["label"].unique())
    marks = dict(zip(classes, cycle(MARKS)))
    legend = list(marks.items()) if len(marks) <= len(MARKS) else []
    columns = min(len(names), max(3, math.ceil(math.sqrt(len(names)))))
    rows = math.ceil(len(names) / columns)
    figure = _with_legend((PANEL + 0.3) * rows, legend, max(WIDTH, PANEL * columns))
    runs = comparison.runs[comparison.runs["table"] == table]
    dimensions = runs.drop_duplicates("contender").set_index("contender")["dimension"]
    for place, name in enumerate(names, 1):
        axes, own = new_axes(figure, None, (rows, columns, place)), points["contender"] == name
        axes.set(xticks=[], yticks=[], box_aspect=1)
        axes.spines[:].set(visible=True, color=FAINT)
        size = f"dimension {dimensions[name]:.0f}" if own.any() else "failed"
        title = f"{shorten(name, 18)}\n{size}"
        axes.set_title(title, **_text_style(title))
        _scatter(axes, points[own], marks)
    if is_continuous:
        dots = next(axes.collections[0] for axes in figure.axes if axes.collections)
        bar = figure.colorbar(dots, ax=figure.axes, location="bottom", aspect=40, shrink=0.6)
        bar.ax.tick_params(length=0, labelsize=FONT_SIZE, labelcolor=MUTED)
    return figure


def _scatter(axes: Axes, points: pd.DataFrame, marks: dict[Any, tuple[str, str]]) -> None:
    if points.empty:
        return
    if not points["y"].any():
        # With one dimension, the rows would hide each other.
        points = points.assign(y=np.random.default_rng(0).random(len(points)))
    style: dict[str, Any] = {"s": 9, "linewidths": 0, "alpha": 0.8, "rasterized": True}
    if not marks:
        axes.scatter(points["x"], points["y"], c=points["label"].astype(float), **style)
    for label, (marker, color) in marks.items():
        own = points[points["label"] == label]
        axes.scatter(own["x"], own["y"], marker=marker, color=color, **style)


def _undivided(comparison: Comparison) -> Iterator[tuple[int, int]]:
    """The first and last place of each longest stretch of contenders without a clear difference."""
    names, pairs, reached = (
        list(comparison.table.index),
        comparison.pairs.dropna(subset="better"),
        0,
    )
    clear = set(zip(pairs["first"], pairs["second"], strict=True))
    for start in range(len(names)):
        end = max(start, reached)
        while end + 1 < len(names) and clear.isdisjoint(combinations(names[start : end + 2], 2)):
            end += 1
        if end > max(start, reached):
            yield start, end
        reached = end


def _score_against(comparison: Comparison, column: str, title: str) -> Figure:
    table, shown = comparison.table.dropna(subset=column), comparison.score_format
    runs = comparison.runs[comparison.runs["status"] == "ok"]
    marks = list(zip(table.index, cycle(MARKS)))
    figure = _with_legend(3.1, marks)
    axes = new_axes(figure, "y")
    for name, (marker, color) in marks:
        score, own = shown.sign * table["score"][name], runs.loc[runs["contender"] == name, column]
        axes.plot([own.min(), own.max()], [score] * 2, color=color, alpha=0.35, linewidth=1)
        axes.plot(table[column][name], score, marker, color=color, mew=0, ms=7)
    if len(runs) and runs[column].max() > 10 * runs[column].min():
        axes.set_xscale("log")
        is_vast = runs[column].max() > 1000 * runs[column].min()
        axes.xaxis.set_major_locator(LogLocator(subs=(1,) if is_vast else (1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.tick_params(which="minor", length=0)
    title_axis(axes.xaxis, title)
    title_axis(axes.yaxis, shown.name)
    return figure


def _with_legend(
    height: float, marks: list[tuple[Any, tuple[str, str]]], width: float = WIDTH
) -> Figure:
    """A figure that has `height` to spare above the legend of these names and marks."""
    if not marks:
        return new_figure(height + 2 * LINE, width)
    longest = longest_in_inches([shorten(name) for name, _ in marks])
    columns = max(1, int(width / (0.4 + longest)))
    figure = new_figure(height + LINE * math.ceil(len(marks) / columns), width)
    lines = [(name, Line2D([], [], ls="", marker=m, color=c, mew=0)) for name, (m, c) in marks]
    add_legend(figure, lines, columns)
    return figure


def _text_style(text: str) -> dict[str, Any]:
    return {"color": INK, "fontsize": FONT_SIZE, **literal_text([text.replace("\n", " ")])}
