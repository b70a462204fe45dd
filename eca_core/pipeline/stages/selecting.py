"""The stages that choose columns."""

import base64
from functools import partial
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from eca_core.evolution import Variable
from eca_core.interfaces import Cost
from eca_core.model.counts import SelectCounts
from eca_core.model.ranking import RANKINGS
from eca_core.model.steps import Screen, SelectFeatures
from eca_core.pipeline.declarations import Bill
from eca_core.pipeline.portfolio import Portfolio
from eca_core.pipeline.problem import Problem
from eca_core.pipeline.scope import Scope, Starter
from eca_core.pipeline.stages.base import (
    Apart,
    Link,
    Listing,
    Obsolete,
    Parts,
    Refit,
    Settings,
    Stage,
    Values,
)
from eca_core.pipeline.stages.preprocessing import PREPROCESS, PRETREAT, needs_whole_block
from eca_core.pipeline.subsets import Subset
from eca_core.tables import name_some

# Screening passes over each cell of each fold a few times.
SCREEN_SECONDS_PER_CELL = 1e-8


class ScreenStage(Stage):
    """Narrows a very wide table. The setting is the number of columns that pass."""

    def decode(self, values: Values, earlier: Settings, scope: Scope) -> int | None:
        return None if needs_whole_block(PREPROCESS.chosen(values, scope)) else scope.subsets.screen

    def charge(self, settings: Settings, bill: Bill) -> None:
        # Without pretreatments, all candidates share one screening.
        if PRETREAT in settings:
            rows, columns = bill.shape.rows, bill.shape.features
            bill.add_own(self.name, Cost(SCREEN_SECONDS_PER_CELL * rows * columns, 0))
        bill.narrow(settings[self])

    def links(self, settings: Settings, problem: Problem) -> list[Link]:
        def make(before: Parts) -> Screen:
            kept = sorted({*before.apart.categorical, *before.apart.forced})
            return Screen(size, tuple(kept), problem.target.task)

        def moves(step: Screen, apart: Apart) -> Apart:
            return Apart(*(tuple(map(step.kept.index, positions)) for positions in apart))

        size = settings[self]
        link = Link(self.name, size, make, finite_from=None, moves=moves)
        return [] if _selects_counts(settings, problem) else [link]

    def from_recipe(self, member: Values, earlier: Settings, into: Refit) -> Any:
        return member[self.name] if earlier[PRETREAT] else None


class SelectStage(Stage):
    """Keeps a `Subset` of the features, and imputes and encodes those."""

    def genes(self, scope: Scope) -> dict[str, Variable]:
        return scope.subsets.space

    def expressed(self, values: Values, scope: Scope) -> list[str]:
        return scope.subsets.expressed(values)

    def decode(self, values: Values, earlier: Settings, scope: Scope) -> Subset:
        whole = needs_whole_block(PREPROCESS.chosen(values, scope))
        return scope.subsets.decode(values, bool(earlier[PRETREAT]), whole)

    def encode(self, settings: Settings, scope: Scope) -> Values:
        return scope.subsets.encode(settings[self])

    def start(self, starter: Starter, scope: Scope) -> Values:
        size = starter.size or scope.subsets.features
        return scope.subsets.encode(Subset(size, ranking=starter.ranking))

    def charge(self, settings: Settings, bill: Bill) -> None:
        if self._narrows(settings):
            bill.narrow(bill.declared.shape(settings[self].size).features)

    def links(self, settings: Settings, problem: Problem) -> list[Link]:
        subset, screen = settings[self], settings.get(SCREEN)
        select = partial(_selection, subset, problem)
        if not _selects_counts(settings, problem):
            learns = bool(subset.ranking or problem.has_missing or problem.has_categories)
            return [Link(self.name, subset, select, learns)]

        def make(before: Parts) -> SelectCounts:
            others = problem.uncounted or ()
            return SelectCounts(**select(before).get_params(), others=others, screen=screen)

        return [Link(self.name, (subset, screen), make)]

    def in_words(self, settings: Settings, portfolio: Portfolio) -> str:
        size, _, ranking = settings[self]
        count = f"{size} feature{'s' * (size > 1)}" if self._narrows(settings) else ""
        return f"best {count} by {ranking}" if ranking else count

    def listing(self, settings: Settings, portfolio: Portfolio) -> Listing:
        return Listing(sizes={"n_features": settings[self].size, "ranking": settings[self].ranking})

    def to_entry(self, setting: Any) -> Values:
        size, mask, ranking = setting
        return {"subset": [size, mask and base64.b64encode(mask).decode(), ranking]}

    def from_entry(self, entry: Values) -> Subset:
        size, mask, ranking = entry["subset"]
        if ranking is not None and ranking not in RANKINGS:
            raise Obsolete(f"the ranking {ranking}")
        return Subset(size, mask and base64.b64decode(mask), ranking)

    def to_recipe(
        self, settings: Settings, pipeline: Pipeline, portfolio: Portfolio, full: bool
    ) -> Values:
        return {"ranking": settings[self].ranking, "n_features": len(pipeline[self.name].columns_)}

    def from_recipe(self, member: Values, earlier: Settings, into: Refit) -> Any:
        if earlier[PRETREAT]:
            # Pretreated columns have no names, so they are ranked again.
            size = member["n_features"] - len(into.problem.forced)
            return Subset(size, ranking=member["ranking"])
        features, names = member["features"], into.feature_names
        if isinstance(features, str):
            return Subset(len(names))
        known, wanted = set(names), set(features)
        if missing := [name for name in features if name not in known]:
            raise ValueError(
                f"The recipe needs features that X does not give: {name_some(missing)}."
            )
        return Subset(len(wanted), np.packbits([name in wanted for name in names]).tobytes())

    def _narrows(self, settings: Settings) -> bool:
        """Without a ranking, all that pretreatments give is kept, however much that is."""
        return bool(settings[self].ranking) or PRETREAT not in settings


def _selects_counts(settings: Settings, problem: Problem) -> bool:
    """Whether one step screens, selects and removes the depth, as no pretreatment has done so."""
    return problem.uncounted is not None and PRETREAT not in settings


def _selection(subset: Subset, problem: Problem, before: Parts) -> SelectFeatures:
    columns, (categorical, forced) = subset.columns(), before.apart
    if forced and (subset.ranking or columns is not None):
        columns = np.union1d(forced, forced if columns is None else columns)
    size = subset.size if subset.ranking else None
    return SelectFeatures(columns, subset.ranking, size, categorical, problem.target.task)


SCREEN, SELECT = ScreenStage("screen"), SelectStage("features")
