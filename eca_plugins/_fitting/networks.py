"""A bag of small networks on piecewise-linear inputs, trained at once by batched products."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice, pairwise
from typing import ClassVar, Self

import numpy as np

from eca_core import Integer, Real, argument
from eca_core.interfaces import Cost, Shape
from eca_core.numerics import Floats, Indices, in_blocks
from eca_plugins._fitting.bagging import Bag, Loss
from eca_plugins._fitting.geometry import standardized

Layer = tuple[Floats, Floats]

# A wide table gets fewer bins, so that it has at most this many in all.
MOST_BINS = 400
# Features are clipped at this many standard deviations, and a bin's input has this range.
REACH, BIN_RANGE = 4.0, 0.6
BATCH_ROWS, LEAST_BATCHES, WARM_UP_STEPS = 64, 4, 10
# What each step keeps of the means of the gradients, of their squares, and of the weights.
MOMENTUM, SQUARES_KEPT, AVERAGE_KEPT = 0.9, 0.95, 0.95
WEIGHT_DECAY = 0.1
# The gates learn this many times as fast as the weights.
GATE_RATE = 5.0
# Training ends this many epochs, and a fifth more, after the last such gain for a held-out row.
PATIENCE, LEAST_GAIN = 10, 2e-4


@dataclass(frozen=True, eq=False)
class Ramps:
    """Inputs that each follow one feature between two values, and are level beyond them.

    Parameters
    ----------
    features, lows, highs : ndarray of shape (inputs,)
    centers, factors : ndarray of shape (inputs,)
        What is subtracted from the clipped feature, and what it is then multiplied by.
    """

    features: Indices
    lows: Floats
    highs: Floats
    centers: Floats
    factors: Floats

    @classmethod
    def of(cls, X: Floats, bins: int) -> Self:
        """One ramp across each feature, and one across each of its `bins` quantile bins."""
        _, mean, deviation = standardized(X)
        knots = np.quantile(X, np.linspace(0, 1, bins + 1), axis=0, method="nearest")
        low = np.maximum(knots[0], mean - REACH * deviation)
        high = np.minimum(knots[-1], mean + REACH * deviation)
        widths = np.diff(knots, axis=0)
        pieces, binned = np.nonzero((widths > 0) & (np.count_nonzero(widths, axis=0) > 1))
        features = np.append(np.arange(X.shape[1]), binned)
        lows, highs = (
            np.append(low, knots[pieces, binned]),
            np.append(high, knots[pieces + 1, binned]),
        )
        # Between the deviation and the range, so that a rare indicator is not blown up.
        scales = np.sqrt(high - low) * np.sqrt(deviation) / 1.5
        scales = np.append(scales, widths[pieces, binned] / BIN_RANGE)
        centers = np.clip(X[:, features], lows, highs).mean(axis=0)
        return cls(features, lows, highs, centers, 1 / np.where(scales > 1e-300, scales, np.inf))

    def __call__(self, X: Floats) -> Floats:
        return (np.clip(X[:, self.features], self.lows, self.highs) - self.centers) * self.factors


class BaseNetworks(Bag):
    """Networks of rectified units, which pass each input through a gate.

    The parameters of all members are one matrix, with a row for each: its gates, then its layers.
    """

    family = "neural"
    # Enough to pass the warm-up, and so to take steps of the full size.
    brief: ClassVar = {"max_epochs": 4}

    n_layers: int = argument(3, Integer(1, 3), least=1)
    n_units: int = argument(48, Integer(24, 128, log=True), least=1)
    n_bins: int = argument(12, Integer(1, 32, log=True), least=1)
    learning_rate: float = argument(0.01, Real(0.003, 0.02, log=True), above=0, most=1)
    max_epochs: int = argument(100, least=1)
    n_members: int = argument(8, least=2)
    random_state: int | None = argument(None)

    dropout: float
    sparsity: float

    def cost(self, shape: Shape) -> Cost:
        # About half of a table's columns are indicators, which have no bins.
        inputs = shape.features * (1 + self._bins(shape.features) // 2)
        units = self.n_layers * self.n_units
        weights = self.n_members * self.n_units * (inputs + units - self.n_units + shape.classes)
        each_row = 1e-10 * weights + 2e-9 * self.n_members * (inputs + 2 * units)
        epoch = _batches(shape.rows) * (2e-4 + 5e-9 * weights) + shape.rows * each_row
        memory = 48 * weights + shape.rows * (64 * inputs + 32 * self.n_units)
        return Cost(1e-7 * shape.rows * inputs + min(self.max_epochs, 22) * epoch, memory)

    def _bins(self, features: int) -> int:
        return max(1, min(self.n_bins, MOST_BINS // features))

    def _train(
        self, X: Floats, loss: Loss, train: Indices, held: Indices, random: np.random.Generator
    ) -> None:
        self.ramps_ = Ramps.of(X, self._bins(X.shape[1]))
        inputs = self.ramps_(X).astype(np.float32)
        widths = [inputs.shape[1], *[self.n_units] * self.n_layers, len(loss.targets)]
        start = first_points(len(train), widths, loss.start(), random)
        best, least, lowest, last_gain = start.copy(), np.full(len(train), np.inf), np.inf, 0
        epochs = self._epochs(start, widths, inputs, loss, train, random)
        for epoch, points in enumerate(islice(epochs, self.max_epochs)):
            losses = loss(forward(inputs[held], gated_layers(points, widths)).mT, held)
            best[losses < least], least = points[losses < least], np.minimum(losses, least)
            if losses.sum() < lowest - LEAST_GAIN * held.size:
                lowest, last_gain = losses.sum(), epoch
            if epoch > PATIENCE + 1.2 * last_gain:
                break
        self.layers_ = [(slopes.copy(), bias.copy()) for slopes, bias in gated_layers(best, widths)]

    def _epochs(
        self,
        points: Floats,
        widths: Sequence[int],
        inputs: Floats,
        loss: Loss,
        train: Indices,
        random: np.random.Generator,
    ) -> Iterator[Floats]:
        """Move `points` by AdamW, and yield their running average after each pass over the rows."""
        average, batches, gates = points.copy(), _batches(train.shape[1]), slice(widths[0])
        gradient, momentum, squares = (np.zeros_like(points) for _ in range(3))
        # Drawing is slow, so each step cuts its masks out of one pool.
        kept = random.random((len(train), 5 * BATCH_ROWS, self.n_units)) >= self.dropout
        pool = (kept / (1 - self.dropout)).astype(np.float32)
        for epoch in count():
            parts = np.array_split(random.permuted(train, axis=1), batches, axis=1)
            for step, rows in enumerate(filter(np.size, parts), epoch * batches + 1):
                firsts = random.integers(4 * BATCH_ROWS, size=self.n_layers)
                masks = [pool[:, first : first + rows.shape[1]] for first in firsts]
                backpropagate(points, widths, inputs[rows], rows, loss, masks, gradient)
                momentum *= MOMENTUM
                momentum += gradient
                squares *= SQUARES_KEPT
                # The constant also keeps the squares from becoming subnormal, which is slow.
                squares += np.square(gradient, out=gradient) + 1e-16
                moves = np.divide(momentum, np.sqrt(squares, out=gradient), out=gradient)
                rate = self.learning_rate * min(1, step / WARM_UP_STEPS)
                rate *= (1 - SQUARES_KEPT**step) ** 0.5
                moves *= rate * (1 - MOMENTUM) / (1 - SQUARES_KEPT) ** 0.5
                moves[:, gates] += rate * self.sparsity * np.sign(points[:, gates])
                moves[:, gates] *= GATE_RATE
                points[:, gates.stop :] *= 1 - rate * WEIGHT_DECAY
                points -= moves
            average += (1 - min(AVERAGE_KEPT**batches, epoch / (epoch + 3))) * (points - average)
            yield average

    def _outputs(self, X: Floats) -> Floats:
        def mean(rows: Floats) -> Floats:
            inputs = self.ramps_(rows)
            members = zip(*(zip(*layer, strict=True) for layer in self.layers_), strict=True)
            return np.stack([forward(inputs, own) for own in members], axis=1).mean(axis=1)

        return in_blocks(mean, X, 3 * (len(self.ramps_.features) + self.n_units))


def first_points(
    members: int, widths: Sequence[int], intercept: Floats, random: np.random.Generator
) -> Floats:
    """Open gates, and small random slopes."""
    size = widths[0] + sum((inputs + 1) * outputs for inputs, outputs in pairwise(widths))
    points = np.zeros((members, size), np.float32)
    points[:, : widths[0]] = 1
    layers = _layers(points, widths)
    for (slopes, _), gain in zip(layers, [0.5, *[1] * (len(layers) - 2), 0.3], strict=True):
        slopes[:] = random.normal(0, gain * slopes.shape[1] ** -0.5, slopes.shape)
    layers[-1][1][:] = intercept
    return points


def forward(signals: Floats, layers: Sequence[Layer]) -> Floats:
    """The scores of one network, or of a stack of them."""
    for slopes, biases in layers[:-1]:
        signals = np.maximum(signals @ slopes + biases, 0)
    return signals @ layers[-1][0] + layers[-1][1]


def backpropagate(
    points: Floats,
    widths: Sequence[int],
    inputs: Floats,
    rows: Indices,
    loss: Loss,
    masks: Sequence[Floats],
    gradient: Floats,
) -> None:
    """Write the gradient of each member's mean log loss, or half squared error, on its `rows`."""
    layers, signals, passed = gated_layers(points, widths), [inputs], []
    for (slopes, biases), mask in zip(layers[:-1], masks, strict=True):
        signal = signals[-1] @ slopes + biases
        passed.append(mask * (signal > 0))
        signals.append(signal * passed[-1])
    scores = forward(signals[-1], layers[-1:])
    errors = loss.expected(scores.mT).mT - loss.targets.T[rows]
    errors *= loss.weights[rows, None] / rows.shape[1]
    for by_slope, by_bias in reversed(_layers(gradient, widths)):
        np.matmul(signals.pop().mT, errors, out=by_slope)
        by_bias[:] = errors.sum(axis=1, keepdims=True)
        if passed:
            back = layers.pop()[0].mT
            # NumPy's product over an axis of length 1 is slow.
            errors = (errors * back if errors.shape[2] == 1 else errors @ back) * passed.pop()
    gradient[:, : widths[0]] = np.vecdot(by_slope, _layers(points, widths)[0][0])
    by_slope *= points[:, : widths[0], None]


def gated_layers(points: Floats, widths: Sequence[int]) -> list[Layer]:
    """The members' layers, with the gates taken into the first."""
    (slopes, biases), *rest = _layers(points, widths)
    return [(slopes * points[:, : widths[0], None], biases), *rest]


def _layers(points: Floats, widths: Sequence[int]) -> list[Layer]:
    """Views of `points` as each layer's slopes and biases, by member, input and output."""
    layers, start = [], widths[0]
    for inputs, outputs in pairwise(widths):
        end = start + (inputs + 1) * outputs
        block, start = points[:, start:end].reshape(len(points), -1, outputs), end
        layers.append((block[:, :-1], block[:, -1:]))
    return layers


def _batches(rows: int) -> int:
    return max(LEAST_BATCHES, math.ceil(rows / BATCH_ROWS))
