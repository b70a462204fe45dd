"""Everything that an evaluation needs, sent to each worker once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from eca_core.model.steps import seeded
from eca_core.numerics import Indices
from eca_core.numerics.sharing import Cache
from eca_core.search.configuration import Portfolio
from eca_core.tables import MatchColumns, Table, TypeColumns
from eca_core.targets import Fold, Target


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
    portfolio: Portfolio
    folds: Sequence[Fold] = ()
    holistic: bool = True
    refined: bool = False
    cache_bytes: int = 300 * 2**20

    @classmethod
    def of(cls, table: Table, first_step: Any, target: Target, seed: int, **rest: Any) -> Self:
        """Type the columns of a table, and seed the user's first step."""
        columns = TypeColumns() if first_step is None else MatchColumns()
        rows = columns.fit_transform(table)
        if isinstance(columns, TypeColumns):
            # A clone that is fitted on a few of the rows must give the columns the same types.
            columns.set_params(categorical=columns.categorical_)
        step = None if first_step is None else seeded(first_step, seed)
        return cls(columns, rows, table if target.scorer else None, step, target, seed, **rest)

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
