"""Trials and folds as the journal stores them: plain JSON that any later release can read."""

import base64
import math
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from eca_core.evolution import Categorical
from eca_core.numerics import Indices
from eca_core.pipeline import Configuration, Problem
from eca_core.pipeline.portfolio import Choice
from eca_core.pipeline.stages import Obsolete, PluginStage, stages_for
from eca_core.registry import Member
from eca_core.search.journal.fingerprints import stable_text
from eca_core.search.trials import CrossValidation, Status, Trial

Entry = dict[str, Any]

OF_TRIAL = ("number", "origin", "generation", "seconds", "elapsed")
OF_EVALUATION = ("exponent", "cause", "step", "step_seconds")


def entry_of(trial: Trial, problem: Problem) -> Entry:
    evaluation, probabilities = trial.evaluation, trial.evaluation.predictions
    settings = {
        key: [part.name, _values(part, problem.portfolio[part])]
        if isinstance(part, Choice)
        else part
        for stage, setting in trial.configuration.stages
        for key, part in stage.to_entry(setting).items()
    }
    return {
        **{name: getattr(trial, name) for name in OF_TRIAL},
        **settings,
        "status": evaluation.status,
        "scores": evaluation.scores,
        "trace": [None if math.isnan(fitness) else fitness for fitness in evaluation.trace],
        **{name: getattr(evaluation, name) for name in OF_EVALUATION},
        "fitness": None if math.isnan(evaluation.fitness) else evaluation.fitness,
        "probabilities": None
        if probabilities is None
        else [len(probabilities), _text(probabilities.astype(problem.target.precision).tobytes())],
    }


def trial_of(entry: Entry, problem: Problem) -> Trial:
    """The inverse of `entry_of`. Hyperparameters that a plugin has gained keep their defaults."""
    stages = stages_for(problem.portfolio.learner)
    entry = entry | {
        slot: _choice(problem.portfolio.members[stage.kind], *entry[slot])
        for stage in stages
        if isinstance(stage, PluginStage)
        for slot in stage.slots
        if slot in entry
    }
    predictions, scores, failed = None, entry["scores"], entry["fitness"] is None
    if entry["probabilities"] is not None:
        rows, text = entry["probabilities"]
        predictions = np.frombuffer(base64.b64decode(text), problem.target.precision).reshape(
            rows, -1
        )
    return Trial(
        configuration=Configuration.of({stage: stage.from_entry(entry) for stage in stages}),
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
