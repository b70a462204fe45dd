"""One point of the search: plain, hashable data that a portfolio turns into plugins."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from eca_core.evolution import Boolean, Categorical, Variable
from eca_core.numerics import Indices
from eca_core.registry import Kind, Member

KINDS: tuple[Kind, ...] = ("preprocessor", "transform", "classifier")


class Choice(NamedTuple):
    """A member of a portfolio, and its hyperparameters as `to_code` gives them."""

    name: str
    codes: tuple[tuple[str, Any], ...] = ()


class Subset(NamedTuple):
    """`size` features: those of a packed `mask`, the best by a `ranking`, or else all."""

    size: int
    mask: bytes | None = None
    ranking: str | None = None

    def columns(self) -> Indices | None:
        """The positions of the features, if a mask fixes them."""
        if self.mask is None:
            return None
        return np.flatnonzero(np.unpackbits(np.frombuffer(self.mask, np.uint8)))


class Configuration(NamedTuple):
    """A whole pipeline. `rescale` is "columns", "whole" or None; see `Rescale`."""

    subset: Subset
    preprocessor: Choice
    transform: Choice
    classifier: Choice
    rescale: str | None

    def choices(self) -> Iterator[tuple[Kind, Choice]]:
        return zip(KINDS, (self.preprocessor, self.transform, self.classifier), strict=True)

    @property
    def niche(self) -> tuple[str, str]:
        """What configurations share that make much the same mistakes."""
        return self.transform.name, self.classifier.name


class Portfolio:
    """The plugins that a search chooses from, by kind and name."""

    def __init__(self, members: Iterable[Member]) -> None:
        self.members: dict[Kind, dict[str, Member]] = {kind: {} for kind in KINDS}
        for member in members:
            self.members[member.kind][member.name] = member

    def __iter__(self) -> Iterator[Member]:
        return (member for members in self.members.values() for member in members.values())

    def params(self, kind: Kind, choice: Choice) -> dict[str, Any]:
        """The hyperparameters of a choice, as its plugin takes them."""
        space = self.members[kind][choice.name].space
        return {name: from_code(space.get(name), code) for name, code in choice.codes}

    def build(self, kind: Kind, choice: Choice, seed: int = 0) -> Any:
        """A new, unfitted plugin."""
        member = self.members[kind][choice.name]
        return member.build(**{"random_state": seed} | self.params(kind, choice))

    def in_words(self, configuration: Configuration) -> str:
        """A configuration on one line."""
        subset = configuration.subset
        features = f"{subset.size} feature{'s' * (subset.size > 1)}"
        steps = [f"best {features} by {subset.ranking}" if subset.ranking else features]
        for kind, choice in configuration.choices():
            params = params_in_words(self.params(kind, choice))
            steps.append(f"{choice.name}({params})" if params else choice.name)
        return " > ".join(steps)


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
