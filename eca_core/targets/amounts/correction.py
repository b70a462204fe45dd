"""The correction of predicted amounts by bias and slope."""

import numpy as np
import pandas as pd

from eca_core.numerics import Floats, Indices
from eca_core.tables import name_some
from eca_core.tables.cells import as_number
from eca_core.targets.correction import Corrector

# Unless the rows show a larger one, the slope is taken to have changed by about this much.
USUAL_SLOPE_CHANGE, LEAST_SLOPE = 0.1, 0.01
# From this share of the training amounts' variance on, the samples count in full.
SPANNED = 0.5
# A residual of more than so many times the median one counts less, as it may be a wrong reference.
OUTLYING, ROUNDS = 3.0, 4


class BiasAndSlope(Corrector):
    """The line that best gives the amounts from the predictions, over the training range.

    New samples often span a narrow range, which would flatten a line that is fitted directly. So
    the predictions are regressed on the amounts, which no such choice biases, and that is inverted.
    """

    method = "a correction of bias and slope"
    assumption = "range of amounts"

    def keys(self, labels: np.ndarray) -> np.ndarray:
        return labels.astype(float)

    def truth(self, labels: pd.Series) -> Floats:
        amounts = np.array([as_number(cell) for cell in labels.tolist()], dtype=np.float64)
        if len(wrong := labels[~np.isfinite(amounts)]):
            raise ValueError(
                f"The model predicts amounts, but the target holds {name_some(wrong.unique())}. "
                "Correct those cells, or leave them empty."
            )
        return amounts[:, None]

    def scores(self, predictions: Floats) -> Floats:
        return predictions

    def predictions(self, scores: Floats) -> Floats:
        return scores

    def fit(self, scores: Floats, truth: Floats, weights: Floats) -> tuple[float, Floats]:
        old = np.cov(self.out_of_fold[["label", "prediction"]].to_numpy(float).T)
        usual = float(np.clip(old[0, 1] / old[0, 0], LEAST_SLOPE, 1))
        both, trusted = np.hstack([truth, scores]), weights
        for _ in range(ROUNDS):
            means = np.average(both, 0, trusted)
            measured, predicted = (both - means).T
            gain = usual + _shrunken_slope(measured, predicted - usual * measured, trusted)
            residuals = np.abs(predicted - gain * measured)
            if limit := OUTLYING * np.median(residuals):
                trusted = weights * limit / np.maximum(residuals, limit)
        spread = max(old[0, 0], np.average(measured**2, weights=trusted))
        noise = trusted @ residuals**2 / max(trusted.sum() - 1, 1)
        slope = max(gain * spread / (gain**2 * spread + noise or 1.0), LEAST_SLOPE)
        # Samples that span a small part of the range cannot speak for all of it.
        slope = 1 + (slope - 1) * min(both.var(axis=0).max() / (SPANNED * old[0, 0]), 1)
        return float(slope), np.array([means[0] - slope * means[1]])

    def loss(self, scores: Floats, truth: Floats, weights: Floats) -> float:
        """Under Laplace's distribution, so that one wrong reference does not decide."""
        error = np.average(np.abs(scores - truth)[:, 0], weights=weights)
        return float(np.log(error + 1e-12 * np.abs(truth).max() + 1e-300))

    def errors(self, predictions: Floats, truth: Floats) -> Floats:
        return (predictions - truth)[:, 0] ** 2

    def worsened(self, scores: Floats, truth: Floats, rows: Indices, error: float) -> Floats:
        residuals, worse = (scores - truth)[rows], scores.copy()
        worse[rows] = truth[rows] + np.copysign(np.sqrt(residuals**2 + error), residuals)
        return worse


def _shrunken_slope(x: Floats, y: Floats, weights: Floats) -> float:
    """The posterior mean for centred values, under a prior that widens with clear evidence."""
    spread, freedom = weights @ x**2, weights.sum() - 2
    if spread <= 0 or freedom < 1:
        return 0.0
    slope = weights @ (x * y) / spread
    variance = weights @ (y - slope * x) ** 2 / freedom / spread
    prior = max(USUAL_SLOPE_CHANGE**2, slope**2 - 4 * variance)
    return float(slope * prior / (prior + variance))
