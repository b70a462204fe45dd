"""What must be the same for a run folder to be resumed, in a form that outlasts a process."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import asdict
from functools import partial
from types import CodeType
from typing import Any

import numpy as np
import pandas as pd

from eca_core.registry import Member
from eca_core.search.problem import Problem
from eca_core.search.settings import Options


def fingerprints(problem: Problem, scoring: Any, options: Options) -> dict[str, str]:
    """By the name that a user would know it by. What causes a difference comes before its effects."""
    cells = pd.util.hash_array(np.asarray(problem.rows).ravel(), categorize=False)
    categories = getattr(problem.columns, "categories_", ())
    return {
        "data (X)": digest_of([cells, list(problem.columns.names_), categories]),
        "data (the labels, y)": digest_of([problem.codes, problem.classes.tolist()]),
        "groups": digest_of([problem.groups]),
        "seed (random_state)": str(problem.seed),
        "preset": options.preset_name,
        "folds (cv)": digest_of(part for fold in problem.folds for part in fold),
        "scorer (scoring)": digest_of([stable_text(scoring or "accuracy")]),
        "first_step": digest_of([stable_text(problem.first_step)]),
        "max_features": str(options.max_features),
        "switches": ",".join(name for name, on in asdict(options.switches).items() if not on),
        **{
            f"portfolio ({kind}s)": digest_of(map(_member, members.values()))
            for kind, members in problem.portfolio.members.items()
        },
    }


def _member(member: Member) -> str:
    """Only what the user chose, so that a plugin's later release does not count as another."""
    cls = type(member.prototype)
    narrowed = {k: stable_text(v) for k, v in member.space.items() if v is not cls.space.get(k)}
    return f"{member.name} {stable_text(member.prototype)} {narrowed}"


def stable_text(thing: Any) -> str:
    """A description without addresses, in which two lambdas differ if their code does."""
    if isinstance(thing, partial):
        return stable_text((thing.func, *thing.args, *thing.keywords.items()))
    if isinstance(thing, tuple):
        return str([stable_text(part) for part in thing])
    if isinstance(code := getattr(thing, "__code__", thing), CodeType):
        return stable_text((code.co_name, code.co_names, code.co_consts))
    text = thing.__repr__(N_CHAR_MAX=10**6) if hasattr(thing, "_get_param_names") else repr(thing)
    return re.sub(r" at 0x\w+|\s", "", text)


def digest_of(parts: Iterable[Any]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        is_array = isinstance(part, np.ndarray)
        digest.update(part.astype("<i8").tobytes() if is_array else repr(part).encode())
        digest.update(b"\0")
    return digest.hexdigest()[:16]
