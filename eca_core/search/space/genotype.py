"""The space that the strategy searches, and the way between its points and configurations."""

from functools import lru_cache
from typing import Any

import numpy as np

from eca_core.evolution import Boolean, Integer, Real, Variable
from eca_core.interfaces import Weighted
from eca_core.model.counts import FEWEST_COUNTS
from eca_core.pipeline import Configuration, Problem
from eca_core.pipeline.declarations import Declarations
from eca_core.pipeline.portfolio import Choice
from eca_core.pipeline.scope import Scope, Starter
from eca_core.pipeline.stages import (
    RESCALE,
    SELECT,
    TARGET_FUNCTION,
    PluginStage,
    Stage,
    Values,
    stages_for,
)
from eca_core.pipeline.subsets import SubsetGenes
from eca_core.registry import Member
from eca_core.search.settings import Options
from eca_core.search.space.start import Start

# Class weights are worth searching once the largest class is this many times the smallest.
IMBALANCE = 1.5
# Plugins that take less than this on one fold are drawn alike.
QUICK_SECONDS = 0.004
# What a seed gives depends on the order of the genes. Other stages follow in the pipeline's order.
DRAWN_FIRST, MUTATED_FIRST = (SELECT, RESCALE), (SELECT, TARGET_FUNCTION)


