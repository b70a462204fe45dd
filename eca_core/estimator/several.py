"""Several targets, each of which gets an ordinary model of its own."""

import copy
import math
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from eca_core.estimator.arguments import time_budget_of
from eca_core.estimator.records import timed_record_of
from eca_core.estimator.searching import search_for
from eca_core.model.fitted import FittedModel
from eca_core.search.budget.clock import Clock
from eca_core.search.settings import Options
from eca_core.tables import aligned, as_table, name_some, take_rows, warn_of_data
from eca_core.tables.messages import collecting_data_warnings
from eca_core.tables.targets import as_targets, check_targets

# If earlier searches overran, a later one still gets this share of its due.
LEAST_SHARE = 0.1


def fit_parts(
    estimator: Any, X: Any, y: Any, groups: Any, weights: Any, options: Options
) -> dict[str, Any]:
    """A fitted model for each column of `y`.

    A search may use the time that others left, and ends earlier by as much as those ran over.
    """
    clock, table = Clock(options.time_budget), as_table(X)
    targets = check_targets(as_targets(y, table))
    parts = unfitted_parts(estimator, targets.columns.tolist())
    told: set[str] = set()
    is_interrupted, overrun = False, 0.0
    # Those with the fewest rows are the likeliest to fail, or to stop early.
    for done, name in enumerate(targets.count().sort_values(kind="stable").index):
        part, start = parts[name], clock.elapsed
        own = replace(options, run_dir=part.run_dir and Path(part.run_dir).expanduser())
        if options.time_budget:
            seconds = clock.left / (len(parts) - done) - overrun / max(done, 1)
            own = replace(own, time_budget=max(seconds, LEAST_SHARE * part.time_budget))
        if options.verbose:
            print(f"Target {done + 1} of {len(parts)}: {name}", file=sys.stderr, flush=True)
        with _naming(name, told):
            given = part, table, targets, name, groups, weights
            try:
                record = _in_haste(*given, own) if is_interrupted else _search(*given, own)
            except KeyboardInterrupt:
                if is_interrupted or not done:
                    raise
                record = _in_haste(*given, own)
        is_interrupted = record.run.stop_reason == "interrupted"
        part.adopt(record, table)
        overrun += max(clock.elapsed - start - (own.time_budget or math.inf), 0)
    if clock.overtime_left < 0:
        warn_of_data(
            f"The {len(parts)} targets took {clock.elapsed:.0f} s, since each needs at least one "
            f"candidate, and the budget was {clock.budget:g} s. For better models, raise it."
        )
    return parts


def unfitted_parts(estimator: Any, names: list[str]) -> dict[str, Any]:
    """For each target, the estimator with an equal share of the budget and its own run folder."""
    parts, budget = {}, time_budget_of(estimator.get_params(deep=False))
    cv = list(estimator.cv) if isinstance(estimator.cv, Iterator) else estimator.cv
    for name, label in file_labels(names).items():
        part = parts[name] = copy.copy(estimator)
        part.client, part.cv = estimator.client, cv
        part.time_budget = budget and budget / len(names)
        part.run_dir = estimator.run_dir and str(Path(estimator.run_dir, label))
    return parts


def file_labels(names: list[str]) -> dict[str, str]:
    """For each target, a word that any file system takes and tells from the others."""
    words = [re.sub(r"\W+", "_", name) for name in names]
    if len(set(map(str.casefold, words))) < len(words):
        words = [f"{word}-{number}" for number, word in enumerate(words, 1)]
    return dict(zip(names, words, strict=True))


def join_targets(parts: Mapping[Any, Any]) -> Any:
    """One fitted model from those of its targets, which were fitted on the same columns."""
    first = next(iter(parts.values()))
    if len(parts) == 1:
        return first
    budget = first.time_budget and first.time_budget * len(parts)
    return copy.copy(first).set_params(time_budget=budget, run_dir=None).adopt_parts(parts)


def split_targets(model: Any, X: Any, y: Any, *per_row: Any) -> dict[Any, tuple[Any, ...]]:
    """For each of the model's targets that `y` has, the arguments for the rows that have it.

    The columns of `y` are found by name or, if they have none, by position.
    """
    names = list(model.targets_)
    if len(names) == 1:
        return {names[0]: (X, y, *per_row)}
    table = as_table(X)
    targets = as_targets(y, table, names)
    per_row = tuple(aligned(table, values=own)[0] for own in per_row)
    split = {}
    for name, amounts in targets.items():
        if len(rows := np.flatnonzero(amounts.notna())):
            others = (own if own is None else _take(own, rows) for own in per_row)
            split[name] = take_rows(table, rows), amounts.iloc[rows], *others
    if not split:
        raise ValueError(f"No row has a value of {name_some(targets)}.")
    return split


def _take(values: Any, rows: np.ndarray) -> Any:
    return values.iloc[rows] if hasattr(values, "iloc") else np.asarray(values)[rows]


def _search(
    part: Any, X: Any, targets: pd.DataFrame, name: str, groups: Any, weights: Any, options: Options
) -> FittedModel:
    clock = Clock(options.time_budget)
    (result,) = search_for(part, X, targets[name], groups, options, clock, targets, weights)
    return timed_record_of(result, part.get_params(deep=False), targets[name], clock)


def _in_haste(
    part: Any, X: Any, targets: pd.DataFrame, name: str, groups: Any, weights: Any, options: Options
) -> FittedModel:
    """After Ctrl-C, the other targets get their first candidate, so that the model is whole."""
    record = _search(part, X, targets, name, groups, weights, replace(options, max_evaluations=1))
    return replace(record, run=replace(record.run, stop_reason="interrupted"))


@contextmanager
def _naming(name: str, told: set[str]) -> Iterator[None]:
    """Errors and warnings about data name the target. What has been `told` is not repeated."""
    try:
        with collecting_data_warnings() as messages:
            yield
    except ValueError as error:
        raise ValueError(f"While fitting {name!r}: {error}") from error
    for message in messages:
        if message not in told:
            told.add(message)
            warn_of_data(f"While fitting {name!r}: {message}")
