"""The stage that joins further representations to the output of the pretreatments."""

from collections.abc import Iterator
from typing import Any

from sklearn.pipeline import Pipeline

from eca_core.interfaces import Cost
from eca_core.pipeline.declarations import Bill
from eca_core.pipeline.portfolio import Portfolio
from eca_core.pipeline.problem import Problem
from eca_core.pipeline.scope import Scope, Starter
from eca_core.pipeline.stages.base import Link, Listing, Settings, Values
from eca_core.pipeline.stages.preprocessing import EMPTY, PRETREAT, PretreatStage
from eca_core.registry.grammar import parse_choice, parse_item

# A branch's slot is left empty this many times as readily as a pretreatment's.
RELUCTANCE = 5
# For each cell of the join. The steps after it hold further copies, while the branches' are kept.
SECONDS_PER_CELL, BYTES_PER_CELL = 1e-8, 100


class JoinStage(PretreatStage):
    """Branches of one pretreatment each, which read the block that the chain of them reads.

    The setting is a tuple of their choices. A pipeline without a chain has no branches.
    """

    @property
    def slots(self) -> tuple[str, ...]:
        return "branch_1", "branch_2"

    def expressed_by_plugins(self, values: Values, scope: Scope) -> Iterator[str]:
        """Those of its branches, and one slot in which a mutation can add another."""
        if self._open_slots(scope) and PRETREAT.decode(values, {}, scope):
            spare = [slot for slot in self.slots if values[slot] == EMPTY][1:]
            genes = super().expressed_by_plugins(values, scope)
            yield from (gene for gene in genes if gene not in spare)

    def decode(self, values: Values, earlier: Settings, scope: Scope) -> Any:
        """No representation comes twice."""
        if not (chain := earlier[PRETREAT]):
            return None
        filled = (slot for slot in self._open_slots(scope) if values[slot] != EMPTY)
        choices = dict.fromkeys(self._choice(slot, values, scope) for slot in filled)
        return tuple(choice for choice in choices if (choice,) != chain) or None

    def start(self, starter: Starter, scope: Scope) -> Values:
        """A branch whose plugin the portfolio lacks is left out."""
        values = dict.fromkeys(self.slots, EMPTY)
        for slot, item in zip(self.slots, parse_choice(starter.branches), strict=False):
            if parse_item(item)[0] in self.members(scope):
                values |= self._start(slot, item, scope)
        return values

    def charge(self, settings: Settings, bill: Bill) -> None:
        for slot, choice in self.choices(settings[self]):
            bill.add_branch(slot, choice)
        cells = bill.shape.rows * bill.shape.features
        bill.add_own(self.name, Cost(SECONDS_PER_CELL * cells, BYTES_PER_CELL * cells))

    def links(self, settings: Settings, problem: Problem) -> list[Link]:
        arrange, *own = super().links(settings, problem)
        return [Link(self.name, settings[self], None, branches=[[arrange, link] for link in own])]

    def in_words(self, settings: Settings, portfolio: Portfolio) -> str:
        return f"joined with {' and '.join(self._each_in_words(settings[self], portfolio))}"

    def listing(self, settings: Settings, portfolio: Portfolio) -> Listing:
        chain = PRETREAT.listing(settings, portfolio).names["pretreatments"]
        names = " + ".join([chain, *(choice.name for choice in settings.get(self, ()))])
        return super().listing(settings, portfolio)._replace(names={"pretreatments": names})

    def to_recipe(
        self, settings: Settings, pipeline: Pipeline, portfolio: Portfolio, full: bool
    ) -> Values:
        own = super().to_recipe(settings, pipeline, portfolio, full)
        return own if self in settings else {}

    def _open_slots(self, scope: Scope) -> tuple[str, ...]:
        is_structured = scope.problem.structure.kind != "table"
        return self.slots if is_structured and super()._open_slots(scope) else ()

    def _weights(self, scope: Scope) -> dict[str, float]:
        weights = PRETREAT._weights(scope)
        return weights | {EMPTY: RELUCTANCE * weights[EMPTY]}


JOIN = JoinStage("join", "preprocessor", "branches")
