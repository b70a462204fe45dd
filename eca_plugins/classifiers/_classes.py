"""How much each class counts in training, and how class scores are kept graded."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from eca_core import Categorical
from eca_core.numerics import Floats, Indices

ClassWeight = str | Mapping[Any, float] | None
CLASS_WEIGHT = Categorical([None, "balanced"])

# Log-odds beyond about this size grow only logarithmically.
SOFTENING = 4.0


def class_weights(choice: ClassWeight, classes: np.ndarray, y: Indices) -> Floats:
    """The weight of one row of each class, scaled so that the rows' mean weight is 1."""
    if choice is None:
        return np.ones(len(classes))
    counts = np.bincount(y)
    if choice == "balanced":
        weights = 1 / counts
    elif isinstance(choice, Mapping) and all(weight > 0 for weight in choice.values()):
        weights = np.array([choice.get(label, 1.0) for label in classes.tolist()])
    else:
        raise ValueError(
            "class_weight must be None, 'balanced' or a dict from labels to weights above 0, "
            f"not {choice!r}."
        )
    return weights * len(y) / (weights @ counts)


def indicators(y: Indices) -> Floats:
    """One column for each class, which is 1 in the rows of that class."""
    return (y[:, None] == np.arange(y.max() + 1)).astype(np.float64)


def indicator_scores(estimates: Floats) -> Floats:
    """Turn least-squares estimates of `indicators` into rough log-odds."""
    return softened(estimates * (2 + 2 * np.log(estimates.shape[1])))


def softened(scores: Floats) -> Floats:
    """Draw extreme log-odds towards the winner, in the same order.

    With many features a model's log-odds run into thousands. Its probabilities would all be 0 or
    1, and neither calibration nor an ensemble could tell a near miss from a certainty.
    """
    return SOFTENING * np.arcsinh((scores - scores.max(axis=1, keepdims=True)) / SOFTENING)
