"""Checks the estimator's arguments, and turns them into what a search takes."""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from eca_core.arguments import check_count
from eca_core.evolution import StrategySettings
from eca_core.model.structure import check_structure
from eca_core.pipeline import Portfolio
from eca_core.registry import Kind, resolve_portfolio
from eca_core.search import Switches
from eca_core.search.presets import PRESETS
from eca_core.search.settings import Options, Preset
from eca_core.targets import Target

Arguments = Mapping[str, Any]

# No worker fits in less, so a smaller limit was meant in another unit.
LEAST_MEMORY = 2**20


def options_from(arguments: Arguments) -> Options:
    """The settings of the search, with the preset's defaults filled in."""
    preset = _preset(arguments)
    budget, evaluations = time_budget_of(arguments), _count(arguments, "max_evaluations")
    if budget is None and evaluations is None and preset.strategy.patience is None:
        raise ValueError(
            "This search would never stop. Give time_budget or max_evaluations, or a strategy "
            "with patience."
        )
    run_dir, always_use = arguments["run_dir"], _always_use(arguments)
    members = _count(arguments, "ensemble_size") or preset.ensemble_size
    return Options(
        preset_name=arguments["preset"],
        preset=preset,
        switches=_record(arguments, "switches", Switches) or Switches(),
        structure=_structure(arguments),
        time_budget=budget,
        candidate_timeout=_seconds(arguments, "candidate_timeout"),
        max_evaluations=evaluations,
        max_features=_free_features(_count(arguments, "max_features"), always_use),
        always_use=always_use,
        keep_rows=bool(arguments["keep_rows"]),
        ensemble_size=members,
        calibrated=members > 1 or any(map(arguments.get, ("sensitivity", "specificity"))),
        memory_limit=_memory_limit(arguments["memory_limit"]),
        run_dir=None if run_dir is None else Path(run_dir).expanduser(),
        client=_client(arguments["client"]),
        workers=workers_for(arguments["n_jobs"]),
        seed=_seed(arguments["random_state"]),
        verbose=bool(arguments["verbose"]),
    )


def time_budget_of(arguments: Arguments) -> float | None:
    """The seconds that were given or, if there is no limit at all, the preset's."""
    if (budget := _seconds(arguments, "time_budget")) or arguments["max_evaluations"] is not None:
        return budget
    return _preset(arguments).default_budget


def portfolio_from(choices: Mapping[Kind, Any], target: Target, preset: Preset) -> Portfolio:
    members = (
        resolve_portfolio(kind, choice, preset.group, task=target.task)
        for kind, choice in choices.items()
    )
    return Portfolio(target.learner, chain.from_iterable(members))


def check_first_step(step: Any) -> Any:
    methods = ("get_params", "fit", "transform")
    is_transformer = not isinstance(step, type) and all(hasattr(step, name) for name in methods)
    if step is not None and not is_transformer:
        raise TypeError(
            f"first_step must be an instance of a scikit-learn transformer, not {step!r}. "
            "Wrap a function in FunctionTransformer."
        )
    return step


def workers_for(n_jobs: Any) -> int:
    """The number of workers, counted as joblib does."""
    if n_jobs is None:
        return 1
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be a number of workers, or -1 for all, not {n_jobs!r}.")
    jobs = int(n_jobs)
    return jobs if jobs > 0 else max(1, joblib.cpu_count() + 1 + jobs)


def _preset(arguments: Arguments) -> Preset:
    name = arguments["preset"]
    if not isinstance(name, str) or name not in PRESETS:
        raise ValueError(f"preset must be {' or '.join(map(repr, PRESETS))}, not {name!r}.")
    if strategy := _record(arguments, "strategy", StrategySettings):
        return replace(PRESETS[name], strategy=strategy, growth=None, patience=None)
    return PRESETS[name]


def _structure(arguments: Arguments) -> str:
    check_structure(structure := arguments["structure"])
    if arguments["first_step"] is not None and structure not in ("auto", "table"):
        raise ValueError(
            f"structure={structure!r} cannot be combined with first_step, whose output counts as a "
            "plain table. Drop one of the two."
        )
    return structure


def _always_use(arguments: Arguments) -> tuple[str, ...]:
    if (names := arguments["always_use"]) is None:
        return ()
    if arguments["first_step"] is not None:
        raise ValueError(
            "always_use names columns of X, which first_step replaces. Drop one of the two."
        )
    return tuple(dict.fromkeys(map(str, np.atleast_1d(np.array(names, object)))))


def _free_features(limit: int | None, always_use: tuple[str, ...]) -> int | None:
    if limit is not None and limit <= len(always_use):
        raise ValueError(
            f"max_features={limit} counts the {len(always_use)} columns of always_use too, and so "
            "leaves none to choose. Raise it."
        )
    return limit and limit - len(always_use)


def _record(arguments: Arguments, name: str, kind: type) -> Any:
    if not isinstance(value := arguments[name], kind | None):
        raise TypeError(f"{name} must be an eca_core.{kind.__name__} or None, not {value!r}.")
    return value


def _seconds(arguments: Arguments, name: str) -> float | None:
    if (value := arguments[name]) is None:
        return None
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise ValueError(f"{name} must be a positive number of seconds or None, not {value!r}.")
    return float(value)


def _count(arguments: Arguments, name: str) -> int | None:
    return None if arguments[name] is None else check_count(name, arguments[name])


def _memory_limit(limit: Any) -> Any:
    if isinstance(limit, Real) and LEAST_MEMORY <= float(limit) < math.inf:
        return math.floor(limit)
    if limit is None or (isinstance(limit, str) and limit == "auto"):
        return limit
    raise ValueError(
        f"memory_limit must be a number of bytes, such as 2e9, or 'auto' or None, not {limit!r}."
    )


def _client(client: Any) -> Any:
    if client is not None and not hasattr(client, "scheduler_info"):
        raise TypeError(f"client must be a distributed.Client or None, not {client!r}.")
    return client


def _seed(state: Any) -> int | None:
    if isinstance(state, np.random.RandomState | np.random.Generator):
        return int(state.random() * 2**31)
    if state is None or (isinstance(state, Integral) and 0 <= int(state) < 2**32):
        return None if state is None else int(state)
    raise ValueError(
        f"random_state must be a whole number from 0 to 2**32 - 1, a numpy generator or None, "
        f"not {state!r}."
    )
