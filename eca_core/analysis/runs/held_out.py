"""Predictions for held-out rows, with their decisions and their score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from eca_core.numerics import Floats, Indices
from eca_core.tables import Table
from eca_core.targets import Target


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
    def threshold(self) -> Floats | None:
        """As an `Output` takes it."""
        return None if np.isnan(self.thresholds).all() else self.thresholds

    def labels(self, target: Target) -> np.ndarray:
        """What `predict` gave."""
        return replace(target.output, threshold=self.threshold).labels(self.outputs)

    def score(self, target: Target, table: Table) -> float:
        """The target's score, or NaN if that needs a class that the rows lack."""
        try:
            return target.score_at(self.threshold, self.outputs, self.rows, table)
        except ValueError:
            if not target.absent(self.rows):
                raise
            return np.nan
