"""A nested estimate: its folds, and its permutations."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from eca_core.analysis.estimate import NestedEstimate
from eca_core.analysis.plots.arguments import check_result
from eca_core.analysis.plots.style import (
    BLUE,
    GREY,
    ORANGE,
    add_legend,
    new_axes,
    new_figure,
    title_axis,
)
from eca_core.analysis.results.scores import ScoreFormat


def plot_folds(estimate: NestedEstimate) -> Figure:
    """Each outer fold's score beside its search's own, with the estimate and its interval.

    A fold that has no score of its own, because it lacks a class, has no dot.

    Parameters
    ----------
    estimate : NestedEstimate
    """
    check_result(estimate, NestedEstimate)
    folds, (name, sign) = estimate.folds, ScoreFormat.of(estimate.run_info)
    numbers, own, honest = folds["fold"], sign * folds["cv_score"], sign * folds["test_score"]
    figure = new_figure(3.3)
    axes = new_axes(figure, grid="y")
    axes.vlines(numbers, own, honest, color=GREY, linewidth=1)
    (rings,) = axes.plot(numbers, own, "o", mec=ORANGE, mfc="white", mew=1.5)
    (dots,) = axes.plot(numbers, honest, "o", color=BLUE)
    entries: list[tuple[str, Artist]] = [
        ("the search's own score", rings),
        ("on held-out rows", dots),
        ("estimate", axes.axhline(sign * estimate.score, color=BLUE, linewidth=1.4)),
    ]
    if np.isfinite(bounds := sign * np.array(estimate.interval)).all():
        band = axes.axhspan(*bounds, color=BLUE, alpha=0.12, linewidth=0)
        entries.append((f"{100 * estimate.confidence:g}% interval", band))
    axes.margins(x=0.1, y=0.15)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    title_axis(axes.xaxis, "outer fold")
    title_axis(axes.yaxis, name)
    add_legend(figure, entries, columns=2)
    return figure


def plot_permutations(estimate: NestedEstimate) -> Figure:
    """The estimate with the true labels, beside the estimates with permuted ones.

    Parameters
    ----------
    estimate : NestedEstimate
        One that was made with permutations.
    """
    check_result(estimate, NestedEstimate)
    if estimate.p_value is None:
        raise ValueError("This estimate has no permuted scores. Ask nested_estimate for some.")
    name, sign = ScoreFormat.of(estimate.run_info)
    scores, true_score = sign * estimate.permuted_scores, sign * estimate.score
    span = np.nanmin([*scores, true_score]), np.nanmax([*scores, true_score])
    figure = new_figure(2.6)
    axes = new_axes(figure, grid="y")
    axes.hist(scores, bins=30, range=span, color=GREY)
    entries = [
        ("permuted labels", axes.patches[0]),
        ("true labels", axes.axvline(true_score, color=BLUE, linewidth=2)),
    ]
    axes.locator_params("y", integer=True)
    title_axis(axes.xaxis, name)
    title_axis(axes.yaxis, "permutations")
    add_legend(figure, entries, columns=2)
    return figure
