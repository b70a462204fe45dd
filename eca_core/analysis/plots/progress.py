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
from eca_core.analysis.results.scores import ScoreFormat
from eca_core.estimator import SearchEstimator


def plot_progress(model: SearchEstimator) -> Figure:
    """The best score over time, with the score of every candidate.

    Only a candidate that finished every fold can be the best. Scores far worse than the rest are
    drawn on the edge.

    Parameters
    ----------
    model : ECAClassifier or ECARegressor
    """
    check_result(model, SearchEstimator)
    history = model.record_.history.sort_values("elapsed", kind="stable")
    unit, length = time_unit(history["elapsed"].max())
    times, status = history["elapsed"] / length, history["status"]
    best = history["score"].where(status == "ok").cummax().ffill()
    scores = history["score"].clip(lower=min(score_floor(history["score"]), best.min()))
    name, sign = ScoreFormat.of(model.run_info_)

    figure = new_figure(3.3)
    axes = new_axes(figure, grid="y")
    scatter_candidates(axes, times, sign * scores, status)
    axes.step(times, sign * best, where="post", color=INK, linewidth=1.4, label="best so far")
    winner = times[model.record_.run.winner], sign * model.record_.best_score
    axes.plot(*winner, "*", color=ORANGE, mec="white", ms=14, label="chosen")
    axes.set_xlim(left=0)
    title_axis(axes.xaxis, f"{unit} into the search")
    title_axis(axes.yaxis, name)
    add_legend(figure, [(line.get_label(), line) for line in reversed(axes.lines)], columns=4)
    return figure
