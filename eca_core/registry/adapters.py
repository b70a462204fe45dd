"""Any scikit-learn estimator as a plugin."""

from contextlib import suppress
from inspect import Parameter, signature
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from eca_core.interfaces import (
    Classifier,
    FeatureTransform,
    Plugin,
    Preprocessor,
    Regressor,
    Shape,
    Weighted,
)
from eca_core.numerics import Floats, Indices
from eca_core.registry.hook import Kind


class Adapter:
    """What the adapters share.

    Parameters
    ----------
    estimator : scikit-learn estimator
        Left as it is; its fitted clone is `estimator_`. It is handed copies of the rows, because
        a search shares them between candidates.
    """

    exportable: ClassVar[bool] = False

    estimator_: Any

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def _transform(self, X: Floats) -> Floats:
        output = self.estimator_.transform(X.copy())
        return np.ascontiguousarray(output.toarray() if issparse(output) else output, np.float64)

    def _names_out(self, names: np.ndarray) -> np.ndarray | None:
        # A pipeline has the method even if one of its steps has not.
        with suppress(AttributeError):
            return self.estimator_.get_feature_names_out(names)
        return None

    @property
    def _prefix(self) -> str:
        return type(self.estimator).__name__.lower()


class LearnerAdapter(Adapter, Weighted):
    """What the adapters of classifiers and regressors share."""

    def _fit_clone(self, X: Floats, y: np.ndarray) -> None:
        self.estimator_, weights = clone(self.estimator), self._row_weights(len(X))
        if not np.ptp(weights):
            self.estimator_.fit(X.copy(), y)
            return
        # The estimator has made no request that scikit-learn could route the weights by.
        with config_context(enable_metadata_routing=False):
            name = _weight_argument(self.estimator) or "sample_weight"
            self.estimator_.fit(X.copy(), y, **{name: weights.copy()})


class PreprocessorAdapter(Adapter, Preprocessor):
    """A scikit-learn transformer as a preprocessor. It is given the labels, if there are any."""

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Learn from the rows of `X` and their labels `y`."""
        self._fit(self._training_rows(X), y)
        return self

    def _fit(self, X: Floats, y: ArrayLike | None = None) -> None:
        self.estimator_ = clone(self.estimator)
        self.estimator_.fit(X.copy(), y)


class TransformAdapter(Adapter, FeatureTransform):
    """A scikit-learn transformer that decides its own dimension, as a transform."""

    out_of_sample = "its own transform"
    supervised = True
    targets = ("classification", "regression")

    def __init__(self, estimator: Any, task: str = "classification") -> None:
        self.estimator = estimator
        self.task = task

    def max_components(self, shape: Shape) -> int:
        """The number of features; what it gives is known after fitting, as `n_components_`."""
        return shape.features

    def _fit(self, X: Floats, y: Indices | None) -> None:
        self._fit_clone(X, y, {})

    def _is_invertible(self) -> bool:
        return hasattr(self.estimator, "inverse_transform")

    def _inverse_transform(self, X: Floats) -> Floats:
        return self.estimator_.inverse_transform(X)

    def _fit_clone(self, X: Floats, y: Indices | None, params: dict[str, int]) -> None:
        self.estimator_ = clone(self.estimator).set_params(**params)
        self.estimator_.fit(X.copy(), np.copy(y) if y is not None else None)
        self.n_components_ = self._transform(X[:1]).shape[1]


class SizedTransformAdapter(TransformAdapter):
    """A scikit-learn transformer that takes `n_components`, or nests one, as a transform."""

    def __init__(self, estimator: Any, n_components: int = 2, task: str = "classification") -> None:
        super().__init__(estimator, task)
        self.n_components = n_components

    def max_components(self, shape: Shape) -> int:
        """The rank of the centred rows; for a discriminant, that of the class means."""
        _, owner = dimension_of(self.estimator)
        points = shape.classes if _type_of(owner) == "classifier" else shape.rows
        return min(points - 1, shape.features)

    def _fit(self, X: Floats, y: Indices | None) -> None:
        path, _ = dimension_of(self.estimator)
        if self.n_components > self.n_components_:
            # Some, such as kernel approximations, can exceed that rank. The others refuse.
            with suppress(ValueError):
                self._fit_clone(X, y, {path: self.n_components})
                return
        self._fit_clone(X, y, {path: self.n_components_})


class ClassifierAdapter(LearnerAdapter, Classifier):
    """A scikit-learn classifier as a plugin, with probabilities that agree with its `predict`."""

    probabilistic = True

    def _fit(self, X: Floats, y: Indices) -> None:
        # Its own settings, such as `class_weight`, refer to the labels and not to their indices.
        self._fit_clone(X, self.classes_[y])

    def _scores(self, X: Floats) -> Floats:
        predicted = np.ravel(self.estimator_.predict(X.copy()))[:, None] == self.classes_
        odds = self._odds(X.copy())
        if odds is None or odds.shape != predicted.shape:
            odds = predicted.astype(np.float64)
        # Ties, thresholds and one-against-one votes make `predict` differ from the highest odds.
        overruled = predicted & (odds.argmax(axis=1) != predicted.argmax(axis=1))[:, None]
        odds = np.where(overruled, odds.max(axis=1, keepdims=True) * (1 + 1e-6), odds)
        return odds / odds.sum(axis=1, keepdims=True)

    def _odds(self, X: Floats) -> Floats | None:
        if hasattr(self.estimator_, "predict_proba"):
            return np.asarray(self.estimator_.predict_proba(X), dtype=np.float64)
        if not hasattr(self.estimator_, "decision_function"):
            return None
        values = np.asarray(self.estimator_.decision_function(X), np.float64).reshape(len(X), -1)
        if values.shape[1] == 1:
            values = np.column_stack([np.zeros(len(X)), values])
        return np.exp(values - values.max(axis=1, keepdims=True))


class RegressorAdapter(LearnerAdapter, Regressor):
    """A scikit-learn regressor as a plugin."""

    def _fit(self, X: Floats, y: Floats) -> None:
        self._fit_clone(X, y.copy())

    def _predict(self, X: Floats) -> Floats:
        return np.ravel(self.estimator_.predict(X.copy()))


def takes_weights(learner: Any) -> bool:
    """Whether a classifier or regressor, or the estimator that it adapts, has `sample_weight`."""
    return bool(_weight_argument(learner.estimator if isinstance(learner, Adapter) else learner))


def _weight_argument(estimator: Any) -> str | None:
    """The name under which its `fit` takes the weights. In a pipeline, they go to the last step."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return (own := _weight_argument(last)) and f"{name}__{own}"
    if has_fit_parameter(estimator, "sample_weight"):
        return "sample_weight"
    # One that wraps another, as a grid search does, passes its keywords on.
    kinds = [parameter.kind for parameter in signature(estimator.fit).parameters.values()]
    inner = getattr(estimator, "estimator", getattr(estimator, "regressor", None))
    return _weight_argument(inner) if inner is not None and Parameter.VAR_KEYWORD in kinds else None


