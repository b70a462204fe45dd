"""The kind of plugin that rescales or reshapes rows without the labels."""

from abc import abstractmethod
from typing import Self

from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin

from eca_core.interfaces.plugin import Cost, Plugin, Shape
from eca_core.numerics import Floats


class Preprocessor(TransformerMixin, Plugin):
    """Base class of the steps that rescale or reshape features without using the labels.

    Write `_fit` and `_transform`. Both receive a finite float matrix, which they must not change.
    """

    def cost(self, shape: Shape) -> Cost:
        """The rough cost on data of this shape. The default is that of a few passes over it."""
        cells = shape.rows * shape.features
        return Cost(1e-4 + 5e-9 * cells, 24 * cells)

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Learn from the rows of `X`; `y` is ignored."""
        self._fit(self._training_rows(X))
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Preprocess each row of `X`."""
        return self._transform(self._new_rows(X))

    @abstractmethod
    def _fit(self, X: Floats) -> None:
        """Store what `_transform` needs, in attributes that end in an underscore."""

    @abstractmethod
    def _transform(self, X: Floats) -> Floats:
        """Preprocess each row, independently of the others."""
