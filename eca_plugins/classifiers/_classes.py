"""How much each class counts in training, and how class scores are kept from extremes."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from eca_core import Categorical
from eca_core.interfaces import Classifier, Weighted
from eca_core.numerics import Floats, Indices
from eca_plugins._fitting.least_squares import LeastSquares

ClassWeight = str | Mapping[Any, float] | None
CLASS_WEIGHT = Categorical([None, "balanced"])

# Log-odds beyond about this size grow only logarithmically.
SOFTENING = 4.0


class WeightedClassifier(Weighted, Classifier):
    """A classifier with both `class_weight` and `sample_weight`."""

    class_weight: ClassWeight

    def _loss_weights(self, y: Indices) -> Floats:
        """The product of the two for each row, with a mean of 1."""
        weights = self._row_weights(len(y))
        return weights * class_weights(self.class_weight, self.classes_, y, weights)[y]

    def _log_priors(self, y: Indices) -> Floats:
        return np.log(np.bincount(y, self._loss_weights(y)) / len(y))


class IndicatorLeastSquares(WeightedClassifier, LeastSquares):
    """Least squares on the class indicators, with each row weighted by its class."""

    exportable = True

    def _problem(self, y: Indices) -> tuple[Floats, Floats]:
        return indicators(y), self._loss_weights(y)

    def _output(self, estimates: Floats) -> Floats:
        """Rough log-odds."""
        return softened(estimates * (2 + 2 * np.log(estimates.shape[-1])))

    def _scores(self, X: Floats) -> Floats:
        return self._output(self._estimates(X))


def class_weights(
    choice: ClassWeight, classes: np.ndarray, y: Indices, row_weights: Floats | None = None
) -> Floats:
    """The weight of one row of each class, scaled so that the rows' mean weight is 1."""
    if choice is None:
        return np.ones(len(classes))
    counts = np.bincount(y, row_weights)
    if choice == "balanced":
        weights: Floats = 1 / counts
    elif isinstance(choice, Mapping) and all(
        isinstance(weight, Real) and 0 < float(weight) < math.inf for weight in choice.values()
    ):
        weights = _by_label(choice, classes.tolist())
    else:
        raise ValueError(
            "class_weight must be None, 'balanced' or a dict from labels to weights above 0, "
            f"not {choice!r}."
        )
    return weights * len(y) / (weights @ counts)


def log_priors(choice: ClassWeight, classes: np.ndarray, y: Indices) -> Floats:
    """The logarithm of each class's share of the rows' total weight."""
    return np.log(np.bincount(y) * class_weights(choice, classes, y) / len(y))


def _by_label(weights: Mapping[Any, float], labels: list[Any]) -> Floats:
    # As in scikit-learn: a spare label may be a class that a fold lacks, unless one has no weight.
    spare = [label for label in weights if label not in labels]
    if spare and any(label not in weights for label in labels):
        raise ValueError(
            f"class_weight names {spare}, but the labels are {labels}. Correct the names, or give "
            "every label a weight."
        )
    return np.array([weights.get(label, 1.0) for label in labels], dtype=np.float64)


def indicators(y: Indices) -> Floats:
    """One column for each class, which is 1 in the rows of that class."""
    return (y[:, None] == np.arange(y.max() + 1)).astype(np.float64)


def softened(scores: Floats) -> Floats:
    """Draw extreme log-odds towards the winner, in the same order.

    With many features a model's log-odds run into thousands. Its probabilities would all be 0 or
    1, and neither calibration nor an ensemble could tell a near miss from a certainty.
    """
    return SOFTENING * np.arcsinh((scores - scores.max(axis=-1, keepdims=True)) / SOFTENING)
