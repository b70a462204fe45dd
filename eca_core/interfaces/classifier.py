"""The kind of plugin that turns rows into labels."""

from abc import abstractmethod
from collections.abc import Callable
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin

from eca_core.interfaces.learner import Learner
from eca_core.numerics import Floats, Indices, softmax
from eca_core.tracing import as_floats


class Classifier(ClassifierMixin, Learner):
    """Base class of classifiers.

    Write `_fit` and `_scores`. This class encodes the labels, checks the input, and turns the
    scores into probabilities that agree with `predict`.

    Attributes
    ----------
    probabilistic : bool
        Declares that `_scores` gives probabilities. By default it gives decision values, and the
        probabilities are their softmax.
    classes_ : ndarray of shape (classes,)
        The labels, sorted.
    """

    probabilistic: ClassVar[bool] = False

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from the rows of `X` and their labels `y`."""
        rows = self._training_rows(X)
        codes = self._targets(y, len(rows))
        if len(self.classes_) > 1:
            self._fit(rows, codes)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The probability of each of `classes_`, for each row of `X`."""
        rows = self._new_rows(X)
        return self._predictions(lambda: self._scores(rows), (len(rows),))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The most probable label of each row of `X`."""
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    @abstractmethod
    def _fit(self, X: Floats, y: Indices) -> None:
        """Learn from a finite float matrix and class indices from 0, changing neither.

        There are at least two classes, and every index occurs.
        """

    @abstractmethod
    def _scores(self, X: Floats) -> Floats:
        """One column for each class, highest for the class that the row belongs to.

        With two classes, a vector of decision values for the second will do.
        """

    def _targets(self, y: ArrayLike, rows: int) -> Indices:
        self.classes_, codes = self._labels(y, rows)
        return codes

    def _predictions(self, outputs: Callable[[], Floats], shape: tuple[int, ...]) -> Floats:
        if len(self.classes_) == 1:
            return np.ones((*shape, 1))
        scores = as_floats(outputs())
        if self.probabilistic:
            return scores
        if scores.ndim == len(shape):
            scores = np.stack([np.zeros_like(scores), scores], axis=-1)
        return softmax(scores)
