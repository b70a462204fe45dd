"""Decides what to evaluate next."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eca_core.evolution import EvolutionStrategy, Individual
from eca_core.pipeline import Configuration, Problem
from eca_core.pipeline.scope import Starter
from eca_core.search.settings import Options
from eca_core.search.space.genotype import Genotype
from eca_core.search.space.named import NamedPlugins
from eca_core.search.space.start import Start
from eca_core.search.trials import EVOLVED, FAVOURITE, Status, Trial

# After so many offspring that cannot be used, random individuals are tried; then none is left.
BREEDING_TRIES, RANDOM_TRIES = 30, 300
LARGEST_GENERATION = 200


class Proposal(NamedTuple):
    """One candidate: a configuration, or several along its learner's path.

    `origin` is "baseline", "starter", "favourite", "named", "unproven", "random" or "offspring".
    """

    configurations: tuple[Configuration, ...]
    origin: str
    individual: Individual


class Proposer:
    """The preset's starters, then the strategy's individuals; never one configuration twice."""

    def __init__(
        self, problem: Problem, genotype: Genotype, options: Options, start: Start
    ) -> None:
        self._genotype, self._options = genotype, options
        self._preset = preset = options.preset
        self._rng = np.random.default_rng(problem.seed)
        self.strategy = EvolutionStrategy(genotype.space, preset.strategy, self._rng)
        self._starters = deque(start.starters)
        # The favourite's smaller sizes, which are tried only if it turns out to be too slow.
        self._smaller: list[tuple[Starter, str]] = []
        self._named = NamedPlugins(problem, genotype, start.known)
        self._introductions = start.introductions
        self._variation: Individual | None = None
        self._seen: set[Configuration] = set()
        self._random_left = preset.strategy.first_population

    @property
    def waits(self) -> bool:
        """Whether the next proposal needs every result so far. A timed search never waits."""
        return not self._options.time_budget and self._named.waits(len(self._seen))

    def propose(self, admits: Callable[[Configuration, str], bool]) -> Proposal | None:
        """The next proposal that is new and that `admits` accepts, or None if none was found."""
        if self._preset.growth:
            least = self._preset.strategy.offspring
            size = max(least, min(len(self._seen) // self._preset.growth, LARGEST_GENERATION))
            if size != self.strategy.settings.offspring:
                self.strategy.settings = replace(self.strategy.settings, offspring=size)
        for individual, origin in self._individuals():
            configuration = self._genotype.decode(individual.values, exact=origin not in EVOLVED)
            (last,) = self._genotype.path(configuration, only_last=True)
            if last not in self._seen and admits(last, origin):
                return self._accept(Proposal(self._genotype.path(last), origin, individual))
            self.strategy.withdraw(individual)
        return None

    def adopt(self, configuration: Configuration, origin: str) -> Proposal:
        """Take in a configuration that an earlier run proposed."""
        values = self._genotype.fresh(self._rng) | self._genotype.encode(configuration)
        return self._accept(
            Proposal(self._genotype.path(configuration), origin, self.strategy.ask(values))
        )

    def tell(self, proposal: Proposal, trial: Trial) -> None:
        individual, sparse = proposal.individual, self._preset.sparse_mutation
        expressed = self._genotype.expressed(individual.values) if sparse else ()
        niche = self._options.panel_size(trial.configuration) or trial.configuration.niche
        self.strategy.tell(individual, trial.evaluation.fitness, niche, expressed)
        self._named.tell(trial.configuration, individual.values, trial.evaluation.fitness)
        if proposal.origin == FAVOURITE and trial.evaluation.status is Status.TIMEOUT:
            self._starters.extendleft(reversed(self._smaller))

    def withdraw(self, proposal: Proposal) -> None:
        self.strategy.withdraw(proposal.individual)

    def _accept(self, proposal: Proposal) -> Proposal:
        self._seen.add(proposal.configurations[-1])
        self._random_left -= 1
        if self._preset.learned_start:
            individual, configuration = proposal.individual, proposal.configurations[-1]
            self._named.started(configuration, individual.values, individual is self._variation)
        if proposal.origin == FAVOURITE:
            self._smaller = [own for own in self._starters if own[1] == FAVOURITE]
            self._starters = deque(own for own in self._starters if own[1] != FAVOURITE)
        return proposal

    def _individuals(self) -> Iterator[tuple[Individual, str]]:
        fresh, ask = self._genotype.fresh, self.strategy.ask
        while self._introductions > 0 or any(own[1] == FAVOURITE for own in self._starters):
            self._introductions -= 1
            yield from self._next_starter()
        for values in self._named.variations():
            self._variation = ask(values)
            # As offspring, the variations of a slow plugin cannot use up a time budget.
            yield self._variation, "offspring" if self._options.time_budget else "named"
        while self._starters:
            yield from self._next_starter()
        for _ in range(0 if self._random_left > 0 else BREEDING_TRIES):
            yield ask(), "offspring"
        for _ in range(RANDOM_TRIES):
            yield ask(fresh(self._rng, self._named.best())), "random"

    def _next_starter(self) -> Iterator[tuple[Individual, str]]:
        starter, origin = self._starters.popleft()
        if genes := self._genotype.start_from(starter):
            genes |= self._named.standing_in(starter, genes)
            yield self.strategy.ask(self._genotype.fresh(self._rng) | genes), origin
