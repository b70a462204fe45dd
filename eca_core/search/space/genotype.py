"""The space that the strategy searches, and the way between its points and configurations."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from eca_core.evolution import Boolean, Categorical, Integer, Real, Variable
from eca_core.registry import Member
from eca_core.search.budget.costs import Costs
from eca_core.search.configuration import Choice, Configuration, Slot, Subset, to_code
from eca_core.search.evaluation.problem import Problem
from eca_core.search.settings import Options, Starter
from eca_core.search.space.prior import Features
from eca_core.search.space.subsets import SubsetGenes

# The target dimension is at most this if it is a share of the features, and this if a number.
RATIO_DIMENSIONS, MOST_DIMENSIONS = 50, 200
# Class weights are worth searching once the largest class is this many times the smallest.
IMBALANCE = 1.5
# Plugins quicker than this on one fold are drawn alike.
QUICK_SECONDS = 0.004

Values = dict[str, Any]


class Genotype:
    """One gene for each choice, and for every hyperparameter of every member.

    Only the hyperparameters of the chosen members are read, and every point of `space` stands for
    a valid pipeline.
    """

    def __init__(
        self, problem: Problem, features: Features, costs: Costs, options: Options
    ) -> None:
        self._problem, self._costs, self._options = problem, costs, options
        self._preset, self._portfolio = options.preset, problem.portfolio
        self._subsets = SubsetGenes(features, options)
        most = self._subsets.most
        self.space: dict[str, Variable] = self._subsets.space | {
            "rescale": Categorical(self._preset.rescales),
            "dimensions": Real(0, min(1, RATIO_DIMENSIONS / most))
            if self._preset.dimension_ratio
            else Integer(1, min(MOST_DIMENSIONS, max(costs.shape(most)[1:])), log=True),
        }
        # By slot, the plugins that it may hold.
        self._slots = {
            slot: self._portfolio.members[slot.kind] for slot in self._portfolio.slots if slot.kind
        }
        for slot, members in self._slots.items():
            self.space[slot.name] = Categorical(members, map(self._weight, members.values()))
        self._tuned = {member: self._tuned_space(member) for member in self._portfolio}
        self._defaults: Values = {}
        for slot, members in self._slots.items():
            for member in members.values():
                defaults = member.prototype.get_params()
                for name, variable in self._tuned[member].items():
                    self.space[_gene(slot.name, member.name, name)] = variable
                    default = defaults.get(name, defaults.get(f"estimator__{name}"))
                    if name == "class_weight" and problem.target.scoring == "balanced_accuracy":
                        default = "balanced"
                    self._defaults[_gene(slot.name, member.name, name)] = default

    def fresh(self, rng: np.random.Generator) -> Values:
        """The genes of a random individual that the strategy cannot draw itself."""
        return self._subsets.fresh(rng)

    def decode(self, values: Mapping[str, Any], exact: bool = False) -> Configuration:
        """The configuration at a point, on the preset's grid unless `exact`."""
        subset = self._subsets.decode(values)
        grid = None if exact else self._preset.grid
        choices = {slot.name: self._choice(slot, values, grid) for slot in self._slots}
        transform = choices["transform"]
        member = self._portfolio[transform]
        if member.takes("n_components") and "n_components" not in member.space:
            ratio = self._preset.dimension_ratio
            wanted = round(values["dimensions"] * (subset.size if ratio else 1))
            dimensions = max(1, min(wanted, self._costs.max_components(transform, subset.size)))
            codes = (("n_components", dimensions), *transform.codes)
            choices["transform"] = transform._replace(codes=codes)
        rescale = values["rescale"] if member.prototype.rescale else None
        return self._portfolio.arrange(choices | {"features": subset, "rescale": rescale})

    def encode(self, configuration: Configuration) -> Values:
        """Genes that stand for a configuration, as far as it lies in the space."""
        values = self._defaults | self._subsets.encode(configuration.subset)
        for slot, choice in configuration.choices():
            params = self._portfolio.params(choice)
            values |= {_gene(slot, choice.name, name): value for name, value in params.items()}
            values[slot] = choice.name
            if slot == "transform" and "n_components" in params:
                per = configuration.subset.size if self._preset.dimension_ratio else 1
                values["dimensions"] = params["n_components"] / per
        return self._inside(values | {"rescale": configuration.get("rescale")})

    def start_from(self, starter: Starter) -> Values:
        """Genes for a starter. The likeliest plugin stands in for one that the portfolio lacks."""
        size = starter.size or self._subsets.features
        values = self._defaults | self._subsets.encode(Subset(size, ranking=starter.ranking))
        values["rescale"] = self._preset.rescales[0]
        values["dimensions"] = starter.dimensions or MOST_DIMENSIONS
        for (slot, _), members in self._slots.items():
            name = getattr(starter, slot)
            if name not in members:
                name = max(members.values(), key=self._weight).name
            values[slot] = name
            for parameter, value in starter.params.get(slot, {}).items():
                values[_gene(slot, name, parameter)] = value
        return self._inside(values)

    def _choice(self, slot: Slot, values: Mapping[str, Any], grid: int | None) -> Choice:
        member, codes = self._slots[slot][values[slot.name]], []
        for name, variable in self._tuned[member].items():
            value = values[_gene(slot.name, member.name, name)]
            if grid and isinstance(variable, Real):
                value = variable.at(round(variable.position(value) * grid) / grid)
            codes.append((name, to_code(variable, value)))
        return Choice(member.kind, member.name, tuple(codes))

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

    def _weight(self, member: Member) -> float:
        if self._preset.favorites is None:
            return 1.0
        seconds = self._costs.typical_seconds(member)
        thrift = (QUICK_SECONDS / max(seconds, QUICK_SECONDS)) ** 0.5
        return thrift * self._preset.favorites[member.kind].get(member.name, 1)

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


def _gene(slot: str, member: str, name: str) -> str:
    return f"{slot} {member} {name}"
