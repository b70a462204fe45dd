"""Checks of the splits that an experiment's searches are tested on."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from eca_core.analysis.runs.experiment import RARE_CLASSES, Experiment
from eca_core.model.structure import signal_of
from eca_core.tables import name_some
from eca_core.tables.batches import warn_of_batch_columns
from eca_core.tables.messages import collecting_data_warnings
from eca_core.targets import Fold

# A class with fewer groups, or rows, gets a warning.
FEWEST_UNITS = 5


def check_splits(
    experiment: Experiment, splits: Sequence[Fold], noun: str, groups: Any, batches: Any = None
) -> None:
    """Try the scorer, and warn of whatever would make the score mislead.

    `groups` and `batches` are those of the samples, with the names that the user gave them.
    """
    experiment.target.check_scorer(splits, noun, experiment.rows.X)
    _warn_of_rare_classes(experiment)
    remarks = experiment.samples.remarks(experiment.review)
    for text in remarks + _suspicions(experiment, groups, batches):
        experiment.warn(text)


def _suspicions(experiment: Experiment, groups: Any, batches: Any) -> list[str]:
    """What `fit` would warn of, and whether batches that the folds split predict the target."""
    rows = experiment.rows
    with collecting_data_warnings() as found:
        always_use, first_step = experiment.options.always_use, experiment.estimator.first_step
        signal = partial(signal_of, experiment.typed, experiment.options.structure)
        experiment.target.warn_of_suspect_data(
            experiment.typed, groups, always_use, first_step, signal
        )
        if batches is not None:
            column = pd.Series(np.ravel(batches), name=getattr(batches, "name", None) or "batches")
            if rows.groups is None or pd.Series(rows.groups).groupby(column).nunique().max() > 1:
                warn_of_batch_columns(column.astype("category").to_frame(), rows.y, rows.groups)
    return found


def _warn_of_rare_classes(experiment: Experiment) -> None:
    rows, sizes = experiment.rows, experiment.target.class_sizes()
    if len(rare := sizes[sizes < FEWEST_UNITS]):
        counts = ", ".join(map(str, rare.head()))
        experiment.warn(
            f"{RARE_CLASSES} than {FEWEST_UNITS} {rows.units}, so the score says little about "
            f"them: {name_some(rare.index.tolist())}, with only {counts} {rows.units}."
        )
