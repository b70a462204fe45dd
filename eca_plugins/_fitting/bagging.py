"""The base of bags whose members are trained side by side, each without some of the rows."""

import math
from abc import abstractmethod
from typing import NamedTuple, Self

import numpy as np
from sklearn.utils import check_random_state

from eca_core.interfaces import Weighted
from eca_core.numerics import Floats, Indices
from eca_plugins._fitting.solvers import LEAST_LOGIT


class Loss(NamedTuple):
    """The squared error or the log loss of scores, which come by member, output and row.

    Parameters
    ----------
    targets : ndarray of shape (outputs, rows)
        Standardised amounts, or indicators of classes. Two classes have one, for the second.
    weights : ndarray of shape (rows,)
    logistic : bool
        Whether the scores are log-odds.
    """

    targets: Floats
    weights: Floats
    logistic: bool

    @classmethod
    def of(cls, targets: Floats, weights: Floats, *, logistic: bool) -> Self:
        """The loss in single precision."""
        return cls(targets.astype(np.float32, order="C"), weights.astype(np.float32), logistic)

    def start(self) -> Floats:
        """The best constant score for each output."""
        means = self.targets @ self.weights / self.weights.sum()
        if not self.logistic:
            return means
        means = np.clip(means, 1e-6, 1 - 1e-6)
        return np.log(means / (1 - means) if len(means) == 1 else means)

    def expected(self, scores: Floats) -> Floats:
        """The targets that the scores predict."""
        if not self.logistic:
            return scores
        if len(self.targets) == 1:
            return 0.5 + 0.5 * np.tanh(0.5 * scores)
        odds = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), LEAST_LOGIT))
        return odds / odds.sum(axis=1, keepdims=True)

    def __call__(self, scores: Floats, rows: Indices) -> Floats:
        """Each member's total loss on its own `rows`."""
        targets, expected = self.targets[:, rows].swapaxes(0, 1), self.expected(scores)
        if not self.logistic:
            losses = (expected - targets)[:, 0] ** 2
        elif len(self.targets) == 1:
            losses = -np.log(np.abs(1 - targets - expected)[:, 0] + 1e-6)
        else:
            losses = -np.log((targets * expected).sum(axis=1) + 1e-6)
        return (losses * self.weights[rows]).sum(axis=1)


class Bag(Weighted):
    """The mean of the models of inner folds, whose held-out rows say when to stop training."""

    structures = ("table",)

    n_members: int
    random_state: int | None

    @abstractmethod
    def _loss(self, y: np.ndarray) -> Loss:
        """What the members minimise."""

    @abstractmethod
    def _train(
        self, X: Floats, loss: Loss, train: Indices, held: Indices, random: np.random.Generator
    ) -> None:
        """Fit the members, each of which has a row of positions in `train` and in `held`."""

    @abstractmethod
    def _outputs(self, X: Floats) -> Floats:
        """The mean of the members' scores, by row and output."""

    def _fit(self, X: Floats, y: np.ndarray) -> None:
        random = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        shuffled = random.permutation(len(y))
        # Rows are dealt out in the order of their targets, so each fold spans the whole range.
        order = shuffled[np.argsort(y[shuffled], kind="stable")]
        held = np.resize(order, (math.ceil(len(y) / self.n_members), self.n_members)).T
        train = np.array([np.setdiff1d(order, own) for own in held]) if len(y) > 1 else held
        self._train(X, self._loss(y), train, held, random)
