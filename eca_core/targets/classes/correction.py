"""The correction of probabilities by a temperature and an offset for each class."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from eca_core.numerics import Floats, Indices
from eca_core.tables import name_some
from eca_core.tables.labels import find_label
from eca_core.targets.correction import Corrector

# The scales of the priors on the slope's logarithm and on an offset. The latter has heavy tails.
SLOPE_SCALE, OFFSET_SCALE = 0.5, 2.0
# The training rows' mix of classes counts as much as so many new samples.
MIX_SAMPLES = 30
# So large a share of the labels may be wrong, which bounds the loss of one row.
WRONG_LABELS = 0.02


class Recalibration(Corrector):
    """Temperature scaling with a bias for each class, on the logarithms of the probabilities."""

    method = "a correction of the probabilities"
    assumption = "mix of classes"

    def absent(self, truth: Floats) -> list[Any]:
        return np.delete(self.classes, truth.argmax(axis=1)).tolist()

    def weights(self, truth: Floats, weights: Floats) -> Floats:
        """A few samples are often picked by their class, so they say little about the mix."""
        old, new = self.truth(self.out_of_fold["label"]).mean(axis=0), weights @ truth
        mix = (new + MIX_SAMPLES * old) / (weights.sum() + MIX_SAMPLES)
        mixed = weights * (truth @ (mix / np.maximum(new, 1e-9)))
        return mixed * weights.sum() / mixed.sum()

    def truth(self, labels: pd.Series) -> Floats:
        classes, (codes, given) = self.classes.tolist(), pd.factorize(labels)
        found = {label: find_label(label, classes) for label in given.tolist()}
        if unknown := [label for label, own in found.items() if own is None]:
            raise ValueError(
                f"The model does not know the classes {name_some(unknown)}; it has "
                f"{name_some(classes)}. Correct their spelling or, to learn a new class, fit anew."
            )
        return np.eye(len(classes))[[classes.index(own) for own in found.values()]][codes]

    def scores(self, predictions: Floats) -> Floats:
        return np.log(np.maximum(predictions, 1e-300))

    def predictions(self, scores: Floats) -> Floats:
        return softmax(scores, axis=1)

    def fit(self, scores: Floats, truth: Floats, weights: Floats) -> tuple[float, Floats]:
        def objective(parameters: Floats) -> tuple[float, Floats]:
            log_slope, offsets = parameters[0], parameters[1:]
            logs = log_softmax(np.exp(log_slope) * scores + offsets, axis=1)
            excess = weights[:, None] * (np.exp(logs) - truth)
            prior = (log_slope / SLOPE_SCALE) ** 2 / 2 + np.log(OFFSET_SCALE**2 + offsets**2).sum()
            by_slope = np.exp(log_slope) * np.sum(excess * scores) + log_slope / SLOPE_SCALE**2
            by_offsets = excess.sum(axis=0) + 2 * offsets / (OFFSET_SCALE**2 + offsets**2)
            return prior - weights @ np.sum(truth * logs, axis=1), np.append(by_slope, by_offsets)

        bounds = [(-7.0, 3.0), *[(None, None)] * truth.shape[1]]
        best = minimize(objective, np.zeros(len(bounds)), jac=True, bounds=bounds).x
        return float(np.exp(best[0])), best[1:]

    def loss(self, scores: Floats, truth: Floats, weights: Floats) -> float:
        chances = (1 - WRONG_LABELS) * self.predictions(scores) + WRONG_LABELS / truth.shape[1]
        return float(np.average(-np.sum(truth * np.log(chances), axis=1), weights=weights))

    def errors(self, predictions: Floats, truth: Floats) -> Floats:
        return (predictions.argmax(axis=1) != truth.argmax(axis=1)).astype(np.float64)

    def worsened(self, scores: Floats, truth: Floats, rows: Indices, error: float) -> Floats:
        """In the right rows with the least lead, the two likeliest classes change places."""
        right = rows[self.errors(scores[rows], truth[rows]) == 0]
        leaders = np.argsort(-scores[right], axis=1)[:, :2]
        first, second = np.take_along_axis(scores[right], leaders, axis=1).T
        weakest, worse = np.argsort(first - second)[: round(error * len(rows))], scores.copy()
        worse[right[weakest, None], leaders[weakest]] = np.c_[second, first][weakest]
        return worse
