"""Rules that weigh the finalists by their out-of-fold predictions."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.optimize import minimize

from eca_core.numerics import Floats
from eca_core.search.evaluation.problem import Problem
from eca_core.search.trials import Trial

# A rule takes the finalists, best first, and the ensemble's largest size. It gives their weights.
Rule = Callable[[Problem, Sequence[Trial], int], Floats]

# The strength of a prior that spreads the weights, in rows' worth of loss.
RIDGE = 8.0
STACKING_STEPS = 40
TOP_SIZES = (1, 3, 6, 12, 25)


def stacking(problem: Problem, finalists: Sequence[Trial], size: int) -> Floats:
    """The non-negative weights with the least penalised loss, unless the user has a scorer."""
    if problem.target.scorer:
        return best_few(problem, finalists, size)
    loss = problem.target.stacking_loss(_predictions(finalists), problem.validated)

    def penalised(weights: Floats) -> tuple[float, Floats]:
        value, gradient = loss(weights)
        return value + RIDGE * weights @ weights, gradient + 2 * RIDGE * weights

    start, bounds = np.full(len(finalists), 1 / len(finalists)), [(0, None)] * len(finalists)
    options = {"maxiter": STACKING_STEPS}
    return minimize(penalised, start, method="L-BFGS-B", jac=True, bounds=bounds, options=options).x


def best_few(problem: Problem, finalists: Sequence[Trial], size: int) -> Floats:
    """Equal weights for as many of the best as the score prefers; of equals, the most."""
    target, predictions = problem.target, _predictions(finalists[:size]).astype(np.float64)
    ends = np.cumsum([len(rows) for _, rows in problem.folds])[:-1]

    def score(count: int) -> float:
        parts = np.split(target.mean(predictions[:count], [1 / count] * count), ends)
        return target.score_folds(parts, problem.folds, problem.table)

    # A scorer that looks inside the pipeline cannot judge an ensemble.
    sizes = {1} if target.needs_model else {min(n, len(predictions)) for n in TOP_SIZES}
    count = max(sorted(sizes, reverse=True), key=score) if len(sizes) > 1 else 1
    return 1.0 * (np.arange(len(finalists)) < count)


def _predictions(trials: Sequence[Trial]) -> Floats:
    return np.array([trial.evaluation.predictions for trial in trials])


RULES: dict[str, Rule] = {"stacking": stacking}
