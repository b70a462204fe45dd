"""The candidates of a search for a comparison, which differ only in their contender."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from eca_core.evolution import Individual, StrategySettings
from eca_core.evolution.genome import Genome
from eca_core.pipeline import Configuration
from eca_core.pipeline.declarations import Declarations
from eca_core.pipeline.stages import RESCALE, Values
from eca_core.registry import Member
from eca_core.search.budget.admission import MOST_BYTES, STARTER_SHARE
from eca_core.search.budget.failures import Failures
from eca_core.search.budget.schedule import NOMINAL_BUDGET
from eca_core.search.settings import Options
from eca_core.search.space.genotype import Genotype
from eca_core.search.space.proposals import BREEDING_TRIES, RANDOM_TRIES, Proposal, Proposer
from eca_core.search.space.start import Start
from eca_core.search.space.tuning import Tuner
from eca_core.search.trials import FAVOURITE, Trial

# The candidates run in about this many batches.
STEPS = 15


def in_small_steps(options: Options) -> Options:
    """The options with which the tuner hears each result soon, if the candidates are counted."""
    if options.max_evaluations is None:
        return options
    size = max(2, options.max_evaluations // STEPS)
    strategy = StrategySettings(first_population=size, offspring=size, patience=None)
    preset = replace(options.preset, strategy=strategy, growth=None, synchronous=True)
    return replace(options, preset=preset)


class FairProposer(Proposer):
    """Puts the contender, as a `Tuner` sets it, into one surrounding after another.

    A surrounding is the choices in all other slots. Their order follows from the table, the seed
    and the other portfolios, and never from the contender or its scores.
    """

    def __init__(
        self,
        declared: Declarations,
        genotype: Genotype,
        options: Options,
        start: Start,
        contender: Member,
        failures: Failures,
    ) -> None:
        super().__init__(declared.problem, genotype, options, start)
        self._declared, self._slot, self._failures = declared, contender.kind, failures
        self._genes = genotype.own_genes(self._slot, contender)
        space = {name: genotype.space[gene] for name, gene in self._genes.items()}
        self._tuner = Tuner(space, declared.problem.seed)
        own = genotype.genes_of(self._slot)
        others = {name: gene for name, gene in genotype.space.items() if name not in own}
        self._shared_rng = np.random.default_rng([declared.problem.seed, 3])
        self._sampler = Genome(others)
        # Any values will do to read a surrounding, as the tuner's replace them.
        self._fixed = Genome(own).values(Genome(own).sample(self._rng, {}))
        self._surroundings = self._each_surrounding()

    def propose(self, admits: Callable[[Configuration, str], bool]) -> Proposal | None:
        """What `admits` would say depends on the contender's cost, so it is not asked."""
        return super().propose(lambda configuration, _: self._failures.allows(configuration))

    def tell(self, proposal: Proposal, trial: Trial) -> None:
        super().tell(proposal, trial)
        point = {name: proposal.individual[gene] for name, gene in self._genes.items()}
        self._tuner.tell(point, trial.evaluation.fitness)

    def _individuals(self) -> Iterator[tuple[Individual, str]]:
        for values in islice(self._surroundings, RANDOM_TRIES):
            own = {self._genes[name]: value for name, value in self._tuner.suggest().items()}
            yield self.strategy.ask(values | own), "named"

    def _each_surrounding(self) -> Iterator[dict[str, Any]]:
        """The starting pipelines', then random ones. One repeats only for want of others."""
        seen: set[tuple[Any, ...]] = set()

        def is_new(values: Values) -> bool:
            configuration = self._genotype.decode(values, exact=True)
            (last,) = self._genotype.path(configuration, only_last=True)
            key = tuple(s for s in last.stages if s[0].name not in (self._slot, RESCALE.name))
            is_wanted = key not in seen and self._is_affordable(configuration)
            seen.add(key)
            return is_wanted

        plain: dict[str, Any] = (
            {"pretreatments": "", "branches": ""} if self._slot == "preprocessor" else {}
        )
        for starter, origin in self._starters:
            genes = origin != FAVOURITE and self._genotype.start_from(replace(starter, **plain))
            if genes and is_new(values := self._drawn(genes)):
                yield values
        while True:
            drawn = (self._drawn({}) for _ in range(BREEDING_TRIES))
            yield next(filter(is_new, drawn), None) or self._drawn({})

    def _drawn(self, genes: Values) -> dict[str, Any]:
        """These genes of the other slots, with the rest drawn at random."""
        given = {**self._genotype.fresh(self._shared_rng), **genes}
        return (
            self._sampler.values(self._sampler.sample(self._shared_rng, {})) | given | self._fixed
        )

    def _is_affordable(self, configuration: Configuration) -> bool:
        """Judged by what the other plugins would cost on the table itself."""
        declared = self._declared
        shape = declared.shape(configuration.subset.size)
        costs = [declared.of(c, shape)[0] for s, c in configuration.choices() if s != self._slot]
        seconds = len(declared.problem.folds) * sum(cost.seconds for cost in costs)
        fits = all(cost.memory <= MOST_BYTES for cost in costs)
        return fits and seconds <= STARTER_SHARE * NOMINAL_BUDGET
