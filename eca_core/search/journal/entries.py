"""Trials and folds as the journal stores them: plain JSON that any later release can read."""

import base64
import math
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from eca_core.evolution import Categorical
from eca_core.model.ranking import RANKINGS
from eca_core.numerics import Indices
from eca_core.pipeline.configuration import Choice, Portfolio, Subset
from eca_core.registry import Member
from eca_core.search.journal.fingerprints import stable_text
from eca_core.search.trials import CrossValidation, Status, Trial

Entry = dict[str, Any]

OF_TRIAL = ("number", "origin", "generation", "seconds", "elapsed")
OF_EVALUATION = ("exponent", "cause", "step", "step_seconds")


class Obsolete(Exception):
    """An entry needs the named thing, which this search does not have."""


def entry_of(trial: Trial, portfolio: Portfolio) -> Entry:
    configuration, evaluation = trial.configuration, trial.evaluation
    probabilities = evaluation.predictions
    return {
        **{name: getattr(trial, name) for name in OF_TRIAL},
        **dict(_slot_entry(*step, portfolio) for step in configuration.steps),
        "status": evaluation.status,
        "scores": evaluation.scores,
        "trace": [None if math.isnan(fitness) else fitness for fitness in evaluation.trace],
        **{name: getattr(evaluation, name) for name in OF_EVALUATION},
        "fitness": None if math.isnan(evaluation.fitness) else evaluation.fitness,
        "probabilities": None
        if probabilities is None
        else [len(probabilities), _text(probabilities.astype(_dtype(portfolio)).tobytes())],
    }


def trial_of(entry: Entry, portfolio: Portfolio) -> Trial:
    """The inverse of `entry_of`. Hyperparameters that a plugin has gained keep their defaults."""
    size, mask, ranking = entry["subset"]
    if ranking is not None and ranking not in RANKINGS:
        raise Obsolete(f"the ranking {ranking}")
    subset = Subset(size, mask and base64.b64decode(mask), ranking)
    settings: dict[str, Any] = {"features": subset}
    for slot, kind in portfolio.slots:
        if slot in entry:
            settings[slot] = _choice(portfolio.members[kind], *entry[slot]) if kind else entry[slot]
    predictions, scores, failed = None, entry["scores"], entry["fitness"] is None
    if entry["probabilities"] is not None:
        rows, text = entry["probabilities"]
        predictions = np.frombuffer(base64.b64decode(text), _dtype(portfolio)).reshape(rows, -1)
    return Trial(
        configuration=portfolio.arrange(settings),
        evaluation=CrossValidation(
            Status(entry["status"]),
            tuple(scores),
            tuple(math.nan if fitness is None else fitness for fitness in entry["trace"]),
            math.nan if failed else math.fsum(scores) / len(scores),
            math.nan if failed else entry["fitness"],
            predictions,
            **{name: entry[name] for name in OF_EVALUATION},
        ),
        **{name: entry[name] for name in OF_TRIAL},
    )


def pack_rows(rows: Indices) -> str:
    """Positions as compressed differences, which for a fold are mostly 1."""
    return _text(zlib.compress(np.diff(rows, prepend=0).astype("<i4").tobytes(), 1))


def unpack_rows(text: str) -> Indices:
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), "<i4").cumsum(dtype=np.intp)


def _slot_entry(slot: str, setting: Any, portfolio: Portfolio) -> tuple[str, Any]:
    if isinstance(setting, Subset):
        return "subset", [setting.size, setting.mask and _text(setting.mask), setting.ranking]
    if isinstance(setting, Choice):
        return slot, [setting.name, _values(setting, portfolio[setting])]
    return slot, setting


def _dtype(portfolio: Portfolio) -> str:
    """Amounts may share many leading digits, so they keep double precision."""
    return "<f8" if "regressor" in portfolio.members else "<f4"


def _values(choice: Choice, member: Member) -> Entry:
    """A category is stored as itself, since its position may differ in another release."""
    return {
        name: _category(variable.choices[code])
        if isinstance(variable := member.space.get(name), Categorical)
        else code
        for name, code in choice.codes
    }


def _choice(members: Mapping[str, Member], name: str, values: Entry) -> Choice:
    if name not in members:
        raise Obsolete(name)
    member, codes = members[name], {}
    for parameter, value in values.items():
        variable = member.space.get(parameter)
        if not isinstance(variable, Categorical):
            if not member.takes(parameter) or isinstance(value, dict):
                raise Obsolete(f"{parameter} of {name}")
            codes[parameter] = value
        elif value in (categories := [_category(choice) for choice in variable.choices]):
            codes[parameter] = categories.index(value)
        else:
            raise Obsolete(f"{parameter}={value} of {name}")
    return Choice(member.kind, name, tuple(codes.items()))


def _category(value: Any) -> Any:
    is_plain = isinstance(value, str | int | None) or (
        isinstance(value, float) and math.isfinite(value)
    )
    return value if is_plain else {"object": stable_text(value)}


def _text(data: bytes) -> str:
    return base64.b64encode(data).decode()
