"""Plots of the user's rows: their embedding and their predictions."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import TABLEAU_COLORS, LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from eca_core.analysis.plots.arguments import check_result, held_out_of, with_target
from eca_core.analysis.plots.style import (
    BLUES,
    FAINT,
    FONT_SIZE,
    GREY,
    INK,
    MOST_VECTOR_POINTS,
    MUTED,
    WIDTH,
    add_legend,
    longest_in_inches,
    name_ticks,
    new_axes,
    new_figure,
    text_color_on,
    title_axis,
)
from eca_core.analysis.plots.text import shorten
from eca_core.analysis.results.validation import Validation
from eca_core.arguments import check_count
from eca_core.estimator import SearchEstimator
from eca_core.targets import Classes
from eca_core.targets.naming import natural_sort

CLASS_MARKS = [(marker, color) for marker in "os^D" for color in TABLEAU_COLORS.values()]
ORANGES = LinearSegmentedColormap.from_list("oranges", ["#fde9d0", "#f0a04b", "#9c4a06"])

# In inches: a digit's width, a line of a legend, and the least side of a cell that holds a count.
DIGIT, LINE, CELL = 0.08, 0.19, 0.18


def plot_embedding(model: SearchEstimator) -> Figure:
    """The input of the best pipeline's last step in the first fold, on its two principal axes.

    Rows that were held out from every step have a dark ring. If they lie among the training rows
    of their class, the representation generalises. With one dimension, each class gets a line of
    its own. Beyond the 40 largest, classes are grey. For a regressor, colour shows the amount.

    Parameters
    ----------
    model : ECAClassifier or ECARegressor
        Its `embedding_` must not be None.
    """
    check_result(model, SearchEstimator)
    if (points := model.record_.embedding) is None:
        raise ValueError("This model has no embedding_: no time was left for it. Fit for longer.")
    if model.record_.target_type.is_continuous:
        return _embed_amounts(points, with_target("measured", model))
    return _embed_classes(points)


def _embed_amounts(points: pd.DataFrame, measured: str) -> Figure:
    if is_flat := not points["y"].any():
        points = points.assign(y=points["label"])
    figure = new_figure(3.9)
    axes = new_axes(figure)
    is_crowded = len(points) > MOST_VECTOR_POINTS
    points = points.sort_values("held_out", kind="stable")
    dots = axes.scatter(
        points["x"],
        points["y"],
        s=9 if is_crowded else 25,
        c=points["label"].astype(float),
        cmap="viridis",
        edgecolors=INK,
        linewidths=(0.9 * points["held_out"]).tolist(),
        rasterized=is_crowded,
    )
    bar = figure.colorbar(dots)
    bar.ax.spines[:].set_visible(False)
    bar.ax.tick_params(length=0, labelsize=FONT_SIZE, labelcolor=MUTED)
    title_axis(bar.ax.yaxis, measured)
    _frame(axes, measured if is_flat else None)
    add_legend(figure, [("held out", _mark("o", mfc="white", mec=INK))], columns=1)
    return figure


def _embed_classes(points: pd.DataFrame) -> Figure:
    classes = pd.Index(natural_sort(points["label"].unique()))
    codes = classes.get_indexer(points["label"])
    if is_flat := not points["y"].any():
        points = points.assign(y=np.random.default_rng(0).uniform(-0.3, 0.3, len(points)) - codes)
    largest = np.sort(np.argsort(-np.bincount(codes), kind="stable")[: len(CLASS_MARKS)])
    groups = [
        (classes[c], codes == c, *mark) for c, mark in zip(largest, CLASS_MARKS, strict=False)
    ]
    if len(classes) > len(largest):
        groups.append(("other classes", ~np.isin(codes, largest), ".", GREY))
    entries = [(name, _mark(marker, color=color, mew=0)) for name, _, marker, color in groups]
    entries.append(("held out", _mark("o", mfc="white", mec=INK)))
    longest = longest_in_inches([shorten(name) for name, _ in entries])
    columns = max(1, int(WIDTH / (0.38 + longest)))

    figure = new_figure(3.7 + LINE * math.ceil(len(entries) / columns))
    axes = new_axes(figure)
    is_crowded = len(points) > MOST_VECTOR_POINTS
    for held_out, look in ((False, {"alpha": 0.45, "mew": 0}), (True, {"mec": INK, "mew": 0.7})):
        style: dict[str, Any] = {"ms": 3 if is_crowded else 5, "rasterized": is_crowded, **look}
        for _, is_member, marker, color in groups:
            own = points[is_member & (points["held_out"] == held_out)]
            axes.plot(own["x"], own["y"], marker, color=color, **style)
    _frame(axes, "spread out by class" if is_flat else None)
    add_legend(figure, entries, columns)
    return figure


def _frame(axes: Axes, substitute: str | None) -> None:
    """Title the axes. With one dimension, the vertical axis shows the `substitute`."""
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set(visible=True, color=FAINT)
    title_axis(axes.xaxis, "the only dimension" if substitute else "first principal axis")
    title_axis(axes.yaxis, substitute or "second principal axis")


def plot_confusion(result: SearchEstimator | Validation, *, top: int = 40) -> Figure:
    """The out-of-fold confusion matrix: right answers in blue, and mistakes in orange.

    A cell holds a number of rows, and is shaded by its share of the true class. Each row counts
    once, with its first prediction if the folds are repeated.

    Parameters
    ----------
    result : ECAClassifier, NestedEstimate or Evaluation
        A model's predictions are those of its best pipeline, on the folds that chose it.
    top : int, default=40
        If there are more classes, those that take part in the most mistakes are shown.
    """
    rows, output = held_out_of(result, Classes)
    table = output.errors(rows)["confusion"]
    check_count("top", top)
    counts = table.to_numpy()
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    mistakes = counts.sum(axis=0) + counts.sum(axis=1) - 2 * counts.diagonal()
    kept = np.sort(np.argsort(-mistakes, kind="stable")[:top])
    counts, shares = counts[np.ix_(kept, kept)], shares[np.ix_(kept, kept)]
    names = [shorten(name, 18) for name in table.index[kept]]

    longest = longest_in_inches(names)
    margin = 0.45 + longest
    least = max(CELL, 0.04 + DIGIT * len(str(counts.max())))
    cell = max(least, min(1.2, (WIDTH - margin) / len(kept)))
    side, names_fit = cell * len(kept), longest + DIGIT < cell
    figure = new_figure(side + (0.6 if names_fit else margin), max(WIDTH, side + margin))
    axes = new_axes(figure)
    colors = np.where(np.eye(len(kept), dtype=bool)[..., None], BLUES(shares), ORANGES(shares))
    colors[counts == 0] = 0.97, 0.975, 0.98, 1
    axes.imshow(colors, interpolation="none")
    edges = np.arange(len(kept) + 1) - 0.5
    axes.hlines(edges, edges[0], edges[-1], color="white", linewidth=1)
    axes.vlines(edges, edges[0], edges[-1], color="white", linewidth=1)
    style: dict[str, Any] = {"ha": "center", "va": "center", "in_layout": False}
    style["fontsize"] = FONT_SIZE + (2 if cell > 3 * least else -1)
    for row, column in np.argwhere(counts):
        text, color = str(counts[row, column]), text_color_on(shares[row, column])
        axes.text(column, row, text, color=color, **style)
    name_ticks(axes.yaxis, names)
    name_ticks(axes.xaxis, names)
    if not names_fit:
        name_ticks(axes.xaxis, names, rotation=90, ha="right", va="center", rotation_mode="anchor")
    title_axis(axes.xaxis, with_target("predicted", result, "class"))
    title_axis(axes.yaxis, with_target("true", result, "class"))
    return figure


def _mark(marker: str, **style: Any) -> Line2D:
    return Line2D([], [], marker=marker, linestyle="", markersize=6, **style)
