"""Finds the rows that measure one specimen again, where no column says so."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.stats import mannwhitneyu

from eca_core.numerics import Floats, Indices, nearest_neighbors
from eca_core.review.views import every, principal_scores

# Replicates are looked for in so many specimens at least, and in so many rows of each at most.
FEWEST_SPECIMENS, MOST_REPLICATES = 8, 30
# The same for replicates that are all but identical, as the points of a map may be.
FEWEST_MAPS, MOST_POINTS = 5, 200
# Whether there are replicates is decided from the neighbours of so many rows: of fewer in a tall
# table, where each has many distances.
PROBES, FEWEST_PROBES, DISTANCES = 250, 40, 2**21
# Above so many rows, the neighbours of all rows are looked for along a few principal axes.
EXACT_ROWS, TREE_AXES = 5_000, 6
# A row has near copies if the distance to its neighbours jumps after the first few. Real tables
# have clumps too, so a lesser jump counts only if it is the rule. Each line has the jump, how
# many times rarer it must be among evenly spread points, and the share of rows that must have it.
EVIDENCE = (1.5, 20, 0.7), (3, 100, 0.2), (10, 10_000, 0.02)
EVIDENCE_OF_MAPS = 10.0, 10_000, 0.3
# Or the jump is small, but comes after the same number of neighbours, above one, in so many rows.
# That tells little unless it could come after several numbers.
REGULAR, SEVERAL = (1.2, 0.5), 6
# A share below this must be reached in every view of the rows.
FEW = 0.1
# Replicates that are no near copies are still found if they stand in runs of one such length.
RUN_LENGTHS, RUN_CHANCE = range(2, 13), 1e-6


class _Jumps(NamedTuple):
    """For some rows: their neighbours, and the largest ratio of successive distances to those.

    `nearer` neighbours come before that `ratio`. Chance gives it once in `rarity` rows.
    """

    neighbors: Indices
    distances: Floats
    ratio: Floats
    nearer: Indices
    rarity: Floats

    def are_clear(self, ratio: float, rarity: float) -> np.ndarray:
        return (self.ratio > ratio) & (self.rarity > rarity)


def near_copies(views: Sequence[Floats]) -> Indices | None:
    """A code that near copies share, by the view of the rows that shows most of them, or None."""
    rows = len(views[0])
    probes, most = _probes(rows), min(MOST_REPLICATES, rows // FEWEST_SPECIMENS)
    jumps = [_jumps(points, probes, most) for points in views]
    if rows <= EXACT_ROWS:
        (ratio, rarity, needed), points = EVIDENCE_OF_MAPS, min(MOST_POINTS, rows // FEWEST_MAPS)
        maps = _jumps(views[0], probes, points)
        if np.mean(maps.are_clear(ratio, rarity) & (maps.nearer >= most)) >= needed:
            return _linked(views[0], points, ratio, rarity)
    for ratio, rarity, needed in EVIDENCE:
        shares = [own.are_clear(ratio, rarity).mean() for own in jumps]
        # A few rows may agree by nature in one view, as samples that one species dominates do.
        if max(shares) >= needed and min(shares) >= (needed if needed < FEW else 0):
            return _linked(views[shares.index(max(shares))], most, ratio, rarity)
    ratio, needed = REGULAR
    shares = [
        np.bincount(own.nearer, own.ratio > ratio, 3)[2:].max() / len(probes) for own in jumps
    ]
    best = max(shares)
    return (
        _linked(views[shares.index(best)], most, ratio, 1)
        if best >= needed and most >= SEVERAL
        else None
    )


def equal_amounts(views: Sequence[Floats], labels: Indices) -> Indices | None:
    """The labels' own codes, if few rows share each, and yet most share it with a neighbour."""
    if np.bincount(labels).max() > min(MOST_REPLICATES, len(labels) // FEWEST_SPECIMENS):
        return None
    probes = _probes(len(labels))
    nearest = (nearest_neighbors(points[probes], 2, points)[0] for points in views)
    share = max(np.mean(labels[pairs[:, 0]] == labels[pairs[:, 1]]) for pairs in nearest)
    return labels if share > 0.5 else None


def joined(*codes: Indices) -> Indices:
    """A code that two rows share if they share any of these."""
    rows = np.arange(len(codes[0]))
    firsts = (np.unique(own, return_index=True, return_inverse=True)[1:] for own in codes)
    return _components(
        len(rows), np.tile(rows, len(codes)), np.concatenate([first[at] for first, at in firsts])
    )


def _probes(rows: int) -> Indices:
    return np.arange(rows)[every(rows, min(PROBES, max(FEWEST_PROBES, DISTANCES // rows)))]


def _components(size: int, *ends: Indices) -> Indices:
    return connected_components(coo_array((np.ones(len(ends[0])), ends), (size, size)))[1]


def runs(views: Iterable[Floats], labels: Indices, rows: Indices) -> Indices | None:
    """A code for each run of `rows`, if each specimen was measured so many times over, or None.

    Each run then has one label, and the step to the next run is longer than the steps within. A
    change of class is a long step anyway, so it is left out unless most runs have their own label.
    """
    is_alike, chances = np.diff(labels) == 0, {}
    steps = [np.linalg.norm(np.diff(points, axis=0), axis=1) for points in views]
    for length in RUN_LENGTHS:
        is_end = np.diff(rows // length) > 0
        if is_end.sum() < FEWEST_SPECIMENS - 1 or is_alike[~is_end].mean() < 0.98:
            continue
        if (ends := is_end if labels.max() > is_end.sum() / 2 else is_end & is_alike).any():
            tests = (mannwhitneyu(own[ends], own[~is_end], alternative="greater") for own in steps)
            chances[length] = min(test.pvalue for test in tests)
    length = min(chances, key=chances.__getitem__, default=0)
    return rows // length if length and chances[length] < RUN_CHANCE else None


def _neighbors(points: Floats, rows: Indices, most: int) -> tuple[Indices, Floats]:
    """The first neighbour is the row itself, or an exact copy."""
    if len(rows) <= EXACT_ROWS:
        neighbors, squares = nearest_neighbors(points[rows], 2 * most + FEWEST_SPECIMENS, points)
        return neighbors, np.sqrt(squares)
    # Near copies are also near along a few axes, where a tree finds them without all distances.
    leading = principal_scores(points)[0][:, :TREE_AXES]
    candidates = KDTree(leading).query(leading, most + 2, eps=1)[1]
    distances = np.column_stack(
        [np.linalg.norm(points[column] - points, axis=1) for column in candidates.T]
    )
    order = np.argsort(distances, axis=1)
    return np.take_along_axis(candidates, order, 1), np.take_along_axis(distances, order, 1)


def _jumps(points: Floats, probes: Indices, most: int) -> _Jumps:
    """For specimens of at most so many rows."""
    neighbors, distances = _neighbors(points, probes, most)
    # Among few levels, rows agree by chance, so no distance counts as less than a fine step.
    steps = np.diff(np.sort(points[every(len(points), 2_000)], axis=0), axis=0)
    finest = max(np.quantile(steps.min(axis=0, where=steps > 0, initial=1), 0.25), 1e-9)
    reach = np.maximum(distances[:, 1:], finest)
    ratios = reach[:, 1:most] / reach[:, : most - 1]
    count, rows = ratios.argmax(axis=1) + 1, np.arange(len(reach))
    # In d dimensions, the number of neighbours grows as the d-th power of the distance.
    outer = np.minimum(4 * count + 4, reach.shape[1])
    growth = np.log(reach[rows, outer - 1] / reach[rows, count]) / np.log(outer / (count + 1))
    dimensions = min(1 / np.median(growth), points.shape[1])
    ratio = ratios.max(axis=1)
    return _Jumps(neighbors, distances, ratio, count, ratio ** (count * dimensions))


def _linked(points: Floats, most: int, ratio: float, rarity: float) -> Indices:
    """Each row is linked to the neighbours before its jump, if they are as near as copies are."""
    rows = np.arange(len(points))
    jumps = _jumps(points, rows, most)
    is_clear = jumps.are_clear(ratio, rarity)
    if not is_clear.any():
        return rows
    inner = jumps.distances[rows, jumps.nearer]
    usual, wide = np.quantile(inner[is_clear], [0.5, 0.9])
    # Where specimens lie close together, a row has no clear jump, but its copies are as near.
    limits = np.where((jumps.ratio > ratio) & (inner <= 3 * wide), inner, usual)
    is_link = jumps.distances <= limits[:, None]
    is_link[:, most:] = False
    codes = _components(len(rows), np.nonzero(is_link)[0], jumps.neighbors[is_link])
    # A longer chain of close rows is a dense region, and no specimen.
    return np.where(np.bincount(codes)[codes] > max(most, MOST_REPLICATES), len(rows) + rows, codes)
