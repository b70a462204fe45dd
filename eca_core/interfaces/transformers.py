"""The kind of plugin that learns a representation of the rows."""

from abc import abstractmethod
from collections.abc import Callable
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags

from eca_core.arguments import check_count
from eca_core.interfaces.plugin import Plugin, Shape
from eca_core.numerics import Floats, Indices


class FeatureTransform(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Plugin):
    """Base class of the steps that learn a representation.

    Write `_fit`. In it, either set `extension_` to one of the out-of-sample extensions in
    `eca_core.interfaces`, or store what your own `_transform` needs.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the embedding.

    Attributes
    ----------
    out_of_sample : str
        Declares how rows that were not seen in training are embedded, such as "projection".
    supervised : bool
        Declares that `_fit` needs the labels.
    rescale : bool
        Declares that a search should rescale the output, as it does by default.
    n_components_ : int
        The dimension used: `n_components`, or `max_components` if that is lower.
    embedding_ : ndarray of shape (rows, n_components_)
        The method's own coordinates of the training rows. `fit_transform` passes those rows
        through the extension instead, as it would any others.
    """

    out_of_sample: ClassVar[str]
    supervised: ClassVar[bool] = False
    rescale: ClassVar[bool] = True

    extension_: Callable[[Floats], Floats]

    def __init__(self, n_components: int = 2) -> None:
        self.n_components = n_components

    def max_components(self, shape: Shape) -> int:
        """The largest dimension that the method can give on data of this shape."""
        return min(shape.rows - 1, shape.features)

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Learn the embedding from the rows of `X`, and their labels `y` if it is supervised."""
        self._learn(self._training_rows(X), y)
        return self

    def fit_transform(self, X: ArrayLike, y: ArrayLike | None = None) -> Floats:
        """The same as ``fit(X, y).transform(X)``."""
        if type(self).fit is not FeatureTransform.fit:
            return self.fit(X, y).transform(X)
        rows = self._training_rows(X)
        has_own_coordinates = self._learn(rows, y)
        return self._transform(rows) if has_own_coordinates else self.embedding_.copy()

    def transform(self, X: ArrayLike) -> Floats:
        """Embed each row of `X`."""
        return self._transform(self._new_rows(X))

    @abstractmethod
    def _fit(self, X: Floats, y: Indices | None) -> Floats | None:
        """Learn an embedding in `n_components_` dimensions.

        `X` is a finite float matrix of at least two rows, which must not be changed. `y` holds
        class indices from 0 if the transform is supervised, and is None otherwise. Return the
        method's own coordinates of the rows, or None if those are what `_transform` gives.
        """

    def _transform(self, X: Floats) -> Floats:
        """Embed each row, independently of the others."""
        return self.extension_(X)

    def _learn(self, X: Floats, y: ArrayLike | None) -> bool:
        if len(X) < 2:
            raise ValueError(f"{type(self).__name__} needs at least two rows, and got 1 sample.")
        codes = self._labels(y, len(X))[1] if self.supervised else None
        wanted = check_count("n_components", getattr(self, "n_components", X.shape[1]))
        shape = Shape(*X.shape) if codes is None else Shape(len(X), X.shape[1], codes.max() + 1)
        self.n_components_ = int(max(1, min(wanted, self.max_components(shape))))
        own = self._fit(X, codes)
        self.embedding_ = np.asarray(self._transform(X) if own is None else own)
        return own is not None

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.supervised
        return tags
