"""The steps that apply pretreatments to the structured block of a table."""

from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from eca_core.interfaces import Preprocessor
from eca_core.model.naming import Step, distinct, names_at
from eca_core.model.structure import Structure
from eca_core.numerics import Floats
from eca_core.tables import Encoding
from eca_core.tracing import as_floats


class Arrange(Step):
    """Puts the other columns first, as they are, and then the block, in order and imputed.

    A missing value in the block becomes the median of its column in the training rows. If there is
    nothing to move or impute, the output is the input itself.

    Parameters
    ----------
    structure : Structure
        The structure of the typed matrix.

    Attributes
    ----------
    structure_ : Structure
        The structure of the output.
    order_ : ndarray of int, or None
        The input column of each output column; None if no column moves.
    """

    def __init__(self, structure: Structure) -> None:
        self.structure = structure

    def fit(self, X: Floats, y: ArrayLike | None = None) -> Self:
        X, structure = np.asarray(X), self.structure
        others, total = len(structure.others), len(structure.others) + len(structure.columns)
        if X.shape[1] != total:
            raise ValueError(f"X has {X.shape[1]} columns, but the structure describes {total}.")
        self.structure_ = replace(structure, columns=range(others, total), others=(*range(others),))
        in_place = structure.columns == self.structure_.columns
        self.order_ = None if in_place else np.array([*structure.others, *structure.columns])
        self.encoding_ = Encoding.learn(self._ordered(X)[:, others:])
        return self

    def transform(self, X: Floats) -> Floats:
        X, others = self._ordered(as_floats(X)), len(self.structure.others)
        block = X[:, others:]
        imputed = self.encoding_(block)
        return X if imputed is block else np.hstack([X[:, :others], imputed])

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return names_at([*self.structure.others, *self.structure.columns], input_features)

    def _ordered(self, X: Floats) -> Floats:
        return X if self.order_ is None else X.take(self.order_, axis=1)


class Pretreat(Step):
    """Applies one plugin to the block of an arranged matrix, and passes the other columns through.

    Parameters
    ----------
    plugin : Preprocessor
        The pretreatment. Copies of it are fitted.
    structure : Structure
        The `structure_` of the step before. Its gaps and its image width apply only to a block
        with as many columns as it describes.

    Attributes
    ----------
    plugins_ : list of Preprocessor
        One fitted copy or, if the plugin is local, one for each stretch between gaps.
    structure_ : Structure
        The structure of the output.
    """

    def __init__(self, plugin: Preprocessor, structure: Structure) -> None:
        self.plugin = plugin
        self.structure = structure

    def fit(self, X: Floats, y: ArrayLike | None = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Floats, y: ArrayLike | None = None) -> Floats:
        X, structure = np.asarray(X), self.structure
        others = len(structure.others)
        size = X.shape[1] - others
        if size != len(structure.columns):
            structure = replace(structure, gaps=(), width=1)
        cuts = (0, *(structure.gaps if self.plugin.local else ()), size) if size else (0,)
        self.edges_ = tuple(others + cut for cut in cuts)
        stretches = self._stretches(X)
        self.plugins_ = [self._unfitted(structure.width) for _ in stretches]
        parts = [p.fit_transform(part) for p, part in zip(self.plugins_, stretches, strict=True)]
        widths = [part.shape[1] for part in parts]
        kind = self.plugin.output_structure or structure.kind
        self.structure_ = Structure(
            kind,
            columns=range(others, others + sum(widths)),
            others=(*range(others),),
            gaps=self._moved(structure.gaps, size, widths) if kind == "ordered" else (),
            width=structure.width if kind == "image" and widths == [size] else 1,
        )
        return self._joined(X, parts)

    def transform(self, X: Floats) -> Floats:
        X = as_floats(X)
        if X.shape[1] != self.edges_[-1]:
            raise ValueError(f"X has {X.shape[1]} columns, but had {self.edges_[-1]} at fit.")
        pairs = zip(self.plugins_, self._stretches(X), strict=True)
        return self._joined(X, [plugin.transform(stretch) for plugin, stretch in pairs])

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        names = names_at(range(self.edges_[-1]), input_features)
        pairs = zip(self.plugins_, pairwise(self.edges_), strict=True)
        parts = [plugin.get_feature_names_out(names[slice(*edges)]) for plugin, edges in pairs]
        return distinct(names[: self.edges_[0]], *parts)

    def _unfitted(self, width: int) -> Preprocessor:
        plugin, name = clone(self.plugin), self.plugin.width_parameter
        if name is not None and getattr(plugin, name) is None:
            plugin.set_params(**{name: width})
        return plugin

    def _stretches(self, X: Floats) -> list[Floats]:
        # `shared` functions recognise an array by its identity, so a whole matrix is not sliced.
        if self.edges_ == (0, X.shape[1]):
            return [X]
        return [X[:, start:stop].copy() for start, stop in pairwise(self.edges_)]

    def _joined(self, X: Floats, parts: list[Floats]) -> Floats:
        others = self.edges_[0]
        is_alone = len(parts) == 1 and not others
        return as_floats(parts[0]) if is_alone else np.hstack([X[:, :others], *parts])

    def _moved(self, gaps: tuple[int, ...], size: int, widths: list[int]) -> tuple[int, ...]:
        """Where the gaps lie in the output."""
        if self.plugin.local or not gaps:
            return tuple(accumulate(widths[:-1]))
        if hasattr(self.plugin, "get_support"):
            kept = self.plugins_[0].get_support(indices=True)
            return tuple(sorted(set(np.searchsorted(kept, gaps).tolist()) - {0, len(kept)}))
        return gaps if widths == [size] else ()
