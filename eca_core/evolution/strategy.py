"""A (μ, κ, λ, ρ) evolution strategy that never calls the objective itself."""

import math
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from eca_core.arguments import check_count
from eca_core.evolution.genome import Genes, Genome
from eca_core.evolution.variables import Variable

WEAKEST_PARENT = 0.25
# With a known noise, a parent that lags by this many times the noise has half of the best's chance.
HALVING_LAG = 1.5


@dataclass(frozen=True, kw_only=True)
class StrategySettings:
    """The sizes and the stopping rule of an evolution strategy. The defaults are the paper's.

    Parameters
    ----------
    survivors : int, default=20
        μ: how many individuals are kept as parents.
    lifespan : int or None, default=4
        κ: for how many generations one may be a parent. None is for ever.
    offspring : int, default=200
        λ: the size of every generation but the first.
    parents : int, default=3
        ρ: the parents of each offspring.
    first_population : int, default=400
        The size of the first generation, which is random.
    per_niche : int or None, default=None
        The most survivors from one niche; see `EvolutionStrategy.tell`.
    patience : int or None, default=3
        The run has converged when the best fitness rose by less than `tolerance` over this many
        generations. With None it never has.
    tolerance : float, default=0.001
        See `patience`.
    min_generations : int, default=5
        The run has not converged before this many generations, the first included, are complete.
    """

    survivors: int = 20
    lifespan: int | None = 4
    offspring: int = 200
    parents: int = 3
    first_population: int = 400
    per_niche: int | None = None
    patience: int | None = 3
    tolerance: float = 1e-3
    min_generations: int = 5

    def __post_init__(self) -> None:
        optional = ("lifespan", "per_niche", "patience")
        for name, value in vars(self).items():
            if name == "tolerance" or (value is None and name in optional):
                continue
            check_count(name, value)


@dataclass(eq=False)
class Individual:
    """A point of the space, as `EvolutionStrategy.ask` gives it.

    Attributes
    ----------
    values : dict
        The value of each variable, by name. ``individual[name]`` reads it too.
    generation : int
        The generation that it was born in, from 0.
    fitness : float or None
        What was told of it.
    """

    values: dict[str, Any]
    generation: int
    _genes: Genes = field(repr=False)
    fitness: float | None = None
    _niche: Hashable = field(default=None, repr=False)
    _expressed: Sequence[str] = field(default=(), repr=False)

    def __getitem__(self, name: str) -> Any:
        return self.values[name]


