"""The step that sets several representations of the structured block side by side."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from eca_core.model.naming import Step, distinct
from eca_core.model.pretreatment import Pretreat
from eca_core.numerics import Floats

Branch = Sequence[tuple[str, Pretreat]]


class Join(Step):
    """Applies several chains of pretreatments to an arranged matrix, and joins their outputs.

    Each output is centred, and scaled to a mean squared length of 1 on the training rows. So a
    linear kernel on the join is the sum of their kernels, each with a mean diagonal of 1. The
    columns of a plain table, which have units of their own, are standardised first; a signal keeps
    its shape. The other columns come first, once and as they are.

    Parameters
    ----------
    branches : sequence of sequences of (str, Pretreat)
        The named steps of each chain. Copies of them are fitted.

    Attributes
    ----------
    branches_ : list
        The fitted steps, in the same form.
    center_, factors_ : ndarray
        What is subtracted from each column of the output, and what it is then multiplied by.
    """

    def __init__(self, branches: Sequence[Branch]) -> None:
        self.branches = branches

    def fit(self, X: Floats, y: ArrayLike | None = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Floats, y: ArrayLike | None = None) -> Floats:
        branches, outputs = unfitted(self.branches), []
        for branch in branches:
            output = X
            for _, step in branch:
                output = step.fit_transform(output)
            outputs.append(output)
        return self.adopt(branches, outputs)

    def adopt(self, branches: Sequence[Branch], outputs: Sequence[Floats]) -> Floats:
        """`fit_transform`, given the fitted branches and their outputs for the training rows."""
        self.branches_ = [list(branch) for branch in branches]
        X, structures = self._stacked(outputs), [own[-1][1].structure_ for own in branches]
        self.center_, self.factors_ = np.zeros(X.shape[1]), np.ones(X.shape[1])
        edges = accumulate((len(own.columns) for own in structures), initial=self._others)
        for structure, (start, stop) in zip(structures, pairwise(edges), strict=True):
            block, center = X[:, start:stop], self.center_[start:stop]
            # A constant column's mean is taken from a row, which leaves it at exactly zero.
            center[:] = np.where((block == block[0]).all(axis=0), block[0], block.mean(axis=0))
            block -= center
            variances = np.einsum("ij,ij->j", block, block) / len(block)
            is_table = structure.kind == "table"
            spreads = variances * np.count_nonzero(variances) if is_table else variances.sum()
            self.factors_[start:stop] = np.where(spreads > 0, spreads, np.inf) ** -0.5
        X *= self.factors_
        return X

    def transform(self, X: Floats) -> Floats:
        outputs = []
        for branch in self.branches_:
            output = X
            for _, step in branch:
                output = step.transform(output)
            outputs.append(output)
        return self.joined(outputs)

    def joined(self, outputs: Sequence[Floats]) -> Floats:
        """`transform`, given the branches' outputs."""
        X = self._stacked(outputs)
        X -= self.center_
        X *= self.factors_
        return X

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        parts = [Pipeline(own).get_feature_names_out(input_features) for own in self.branches_]
        return distinct(parts[0], *(names[self._others :] for names in parts[1:]))

    @property
    def _others(self) -> int:
        return len(self.branches_[0][0][1].structure.others)

    def _stacked(self, outputs: Sequence[Floats]) -> Floats:
        return np.hstack([outputs[0], *(output[:, self._others :] for output in outputs[1:])])


def unfitted(branches: Sequence[Branch]) -> list[Branch]:
    return [[(name, clone(step)) for name, step in branch] for branch in branches]


def unfolded(pipeline: Pipeline) -> Iterator[tuple[str, Any]]:
    """The named steps of a fitted pipeline, with those inside a join before it."""
    for name, step in pipeline.steps:
        if isinstance(step, Join):
            yield from (pair for branch in step.branches_ for pair in branch)
        yield name, step
