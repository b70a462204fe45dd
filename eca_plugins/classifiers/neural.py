"""Small neural networks."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from eca_core import Integer, Real, argument
from eca_core.interfaces import Classifier, Cost, Projection, Shape
from eca_core.numerics import Floats, Indices, in_blocks
from eca_plugins._fitting.geometry import axes_cost, center_and_radius, principal_coordinates
from eca_plugins._fitting.lbfgs import minimize_loss
from eca_plugins._fitting.solvers import cross_entropy, ridge, ridge_path
from eca_plugins.classifiers._classes import (
    CLASS_WEIGHT,
    ClassWeight,
    IndicatorLeastSquares,
    class_weights,
    indicators,
    softened,
)

MAX_ITERATIONS = 150
TOLERANCE = 1e-3

Layer = tuple[Floats, Floats]


class MLP(Classifier):
    """Multilayer perceptron with tanh units, trained on all rows at once by L-BFGS.

    Parameters
    ----------
    n_layers : int, default=2
        The number of hidden layers; with none, this is logistic regression.
    n_units : int, default=5
        The width of each hidden layer.
    alpha : float, default=0.3
        The L2 penalty that is added to the sum of the rows' losses, on features scaled together to
        a mean variance of 1.
    class_weight : {None, "balanced"} or dict, default=None
        Multiplies each row's loss; "balanced" gives every class the same total.
    random_state : int, default=None

    Notes
    -----
    Bürger and Pauli (2016) do not vary the weight decay.

    References
    ----------
    Rumelhart, Hinton and Williams (1986). Learning representations by back-propagating errors.
    Nature 323.
    """

    family = "neural"
    keeps_rows = False
    exportable = True

    n_layers: int = argument(2, Integer(0, 3), least=0)
    n_units: int = argument(5, Integer(1, 30), least=1)
    alpha: float = argument(0.3, Real(1e-2, 1e1, log=True), above=0)
    class_weight: ClassWeight = argument(None, CLASS_WEIGHT)
    random_state: int | None = argument(None)

    def cost(self, shape: Shape) -> Cost:
        axes, widths = axes_cost(shape), self._widths(min(shape[:2]), shape.classes)
        links = sum(inputs * outputs for inputs, outputs in pairwise(widths))
        each_row = 6e-11 * links + 4e-10 * widths[0] + 4e-9 * sum(widths[1:])
        step = 1e-4 + 3e-5 * self.n_layers + shape.rows * each_row
        return Cost(axes.seconds + 100 * step, axes.memory + 32 * shape.rows * sum(widths[1:]))

    def _fit(self, X: Floats, y: Indices) -> None:
        # Weight decay does not depend on rotations, and wide data has far fewer axes than features.
        coordinates, axes = principal_coordinates(X)
        gain = X.shape[1] ** 0.5
        inputs = np.ascontiguousarray(gain * coordinates.T, dtype=np.float32)
        weights = class_weights(self.class_weight, self.classes_, y)[y].astype(np.float32)
        targets = np.ascontiguousarray(indicators(y).T, dtype=np.float32) * weights
        widths = self._widths(len(inputs), len(self.classes_))

        random = check_random_state(self.random_state)
        start = np.zeros(sum((a + 1) * b for a, b in pairwise(widths)), dtype=np.float32)
        for (slopes, _), fan_in in zip(
            _layers(start, widths), [X.shape[1], *widths[1:-1]], strict=True
        ):
            slopes[:] = random.normal(0, fan_in**-0.5, slopes.shape)

        def objective(point: Floats) -> tuple[float, Floats]:
            return _loss(point, widths, inputs, targets, weights, float(self.alpha))

        solution = minimize_loss(objective, start, TOLERANCE, MAX_ITERATIONS).astype(np.float64)
        (slopes, self.biases_), *self.layers_ = _layers(solution, widths)
        self.projection_ = Projection(center_and_radius(X)[0], gain * axes @ slopes.T)

    def _scores(self, X: Floats) -> Floats:
        signals = self.projection_(X).T + self.biases_
        for slopes, biases in self.layers_:
            signals = slopes @ np.tanh(signals) + biases
        return softened(signals.T)

    def _widths(self, inputs: int, classes: int) -> list[int]:
        return [inputs, *[self.n_units] * self.n_layers, classes]


class ELM(IndicatorLeastSquares):
    """Extreme learning machine: ridge regression on a layer of random tanh units.

    Parameters
    ----------
    n_units : int, default=100
        The number of hidden units.
    alpha : float, default=0.01
        The ridge, for each hidden unit.
    class_weight : {None, "balanced"} or dict, default=None
        Multiplies the squared errors; "balanced" gives every class the same total.
    random_state : int, default=None

    Notes
    -----
    Bürger and Pauli (2016) have no ridge, without which about as many units as rows fit the noise.

    References
    ----------
    Huang, Zhou, Ding and Zhang (2012). Extreme learning machine for regression and multiclass
    classification. IEEE Transactions on Systems, Man, and Cybernetics B 42(2).
    """

    family = "neural"
    keeps_rows = False
    path = "alpha"

    n_units: int = argument(100, Integer(1, 1000), least=1)
    alpha: float = argument(0.01, Real(1e-5, 1e1, log=True), above=0)
    class_weight: ClassWeight = argument(None, CLASS_WEIGHT)
    random_state: int | None = argument(None)

    def cost(self, shape: Shape) -> Cost:
        cells, rank = shape.rows * shape.features, min(shape.rows, self.n_units)
        each_unit = 1e-8 * shape.features + 8e-11 * cells + shape.rows * (1.2e-8 + 3e-11 * rank)
        memory = 24 * cells + 8 * self.n_units * (2 * shape.features + 3 * shape.rows)
        return Cost(5e-4 + 8e-9 * cells + self.n_units * each_unit, memory)

    def _fit(self, X: Floats, y: Indices) -> None:
        self._draw_units(X)
        problem = *self._problem(y), self.alpha * self.n_units
        self.slopes_, self.intercept_ = ridge(self._activations(X), *problem)

    def _estimates(self, X: Floats) -> Floats:
        estimates = in_blocks(lambda rows: self._activations(rows) @ self.slopes_, X, self.n_units)
        return estimates + self.intercept_

    def _path(self, X: Floats, y: Indices, X_new: Floats, values: Sequence[Any]) -> Floats:
        alphas = np.array(values)
        self._draw_units(X)
        activations = self._activations(X), self._activations(X_new)
        return self._output(ridge_path(*activations, *self._problem(y), alphas * self.n_units))

    def _draw_units(self, X: Floats) -> None:
        random = check_random_state(self.random_state)
        center, radius = center_and_radius(X)
        # Whatever the data's scale, the input of a unit has a variance of about 1.
        reach = 3**0.5 / radius
        self.hidden_ = Projection(center, random.uniform(-reach, reach, (X.shape[1], self.n_units)))
        self.biases_ = random.uniform(-1, 1, self.n_units)

    def _activations(self, X: Floats) -> Floats:
        return np.tanh(self.hidden_(X) + self.biases_)


def _layers(point: Floats, widths: Sequence[int]) -> list[Layer]:
    """Views of `point` as each layer's slopes, one row a unit, and its column of biases."""
    layers, start = [], 0
    for inputs, outputs in pairwise(widths):
        middle = start + inputs * outputs
        slopes, start = point[start:middle].reshape(outputs, inputs), middle + outputs
        layers.append((slopes, point[middle:start, None]))
    return layers


def _loss(
    point: Floats,
    widths: Sequence[int],
    inputs: Floats,
    targets: Floats,
    weights: Floats,
    alpha: float,
) -> tuple[float, Floats]:
    """The penalised `cross_entropy` of a network, and its gradient by back-propagation."""
    layers, signals = _layers(point, widths), [inputs]
    for slopes, biases in layers[:-1]:
        signals.append(np.tanh(slopes @ signals[-1] + biases))
    slopes, biases = layers[-1]
    loss, errors = cross_entropy(slopes @ signals[-1] + biases, targets, weights)
    gradient: list[Floats] = []
    for slopes, _ in reversed(layers):
        signal = signals.pop()
        loss += 0.5 * alpha * float(np.vdot(slopes, slopes))
        gradient[:0] = (errors @ signal.T + alpha * slopes).ravel(), errors.sum(axis=1)
        if signals:
            errors = (slopes.T @ errors) * (1 - signal * signal)
    return loss, np.concatenate(gradient)
