"""What a worker runs for a configuration: cross-validation, the refit and an embedding."""

import math
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from eca_core.execution import describe_error
from eca_core.numerics import Floats, principal_axes
from eca_core.pipeline import Configuration, Portfolio, Problem
from eca_core.pipeline.chain import Chain, fitting
from eca_core.search.evaluation.discarding import DiscardingRule
from eca_core.search.evaluation.tally import Tally
from eca_core.search.trials import CrossValidation, Status

TOO_SLOW = "Too slow to finish every fold in its time"
PLANE_STEPS = 50


def evaluate(
    problem: Problem,
    configurations: Sequence[Configuration],
    rule: DiscardingRule | None = None,
    seconds: float = math.inf,
) -> list[CrossValidation]:
    """Cross-validate one configuration, or several that lie on one learner's path.

    It ends early if `rule` discards the fittest of them, or if it would take more than `seconds`.
    """
    tally, last = Tally(problem, len(configurations)), len(problem.folds) - 1
    deadline, spent = time.perf_counter() + seconds, dict[str, float]()
    values = _path_values(problem.portfolio, configurations)
    with fitting(problem):
        for fold in range(last + 1):
            start, chain = time.perf_counter(), Chain(problem, fold)
            try:
                first = configurations[0]
                predictions = (
                    chain.predict_path(first, values) if values else chain.fit(first)[None]
                )
                chain.step = "scorer"
                tally.add(predictions, chain.pipeline() if problem.target.needs_model else None)
            except (Exception, SystemExit) as error:
                failure = CrossValidation(
                    Status.ERROR, cause=describe_error(error), step=chain.step
                )
                return [failure] * len(configurations)
            spent |= {step: min(own, spent.get(step, own)) for step, own in chain.seconds.items()}
            if fold == last:
                break
            if rule and (fitness := rule.discard(fold, tally.fitness)) is not None:
                return tally.evaluations(
                    Status.DISCARDED, fitness - tally.fitness, step_seconds=spent
                )
            # Giving up here saves the worker. The first fold's time may include imports.
            now = time.perf_counter()
            if now + (now - start) * (last - fold if fold else 1) > deadline:
                return tally.evaluations(
                    Status.TIMEOUT, cause=TOO_SLOW, step="budget", step_seconds=spent
                )
    return tally.evaluations(Status.OK, step_seconds=spent)


def evaluate_afresh(
    problem: Problem, configuration: Configuration, seconds: float
) -> CrossValidation:
    """Cross-validate on the folds of `Problem.refolded`."""
    return evaluate(problem.refolded or problem, [configuration], None, seconds)[0]


def _path_values(portfolio: Portfolio, configurations: Sequence[Configuration]) -> list[Any]:
    if len(configurations) == 1:
        return []
    name = portfolio[configurations[0].learner].prototype.path
    return [portfolio.params(configuration.learner)[name] for configuration in configurations]


def embed(problem: Problem, configuration: Configuration) -> Floats:
    """What the learner sees of the first fold, training rows first, on two principal axes."""
    with fitting(problem):
        parts = Chain(problem, 0).represent(configuration)
        mean, _, axes = principal_axes(parts.train)
        plane = (np.vstack([parts.train, parts.validation]) - mean) @ axes[:, :2]
    if parts.train.shape[1] <= 2:
        # So few columns could be read back from their plane, and every model file holds that.
        step = np.ptp(plane) / PLANE_STEPS or 1.0
        plane = np.rint(plane / step) * step
    return np.pad(plane, ((0, 0), (0, 2 - plane.shape[1])))
