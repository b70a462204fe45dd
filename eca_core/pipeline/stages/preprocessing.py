"""The stages that hold preprocessors: on the structured block, and on the selected columns."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from sklearn.pipeline import Pipeline

from eca_core.model.join import unfolded
from eca_core.model.pretreatment import Arrange, Pretreat
from eca_core.pipeline.portfolio import Choice, Portfolio
from eca_core.pipeline.problem import Problem
from eca_core.pipeline.scope import Scope, Starter
from eca_core.pipeline.stages.base import Apart, Link, Listing, Parts, Refit, Settings, Values
from eca_core.pipeline.stages.plugins import PluginStage
from eca_core.registry import Member
from eca_core.registry.grammar import parse_choice, parse_item

EMPTY = ""


class PreprocessStage(PluginStage):
    """One preprocessor for the selected columns, which are a plain table."""

    def _suited(self, scope: Scope) -> list[Member]:
        suited = super()._suited(scope)
        plain = [m for m in suited if not needs_whole_block(m) or (m.named and not scope.depth)]
        return plain or suited


@dataclass(frozen=True)
class PretreatStage(PluginStage):
    """A short chain of pretreatments for the structured block.

    The setting is a tuple of them, and a recipe lists them under `key`.
    """

    key: str

    @property
    def slots(self) -> tuple[str, ...]:
        return "pretreatment_1", "pretreatment_2", "pretreatment_3"

    def decode(self, values: Values, earlier: Settings, scope: Scope) -> Any:
        """None comes twice, and none after one that has changed the structure."""
        chain: dict[str, Choice] = {}
        for slot in self._open_slots(scope):
            if (name := values[slot]) not in (EMPTY, *chain, values[PREPROCESS.name]):
                chain[name] = self._choice(slot, values, scope)
                if self.members(scope)[name].prototype.output_structure:
                    break
        return tuple(chain.values()) or None

    def encode(self, settings: Settings, scope: Scope) -> Values:
        return {**dict.fromkeys(self.slots, EMPTY), **super().encode(settings, scope)}

    def start(self, starter: Starter, scope: Scope) -> Values | None:
        values = dict.fromkeys(self.slots, EMPTY)
        for slot, item in zip(self.slots, parse_choice(starter.pretreatments), strict=False):
            if slot not in self._open_slots(scope) or parse_item(item)[0] not in self.members(
                scope
            ):
                return None
            values |= self._start(slot, item, scope)
        return values

    def choices(self, setting: Any) -> Iterable[tuple[str, Choice]]:
        return zip(self.slots, setting, strict=False)

    def links(self, settings: Settings, problem: Problem) -> list[Link]:
        structure, portfolio = problem.structure, problem.portfolio

        def moves(_: Arrange, apart: Apart) -> Apart:
            return Apart(*map(structure.arranged, apart))

        def make(choice: Choice, before: Parts) -> Pretreat:
            return Pretreat(portfolio.build(choice, problem.seed), before.steps[-1][1].structure_)

        links = [
            Link("arrange", None, lambda _: Arrange(structure), problem.has_missing, None, moves)
        ]
        for slot, choice in self.choices(settings[self]):
            learns = not portfolio[choice].prototype.stateless
            links.append(Link(slot, choice, partial(make, choice), learns, len(structure.others)))
        return links

    def listing(self, settings: Settings, portfolio: Portfolio) -> Listing:
        listing = super().listing(settings, portfolio)
        return listing._replace(names={"pretreatments": listing.names[self.name]})

    def from_entry(self, entry: Values) -> Any:
        return tuple(entry[slot] for slot in self.slots if slot in entry) or None

    def to_recipe(
        self, settings: Settings, pipeline: Pipeline, portfolio: Portfolio, full: bool
    ) -> Values:
        steps = dict(unfolded(pipeline))
        chain = (
            self._described(choice, steps[slot].plugin, portfolio, full)
            for slot, choice in self.choices(settings.get(self, ()))
        )
        return {self.key: [{"name": name, "params": params} for name, params in chain]}

    def from_recipe(self, member: Values, earlier: Settings, into: Refit) -> Any:
        chain = member.get(self.key, ())
        return tuple(into.admit(self.kind, step["name"], step["params"]) for step in chain) or None

    def _suited(self, scope: Scope) -> list[Member]:
        return [member for member in super()._suited(scope) if member.prototype.pretreatment]

    def _open_slots(self, scope: Scope) -> tuple[str, ...]:
        return self.slots[: scope.depth] if self.members(scope) else ()

    def _weights(self, scope: Scope) -> dict[str, float]:
        return super()._weights(scope) | {EMPTY: scope.weight(self.name, None)}


def needs_whole_block(member: Member) -> bool:
    """Whether a plugin is a pretreatment that makes no sense on a few selected columns."""
    plugin = member.prototype
    return getattr(plugin, "pretreatment", False) and "table" not in plugin.structures


PRETREAT = PretreatStage("pretreatment", "preprocessor", "pretreatments")
PREPROCESS = PreprocessStage("preprocessor", "preprocessor")
