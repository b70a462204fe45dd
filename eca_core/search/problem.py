"""Everything that an evaluation needs, sent to each worker once."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from eca_core.numerics import Indices
from eca_core.numerics.sharing import Cache
from eca_core.search.configuration import Portfolio
from eca_core.search.folds import Fold
from eca_core.search.objective import Objective


@dataclass(frozen=True)
class Problem:
    """The data, the folds, the plugins and the objective of one search.

    Attributes
    ----------
    columns : MatchColumns or TypeColumns
        The fitted step that every pipeline starts with.
    rows : DataFrame or ndarray
        What that step gives: a typed matrix, or the table itself if there is a `first_step`.
    table : DataFrame, ndarray or None
        The raw table, if the scorer needs it.
    y, classes, codes : ndarray
        The labels; their distinct values, sorted; and each label's position among those.
    holistic : bool
        Whether the steps before the classifier are fitted anew in each fold.
    """

    columns: Any
    rows: Any
    table: Any
    first_step: Any
    y: np.ndarray
    classes: np.ndarray
    codes: Indices
    groups: Indices | None
    folds: list[Fold]
    portfolio: Portfolio
    objective: Objective
    holistic: bool
    seed: int
    cache_bytes: int

    @cached_property
    def cache(self) -> Cache:
        """What the candidates that run in this process share."""
        return Cache(self.cache_bytes)

    @cached_property
    def validated(self) -> Indices:
        """The row that each out-of-fold prediction is for."""
        return np.concatenate([validation for _, validation in self.folds])
