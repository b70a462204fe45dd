"""Small tables, and the way back from probabilities to a model's own scores."""

import numpy as np
import pytest
from sklearn.utils.class_weight import compute_sample_weight

from eca_plugins.classifiers._classes import SOFTENING

TALL, WIDE, TWO_CLASSES = (90, 6, 4), (24, 40, 3), (60, 5, 2)
shapes = pytest.mark.parametrize("shape", [TALL, WIDE, TWO_CLASSES], ids=["tall", "wide", "two"])
weightings = pytest.mark.parametrize("class_weight", [None, "balanced"])


def table(rows, features, classes, separation=1.0):
    """Overlapping classes of unequal size on correlated, standardised features, and new rows."""
    rng = np.random.default_rng(0)
    sizes = np.arange(1, classes + 1)
    y = rng.choice(classes, rows + 40, p=sizes / sizes.sum())
    y[: 2 * classes] = np.arange(2 * classes) % classes
    mixing = np.eye(features) + rng.normal(size=(features, features)) / features**0.5
    centers = separation * rng.normal(size=(classes, features))
    points = (centers[y] + rng.normal(size=(len(y), features))) @ mixing
    points = (points - points[:rows].mean(axis=0)) / points[:rows].std(axis=0)
    return points[:rows], y[:rows], points[rows:]


def row_weights(class_weight, y):
    return compute_sample_weight(class_weight, y)


def priors(class_weight, y):
    return np.bincount(y, row_weights(class_weight, y)) / len(y)


def behind_winner(scores):
    return scores - scores.max(axis=1, keepdims=True)


def log_odds(model, X):
    """Each class's log-odds against the winner, before they were softened."""
    return SOFTENING * np.sinh(behind_winner(np.log(model.predict_proba(X))) / SOFTENING)


def indicator_gaps(model, X):
    """How far each class's estimated indicator lies below the winner's."""
    return log_odds(model, X) / (2 + 2 * np.log(len(model.classes_)))
