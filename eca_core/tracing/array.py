"""The array that stands in for rows that are not known yet."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from eca_core.tracing.nodes import INPUT, Node, Port, TraceError, constant

# How each of NumPy's functions is recorded, by name. A ufunc's method is called "add.reduceat".
RULES: dict[str, Callable[..., Any]] = {}

_METHODS = {
    *("argmax", "argmin", "argsort", "clip", "cumsum", "dot", "max", "mean", "min", "std", "sum"),
    *("swapaxes", "take", "var"),
}
_VIEWS = {"expand_dims", "reshape", "swapaxes", "transpose"}


def rule(function: Callable[..., Any]) -> Callable[..., Any]:
    """Register a function as the rule for NumPy's of that name."""
    RULES[function.__name__] = function
    return function


class Traced(NDArrayOperatorsMixin):
    """An array without values, which records the operations that NumPy applies to it.

    It behaves like an array of no rows: in `shape`, 0 stands for their number.
    """

    __hash__ = None  # type: ignore[assignment]

    def __init__(self, node: Node, shape: Sequence[int], dtype: Any) -> None:
        self._node, self.shape, self.dtype = node, tuple(map(int, shape)), np.dtype(dtype)
        # An array and its views count the writes to any of them. A write outdates the others.
        self._writes, self._current = [0], 0

    @classmethod
    def input(cls, columns: int) -> Any:
        """The matrix of doubles that a graph takes."""
        return cls(Node(INPUT), (0, columns), np.float64)

    @property
    def node(self) -> Node:
        if self._current != self._writes[0]:
            raise TraceError("it writes into part of an array, or into one of which it has a view")
        return self._node

    @property
    def port(self) -> Port:
        return Port(self.node, self.shape, self.dtype)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def T(self) -> Any:
        return self._apply("transpose", self)

    @property
    def mT(self) -> Any:
        return self._apply("swapaxes", self, -1, -2)

    def copy(self) -> Any:
        return Traced(self.node, self.shape, self.dtype)

    def astype(self, dtype: Any, copy: bool = True) -> Any:
        if self.dtype == dtype:
            return self.copy() if copy else self
        return onnx_operator("Cast", self, shape=self.shape, dtype=dtype, to=np.dtype(dtype))

    def reshape(self, *shape: Any) -> Any:
        return self._apply("reshape", self, np.hstack(shape).tolist())

    def transpose(self, *axes: Any) -> Any:
        return self._apply("transpose", self, np.hstack(axes).tolist() if axes else None)

    def sort(self, axis: int = -1) -> None:
        self._write(self._apply("sort", self, axis))

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> Any:
        parts, result = key if isinstance(key, tuple) else [key], self._apply("index", self, key)
        is_copy = any(isinstance(part, np.ndarray | list) for part in parts)
        return result if is_copy else self._viewed_by(result)

    def __setitem__(self, mask: Any, value: Any) -> None:
        if not (is_traced(mask) and mask.dtype == bool and mask.shape == self.shape):
            raise TraceError("it writes into part of an array")
        if np.ndim(blank(value)):
            raise TraceError("it writes an array into the cells that a mask selects")
        self._write(self._apply("where", mask, value, self))

    def __getattr__(self, name: str) -> Any:
        if name not in _METHODS:
            raise AttributeError(f"The attribute {name!r} of an array cannot be exported")
        return partial(self._apply, name, self)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        # The names in numpy.linalg and numpy.fft may mean other functions than those at the top.
        prefix = function.__module__.removeprefix("numpy").lstrip(".")
        return self._apply("_".join(filter(None, [prefix, function.__name__])), *args, **kwargs)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **kwargs: Any) -> Any:
        (out,) = kwargs.pop("out", [None])
        if out is not None and not is_traced(out):
            raise TraceError("it writes into an array that it has allocated")
        if (dtype := kwargs.pop("dtype", None)) is not None:
            args = tuple(cast(operand, dtype) for operand in args)
        name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
        result = self._apply(name, *args, **kwargs)
        return result if out is None else out._write(result)

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise TraceError(
            "it needs the values of the rows, as np.asarray, an index into an array and the "
            "functions of other libraries do"
        )

    def __bool__(self) -> NoReturn:
        raise TraceError("it branches on the values of the rows")

    def _apply(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        if name not in RULES:
            raise TraceError(f"it calls NumPy's {name}, for which there is no operator")
        result = RULES[name](*args, **kwargs).copy()
        return self._viewed_by(result) if name in _VIEWS else result

    def _viewed_by(self, view: "Traced") -> "Traced":
        view._writes, view._current = self._writes, self._current
        return view

    def _write(self, value: "Traced") -> "Traced":
        if value.shape != self.shape:
            raise TraceError(f"it writes an array of shape {value.shape} into one of {self.shape}")
        self._node = value.astype(self.dtype).node
        self._current = self._writes[0] = self._writes[0] + 1
        return self


def is_traced(array: Any) -> bool:
    """Whether this stands in for rows that are not known yet, because a model is being exported."""
    return type(array) is Traced


def onnx_operator(
    name: str, *inputs: Any, shape: Sequence[int], dtype: Any = np.float64, **attributes: Any
) -> Any:
    """Record any standard operator of ONNX opset 18 that has one output.

    The inputs are traced arrays or constants. `shape` and `dtype` describe the output, with 0 for
    the number of rows.
    """
    return Traced(Node(name, [node_of(given) for given in inputs], **attributes), shape, dtype)


def lookup(table: np.ndarray, indices: Any) -> Any:
    """``table[indices]``, for indices that may be traced."""
    if not is_traced(indices):
        return table.take(indices, axis=0)
    shape = (*indices.shape, *table.shape[1:])
    return onnx_operator("Gather", table, indices, shape=shape, dtype=table.dtype)


def as_floats(array: Any) -> Any:
    """``np.asarray(array, np.float64)``, for an array that may be traced."""
    return cast(array, np.float64)


def cast(array: Any, dtype: Any) -> Any:
    return array.astype(dtype, copy=False) if is_traced(array) else np.asarray(array, dtype)


def blank(array: Any) -> Any:
    """An array of no rows in place of a traced one, on which NumPy works out shapes and types."""
    return np.empty(array.shape, array.dtype) if is_traced(array) else array


def node_of(array: Any) -> Node:
    if is_traced(array):
        return array.node
    if np.size(array) == 0:
        raise TraceError("it allocates an array from the number of rows")
    return constant(array)


def column_axis(array: Any, axis: Any) -> int:
    """The position of an axis along which a graph may combine or choose cells."""
    if not isinstance(axis, int | np.integer):
        raise TraceError("it works along several axes at once")
    if array.shape[axis] == 0:
        raise TraceError("it combines or chooses rows, instead of treating each on its own")
    return int(axis) % array.ndim
