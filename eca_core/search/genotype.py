"""The space that the strategy searches, and the way between its points and configurations."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from eca_core.evolution import Boolean, Categorical, Integer, Real, Variable
from eca_core.registry import Kind, Member
from eca_core.search.configuration import KINDS, Choice, Configuration, Subset, to_code
from eca_core.search.costs import Costs
from eca_core.search.problem import Problem
from eca_core.search.settings import Options, Starter
from eca_core.search.subsets import SubsetGenes
from eca_core.search.survey import Survey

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

    def __init__(self, problem: Problem, survey: Survey, costs: Costs, options: Options) -> None:
        self._problem, self._costs, self._options = problem, costs, options
        self._preset, self._portfolio = options.preset, problem.portfolio
        self._subsets = SubsetGenes(survey, options)
        most = self._subsets.most
        self.space: dict[str, Variable] = self._subsets.space | {
            "rescale": Categorical(self._preset.rescales),
            "dimensions": Real(0, min(1, RATIO_DIMENSIONS / most))
            if self._preset.dimension_ratio
            else Integer(1, min(MOST_DIMENSIONS, max(costs.shape(most)[1:])), log=True),
        }
        for kind, members in self._portfolio.members.items():
            self.space[kind] = Categorical(members, map(self._weight, members.values()))
        self._tuned = {(m.kind, m.name): self._tuned_space(m) for m in self._portfolio}
        self._defaults: Values = {}
        for member in self._portfolio:
            defaults = member.prototype.get_params()
            for name, variable in self._tuned[member.kind, member.name].items():
                self.space[_gene(member.kind, member.name, name)] = variable
                default = defaults.get(name, defaults.get(f"estimator__{name}"))
                if name == "class_weight" and problem.objective.balanced:
                    default = "balanced"
                self._defaults[_gene(member.kind, member.name, name)] = default

    def fresh(self, rng: np.random.Generator) -> Values:
        """The genes of a random individual that the strategy cannot draw itself."""
        return self._subsets.fresh(rng)

    def decode(self, values: Mapping[str, Any], exact: bool = False) -> Configuration:
        """The configuration at a point, on the preset's grid unless `exact`."""
        subset = self._subsets.decode(values)
        preprocessor, transform, classifier = (
            self._choice(kind, values, None if exact else self._preset.grid) for kind in KINDS
        )
        member = self._portfolio.members["transform"][transform.name]
        if member.takes("n_components") and "n_components" not in member.space:
            ratio = self._preset.dimension_ratio
            wanted = round(values["dimensions"] * (subset.size if ratio else 1))
            dimensions = max(1, min(wanted, self._costs.max_components(transform, subset.size)))
            transform = Choice(transform.name, (("n_components", dimensions), *transform.codes))
        rescale = values["rescale"] if member.prototype.rescale else None
        return Configuration(subset, preprocessor, transform, classifier, rescale)

    def encode(self, configuration: Configuration) -> Values:
        """Genes that stand for a configuration, as far as it lies in the space."""
        values = self._defaults | self._subsets.encode(configuration.subset)
        for kind, choice in configuration.choices():
            params = self._portfolio.params(kind, choice)
            values |= {_gene(kind, choice.name, name): value for name, value in params.items()}
            values[kind] = choice.name
            if kind == "transform" and "n_components" in params:
                per = configuration.subset.size if self._preset.dimension_ratio else 1
                values["dimensions"] = params["n_components"] / per
        return self._inside(values | {"rescale": configuration.rescale})

    def start_from(self, starter: Starter) -> Values:
        """Genes for a starter. The favourite stands in for a plugin that the portfolio lacks."""
        size = starter.size or self._subsets.features
        values = self._defaults | self._subsets.encode(Subset(size, ranking=starter.ranking))
        values["rescale"] = self._preset.rescales[0]
        values["dimensions"] = starter.dimensions or MOST_DIMENSIONS
        for kind, members in self._portfolio.members.items():
            name = getattr(starter, kind)
            if name not in members:
                name = max(members.values(), key=self._weight).name
            values[kind] = name
            for parameter, value in starter.params.get(kind, {}).items():
                values[_gene(kind, name, parameter)] = value
        return self._inside(values)

    def _choice(self, kind: Kind, values: Mapping[str, Any], grid: int | None) -> Choice:
        member, codes = values[kind], []
        for name, variable in self._tuned[kind, member].items():
            value = values[_gene(kind, member, name)]
            if grid and isinstance(variable, Real):
                value = variable.at(round(variable.position(value) * grid) / grid)
            codes.append((name, to_code(variable, value)))
        return Choice(member, tuple(codes))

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
        sizes = np.bincount(self._problem.codes)
        if not self._preset.class_weights or sizes.max() < IMBALANCE * sizes.min():
            untuned += ("class_weight",)
        declared = type(member.prototype).space
        return {
            name: variable
            for name, variable in member.space.items()
            if name not in untuned or variable is not declared.get(name)
        }


def _gene(kind: str, member: str, name: str) -> str:
    return f"{kind} {member} {name}"
