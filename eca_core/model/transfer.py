"""The step that makes the rows of one instrument look like those of another."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin

from eca_core.numerics import Floats, Indices
from eca_core.tracing import as_floats


@dataclass(frozen=True, eq=False)
class AffineMap:
    """Adds to each row a shift, and a banded and a low-rank function of its deviation.

    A missing cell stays missing, and adds nothing to the others.

    Parameters
    ----------
    center, shift : ndarray of shape (columns,)
    neighbors, weights : ndarray of shape (band, columns)
        Each column gains the deviations of these columns, times these weights.
    readers, directions : ndarray of shape (rank, columns)
        A row gains each direction, times the product of its deviation with that reader.
    """

    center: Floats
    shift: Floats
    neighbors: Indices
    weights: Floats
    readers: Floats
    directions: Floats

    @classmethod
    def shifting(cls, center: Floats, shift: Floats) -> Self:
        """The map that only adds the `shift`."""
        none = np.empty((0, len(center)))
        return cls(center, shift, none.astype(np.intp), none, none, none)

    def __call__(self, rows: Floats) -> Floats:
        """The mapped rows, which may be traced."""
        deviations, mapped = np.where(np.isnan(rows), 0.0, rows - self.center), rows + self.shift
        for neighbors, weights in zip(self.neighbors, self.weights, strict=True):
            mapped = mapped + deviations.take(neighbors, axis=1) * weights
        if len(self.directions):
            mapped = mapped + deviations @ self.readers.T @ self.directions
        return mapped


class Transfer(TransformerMixin, BaseEstimator):
    """Keeps some columns, and applies a map that `adapt` has learned. Fitting changes nothing.

    Parameters
    ----------
    mapping : AffineMap
    columns : ndarray of int
        The positions that are kept and mapped.

    Attributes
    ----------
    columns_ : ndarray of int
        The same.
    """

    def __init__(self, mapping: AffineMap, columns: Indices) -> None:
        self.mapping = mapping
        self.columns = columns

    def fit(self, X: Floats | None = None, y: ArrayLike | None = None) -> Self:
        self.columns_ = self.columns
        return self

    def transform(self, X: Floats) -> Floats:
        return self.mapping(as_floats(X).take(self.columns_, axis=1))
