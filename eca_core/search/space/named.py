"""The candidates that an ordinary search spends on the plugins that the user has named."""

from collections.abc import Container, Iterable, Iterator
from typing import Any, NamedTuple

from eca_core.pipeline import Configuration, Problem
from eca_core.pipeline.scope import Starter
from eca_core.pipeline.stages import Values
from eca_core.registry import Member
from eca_core.search.space.genotype import Genotype
from eca_core.search.space.tuning import FIRST_SPREAD, Tuner

# A plugin gets this many suggestions for each thing to tune, within a limit; then it only evolves.
TRIES_PER_GENE, MOST_TRIES = 16, 48
# A learner or preprocessor that the corpus saw has good settings, and gets fewer of the turns.
PROVEN_SHARE = 0.25
# After so many candidates, a repeatable search takes in every result so far, for the tuners.
CHECKPOINTS = 10, 14, 18, 22, 26, 32, 48, 64


class Place(NamedTuple):
    """The genes of a pipeline, and the slot in which it holds a plugin."""

    values: Values
    slot: str


class NamedPlugins:
    """Varies each named plugin alone, in the best pipeline that has held it.

    Once the first pipelines have tried each of them, they get a few candidates in a row, and then
    every second one.
    """

    def __init__(self, problem: Problem, genotype: Genotype, known: Container[str]) -> None:
        self._problem, self._genotype, self._known = problem, genotype, known
        self._tuners: dict[Member, Tuner] = {}
        self._places: dict[Member, Place] = {}
        self._credit = FIRST_SPREAD

    def variations(self) -> Iterator[dict[str, Any]]:
        """The genes of candidates, until one is used, if it is their turn."""
        while self._credit > 0 and (waiting := list(filter(self._has_tries, self._tuners))):
            member = min(waiting, key=self._turns)
            values, slot = self._places[member]
            yield {**values, **self._genes(slot, member, self._tuners[member].suggest())}

    def best(self, members: Iterable[Member] | None = None) -> dict[str, Any]:
        """The best genes so far of these plugins, by default of all."""
        best: dict[str, Any] = {}
        for member in self._tuners if members is None else members:
            best |= self._genes(self._places[member].slot, member, self._tuners[member].best)
        return best

    def standing_in(self, starter: Starter, genes: Values) -> dict[str, Any]:
        """The `best` of the plugins that take the place of the starter's own."""
        return self.best(
            member
            for member, (_, slot) in self._places.items()
            if genes.get(slot) == member.name and member.name not in starter.names
        )

    def started(self, configuration: Configuration, values: Values, is_variation: bool) -> None:
        self._credit = self._credit - 1 if is_variation else max(self._credit, 1)
        for slot, choice in configuration.choices():
            member = self._problem.portfolio[choice]
            if member.named and member not in self._tuners:
                genes = self._genotype.own_genes(slot, member)
                space = {name: self._genotype.space[gene] for name, gene in genes.items()}
                self._tuners[member] = Tuner(space, self._problem.seed)
                self._places[member] = Place(values, slot)

    def tell(self, configuration: Configuration, values: Values, fitness: float) -> None:
        for slot, choice in configuration.choices():
            if tuner := self._tuners.get(member := self._problem.portfolio[choice]):
                genes = self._genotype.own_genes(slot, member)
                if tuner.tell({name: values[gene] for name, gene in genes.items()}, fitness):
                    self._places[member] = Place(values, slot)

    def waits(self, candidates: int) -> bool:
        """Whether the next suggestion should know the results of all these candidates."""
        return candidates in CHECKPOINTS and any(map(self._has_tries, self._tuners))

    def _turns(self, member: Member) -> float:
        is_proven = member.name in self._known and member.kind != "transform"
        return (self._tuners[member].suggested + 1) / (PROVEN_SHARE if is_proven else 1)

    def _has_tries(self, member: Member) -> bool:
        tuner = self._tuners[member]
        return tuner.suggested < min(TRIES_PER_GENE * len(tuner.space), MOST_TRIES)

    def _genes(self, slot: str, member: Member, point: Values) -> dict[str, Any]:
        genes = self._genotype.own_genes(slot, member)
        return {genes[name]: value for name, value in point.items()}
