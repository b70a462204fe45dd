"""What one search allows the stages to choose from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from eca_core.evolution import Variable
from eca_core.pipeline.declarations import Declarations
from eca_core.pipeline.problem import Problem
from eca_core.pipeline.subsets import SubsetGenes
from eca_core.registry import Member
from eca_core.registry.grammar import parse_choice, parse_item


@dataclass(frozen=True, kw_only=True)
class Starter:
    """A pipeline that is tried before any random one, if the portfolio has its learner.

    Plugins are written as in a portfolio, such as ``"pca(n_components=16)"``. `ranking` and `size`
    are as in `Subset`. `target` is a function for skewed amounts. A `baseline` is never discarded.
    """

    learner: str
    pretreatments: str = ""
    branches: str = ""
    ranking: str | None = None
    size: int | None = None
    preprocessor: str = "standardize"
    transform: str = "identity"
    target: str | None = None
    baseline: bool = False

    @property
    def names(self) -> set[str]:
        """Those of its plugins."""
        slots = self.pretreatments, self.branches, self.preprocessor, self.transform, self.learner
        return {parse_item(item)[0] for slot in slots for item in parse_choice(slot)}


@dataclass(frozen=True, kw_only=True)
class Scope:
    """The problem, and what the preset and the user's limits leave open.

    Attributes
    ----------
    depth : int
        The most pretreatments in a chain.
    dimension_ratio, rescales
        As in the preset.
    tuned : mapping of Member to dict
        The hyperparameters that are searched.
    paths : mapping of Member to (str, list)
        The one that is evaluated as a path instead of evolving, with its values.
    weight : callable
        From a stage's name and a plugin, or None for no plugin, how often that is drawn.
    suited : dict
        Where each stage keeps the plugins that it may hold.
    """

    problem: Problem
    declared: Declarations
    subsets: SubsetGenes
    depth: int
    dimension_ratio: bool
    rescales: tuple[str, ...]
    tuned: Mapping[Member, dict[str, Variable]]
    paths: Mapping[Member, tuple[str, list[Any]]]
    weight: Callable[[str, Member | None], float]
    suited: dict[str, dict[str, Member]] = field(default_factory=dict)