class EvolutionStrategy:
    """Maximise any objective over real, integer, categorical and Boolean variables.

    Ask for individuals, evaluate them however you like, and tell their fitness in any order.
    `ask` never blocks: past a generation's end it breeds from what has been told so far, and
    results that come late join the next selection. A pickled strategy goes on where it was.

    Parameters
    ----------
    space : mapping of str to Real, Integer, Categorical or Boolean
        The variables.
    settings : StrategySettings, optional
        The population sizes and the stopping rule.
    random_state : int or numpy.random.Generator, optional
        The seed.

    Attributes
    ----------
    best : Individual or None
        The fittest so far.
    generation : int
        The generation that is being asked for, from 0.
    noise : float or None
        You may set this to the difference in fitness that chance often gives. Parents that it
        cannot tell from the best are then drawn about alike, and the others seldom.

    References
    ----------
    Beyer and Schwefel (2002). Evolution strategies: a comprehensive introduction. Natural
    Computing 1.

    Bürger and Pauli (2016). Understanding the interplay of simultaneous model selection and
    representation optimization for classification tasks. ICPRAM.

    Examples
    --------
    >>> from eca_core import EvolutionStrategy, Real
    >>> strategy = EvolutionStrategy({"x": Real(-5, 5)}, random_state=0)
    >>> while not strategy.converged:
    ...     individual = strategy.ask()
    ...     strategy.tell(individual, -((individual["x"] - 2) ** 2))
    >>> round(strategy.best["x"], 1)
    2.0
    """

    def __init__(
        self,
        space: Mapping[str, Variable],
        settings: StrategySettings | None = None,
        random_state: int | np.random.Generator | None = None,
    ) -> None:
        self.space = dict(space)
        self.settings = settings or StrategySettings()
        self.best: Individual | None = None
        self.generation = 0
        self.noise: float | None = None
        self._genome = Genome(space)
        self._rng = np.random.default_rng(random_state)
        self._unasked = self.settings.first_population
        self._pending: list[Individual] = []
        self._told: list[Individual] = []
        self._survivors: list[Individual] = []
        self._weights = np.empty(0)
        self._shared_noise = 0.0
        self._best_by_generation: list[float] = []

    @property
    def waiting(self) -> bool:
        """Whether a whole generation has been asked for, and not all of it told."""
        return self._unasked <= 0 and bool(self._pending)

    @property
    def converged(self) -> bool:
        """Whether the stopping rule of `StrategySettings` is met."""
        patience, trace = self.settings.patience, self._best_by_generation
        if self._unasked <= 0 and not self._pending:
            trace = [*trace, self._best_fitness()]
        if patience is None or len(trace) < max(self.settings.min_generations, patience + 1):
            return False
        # Negated, so that a run in which everything failed (a rise of NaN) stops too.
        return not trace[-1] - trace[-1 - patience] >= self.settings.tolerance

    def ask(self, values: Mapping[str, Any] | None = None) -> Individual:
        """The next individual to evaluate.

        Parameters
        ----------
        values : mapping, optional
            A guess to bring into the population. Variables that it leaves out are drawn at random.
        """
        for name, value in (values or {}).items():
            if name not in self.space or value not in self.space[name]:
                raise ValueError(f"{name}={value!r} is not in the space.")
        if self._unasked <= 0:
            self._next_generation()
        if values is not None or not self._survivors:
            genes = self._genome.sample(self._rng, values or {})
            values = self._genome.values(genes) | {**(values or {})}
        else:
            genes, values = self._breed()
        individual = Individual(values, self.generation, genes)
        self._unasked -= 1
        self._pending.append(individual)
        return individual

    def tell(
        self,
        individual: Individual,
        fitness: float,
        niche: Hashable = None,
        expressed: Sequence[str] = (),
    ) -> None:
        """Report a fitness; higher is better.

        Parameters
        ----------
        individual : Individual
            One that `ask` gave.
        fitness : float
            NaN or minus infinity marks a failure, which never becomes a parent.
        niche : hashable, optional
            Its kind, for `StrategySettings.per_niche`.
        expressed : sequence of str, optional
            The variables on which its fitness depended. Offspring of this individual alone then
            differ from it in just one or a few of those.
        """
        self._settle(individual)
        individual._expressed = expressed
        individual.fitness, individual._niche = float(fitness), niche
        if individual.fitness > -math.inf:
            self._told.append(individual)
            if individual.fitness > self._best_fitness():
                self.best = individual

    def withdraw(self, individual: Individual) -> None:
        """Hand back an individual unevaluated, so that another takes its place."""
        self._settle(individual)
        self._unasked += individual.generation == self.generation

    def _settle(self, individual: Individual) -> None:
        if individual not in self._pending:
            raise ValueError("This individual was told already, or came from another strategy.")
        self._pending.remove(individual)

    def _best_fitness(self) -> float:
        return -math.inf if self.best is None else _fitness(self.best)

    def _next_generation(self) -> None:
        self._best_by_generation.append(self._best_fitness())
        self.generation += 1
        self._unasked = self.settings.offspring
        self._shared_noise = self._rng.standard_normal()
        self._survivors = self._select() or self._survivors
        self._told = []
        if self._survivors:
            self._weights = self._chances(np.nan_to_num(list(map(_fitness, self._survivors))))

    def _chances(self, fitness: np.ndarray) -> np.ndarray:
        if self.noise:
            return 1 / (1 + ((fitness.max() - fitness) / (HALVING_LAG * self.noise)) ** 2)
        lead = fitness - fitness.min()
        share = lead / lead.max() if lead.any() else np.ones(len(lead))
        return WEAKEST_PARENT + (1 - WEAKEST_PARENT) * share

    def _select(self) -> list[Individual]:
        lifespan, per_niche = self.settings.lifespan or math.inf, self.settings.per_niche
        alive = [s for s in self._survivors if self.generation - s.generation <= lifespan]
        places: Counter[Hashable] = Counter()
        chosen = []
        # The young come first and so win ties, which lets the population drift over a plateau.
        for individual in sorted(self._told + alive, key=_fitness, reverse=True):
            places[individual._niche] += 1
            if individual._niche is None or places[individual._niche] <= (per_niche or math.inf):
                chosen.append(individual)
        return chosen[: self.settings.survivors]

    def _breed(self) -> tuple[Genes, dict[str, Any]]:
        count = min(self.settings.parents, len(self._survivors))
        chances = self._weights / self._weights.sum()
        drawn = self._rng.choice(len(chances), count, replace=False, p=chances)
        parents = [self._survivors[index] for index in drawn]
        if count == 1 and (parent := parents[0])._expressed:
            genes, changed = self._genome.mutate_few(self._rng, parent._genes, parent._expressed)
            return genes, parent.values | changed
        child = self._genome.recombine(self._rng, [p._genes for p in parents], self._weights[drawn])
        genes = self._genome.mutate(self._rng, child, self._shared_noise)
        return genes, self._genome.values(genes)


def _fitness(individual: Individual) -> float:
    return -math.inf if individual.fitness is None else individual.fitness
