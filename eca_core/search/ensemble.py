"""Chooses an ensemble from the finalists' out-of-fold probabilities."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize
from sklearn.base import BaseEstimator, ClassifierMixin

from eca_core.numerics import Floats
from eca_core.search.calibration import EXPONENTS, brier_by_exponent
from eca_core.search.problem import Problem
from eca_core.search.trials import Trial
from eca_core.tables import take_rows

# Added to a member's probabilities, in all, so that none can rule a class out alone.
FLOOR = 0.02
# The strength of a prior that spreads the weights, in rows' worth of log loss.
RIDGE = 8.0
STACKING_STEPS = 40
# A member with less than this share of the weight is not worth its refit.
LEAST_WEIGHT = 0.005
TOP_SIZES = (1, 3, 6, 12, 25)


def within_feature_limit(trials: Sequence[Trial], limit: int | None) -> list[Trial]:
    """As many of the trials, in order, as use no more than `limit` features between them."""
    if limit is None:
        return list(trials)
    kept: list[Trial] = []
    masked: set[int] = set()
    # The best features by one ranking are nested, so only the largest subset of each counts.
    ranked: dict[str | None, int] = {}
    for trial in trials:
        subset = trial.configuration.subset
        with_masked, with_ranked = masked, ranked
        if (columns := subset.columns()) is not None:
            with_masked = masked | set(columns.tolist())
        else:
            with_ranked = ranked | {subset.ranking: max(subset.size, ranked.get(subset.ranking, 0))}
        if len(with_masked) + sum(with_ranked.values()) <= limit:
            kept.append(trial)
            masked, ranked = with_masked, with_ranked
    return kept


def choose_members(problem: Problem, finalists: Sequence[Trial], size: int) -> dict[Trial, float]:
    """At most `size` of the finalists, which come best first, by weight from the heaviest."""
    if size == 1 or len(finalists) == 1:
        return {finalists[0]: 1.0}
    predictions = np.array([trial.evaluation.probabilities for trial in finalists])
    if problem.objective.scorer is None:
        weights = _stacked(problem, predictions)
    else:
        weights = 1.0 * (np.arange(len(finalists)) < _best_top(problem, predictions[:size]))
    heaviest = np.argsort(-weights, kind="stable")[:size]
    kept = heaviest[weights[heaviest] > LEAST_WEIGHT * weights.sum()]
    return {finalists[index]: float(weights[index]) for index in kept} or {finalists[0]: 1.0}


def combine(predictions: Iterable[Floats], weights: Iterable[float], floor: float) -> Floats:
    """The weighted geometric mean of the members' probabilities, each raised by `floor`."""
    product = 1.0
    for probabilities, weight in zip(predictions, weights, strict=True):
        product = product * (probabilities + floor / probabilities.shape[1]) ** weight
    return product / np.sum(product, axis=1, keepdims=True)


def calibrate(problem: Problem, members: dict[Trial, float]) -> float:
    """The exponent for the members' mean, which is less sure than it should be."""
    predictions = np.array([trial.evaluation.probabilities for trial in members])
    mean = combine(predictions, members.values(), FLOOR)
    codes, objective = problem.codes[problem.validated], problem.objective
    parts = np.array_split(np.arange(len(codes)), len(problem.folds))
    losses = sum(
        brier_by_exponent(mean[p], codes[p], objective.class_weights[codes[p]], objective.doubt)
        for p in parts
    )
    return float(EXPONENTS[np.argmin(losses)])


def _stacked(problem: Problem, predictions: Floats) -> Floats:
    """The weights, none negative, of the product of experts with the least log loss.

    References
    ----------
    Heskes (1998). Selecting weighting factors in logarithmic opinion pools. NIPS.
    """
    codes, (count, rows, classes) = problem.codes[problem.validated], predictions.shape
    # A row that repeated folds predict several times is still one row's worth of evidence.
    evidence = problem.objective.class_weights[codes] * len(set(problem.validated.tolist())) / rows
    targets = np.eye(classes)[:, codes] * evidence
    logs = np.log(predictions.transpose(0, 2, 1).reshape(count, -1) + np.float32(FLOOR / classes))

    def loss(weights: Floats) -> tuple[float, Floats]:
        scores = (weights.astype(logs.dtype) @ logs).reshape(classes, rows).astype(np.float64)
        scores -= scores.max(axis=0)
        odds = np.exp(scores)
        totals = odds.sum(axis=0)
        errors = (odds * (evidence / totals) - targets).astype(logs.dtype)
        value = evidence @ np.log(totals) - np.vdot(targets, scores)
        return value + RIDGE * weights @ weights, logs @ errors.ravel() + 2 * RIDGE * weights

    start, bounds = np.full(count, 1 / count), [(0, None)] * count
    options = {"maxiter": STACKING_STEPS}
    return minimize(loss, start, method="L-BFGS-B", jac=True, bounds=bounds, options=options).x


class _Recorded(ClassifierMixin, BaseEstimator):
    """Shows a scorer the predictions that were made for its rows."""

    def __init__(self, classes: np.ndarray, probabilities: Floats) -> None:
        self.classes_, self.probabilities_ = classes, probabilities

    def predict_proba(self, X: Any) -> Floats:
        return self.probabilities_

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.probabilities_.argmax(axis=1)]


def _best_top(problem: Problem, predictions: Floats) -> int:
    """How many of the best to average, as the user's scorer judges it; of equals, the most."""
    scorer: Any = problem.objective.scorer
    ends = np.cumsum([len(rows) for _, rows in problem.folds])[:-1]

    def score(count: int) -> float:
        mean = combine(predictions[:count].astype(np.float64), [1 / count] * count, FLOOR)
        return sum(
            scorer(
                _Recorded(problem.classes, part), take_rows(problem.table, rows), problem.y[rows]
            )
            for part, (_, rows) in zip(np.split(mean, ends), problem.folds, strict=True)
        )

    try:
        return max(sorted({min(n, len(predictions)) for n in TOP_SIZES}, reverse=True), key=score)
    except Exception:
        # A scorer that looks inside the pipeline cannot judge an ensemble.
        return 1
