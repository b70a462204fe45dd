"""The estimator for amounts."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from eca_core.estimator.arguments import Arguments
from eca_core.estimator.base import SearchEstimator, view
from eca_core.estimator.records import with_own_facts
from eca_core.model.fitted import FittedModel
from eca_core.model.intervals import Intervals
from eca_core.numerics import Floats
from eca_core.search.finish import SearchResult
from eca_core.tables.scoring import ScoresAmounts
from eca_core.targets import Amounts
from eca_core.targets.amounts.output import bounded


@dataclass(eq=False, repr=False, kw_only=True)
class ECARegressor(ScoresAmounts, SearchEstimator):
    """Finds the features, pretreatments, transform, regressor and hyperparameters together.

    This is the search of `ECAClassifier`, for a target that is a number. It has the same
    parameters and attributes, with "regressor" for "classifier", except for those below.

    Parameters
    ----------
    regressors : str, class, estimator or list of those, optional
        The portfolio of regressors. Any scikit-learn regressor may be given.
    scoring : str or callable, default="neg_root_mean_squared_error"
        The scikit-learn scorer to maximise. As there, an error has a minus sign.

    Attributes
    ----------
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

    residuals_ = view("residuals")
    intervals_ = view("intervals")

    def predict_interval(self, X: Any, confidence: float = 0.9) -> Floats:
        """A lower and an upper bound for each row of `X`, from the out-of-fold residuals.

        Of new rows that are like the training rows, about the share `confidence` lies within its
        bounds, for low and for high predictions alike: the width follows the usual error at that
        amount. If no training amount was negative, no bound is unless the prediction is. Each group
        counts once.

        Returns
        -------
        ndarray of shape (rows, 2)

        References
        ----------
        Barber, Candès, Ramdas and Tibshirani (2021). Predictive inference with the jackknife+.
        The Annals of Statistics 49(1).
        """
        predictions = self.predict(X)
        return self.intervals_(predictions, confidence)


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
    return replace(record, recipe=recipe, residuals=residuals, intervals=intervals)
