"""Everything that an evaluation needs, sent to each worker once."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Any, Self

import numpy as np

from eca_core.arguments import suggest
from eca_core.model.counts import RELATIVE, growing_with, without_covariates
from eca_core.model.filling import FillSignal
from eca_core.model.headers import series_of_most
from eca_core.model.steps import seeded
from eca_core.model.structure import Structure, find_structure
from eca_core.numerics import Floats, Indices
from eca_core.numerics.sharing import Cache, frozen
from eca_core.pipeline.portfolio import Portfolio
from eca_core.review import Review, Reviewer, subjects_in
from eca_core.tables import MatchColumns, Table, TypedTable, as_typed
from eca_core.tables.origin import stated_structure
from eca_core.targets import Fold, FoldPlan, Target
from eca_core.targets.folds import stratified_folds

FRESH_REPEATS = 3
# Up to this many rows, the folds can tell only a few candidates apart.
FEW_ROWS = 150
# How much each worker keeps of fitted steps and distances, for other candidates to share.
CACHE_BYTES = 300 * 2**20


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
    review : Review
        Which rows of the user's table these are.
    holistic : bool
        Whether the steps before the learner are fitted anew in each fold.
    refined : bool
        See `Target.fitness`.
    unfilled : ndarray or None
        The typed matrix, if gaps in its signal were filled to give `rows`. Each fold fills it anew.
    uncounted : tuple of int, or None
        If counts are read relative to one another, the columns that hold none.
    verdict : str
        If the structure was in doubt, what decided it.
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
    review: Review = field(default_factory=lambda: Review(0))
    holistic: bool = True
    refined: bool = False
    unfilled: Floats | None = None
    uncounted: tuple[int, ...] | None = None
    verdict: str = ""

    @classmethod
    def of(
        cls,
        table: Table | TypedTable,
        first_step: Any,
        target: Target,
        seed: int,
        structure: str,
        always_use: Sequence[str] = (),
        ids: Sequence[str] | None = None,
        **rest: Any,
    ) -> Self:
        """Type the columns of a table, find their structure, and seed the user's first step."""
        given = as_typed(table, always_use, target.groups, target.y)
        given, table = given if ids is None else replace(given, ids=ids), given.table
        raw = table if target.scorer else None
        if first_step is not None:
            matched, step = MatchColumns(given.numeric_ids), seeded(first_step, seed)
            rows, plain = matched.fit_transform(table), Structure("table", ())
            return cls(matched, rows, raw, step, target, seed, plain, **rest)
        columns, matrix = given.columns.settle(), given.matrix
        forced = _positions(always_use, list(columns.names_))
        # Fitted steps may keep these rows, so they must not be the user's own array.
        matrix = matrix if matrix.flags.owndata and matrix is not table else matrix.copy()
        plain = Structure("table", ())
        typed = cls(columns, matrix, raw, None, target, seed, plain, forced=forced, **rest)
        return typed.read_as(structure)

    def read_as(self, kind: str) -> Self:
        """The problem with the structure of this kind, and with the gaps in a signal filled."""
        names, apart = self.columns.names_, {*self.columns.categorical_, *self.forced}
        others, kind = stated_structure(self.columns.origin_, names, self.rows, sorted(apart), kind)
        apart = set(others)
        signal = structure = find_structure(self.rows, names, apart, kind)
        if structure.kind != "ordered":
            return replace(self, structure=structure)
        if inside := self._forced_among_numbered():
            signal = find_structure(self.rows, names, apart - inside, "ordered")
        columns = FillSignal.extending(self.columns, signal, self.rows)
        rows = columns.fill(self.rows)
        unfilled = None if rows is self.rows else self.rows
        return replace(self, structure=structure, columns=columns, rows=rows, unfilled=unfilled)

    def relative(self) -> Self:
        """The problem in which no pipeline depends on the depth of the counts."""
        block = np.array([*self.structure.columns, *self._forced_among_numbered()])
        counted = without_covariates(self.rows, np.sort(block))
        if len(apart := np.setdiff1d(self.forced, self.columns.categorical_).astype(np.intp)):
            counted = np.union1d(counted, growing_with(self.rows, apart, counted))
        every, pretreated = np.arange(self.rows.shape[1]), np.setdiff1d(counted, self.forced)
        structure = Structure.of("counts", pretreated, len(every))
        return replace(self, structure=structure, uncounted=(*np.delete(every, counted).tolist(),))

    @property
    def counted(self) -> Structure | None:
        """The counts that are read relative to one another, if there are any."""
        if self.uncounted is None:
            return None
        columns = np.delete(np.arange(self.rows.shape[1]), list(self.uncounted))
        return Structure.of(RELATIVE, columns, self.rows.shape[1])

    @property
    def forces_a_count(self) -> bool:
        return self.uncounted is not None and not set(self.forced) <= set(self.uncounted)

    def describe(self) -> str:
        """How the columns are read, as a phrase for a summary."""
        return "; ".join(filter(None, [self.structure.describe(), self.verdict]))

    def _forced_among_numbered(self) -> set[int]:
        """Those `forced` columns that their names mark as one more wavelength or count."""
        numeric = np.delete(np.arange(self.rows.shape[1]), list(self.columns.categorical_))
        series = series_of_most(self.columns.names_, numeric) if self.forced else None
        return set() if series is None else set(self.forced).intersection(series.columns.tolist())

    def reviewer(self, typed: TypedTable) -> Reviewer:
        """For the table from which the problem was made."""
        if self.first_step is not None:
            return Reviewer.of(typed, self.target)
        subjects = subjects_in(typed.table, self.columns)
        return Reviewer(self.rows, self.columns.names_, self.structure, self.target, subjects)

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
        return Cache(CACHE_BYTES)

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
