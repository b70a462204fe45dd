"""What a search must know of the features before it starts: their number and importance."""

import math
import time
from typing import Any

import numpy as np

from eca_core.numerics import Floats, Indices
from eca_core.pipeline import Problem
from eca_core.pipeline.chain import Chain, feature_names_of, fitting
from eca_core.pipeline.subsets import Features
from eca_core.tables import Encoding
from eca_core.targets.folds import sample_rows

TREES = 20
MOST_ROWS = 2000


def inspect_features(problem: Problem, prior_seconds: float | None, most: float) -> Features:
    """Look at all rows, or at the first fold's training rows if a first step must be fitted.

    The prior may take about `prior_seconds`; with None, or over `most` features, there is none.
    """
    fold = None if problem.first_step is None or not problem.holistic else 0
    rows = np.arange(len(problem.target.y)) if fold is None else problem.folds[fold][0]
    with fitting(problem):
        parts = Chain(problem, fold).type_columns()
        categorical = parts.steps[-1][1].categorical_
        encoding = Encoding.learn(parts.train, categorical, problem.target.y[rows])
        importance: Any = None
        if prior_seconds is not None and parts.train.shape[1] <= most:
            rng = np.random.default_rng(problem.seed)
            sample = sample_rows(problem.target.strata[rows], None, MOST_ROWS, 2, rng)
            rows = rows[sample]
            by_column = permutation_importance(
                encoding.of_training_rows(parts.train[sample], problem.target.y[rows]),
                problem.target.strata[rows],
                rows if problem.target.groups is None else problem.target.groups[rows],
                rng,
                prior_seconds,
            )
            importance = np.bincount(encoding.source, by_column, parts.train.shape[1])
        stable = fold is None or _is_stable(problem)
    return Features(parts.train.shape[1], len(encoding.source), importance, stable)


def _is_stable(problem: Problem) -> bool:
    first, others = feature_names_of(problem, 0), range(1, len(problem.folds)) or [None]
    return all(np.array_equal(feature_names_of(problem, fold), first) for fold in others)


def permutation_importance(
    X: Floats, y: Indices, groups: Indices, rng: np.random.Generator, seconds: float = math.inf
) -> Floats:
    """How far a random forest's out-of-bag accuracy falls when each column is shuffled.

    Amounts count as the classes of their strata. Whole groups are drawn into a bag, so no tree is
    judged on a group that it has seen. After `seconds`, no further tree is grown.

    References
    ----------
    Breiman (2001). Random forests. Machine Learning 45.
    """
    from sklearn.tree import DecisionTreeClassifier

    # Trees work in single precision, and take close values as equal.
    spread = np.ptp(X, axis=0)
    X = ((X - X.min(axis=0)) / np.where(spread > 0, spread, 1)).astype(np.float32)
    distinct, groups = np.unique(groups, return_inverse=True)
    importance, deadline = np.zeros(X.shape[1]), time.perf_counter() + seconds
    for seed in rng.integers(2**31, size=TREES).tolist():
        draws = np.bincount(rng.integers(len(distinct), size=len(distinct)), None, len(distinct))
        weights = draws[groups]
        held, truth = X[weights == 0], y[weights == 0]
        if not len(held):
            continue
        tree = DecisionTreeClassifier(max_features="sqrt", random_state=seed).fit(X, y, weights)
        accuracy = np.mean(tree.predict(held, check_input=False) == truth)
        for column in np.unique(tree.tree_.feature[tree.tree_.feature >= 0]):
            values = held[:, column].copy()
            held[:, column] = rng.permutation(values)
            importance[column] += accuracy - np.mean(tree.predict(held, check_input=False) == truth)
            held[:, column] = values
        if time.perf_counter() > deadline:
            break
    return importance / TREES
