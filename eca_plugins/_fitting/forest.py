"""Decision trees as plain arrays, all walked at once."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from eca_core.numerics import Floats, Indices
from eca_plugins._fitting.geometry import in_blocks


class Tree(NamedTuple):
    """One tree. A link is the index of a fork, or the complement ``~i`` of that of leaf i."""

    root: int
    features: Indices
    thresholds: Floats
    links: Indices
    leaves: Floats

    @classmethod
    def of(cls, grown: Any, values: Floats) -> Self:
        """Copy the `tree_` of a scikit-learn estimator, given a row of `values` for each node."""
        forks = grown.children_left >= 0
        link = np.where(forks, forks.cumsum() - 1, -(~forks).cumsum())
        children = np.column_stack([grown.children_left[forks], grown.children_right[forks]])
        leaves = values[~forks].astype(np.float32)
        return cls(link[0], grown.feature[forks], grown.threshold[forks], link[children], leaves)


@dataclass(frozen=True, eq=False)
class Forest:
    """The sum of several trees, whose forks and leaves are numbered throughout."""

    roots: Indices
    features: Indices
    thresholds: Floats
    links: Indices
    leaves: Floats

    @classmethod
    def of(cls, trees: Iterable[Tree]) -> Self:
        roots, features, thresholds, links, leaves = zip(*trees, strict=True)
        forks, sizes = np.array([[len(part) for part in parts] for parts in (links, leaves)])

        def renumbered(link: Indices, tree: Indices) -> Indices:
            shift = np.where(
                link < 0, (sizes - sizes.cumsum())[tree], (forks.cumsum() - forks)[tree]
            )
            return (link + shift).astype(np.int32)

        each = np.arange(len(roots))
        return cls(
            renumbered(np.array(roots), each),
            np.concatenate(features, dtype=np.int32),
            np.concatenate(thresholds),
            renumbered(np.concatenate(links), each.repeat(forks)[:, None]),
            np.concatenate(leaves),
        )

    def __call__(self, X: Floats) -> Floats:
        """For each row, the sum of the leaves that it reaches."""
        # As in training, values are compared after rounding to single precision.
        rows = np.clip(X, -1e38, 1e38).astype(np.float32)
        return in_blocks(self._walk, rows, len(self.roots) * max(32, self.leaves.shape[1]))

    def _walk(self, X: Floats) -> Floats:
        reached = self.roots.repeat(len(X)).astype(np.intp)
        walkers = np.flatnonzero(reached >= 0)
        forks, starts = reached[walkers], walkers % len(X) * X.shape[1]
        while len(walkers):
            right = X.take(starts + self.features.take(forks)) > self.thresholds.take(forks)
            reached[walkers] = forks = self.links.take(2 * forks + right)
            going = np.flatnonzero(forks >= 0)
            walkers, forks, starts = walkers.take(going), forks.take(going), starts.take(going)
        leaves = self.leaves.take(~reached.reshape(-1, len(X)), axis=0)
        return leaves.sum(axis=0, dtype=np.float64)