def dimension_of(estimator: Any) -> tuple[str, Any]:
    """The path of an estimator's `n_components`, or of the last nested one, and whose it is.

    The path is empty if there is none.
    """
    parameters = estimator.get_params()
    nested = [path for path in parameters if path.endswith("__n_components")]
    if "n_components" in parameters:
        return "n_components", estimator
    return (nested[-1], parameters[nested[-1].rpartition("__")[0]]) if nested else ("", None)


def adapt(kind: Kind, estimator: Any, settings: set[str], task: str) -> Plugin:
    """Wrap an estimator, of whose hyperparameters the user fixes or varies `settings`."""
    name = type(estimator).__name__
    learners = {"classifier": ClassifierAdapter, "regressor": RegressorAdapter}
    needed = "predict" if kind in learners else "transform"
    if not (hasattr(estimator, "fit") and hasattr(estimator, needed)):
        raise TypeError(f"{name} cannot be a {kind}: it needs the methods fit and {needed}.")
    if kind in learners:
        if (other := _type_of(estimator)) not in (None, kind):
            raise TypeError(f"{name} is a {other}; give a {kind}.")
        return learners[kind](estimator)
    if task == "regression" and _type_of(estimator) == "classifier":
        raise TypeError(f"{name} learns from classes, so it cannot be a {kind} for regression.")
    if kind == "preprocessor":
        return PreprocessorAdapter(estimator)
    path, owner = dimension_of(estimator)
    if not path or path in settings - {"n_components"}:
        return TransformAdapter(estimator)
    if isinstance(owner.n_components, Integral):
        return SizedTransformAdapter(estimator, int(owner.n_components))
    if "n_components" in settings or is_default(owner, "n_components"):
        return SizedTransformAdapter(estimator)
    return TransformAdapter(estimator)  # It has a rule of its own, such as a share of variance.


def is_default(estimator: Any, name: str) -> bool:
    """Whether a hyperparameter has the value that the constructor would give it."""
    parameter = signature(type(estimator)).parameters.get(name)
    return parameter is not None and repr(parameter.default) == repr(getattr(estimator, name))


def _type_of(estimator: Any) -> str | None:
    return get_tags(estimator).estimator_type if hasattr(estimator, "__sklearn_tags__") else None
