"""Plots of a validation: ROC, precision-recall and calibration curves, and the batches."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import TABLEAU_COLORS
from matplotlib.figure import Figure
from sklearn.metrics import precision_recall_curve, roc_curve

from eca_core.analysis.estimate import NestedEstimate
from eca_core.analysis.evaluation import Evaluation
from eca_core.analysis.plots.arguments import check_result, held_out_of
from eca_core.analysis.plots.style import (
    BLUE,
    MUTED,
    ROW,
    add_legend,
    name_rows,
    new_axes,
    new_figure,
    note_rows,
    title_axis,
)
from eca_core.analysis.results.intervals import Design
from eca_core.analysis.results.validation import Validation
from eca_core.arguments import check_count, suggest
from eca_core.numerics import Floats
from eca_core.targets import Classes
from eca_core.targets.measures import share
from eca_core.targets.naming import natural_sort

MOST_BINS, ROWS_PER_BIN = 10, 15
GUIDE: dict[str, Any] = {"color": MUTED, "linewidth": 1, "linestyle": "--"}


class _Test(NamedTuple):
    """One class against the rest."""

    label: Any
    color: Any
    actual: np.ndarray
    called: np.ndarray
    scores: Floats


def plot_roc(result: Validation) -> Figure:
    """Sensitivity against 1 − specificity at every threshold, with a dot for the model's decisions.

    Without a positive class, each of the ten largest has a curve against the rest.

    Parameters
    ----------
    result : Evaluation or NestedEstimate
    """
    tests = list(_tests(result))
    figure, axes = _unit_square("1 − specificity", "sensitivity")
    entries: list[tuple[Any, Artist]] = []
    for label, color, actual, called, scores in tests:
        (curve,) = axes.plot(*roc_curve(actual, scores)[:2], color=color)
        axes.plot(
            called[~actual].mean(), called[actual].mean(), "o", color=color, mec="white", ms=8
        )
        entries.append((label, curve))
    add_legend(figure, [*entries, ("chance", axes.plot([0, 1], [0, 1], **GUIDE)[0])], columns=2)
    return figure


def plot_precision_recall(result: Validation) -> Figure:
    """Precision against recall at every threshold, with a dot for the model's decisions.

    Without a positive class, each of the ten largest has a curve against the rest.

    Parameters
    ----------
    result : Evaluation or NestedEstimate
    """
    tests = list(_tests(result))
    figure, axes = _unit_square("recall", "precision")
    entries: list[tuple[Any, Artist]] = []
    for label, color, actual, called, scores in tests:
        precision, recall, _ = precision_recall_curve(actual, scores, drop_intermediate=True)
        entries.append((label, axes.step(recall, precision, where="post", color=color)[0]))
        if called.any():
            axes.plot(
                called[actual].mean(), actual[called].mean(), "o", color=color, mec="white", ms=8
            )
    if len(tests) == 1:
        entries.append(("chance", axes.axhline(tests[0].actual.mean(), **GUIDE)))
    add_legend(figure, entries, columns=2)
    return figure


def plot_calibration(result: Validation) -> Figure:
    """How often the positive class occurs, against its probability, in bins of equal size.

    A line is a bin's interval. Without a positive class, the plot shows how often the predicted
    class is right, against the probability that it was given.

    Parameters
    ----------
    result : Evaluation or NestedEstimate
    """
    check_result(result, Evaluation, NestedEstimate)
    (rows, _), label = held_out_of(result, Classes), result.positive_label
    if label is None:
        scores, hits = result.probabilities.max(axis=1), rows["label"] == rows["prediction"]
    else:
        scores, hits = result.probabilities[label], rows["label"] == label
    count = int(np.clip(rows["row"].nunique() // ROWS_PER_BIN, 2, MOST_BINS))
    bins = np.searchsorted(np.quantile(scores, np.arange(1, count) / count), scores)
    measures = {own: share(hits.to_numpy(), bins == own) for own in np.unique(bins)}
    table = Design.of(rows.drop(columns="fold", errors="ignore")).table(measures, result.confidence)
    means = scores.groupby(bins).mean()

    names = (
        ("probability of the prediction", "share right")
        if label is None
        else ("predicted probability", "observed share")
    )
    figure, axes = _unit_square(*names)
    (dots,) = axes.plot(means, table["value"], "o", color=BLUE)
    axes.vlines(means, table["low"], table["high"], color=BLUE, linewidth=1)
    ideal = "calibrated", axes.plot([0, 1], [0, 1], **GUIDE)[0]
    add_legend(figure, [("predicted class" if label is None else label, dots), ideal], columns=2)
    return figure


def plot_batches(result: Validation, metric: str | None = None, *, top: int = 30) -> Figure:
    """A metric within each batch, with its interval, beside its value for all rows.

    Parameters
    ----------
    result : Evaluation or NestedEstimate
        One that was given batches.
    metric : str, optional
        A row of `metrics`; by default the accuracy, or the RMSE.
    top : int, default=30
        If there are more batches, the largest are shown.
    """
    check_result(result, Evaluation, NestedEstimate)
    if result.batch_metrics is None:
        raise ValueError("This result has no batches. Give them as batches=.")
    largest = result.predictions["batch"].value_counts().index[: check_count("top", top)]
    parts = result.batch_metrics.loc[natural_sort(largest)]
    overall = "mean" if getattr(result, "site_column", None) else "all rows"
    return _forest(result, parts, metric or result.metrics.index[0], ("batch", overall))


def plot_sites(estimate: NestedEstimate, metric: str | None = None) -> Figure:
    """A metric at each site that was left out, with its interval, beside the mean over the sites.

    Parameters
    ----------
    estimate : NestedEstimate
    metric : str, optional
        A row of `metrics`; by default the scorer.
    """
    check_result(estimate, NestedEstimate)
    if estimate.site_metrics is None:
        raise ValueError('This estimate left out no sites. Give batches, and cv="batches".')
    metric = metric or estimate.score_metric or estimate.metrics.index[0]
    return _forest(estimate, estimate.site_metrics, metric, ("site", "mean"))


def _forest(result: Validation, parts: pd.DataFrame, metric: str, names: tuple[str, str]) -> Figure:
    if metric not in result.metrics.index:
        raise ValueError(f"There is no metric {metric!r}. {suggest(metric, result.metrics.index)}")
    table = pd.DataFrame(parts.xs(metric, level="metric"))
    figure = new_figure(1 + ROW * len(table))
    axes = new_axes(figure, grid="x")
    (dots,) = axes.plot(table["value"], range(len(table)), "o", color=BLUE)
    axes.hlines(range(len(table)), table["low"], table["high"], color=BLUE, linewidth=1)
    overall = axes.axvline(result.overall["value"][metric], **GUIDE)
    name_rows(axes, table.index)
    note_rows(axes, (result.output.metric_value(metric, value) for value in table["value"]))
    title_axis(axes.xaxis, result.output.metric_name(metric))
    add_legend(figure, list(zip(names, (dots, overall), strict=True)), columns=2)
    return figure


def _tests(result: Validation) -> Iterator[_Test]:
    check_result(result, Evaluation, NestedEstimate)
    rows, _ = held_out_of(result, Classes)
    if len(sizes := rows["label"].value_counts()) < 2:
        raise ValueError("A curve needs rows of at least two classes, and these have one.")
    largest = sizes.index[: len(TABLEAU_COLORS)].tolist()
    shown = [result.positive_label] if result.positive_label in sizes.index.tolist() else largest
    columns = [pair for pair in result.probabilities.items() if pair[0] in shown]
    for (label, scores), color in zip(columns, TABLEAU_COLORS, strict=False):
        actual, called = ((rows[name] == label).to_numpy() for name in ("label", "prediction"))
        yield _Test(label, color, actual, called, scores.to_numpy())


def _unit_square(x: str, y: str) -> tuple[Figure, Axes]:
    figure = new_figure(3.9)
    axes = new_axes(figure, grid="both")
    ticks = np.linspace(0, 1, 6)
    axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), xticks=ticks, yticks=ticks)
    title_axis(axes.xaxis, x)
    title_axis(axes.yaxis, y)
    return figure, axes
