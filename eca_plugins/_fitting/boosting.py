"""The base of gradient boosting, which grows one randomised tree a round for all outputs.

scikit-learn grows the trees. Its own boosting needs one a round for each class.
"""

from abc import abstractmethod
from collections.abc import Iterator

import numpy as np
from sklearn.utils import check_random_state

from eca_core import argument
from eca_core.interfaces import Cost, Forest, Learner, Shape, Tree
from eca_core.numerics import Floats, shared
from eca_plugins._fitting.trees import Grower
from eca_plugins.preprocessors.values import Quantile

# Added to the curvature in each leaf.
RIDGE = 1.0
# With more classes than this, a tree is grown on as many random mixtures of them.
SKETCH = 5
# The share of the rows that grows a tree, and the fewest that are worth sampling.
SAMPLED_SHARE = 0.4
SAMPLED_ROWS = 300


class BaseBoosting(Learner):
    """Newton steps on a loss that the subclass gives.

    Matrices have one column for each row of data, as sums over a short last axis are slow.
    """

    family = "trees"

    n_estimators: int
    learning_rate: float
    max_depth: int
    max_features: float
    min_samples_leaf: int
    random_state: int | None = argument(None)

    @abstractmethod
    def _problem(self, y: np.ndarray) -> tuple[Floats, Floats, Floats]:
        """One row of targets for each output, the rows' weights, and the starting scores."""

    @abstractmethod
    def _derivatives(
        self, scores: Floats, targets: Floats, weights: Floats
    ) -> tuple[Floats, Floats]:
        """The loss's negative gradient and its curvature, for each of the scores."""

    def cost(self, shape: Shape) -> Cost:
        ranking, scores = Quantile().cost(shape), shape.rows * shape.classes
        tried = 2 + self.max_features * shape.features
        tree = 2e-4 + 3e-8 * scores + 8e-9 * _sample_size(shape.rows) * self.max_depth * tried
        leaves = self.n_estimators * min(2**self.max_depth, shape.rows) * (240 + 8 * shape.classes)
        seconds = 2 * ranking.seconds + self.n_estimators * tree
        return Cost(seconds, ranking.memory + 64 * scores + leaves)

    def _fit(self, X: Floats, y: np.ndarray) -> None:
        targets, weights, self.intercept_ = self._problem(y)
        self.ranking_, ranks = _ranked(X)
        self.forest_ = Forest.of(self._trees(ranks, targets, weights))

    def _trees(self, X: Floats, targets: Floats, weights: Floats) -> Iterator[Tree]:
        random, outputs = check_random_state(self.random_state), len(targets)
        grow = Grower(
            X,
            random,
            random_cuts=True,
            tried=max(1, int(self.max_features * X.shape[1])),
            min_samples_leaf=self.min_samples_leaf,
            max_depth=self.max_depth,
            outputs=1 if outputs == 2 else min(outputs, SKETCH),
        )
        scores = np.tile(self.intercept_[:, None], len(X))
        # Each class steps as if the others stood still, which overshoots by this much.
        rivals = max(1, outputs - 1)
        rate = self.learning_rate * rivals / outputs
        for _ in range(self.n_estimators):
            pulls, curvatures = self._derivatives(scores, targets, weights)
            grown = grow(*_regression(pulls, curvatures, random))
            reached = grown.apply(X)
            cells = (reached + grown.node_count * np.arange(outputs)[:, None]).ravel()
            pull, curvature = (
                np.bincount(cells, part.ravel(), outputs * grown.node_count).reshape(outputs, -1)
                for part in (pulls, curvatures)
            )
            steps = rate * pull / (curvature + RIDGE / rivals)
            scores += steps.take(reached, axis=1)
            yield Tree.of(grown, steps.T)


def _sample_size(rows: int) -> float:
    return min(rows, max(SAMPLED_ROWS, SAMPLED_SHARE * rows))


def _regression(
    pulls: Floats, curvatures: Floats, random: np.random.RandomState
) -> tuple[Floats, Floats]:
    """Targets and row weights whose least-squares tree approximates a Newton step."""
    classes, rows = pulls.shape
    sizes = np.abs(pulls).sum(axis=0) + 1e-12
    # The pull keeps a row that is confidently wrong, and so has no curvature, from dominating.
    weights = curvatures.sum(axis=0) + 0.1 * sizes
    directions = pulls[1:] if classes == 2 else pulls
    if classes > SKETCH:
        directions = random.standard_normal((SKETCH, classes)) @ pulls
    sizes += 0.1 * sizes.mean()
    chances = np.minimum(1, sizes * (_sample_size(rows) / sizes.sum()))
    drawn = random.random_sample(rows) < chances
    return (directions / weights).T, drawn * weights / chances


@shared
def _ranked(X: Floats) -> tuple[Quantile, Floats]:
    ranking = Quantile().fit(X)
    return ranking, np.asfortranarray(ranking.transform(X), dtype=np.float32)
