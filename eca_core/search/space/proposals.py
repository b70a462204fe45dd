"""Decides what to evaluate next."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from eca_core.evolution import EvolutionStrategy, Individual
from eca_core.search.configuration import Configuration
from eca_core.search.evaluation.problem import Problem
from eca_core.search.settings import Preset, Starter
from eca_core.search.space.genotype import Genotype
from eca_core.search.trials import Trial

# After so many offspring that cannot be used, random individuals are tried; then none is left.
BREEDING_TRIES, RANDOM_TRIES = 30, 300
LARGEST_GENERATION = 200


class Proposal(NamedTuple):
    """`origin` is "baseline", "starter", "named", "random" or "offspring"."""

    configurations: tuple[Configuration, ...]
    origin: str
    individual: Individual


class Proposer:
    """The preset's starters, then the strategy's individuals; never one configuration twice."""

    def __init__(self, problem: Problem, genotype: Genotype, preset: Preset) -> None:
        self._genotype, self._preset = genotype, preset
        self._rng = np.random.default_rng(problem.seed)
        self.strategy = EvolutionStrategy(genotype.space, preset.strategy, self._rng)
        self._starters = deque(_opening(problem, preset))
        self._seen: set[Configuration] = set()
        self._random_left = preset.strategy.first_population

    def propose(self, admits: Callable[[Configuration, str], bool]) -> Proposal | None:
        """The next proposal that is new and that `admits` accepts, or None if none was found."""
        if self._preset.growth:
            least = self._preset.strategy.offspring
            size = max(least, min(len(self._seen) // self._preset.growth, LARGEST_GENERATION))
            if size != self.strategy.settings.offspring:
                self.strategy.settings = replace(self.strategy.settings, offspring=size)
        for individual, origin in self._individuals():
            exact = origin not in ("random", "offspring")
            configuration = self._genotype.decode(individual.values, exact)
            if configuration not in self._seen and admits(configuration, origin):
                return self._accept(Proposal((configuration,), origin, individual))
            self.strategy.withdraw(individual)
        return None

    def adopt(self, configuration: Configuration, origin: str) -> Proposal:
        """Take in a configuration that an earlier run proposed."""
        values = self._genotype.fresh(self._rng) | self._genotype.encode(configuration)
        return self._accept(Proposal((configuration,), origin, self.strategy.ask(values)))

    def tell(self, proposal: Proposal, best: Trial) -> None:
        """Report the fittest trial of a proposal."""
        self.strategy.tell(proposal.individual, best.evaluation.fitness, best.configuration.niche)

    def withdraw(self, proposal: Proposal) -> None:
        self.strategy.withdraw(proposal.individual)

    def _accept(self, proposal: Proposal) -> Proposal:
        self._seen.update(proposal.configurations)
        self._random_left -= 1
        return proposal

    def _individuals(self) -> Iterator[tuple[Individual, str]]:
        fresh, ask = self._genotype.fresh, self.strategy.ask
        while self._starters:
            starter, origin = self._starters.popleft()
            yield ask(fresh(self._rng) | self._genotype.start_from(starter)), origin
        for _ in range(0 if self._random_left > 0 else BREEDING_TRIES):
            yield ask(), "offspring"
        for _ in range(RANDOM_TRIES):
            yield ask(fresh(self._rng)), "random"


def _opening(problem: Problem, preset: Preset) -> Iterator[tuple[Starter, str]]:
    """One baseline, a turn for each plugin that the user named, and then the other starters."""
    if not preset.starters:
        return
    members = problem.portfolio.members
    starters = [s for s in preset.starters if s.classifier in members["classifier"]]
    first = starters[0] if starters else replace(preset.starters[0], classifier=None)
    yield first, "baseline"
    for member in problem.portfolio:
        if member.named:
            own = (s for s in starters if getattr(s, member.kind) == member.name)
            turn = replace(first, params={}, dimensions=10, baseline=member.kind == "classifier")
            plugin: dict[Any, Any] = {member.kind: member.name}
            turn = next(own, replace(turn, **plugin))
            yield turn, "baseline" if turn.baseline else "named"
    for starter in starters:
        yield starter, "baseline" if starter.baseline else "starter"
