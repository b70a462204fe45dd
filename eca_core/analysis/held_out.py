"""Predictions for held-out rows: the user's names for the rows, the decisions and the score."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from eca_core.numerics import Floats, Indices
from eca_core.tables import Table, name_row
from eca_core.tables.spellings import unify_spellings
from eca_core.targets import Classes, Target


@dataclass(frozen=True)
class HeldOut:
    """What models predicted for some `rows` of a table.

    `outputs` are in the form that a target scores. `thresholds` has that of each row's model, or
    NaN where the model predicts the most probable class.
    """

    rows: Indices
    outputs: Floats
    thresholds: Floats

    @classmethod
    def of(cls, rows: Indices, outputs: ArrayLike, threshold: float | None = None) -> "HeldOut":
        thresholds = np.full(len(rows), np.nan if threshold is None else threshold)
        return cls(rows, np.asarray(outputs, float), thresholds)

    @classmethod
    def pooled(cls, parts: Sequence["HeldOut"]) -> "HeldOut":
        arrays = ((part.rows, part.outputs, part.thresholds) for part in parts)
        return cls(*map(np.concatenate, zip(*arrays, strict=True)))

    @property
    def has_thresholds(self) -> bool:
        return not np.isnan(self.thresholds).all()

    def labels(self, target: Target) -> np.ndarray:
        """What `predict` gave."""
        if not (isinstance(target, Classes) and self.has_thresholds):
            return target.labels(self.outputs)
        probabilities = pd.DataFrame(self.outputs, columns=target.classes)
        return decide(probabilities, positive_of(target), self.thresholds)

    def has_every_class(self, target: Target) -> bool:
        if not isinstance(target, Classes):
            return True
        return len(np.unique(target.strata[self.rows])) == target.outputs

    def score(self, target: Target, scoring: Any, table: Table) -> float:
        """The score by the user's `scoring`, or NaN if that needs a class that the rows lack."""
        try:
            thresholds = self.thresholds if self.has_thresholds else None
            return target.score_at(thresholds, self.outputs, self.rows, table)
        except ValueError:
            if self.has_every_class(target):
                raise
            return np.nan


def decide(probabilities: pd.DataFrame, positive: Any, thresholds: Any) -> np.ndarray:
    """Each row's most probable class, or `positive` exactly where that reaches its threshold."""
    classes, values = probabilities.columns.tolist(), probabilities.to_numpy()
    codes = values.argmax(axis=1)
    if thresholds is not None:
        column, thresholds = classes.index(positive), np.asarray(thresholds)
        others = np.where(np.arange(len(classes)) == column, -1, values).argmax(axis=1)
        decided = np.where(values[:, column] >= thresholds, column, others)
        codes = np.where(np.isnan(thresholds), codes, decided)
    return probabilities.columns.to_numpy()[codes]


def positive_of(target: Target) -> Any:
    """The positive label as a plain value, or None if there is none."""
    return target.positive if isinstance(target, Classes) else None


def describe_rows(table: Table, groups: Any, batches: Any) -> pd.DataFrame:
    """For each row its position, its ID if the table has an index, and any group and batch."""
    columns = {"row": np.arange(len(table))}
    if isinstance(table, pd.DataFrame):
        columns["id"] = _plain(table.index.to_flat_index().to_numpy(object))
    for name, argument, given in (("group", "groups", groups), ("batch", "batches", batches)):
        if given is not None:
            columns[name] = unify_spellings(one_for_each_row(given, len(table), argument, name))
    return pd.DataFrame(columns)


def one_for_each_row(given: Any, rows: int, argument: str, noun: str) -> np.ndarray:
    """The values as numbers or as text. Unlike a training target's, they may all be the same."""
    values = np.asarray(given, object)
    if values.shape not in ((rows,), (rows, 1)):
        raise ValueError(
            f"X has {rows} rows, and {argument} has the shape {values.shape}. Give one {noun} for "
            "each row."
        )
    if (missing := pd.isna(values.ravel())).any():
        raise ValueError(
            f"The {noun} is missing in {name_row(given, int(missing.argmax()))}. Give every row a "
            f"{noun}, or drop the rows that have none."
        )
    return _plain(values.ravel())


def _plain(values: np.ndarray) -> np.ndarray:
    """Numbers stay numbers. Anything else becomes text, which can be sorted and stored."""
    typed = pd.Series(values, dtype=object).infer_objects().to_numpy()
    return typed if typed.dtype.kind in "biuf" else np.array([str(own) for own in values], object)
