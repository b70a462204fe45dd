"""A nested estimate: its folds, and its permutations."""

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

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
from eca_core.analysis.results import NestedEstimate


def plot_folds(estimate: NestedEstimate) -> Figure:
    """Each outer fold's score beside its search's own, over the estimate and its interval.

    Parameters
    ----------
    estimate : NestedEstimate
    """
    check_result(estimate, NestedEstimate)
    folds = estimate.folds
    numbers, own, honest = folds["fold"], folds["cv_score"], folds["test_score"]
    figure = new_figure(3.3)
    axes = new_axes(figure, grid="y")
    band = axes.axhspan(*estimate.interval, color=BLUE, alpha=0.12, linewidth=0)
    axes.vlines(numbers, own, honest, color=GREY, linewidth=1)
    (rings,) = axes.plot(numbers, own, "o", mec=ORANGE, mfc="white", mew=1.5)
    (dots,) = axes.plot(numbers, honest, "o", color=BLUE)
    entries = [
        ("the search's own score", rings),
        ("on held-out rows", dots),
        ("estimate", axes.axhline(estimate.score, color=BLUE, linewidth=1.4)),
        (f"{100 * estimate.confidence:g}% interval", band),
    ]
    axes.margins(x=0.1, y=0.15)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    title_axis(axes.xaxis, "outer fold")
    title_axis(axes.yaxis, estimate.run_info["scoring"])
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
    scores = estimate.permuted_scores
    reach = min(scores.min(), estimate.score), max(scores.max(), estimate.score)
    figure = new_figure(2.6)
    axes = new_axes(figure, grid="y")
    axes.hist(scores, bins=30, range=reach, color=GREY)
    entries = [
        ("permuted labels", axes.patches[0]),
        ("true labels", axes.axvline(estimate.score, color=BLUE, linewidth=2)),
    ]
    axes.locator_params("y", integer=True)
    title_axis(axes.xaxis, estimate.run_info["scoring"])
    title_axis(axes.yaxis, "permutations")
    add_legend(figure, entries, columns=2)
    return figure
