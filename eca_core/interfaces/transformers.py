"""The kind of plugin that learns a representation of the rows."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import field
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from eca_core.interfaces.arguments import argument
from eca_core.interfaces.extensions import Projection
from eca_core.interfaces.naming import NamesOutput
from eca_core.interfaces.plugin import Plugin, Shape
from eca_core.interfaces.regressor import check_amounts
from eca_core.numerics import Floats


class FeatureTransform(NamesOutput, TransformerMixin, Plugin):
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
    targets : tuple of {"classification", "regression"}
        Declares the kinds of label that a supervised transform takes. One that takes both has the
        constructor argument `task`, which a search sets to the kind of its labels.
    rescale : bool
        Declares that a search should rescale the output, as it does by default.
    stateless : bool
        Declares that it learns nothing from the rows but their width, so that a search may apply
        it once for all folds.
    keeps_columns : bool
        Declares that each output column stands for the input column in its place, and has its name.
    n_components_ : int
        The dimension used: `n_components`, or `max_components` if that is lower.
    embedding_ : ndarray of shape (rows, n_components_)
        The method's own coordinates of the training rows. `fit_transform` passes those rows
        through the extension instead, as it would any others.
    """

    out_of_sample: ClassVar[str]
    supervised: ClassVar[bool] = False
    targets: ClassVar[tuple[str, ...]] = ("classification",)
    rescale: ClassVar[bool] = True
    stateless: ClassVar[bool] = False
    keeps_columns: ClassVar[bool] = False
    # Every extension of this package exports.
    exportable = True

    n_components: int = argument(2, least=1)

    if TYPE_CHECKING:
        extension_: Callable[[Floats], Floats] = field(init=False)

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

    @available_if(lambda self: self._is_invertible())
    def inverse_transform(self, X: ArrayLike) -> Floats:
        """For each embedded row, the row nearest to the training mean that has this embedding.

        Only linear transforms have this method.
        """
        check_is_fitted(self)
        embedded = check_array(X, dtype=np.float64)
        if embedded.shape[1] != self.n_components_:
            raise ValueError(
                f"X has {embedded.shape[1]} columns, but the embedding has {self.n_components_}."
            )
        return self._inverse_transform(embedded)

    def _is_invertible(self) -> bool:
        """Whether it has an inverse of its own, or is a `Projection` and nothing more."""
        own = type(self)
        if own._inverse_transform is not FeatureTransform._inverse_transform:
            return True
        if own._transform is not FeatureTransform._transform:
            return False
        if hasattr(self, "extension_"):
            return isinstance(self.extension_, Projection)
        return getattr(self, "out_of_sample", None) == "projection"

    def _inverse_transform(self, X: Floats) -> Floats:
        return cast(Projection, self.extension_).inverse(X)

    @abstractmethod
    def _fit(self, X: Floats, y: Any) -> Floats | None:
        """Learn an embedding in `n_components_` dimensions.

        `X` is a finite float matrix of at least two rows, which must not be changed. `y` is None
        unless the transform is supervised. Then it holds class indices from 0, or floats if the
        task is regression. Return the method's own coordinates of the rows, or None if those are
        what `_transform` gives.
        """

    def _transform(self, X: Floats) -> Floats:
        """Embed each row, independently of the others."""
        return self.extension_(X)

    def _learn(self, X: Floats, y: ArrayLike | None) -> bool:
        if len(X) < 2:
            raise ValueError(f"{type(self).__name__} needs at least two rows, and got 1 sample.")
        labels, classes = self._supervision(y, len(X))
        wanted = self.n_components if hasattr(self, "n_components") else X.shape[1]
        shape = Shape(len(X), X.shape[1], classes)
        self.n_components_ = int(max(1, min(wanted, self.max_components(shape))))
        own = self._fit(X, labels)
        self.embedding_ = np.asarray(self._transform(X) if own is None else own)
        return own is not None

    def _supervision(self, y: ArrayLike | None, rows: int) -> tuple[np.ndarray | None, int]:
        """The labels in the form that `_fit` takes, and the `classes` of the data's `Shape`."""
        if not self.supervised:
            return None, 2
        task = getattr(self, "task", self.targets[0]) if len(self.targets) > 1 else self.targets[0]
        if task not in self.targets:
            raise ValueError(f"task must be one of {self.targets}, not {task!r}.")
        if task == "regression":
            return check_amounts(self, y, rows), 1
        classes, codes = self._labels(y, rows)
        return codes, len(classes)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.supervised
        return tags
