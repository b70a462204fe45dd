"""What the search, the builder and the stored forms ask of a stage."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.pipeline import Pipeline

from eca_core.evolution import Categorical, Variable
from eca_core.pipeline.declarations import Bill
from eca_core.pipeline.portfolio import Choice, Portfolio
from eca_core.pipeline.problem import Problem
from eca_core.pipeline.scope import Scope, Starter
from eca_core.registry import Kind

Values = Mapping[str, Any]
Settings = Mapping["Stage", Any]


class Obsolete(Exception):
    """A journal's entry needs the named thing, which this search does not have."""


class Apart(NamedTuple):
    """The positions of the columns that hold categories, and of those that every pipeline keeps."""

    categorical: tuple[int, ...]
    forced: tuple[int, ...]


class Parts(NamedTuple):
    """The two parts of a fold after some steps, and the last of those steps.

    `earlier` gives the steps before it. As a function, it is not counted again in the cache's size.
    """

    train: Any
    validation: Any
    labels: np.ndarray
    apart: Apart
    last: tuple[tuple[str, Any], ...]
    earlier: Callable[[], list[tuple[str, Any]]] = list

    @property
    def steps(self) -> list[tuple[str, Any]]:
        return [*self.earlier(), *self.last]


class Link(NamedTuple):
    """A step to be fitted.

    Attributes
    ----------
    key : hashable
        Candidates share the fitted step if its name and key, and those before it, are the same.
    make : callable or None
        From the parts so far, the unfitted step. None stands for the split into a fold or, with
        `branches`, for a join.
    learns : bool
        If neither it nor a step before it learns from the rows, all folds share its output.
    finite_from : int or None
        The first column of the output that must hold finite numbers; None if none must.
    moves : callable
        From the fitted step and the columns that were apart in its input, those in its output.
    in_place : bool
        Whether it may write into its input.
    branches : sequence of lists of Link
        Other ways from the table, whose outputs are joined to that of the links before it. All
        start with the same link.
    """

    name: str
    key: Hashable
    make: Callable[[Parts], Any] | None
    learns: bool = True
    finite_from: int | None = 0
    moves: Callable[[Any, Apart], Apart] = lambda step, apart: apart
    in_place: bool = False
    branches: Sequence[list["Link"]] = ()


class Listing(NamedTuple):
    """A stage's part of a row of the history: two kinds of column, and entries of "params"."""

    names: Values = {}
    sizes: Values = {}
    params: Values = {}


class Refit(NamedTuple):
    """Where a recipe is fitted.

    `admit` adds a plugin to the problem's portfolio, by its kind, name and plain hyperparameters.
    """

    problem: Problem
    feature_names: np.ndarray
    admit: Callable[[Kind, str, Values], Choice]


@dataclass(frozen=True)
class Stage:
    """One place in a pipeline: its genes, its cost, its steps and its stored forms.

    A stage keeps no state. A pipeline gives it a hashable setting, or None to leave it out, and
    most methods take the settings of all stages. By default a stage has no gene, cost or step, and
    its setting is stored as it is, under its name.
    """

    name: str

    def genes(self, scope: Scope) -> dict[str, Variable]:
        """The variables from which `decode` makes the setting."""
        return {}

    def expressed(self, values: Values, scope: Scope) -> list[str]:
        """Those of its `genes` that decide the setting at this point."""
        return []

    def decode(self, values: Values, earlier: Settings, scope: Scope) -> Any:
        """The setting at a point of the space, given those of the `earlier` stages."""
        return values.get(self.name)

    def encode(self, settings: Settings, scope: Scope) -> Values:
        """Genes that stand for the setting. Those that lie outside the space are dropped later."""
        return {}

    def start(self, starter: Starter, scope: Scope) -> Values | None:
        """The genes of a starting pipeline, or None if it cannot be used here."""
        return {}

    def choices(self, setting: Any) -> Iterable[tuple[str, Choice]]:
        """The plugins in a setting, each with the name of its step."""
        return ()

    def charge(self, settings: Settings, bill: Bill) -> None:
        """Add its cost to the bill, and leave the shape of its output there."""

    def links(self, settings: Settings, problem: Problem) -> list[Link]:
        """Its steps before the learner."""
        return []

    def wrap(self, setting: Any, learner: Any) -> Any:
        """What is fitted in the learner's place."""
        return learner

    def in_words(self, settings: Settings, portfolio: Portfolio) -> str:
        """Its part of a pipeline on one line."""
        return ""

    def listing(self, settings: Settings, portfolio: Portfolio) -> Listing:
        return Listing()

    def to_entry(self, setting: Any) -> Values:
        """Its part of a journal's entry: what JSON can hold, and instances of `Choice`."""
        return {self.name: setting}

    def from_entry(self, entry: Values) -> Any:
        return entry.get(self.name)

    def to_recipe(
        self, settings: Settings, pipeline: Pipeline, portfolio: Portfolio, full: bool
    ) -> Values:
        """Its part of `member_data`, for a pipeline that was fitted with these settings."""
        return {self.name: settings.get(self)}

    def from_recipe(self, member: Values, earlier: Settings, into: Refit) -> Any:
        return member.get(self.name)


class OptionStage(Stage):
    """A stage whose setting is one of a few plain values. The history calls it `parameter`."""

    parameter: str

    def options(self, scope: Scope) -> Sequence[Any]:
        """The values to choose from, the usual one first; or none, to leave the stage out."""
        raise NotImplementedError

    def genes(self, scope: Scope) -> dict[str, Variable]:
        return {self.name: Categorical(options)} if (options := self.options(scope)) else {}

    def expressed(self, values: Values, scope: Scope) -> list[str]:
        return [self.name]

    def encode(self, settings: Settings, scope: Scope) -> Values:
        return {self.name: settings.get(self)}

    def start(self, starter: Starter, scope: Scope) -> Values:
        wanted, options = getattr(starter, self.name, None), self.options(scope)
        return {self.name: wanted if wanted in options or not options else options[0]}

    def listing(self, settings: Settings, portfolio: Portfolio) -> Listing:
        name = f"{self.name}__{self.parameter}"
        return Listing(params={name: settings[self]} if self in settings else {})
