"""The features of a fitted pipeline: its typed columns, or what the user's first step gives."""

from copy import copy
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.pipeline import Pipeline

from eca_core.numerics import Floats, Indices

# The mean of fewer rows would give away too much of each.
FEWEST_AVERAGED = 3
# A sample has so many rows of each stratum before it has more of any.
FEWEST_SAMPLED = 5


def split_at_features(pipeline: Pipeline) -> tuple[Pipeline, Pipeline]:
    """The steps that give the features, of which the last is a `TypeColumns`, and the others."""
    names = list(pipeline.named_steps)
    end = names.index("types") + 1 if "types" in names else 1
    return pipeline[:end], pipeline[end:]


def typed_features(pipeline: Pipeline, X: Any) -> Floats:
    """The features of a table's rows, with NaN for missing cells and codes for categories."""
    with config_context(transform_output="default"):
        return split_at_features(pipeline)[0].transform(X)


def steps_reading(pipeline: Pipeline, read: Indices) -> Pipeline:
    """The steps after the features, made to take a matrix of only the features at `read`.

    Those must include all on which the pipeline's predictions depend.
    """
    head, tail = split_at_features(pipeline)
    if len(read) == len(head[-1].names_):
        return tail
    name, first = tail.steps[0]
    first = copy(first)
    # A screen also passes on columns that the next step drops, and any column can stand for those.
    first.columns_ = np.searchsorted(read, first.columns_).clip(max=len(read) - 1)
    return Pipeline([(name, first), *tail.steps[1:]])


def positions_of(wanted: Any, names: Any) -> Indices:
    """Where the `wanted` names lie among `names`, ascending."""
    wanted = set(wanted)
    return np.flatnonzero([name in wanted for name in names])


def stratified_sample(strata: Indices, size: int) -> Indices:
    """At most `size` rows, always the same, with a few of each stratum and otherwise its share."""
    if len(strata) <= size:
        return np.arange(len(strata))
    shuffled = np.random.default_rng(0).permutation(len(strata))
    order, sizes = shuffled[np.argsort(strata[shuffled], kind="stable")], np.bincount(strata)
    ranks = np.arange(len(order)) - (np.cumsum(sizes) - sizes)[strata[order]]
    turns = np.where(ranks < FEWEST_SAMPLED, ranks - FEWEST_SAMPLED, ranks / sizes[strata[order]])
    return np.sort(order[np.argsort(turns, kind="stable")[:size]])


def evenly(positions: Indices, most: int) -> Indices:
    """At most so many of the positions, evenly spaced."""
    if len(positions) <= most:
        return positions
    return positions[np.linspace(0, len(positions) - 1, most).round().astype(np.intp)]


def stratum_means(matrix: Floats, strata: Indices) -> tuple[Floats, Indices]:
    """The mean row of each stratum that occurs, and the position of each row's among them."""
    codes = np.unique(strata, return_inverse=True)[1]
    members = codes == np.arange(codes.max() + 1)[:, None]
    return (members / members.sum(axis=1, keepdims=True)) @ matrix, codes
