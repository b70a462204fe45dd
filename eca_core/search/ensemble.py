"""Chooses an ensemble from the finalists' out-of-fold probabilities."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from eca_core.numerics import Floats
from eca_core.search.calibration import EXPONENTS, brier_by_exponent
from eca_core.search.problem import Problem
from eca_core.search.trials import Trial
from eca_core.tables import take_rows

BAGS, BAG_SHARE, PICKS = 30, 0.3, 8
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
    """At most `size` of the finalists, which come best first, with their weights, heaviest first."""
    if size == 1 or len(finalists) == 1:
        return {finalists[0]: 1.0}
    predictions = np.array([trial.evaluation.probabilities for trial in finalists])
    if problem.objective.scorer is None:
        weights = _bagged_greedy(problem, predictions)
    else:
        weights = np.arange(len(finalists)) < _best_top(problem, predictions[:size])
    heaviest = np.argsort(-weights.astype(float), kind="stable")[:size]
    return {finalists[index]: float(weights[index]) for index in heaviest if weights[index]}


def calibrate(problem: Problem, members: dict[Trial, float]) -> float:
    """The exponent for the members' mean, which is less sure than it should be."""
    predictions = np.array([trial.evaluation.probabilities for trial in members])
    mean = np.average(predictions, axis=0, weights=list(members.values()))
    codes, objective = problem.codes[problem.validated], problem.objective
    parts = np.array_split(np.arange(len(codes)), len(problem.folds))
    losses = sum(
        brier_by_exponent(mean[p], codes[p], objective.class_weights[codes[p]], objective.doubt)
        for p in parts
    )
    return float(EXPONENTS[np.argmin(losses)])


def _bagged_greedy(problem: Problem, predictions: Floats) -> Floats:
    """Forward selection on the Brier loss, with replacement, from random shares of the finalists.

    References
    ----------
    Caruana, Niculescu-Mizil, Crew and Ksikes (2004). Ensemble selection from libraries of models.
    ICML.
    """
    codes, count = problem.codes[problem.validated], len(predictions)
    predictions[:, np.arange(len(codes)), codes] -= 1
    predictions *= np.sqrt(problem.objective.class_weights[codes])[:, None]
    # The loss of a mean is a quadratic form in the products of the members' errors.
    errors = predictions.reshape(count, -1)
    products = (errors @ errors.T).astype(np.float64)
    rng, weights = np.random.default_rng(problem.seed), np.zeros(count)
    for _ in range(BAGS):
        bag = rng.permutation(count)[: max(10, round(BAG_SHARE * count))]
        added_loss = products[bag, bag]
        for _ in range(PICKS):
            pick = bag[added_loss.argmin()]
            weights[pick] += 1
            added_loss = added_loss + 2 * products[pick, bag]
    return weights


class _Recorded(ClassifierMixin, BaseEstimator):
    """Shows a scorer the predictions that were made for its rows."""

    def __init__(self, classes: np.ndarray, probabilities: Floats) -> None:
        self.classes_, self.probabilities_ = classes, probabilities

    def predict_proba(self, X: Any) -> Floats:
        return self.probabilities_ / self.probabilities_.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.probabilities_.argmax(axis=1)]


def _best_top(problem: Problem, predictions: Floats) -> int:
    """How many of the best to average, as the user's scorer judges it; of equals, the most."""
    scorer: Any = problem.objective.scorer
    ends = np.cumsum([len(rows) for _, rows in problem.folds])[:-1]

    def score(count: int) -> float:
        mean = predictions[:count].mean(axis=0, dtype=np.float64)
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
