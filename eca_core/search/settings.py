"""The records that say how a search behaves."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from eca_core.evolution import StrategySettings
from eca_core.search.configuration import Portfolio
from eca_core.tables import Table
from eca_core.targets import Target


@dataclass(frozen=True, kw_only=True)
class Switches:
    """Parts of the search that can be turned off, to see what each is worth.

    Parameters
    ----------
    feature_selection : bool, default=True
        If off, every pipeline uses all features.
    hyperparameter_tuning : bool, default=True
        If off, every plugin keeps its defaults. The target dimension is still searched.
    holistic_cv : bool, default=True
        If off, the steps before the classifier are fitted once, on all rows. They then see the
        validation rows and their labels, so the score is worthless; this is for studies only.
    early_discarding : bool, default=True
        If off, every candidate runs on every fold.
    importance_prior : bool, default=True
        If off, the first feature masks are drawn without regard to a forest's importances.

    References
    ----------
    Bürger and Pauli (2016). Understanding the interplay of simultaneous model selection and
    representation optimization for classification tasks. ICPRAM.
    """

    feature_selection: bool = True
    hyperparameter_tuning: bool = True
    holistic_cv: bool = True
    early_discarding: bool = True
    importance_prior: bool = True


@dataclass(frozen=True)
class Starter:
    """A pipeline that is tried before any random one, if its classifier is in the portfolio.

    `params` holds hyperparameters by kind. `ranking` and `size` are as in `Subset`, and
    `dimensions` is the target dimension, the largest by default. A `baseline` is never discarded.
    """

    preprocessor: str | None = None
    transform: str | None = None
    classifier: str | None = None
    params: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    ranking: str | None = None
    size: int | None = None
    dimensions: int | None = None
    baseline: bool = False


@dataclass(frozen=True, kw_only=True)
class Preset:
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
    starters : tuple of Starter
        With any, each plugin that the user names gets a turn too.
    favorites : mapping of str to mapping of str to float, or None
        By kind and name, how much more often a plugin is drawn. If given, dear plugins are drawn
        less often too; if None, all are drawn alike.
    cost_share : float
        A random candidate is passed over if it would take more than this share of the budget.
    thrift : float
        One that costs n times the usual gets its turn with a chance of n to the minus this power.
    subsets : mapping of str to float
        How features are chosen, with weights: "all", "mask" or the name of a ranking.
    any_density : bool
        Masks start at every density and keep it, instead of flipping all bits alike.
    dimension_ratio : bool
        The target dimension evolves as a share of the chosen features, instead of as a number.
    rescales : tuple of str
        The modes of `Rescale` to choose from.
    grid : int or None
        Into how many steps a range is cut, so that candidates can share fitted steps.
    fine_fitness : bool
        See `Target.fitness`.
    discarding, ensembling : str
        The names of the rules that discard a candidate and that weigh the ensemble.
    class_weights : bool
        Hyperparameters called `class_weight` are searched, if the classes differ in size.
    validated_rows : int
        The folds are repeated while they then predict no more rows than this.
    sampled_rows : float or None
        Cross-validation uses at most ``sampled_rows * sqrt(time_budget)`` rows.
    cache_bytes : int
        How much each worker keeps of fitted steps and distances, for other candidates to share.
    """

    group: str
    strategy: StrategySettings = field(default_factory=StrategySettings)
    untuned: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    default_budget: float | None = None
    growth: int | None = None
    starters: tuple[Starter, ...] = ()
    favorites: Mapping[str, Mapping[str, float]] | None = None
    cost_share: float = 0.25
    thrift: float = 0.0
    subsets: Mapping[str, float] = field(default_factory=lambda: {"mask": 1})
    any_density: bool = False
    dimension_ratio: bool = True
    rescales: tuple[str, ...] = ("columns",)
    grid: int | None = None
    fine_fitness: bool = False
    discarding: str = "below_best"
    ensembling: str = "stacking"
    class_weights: bool = False
    validated_rows: int = 0
    sampled_rows: float | None = None
    ensemble_size: int = 1
    cache_bytes: int = 300 * 2**20


@dataclass(frozen=True, kw_only=True)
class Options:
    """The user's settings, checked, with the preset's defaults filled in; see `ECAClassifier`."""

    preset_name: str
    preset: Preset
    switches: Switches
    time_budget: float | None
    candidate_timeout: float | None
    max_evaluations: int | None
    max_features: int | None
    ensemble_size: int
    memory_limit: int | Literal["auto"] | None
    run_dir: Path | None
    client: Any
    workers: int
    seed: int | None
    verbose: bool


@dataclass(frozen=True)
class Request:
    """What the user asks to have learned. `choices` are the portfolio's arguments, by kind."""

    table: Table
    target: Target
    portfolio: Portfolio
    choices: Mapping[Any, Any]
    first_step: Any
    scoring: Any
    cv: Any
