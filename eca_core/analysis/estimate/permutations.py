"""Shuffled labels for a permutation test, which respect the groups of rows."""

from typing import Literal

import numpy as np

from eca_core.numerics import Floats, Indices

Scheme = Literal["rows", "groups", "within", "both"]

DESCRIPTIONS: dict[Scheme, str] = {
    "rows": "labels were shuffled among all rows",
    "groups": "whole groups traded labels",
    "within": "labels were shuffled within each group",
    "both": "groups traded their sets of labels, which were then shuffled within each group",
}

# Shuffling within groups is enough if at least this share of the labels' variance lies there.
LEAST_SHARE_WITHIN = 0.5


def choose_scheme(values: Floats, groups: Indices | None) -> Scheme:
    """The way of shuffling that moves the labels but keeps those of a group equally alike.

    `values` holds the labels as a matrix: a column of amounts, or an indicator for each class.
    For indicators, the share of the variance that lies within groups is the expected number of
    labels that shuffling within groups changes, divided by that for shuffling all rows.
    """
    if groups is None:
        return "rows"
    _, first, groups, sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    if (values == values[first][groups]).all():
        return "groups"
    means = np.column_stack([np.bincount(groups, column) / sizes for column in values.T])
    share = (values - means[groups]).var(axis=0).sum() / values.var(axis=0).sum()
    return "within" if share >= LEAST_SHARE_WITHIN else "both"


def permute(
    y: np.ndarray, groups: Indices | None, scheme: Scheme, rng: np.random.Generator
) -> np.ndarray:
    """The labels, shuffled by the `scheme`. Groups are numbered from 0, without gaps."""
    if groups is None:
        return rng.permutation(y)
    if scheme != "within":
        y = _traded(y, groups, rng)
    shuffled = np.empty_like(y)
    shuffled[np.argsort(groups)] = y[np.lexsort([rng.random(len(y)), groups])]
    return shuffled


def _traded(y: np.ndarray, groups: Indices, rng: np.random.Generator) -> np.ndarray:
    """Give each group the labels of another, in the same proportions if their sizes differ."""
    sizes = np.bincount(groups)
    members = np.split(np.argsort(groups, kind="stable"), np.cumsum(sizes)[:-1])
    traded = np.empty_like(y)
    for rows, donor in zip(members, rng.permutation(len(sizes)), strict=True):
        quantiles = (np.arange(len(rows)) + rng.random()) / len(rows)
        traded[rows] = np.sort(y[members[donor]])[(quantiles * sizes[donor]).astype(int)]
    return traded
