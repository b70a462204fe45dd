"""What classifiers and regressors have in common: paths over a hyperparameter."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from eca_core.interfaces.plugin import Plugin
from eca_core.numerics import Floats, Indices

_MODEL_METHODS = {"fit", "_fit", "predict", "_predict", "predict_proba", "_scores"}


class Learner(Plugin):
    """Base class of `Classifier` and `Regressor`.

    Some models give the predictions for every value of one hyperparameter at little more than the
    cost of one fit. To offer such a path, declare `path` and write `_path`.

    Attributes
    ----------
    path : str or None
        Declares that hyperparameter. A subclass that overrides how the model is fitted or how it
        predicts has no path, unless it declares one again.
    """

    path: ClassVar[str | None] = None

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "path" not in vars(cls) and _MODEL_METHODS & vars(cls).keys():
            cls.path = None

    def predict_path(
        self, X: ArrayLike, y: ArrayLike, X_new: ArrayLike, values: Iterable[Any]
    ) -> Floats:
        """Predict `X_new` as separate fits on `X` and `y` would, for each value of `path`.

        The learner itself is not fitted or changed.

        Returns
        -------
        ndarray of shape (values, rows, classes) or (values, rows)
            A classifier's probabilities of the sorted classes in `y`, or a regressor's amounts.
        """
        learner, values = copy(self), self._path_values(values)
        rows = learner._training_rows(X)
        targets, new = learner._targets(y, len(rows)), learner._new_rows(X_new)
        return learner._predictions(
            lambda: learner._path(rows, targets, new, values), (len(values), len(new))
        )

    def cross_validate_path(
        self,
        X: ArrayLike,
        y: ArrayLike,
        folds: Iterable[tuple[Indices, Indices]],
        values: Iterable[Any],
    ) -> list[Floats]:
        """The result of `predict_path` for each pair of training and validation row positions.

        Override this where the folds can share work.
        """
        X, y, values = np.asarray(X), np.asarray(y), list(values)
        return [self.predict_path(X[train], y[train], X[held], values) for train, held in folds]

    def _path(self, X: Floats, y: Any, X_new: Floats, values: Sequence[Any]) -> Floats:
        """For each value, what `_scores` or `_predict` would give for `X_new` after `_fit(X, y)`.

        It is called on a copy of the learner, so it may set attributes.
        """
        raise NotImplementedError(f"{type(self).__name__} declares a path, so it needs `_path`.")

    def _path_values(self, values: Iterable[Any]) -> list[Any]:
        if (name := type(self).path) is None:
            raise ValueError(f"{type(self).__name__} has no path. Fit it once for each value.")
        if not (listed := list(values)):
            raise ValueError(f"Give at least one value of {name}.")
        for value in listed:
            self.check_arguments(**{name: value})
        return listed

    @abstractmethod
    def _targets(self, y: ArrayLike, rows: int) -> np.ndarray:
        """Check the labels, and return them in the form that `_fit` takes."""

    @abstractmethod
    def _predictions(self, outputs: Callable[[], Floats], shape: tuple[int, ...]) -> Floats:
        """Turn what `outputs` returns into a prediction for each cell of `shape`."""
