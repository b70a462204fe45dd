"""How well a transform keeps the neighbours of rows that it never saw."""

from typing import Any

import numpy as np
from scipy.spatial.distance import pdist, squareform
from sklearn import config_context
from sklearn.pipeline import Pipeline

from eca_core.numerics import Floats, Indices, principal_axes
from eca_core.pipeline.stages import TRANSFORM

NEIGHBORS = 5
# The figures and the picture are of at most so many rows.
MOST_ROWS = 300
QUALITIES = ("trustworthiness", "continuity", "neighbors_kept")


def around_transform(pipeline: Pipeline, X: Any) -> tuple[Floats, Floats]:
    """What a fitted pipeline's transform gets and gives for the rows of a table."""
    with config_context(transform_output="default"):
        for _, step in pipeline.steps[: list(pipeline.named_steps).index(TRANSFORM.name)]:
            X = step.transform(X)
        return X, pipeline[TRANSFORM.name].transform(X.copy())


def qualities(original: Floats, embedded: Floats, neighbors: int = NEIGHBORS) -> dict[str, float]:
    """Trustworthiness, continuity and the share of neighbours that are kept, each at most 1.

    The first falls with false neighbours in the embedding, and the second with lost ones.

    References
    ----------
    Venna and Kaski (2006). Local multidimensional scaling. Neural Networks 19.
    """
    rows = len(original)
    if (k := min(neighbors, (rows - 1) // 2)) < 1:
        return dict.fromkeys(QUALITIES, np.nan)
    before, after = _ranks(original), _ranks(embedded)
    worst = rows * k * (2 * rows - 3 * k - 1) / 2
    trust = 1 - np.maximum(before[after <= k] - k, 0).sum() / worst
    continuity = 1 - np.maximum(after[before <= k] - k, 0).sum() / worst
    kept = np.mean(before[after <= k] <= k)
    return dict(zip(QUALITIES, map(float, (trust, continuity, kept)), strict=True))


def on_plane(embedded: Floats) -> Floats:
    """Two coordinates for each row: the embedding's own, or those on its two principal axes."""
    if embedded.shape[1] > 2:
        mean, _, axes = principal_axes(embedded)
        embedded = (embedded - mean) @ axes[:, :2]
    return np.pad(embedded, ((0, 0), (0, 2 - embedded.shape[1])))


def _ranks(points: Floats) -> Indices:
    """For each row, how near each other row is, from 1. The row itself comes last."""
    distances = squareform(pdist(points, "sqeuclidean"))
    np.fill_diagonal(distances, np.inf)
    return distances.argsort(axis=1, kind="stable").argsort(axis=1) + 1
