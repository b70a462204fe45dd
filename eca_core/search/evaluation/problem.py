"""Everything that an evaluation needs, sent to each worker once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Any, Self

import numpy as np

from eca_core.arguments import suggest
from eca_core.model.steps import seeded
from eca_core.model.structure import Structure, find_structure
from eca_core.numerics import Indices
from eca_core.numerics.sharing import Cache, frozen
from eca_core.search.configuration import Portfolio
from eca_core.tables import MatchColumns, Table, TypeColumns
from eca_core.tables.origin import stated_structure
from eca_core.targets import Fold, FoldPlan, Target
from eca_core.targets.folds import stratified_folds

FRESH_REPEATS = 3
# Up to this many rows, the folds can tell only a few candidates apart.
FEW_ROWS = 150


@dataclass(frozen=True)
class Problem:
    """The data, the target, the folds and the plugins of one search.

    Attributes
    ----------
    columns : MatchColumns or TypeColumns
        The fitted step that every pipeline starts with.
    rows : DataFrame or ndarray
        Its output: a typed matrix, or the table itself if there is a `first_step`.
    table : DataFrame, ndarray or None
        The raw table, if the scorer needs it.
    structure : Structure
        That of `rows`. After a first step, the columns count as a plain table.
    own_folds : bool
        Whether the search drew the folds, and so may draw others.
    forced : tuple of int
        The columns that every pipeline keeps. They lie outside the structured block.
    holistic : bool
        Whether the steps before the learner are fitted anew in each fold.
    refined : bool
        See `Target.fitness`.
    cache_bytes : int
        How much each worker keeps of fitted steps and distances, for other candidates to share.
    """

    columns: Any
    rows: Any
    table: Any
    first_step: Any
    target: Target
    seed: int
    structure: Structure
    portfolio: Portfolio
    folds: Sequence[Fold] = ()
    own_folds: bool = False
    forced: tuple[int, ...] = ()
    holistic: bool = True
    refined: bool = False
    cache_bytes: int = 300 * 2**20

    @classmethod
    def of(
        cls,
        table: Table,
        first_step: Any,
        target: Target,
        seed: int,
        structure: str,
        always_use: Sequence[str] = (),
        **rest: Any,
    ) -> Self:
        """Type the columns of a table, find their structure, and seed the user's first step."""
        raw = table if target.scorer else None
        if first_step is not None:
            matched, step = MatchColumns(), seeded(first_step, seed)
            rows, plain = matched.fit_transform(table), Structure("table", ())
            return cls(matched, rows, raw, step, target, seed, plain, **rest)
        columns = TypeColumns()
        matrix = columns.fit_transform(table)
        # A clone that is fitted on a few of the rows must give the columns the same types.
        columns.set_params(categorical=columns.categorical_)
        forced = _positions(always_use, list(columns.names_))
        apart = tuple(sorted({*columns.categorical_, *forced}))
        stated = stated_structure(columns.origin_, columns.names_, matrix, apart, structure)
        found = find_structure(matrix, columns.names_, *stated)
        # Fitted steps may keep these rows, so they must not be the user's own array.
        matrix = matrix if matrix.flags.owndata and matrix is not table else matrix.copy()
        return cls(columns, matrix, raw, None, target, seed, found, forced=forced, **rest)

    @cached_property
    def refolded(self) -> Self | None:
        """The same problem on several new sets of folds, unless the folds are the user's."""
        if not self.own_folds:
            return None
        target, plan = self.target, FoldPlan(len(self.target.y), FRESH_REPEATS)
        folds = stratified_folds(len(self.folds), target.strata, target.groups, plan, self.seed + 1)
        return replace(self, folds=folds)

    @cached_property
    def whole(self) -> tuple[Any, np.ndarray]:
        """All rows and their labels, read-only, so that results for them can be shared."""
        return frozen((self.rows, self.target.y.copy()))

    @cached_property
    def fold_labels(self) -> tuple[np.ndarray, ...]:
        """The training labels of each fold, read-only."""
        return frozen(tuple(self.target.y[train] for train, _ in self.folds))

    @cached_property
    def has_missing(self) -> bool:
        return self.first_step is not None or bool(np.isnan(self.rows).any())

    @property
    def has_few_rows(self) -> bool:
        return len(self.target.y) <= FEW_ROWS

    @property
    def has_categories(self) -> bool:
        return self.first_step is not None or bool(self.columns.categorical_)

    @cached_property
    def cache(self) -> Cache:
        """What the candidates that run in this process share."""
        return Cache(self.cache_bytes)

    @cached_property
    def validated(self) -> Indices:
        """The row that each out-of-fold prediction is for."""
        return np.concatenate([validation for _, validation in self.folds])

    @cached_property
    def rows_to_see_every_stratum(self) -> int:
        """Before so many out-of-fold predictions, a pooled score would be biased."""
        return int(np.unique(self.target.strata[self.validated], return_index=True)[1].max()) + 1


def _positions(wanted: Sequence[str], names: list[str]) -> tuple[int, ...]:
    for name in wanted:
        if name not in names:
            hint = suggest(name, get_close_matches(name, names, cutoff=0))
            raise ValueError(f"always_use names {name!r}, which is not a column of X. {hint}")
    return tuple(sorted(map(names.index, wanted)))
