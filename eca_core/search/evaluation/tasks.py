"""The tasks that a worker runs for a configuration: cross-validation, the refit and a view."""

import math
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from eca_core.execution import describe_error
from eca_core.numerics import Floats, principal_axes
from eca_core.search.configuration import Configuration
from eca_core.search.evaluation.chain import Chain, fitting
from eca_core.search.evaluation.discarding import DiscardingRule
from eca_core.search.evaluation.problem import Problem
from eca_core.search.trials import Evaluation, Status
from eca_core.tables import take_rows

TOO_SLOW = "Too slow to finish every fold in its time"


def evaluate(
    problem: Problem,
    configurations: Sequence[Configuration],
    rule: DiscardingRule | None = None,
    seconds: float = math.inf,
) -> list[Evaluation]:
    """Cross-validate each, unless `rule` discards it or it would take more than `seconds`."""
    deadline = time.perf_counter() + seconds
    with fitting(problem):
        return [_cross_validate(problem, one, rule, deadline) for one in configurations]


def _cross_validate(
    problem: Problem, configuration: Configuration, rule: DiscardingRule | None, deadline: float
) -> Evaluation:
    target, last = problem.target, len(problem.folds) - 1
    predictions, scores, trace = [], [], []
    losses, weight = np.zeros(len(target.exponents)), 0.0
    seconds: dict[str, float] = {}

    def ended(status: Status, **fields: Any) -> Evaluation:
        return Evaluation(status, tuple(scores), tuple(trace), step_seconds=seconds, **fields)

    for fold, (_, rows) in enumerate(problem.folds):
        start, chain = time.perf_counter(), Chain(problem, fold)
        try:
            predictions.append(chain.fit(configuration))
            chain.step = "scorer"
            scores.append(_score(problem, chain, fold, predictions[-1]))
        except (Exception, SystemExit) as error:
            return Evaluation(Status.ERROR, cause=describe_error(error), step=chain.step)
        seconds |= {step: min(s, seconds.get(step, s)) for step, s in chain.seconds.items()}
        fold_losses, fold_weight = target.losses(predictions[-1], rows)
        losses, weight = losses + fold_losses, weight + fold_weight
        score, loss = math.fsum(scores) / len(scores), float(losses.min() / weight)
        trace.append(target.fitness(score, loss) if problem.refined else score)
        if fold == last:
            break
        if rule and (fitness := rule.discard(fold, trace[-1])) is not None:
            return ended(Status.DISCARDED, score=score, fitness=fitness)
        # Giving up here spares the worker from being killed. The first fold may include imports.
        now = time.perf_counter()
        if now + (now - start) * (last - fold if fold else 1) > deadline:
            return ended(Status.TIMEOUT, cause=TOO_SLOW, step="budget")
    exponent = float(target.exponents[losses.argmin()])
    pooled = target.calibrated(np.vstack(predictions), exponent).astype(np.float32)
    return ended(Status.OK, score=score, fitness=trace[-1], predictions=pooled, exponent=exponent)


def _score(problem: Problem, chain: Chain, fold: int, predictions: Floats) -> float:
    rows, target = problem.folds[fold][1], problem.target
    if target.scorer is None:
        return target.score(predictions, rows)
    score = target.scorer(chain.pipeline(), take_rows(problem.table, rows), target.y[rows])
    if not math.isfinite(score):
        raise ValueError(
            f"The scorer gave {score} on a fold. If a class is missing from that fold, lower cv."
        )
    return float(score)


def refit(problem: Problem, configuration: Configuration) -> Pipeline:
    """Fit on all rows."""
    with fitting(problem):
        chain = Chain(problem, None)
        chain.fit(configuration)
        return chain.pipeline()


def view(problem: Problem, configuration: Configuration) -> Floats:
    """What the learner sees of the first fold, training rows first, on two principal axes."""
    with fitting(problem):
        chain = Chain(problem, 0)
        chain.represent(configuration)
        mean, _, axes = principal_axes(chain.train)
        plane = (np.vstack([chain.train, chain.validation]) - mean) @ axes[:, :2]
    return np.pad(plane, ((0, 0), (0, 2 - plane.shape[1])))
