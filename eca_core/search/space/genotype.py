"""The space that the strategy searches, and the way between its points and configurations."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from eca_core.evolution import Boolean, Categorical, Integer, Real, Variable
from eca_core.model.counts import FEWEST_COUNTS
from eca_core.model.skew import FUNCTIONS, skewness
from eca_core.pipeline.configuration import Choice, Configuration, Subset, is_pretreatment, to_code
from eca_core.pipeline.problem import Problem
from eca_core.pipeline.slots import PRETREATMENTS, candidates_by_slot, needs_whole_block
from eca_core.registry import Member
from eca_core.registry.grammar import parse_choice, parse_item
from eca_core.search.budget.costs import Costs
from eca_core.search.settings import Options, Starter
from eca_core.search.space.prior import Features
from eca_core.search.space.start import Start
from eca_core.search.space.subsets import SubsetGenes

# The target dimension is at most this if it is a share of the features, and this if a number.
RATIO_DIMENSIONS, MOST_DIMENSIONS = 50, 200
# Class weights are worth searching once the largest class is this many times the smallest.
IMBALANCE = 1.5
# A transformed target is worth searching from this skewness on.
SKEWED = 0.75
# Plugins that take less than this on one fold are drawn alike.
QUICK_SECONDS = 0.004
EMPTY = ""

Values = dict[str, Any]


class Genotype:
    """One gene for each slot, and for every hyperparameter of every plugin in every slot.

    Only the hyperparameters of the chosen plugins are expressed, and every point of `space` stands
    for a valid pipeline.
    """

    def __init__(
        self, problem: Problem, features: Features, costs: Costs, options: Options, start: Start
    ) -> None:
        self._problem, self._costs, self._options, self._start = problem, costs, options, start
        self._preset, self._portfolio = options.preset, problem.portfolio
        self._subsets = SubsetGenes(features, options, _fewest_features(problem, options))
        # A pretreatment reads the whole block, which a limit on the features would not allow.
        is_free = not (options.max_features or options.panel_sizes) and problem.first_step is None
        # It also passes over a count that every pipeline keeps, which would keep its depth.
        is_free = is_free and not problem.forces_a_count
        depth = self._preset.pretreatments.get(problem.structure.kind, 0) if is_free else 0
        self._slots = candidates_by_slot(self._portfolio, problem.structure.kind, depth)
        self._tuned = {member: self._tuned_space(member) for member in self._portfolio}
        self._paths = {m: path for m in self._portfolio if (path := self._path_of(m))}
        self.space: dict[str, Variable] = self._subsets.space | self._core_genes()
        for slot, members in self._slots.items():
            weights = {name: self._weight(slot, member) for name, member in members.items()}
            weights |= {EMPTY: start.prior(slot, EMPTY)} if is_pretreatment(slot) else {}
            self.space[slot] = Categorical(weights, weights.values())
        self._defaults: Values = {}
        for slot, members in self._slots.items():
            for member in members.values():
                for name, variable in self._tuned[member].items():
                    self.space[_gene(slot, member.name, name)] = variable
                    self._defaults[_gene(slot, member.name, name)] = self._default(member, name)
        self._defaults = self._inside(self._defaults)
        self._variable = {name for name, gene in self.space.items() if gene.at(0) is not gene.at(1)}

    def fresh(self, rng: np.random.Generator) -> Values:
        """The genes of a random individual that the strategy cannot draw itself."""
        usual = self._defaults if self._start.defaults and rng.random() < 0.5 else {}
        return usual | self._subsets.fresh(rng)

    def expressed(self, values: Mapping[str, Any]) -> list[str]:
        """The genes that decide the configuration at this point."""
        names = ["subset", {"all": "", "mask": "mask"}.get(values["subset"], "size"), "target"]
        for slot, members in self._slots.items():
            names.append(slot)
            if member := members.get(values[slot]):
                tuned = self._tuned[member].keys() - set(self._paths.get(member, ())[:1])
                names += sorted(_gene(slot, member.name, name) for name in tuned)
        transform = self._slots["transform"][values["transform"]]
        names += ["dimensions"] * transform.takes("n_components")
        names += ["rescale"] * transform.prototype.rescale
        return [name for name in names if name in self._variable]

    def decode(self, values: Mapping[str, Any], exact: bool = False) -> Configuration:
        """The configuration at a point, on the preset's grid unless `exact`."""
        grid = None if exact else self._preset.grid
        chain = self._chain(values, grid)
        settings = {s: self._choice(s, values, grid) for s in self._slots if not is_pretreatment(s)}
        whole = needs_whole_block(self._portfolio[settings["preprocessor"]])
        subset = self._subsets.decode(values, pretreated=bool(chain), whole=whole)
        transform = settings["transform"]
        member = self._portfolio[transform]
        if member.takes("n_components") and "n_components" not in member.space:
            wanted = round(
                values["dimensions"] * (subset.size if self._preset.dimension_ratio else 1)
            )
            most = self._costs.max_components(transform, self._costs.width(chain, subset))
            codes = (("n_components", max(1, min(wanted, most))), *transform.codes)
            settings["transform"] = transform._replace(codes=codes)
        core = {
            "screen": None if whole else self._subsets.screen,
            "features": subset,
            "rescale": values["rescale"] if member.prototype.rescale else None,
            "target": values.get("target"),
        }
        return self._portfolio.arrange(
            dict(zip(PRETREATMENTS, chain, strict=False)) | settings | core
        )

    def path(
        self, configuration: Configuration, only_last: bool = False
    ) -> tuple[Configuration, ...]:
        """The configurations that are evaluated together with this one, for about its cost."""
        *steps, (slot, learner) = configuration.steps
        if (member := self._portfolio[learner]) not in self._paths:
            return (configuration,)
        name, values = self._paths[member]
        codes = (dict(learner.codes) | {name: value} for value in values[-1 if only_last else 0 :])
        choices = (Choice(learner.kind, learner.name, tuple(own.items())) for own in codes)
        return tuple(Configuration((*steps, (slot, choice))) for choice in choices)

    def encode(self, configuration: Configuration) -> Values:
        """Genes that stand for a configuration, as far as it lies in the space."""
        values = self._subsets.encode(configuration.subset) | dict.fromkeys(PRETREATMENTS, EMPTY)
        for slot, choice in configuration.choices():
            params = self._portfolio.params(choice)
            values |= {_gene(slot, choice.name, name): value for name, value in params.items()}
            values[slot] = choice.name
            if slot == "transform" and "n_components" in params:
                per = configuration.subset.size if self._preset.dimension_ratio else 1
                values["dimensions"] = params["n_components"] / per
        core = {slot: configuration.get(slot) for slot in ("rescale", "target")}
        return self._defaults | self._inside(values | core)

    def start_from(self, starter: Starter) -> Values | None:
        """Genes for a starter, or None if it needs a pretreatment that cannot be used here.

        The likeliest plugin stands in for any other that the portfolio lacks.
        """
        subset = Subset(starter.size or self._subsets.features, ranking=starter.ranking)
        values = self._subsets.encode(subset) | dict.fromkeys(PRETREATMENTS, EMPTY)
        values |= {"rescale": self._preset.rescales[0], "target": None}
        values |= self._inside({"target": starter.target})
        items = dict(zip(PRETREATMENTS, parse_choice(starter.pretreatments), strict=False))
        items |= {"preprocessor": starter.preprocessor, "transform": starter.transform}
        for slot, item in (items | {self._problem.target.learner: starter.learner}).items():
            (name, params), members = parse_item(item), self._slots.get(slot, {})
            if name not in members and is_pretreatment(slot):
                return None
            if name not in members:
                name = max(members, key=lambda other: self._weight(slot, members[other]))
            values[slot] = name
            if slot == "transform" and members[name].takes("n_components"):
                values["dimensions"] = params.get("n_components", MOST_DIMENSIONS)
            defaults = members[name].prototype.get_params()
            params = {k: v for k, v in defaults.items() if k != "class_weight"} | params
            values |= {_gene(slot, name, key): value for key, value in params.items()}
        return self._defaults | self._inside(values)

    def _chain(self, values: Mapping[str, Any], grid: int | None) -> list[Choice]:
        """The pretreatments: none twice, and none after one that has changed the structure."""
        chain: dict[str, Choice] = {}
        for slot in PRETREATMENTS:
            if (name := values.get(slot)) and name not in (*chain, values["preprocessor"]):
                chain[name] = self._choice(slot, values, grid)
                if self._slots[slot][name].prototype.output_structure:
                    break
        return list(chain.values())

    def _choice(self, slot: str, values: Mapping[str, Any], grid: int | None) -> Choice:
        member, codes = self._slots[slot][values[slot]], []
        for name, variable in self._tuned[member].items():
            value = values[_gene(slot, member.name, name)]
            if grid and isinstance(variable, Real):
                value = variable.at(round(variable.position(value) * grid) / grid)
            codes.append((name, to_code(variable, value)))
        return Choice(member.kind, member.name, tuple(codes))

    def _core_genes(self) -> dict[str, Variable]:
        most, target = self._subsets.most, self._problem.target
        genes: dict[str, Variable] = {
            "rescale": Categorical(self._preset.rescales),
            "dimensions": Real(0, min(1, RATIO_DIMENSIONS / most))
            if self._preset.dimension_ratio
            else Integer(1, min(MOST_DIMENSIONS, max(self._costs.shape(most)[1:])), log=True),
        }
        if target.task == "regression" and abs(skewness(target.y)) > SKEWED:
            genes["target"] = Categorical([None, *FUNCTIONS])
        return genes

    def _inside(self, values: Values) -> Values:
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

    def _weight(self, slot: str, member: Member) -> float:
        """How often a plugin is drawn: by its prior, and less often if it is slow."""
        prior = self._start.prior(slot, member.name)
        if not self._preset.cost_aversion:
            return prior
        return (
            prior * (QUICK_SECONDS / max(self._costs.typical_seconds(member), QUICK_SECONDS)) ** 0.5
        )

    def _default(self, member: Member, name: str) -> Any:
        if name == "class_weight" and self._problem.target.scoring == "balanced_accuracy":
            return "balanced"
        own = member.prototype.get_params() | self._start.defaults.get(member.name, {})
        return own.get(name, own.get(f"estimator__{name}"))

    def _path_of(self, member: Member) -> tuple[str, list[Any]] | None:
        """The hyperparameter that is evaluated as a path instead of evolving, and its values."""
        name, last = getattr(member.prototype, "path", None) or "", self._preset.path_length - 1
        variable = self._tuned[member].get(name)
        if not last or self._problem.target.needs_model or not isinstance(variable, Real | Integer):
            return None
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


def _gene(slot: str, member: str, name: str) -> str:
    return f"{slot} {member} {name}"
