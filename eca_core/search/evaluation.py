"""The tasks that run a configuration: cross-validation with early discarding, and the refit."""

import math
import time
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from sklearn.pipeline import Pipeline

from eca_core.execution import describe_error
from eca_core.numerics import Floats, principal_axes
from eca_core.search.calibration import EXPONENTS, brier_by_exponent, sharpen
from eca_core.search.configuration import Configuration
from eca_core.search.pipelines import Chain, fitting
from eca_core.search.problem import Problem
from eca_core.tables import take_rows


class Bar(NamedTuple):
    """After each fold, a candidate is discarded if it is below `trace` by more than `margins`."""

    trace: tuple[float, ...]
    margins: tuple[float, ...]


@dataclass(slots=True)
class Evaluation:
    """What became of one configuration.

    Attributes
    ----------
    status : {"ok", "discarded", "error", "timeout", "crash"}
    scores, trace : list of float
        The score on each finished fold, and the fitness up to and including it.
    fitness : float
        NaN for a failure.
    probabilities : ndarray or None
        Out of fold, fold after fold, sharpened by `exponent`. Only a finished candidate has them.
    cause, step : str or None
        Why it failed, and in which step if that is known.
    step_seconds : dict of str to float
        The least that each computed step took on a fold.
    """

    status: str = "ok"
    scores: list[float] = field(default_factory=list)
    trace: list[float] = field(default_factory=list)
    fitness: float = math.nan
    probabilities: Floats | None = None
    exponent: float = 1.0
    cause: str | None = None
    step: str | None = None
    step_seconds: dict[str, float] = field(default_factory=dict)

    @property
    def score(self) -> float:
        finished = self.status in ("ok", "discarded")
        return math.fsum(self.scores) / len(self.scores) if finished else math.nan


def evaluate(
    problem: Problem, configuration: Configuration, bar: Bar | None, seconds: float
) -> Evaluation:
    """Cross-validate, but give up on a candidate that is behind or would take over `seconds`."""
    result, objective, last = Evaluation(), problem.objective, len(problem.folds) - 1
    predictions, losses, weight = [], np.zeros(len(EXPONENTS)), 0.0
    deadline = time.perf_counter() + seconds
    with fitting(problem):
        for fold, (_, validation) in enumerate(problem.folds):
            start = time.perf_counter()
            chain, codes = Chain(problem, fold), problem.codes[validation]
            try:
                chain.represent(configuration)
                predictions.append(chain.classify(configuration))
                chain.step = "scorer"
                result.scores.append(_score(problem, chain, fold, predictions[-1]))
            except (Exception, SystemExit) as error:
                return Evaluation("error", cause=describe_error(error), step=chain.step)
            for step, spent in chain.seconds.items():
                result.step_seconds[step] = min(spent, result.step_seconds.get(step, spent))

            weights = objective.class_weights[codes]
            losses += brier_by_exponent(predictions[-1], codes, weights, objective.doubt)
            weight += weights.sum()
            result.fitness = objective.fitness(result.score, float(losses.min() / weight))
            result.trace.append(result.fitness)
            if fold == last:
                break
            if bar and result.fitness < bar.trace[fold] - bar.margins[fold]:
                # Some folds are harder than others; the bar knows by how much.
                result.fitness += bar.trace[last] - bar.trace[fold]
                result.status = "discarded"
                return result
            # Stopping here saves the worker. The first fold may have paid for imports.
            now = time.perf_counter()
            if now + (now - start) * (last - fold if fold else 1) > deadline:
                result.status, result.fitness = "timeout", math.nan
                result.cause, result.step = "Too slow to finish every fold in its time", "budget"
                return result
    result.exponent = float(EXPONENTS[losses.argmin()])
    result.probabilities = sharpen(np.vstack(predictions), result.exponent).astype(np.float32)
    return result


def _score(problem: Problem, chain: Chain, fold: int, probabilities: Floats) -> float:
    rows, objective = problem.folds[fold][1], problem.objective
    if objective.scorer is None:
        return objective.hit_rate(probabilities, problem.codes[rows])
    score = objective.scorer(chain.pipeline(), take_rows(problem.table, rows), problem.y[rows])
    if not math.isfinite(score):
        raise ValueError(
            f"The scorer gave {score} on a fold. If a class is missing from that fold, lower cv."
        )
    return float(score)


def refit(problem: Problem, configuration: Configuration) -> Pipeline:
    """Fit on all rows."""
    with fitting(problem):
        chain = Chain(problem, None)
        chain.represent(configuration)
        chain.classify(configuration)
        return chain.pipeline()


def view(problem: Problem, configuration: Configuration) -> Floats:
    """What the classifier sees of the first fold, training rows first, on two principal axes."""
    with fitting(problem):
        chain = Chain(problem, 0)
        chain.represent(configuration)
        mean, _, axes = principal_axes(chain.train)
        plane = (np.vstack([chain.train, chain.validation]) - mean) @ axes[:, :2]
    return np.pad(plane, ((0, 0), (0, 2 - plane.shape[1])))
