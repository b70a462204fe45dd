"""What the input matrix of an exported model holds, and how it becomes the typed matrix."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from eca_core.tables import TypeColumns, name_some
from eca_core.tables.cells import as_number, missing_numbers
from eca_core.tables.cells.missing import without_codes


def typed(columns: TypeColumns, X: Any, lists: Mapping[str, list[str]]) -> Any:
    """The traced input with NaN for the marks of missing values, and with codes for categories.

    The input has every column that the table had at `fit`, and the result has no IDs. A cell of
    text is its position in that column's list, among the `lists`.
    """
    if columns.ids_:
        X = X[:, columns.given_positions()]
    quantities = ~np.isin(np.arange(X.shape[1]), [*columns.categorical_, *columns.times_])
    for mark in missing_numbers(columns.origin_.get("missing", ())):
        X = np.where(quantities & (mark == X), np.nan, X)
    if columns.code_limits_ is not None:
        X = without_codes(X, columns.code_limits_)
    numeric = _numeric_categories(columns)
    for at, known in _categories(columns).items():
        # Another target's rows may have had other categories.
        if (listed := lists.get(columns.names_[at])) and (at in numeric or listed != list(known)):
            numeric[at] = pd.Index(listed).get_indexer(pd.Index(known)).astype(float)
    if not numeric:
        return X
    matches = [X[:, [at]] == values for at, values in numeric.items()]
    codes = [np.where(m.sum(axis=1) > 0, m @ np.arange(m.shape[1] + 0.0), np.nan) for m in matches]
    order = np.arange(X.shape[1])
    order[list(numeric)] = X.shape[1] + np.arange(len(numeric))
    return np.column_stack([X, *codes])[:, order]


def category_lists(steps: Sequence[TypeColumns]) -> dict[str, list[str]]:
    """For each column of text that any of the steps reads, the categories that any knows."""
    lists: dict[str, dict[str, None]] = {}
    texts = set()
    for step in steps:
        numeric = _numeric_categories(step)
        for at, known in _categories(step).items():
            lists.setdefault(step.names_[at], {}).update(dict.fromkeys(known))
            texts |= set() if at in numeric else {step.names_[at]}
    return {name: list(known) for name, known in lists.items() if name in texts}


def describe(steps: Sequence[TypeColumns]) -> dict[str, Any]:
    """The metadata on the input. It warns of the columns that a caller must turn into numbers."""
    columns, categories = steps[0], category_lists(steps)
    names, used = columns.names_, columns.with_needs_of(steps).needed_names()
    times = [names[at] for at in columns.times_ if names[at] in used]
    if categories:
        warnings.warn(
            f"These columns hold text: {name_some(categories)}. The ONNX model takes each cell's "
            'position, from 0, in that column\'s list under "categories" in its metadata.',
            stacklevel=4,
        )
    if times:
        warnings.warn(
            f"These columns hold dates or durations: {name_some(times)}. The ONNX model takes "
            "seconds, which for a date are counted from 1970 in UTC.",
            stacklevel=4,
        )
    given = columns.given_names()
    return {"columns": given, "used_columns": used, "categories": categories, "times": times}


def _categories(columns: TypeColumns) -> dict[int, tuple[str, ...]]:
    """Those of the columns that the model reads, by position."""
    used = set(columns.needed_names())
    pairs = zip(columns.categorical_, columns.categories_, strict=True)
    return {at: known for at, known in pairs if known and columns.names_[at] in used}


def _numeric_categories(columns: TypeColumns) -> dict[int, np.ndarray]:
    """Categories such as the stages 1, 2 and 4. The input holds those numbers, and not codes."""
    numbers = {
        at: np.array([as_number(category) for category in known], dtype=np.float64)
        for at, known in _categories(columns).items()
    }
    return {
        at: values
        for at, values in numbers.items()
        if np.isfinite(values).all() and len(set(values)) == len(values)
    }
