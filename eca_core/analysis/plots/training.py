"""What a model remembers of its training table: what goes with the target."""

import re

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from eca_core.analysis.plots.arguments import check_result
from eca_core.analysis.plots.style import (
    BLUE,
    ROW,
    WIDTH,
    name_rows,
    new_axes,
    new_figure,
    note_rows,
    title_axis,
)
from eca_core.analysis.plots.text import percent
from eca_core.arguments import check_count
from eca_core.estimator import SearchEstimator
from eca_core.model.features import split_at_features
from eca_core.model.fitted import FittedModel
from eca_core.model.profile import Profile
from eca_core.model.steps import feature_names

ASSOCIATION = "variance explained"


def associations(model: FittedModel) -> pd.DataFrame:
    """The `association`, `mean` and `deviation` of the numbers that are read; strongest first."""
    profile, head = _profile(model), split_at_features(model.best_pipeline)[0]
    columns = {
        "association": profile.association,
        "mean": profile.reference,
        "deviation": profile.spread,
    }
    table = pd.DataFrame(columns, feature_names(head)[profile.columns])
    is_number = ~np.isin(profile.columns, head[-1].categorical_)
    return table[is_number].sort_values("association", ascending=False, kind="stable")


def plot_associations(model: SearchEstimator, *, top: int = 12) -> Figure:
    """The share of each numeric feature's variance that lies between the classes.

    For amounts, the classes are their thirds. Pixels are drawn as a map, beside the mean image.
    This is of the training table: `explain` tells what the model relies on.
    """
    check_result(model, SearchEstimator)
    # A pipeline without a pretreatment does not keep the width, but the record's words do.
    if width := re.match(r"an image (\d+) pixels wide", model.record_.run.structure or ""):
        return _pixels(_profile(model.record_), int(width[1]))
    shown = associations(model.record_)["association"].head(check_count("top", top))
    figure = new_figure(0.7 + ROW * len(shown))
    axes = new_axes(figure, grid="x")
    axes.barh(range(len(shown)), shown, 0.66, color=BLUE)
    name_rows(axes, shown.index)
    note_rows(axes, map(percent, shown))
    axes.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    title_axis(axes.xaxis, ASSOCIATION)
    return figure


def _pixels(profile: Profile, width: int) -> Figure:
    figure = new_figure(0.5 + min(WIDTH / 2 * len(profile.block) / width**2, WIDTH))
    maps = (profile.reference, "gray", "mean image"), (profile.association, "Blues", ASSOCIATION)
    for place, (values, colors, title) in enumerate(maps, 1):
        pixels = pd.Series(values, profile.columns).reindex(profile.block).to_numpy()
        axes = new_axes(figure, position=(1, 2, place))
        axes.imshow(pixels.reshape(-1, width), colors, interpolation="none")
        axes.set(xticks=[], yticks=[])
        title_axis(axes.xaxis, title)
    return figure


def _profile(model: FittedModel) -> Profile:
    if model.profile is None:
        raise ValueError("This model's version kept no summary of its features. Fit it again.")
    return model.profile
