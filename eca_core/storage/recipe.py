"""A model's recipe: its pipelines as plain data, from which it can be fitted again."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from eca_core.model.ensemble import Ensemble
from eca_core.model.steps import features_read
from eca_core.numerics import Floats
from eca_core.pipeline import Portfolio, Problem, refit_member
from eca_core.review import Reviewer, warn_of_set_aside
from eca_core.tables import Table, aligned, as_table, check_amounts, check_labels
from eca_core.tables.scoring import ScoresAmounts, ScoresLabels
from eca_core.targets import Amounts, Classes, Target
from eca_core.targets.decisions import decide


class _Recipe(BaseEstimator):
    """What the two estimators that refit a recipe share."""

    def __init__(
        self,
        recipe: Mapping[str, Any],
        *,
        first_step: Any = None,
        steps: Mapping[str, Any] | None = None,
    ) -> None:
        self.recipe = recipe
        self.first_step = first_step
        self.steps = steps

    def _fit(self, table: Table, target: Target) -> None:
        recipe = self.recipe
        if recipe["first_step"] is not None and self.first_step is None:
            raise ValueError(f"The recipe needs first_step={recipe['first_step']}.")
        if target.learner not in recipe["members"][0]:
            raise ValueError(
                f"The recipe has no {target.learner}. Use the class for the other task."
            )
        # A recipe from before rows were reviewed learned from them all.
        if not recipe.get("keep_rows", True):
            review = Reviewer.of(table, target, recipe["always_use"]).review()
            warn_of_set_aside(review, table)
            table, target = review.apply(table, target)
        portfolio = Portfolio(target.learner)
        structure = recipe.get("structure", "table")
        problem = Problem.of(
            table,
            self.first_step,
            target,
            recipe["seed"],
            structure,
            recipe.get("always_use", ()),
            recipe.get("ids", ()),
            portfolio=portfolio,
        )
        problem = problem.relative() if recipe.get("relative_counts") else problem
        self.estimators_ = [refit_member(problem, m, self.steps) for m in recipe["members"]]
        problem.columns.require({name for own in self.estimators_ for name in features_read(own)})

    def _predictions(self, X: Any, target: type[Target]) -> Floats:
        check_is_fitted(self)
        return Ensemble.of(target, self.estimators_, self.recipe).predict(X)


class RecipeClassifier(ScoresLabels, _Recipe):
    """Fits the ensemble that a search found, without searching.

    The features, hyperparameters, seeds and weights are the recipe's, so on the same rows and with
    the same libraries it gives the same model.

    Parameters
    ----------
    recipe : dict
        A model's `recipe_`, or ``read_about(path)["recipe"]``.
    first_step : transformer, optional
        The search's, if it had one; a recipe only describes it.
    steps : dict of str to class or estimator, optional
        What the search was given that is no installed plugin, by its name in the recipe.

    Attributes
    ----------
    estimators_ : list of Pipeline
        The members, each from raw table to label.
    classes_ : ndarray
    """

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Fit every member on the rows of `X` and their labels `y`."""
        table = as_table(X)
        (y,) = aligned(table, y=y)
        self._fit(table, target := Classes(check_labels(y, len(table))))
        self.classes_ = target.classes
        return self

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_`, for each row of `X`."""
        return self._predictions(X, Classes)

    def predict(self, X: Any) -> np.ndarray:
        """The label of each row of `X`: the most probable, unless the recipe has a threshold."""
        decision = self.recipe.get("positive_label"), self.recipe.get("threshold")
        return decide(self.predict_proba(X), self.classes_, *decision)


class RecipeRegressor(ScoresAmounts, _Recipe):
    """Fits the ensemble that an `ECARegressor` found; the arguments are `RecipeClassifier`'s."""

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Fit every member on the rows of `X` and their amounts `y`."""
        table = as_table(X)
        (y,) = aligned(table, y=y)
        self._fit(table, Amounts(check_amounts(y, len(table))))
        return self

    def predict(self, X: Any) -> Floats:
        """The predicted amount for each row of `X`."""
        return self._predictions(X, Amounts)[:, 0]
