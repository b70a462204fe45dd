"""Checks of what comes with the rows: their labels or amounts, and their groups."""

import warnings
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from sklearn.exceptions import DataConversionWarning

from eca_core.numerics import Floats, Indices
from eca_core.tables.cells.values import as_category, as_either_number, as_number
from eca_core.tables.limits import MAX_CLASSES
from eca_core.tables.messages import name_row, name_some, warn_of_data
from eca_core.tables.spellings import (
    find_spellings,
    is_declared_categorical,
    respell,
    unify_spellings,
)

# In a table smaller than this, classes of one row do not show that the target is a quantity.
_ROWS_TO_JUDGE = 20
# More classes of one row than this suggest amounts that were rounded to whole numbers.
_LONE_CLASSES = 10
_USE_REGRESSION = "To predict an amount, use ECARegressor, or --task regression."


def check_labels(y: Any, rows: int) -> np.ndarray:
    """The labels as a vector that can be sorted, if they are classes and each row has one.

    A class that is spelled in several ways gets its commonest spelling.
    """
    labels = unify_spellings(_one_for_each_row(y, rows, "y", "label"), _is_declared(y))
    if labels.dtype.kind == "c":
        raise ValueError("Complex data not supported: the labels in y must be classes.")
    if labels.dtype.kind == "f":
        fractional = np.isinf(labels) | (labels != np.round(labels))
        if fractional.any():
            row = int(fractional.argmax())
            raise ValueError(
                f"Unknown label type: the target is continuous, with {labels[row]} in "
                f"{name_row(y, row)}. {_USE_REGRESSION} If these are classes, give them as text "
                "(--categorical)."
            )
    _check_classes(*_count(labels, y))
    return labels


def check_amounts(y: Any, rows: int) -> Floats:
    """The target as floats, if each row has a finite number and they are not all equal."""
    given = _one_for_each_row(y, rows, "y", "target value")
    if given.dtype.kind == "c":
        raise ValueError("Complex data not supported: the target y must hold real numbers.")
    numbers = given if given.dtype.kind in "biuf" else [as_number(cell) for cell in given]
    amounts = np.array(numbers, dtype=np.float64)
    if not (finite := np.isfinite(amounts)).all():
        row = int(finite.argmin())
        advice = (
            "Correct the cell, or drop the row."
            if finite.any()
            else "To predict classes, use ECAClassifier, or --task classification."
        )
        raise ValueError(
            f"The target must be a finite number, but is {name_some(given[[row]].tolist())} in "
            f"{name_row(y, row)}. {advice}"
        )
    if amounts.min() == amounts.max():
        where = "the only row (1 sample)" if rows == 1 else "every row"
        raise ValueError(
            f"The target is constant: it is {amounts[0]:g} in {where}, so there is nothing to "
            "learn. Give rows with different amounts."
        )
    return amounts


def check_groups(groups: Any, rows: int) -> Indices | None:
    """The groups as codes from 0, in their sorted order, if each row has one."""
    if groups is None:
        return None
    given = _one_for_each_row(groups, rows, "groups", "group")
    return pd.factorize(unify_spellings(given, _is_declared(groups)), sort=True)[0]


def find_label(written: Any, classes: Collection[Any]) -> Any:
    """The one class that a cell or a flag stands for, or None.

    Text that is equal comes first. Failing that, it may be spelled differently, "1.0" is 1, and
    "true" is True.
    """

    def number(label: Any) -> float | None:
        text = str(label).strip().casefold()
        return as_either_number({"true": "1", "false": "0"}.get(text, text))

    text = as_category(written)
    known = find_spellings([text], [as_category(label) for label in classes]).get(text)
    keys: list[tuple[Callable[[Any], Any], Any]]
    keys = [(str, str(written)), (as_category, known), (number, number(written))]
    for key, wanted in keys:
        matches = [label for label in classes if key(label) == wanted]
        if wanted is not None and len(matches) == 1:
            return matches[0]
    return None


