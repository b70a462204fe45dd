"""What the estimator keeps of its training table, for `novelty`, `explain` and `evaluate`."""

from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from eca_core.global_state import ignoring_warnings, limiting_threads
from eca_core.model.covariation import Covariation
from eca_core.model.features import (
    positions_of,
    split_at_features,
    stratified_sample,
    typed_features,
)
from eca_core.model.novelty import Novelty
from eca_core.model.profile import Profile
from eca_core.model.sketch import Sketch
from eca_core.model.steps import feature_names
from eca_core.model.structure import Structure
from eca_core.pipeline import Problem
from eca_core.tables import take_rows

# The user's first step may be slow, so it transforms only so many rows again.
FIRST_STEP_ROWS = 300


def summaries_of(problem: Problem, pipeline: Pipeline, features: list[str]) -> dict[str, Any]:
    """The records of the training rows, for the named features of a fitted pipeline."""
    target, head = problem.target, split_at_features(pipeline)[0]
    matrix, structure, categorical = problem.rows, problem.structure, head[-1].categorical_
    labels, strata, groups = target.y, target.parts, target.groups
    # With one thread, the result does not depend on `n_jobs`.
    with limiting_threads(1), ignoring_warnings():
        if problem.first_step is not None:
            rows = stratified_sample(strata, FIRST_STEP_ROWS)
            matrix, strata = typed_features(pipeline, take_rows(matrix, rows)), strata[rows]
            groups, labels = None if groups is None else groups[rows], labels[rows]
            numeric = np.delete(np.arange(matrix.shape[1]), list(categorical))
            structure = Structure("table", numeric.tolist(), categorical)
        classes = None if target.class_codes is None else strata
        read = positions_of(features, feature_names(head))
        given = matrix, read, structure, categorical
        profile = Profile.learn(*given, strata)
        judged = given if problem.counted is None else (matrix, read, problem.counted, categorical)
        return {
            "novelty": Novelty.learn(*judged, classes, groups),
            "profile": profile,
            "covariation": Covariation.learn(matrix, profile, groups),
            "sketch": Sketch.learn(matrix, read, labels, len(labels) / len(target.y)),
        }
