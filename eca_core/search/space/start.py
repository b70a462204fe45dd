"""Where a search begins: starting pipelines and priors, learned from a corpus of tables.

`tests/benchmarks/learn_start.py` writes the data file.
"""

import json
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.resources import files
from typing import Any

from eca_core.pipeline.problem import FEW_ROWS, Problem
from eca_core.pipeline.scope import Starter
from eca_core.pipeline.stages import needs_whole_block
from eca_core.registry import Member
from eca_core.registry.grammar import parse_item
from eca_core.search.settings import Options
from eca_core.search.space.baselines import BASELINES, panel_starters
from eca_core.search.space.favourite import favourites
from eca_core.search.trials import FAVOURITE

KINDS, SIZES = ("table", "wide", "ordered", "counts", "image"), ("small", "large")
# This many learned pipelines run before the baselines, so that a short search reaches them.
BEFORE_BASELINES = 8
# This many pipelines run before the favourite, so that a result is at hand if that is too slow.
BEFORE_FAVOURITE = 4
# This many pipelines run before those of plugins that the corpus never saw.
BEFORE_UNPROVEN = 24
# Added to a plugin's share of its slot in the corpus's ensembles; and if it never ran there.
LEAST_PRIOR, UNPROVEN_PRIOR = 0.015, 0.1


@dataclass(frozen=True)
class Start:
    """The starting pipelines and priors for one problem. The defaults are none at all.

    Attributes
    ----------
    starters : sequence of (Starter, str)
        In order, each with the origin that its trial records.
    priors : mapping of str to mapping of str to float
        By stage and plugin, how often the plugin is drawn. An empty slot has the name "".
    known : container of str
        The plugins that the corpus saw.
    defaults : mapping of str to mapping
        By plugin, the hyperparameters with which it enters a pipeline.
    introductions : int
        So many starters come first, which try each plugin that the user named, and each panel size.
    """

    starters: Sequence[tuple[Starter, str]] = ()
    priors: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    known: Container[str] = ()
    defaults: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    introductions: int = 0

    def prior(self, stage: str, name: str) -> float:
        """A plugin that the corpus never saw is drawn more often than one that it did not need."""
        shares = self.priors.get(stage, {})
        return shares.get(name, 0) + (LEAST_PRIOR if name in self.known else UNPROVEN_PRIOR)


def group_of(task: str, structure: str, rows: int, features: int) -> str:
    """The key in the data file for problems of this kind."""
    kind = "wide" if structure == "table" and features > rows else structure
    return f"{task} {kind} {SIZES[rows > FEW_ROWS]}"


def start_for(problem: Problem, features: int, options: Options) -> Start:
    if not options.preset.learned_start:
        return Start()
    task, structure = problem.target.task, problem.structure.kind
    data = _learned()
    group = data["groups"][group_of(task, structure, len(problem.target.y), features)]
    learned = [Starter(**data["pipelines"][number]) for number in group["starters"]]
    order = opening_order(task, structure, learned)
    if limit := options.max_features or max(options.panel_sizes, default=0):
        order[1:1] = panel_starters(task, options.panel_sizes or [limit])
    opening = list(_opening(problem, order, data["plugins"]))
    named = sum(member.named and not member.contends for member in problem.portfolio)
    sizes = [starter.size for starter, _ in opening]
    last = max([named, *(sizes.index(size) for size in options.panel_sizes if size in sizes)])
    return Start(opening, group["priors"], data["plugins"], group["defaults"], 1 + last)


def opening_order(task: str, structure: str, learned: Sequence[Starter]) -> list[Starter]:
    """The baselines and the learned pipelines, in the order in which they run."""
    general, special = (BASELINES.get((task, key), ()) for key in ("any", structure))
    early, late = learned[:BEFORE_BASELINES], learned[BEFORE_BASELINES:]
    return [*general[:1], *early, *special, *general[1:], *late]


def _opening(
    problem: Problem, order: list[Starter], known: Container[str]
) -> Iterator[tuple[Starter, str]]:
    """One baseline, a pipeline for each plugin that the user named, and the other starters.

    Early among those are the favourite, and one for each plugin that is not `known` to the priors.
    """
    learners = problem.portfolio.members[problem.target.learner]
    # A learner that the user named alone takes the place of every other.
    is_alone = len(learners) == 1 and all(member.named for member in learners.values())
    usable = [
        starter if is_own else replace(starter, baseline=False)
        for starter in order
        if (is_own := parse_item(starter.learner)[0] in learners) or is_alone
    ]
    members = [member for member in problem.portfolio if not member.contends]
    plain = {parse_item(s.learner)[0]: s for s in usable if s.baseline and not s.pretreatments}
    first = next(iter(plain.values()), order[0])
    yield first, "baseline"
    for member in members:
        if member.named and member.kind == problem.target.learner:
            yield plain.get(member.name, replace(first, learner=member.name)), "baseline"
        elif member.named:
            yield _with(first, member), "named"
    starters = [(starter, "baseline" if starter.baseline else "starter") for starter in usable]
    yield from starters[:BEFORE_FAVOURITE]
    sizes = (own for own in favourites(problem) if parse_item(own.learner)[0] in learners)
    yield from ((own, FAVOURITE) for own in sizes)
    yield from starters[BEFORE_FAVOURITE:BEFORE_UNPROVEN]
    yield from ((_with(first, m), "unproven") for m in members if m.name not in known)
    yield from starters[BEFORE_UNPROVEN:]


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
