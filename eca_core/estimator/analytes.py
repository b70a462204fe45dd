"""Finds the columns of a training table that will not be known for new samples."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import singledispatch

import numpy as np
import pandas as pd

from eca_core.model.evidence import SHORTEST_SIGNAL
from eca_core.model.headers import largest_series, series_of_most
from eca_core.model.structure import signal_of
from eca_core.numerics import Floats, Indices
from eca_core.tables import TypedTable, name_some, warn_of_data
from eca_core.tables.names import match_names
from eca_core.tables.raw import column_names
from eca_core.targets import Amounts, Target

# Fewer columns that resemble their neighbours, but are not numbered, may be a plain table's.
LONG_SIGNAL = 100


def without_targets(typed: TypedTable, targets: pd.DataFrame, has_first_step: bool) -> TypedTable:
    """Without the columns that have the name or the values of one of several `targets`."""
    if not (found := _targets_among(typed, targets)):
        return typed
    if has_first_step or set(found).intersection(typed.keep):
        raise ValueError(
            f"A target is never a feature, but these columns of X are targets: {name_some(found)}. "
            "Drop them from X, and from always_use."
        )
    return replace(typed, unused=found)


@singledispatch
def without_analytes(target: Target, typed: TypedTable, structure: str) -> TypedTable:
    """Without the other reference values that a lab's table has beside its spectrum."""
    return typed


@without_analytes.register
def _for_a_calibration(target: Amounts, typed: TypedTable, structure: str) -> TypedTable:
    if not typed.is_readable or not len(beside := _beside_the_signal(typed, structure)):
        return typed
    types = typed.columns
    asked = {*typed.keep, *types.origin_.get("covariates", ()), *types.origin_.get("metadata", ())}
    # A column with two values is a flag, and no measurement.
    is_measured = pd.DataFrame(typed.matrix[:, beside]).nunique().to_numpy() > 2
    found = [name for at in beside[is_measured] if (name := types.names_[at]) not in asked]
    if not found:
        return typed
    warn_of_data(
        f"These numbers stand beside the signal, and are left out: {name_some(found)}. Like other "
        "analytes, they may not be known for new samples. If one is, name it in always_use "
        "(--always-use)."
    )
    return replace(typed, unused=[*typed.unused, *found])


def _targets_among(typed: TypedTable, targets: pd.DataFrame) -> list[str]:
    found: Collection[str] = ()
    if isinstance(typed.table, pd.DataFrame):
        names = column_names(typed.table)
        # The names that an array of targets is given are not the user's.
        wanted = [name for at, name in enumerate(targets.columns) if name != f"y{at}"]
        found = [names[at] for at in sorted(match_names(wanted, names).values())]
    if not typed.is_readable:
        return list(found)
    copies = []
    for amounts in targets.to_numpy().T:
        if len(rows := np.flatnonzero(~np.isnan(amounts))):
            alike = np.flatnonzero(typed.matrix[rows[0]] == amounts[rows[0]])
            is_copy = (typed.matrix[np.ix_(rows, alike)] == amounts[rows, None]).all(axis=0)
            copies += [typed.columns.names_[at] for at in alike[is_copy]]
    return list(dict.fromkeys([*found, *copies]))


def _beside_the_signal(typed: TypedTable, structure: str) -> Indices:
    """The numeric columns that are part of no signal, by their names or else by their values."""
    types, nothing = typed.columns, np.empty(0, np.intp)
    # Asking for a plain table changes how the spectrum is treated, and not what stands beside it.
    signal = signal_of(typed, structure if structure == "ordered" else "auto")
    numeric = np.delete(np.arange(len(types.names_)), [*types.categorical_, *types.times_])
    others = np.setdiff1d(numeric, signal)
    if not (len(signal) and len(others)):
        return nothing
    if (series := series_of_most(types.names_, numeric)) is None and len(signal) < LONG_SIGNAL:
        return nothing
    if series is None or _are_positions(types.given_names()):
        return others[_are_out_of_scale(typed.matrix[:, others], typed.matrix[:, signal])]
    others = np.setdiff1d(others, series.columns)
    while len(second := largest_series(types.names_, others).columns) >= SHORTEST_SIGNAL:
        others = np.setdiff1d(others, second)
    return others


def _are_out_of_scale(columns: Floats, signal: Floats) -> np.ndarray:
    """The noisy end of a spectrum may not pass for a signal, but its values lie near the rest."""
    low, high = float(np.nanmin(signal)), float(np.nanmax(signal))
    return (pd.DataFrame(columns).median() - (low + high) / 2).abs().to_numpy() > high - low


def _are_positions(names: Sequence[str]) -> bool:
    return all(name in (str(at), f"x{at}") for at, name in enumerate(names))
