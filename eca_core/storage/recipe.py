"""A model's recipe: its pipelines as plain data, from which it can be fitted again."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from eca_core.evolution import Categorical
from eca_core.model.ensemble import Ensemble
from eca_core.numerics import Floats
from eca_core.registry import Kind, Member, identify, resolve_portfolio
from eca_core.registry.member import paths_of
from eca_core.search.configuration import Choice, Portfolio, Subset
from eca_core.search.evaluation.chain import feature_names_of
from eca_core.search.evaluation.problem import Problem
from eca_core.search.evaluation.tasks import refit
from eca_core.search.space.slots import slots_for
from eca_core.tables import as_table, check_labels, name_some
from eca_core.targets import Classes


class RecipeClassifier(ClassifierMixin, BaseEstimator):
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

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Fit every member on the rows of `X` and their labels `y`."""
        if self.recipe["first_step"] is not None and self.first_step is None:
            raise ValueError(f"The recipe needs first_step={self.recipe['first_step']}.")
        table = as_table(X)
        target = Classes(check_labels(y, len(table)))
        portfolio = Portfolio(slots_for(target.learner), ())
        problem = Problem.of(
            table, self.first_step, target, self.recipe["seed"], portfolio=portfolio
        )
        self.estimators_ = [self._refit(problem, member) for member in self.recipe["members"]]
        problem.columns.require(problem.columns.names_)
        self.classes_ = target.classes
        return self

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_`, for each row of `X`."""
        check_is_fitted(self)
        return Ensemble.of(Classes, self.estimators_, self.recipe).predict(X)

    def predict(self, X: Any) -> np.ndarray:
        """The most probable label of each row of `X`."""
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def _refit(self, problem: Problem, member: Mapping[str, Any]) -> Pipeline:
        """Fit one member as a search would, from a portfolio that gains exactly its plugins."""
        portfolio, subset = (
            problem.portfolio,
            _subset(member["features"], feature_names_of(problem)),
        )
        settings = {"features": subset, "rescale": member["rescale"]}
        for slot, kind in portfolio.slots:
            if kind:
                plugin, params = member[slot], member[f"{slot}_params"]
                settings[slot] = choice = Choice(kind, f"{plugin} {params}")
                portfolio.members[kind][choice.name] = self._plugin(kind, plugin, params)
        return refit(problem, portfolio.arrange(settings))

    def _plugin(self, kind: Kind, name: str, params: Mapping[str, Any]) -> Member:
        try:
            (member,) = resolve_portfolio(kind, [(self.steps or {}).get(name, name)])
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


def completed(config: Mapping[str, Any], pipeline: Pipeline) -> dict[str, Any]:
    """A `best_config_`, with the seeds and the hyperparameters that were not searched."""
    entries = dict(config)
    for slot, plugin in pipeline.steps:
        if f"{slot}_params" in config:
            entries[f"{slot}_params"] = config[f"{slot}_params"] | _hyperparameters(plugin)
            if info := identify(type(plugin)):
                entries[slot] = info.label  # A portfolio numbers a plugin that it holds twice.
    return entries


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
