"""The tables of a comparison, each with its search and its splits."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets

from eca_core.analysis.runs.contest import Contest
from eca_core.analysis.runs.experiment import Experiment
from eca_core.estimator import SearchEstimator
from eca_core.search.journal.fingerprints import digest_of
from eca_core.tables import aligned, warn_of_data
from eca_core.tables.messages import collecting_data_warnings
from eca_core.tables.origin import origin_of
from eca_core.tables.raw import column_dtypes, column_names

# By the plugins' task, the tables that come with scikit-learn. Each is cut to so many rows.
BUNDLED = {
    "classification": ("iris", "wine", "breast_cancer", "digits"),
    "regression": ("diabetes",),
}
BUNDLED_ROWS = 600
# Up to so many whole numbers are taken for classes, if there is a search for each kind of target.
MOST_CODES = 10


def contests_for(
    searches: Sequence[SearchEstimator], tables: Any, repeats: int
) -> dict[str, Contest]:
    """By the table's name, which every error and warning gives."""
    contests = {}
    for name, table in _named(searches, tables).items():
        try:
            with collecting_data_warnings():
                contests[name] = _contest(searches, table, repeats)
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"The table {name!r}: {error}") from error
    for text in warnings_of(contests):
        warn_of_data(text)
    return contests


def warnings_of(contests: Mapping[str, Contest]) -> list[str]:
    found = ((name, text) for name, own in contests.items() for text in own.experiment.warnings)
    return [f"The table {name!r}: {text}" for name, text in found]


def table_digest(contest: Contest) -> str:
    experiment = contest.experiment
    X, y, groups = experiment.rows.X, experiment.rows.y, experiment.rows.groups
    columns = column_names(X), list(map(str, column_dtypes(X))), origin_of(X)
    return digest_of([np.asarray(X), columns, y, groups])


def _named(searches: Sequence[SearchEstimator], tables: Any) -> dict[str, Any]:
    if tables is None:
        names = (name for search in searches for name in BUNDLED[search.target_type.task])
        return {name: _bundled(name) for name in names}
    if isinstance(tables, tuple):
        return {"table": tables}
    if not isinstance(tables, Mapping) or not tables:
        raise TypeError("tables must be a dict such as {'sonar': (X, y), 'mice': (X, y, groups)}.")
    named = {str(name): table for name, table in tables.items()}
    if len(named) < len(tables):
        raise ValueError("Two tables have names that read alike. Rename one.")
    return named


def _bundled(name: str) -> tuple[pd.DataFrame, pd.Series]:
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
    return X[:BUNDLED_ROWS], y[:BUNDLED_ROWS]


def _contest(searches: Sequence[SearchEstimator], table: Any, repeats: int) -> Contest:
    if not isinstance(table, tuple | list) or len(table) not in (2, 3):
        raise TypeError(f"Give (X, y) or (X, y, groups), not this {type(table).__name__}.")
    X, y, groups = (*table, None)[:3]
    values, is_declared = np.asarray(y), str(getattr(y, "dtype", "")) == "category"
    kind = "O" if is_declared else values.dtype.kind
    if len(searches) > 1 and kind in "iu" and len(np.unique(values)) > MOST_CODES:
        raise ValueError(
            "Its whole numbers may be classes or amounts. Give y as floats for amounts, or as text "
            "for classes."
        )
    has_floats = kind == "f"
    search = max(searches, key=lambda own: own.target_type.is_continuous == has_floats)
    y, groups = aligned(X, y=y, groups=groups)
    return Contest.of(Experiment(search, X, y, groups), groups, repeats)