def as_classes(y: Any, classes: Collection[Any]) -> Any:
    """The labels `y`, with any text that stands for one of a model's classes as that class."""
    labels = np.asarray(y)
    if labels.dtype.kind not in "OUT":
        return y
    written = {label for label in labels.ravel().tolist() if isinstance(label, str)}
    found = {label: find_label(label, classes) for label in written.difference(classes)}
    changes = {label: own for label, own in found.items() if own is not None}
    return respell(labels.ravel(), changes).tolist() if changes else y


def as_declared(y: np.ndarray) -> Any:
    """Checked labels, in a form in which any part of them keeps its classes apart."""
    return pd.Categorical(y) if infer_dtype(y) == "string" else y


def _is_declared(given: Any) -> bool:
    dtypes = given.dtypes if isinstance(given, pd.DataFrame) else [getattr(given, "dtype", None)]
    return any(map(is_declared_categorical, dtypes))


def _one_for_each_row(given: Any, rows: int, argument: str, noun: str) -> np.ndarray:
    if given is None:
        raise ValueError("The search requires y to be passed, but the target y is None.")
    # One piece of text in a list would turn all its numbers, and NaN, into text.
    vector = np.asarray(given, dtype=object if isinstance(given, list | tuple) else None)
    if vector.ndim == 2 and vector.shape[1] == 1:
        warnings.warn(
            f"A column-vector {argument} was passed when a 1d array was expected. "
            f"Give it the shape (n_samples,), for example with ravel().",
            DataConversionWarning,
            stacklevel=4,
        )
        vector = vector[:, 0]
    if vector.ndim != 1:
        raise ValueError(
            f"{argument} should be a 1d array with one {noun} for each row, "
            f"but its shape is {vector.shape}."
            + " Give one target at a time; only the fit of a regressor takes several."
            * (argument == "y" and vector.ndim == 2)
        )
    if len(vector) != rows:
        raise ValueError(
            f"X has {rows} rows and {argument} has {len(vector)}; give one {noun} for each row."
        )
    if (missing := pd.isna(vector)).any():
        others = f" and in {missing.sum() - 1:,} more" if missing.sum() > 1 else ""
        raise ValueError(
            f"The {noun} is missing in {name_row(given, int(missing.argmax()))}{others}. "
            f"Give every row a {noun}, or drop the rows that have none."
        )
    plain = {"boolean", "floating", "integer", "mixed-integer-float"}
    if vector.dtype == object and infer_dtype(vector) in plain:
        return np.array(vector.tolist())
    return vector


def _count(labels: np.ndarray, y: Any) -> tuple[np.ndarray, np.ndarray]:
    try:
        return np.unique(labels, return_counts=True)
    except TypeError as error:
        row = next((i for i, label in enumerate(labels) if type(label) is not type(labels[0])), 1)
        raise ValueError(
            f"Unknown label type: {labels[0]!r} in {name_row(y, 0)} and {labels[row]!r} in "
            f"{name_row(y, row)} cannot be put in order. Give all labels as text, or as numbers."
        ) from error


def _check_classes(classes: np.ndarray, counts: np.ndarray) -> None:
    rows, alone = counts.sum(), np.count_nonzero(counts == 1)
    if len(classes) == 1:
        raise ValueError(
            f"The target has only one class, {name_some(classes.tolist())}; "
            "give rows of at least two."
        )
    if rows > _ROWS_TO_JUDGE and alone > rows / 2:
        raise ValueError(
            f"The target looks continuous, or like an ID: {alone:,} of the {rows:,} rows have a "
            f"label that no other row has. {_USE_REGRESSION} Otherwise choose another column."
        )
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"The target has {len(classes):,} classes; the limit is {MAX_CLASSES:,}. Merge rare "
            f"classes. {_USE_REGRESSION}"
        )
    if alone > _LONE_CLASSES:
        warn_of_data(f"{alone:,} of the {len(classes):,} classes have one row. {_USE_REGRESSION}")
