"""The base of the elastic net classifier and regressor."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

from eca_core.interfaces import Cost, Learner, Projection, Shape
from eca_core.numerics import Floats, shared
from eca_plugins._fitting.elastic_net_solver import CONTINUATION, Solution, solutions
from eca_plugins._fitting.geometry import center_and_radius, unit_rows


class BaseElasticNet(Learner):
    """One sparse linear model for each target, all with the same penalty."""

    family = "linear"

    _logistic: ClassVar[bool]

    alpha: float
    l1_ratio: float

    @abstractmethod
    def _problems(self, y: np.ndarray) -> tuple[Floats, Floats]:
        """One row of targets for each model, and the weight of each row of data."""

    @abstractmethod
    def _output(self, estimates: Floats) -> Floats:
        """Class scores or amounts, from estimates that have the models on their last axis."""

    def cost(self, shape: Shape) -> Cost:
        cells, active = shape.rows * shape.features, min(shape.rows, shape.features)
        penalties = 1 + max(0.0, -np.log(self.alpha) / np.log(CONTINUATION))
        steps = (7 if self._logistic else 4) * (shape.classes if shape.classes > 2 else 1)
        step = 1e-4 + 4e-10 * cells + shape.rows * active * (2e-9 + 1e-11 * active)
        return Cost(2e-4 + 1e-8 * cells + penalties * steps * step, 40 * cells)

    def _fit(self, X: Floats, y: np.ndarray) -> None:
        found = [path[0] for path in self._solve(X, y, np.array([self.alpha]))]
        center, radius = center_and_radius(X)
        slopes = np.zeros((X.shape[1], len(found)))
        for index, solution in enumerate(found):
            slopes[solution.active, index] = solution.slopes * (X.shape[1] ** 0.5 / radius)
        self.projection_ = Projection(center, slopes)
        self.intercept_ = np.array([solution.intercept for solution in found])

    def _path(self, X: Floats, y: np.ndarray, X_new: Floats, values: Sequence[Any]) -> Floats:
        new = _scaled_columns(X_new, X)
        estimates = [
            [solution.slopes @ new[solution.active] + solution.intercept for solution in path]
            for path in self._solve(X, y, np.array(values))
        ]
        return self._output(np.transpose(estimates, (1, 2, 0)))

    def _solve(self, X: Floats, y: np.ndarray, alphas: Floats) -> Iterator[list[Solution]]:
        columns, (targets, weights) = _scaled_columns(X, X), self._problems(y)
        residuals = (targets - (targets @ weights / len(X))[:, None]) * weights
        # The least L1 penalty that leaves every slope at zero.
        null_penalty = np.abs(residuals @ columns.T).max() or 1.0
        for target in targets:
            yield solutions(
                columns, target, weights, null_penalty * alphas, self.l1_ratio, self._logistic
            )


@shared
def _scaled_columns(X: Floats, reference: Floats) -> Floats:
    """The transpose of `X`, scaled so that the columns of `reference` have a mean variance of 1."""
    return np.multiply(unit_rows(X, reference).T, X.shape[1] ** 0.5, order="C")
