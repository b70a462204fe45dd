"""A model's recipe: its pipelines as plain data, from which it can be fitted again."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from eca_core.evolution import Categorical
from eca_core.model.ensemble import Ensemble
from eca_core.model.steps import features_read
from eca_core.numerics import Floats
from eca_core.registry import Kind, Member, identify, resolve_portfolio
from eca_core.registry.member import paths_of
from eca_core.review import Reviewer, warn_of_set_aside
from eca_core.search.configuration import Choice, Configuration, Portfolio, Subset
from eca_core.search.evaluation.chain import feature_names_of
from eca_core.search.evaluation.problem import Problem
from eca_core.search.evaluation.tasks import refit
from eca_core.search.space.slots import PRETREATMENTS, slots_for
from eca_core.tables import Table, aligned, as_table, check_amounts, check_labels, name_some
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
        portfolio = Portfolio(slots_for(target.learner), ())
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
        self.estimators_ = [
            refit(problem, self._configuration(problem, m)) for m in recipe["members"]
        ]
        problem.columns.require({name for own in self.estimators_ for name in features_read(own)})

    def _predictions(self, X: Any, target: type[Target]) -> Floats:
        check_is_fitted(self)
        return Ensemble.of(target, self.estimators_, self.recipe).predict(X)

    def _configuration(self, problem: Problem, member: Mapping[str, Any]) -> Configuration:
        """One member as a search has it. The problem's portfolio gains exactly its plugins."""
        portfolio, chain = problem.portfolio, member.get("pretreatments", [])
        settings = {"rescale": member["rescale"], "target": member.get("target")}
        if chain:
            # Pretreated columns have no names, so they are ranked again.
            subset = Subset(member["n_features"] - len(problem.forced), ranking=member["ranking"])
            settings |= {"screen": member["screen"], "features": subset}
        else:
            settings["features"] = _subset(member["features"], feature_names_of(problem))
        plugins = {
            slot: (step["name"], step["params"])
            for slot, step in zip(PRETREATMENTS, chain, strict=False)
        }
        plugins |= {
            slot: (member[slot], member[f"{slot}_params"])
            for slot, kind in portfolio.slots
            if kind and slot in member
        }
        for slot, kind in portfolio.slots:
            if kind and slot in plugins:
                settings[slot] = choice = Choice(kind, repr(plugins[slot]))
                portfolio.members[kind][choice.name] = self._member(
                    kind, *plugins[slot], problem.target.task
                )
        return portfolio.arrange(settings)

    def _member(self, kind: Kind, name: str, params: Mapping[str, Any], task: str) -> Member:
        try:
            (member,) = resolve_portfolio(kind, [(self.steps or {}).get(name, name)], task=task)
        except ValueError as error:
            raise ValueError(f"{error} If it is your own, pass steps={{{name!r}: ...}}.") from None
        # Objects were only described: they are the member's own values, or among its choices.
        given = _hyperparameters(member.prototype)
        changes = {key: value for key, value in params.items() if (key, value) not in given.items()}
        for key, variable in member.space.items():
            if isinstance(variable, Categorical) and key in changes:
                matches = (c for c in variable.choices if as_plain(c) == changes[key])
                changes[key] = next(matches, changes[key])
        return replace(member, prototype=member.build(**changes))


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


def in_full(name: str, params: Mapping[str, Any], plugin: Any) -> tuple[str, dict[str, Any]]:
    """A plugin's name and searched hyperparameters, completed with its seeds and the others."""
    info = identify(type(plugin))  # A portfolio numbers a plugin that it holds twice.
    return info.label if info else name, {**params, **_hyperparameters(plugin)}


def as_plain(value: Any) -> Any:
    """A value as JSON can hold it; any other object is described."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [as_plain(part) for part in value]
    return value if isinstance(value, str | int | float | None) else repr(value)


def _hyperparameters(plugin: Any) -> dict[str, Any]:
    """By the names that `Member.build` takes. A nested estimator is there by its own."""
    values = plugin.get_params()
    own = {name: values[path] for name, path in paths_of(plugin).items()}
    return {name: as_plain(value) for name, value in own.items() if not _has_estimator(value)}


def _has_estimator(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_has_estimator, value))
    return hasattr(value, "get_params")


def _subset(features: str | list[str], names: np.ndarray) -> Subset:
    if isinstance(features, str):
        return Subset(len(names))
    known, wanted = set(names), set(features)
    if missing := [name for name in features if name not in known]:
        raise ValueError(f"The recipe needs features that X does not give: {name_some(missing)}.")
    return Subset(len(wanted), np.packbits([name in wanted for name in names]).tobytes())
