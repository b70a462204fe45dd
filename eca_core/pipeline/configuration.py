"""One point of the search: plain, hashable data that a portfolio turns into plugins."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from eca_core.evolution import Boolean, Categorical, Variable
from eca_core.numerics import Indices
from eca_core.registry import Kind, Member


class Slot(NamedTuple):
    """A named place in a pipeline, filled by a plugin of this `kind`, or by a step of the core."""

    name: str
    kind: Kind | None = None


def is_pretreatment(slot: str) -> bool:
    return slot.startswith("pretreatment")


class Choice(NamedTuple):
    """A member of a portfolio, and its hyperparameters as `to_code` gives them."""

    kind: Kind
    name: str
    codes: tuple[tuple[str, Any], ...] = ()

    @property
    def member(self) -> tuple[Kind, str]:
        return self.kind, self.name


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
    """A whole pipeline: the name and the setting of each slot that it fills, in order.

    The setting is a `Choice` for a slot that holds a plugin, a `Subset` for "features", and a plain
    value for any other step of the core. The last one is the learner's.
    """

    steps: tuple[tuple[str, Any], ...]

    def get(self, slot: str) -> Any:
        """The setting of a slot, or None if it is empty."""
        return dict(self.steps).get(slot)

    def choices(self) -> Iterator[tuple[str, Choice]]:
        return (step for step in self.steps if isinstance(step[1], Choice))

    @property
    def subset(self) -> Subset:
        return self.get("features")

    @property
    def pretreatments(self) -> list[Choice]:
        return [setting for slot, setting in self.steps if is_pretreatment(slot)]

    @property
    def learner(self) -> Choice:
        return self.steps[-1][1]

    @property
    def niche(self) -> tuple[str, ...]:
        """What configurations have in common if they make much the same mistakes."""
        choices = *self.pretreatments[-1:], self.get("transform"), self.learner
        return tuple(choice.name for choice in choices)


class Portfolio:
    """The slots of a pipeline, and the plugins that a search fills them with, by kind and name."""

    def __init__(self, learner: Kind, members: Iterable[Member] = ()) -> None:
        from eca_core.pipeline.slots import slots_for

        self.slots = slots_for(learner)
        self.members: dict[Kind, dict[str, Member]] = {s.kind: {} for s in self.slots if s.kind}
        for member in members:
            self.members[member.kind][member.name] = member

    def __iter__(self) -> Iterator[Member]:
        return (member for members in self.members.values() for member in members.values())

    def __getitem__(self, choice: Choice) -> Member:
        return self.members[choice.kind][choice.name]

    def arrange(self, settings: Mapping[str, Any]) -> Configuration:
        """The configuration with these settings by slot. A slot without one stays empty."""
        filled = ((slot.name, settings.get(slot.name)) for slot in self.slots)
        return Configuration(tuple(step for step in filled if step[1] is not None))

    def params(self, choice: Choice) -> dict[str, Any]:
        """The hyperparameters of a choice, as its plugin takes them."""
        space = self[choice].space
        return {name: from_code(space.get(name), code) for name, code in choice.codes}

    def build(self, choice: Choice, seed: int = 0) -> Any:
        """A new, unfitted plugin."""
        return self[choice].build(**{"random_state": seed} | self.params(choice))

    def in_words(self, configuration: Configuration) -> str:
        """A configuration on one line."""
        steps = []
        for slot, setting in configuration.steps:
            if isinstance(setting, Subset):
                count = f"{setting.size} feature{'s' * (setting.size > 1)}"
                if setting.ranking or not configuration.pretreatments:
                    steps.append(f"best {count} by {setting.ranking}" if setting.ranking else count)
            elif isinstance(setting, Choice):
                params = params_in_words(self.params(setting))
                steps.append(f"{setting.name}({params})" if params else setting.name)
            elif slot == "target":
                steps.append(f"{setting} of the target")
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
