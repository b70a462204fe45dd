"""Which features and plugins were chosen, and how often."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from eca_core.analysis.estimate import NestedEstimate
from eca_core.analysis.plots.arguments import check_kind, check_result
from eca_core.analysis.plots.counts import feature_weights
from eca_core.analysis.plots.style import (
    BLUE,
    ROW,
    name_rows,
    new_axes,
    new_figure,
    note_rows,
    title_axis,
)
from eca_core.analysis.plots.text import percent
from eca_core.arguments import check_count
from eca_core.estimator import SearchEstimator

MOST_FEATURES = 20
OF_FOLDS = "share of outer folds"


def plot_features(result: SearchEstimator | NestedEstimate, *, top: int = MOST_FEATURES) -> Figure:
    """The features that were chosen most.

    Parameters
    ----------
    result : ECAClassifier, ECARegressor or NestedEstimate
        For a model, a bar is the weight of the ensemble's members that use the feature. For an
        estimate, it is the share of the outer folds whose best pipeline does.
    top : int, default=20
        The most features to show.
    """
    check_result(result, SearchEstimator, NestedEstimate)
    if isinstance(result, NestedEstimate):
        return _shares(result.features.set_index("feature")["share"], top, OF_FOLDS)
    return _shares(feature_weights(result.record_), top, "share of the ensemble")


def plot_choices(estimate: NestedEstimate, kind: str | None = None, *, top: int = 10) -> Figure:
    """The share of the outer folds in which each plugin was part of the best pipeline.

    Parameters
    ----------
    estimate : NestedEstimate
    kind : {"pretreatment", "preprocessor", "transform", "classifier", "regressor"}, optional
        By default, the classifier or the regressor.
    top : int, default=10
        The most plugins to show.
    """
    check_result(estimate, NestedEstimate)
    kind = check_kind(kind, estimate.run_info)
    plugins = estimate.plugins[estimate.plugins["kind"] == kind]
    if plugins.empty:
        raise ValueError(f"No outer fold chose a {kind}, so there is nothing to plot.")
    return _shares(plugins.set_index("name")["share"], top, OF_FOLDS)


def _shares(shares: pd.Series, top: int, meaning: str) -> Figure:
    check_count("top", top)
    shown = shares.nlargest(top)
    figure = new_figure(0.6 + ROW * len(shown))
    axes = new_axes(figure, grid="x")
    axes.barh(range(len(shown)), shown, 0.66, color=BLUE)
    name_rows(axes, shown.index)
    note_rows(axes, map(percent, shown))
    axes.set_xlim(0, 1)
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    title_axis(axes.xaxis, meaning)
    return figure
