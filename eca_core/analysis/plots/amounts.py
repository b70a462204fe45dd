"""Plots of predicted amounts: against the measured ones, and their residuals."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from eca_core.analysis.plots.arguments import held_out_of, with_target
from eca_core.analysis.plots.style import (
    BLUE,
    MOST_VECTOR_POINTS,
    MUTED,
    ORANGE,
    add_legend,
    new_axes,
    new_figure,
    title_axis,
)
from eca_core.analysis.results.validation import Validation
from eca_core.estimator import SearchEstimator
from eca_core.targets import Amounts


def plot_predictions(result: SearchEstimator | Validation) -> Figure:
    """Out-of-fold predictions against the measured amounts, with the least-squares line.

    Each row is drawn once, with its first prediction if the folds are repeated.

    Parameters
    ----------
    result : ECARegressor, NestedEstimate or Evaluation
        A model's predictions are those of its best pipeline, on the folds that chose it.
    """
    table, output = held_out_of(result, Amounts)
    rows, slope = table.drop_duplicates("row"), output.errors(table)["metrics"]["slope"]
    centre = table["label"].mean(), table["prediction"].mean()
    figure = new_figure(3.7)
    axes = _scatter(figure, rows["label"], rows["prediction"])
    ideal = axes.axline((centre[0], centre[0]), slope=1, color=MUTED, linewidth=1, linestyle="--")
    entries = [("predicted = measured", ideal)]
    if np.isfinite(slope):
        entries.append(("least squares", axes.axline(centre, slope=slope, color=ORANGE, lw=1.4)))
    limits = [*axes.get_xlim(), *axes.get_ylim()]
    axes.set(xlim=(min(limits), max(limits)), ylim=(min(limits), max(limits)))
    title_axis(axes.xaxis, with_target("measured", result))
    title_axis(axes.yaxis, with_target("predicted", result))
    add_legend(figure, entries, columns=2)
    return figure


def plot_residuals(result: SearchEstimator | Validation) -> Figure:
    """Out-of-fold residuals, as predicted minus measured, against the predicted amounts.

    A curve suggests a missed nonlinearity, and a funnel shows errors that grow with the amount.
    Each row is drawn once, with its first prediction if the folds are repeated.

    Parameters
    ----------
    result : ECARegressor, NestedEstimate or Evaluation
        A model's predictions are those of its best pipeline, on the folds that chose it.
    """
    table, output = held_out_of(result, Amounts)
    rows, metrics = table.drop_duplicates("row"), output.errors(table)["metrics"]
    figure = new_figure(3.7)
    axes = _scatter(figure, rows["prediction"], rows["prediction"] - rows["label"])
    axes.axhline(0, color=MUTED, linewidth=1, linestyle="--")
    bias = axes.axhline(metrics["bias"], color=ORANGE, linewidth=1.4)
    band = axes.axhspan(-metrics["rmse"], metrics["rmse"], color=BLUE, alpha=0.1, linewidth=0)
    axes.use_sticky_edges = False
    title_axis(axes.xaxis, with_target("predicted", result))
    title_axis(axes.yaxis, with_target("predicted − measured", result))
    add_legend(figure, [("bias", bias), ("± RMSE", band)], columns=2)
    return figure


def _scatter(figure: Figure, x: pd.Series, y: pd.Series) -> Axes:
    axes = new_axes(figure, grid="both")
    is_crowded = len(x) > MOST_VECTOR_POINTS
    style: dict[str, Any] = {"ms": 3 if is_crowded else 5, "rasterized": is_crowded}
    axes.plot(
        np.asarray(x, float), np.asarray(y, float), "o", color=BLUE, alpha=0.6, mew=0, **style
    )
    return axes
