"""The running score and fitness of a cross-validation, fold by fold."""

import math
from typing import Any

import numpy as np

from eca_core.numerics import Floats
from eca_core.pipeline import Problem
from eca_core.search.trials import CrossValidation, Status
from eca_core.tables import take_rows


class Tally:
    """Collects the predictions of `count` models, such as those of a path."""

    def __init__(self, problem: Problem, count: int) -> None:
        self._problem, self._target = problem, problem.target
        self._predictions: list[Floats] = []
        self._scores: list[Floats] = []
        self._trace: list[Floats] = []
        self._losses, self._weight = np.zeros((count, len(self._target.exponents))), 0.0

    @property
    def fitness(self) -> float:
        """That of the fittest model so far, or NaN if the folds so far give no score."""
        return float(self._trace[-1].max())

    def add(self, predictions: Floats, model: Any = None) -> None:
        """Take in the next fold. `model` is needed only if the target says so."""
        problem, target, fold = self._problem, self._target, len(self._predictions)
        rows = problem.folds[fold][1]
        self._predictions.append(predictions)
        losses, weight = target.losses(predictions, rows)
        self._losses += losses
        self._weight += weight
        if target.pooled:
            # A fold is credited with its change to the pooled score, so their mean is that score.
            scores = self._pooled_scores()
            self._scores.append(np.nan_to_num((fold + 1) * scores - sum(self._scores)))
        else:
            if target.needs_model and target.scorer:
                own = target.scored(model, take_rows(problem.table, rows), rows)
                self._scores.append(np.array([own], float))
            else:
                self._scores.append(target.scores(predictions, rows, problem.table))
            scores = np.array([math.fsum(own) for own in np.transpose(self._scores)]) / (fold + 1)
        if not np.isfinite(scores).all() and (not target.pooled or fold == len(problem.folds) - 1):
            raise ValueError(f"The scorer gave {scores.min()}. If a fold lacks a class, lower cv.")
        self._trace.append(
            target.fitness(scores, self._losses.min(axis=1) / self._weight, problem.refined)
        )

    def evaluations(
        self, status: Status, shift: float = 0.0, **fields: Any
    ) -> list[CrossValidation]:
        """One for each model, with `shift` added to its fitness. The fittest has predictions."""
        evaluations, best = [], np.argmax(self._trace[-1] + shift)
        columns = zip(
            np.transpose(self._scores).tolist(), np.transpose(self._trace).tolist(), strict=True
        )
        for index, (scores, trace) in enumerate(columns):
            own = dict(fields)
            if status in (Status.OK, Status.DISCARDED):
                own |= {"score": math.fsum(scores) / len(scores), "fitness": trace[-1] + shift}
            if status is Status.OK and index == best:
                own["exponent"] = float(self._target.exponents[self._losses[index].argmin()])
                pooled = np.vstack([fold[index] for fold in self._predictions])
                own["predictions"] = self._target.calibrated(pooled, own["exponent"])
            evaluations.append(CrossValidation(status, tuple(scores), tuple(trace), **own))
        return evaluations

    def _pooled_scores(self) -> Floats:
        problem, predictions = self._problem, np.concatenate(self._predictions, axis=1)
        rows = problem.validated[: predictions.shape[1]]
        if len(rows) < problem.rows_to_see_every_stratum and not self._target.is_fair_sample(rows):
            return np.full(len(predictions), math.nan)
        return self._target.scores(predictions, rows, problem.table)
