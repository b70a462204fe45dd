"""The stages that embed the features, and that rescale the embedding."""

from collections.abc import Sequence
from typing import Any

from sklearn.pipeline import Pipeline

from eca_core.evolution import Integer, Real, Variable
from eca_core.model.steps import Rescale
from eca_core.pipeline.portfolio import Choice, Portfolio, as_plain
from eca_core.pipeline.problem import Problem
from eca_core.pipeline.scope import Scope, Starter
from eca_core.pipeline.stages.base import Link, Listing, OptionStage, Settings, Values
from eca_core.pipeline.stages.joining import JOIN
from eca_core.pipeline.stages.plugins import PluginStage
from eca_core.pipeline.stages.preprocessing import PRETREAT
from eca_core.pipeline.stages.selecting import SELECT
from eca_core.registry import Member
from eca_core.registry.grammar import parse_item

# The target dimension is at most this if it is a share of the features, and this if a number.
RATIO_DIMENSIONS, MOST_DIMENSIONS = 50, 200
SIZE = "n_components"


class TransformStage(PluginStage):
    """A transform. One gene gives the target dimension of all, unless the user has limited one."""

    def genes(self, scope: Scope) -> dict[str, Variable]:
        most = scope.subsets.most
        if scope.dimension_ratio:
            return {"dimensions": Real(0, min(1, RATIO_DIMENSIONS / most))}
        widest = max(scope.declared.shape(most)[1:])
        return {"dimensions": Integer(1, min(MOST_DIMENSIONS, widest), log=True)}

    def expressed(self, values: Values, scope: Scope) -> list[str]:
        return ["dimensions"] * self.chosen(values, scope).takes(SIZE)

    def own_genes(self, slot: str, member: Member, scope: Scope) -> dict[str, str]:
        size = {SIZE: "dimensions"} if member.takes(SIZE) and SIZE not in member.space else {}
        return size | super().own_genes(slot, member, scope)

    def decode(self, values: Values, earlier: Settings, scope: Scope) -> Choice:
        choice, member = self._choice(self.name, values, scope), self.chosen(values, scope)
        if not member.takes(SIZE) or SIZE in member.space:
            return choice
        wanted = round(values["dimensions"] * _unit(earlier, scope))
        most = scope.declared.max_components(choice, _width(earlier, scope))
        return choice._replace(codes=((SIZE, max(1, min(wanted, most))), *choice.codes))

    def encode(self, settings: Settings, scope: Scope) -> Values:
        size = scope.problem.portfolio.params(settings[self]).get(SIZE)
        own = {"dimensions": size / _unit(settings, scope)} if size else {}
        return {**super().encode(settings, scope), **own}

    def start(self, starter: Starter, scope: Scope) -> Values:
        values = self._start(self.name, starter.transform, scope)
        if self.chosen(values, scope).takes(SIZE):
            values["dimensions"] = parse_item(starter.transform)[1].get(SIZE, MOST_DIMENSIONS)
        return values

    def listing(self, settings: Settings, portfolio: Portfolio) -> Listing:
        listing = super().listing(settings, portfolio)
        params = dict(listing.params)
        return Listing(listing.names, {SIZE: params.pop(f"{self.name}__{SIZE}", None)}, params)

    def to_recipe(
        self, settings: Settings, pipeline: Pipeline, portfolio: Portfolio, full: bool
    ) -> Values:
        choice = settings[self]
        asked = portfolio.params(choice).get(SIZE)
        size = asked and getattr(pipeline[self.name], "n_components_", asked)
        rest = choice._replace(codes=tuple(code for code in choice.codes if code[0] != SIZE))
        return {SIZE: as_plain(size), **super().to_recipe({self: rest}, pipeline, portfolio, full)}


class RescaleStage(OptionStage):
    """Brings an embedding into [0, 1], if its transform asks for that."""

    parameter = "mode"

    def options(self, scope: Scope) -> Sequence[str]:
        return scope.rescales

    def expressed(self, values: Values, scope: Scope) -> list[str]:
        return [self.name] * TRANSFORM.chosen(values, scope).prototype.rescale

    def decode(self, values: Values, earlier: Settings, scope: Scope) -> Any:
        return values[self.name] if self.expressed(values, scope) else None

    def links(self, settings: Settings, problem: Problem) -> list[Link]:
        return [Link(self.name, settings[self], lambda _: Rescale(settings[self]))]


def _unit(settings: Settings, scope: Scope) -> int:
    """The number of dimensions that the gene's value 1 stands for."""
    return settings[SELECT].size if scope.dimension_ratio else 1


def _width(earlier: Settings, scope: Scope) -> int:
    """How many features reach the preprocessor."""
    subset, shape = earlier[SELECT], scope.declared.shape()
    if not earlier[PRETREAT]:
        return subset.size
    for choice in earlier[PRETREAT]:
        shape = scope.declared.of(choice, shape)[1]
    joined = (
        scope.declared.of(choice, scope.declared.shape())[1] for choice in earlier[JOIN] or ()
    )
    width = shape.features + sum(own.features for own in joined)
    return min(width, subset.size) if subset.ranking else width


TRANSFORM, RESCALE = TransformStage("transform", "transform"), RescaleStage("rescale")
