"""The look that all plots share. It is set on each figure, and never in matplotlib's settings."""

import math
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from eca_core.analysis.plots.text import NAME_WIDTH, literal_text, shorten

# In inches. At this width a plot fits one column of a paper, and can be read on a phone.
WIDTH, ROW = 4.7, 0.24
FONT_SIZE, POINTS_PER_INCH = 9, 72

INK, MUTED, GREY, FAINT = "#1c2530", "#5b6775", "#b4bdc8", "#e8ecf0"
BLUE, ORANGE, RED = "#1f65a8", "#e08214", "#b93434"
BLUES = LinearSegmentedColormap.from_list("blues", ["#eef4fa", "#7fb0db", "#124a80"])

# More points than this are drawn as pixels, which keeps a vector file small.
MOST_VECTOR_POINTS = 1000


def new_figure(height: float, width: float = WIDTH) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def new_axes(figure: Figure, grid: Any = None, position: Sequence[int] = (1, 1, 1)) -> Axes:
    """Axes with no frame, and faint lines across the axis `grid`: "x", "y", "both" or None."""
    axes = figure.add_subplot(*position, axisbelow=True)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelsize=FONT_SIZE, labelcolor=MUTED)
    axes.grid(False)
    if grid:
        axes.grid(axis=grid, color=FAINT, linewidth=0.8)
        axes.locator_params(grid, nbins=6 if grid == "y" else 4, steps=[1, 2, 5, 10])
    return axes


def title_axis(axis: Axis, title: str) -> None:
    text = shorten(title, 40)
    axis.set_label_text(text, color=MUTED, fontsize=FONT_SIZE, **literal_text([text]))


def name_ticks(axis: Axis, names: Iterable[Any], width: int = NAME_WIDTH, **style: Any) -> None:
    """Put the names at 0, 1, 2 and so on."""
    texts = [shorten(name, width) for name in names]
    axis.set_ticks(range(len(texts)), texts, color=INK, **literal_text(texts), **style)


def name_rows(axes: Axes, names: Sequence[Any] | pd.Index, width: int = NAME_WIDTH) -> None:
    """Label the y axis with the names, the first at the top."""
    name_ticks(axes.yaxis, names, width)
    axes.set_ylim(len(names) - 0.4, -0.6)


def note_rows(axes: Axes, notes: Iterable[str], rows: Iterable[float] | None = None) -> None:
    """Write a column of notes to the right of the axes, by default one for each named row."""
    for row, note in zip(count() if rows is None else rows, notes, strict=False):
        axes.annotate(
            note,
            (1, row),
            xytext=(6, 0),
            xycoords=axes.get_yaxis_transform(),
            textcoords="offset points",
            va="center",
            color=INK,
            fontsize=FONT_SIZE,
        )


def add_legend(figure: Figure, entries: Sequence[tuple[Any, Artist]], columns: int) -> None:
    """A legend of names and their marks, under the axes."""
    texts = [shorten(name) for name, _ in entries]
    # The names are set afterwards: some versions leave out one that starts with an underscore.
    legend = figure.legend(
        [mark for _, mark in entries],
        ["name"] * len(entries),
        loc="outside lower center",
        ncols=columns,
        frameon=False,
        fontsize=FONT_SIZE,
        labelcolor=INK,
        handlelength=1.2,
        handletextpad=0.4,
        columnspacing=1.2,
    )
    for label, text in zip(legend.get_texts(), texts, strict=True):
        label.set(text=text, **literal_text(texts))


def scatter_candidates(axes: Axes, x: Any, y: Any, status: pd.Series) -> None:
    """A dot for each candidate that has a score; those that finished lie on top."""
    is_crowded = len(status) > MOST_VECTOR_POINTS
    style: dict[str, Any] = {"ms": 2.5 if is_crowded else 4, "mew": 0, "rasterized": is_crowded}
    for name, label, color in (("discarded", "discarded early", GREY), ("ok", "finished", BLUE)):
        if (own := status == name).any():
            axes.plot(x[own], y[own], "o", color=color, alpha=0.7, label=label, **style)


def longest_in_inches(texts: Sequence[str]) -> float:
    """The length of the longest of the texts."""
    font = FontProperties(family=literal_text(texts)["fontfamily"], size=FONT_SIZE)
    sizes = (text_to_path.get_text_width_height_descent(text, font, False) for text in texts)
    return max(width for width, _, _ in sizes) / POINTS_PER_INCH


def text_color_on(shade: float) -> str:
    """The colour of text on `BLUES(shade)`."""
    return "white" if shade > 0.66 else INK


def score_floor(scores: pd.Series) -> float:
    """The lowest score to draw, so that a few bad candidates do not compress the good ones."""
    spread = scores.max() - scores.median()
    return float(max(scores.min(), scores.max() - 4 * spread if spread else -math.inf))


def time_unit(seconds: float) -> tuple[str, int]:
    """The name and the length in seconds of a unit that suits this long a time."""
    if seconds >= 5 * 3600:
        return "hours", 3600
    return ("minutes", 60) if seconds >= 5 * 60 else ("seconds", 1)
