"""A model's recipe: its pipelines as plain data, from which it can be fitted again."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from eca_core.model.ensemble import Ensemble
from eca_core.model.steps import features_read
from eca_core.numerics import Floats
from eca_core.pipeline import Portfolio, Problem, refit_member
from eca_core.review import Reviewer, warn_of_set_aside
from eca_core.review.samples import KeptRows
from eca_core.review.weights import counted_rows, weights_for
from eca_core.tables import aligned, as_table, name_some
from eca_core.tables.scoring import ScoresAmounts, ScoresLabels
from eca_core.targets import Amounts, Classes, Target
from eca_core.targets.amounts.target import REACH

# What the older recipes that lack these entries were fitted with.
IMPLIED = {
    "structure": "table",
    "relative_counts": False,
    "always_use": (),
    "keep_rows": True,
    "ids": (),
    "sign": 0,
    "reach": None,
    "weighted": False,
}


class _Recipe(BaseEstimator):
    """What the two estimators that refit a recipe share."""

    target_type: ClassVar[type[Target]]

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

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit every member on the rows of `X` and their labels or amounts `y`.

        The recipe of a model that was fitted with `sample_weight` needs that too.
        """
        recipe: dict[str, Any] = {**IMPLIED, **self.recipe}
        if "members" not in recipe:
            raise ValueError(
                f"The recipe has no members, but {name_some(self.recipe)}. Of several targets, "
                "take one's recipe by its name."
            )
        if recipe["weighted"] and sample_weight is None:
            raise ValueError(
                "The recipe is of a model that was fitted with sample_weight. Give fit the weights "
                "of these rows, or ones to count them alike."
            )
        table = as_table(X)
        (y,), weights = aligned(table, y=y), weights_for(table, sample_weight)
        counted = counted_rows(table, y, weights)
        table, (y, weights) = counted.table, counted.take(y, weights)
        samples = (
            KeptRows(table) if recipe["keep_rows"] else KeptRows.find(table, y, self.target_type)
        )
        table, (y, weights) = samples.table, samples.take(y, weights)
        target = self.target_type(self.target_type.checked(y, len(table))).weighted(weights)
        decision = recipe.get("positive_label"), recipe.get("threshold")
        output = target.output_type(target.classes, *decision)
        if recipe["first_step"] is not None and self.first_step is None:
            raise ValueError(f"The recipe needs first_step={recipe['first_step']}.")
        if target.learner not in recipe["members"][0]:
            raise ValueError(
                f"The recipe has no {target.learner}. Use the class for the other task."
            )
        if not recipe["keep_rows"]:
            review = Reviewer.of(table, target, recipe["always_use"]).review()
            warn_of_set_aside(samples.around(review), samples.given)
            table, target = review.apply(table, target)
        settings = (recipe[name] for name in ("seed", "structure", "always_use", "ids"))
        portfolio = Portfolio(target.learner)
        problem = Problem.of(table, self.first_step, target, *settings, portfolio=portfolio)
        problem = problem.relative() if recipe["relative_counts"] else problem
        self.estimators_ = [refit_member(problem, m, self.steps) for m in recipe["members"]]
        problem.columns.require({name for own in self.estimators_ for name in features_read(own)})
        # These amounts may lie on both sides of zero, though those of the search did not.
        sign = recipe["sign"] if recipe["sign"] and min(recipe["sign"] * target.y) >= 0 else 0
        limits = {"sign": sign, "reach": recipe["reach"] and REACH * float(target.y.std())}
        self._ensemble = Ensemble.of(self.target_type, self.estimators_, recipe | limits)
        self.output_ = output
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Each row's amount or label: the most probable one, unless the recipe has a threshold."""
        predictions = self._predictions(X)
        return self.output_.labels(predictions)

    def _predictions(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self._ensemble.predict(X)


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

    target_type = Classes

    @property
    def classes_(self) -> np.ndarray:
        return self.output_.classes

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_`, for each row of `X`."""
        return self._predictions(X)


class RecipeRegressor(ScoresAmounts, _Recipe):
    """Fits the ensemble that an `ECARegressor` found; the arguments are `RecipeClassifier`'s."""

    target_type = Amounts
