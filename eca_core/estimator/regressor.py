"""The estimator for amounts."""

import html
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from eca_core.estimator.arguments import Arguments, options_from
from eca_core.estimator.base import SearchEstimator, view
from eca_core.estimator.records import with_own_facts
from eca_core.estimator.several import fit_parts, split_targets
from eca_core.estimator.summary import as_html, several_as_text
from eca_core.global_state import keeping_warning_filters
from eca_core.model.fitted import FittedModel
from eca_core.model.intervals import Intervals
from eca_core.numerics import Floats
from eca_core.review.weights import given_weights
from eca_core.search.finish import SearchResult
from eca_core.tables import ColumnStep, name_some
from eca_core.tables.scoring import ScoresAmounts
from eca_core.tables.targets import are_several
from eca_core.targets import Amounts
from eca_core.targets.amounts.output import bounded


class SeveralTargetsError(ValueError, AttributeError):
    """A model of several targets was asked for what only the model of one target has."""


class _NoRecord:
    """Says why a model has no `record_`. One that has it never gets here."""

    def __get__(self, model: Any, owner: type) -> Any:
        if model is None:
            return self
        check_is_fitted(model)
        names = list(model._parts)
        raise SeveralTargetsError(
            f"This model has the targets {name_some(names, 20)}, and that needs one. Take its own "
            f"model, as in model.targets_[{names[0]!r}]."
        )


@dataclass(eq=False, repr=False, kw_only=True)
class ECARegressor(ScoresAmounts, SearchEstimator):
    """Finds the features, pretreatments, transform, regressor and hyperparameters together.

    This is the search of `ECAClassifier`, for a target that is a number. It has the same
    parameters and attributes, with "regressor" for "classifier", except for those below.

    With a table of targets, each gets its own search. They share the `time_budget`, while
    `max_evaluations` counts for each. Predictions then have a column for each target.

    Parameters
    ----------
    regressors : str, class, estimator or list of those, optional
        The portfolio of regressors. Any scikit-learn regressor may be given.
    scoring : str or callable, default="neg_root_mean_squared_error"
        The scikit-learn scorer to maximise. As there, an error has a minus sign.

    Attributes
    ----------
    targets_ : dict
        By its name, each target's own fitted `ECARegressor`. With several targets, only those have
        the attributes that describe a search.
    residuals_ : DataFrame
        The ensemble's out-of-fold "residual" for each "row", measured minus predicted, and the
        row's "group". Without groups, each row is its own.
    intervals_ : record
        What `predict_interval` knows of the errors.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from eca_core import ECARegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = ECARegressor(max_evaluations=5, random_state=0).fit(X, y)
    >>> model.predict_interval(X[:3], confidence=0.9).shape
    (3, 2)
    """

    target_type = Amounts

    regressors: Any = None
    scoring: Any = "neg_root_mean_squared_error"

    record_ = _NoRecord()
    residuals_ = view("residuals")
    intervals_ = view("intervals")

    @keeping_warning_filters()
    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None, **params: Any) -> Self:
        if not are_several(y):
            return super().fit(X, y, groups, **params)
        options = options_from(self.get_params(deep=False))
        return self.adopt_parts(fit_parts(self, X, y, groups, given_weights(params), options))

    def adopt(self, record: FittedModel, X: Any = None) -> Self:
        self.__dict__.pop("_parts", None)
        return super().adopt(record, X)

    def adopt_parts(self, parts: Mapping[str, Self]) -> Self:
        """Become the model of several targets, from the fitted model of each."""
        self.__dict__.pop("record_", None)
        self._parts = dict(parts)
        return self

    @property
    def targets_(self) -> dict[Any, Self]:
        return dict(self._parts) if self._has_parts else super().targets_

    @property
    def columns_(self) -> ColumnStep:
        steps = [record.columns for record in self._records()]
        return steps[0].with_needs_of(steps) if self._has_parts else steps[0]

    def predict(self, X: Any) -> np.ndarray:
        """Each row's amount, in a column for each of several targets."""
        return self._stacked(SearchEstimator.predict, X)

    def novelty(self, X: Any) -> Floats:
        """Each row's p-value for being like the training rows, for each of several targets.

        See `ECAClassifier.novelty`.
        """
        return self._stacked(SearchEstimator.novelty, X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The coefficient of determination or, of several targets, its mean.

        Each target is scored on the rows that have it.
        """
        parts, split = self.targets_, split_targets(self, X, y, sample_weight)
        return float(np.mean([ScoresAmounts.score(parts[n], *own) for n, own in split.items()]))

    def summary(self) -> str:
        """For each target, the winning pipeline and its score, in words."""
        return several_as_text(self._parts) if self._has_parts else super().summary()

    def predict_interval(self, X: Any, confidence: float = 0.9) -> Floats:
        """A lower and an upper bound for each row of `X`, from the out-of-fold residuals.

        Of new rows that are like the training rows, about the share `confidence` lies within its
        bounds, for low and for high predictions alike: the width follows the usual error at that
        amount. If no training amount was negative, no bound is unless the prediction is. Each group
        counts once.

        Returns
        -------
        ndarray of shape (rows, 2) or, with several targets, (rows, targets, 2)

        References
        ----------
        Barber, Candès, Ramdas and Tibshirani (2021). Predictive inference with the jackknife+.
        The Annals of Statistics 49(1).
        """
        return self._stacked(lambda part, X: part.intervals_(part.predict(X), confidence), X)

    @property
    def _has_parts(self) -> bool:
        return "_parts" in vars(self)

    def _stacked(self, answer: Callable[[Self, Any], np.ndarray], X: Any) -> np.ndarray:
        check_is_fitted(self)
        if not self._has_parts:
            return answer(self, X)
        return np.stack([answer(part, X) for part in self._parts.values()], axis=1)

    def __sklearn_is_fitted__(self) -> bool:
        return self._has_parts or "record_" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        if not self._has_parts:
            return super()._repr_mimebundle_(**options)
        pages = (f"<h4>{html.escape(name)}</h4>{as_html(own)}" for name, own in self._parts.items())
        return {"text/plain": self.summary(), "text/html": "".join(pages)}


@with_own_facts.register
def _with_errors(
    target: Amounts, record: FittedModel, result: SearchResult, arguments: Arguments
) -> FittedModel:
    _, rows, predictions = result.selection.correction
    measured, predicted = target.y[rows], bounded(target.labels(predictions), target.sign)
    groups = rows if target.groups is None else target.groups[rows]
    residuals = pd.DataFrame(
        {"row": result.problem.review.kept[rows], "group": groups, "residual": measured - predicted}
    )
    intervals = Intervals.learn(measured, predicted, groups)
    recipe = record.recipe | {"sign": target.sign, "reach": target.reach}
    limits = float(target.y.min()), float(target.y.max())
    return replace(
        record, recipe=recipe, residuals=residuals, intervals=intervals, target_range=limits
    )
