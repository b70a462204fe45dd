"""The score against the number of features."""

from matplotlib.figure import Figure

from eca_core.analysis.panels import Panels
from eca_core.analysis.plots.arguments import check_result
from eca_core.analysis.plots.style import BLUE, ORANGE, add_legend, new_axes, new_figure, title_axis
from eca_core.analysis.results.scores import ScoreFormat


def plot_panels(panels: Panels) -> Figure:
    """The corrected score of each size, with its interval.

    Parameters
    ----------
    panels : Panels
    """
    check_result(panels, Panels)
    name, sign = ScoreFormat.of(panels.run_info)
    table, sizes = sign * panels.table[["score", "low", "high"]], panels.table.index
    figure = new_figure(3)
    axes = new_axes(figure, grid="y")
    band = axes.fill_between(sizes, table["low"], table["high"], color=BLUE, alpha=0.12, lw=0)
    (line,) = axes.plot(sizes, table["score"], "o-", color=BLUE, ms=4)
    (chosen,) = axes.plot(panels.smallest, table["score"][panels.smallest], "o", color=ORANGE, ms=8)
    axes.set_xscale("log")
    axes.set_xticks(sizes, map(str, sizes))
    axes.minorticks_off()
    title_axis(axes.xaxis, "features, at most")
    title_axis(axes.yaxis, name)
    entries = [("corrected score", line), ("95% interval", band), ("smallest as good", chosen)]
    add_legend(figure, entries, columns=3)
    return figure
