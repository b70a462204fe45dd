"""A bag of boosted symmetric trees, whose splits are all found by a few matrix products."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from eca_core import Integer, Real, argument
from eca_core.interfaces import Cost, Shape
from eca_core.numerics import Floats, Indices, in_blocks
from eca_core.tracing import lookup
from eca_plugins._fitting.bagging import Bag, Loss
from eca_plugins.preprocessors.values import Quantile

# With more classes than this, cuts are chosen on as many random mixtures of them.
SKETCH = 5
# The members' mean overfits later than each of them does, so it gets this many times their rounds.
OVERRUN = 1.3
PATIENCE = 30
# A leaf whose rows are confidently wrong has no curvature to limit its step.
LONGEST_STEP = 10


@dataclass(frozen=True, eq=False)
class SymmetricTrees:
    """The sum of trees that each make the same cut in all the forks of a level.

    Parameters
    ----------
    features, thresholds : ndarray of shape (depth, trees)
    leaves : ndarray of shape (trees, 2**depth, outputs)
        Bit i of a row's leaf tells whether it is above the threshold of level i.
    """

    features: Indices
    thresholds: Floats
    leaves: Floats

    def __call__(self, X: Floats) -> Floats:
        trees, size, outputs = self.leaves.shape
        reached = np.arange(trees) * size
        for level, (features, cuts) in enumerate(zip(self.features, self.thresholds, strict=True)):
            reached = reached + 2**level * (X[:, features] > cuts)
        return lookup(self.leaves.reshape(-1, outputs), reached).astype(np.float64).sum(axis=1)


class BaseSymmetricBoosting(Bag):
    """Newton steps for all members at once, until their held-out rows gain no more."""

    family = "trees"

    n_estimators: int = argument(500, least=1)
    learning_rate: float = argument(0.1, Real(0.04, 0.25, log=True), above=0)
    depth: int = argument(4, Integer(1, 6), least=1, most=10)
    n_cuts: int = argument(48, Integer(12, 128, log=True), least=1)
    alpha: float = argument(0.5, Real(0.1, 20, log=True), above=0)
    n_members: int = argument(5, least=2)
    random_state: int | None = argument(None)

    def cost(self, shape: Shape) -> Cost:
        ranking, outputs = Quantile().cost(shape), shape.classes if shape.classes > 2 else 1
        sums = self.n_members * 2 ** (self.depth - 1) * (1 + min(outputs, SKETCH))
        scores, leaves = (self.n_members * outputs * size for size in (shape.rows, 2**self.depth))
        splits = sums * (shape.rows * (5e-10 + 3e-11 * self.n_cuts) + 1e-8 * self.n_cuts)
        each = 1e-4 + 4e-5 * self.depth + splits + 2e-8 * scores + 2e-9 * shape.rows * self.n_cuts
        rounds = min(self.n_estimators, PATIENCE + 0.7 * shape.rows**0.5 / self.learning_rate)
        memory = shape.rows * (6 * sums + 20 * self.n_cuts) + 64 * scores
        memory += 12 * self.n_estimators * leaves
        return Cost(3 * ranking.seconds + rounds * each, ranking.memory + memory)

    def _train(
        self, X: Floats, loss: Loss, train: Indices, held: Indices, random: np.random.Generator
    ) -> None:
        self.ranking_, self.intercept_ = Quantile(distribution="uniform").fit(X), loss.start()
        rounds = self._rounds(self.ranking_.transform(X), loss, train, held, random)
        grown, least, wanted = [], np.inf, 1
        for trees, held_loss in islice(rounds, self.n_estimators):
            grown.append(trees)
            if held_loss < least:
                least, wanted = held_loss, round(OVERRUN * len(grown))
            if len(grown) > wanted + PATIENCE:
                break
        features, thresholds, leaves = map(np.concatenate, zip(*grown[:wanted], strict=True))
        self.trees_ = SymmetricTrees(features.T, thresholds.T, leaves / self.n_members)

    def _outputs(self, X: Floats) -> Floats:
        width = 4 * self.trees_.leaves[:, 0].size
        return in_blocks(self.trees_, self.ranking_.transform(X), width) + self.intercept_

    def _rounds(
        self, X: Floats, loss: Loss, train: Indices, held: Indices, random: np.random.Generator
    ) -> Iterator[tuple[tuple[Indices, Floats, Floats], float]]:
        """Yield each member's next features, thresholds and leaves, and the held-out loss."""
        members, (outputs, rows), size = len(train), loss.targets.shape, 2**self.depth
        weights = np.zeros((members, 1, rows), np.float32)
        np.put_along_axis(weights[:, 0], train, loss.weights[train], axis=1)
        scores = np.tile(self.intercept_[:, None], (members, 1, rows)).astype(np.float32)
        starts = size * np.arange(members * outputs).reshape(members, outputs, 1)
        held_cells = starts // size * rows + held[:, None]
        for features, thresholds, above in _random_cuts(X, self.n_cuts, random):
            expected = loss.expected(scores)
            pulls = weights * (loss.targets - expected)
            curvatures = weights * expected * (1 - expected) if loss.logistic else weights
            chosen = _best_cuts(_moments(pulls, curvatures, random), above, self.depth, self.alpha)
            reached = 2 ** np.arange(self.depth, dtype=np.float32) @ above[chosen]
            cells = starts + reached[:, None].astype(np.intp)
            pull, curvature = (
                np.bincount(cells.ravel(), part.ravel(), starts.size * size)
                for part in (pulls, curvatures)
            )
            newton = np.clip(pull / (curvature + self.alpha), -LONGEST_STEP, LONGEST_STEP)
            steps = (self.learning_rate * newton).astype(np.float32)
            scores += steps.take(cells)
            leaves = steps.reshape(members, outputs, size).swapaxes(1, 2)
            held_loss = loss(scores.take(held_cells), held).sum()
            yield (features[chosen], thresholds[chosen], leaves), held_loss


