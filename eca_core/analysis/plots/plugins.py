"""Each plugin's results in one search: its scores, alone and in pairs, and its time."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from eca_core.analysis.plots.arguments import check_kind, check_result
from eca_core.analysis.plots.counts import plugin_results
from eca_core.analysis.plots.style import (
    BLUE,
    BLUES,
    FONT_SIZE,
    GREY,
    MUTED,
    ORANGE,
    RED,
    ROW,
    add_legend,
    name_rows,
    name_ticks,
    new_axes,
    new_figure,
    note_rows,
    scatter_candidates,
    score_floor,
    text_color_on,
    time_unit,
    title_axis,
)
from eca_core.analysis.plots.text import percent
from eca_core.analysis.results.kinds import with_kinds
from eca_core.analysis.results.scores import ScoreFormat
from eca_core.analysis.runs.experiment import FAILURES
from eca_core.arguments import check_count
from eca_core.estimator import SearchEstimator

MOST_COLUMNS = 6

OUTCOMES = {
    "finished": (["ok"], BLUE),
    "discarded early": (["discarded"], GREY),
    "failed": (FAILURES, RED),
}


def plot_plugins(model: SearchEstimator, kind: str | None = None, *, top: int = 15) -> Figure:
    """The scores of each plugin's candidates, and its best one that finished every fold.

    A search tries good plugins more often, so this comparison is biased. Scores far worse than the
    rest are drawn on the edge. A candidate counts for each of its pretreatments.

    Parameters
    ----------
    model : ECAClassifier or ECARegressor
    kind : {"pretreatment", "preprocessor", "transform", "classifier", "regressor"}, optional
        By default, the classifier or the regressor.
    top : int, default=15
        The most plugins to show, best first.
    """
    kind = _check_arguments(model, kind, top)
    history, shown = with_kinds(model.record_.history, kind), ScoreFormat.of(model.run_info_)
    best = plugin_results(model.record_.history, kind)["best"].head(top)
    history = history[history[kind].isin(best.index)]
    floor = score_floor(history["score"])
    jitter = np.random.default_rng(0).uniform(-0.25, 0.25, len(history))
    rows, scores = (
        best.index.get_indexer(pd.Index(history[kind])) + jitter,
        history["score"].clip(floor),
    )

    figure = new_figure(0.9 + ROW * len(best))
    axes = new_axes(figure, grid="x")
    scatter_candidates(axes, shown.sign * scores, rows, history["status"])
    marks = shown.sign * best.clip(floor)
    axes.plot(marks, range(len(best)), "|", color=ORANGE, ms=12, mew=2, label="best")
    name_rows(axes, best.index)
    note_rows(axes, ("–" if np.isnan(score) else shown.text(score) for score in best))
    title_axis(axes.xaxis, shown.name)
    add_legend(figure, [(line.get_label(), line) for line in reversed(axes.lines)], columns=3)
    return figure


def plot_pairs(
    model: SearchEstimator, rows: str = "transform", columns: str | None = None, *, top: int = 15
) -> Figure:
    """The best score of each pair of plugins.

    A coloured cell is of a candidate that finished every fold. If all of a pair's candidates were
    discarded, the best of their scores on fewer folds is written in grey. A cross means that all
    failed, and an empty cell that the pair was never tried.

    Parameters
    ----------
    model : ECAClassifier or ECARegressor
    rows, columns : {"pretreatment", "preprocessor", "transform", "classifier", "regressor"}
        Two different kinds; by default the transform, and the classifier or the regressor. The
        best six plugins of the second are shown.
    top : int, default=15
        The most rows, best first.
    """
    rows, columns = _check_arguments(model, rows, top), _check_arguments(model, columns, top)
    if rows == columns:
        raise ValueError(f"rows and columns take two different kinds, but both are {rows!r}.")
    down = plugin_results(model.record_.history, rows).index[:top]
    across = plugin_results(model.record_.history, columns).index[:MOST_COLUMNS]
    history, shown = (
        with_kinds(model.record_.history, rows, columns),
        ScoreFormat.of(model.run_info_),
    )
    history = history[history[rows].isin(down) & history[columns].isin(across)]
    history = history.assign(finished=history["score"].where(history["status"] == "ok"))
    best = history.groupby([rows, columns])[["finished", "score"]].max()
    cells = best["finished"].unstack().reindex(index=down, columns=across)
    shade = Normalize(score_floor(best["finished"]), best["finished"].max(), clip=True)

    figure = new_figure(1.1 + ROW * len(down))
    axes = new_axes(figure)
    edges = np.arange(len(across) + 1) - 0.5, np.arange(len(down) + 1) - 0.5
    axes.pcolormesh(*edges, cells, cmap=BLUES, norm=shade, edgecolors="white", linewidth=1)
    for (row, column), finished, score in best.itertuples():
        place: Any = across.get_loc(column), down.get_loc(row)
        text = axes.text(place[0], place[1], "", ha="center", va="center", fontsize=FONT_SIZE - 1)
        if np.isnan(finished):
            text.set(
                text="×" if np.isnan(score) else shown.text(score), color=MUTED, style="italic"
            )
        else:
            text.set(text=shown.text(finished), color=text_color_on(float(shade(finished))))
    name_rows(axes, down, width=20)
    name_ticks(axes.xaxis, across, 20, rotation=35, ha="right", rotation_mode="anchor")
    return figure


def plot_time(model: SearchEstimator, kind: str | None = None, *, top: int = 10) -> Figure:
    """The time that went to each plugin's candidates, split by their outcome.

    A candidate's whole time counts, and not only that of the plugin's own step.

    Parameters
    ----------
    model : ECAClassifier or ECARegressor
    kind : {"pretreatment", "preprocessor", "transform", "classifier", "regressor"}, optional
        By default, the classifier or the regressor.
    top : int, default=10
        The most plugins to show, slowest first.
    """
    kind = _check_arguments(model, kind, top)
    history = with_kinds(model.record_.history, kind)
    slowest = plugin_results(model.record_.history, kind)["seconds"].nlargest(top)
    unit, length = time_unit(slowest.max())

    figure = new_figure(0.9 + ROW * len(slowest))
    axes = new_axes(figure, grid="x")
    entries, left = [], np.zeros(len(slowest))
    for label, (statuses, color) in OUTCOMES.items():
        own = history[history["status"].isin(statuses)].groupby(kind)["seconds"].sum()
        if len(own):
            spent = own.reindex(slowest.index, fill_value=0).to_numpy() / length
            bars = axes.barh(range(len(slowest)), spent, 0.66, left, color=color)
            entries.append((label, bars[0]))
            left = left + spent
    name_rows(axes, slowest.index)
    note_rows(axes, map(percent, slowest / model.record_.history["seconds"].sum()))
    title_axis(axes.xaxis, unit)
    add_legend(figure, entries, columns=3)
    return figure


def _check_arguments(model: SearchEstimator, kind: str | None, top: int) -> str:
    check_result(model, SearchEstimator)
    check_count("top", top)
    return check_kind(kind, model.run_info_)
