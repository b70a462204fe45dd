"""Looks for training rows in what a fitted plugin would store."""

import io
import pickle
from contextlib import suppress
from typing import Any

import numpy as np
from scipy.stats import rankdata

from eca_core.interfaces import FeatureTransform
from eca_core.numerics import Floats
from eca_core.storage.training_rows import without_embedding

# The rank correlation from which a vector counts as a row. Rounding and ties keep it below 1.
LIKENESS = 0.98


def arrays_in(plugin: Any) -> list[np.ndarray]:
    """Every array and every list of numbers in a fitted plugin, however deep."""
    found = []

    class Collector(pickle.Pickler):
        def persistent_id(self, thing: Any) -> int | None:
            if isinstance(thing, np.ndarray | list | tuple):
                with suppress(Exception):  # It may be ragged, or hold objects of any kind.
                    found.append(np.asarray(thing))
            # A class of a notebook cannot be pickled.
            return 0 if isinstance(thing, type) else None

    is_transform = isinstance(plugin, FeatureTransform)
    Collector(io.BytesIO()).dump(without_embedding(plugin) if is_transform else plugin)
    return [array for array in found if array.dtype.kind in "iuf" and array.size > 1]


def has_a_row(array: np.ndarray, X: Floats) -> bool:
    """Whether some vector in the array rises and falls with a row of `X`, whatever its scale."""
    features = X.shape[1]
    lines = [array.swapaxes(at, -1) for at, size in enumerate(array.shape) if size == features]
    if not lines and array.size % features == 0:
        lines = [array, array.reshape(features, -1).T]
    rows = _unit_ranks(X)
    likeness = (_unit_ranks(line.reshape(-1, features)) @ rows.T for line in lines)
    return any((np.abs(part) > LIKENESS).any() for part in likeness)


def has_numbers_for_each(arrays: list[np.ndarray], rows: int) -> bool:
    """Whether an array has more than a label or a weight for each of so many rows."""
    return any(rows in array.shape and array.size > rows for array in arrays)


def _unit_ranks(vectors: np.ndarray) -> Floats:
    ranks = rankdata(vectors, axis=1) - (vectors.shape[1] + 1) / 2
    return ranks / np.maximum(np.linalg.norm(ranks, axis=1, keepdims=True), 1)
