"""The progress of a search over time."""

from matplotlib.figure import Figure

from eca_core.analysis.plots.arguments import check_result
from eca_core.analysis.plots.style import (
    INK,
    ORANGE,
    add_legend,
    new_axes,
    new_figure,
    scatter_candidates,
    score_floor,
    time_unit,
    title_axis,
)
from eca_core.estimator import ECAClassifier


def plot_progress(model: ECAClassifier) -> Figure:
    """The best score over time, above the score of every candidate.

    Only a candidate that finished every fold can be the best. Scores far below the rest are drawn
    on the lower edge.

    Parameters
    ----------
    model : ECAClassifier
    """
    check_result(model, ECAClassifier)
    history = model.history_.sort_values("elapsed", kind="stable")
    unit, length = time_unit(history["elapsed"].max())
    times, status = history["elapsed"] / length, history["status"]
    best = history["score"].where(status == "ok").cummax().ffill()
    scores = history["score"].clip(lower=min(score_floor(history["score"]), best.min()))

    figure = new_figure(3.3)
    axes = new_axes(figure, grid="y")
    scatter_candidates(axes, times, scores, status)
    axes.step(times, best, where="post", color=INK, linewidth=1.4, label="best so far")
    winner = model.run_info_["winner"]
    axes.plot(
        times[winner], model.best_score_, "*", color=ORANGE, mec="white", ms=14, label="chosen"
    )
    axes.set_xlim(left=0)
    title_axis(axes.xaxis, f"{unit} into the search")
    title_axis(axes.yaxis, model.run_info_["scoring"])
    add_legend(figure, [(line.get_label(), line) for line in reversed(axes.lines)], columns=4)
    return figure
