"""The plugins of a search, and hashable choices among them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from eca_core.evolution import Boolean, Categorical, Variable
from eca_core.registry import Kind, Member

if TYPE_CHECKING:
    from eca_core.pipeline.configuration import Configuration


class Choice(NamedTuple):
    """A member of a portfolio, and its hyperparameters as `to_code` gives them."""

    kind: Kind
    name: str
    codes: tuple[tuple[str, Any], ...] = ()

    @property
    def member(self) -> tuple[Kind, str]:
        return self.kind, self.name


class Portfolio:
    """The plugins to choose from, by kind and name. One of the kind `learner` ends a pipeline."""

    def __init__(self, learner: Kind, members: Iterable[Member] = ()) -> None:
        self.learner = learner
        self.members: dict[Kind, dict[str, Member]] = {
            "preprocessor": {},
            "transform": {},
            learner: {},
        }
        for member in members:
            self.members[member.kind][member.name] = member

    def __iter__(self) -> Iterator[Member]:
        return (member for members in self.members.values() for member in members.values())

    def __getitem__(self, choice: Choice) -> Member:
        return self.members[choice.kind][choice.name]

    @property
    def contender(self) -> Member | None:
        """The member that a comparison is about, if the search is part of one."""
        return next((member for member in self if member.contends), None)

    def params(self, choice: Choice) -> dict[str, Any]:
        """The hyperparameters of a choice, as its plugin takes them."""
        space = self[choice].space
        return {name: from_code(space.get(name), code) for name, code in choice.codes}

    def build(self, choice: Choice, seed: int = 0) -> Any:
        """A new, unfitted plugin."""
        return self[choice].build(**{"random_state": seed} | self.params(choice))

    def in_words(self, configuration: "Configuration") -> str:
        """A configuration on one line."""
        settings = configuration.settings
        return " > ".join(filter(None, (stage.in_words(settings, self) for stage in settings)))


def as_plain(value: Any) -> Any:
    """A value as JSON can hold it; any other object is described."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [as_plain(part) for part in value]
    return value if isinstance(value, str | int | float | None) else repr(value)


def params_in_words(params: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{name}={value:.3g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in params.items()
    )


def to_code(variable: Variable, value: Any) -> Any:
    """A value as something that can be hashed and written as JSON, which a category may not be."""
    if isinstance(variable, Categorical):
        return variable.choices.index(value)
    if isinstance(variable, Boolean) and variable.size is not None:
        return "".join("01"[bit] for bit in value.tolist())
    return value.item() if isinstance(value, np.generic) else value


def from_code(variable: Variable | None, code: Any) -> Any:
    if isinstance(variable, Categorical):
        return variable.choices[code]
    if isinstance(variable, Boolean) and variable.size is not None:
        return np.array(list(code)) == "1"
    return code
