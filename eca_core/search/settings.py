"""The records that say how a search behaves."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from eca_core.evolution import StrategySettings
from eca_core.model.switches import Switches
from eca_core.pipeline import Configuration, Portfolio
from eca_core.pipeline.subsets import SubsetRules
from eca_core.tables import Table, TypedTable
from eca_core.targets import Target


@dataclass(frozen=True, kw_only=True)
class Preset(SubsetRules):
    """Everything in which two presets differ. The defaults are the paper's search.

    Attributes
    ----------
    group : str
        The portfolios, unless the user chooses.
    untuned : mapping of str to tuple of str
        By plugin name, the hyperparameters that keep their defaults unless the user gives a range.
    default_budget : float or None
        The seconds to take if the user sets no limit.
    growth : int or None
        If set, a generation holds one in this many of the candidates so far, so that it fits a
        budget of any size; `strategy.offspring` is then the least.
    patience : int or None
        A timed search stops after at least so many evolved candidates without a clear gain.
    focused : bool
        Whether parents are drawn by their lag behind the best, in units of the folds' noise.
    sparse_mutation : bool
        Whether an offspring differs from its parent in a few expressed genes, instead of in all.
    synchronous : bool
        Whether a repeatable search finishes each generation before it breeds the next.
    learned_start : bool
        Whether the search begins with the baselines and the learned pipelines, and draws plugins
        by the learned priors. Each plugin that the user names is then tried early, too.
    pretreatments : mapping of str to int
        By structure, the most pretreatments in a chain.
    path_length : int
        At how many values a learner's path is evaluated. With 1, its hyperparameter evolves.
    cost_share : float
        A random candidate is skipped if it would take more than this share of the budget.
    cost_aversion : float
        One that takes n times the median time is admitted with the chance ``n ** -cost_aversion``.
    dimension_ratio : bool
        The target dimension evolves as a share of the chosen features, instead of as a number.
    rescales : tuple of str
        The modes of `Rescale` to choose from.
    grid : int or None
        Into how many steps a range is cut, so that candidates can share fitted steps.
    fine_fitness : bool
        See `Target.fitness`.
    discarding : str
        The name of the rule that discards a candidate.
    class_weights : bool
        Hyperparameters called `class_weight` are searched, if the classes differ in size.
    sampled_rows : float or None
        Cross-validation uses at most ``sampled_rows * sqrt(time_budget)`` rows.
    """

    group: str
    strategy: StrategySettings = field(default_factory=StrategySettings)
    untuned: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    default_budget: float | None = None
    growth: int | None = None
    patience: int | None = None
    focused: bool = False
    sparse_mutation: bool = False
    synchronous: bool = True
    learned_start: bool = False
    pretreatments: Mapping[str, int] = field(default_factory=dict)
    path_length: int = 1
    cost_share: float = 0.25
    cost_aversion: float = 0.0
    dimension_ratio: bool = True
    rescales: tuple[str, ...] = ("columns",)
    grid: int | None = None
    fine_fitness: bool = False
    discarding: str = "below_best"
    class_weights: bool = False
    sampled_rows: float | None = None
    ensemble_size: int = 1


@dataclass(frozen=True, kw_only=True)
class Options:
    """The user's settings, checked, with the preset's defaults filled in; see `ECAClassifier`.

    `max_features` is what is left of the user's limit beside the columns of `always_use`. Unless
    `calibrated`, the winner's own probabilities are the model's. With `panel_sizes`, which ascend,
    the search ends in one model for each of those limits on the features.
    """

    preset_name: str
    preset: Preset
    switches: Switches
    structure: str
    time_budget: float | None
    candidate_timeout: float | None
    max_evaluations: int | None
    max_features: int | None
    always_use: tuple[str, ...]
    keep_rows: bool
    ensemble_size: int
    calibrated: bool
    memory_limit: int | Literal["auto"] | None
    run_dir: Path | None
    client: Any
    workers: int
    seed: int | None
    verbose: bool
    panel_sizes: tuple[int, ...] = ()

    def panel_size(self, configuration: Configuration) -> int:
        """The smallest of `panel_sizes` that holds the configuration's features; 0 without any."""
        fitting = (size for size in self.panel_sizes if size >= configuration.subset.size)
        return next(fitting, max(self.panel_sizes, default=0))


@dataclass(frozen=True)
class SearchRequest:
    """What the user asks to have learned. `choices` are the portfolio's arguments, by kind."""

    typed: TypedTable
    target: Target
    portfolio: Portfolio
    choices: Mapping[Any, Any]
    first_step: Any
    scoring: Any
    cv: Any

    @property
    def table(self) -> Table:
        return self.typed.table