class Genotype:
    """The genes of all stages. Every point of `space` stands for a valid pipeline."""

    def __init__(self, declared: Declarations, options: Options, start: Start) -> None:
        self._problem = problem = declared.problem
        self._declared, self._options, self._start = declared, options, start
        self._preset, self._stages = options.preset, stages_for(problem.portfolio.learner)
        self._plugin_stages = [stage for stage in self._stages if isinstance(stage, PluginStage)]
        self._scope = scope = self._scope_of(problem)
        self._learners_along = lru_cache(self._along_path)
        self.space: dict[str, Variable] = {}
        for stage in dict.fromkeys([*DRAWN_FIRST, *self._stages]):
            self.space |= stage.genes(scope)
        for stage in self._plugin_stages:
            self.space |= stage.slot_genes(scope)
        defaults = {}
        for stage in self._plugin_stages:
            for gene, member, name in stage.hyperparameters(scope):
                self.space[gene] = scope.tuned[member][name]
                defaults[gene] = self._default(member, name)
        self._defaults = self._inside(defaults)
        self._variable = {name for name, gene in self.space.items() if gene.at(0) is not gene.at(1)}

    def fresh(self, rng: np.random.Generator, tuned: Values | None = None) -> dict[str, Any]:
        """The genes of a random individual that the strategy cannot draw itself.

        Half of the individuals have the plugins' defaults, or the `tuned` genes in their place.
        """
        is_usual = self._start.defaults and rng.random() < 0.5
        usual = {**self._defaults, **(tuned or {})} if is_usual else {}
        return usual | self._scope.subsets.fresh(rng)

    def expressed(self, values: Values) -> list[str]:
        """The genes that decide the configuration at this point."""
        own = {stage: stage.expressed(values, self._scope) for stage in self._stages}
        names = [name for stage in MUTATED_FIRST for name in own.pop(stage)]
        names += self._expressed_by_plugins(values)
        names += [name for others in own.values() for name in others]
        return [name for name in names if name in self._variable]

    def own_genes(self, slot: str, member: Member) -> dict[str, str]:
        """The genes that set a plugin in this slot, by its own names for them."""
        stage = next(stage for stage in self._plugin_stages if slot in stage.slots)
        genes = stage.own_genes(slot, member, self._scope)
        return {name: gene for name, gene in genes.items() if gene in self._variable}

    def genes_of(self, name: str) -> dict[str, Variable]:
        """All genes of the plugin stage with this name."""
        stage = next(stage for stage in self._plugin_stages if stage.name == name)
        own = (gene for gene, _, _ in stage.hyperparameters(self._scope))
        return {gene: self.space[gene] for gene in (*stage.genes(self._scope), name, *own)}

    def decode(self, values: Values, exact: bool = False) -> Configuration:
        """The configuration at a point, with hyperparameters on the grid unless `exact`."""
        values, settings = dict(values), dict[Stage, Any]()
        if not exact and (grid := self._preset.grid):
            for name in self._expressed_by_plugins(values):
                if isinstance(gene := self.space[name], Real):
                    values[name] = gene.at(round(gene.position(values[name]) * grid) / grid)
        for stage in self._stages:
            settings[stage] = stage.decode(values, settings, self._scope)
        return Configuration.of(settings)

    def path(
        self, configuration: Configuration, only_last: bool = False
    ) -> tuple[Configuration, ...]:
        """The configurations that are evaluated together with this one, for about its cost."""
        learners = self._learners_along(configuration.learner)
        return tuple(map(configuration.with_learner, learners[-1 if only_last else 0 :]))

    def encode(self, configuration: Configuration) -> dict[str, Any]:
        """Genes that stand for a configuration, as far as it lies in the space."""
        values: dict[str, Any] = {}
        for stage in self._stages:
            values |= stage.encode(configuration.settings, self._scope)
        return self._defaults | self._inside(values)

    def start_from(self, starter: Starter) -> dict[str, Any] | None:
        """Genes for a starter, or None if a stage cannot follow it here."""
        values: dict[str, Any] = {}
        for stage in self._stages:
            if (own := stage.start(starter, self._scope)) is None:
                return None
            values |= own
        return self._defaults | self._inside(values)

    def _along_path(self, learner: Choice) -> list[Choice]:
        if (path := self._scope.paths.get(self._problem.portfolio[learner])) is None:
            return [learner]
        name, values = path
        codes = (dict(learner.codes) | {name: value} for value in values)
        return [Choice(learner.kind, learner.name, tuple(own.items())) for own in codes]

    def _expressed_by_plugins(self, values: Values) -> list[str]:
        stages, scope = self._plugin_stages, self._scope
        return [name for stage in stages for name in stage.expressed_by_plugins(values, scope)]

    def _inside(self, values: Values) -> dict[str, Any]:
        """The values that are genes, with numbers moved into range and other misfits left out."""
        kept = {}
        for name, value in values.items():
            variable = self.space.get(name)
            if variable is None or (isinstance(variable, Boolean) and value not in variable):
                continue
            if value in variable:
                kept[name] = value
            elif isinstance(variable, Real | Integer) and isinstance(value, int | float):
                kept[name] = variable.at(variable.position(value))
        return kept

    def _scope_of(self, problem: Problem) -> Scope:
        options, preset = self._options, self._preset
        # A pretreatment reads the whole block, which a limit on the features would not allow.
        is_free = not (options.max_features or options.panel_sizes) and problem.first_step is None
        # It also passes over a count that every pipeline keeps, which would keep its depth.
        is_free = is_free and not problem.forces_a_count
        selects = options.switches.feature_selection
        if (contender := problem.portfolio.contender) and contender.kind == "preprocessor":
            # Its rivals may need the whole block, so each has one place, and all the columns.
            selects &= not is_free or problem.structure.kind == "table"
            is_free = False
        tuned = {member: self._tuned_space(member) for member in problem.portfolio}
        return Scope(
            problem=problem,
            declared=self._declared,
            subsets=SubsetGenes(
                self._declared.features,
                preset if selects else None,
                options.max_features,
                options.panel_sizes,
                _fewest_features(problem, options),
            ),
            depth=preset.pretreatments.get(problem.structure.kind, 0) if is_free else 0,
            dimension_ratio=preset.dimension_ratio,
            rescales=preset.rescales,
            tuned=tuned,
            paths={m: path for m in tuned if (path := self._path_of(m, tuned[m]))},
            weight=self._weight,
        )

    def _weight(self, stage: str, member: Member | None) -> float:
        """How often a plugin is drawn: by its prior, and less often if it is slow."""
        prior = self._start.prior(stage, member.name if member else "")
        if member is None or not self._preset.cost_aversion:
            return prior
        seconds = max(self._declared.typical_seconds(member), QUICK_SECONDS)
        return prior * (QUICK_SECONDS / seconds) ** 0.5

    def _default(self, member: Member, name: str) -> Any:
        if name == "class_weight" and self._problem.target.scoring == "balanced_accuracy":
            return "balanced"
        own = member.prototype.get_params() | self._start.defaults.get(member.name, {})
        return own.get(name, own.get(f"estimator__{name}"))

    def _path_of(self, member: Member, tuned: Values) -> tuple[str, list[Any]] | None:
        """The hyperparameter that is evaluated as a path instead of evolving, and its values."""
        name, last = getattr(member.prototype, "path", None) or "", self._preset.path_length - 1
        variable = tuned.get(name)
        if not last or self._problem.target.needs_model or not isinstance(variable, Real | Integer):
            return None
        if self._problem.target.weights is not None and not isinstance(member.prototype, Weighted):
            return None
        if member.contends:
            return None  # A path would give it many candidates for each one of its rivals'.
        return name, list(dict.fromkeys(variable.at(step / last) for step in range(last + 1)))

    def _tuned_space(self, member: Member) -> dict[str, Variable]:
        if not self._options.switches.hyperparameter_tuning:
            return {k: v for k, v in member.space.items() if k == "n_components"}
        untuned = self._preset.untuned.get(member.name, ())
        sizes = np.bincount(self._problem.target.strata)
        if not self._preset.class_weights or sizes.max() < IMBALANCE * sizes.min():
            untuned += ("class_weight",)
        declared = type(member.prototype).space
        return {
            name: variable
            for name, variable in member.space.items()
            if name not in untuned or variable is not declared.get(name)
        }


def _fewest_features(problem: Problem, options: Options) -> int:
    """How many features a ranking must choose, beside those that every pipeline keeps."""
    if problem.uncounted is None or problem.forces_a_count:
        return 1
    if options.max_features == 1:
        raise ValueError(
            "The columns are counts, and one count alone cannot be told from the depth of "
            "sequencing. Allow one more feature or, if the counts have no depth, set "
            "structure='table'."
        )
    return FEWEST_COUNTS
