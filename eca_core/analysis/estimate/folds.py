"""The outer folds of a nested estimate."""

from typing import Any

import numpy as np

from eca_core.analysis.runs.experiment import RARE_CLASSES, Experiment, LabelledRows
from eca_core.global_state import ignoring_warnings
from eca_core.targets import Fold, FoldPlan


def outer_folds(experiment: Experiment, rows: LabelledRows, cv: Any) -> list[Fold]:
    """The folds that `cv` gives for these labels. Raises ValueError if they cannot be used."""
    target = experiment.target_of(rows)
    with ignoring_warnings(message=RARE_CLASSES):
        folds = target.draw_folds(
            experiment.splitter(cv), rows.X, FoldPlan(len(rows.y)), experiment.runs.seed(0)
        )
    if any(np.isin(test, train).any() for train, test in folds):
        raise ValueError("cv has a fold whose test rows are among its training rows.")
    if len(folds) < 2:
        raise ValueError("cv gave one distinct outer fold, and an interval needs at least two.")
    if any(len(np.unique(rows.y[train])) < 2 for train, _ in folds):
        noun = target.noun
        raise ValueError(f"An outer fold would train on one {noun} alone. Each needs at least two.")
    return folds
