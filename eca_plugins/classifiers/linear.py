"""Linear classifiers that model the labels directly."""

import numpy as np

from eca_core import Integer, Real, argument
from eca_core.interfaces import Cost, Projection, Shape
from eca_core.numerics import Floats, Indices
from eca_plugins._fitting.geometry import (
    axes_cost,
    center_and_radius,
    principal_coordinates,
)
from eca_plugins._fitting.lbfgs import minimize_loss
from eca_plugins._fitting.pls import BasePLS
from eca_plugins._fitting.solvers import cross_entropy
from eca_plugins.classifiers._classes import (
    CLASS_WEIGHT,
    ClassWeight,
    IndicatorLeastSquares,
    WeightedClassifier,
    indicators,
    softened,
)

MAX_ITERATIONS = 100
TOLERANCE = 3e-4
# A guess at the mean curvature of the loss on a row at the optimum, summed over the classes.
CURVATURE = 0.03


class LogisticRegression(WeightedClassifier):
    """Multinomial logistic regression with a ridge penalty.

    Parameters
    ----------
    C : float, default=1
        The inverse of the penalty, on features scaled together to a mean variance of 1. On
        standardised features it is scikit-learn's `C`.
    class_weight : {None, "balanced"} or dict, default=None
        Multiplies each row's loss; "balanced" gives every class the same total.

    References
    ----------
    le Cessie and van Houwelingen (1992). Ridge estimators in logistic regression. Applied
    Statistics 41(1).
    """

    family = "linear"
    keeps_rows = False
    exportable = True

    C: float = argument(1.0, Real(1e-3, 1e3, log=True), above=0)
    class_weight: ClassWeight = argument(None, CLASS_WEIGHT)

    def cost(self, shape: Shape) -> Cost:
        axes, rank = axes_cost(shape), min(shape.rows, shape.features)
        step = 5e-5 + shape.rows * (shape.classes * (4e-9 + 4e-11 * rank) + 3e-10 * rank)
        steps = min(10 + 20 * self.C**0.25, MAX_ITERATIONS)
        return Cost(axes.seconds + steps * step, axes.memory + 48 * shape.rows * shape.classes)

    def _fit(self, X: Floats, y: Indices) -> None:
        classes = len(self.classes_)
        weights = self._loss_weights(y)
        coordinates, axes = principal_coordinates(X)
        design = np.column_stack([coordinates, np.ones(len(X))])
        # With two classes each of the two weight vectors is half of the usual single one.
        penalty = (2 if classes == 2 else 1) / (self.C * X.shape[1])
        penalties = np.append(np.full(axes.shape[1], penalty), 0.0)
        # Along the principal axes the Hessian is nearly diagonal, so scaling them preconditions it.
        scales = (CURVATURE / classes * np.einsum("ij,ij->j", design, design) + penalties) ** -0.5
        design, penalties, targets, weights = (
            np.ascontiguousarray(part, dtype=np.float32)
            for part in (design * scales, penalties * scales**2, indicators(y).T * weights, weights)
        )
        columns = np.ascontiguousarray(design.T)

        def objective(point: Floats) -> tuple[float, Floats]:
            slopes = point.reshape(classes, -1)
            loss, errors = cross_entropy(slopes @ columns, targets, weights)
            pull = slopes * penalties
            return loss + 0.5 * float(np.vdot(pull, slopes)), (errors @ design + pull).ravel()

        start = np.zeros(classes * len(scales), dtype=np.float32)
        solution = minimize_loss(objective, start, TOLERANCE, MAX_ITERATIONS)
        slopes = (solution.reshape(classes, -1) * scales).T
        self.projection_ = Projection(center_and_radius(X)[0], axes @ slopes[:-1])
        self.intercept_ = slopes[-1]

    def _scores(self, X: Floats) -> Floats:
        return softened(self.projection_(X) + self.intercept_)


class PLSDA(BasePLS, IndicatorLeastSquares):
    """Partial least squares discriminant analysis: PLS regression on class indicators.

    Parameters
    ----------
    n_factors : int, default=10
        The number of latent factors; fewer if the data supply no more.
    class_weight : {None, "balanced"} or dict, default=None
        Multiplies the squared errors; "balanced" gives every class the same total.

    References
    ----------
    Barker and Rayens (2003). Partial least squares for discrimination. Journal of Chemometrics
    17(3).

    Dayal and MacGregor (1997). Improved PLS algorithms. Journal of Chemometrics 11(1).
    """

    family = "linear"
    keeps_rows = False
    path = "n_factors"

    n_factors: int = argument(10, Integer(1, 80, log=True), least=1)
    class_weight: ClassWeight = argument(None, CLASS_WEIGHT)
