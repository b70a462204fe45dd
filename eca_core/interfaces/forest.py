"""Decision trees as plain arrays, all walked at once."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from eca_core.numerics import Floats, Indices, in_blocks
from eca_core.tracing import is_traced, lookup


class Tree(NamedTuple):
    """One tree as scikit-learn numbers its nodes, where a leaf has negative children."""

    left: Indices
    right: Indices
    features: Indices
    thresholds: Floats
    leaves: Floats

    @classmethod
    def of(cls, grown: Any, values: Floats) -> Self:
        """Copy the `tree_` of a scikit-learn estimator, given a row of `values` for each node."""
        nodes = grown.children_left, grown.children_right, grown.feature, grown.threshold
        left, right, features, thresholds = (column.copy() for column in nodes)
        return cls(left, right, features, thresholds, values[left < 0].astype(np.float32))


@dataclass(frozen=True, eq=False)
class Forest:
    """The sum of several trees, whose forks and leaves are numbered throughout.

    Build one with `of`. A root or link is the index of a fork, or the complement ``~i`` of that of
    leaf i.

    Parameters
    ----------
    roots : ndarray of shape (trees,)
    features, thresholds : ndarray of shape (forks,)
        A row takes a fork's second link if that feature, in single precision, is above the
        threshold.
    links : ndarray of shape (forks, 2)
    leaves : ndarray of shape (leaves, outputs)
    """

    roots: Indices
    features: Indices
    thresholds: Floats
    links: Indices
    leaves: Floats

    @classmethod
    def of(cls, trees: Iterable[Tree]) -> Self:
        """The forest of these trees."""
        columns = list(zip(*trees, strict=True))
        sizes = np.array([len(nodes) for nodes in columns[0]])
        left, right, features, thresholds, leaves = map(np.concatenate, columns)
        forks, starts = left >= 0, sizes.cumsum() - sizes
        link = np.where(forks, forks.cumsum() - 1, -(~forks).cumsum()).astype(np.int32)
        children = np.column_stack([left[forks], right[forks]]) + starts.repeat(sizes)[forks, None]
        features = features[forks].astype(np.int32)
        return cls(link[starts], features, thresholds[forks], link[children], leaves)

    def __call__(self, X: Floats) -> Floats:
        """For each row, the sum of the leaves that it reaches."""
        if is_traced(X):
            return self._traced_leaves(X).astype(np.float64).sum(axis=1)
        return self._combined(X, lambda leaves: leaves.sum(axis=0, dtype=np.float64))

    def stages(self, X: Floats, counts: Indices) -> Floats:
        """Those sums over the first `counts` trees, by row, count and output."""
        return self._combined(
            X, lambda leaves: leaves.cumsum(axis=0, dtype=np.float64)[counts - 1].swapaxes(0, 1)
        )

    def _combined(self, X: Floats, combine: Callable[[Floats], Floats]) -> Floats:
        width = len(self.roots) * max(32, self.leaves.shape[1])
        return in_blocks(lambda block: combine(self._walk(block)), _rounded(X), width)

    def _walk(self, X: Floats) -> Floats:
        """The leaves that are reached, by tree, row and output."""
        reached = self.roots.repeat(len(X)).astype(np.intp)
        walkers = np.flatnonzero(reached >= 0)
        forks, starts = reached[walkers], walkers % len(X) * X.shape[1]
        while len(walkers):
            right = X.take(starts + self.features.take(forks)) > self.thresholds.take(forks)
            reached[walkers] = forks = self.links.take(2 * forks + right)
            going = np.flatnonzero(forks >= 0)
            walkers, forks, starts = walkers.take(going), forks.take(going), starts.take(going)
        return self.leaves.take(~reached.reshape(-1, len(X)), axis=0)

    def _traced_leaves(self, X: Floats) -> Floats:
        """By row, tree and output. All take equally many steps, as a leaf leads to itself."""
        forks, leaves = len(self.features), len(self.leaves)
        roots, links = (np.where(to < 0, forks + ~to, to) for to in (self.roots, self.links))
        stay = np.arange(forks, forks + leaves, dtype=links.dtype)
        left, right = np.append(links[:, 0], stay), np.append(links[:, 1], stay)
        features, thresholds = (np.pad(a, (0, leaves)) for a in (self.features, self.thresholds))
        X, level = _rounded(X).astype(np.float64), roots
        at = roots + np.zeros_like(X[:, :1], roots.dtype)
        while len(level := level[level < forks]):
            above = np.take_along_axis(X, lookup(features, at), 1) > lookup(thresholds, at)
            at, level = np.where(above, lookup(right, at), lookup(left, at)), links[level].ravel()
        return lookup(self.leaves, at - forks)


def _rounded(X: Floats) -> Floats:
    """As in training, values are compared after rounding to single precision."""
    return np.clip(X, -1e38, 1e38).astype(np.float32)
