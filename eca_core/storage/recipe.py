"""A model's recipe: its pipelines as plain data, from which it can be fitted again."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from eca_core.evolution import Categorical
from eca_core.model.steps import Rescale, SelectFeatures, feature_names, seeded
from eca_core.numerics import Floats
from eca_core.registry import Kind, identify, resolve_portfolio
from eca_core.registry.member import paths_of
from eca_core.search.calibration import sharpen
from eca_core.search.configuration import KINDS
from eca_core.search.ensemble import combine
from eca_core.tables import MatchColumns, TypeColumns, as_table, check_labels, name_some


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
        labels = check_labels(y, len(table))
        head = self._head()
        with config_context(transform_output="default"):
            rows = head.fit_transform(table, labels)
            tails = [self._tail(m, head).fit(rows, labels) for m in self.recipe["members"]]
        self.estimators_ = [Pipeline(head.steps + tail.steps) for tail in tails]
        self.classes_ = np.unique(labels)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_`, for each row of `X`."""
        check_is_fitted(self)
        with config_context(transform_output="default"):
            return blend(self.recipe, (member.predict_proba(X) for member in self.estimators_))

    def predict(self, X: Any) -> np.ndarray:
        """The most probable label of each row of `X`."""
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def _head(self) -> Pipeline:
        if self.first_step is None:
            return Pipeline([("columns", TypeColumns())])
        own = ("first_step", seeded(self.first_step, self.recipe["seed"]))
        return Pipeline([("columns", MatchColumns()), own, ("types", TypeColumns())])

    def _tail(self, member: Mapping[str, Any], head: Pipeline) -> Pipeline:
        columns = _positions(member["features"], feature_names(head))
        steps = [("features", SelectFeatures(columns, categorical=head[-1].categorical_))]
        steps += [
            (kind, self._plugin(kind, member[kind], member[f"{kind}_params"])) for kind in KINDS
        ]
        if member["rescale"]:
            steps.insert(-1, ("rescale", Rescale(member["rescale"])))
        return Pipeline(steps)

    def _plugin(self, kind: Kind, name: str, params: Mapping[str, Any]) -> Any:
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
        return member.build(**changes)


def completed(config: Mapping[str, Any], pipeline: Pipeline) -> dict[str, Any]:
    """A `best_config_`, with the seeds and the hyperparameters that were not searched."""
    entries = dict(config)
    for kind in KINDS:
        entries[f"{kind}_params"] = config[f"{kind}_params"] | _hyperparameters(pipeline[kind])
        if info := identify(type(pipeline[kind])):
            entries[kind] = info.label  # A portfolio numbers a plugin that it holds twice.
    return entries


def blend(recipe: Mapping[str, Any], probabilities: Iterable[Floats]) -> Floats:
    """The ensemble's probabilities, from those of each member."""
    pairs = zip(recipe["members"], probabilities, strict=True)
    calibrated = (sharpen(own, member["exponent"]) for member, own in pairs)
    weights = (member["weight"] for member in recipe["members"])
    return sharpen(combine(calibrated, weights, recipe["floor"]), recipe["exponent"])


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


def _positions(features: str | list[str], names: np.ndarray) -> list[int] | None:
    if isinstance(features, str):
        return None
    position = {name: number for number, name in enumerate(names)}
    if missing := [name for name in features if name not in position]:
        raise ValueError(f"The recipe needs features that X does not give: {name_some(missing)}.")
    return [position[name] for name in features]
