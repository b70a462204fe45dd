"""The estimator for amounts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin

from eca_core.estimator.base import SearchEstimator
from eca_core.model.intervals import conformal_radius
from eca_core.numerics import Floats
from eca_core.search.finish import Result
from eca_core.tables import check_amounts, check_groups
from eca_core.targets import Amounts


@dataclass(eq=False, repr=False, kw_only=True)
class ECARegressor(RegressorMixin, SearchEstimator):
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

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from eca_core import ECARegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = ECARegressor(max_evaluations=5, random_state=0).fit(X, y)
    >>> model.predict_interval(X[:3], confidence=0.9).shape
    (3, 2)
    """

    _target_type = Amounts

    regressors: Any = None
    scoring: Any = "neg_root_mean_squared_error"

    def predict(self, X: Any) -> Floats:
        """The predicted amount for each row of `X`."""
        return self._predictions(X)[:, 0]

    def predict_interval(self, X: Any, confidence: float = 0.9) -> Floats:
        """A lower and an upper bound for each row of `X`, from the out-of-fold residuals.

        Of new rows that are like the training rows, about the share `confidence` lies within its
        bounds. All intervals have the same width. Each group counts once, whatever its size.

        Returns
        -------
        ndarray of shape (rows, 2)

        References
        ----------
        Barber, Candès, Ramdas and Tibshirani (2021). Predictive inference with the jackknife+.
        The Annals of Statistics 49(1).
        """
        predictions = self._predictions(X)
        residuals, groups = (self.residuals_[name].to_numpy() for name in ("residual", "group"))
        return predictions + conformal_radius(residuals, groups, confidence) * np.array([-1, 1])

    def _target(self, y: Any, groups: Any, rows: int | None = None) -> Amounts:
        rows = rows or len(y)
        return Amounts(check_amounts(y, rows), check_groups(groups, rows), self.scoring)

    def _own_attributes(self, result: Result) -> dict[str, Any]:
        target, (_, rows, predictions) = result.problem.target, result.selection.correction
        residuals = target.y[rows] - target.labels(predictions)
        groups = rows if target.groups is None else target.groups[rows]
        return {"residuals_": pd.DataFrame({"row": rows, "group": groups, "residual": residuals})}