def _random_cuts(
    X: Floats, count: int, random: np.random.Generator
) -> Iterator[tuple[Indices, Floats, Floats]]:
    """Yield features, thresholds, and for each of those which rows are above it."""
    ordered, columns = np.sort(X, axis=0), np.ascontiguousarray(X.T, np.float32)
    low, span = ordered[0], ordered[-1] - ordered[0]
    # An indicator has only one cut to offer, so it is drawn less often than a measurement.
    gaps = (np.diff(ordered, axis=0) > 0).sum(axis=0)
    shares = (np.minimum(gaps, 16) ** 0.25 + 1e-9).cumsum()
    while True:
        spots = (np.arange(count) + random.random(count)) * (shares[-1] / count)
        features = shares[:-1].searchsorted(spots)
        thresholds = low[features] + span[features] * random.uniform(0.001, 0.999, count)
        above = columns[features] > thresholds[:, None].astype(np.float32)
        yield features, thresholds, above.astype(np.float32)


def _moments(pulls: Floats, curvatures: Floats, random: np.random.Generator) -> Floats:
    """By member, the curvature and then the pulls that choose the cuts, for each row."""
    if (outputs := pulls.shape[1]) > SKETCH:
        pulls = random.standard_normal((SKETCH, outputs), np.float32) @ pulls
    return np.concatenate([curvatures.mean(axis=1, keepdims=True), pulls], axis=1)


def _best_cuts(moments: Floats, above: Floats, depth: int, alpha: float) -> Indices:
    """For each member and level, the cut that gains most over all the nodes of that level."""
    members, kinds, rows = moments.shape
    cuts = np.ones((rows, len(above) + 1), np.float32)
    cuts[:, 1:] = above.T
    # By node, kind and member: the rows' moments, and their total and their sum above each cut.
    nodes = np.empty((2 ** (depth - 1), kinds, members, rows), np.float32)
    sums = np.empty((*nodes.shape[:-1], cuts.shape[1]), np.float32)
    nodes[0] = moments.swapaxes(0, 1)
    sums[0] = nodes[0] @ cuts
    chosen = np.empty((members, depth), np.intp)
    for level in range(depth):
        old, new = slice(2**level), slice(2**level, 2 ** (level + 1))
        upper, lower = (
            ((side[:, 1:] ** 2).sum(axis=1) / (np.abs(side[:, 0]) + alpha)).sum(axis=0)
            for side in (sums[old], sums[old, ..., :1] - sums[old])
        )
        chosen[:, level] = (upper + lower)[:, 1:].argmax(axis=1)
        if level < depth - 1:
            np.multiply(nodes[old], above[chosen[:, level]], out=nodes[new])
            nodes[old] -= nodes[new]
            sums[new] = (nodes[new].reshape(-1, rows) @ cuts).reshape(sums[new].shape)
            sums[old] -= sums[new]
    return chosen
