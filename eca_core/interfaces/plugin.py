"""What all plugins have in common: their declarations, and quick checks of their input."""

from abc import ABC
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from eca_core.interfaces.arguments import Configurable
from eca_core.numerics import Floats, Indices, shared
from eca_core.tracing import is_traced

STRUCTURES = ("table", "ordered", "counts", "image")

_APPLYING_METHODS = {"transform", "_transform", "predict", "_predict", "predict_proba", "_scores"}
_FITTING = {"fit", "_fit", "keeps_rows"}


class Shape(NamedTuple):
    """The size of a training set.

    Attributes
    ----------
    rows, features, classes : int
    """

    rows: int
    features: int
    classes: int = 2


class Cost(NamedTuple):
    """What it roughly takes to fit a plugin and apply it to its training rows, on one core.

    Being within a factor of three is enough; how it grows with the shape matters most.

    Attributes
    ----------
    seconds : float
        The time.
    memory : float
        The peak, in bytes.
    startup : float, default=0
        Seconds spent once in each process, on imports or compiling.
    """

    seconds: float
    memory: float
    startup: float = 0.0


class Plugin(Configurable, ABC):
    """A scikit-learn estimator that declares what a search needs to know about it.

    Attributes
    ----------
    space : mapping of str to Real, Integer, Categorical or Boolean
        The constructor's arguments that a search may vary, and over what. It follows from the
        class's `argument` fields, unless the class writes it.
    family : str
        A word by which a portfolio can choose this plugin with its relatives.
    structures : tuple of str
        The structures of columns that it suits, of "table", "ordered", "counts" and "image". A
        search gives it no time on others. By default it suits all four.
    exportable : bool
        Declares that a fitted one exports to ONNX. A subclass that overrides how it is applied to
        rows must declare this again.
    keeps_rows : bool or None
        Declares whether a fitted one holds training rows. False, which `stateless` implies, joins
        the portfolio group ``row_free``, and a subclass that overrides how it is fitted must
        declare that again. By default, it is judged from its arrays. One that only sometimes
        holds rows may instead set the fitted attribute `keeps_rows_` to True.
    brief : mapping of str to value
        Arguments that cut a long fit short, such as a few epochs. With these, `eca check` tries the
        corners of `space`; the defaults and the points inside it run at full length.
    """

    family: ClassVar[str] = "other"
    structures: ClassVar[tuple[str, ...]] = STRUCTURES
    exportable: ClassVar[bool] = False
    keeps_rows: ClassVar[bool | None] = None
    brief: ClassVar[Mapping[str, Any]] = {}

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "exportable" not in vars(cls) and _APPLYING_METHODS & vars(cls).keys():
            cls.exportable = False
        if cls.keeps_rows or "keeps_rows" in vars(cls):
            return
        deciding = next(vars(base) for base in cls.__mro__ if _FITTING & vars(base).keys())
        if getattr(cls, "stateless", False):
            cls.keeps_rows = False
        elif "keeps_rows" not in deciding:
            cls.keeps_rows = None

    def cost(self, shape: Shape) -> Cost:
        """The rough cost on data of this shape. The default is that of one decomposition."""
        cells = shape.rows * shape.features
        return Cost(1e-3 + 1e-9 * cells * min(shape.rows, shape.features), 32 * cells)

    def _training_rows(self, X: ArrayLike) -> Floats:
        """Begin a fit: check the arguments and the rows."""
        self.check_arguments()
        if _is_clean(X) and not hasattr(self, "feature_names_in_"):
            self.n_features_in_ = np.shape(X)[1]
            return np.asarray(X)
        return validate_data(self, X, dtype=np.float64, order="C")

    def _new_rows(self, X: Any) -> Floats:
        if is_traced(X):
            return X
        if (
            _is_clean(X)
            and np.shape(X)[1] == getattr(self, "n_features_in_", None)
            and not hasattr(self, "feature_names_in_")
        ):
            return np.asarray(X)
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, order="C", reset=False)

    def _labels(self, y: Any, rows: int) -> tuple[np.ndarray, Indices]:
        """The sorted classes, and each row's index among them."""
        if not (type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "biuUSMO"):
            if y is None:
                raise ValueError(
                    f"{type(self).__name__} requires y to be passed, but the target y is None."
                )
            y = validate_data(BaseEstimator(), y=y)
            check_classification_targets(y)
        if len(y) != rows:
            raise ValueError(f"X has {rows} rows and y has {len(y)}; give one label for each row.")
        return _encode(y)


@shared
def _encode(y: np.ndarray) -> tuple[np.ndarray, Indices]:
    try:
        classes, codes = np.unique(y, return_inverse=True)
    except TypeError as error:
        raise ValueError(
            "Unknown label type: the labels cannot be put in order. Give every row a label, and "
            "give all labels as text, or as numbers."
        ) from error
    # NaN and NaT are the values that differ from themselves.
    if (classes != classes).any():
        raise ValueError("A label is missing. Give every row one, or drop the rows that have none.")
    return classes, codes


def _is_clean(X: Any) -> bool:
    """Whether `X` needs none of scikit-learn's validation, which outweighs many a small fit."""
    return (
        type(X) is np.ndarray
        and X.dtype == np.float64
        and X.ndim == 2
        and X.size > 0
        and X.flags.c_contiguous
        and bool(np.isfinite(X).all())
    )
