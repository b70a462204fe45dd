"""The kind of plugin that rescales or reshapes rows without the labels."""

from abc import abstractmethod
from typing import ClassVar, Self

from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin

from eca_core.interfaces.naming import NamesOutput
from eca_core.interfaces.plugin import Cost, Plugin, Shape
from eca_core.numerics import Floats


class Preprocessor(NamesOutput, TransformerMixin, Plugin):
    """Base class of the steps that rescale or reshape features without using the labels.

    Write `_transform`, and `_fit` if it learns anything. Both receive a finite float matrix, which
    they must not change.

    Attributes
    ----------
    pretreatment : bool
        Declares that it may run before feature selection, on the whole block of structured
        columns. If it only selects columns, it should also have scikit-learn's `get_support`.
    output_structure : str or None
        The structure of its output. None, the default, means that of its input.
    stateless : bool
        Declares that it learns nothing from the rows but their width, so that a search may compute
        it once for all folds.
    keeps_columns : bool
        Declares that each output column stands for the input column in its place, and has its name.
    local : bool
        Declares that it combines neighbouring columns. As a pretreatment, it is then applied
        separately to each stretch between gaps in the wavelengths.
    width_parameter : str or None
        The constructor's argument that, in a pretreatment, is set to the width of the image (1 for
        other structures) unless the user has given it a value.
    """

    pretreatment: ClassVar[bool] = False
    output_structure: ClassVar[str | None] = None
    stateless: ClassVar[bool] = False
    keeps_columns: ClassVar[bool] = False
    local: ClassVar[bool] = False
    width_parameter: ClassVar[str | None] = None

    def cost(self, shape: Shape) -> Cost:
        """The rough cost on data of this shape. The default is that of a few passes over it."""
        cells = shape.rows * shape.features
        return Cost(1e-4 + 5e-9 * cells, 24 * cells)

    def output_features(self, shape: Shape) -> int:
        """Roughly how many columns it gives on data of this shape; by default, the same number."""
        return shape.features

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Learn from the rows of `X`; `y` is ignored."""
        self._fit(self._training_rows(X))
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Preprocess each row of `X`."""
        return self._transform(self._new_rows(X))

    def _fit(self, X: Floats) -> None:
        """Store what `_transform` needs, in attributes that end in an underscore."""

    @abstractmethod
    def _transform(self, X: Floats) -> Floats:
        """Preprocess each row, independently of the others."""
