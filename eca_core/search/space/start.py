"""Where a search begins: starting pipelines and priors, learned from a corpus of tables.

`tests/benchmarks/learn_start.py` writes the data file.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.resources import files
from statistics import fmean
from typing import Any

from eca_core.registry import Member
from eca_core.registry.grammar import parse_item
from eca_core.search.evaluation.problem import Problem
from eca_core.search.settings import Preset, Starter
from eca_core.search.space.slots import needs_whole_block

# A table counts as small up to this many rows.
SMALL_ROWS = 150
# This many learned pipelines run before the baselines, so that a short search reaches them.
BEFORE_BASELINES = 8


@dataclass(frozen=True)
class Start:
    """The starting pipelines and priors for one problem. The defaults are none at all.

    Attributes
    ----------
    starters : sequence of (Starter, str)
        In order, each with the origin that its trial records.
    priors : mapping of str to mapping of str to float
        By slot and plugin, how often the plugin is drawn. An empty slot has the name "".
    defaults : mapping of str to mapping
        By plugin, the hyperparameters with which it enters a pipeline.
    """

    starters: Sequence[tuple[Starter, str]] = ()
    priors: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    defaults: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    def prior(self, slot: str, name: str) -> float:
        """A plugin that the corpus never saw is drawn as often as the average one."""
        known = self.priors.get(slot) or {name: 1.0}
        return known.get(name) or fmean(known.values())


def group_of(task: str, structure: str, rows: int, features: int) -> str:
    """The key in the data file for problems of this kind."""
    kind = "wide" if structure == "table" and features > rows else structure
    return f"{task} {kind} {'small' if rows <= SMALL_ROWS else 'large'}"


def start_for(problem: Problem, features: int, preset: Preset) -> Start:
    if not preset.learned_start:
        return Start()
    task, structure = problem.target.task, problem.structure.kind
    learned = _learned()["groups"][group_of(task, structure, len(problem.target.y), features)]
    general, special = (preset.baselines.get((task, key), ()) for key in ("any", structure))
    own = [Starter(**fields) for fields in learned["starters"]]
    order = [*general[:1], *own[:BEFORE_BASELINES], *special, *general[1:], *own[BEFORE_BASELINES:]]
    starters = list(_opening(problem, order, learned["priors"]))
    return Start(starters, learned["priors"], learned["defaults"])


def _opening(
    problem: Problem, order: list[Starter], priors: Mapping[str, Any]
) -> Iterator[tuple[Starter, str]]:
    """One baseline, a pipeline for each plugin that the user named, and the other starters.

    Last comes a pipeline for each plugin of another package, of which the priors know nothing.
    """
    learners = problem.portfolio.members[problem.target.learner]
    usable = [starter for starter in order if parse_item(starter.learner)[0] in learners]
    plain = {parse_item(s.learner)[0]: s for s in usable if s.baseline and not s.pretreatments}
    first = next(iter(plain.values()), order[0])
    yield first, "baseline"
    for member in problem.portfolio:
        if member.named and member.kind == problem.target.learner:
            yield plain.get(member.name, replace(first, learner=member.name)), "baseline"
        elif member.named:
            yield _with(first, member), "named"
    for starter in usable:
        yield starter, "baseline" if starter.baseline else "starter"
    known = {name for names in priors.values() for name in names}
    for member in problem.portfolio:
        if member.name not in known:
            yield _with(first, member), "unproven"


def _with(starter: Starter, member: Member) -> Starter:
    changes: dict[str, Any] = {"learner": member.name}
    if member.kind == "transform":
        changes = {"transform": f"{member.name}(n_components=10)"}
    elif member.kind == "preprocessor":
        changes = {"pretreatments" if needs_whole_block(member) else "preprocessor": member.name}
    return replace(starter, baseline=False, **changes)


@cache
def _learned() -> dict[str, Any]:
    return json.loads(files(__package__).joinpath("start.json").read_bytes())
