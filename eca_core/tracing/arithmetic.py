"""The rules for NumPy's elementwise functions, products and reductions.

ONNX Runtime has some operators in single precision only. Those are composed of others here.
"""

from functools import partial
from typing import Any

import numpy as np

from eca_core.tracing.array import RULES, blank, cast, column_axis, is_traced, onnx_operator, rule
from eca_core.tracing.nodes import TraceError

_ELEMENTWISE = {
    "add": "Add",
    "subtract": "Sub",
    "multiply": "Mul",
    "divide": "Div",
    "negative": "Neg",
    "absolute": "Abs",
    "sign": "Sign",
    "floor": "Floor",
    "rint": "Round",
    "sqrt": "Sqrt",
    "exp": "Exp",
    "log": "Log",
    "tanh": "Tanh",
    "sin": "Sin",
    "isnan": "IsNaN",
    "maximum": "Max",
    "minimum": "Min",
    "equal": "Equal",
    "less": "Less",
    "greater": "Greater",
    "less_equal": "LessOrEqual",
    "greater_equal": "GreaterOrEqual",
}
_LOGICAL = {"and": "And", "or": "Or", "xor": "Xor"}
_REDUCTIONS = {"sum": "ReduceSum", "mean": "ReduceMean", "max": "ReduceMax", "min": "ReduceMin"}


def _elementwise(name: str, operator: str, *operands: Any) -> Any:
    blanks = [blank(operand) for operand in operands]
    result, common = getattr(np, name)(*blanks), np.result_type(*blanks)
    dtype = common if result.dtype == bool else result.dtype
    if (dtype.kind == "b") != (operator in ("Not", *_LOGICAL.values())):
        raise TraceError(f"it applies NumPy's {name} to {dtype}, for which there is no operator")
    # ONNX Runtime would fold a scalar into a matrix product, and round it to single precision.
    inputs = (_with_rank(cast(operand, dtype), result.ndim) for operand in operands)
    return onnx_operator(operator, *inputs, shape=result.shape, dtype=result.dtype)


def _with_rank(array: Any, rank: int) -> Any:
    return array if is_traced(array) or array.size != 1 else array.reshape((1,) * rank)


def _reduce(name: str, array: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    axis = column_axis(array, axis)
    result = getattr(np, name)(blank(array), axis, keepdims=keepdims)
    given = cast(array, result.dtype), [axis]
    return onnx_operator(
        _REDUCTIONS[name], *given, shape=result.shape, dtype=result.dtype, keepdims=int(keepdims)
    )


def _reduce_segments(name: str, neutral: float, array: Any, starts: Any, axis: int = 0) -> Any:
    axis = column_axis(array, axis)
    stops = np.append(starts[1:], array.shape[axis])
    if (stops <= starts).any():
        raise TraceError("it calls reduceat with positions that do not increase")
    positions = np.add.outer(starts, np.arange((stops - starts).max()))
    inside = positions < stops[:, None]
    cells = array.take(positions * inside, axis)
    inside = inside.reshape(*inside.shape, *[1] * (array.ndim - axis - 1))
    return _reduce(name, np.where(inside, cells, neutral), axis + 1)


def _position(operator: str, array: Any, axis: Any = None) -> Any:
    axis = column_axis(array, axis)
    shape = array.shape[:axis] + array.shape[axis + 1 :]
    return onnx_operator(operator, array, shape=shape, dtype=np.int64, axis=axis, keepdims=0)


RULES.update({name: partial(_elementwise, name, op) for name, op in _ELEMENTWISE.items()})
RULES.update({name: partial(_reduce, name) for name in _REDUCTIONS})
RULES.update(
    {
        f"{kind}_{name}": partial(_elementwise, f"{kind}_{name}", operator)
        for name, operator in _LOGICAL.items()
        for kind in ("bitwise", "logical")
    }
)
RULES.update(
    {
        "invert": partial(_elementwise, "invert", "Not"),
        "argmax": partial(_position, "ArgMax"),
        "argmin": partial(_position, "ArgMin"),
        "add.reduceat": partial(_reduce_segments, "sum", 0),
        "minimum.reduceat": partial(_reduce_segments, "min", np.inf),
        "not_equal": lambda a, b: ~(a == b),
        "square": lambda x: x * x,
        "log2": lambda x: np.log(x) / np.log(2),
        "log10": lambda x: np.log(x) / np.log(10),
        "log1p": lambda x: np.log(1 + x),
        "cos": lambda x: np.sin(x + np.pi / 2),
        "arcsinh": lambda x: np.sign(x) * np.log(abs(x) + np.sqrt(x * x + 1)),
        "expit": lambda x: 1 / (1 + np.exp(-x)),
        "logaddexp": lambda a, b: np.maximum(a, b) + np.log1p(np.exp(-abs(a - b))),
        "copysign": lambda a, b: np.where(b < 0, -abs(a), abs(a)),
        "vecdot": lambda a, b: (a * b).sum(axis=-1),
    }
)


@rule
def power(base: Any, exponent: Any) -> Any:
    if isinstance(exponent, int) and exponent == 2:
        return base * base
    return _elementwise("power", "Pow", base, exponent)


@rule
def clip(array: Any, a_min: Any = None, a_max: Any = None) -> Any:
    array = array if a_min is None else np.maximum(array, a_min)
    return array if a_max is None else np.minimum(array, a_max)


@rule
def where(condition: Any, chosen: Any, other: Any) -> Any:
    result = np.where(blank(condition), blank(chosen), blank(other))
    # ONNX Runtime cannot choose among Booleans.
    dtype = np.uint8 if result.dtype == bool else result.dtype
    inputs = cast(condition, bool), cast(chosen, dtype), cast(other, dtype)
    return onnx_operator("Where", *inputs, shape=result.shape, dtype=dtype).astype(result.dtype)


@rule
def matmul(left: Any, right: Any) -> Any:
    column_axis(blank(left) if is_traced(left) else np.asarray(left), -1)
    result = np.matmul(blank(left), blank(right))
    inputs = cast(left, result.dtype), cast(right, result.dtype)
    return onnx_operator("MatMul", *inputs, shape=result.shape, dtype=result.dtype)


@rule
def dot(left: Any, right: Any) -> Any:
    if np.ndim(blank(right)) > 2:
        raise TraceError("it calls dot with more than two dimensions")
    return matmul(left, right)


@rule
def einsum(equation: str, *operands: Any) -> Any:
    result = np.einsum(equation, *map(blank, operands))
    if result.shape.count(0) != 1:
        raise TraceError("it combines rows, instead of treating each on its own")
    # ONNX Runtime's Einsum is slow to start, so the commonest cases do without it.
    if axis := {"ij,ij->i": -1, "ij,ij->j": -2}.get(equation):
        return (operands[0] * operands[1]).sum(axis)
    inputs = (cast(operand, result.dtype) for operand in operands)
    return onnx_operator(
        "Einsum", *inputs, shape=result.shape, dtype=result.dtype, equation=equation
    )


@rule
def cumsum(array: Any, axis: Any = None) -> Any:
    axis = column_axis(array, axis)
    dtype = np.cumsum(blank(array), axis).dtype
    return onnx_operator("CumSum", cast(array, dtype), axis, shape=array.shape, dtype=dtype)


@rule
def var(array: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    squares = (array - array.mean(axis, keepdims=True)) ** 2
    return squares.sum(axis, keepdims=keepdims) / (array.shape[axis] - ddof)


@rule
def std(array: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    return np.sqrt(var(array, axis, ddof=ddof, keepdims=keepdims))


@rule
def linalg_norm(array: Any, *, axis: Any = None, keepdims: bool = False) -> Any:
    return np.sqrt((array * array).sum(axis, keepdims=keepdims))


@rule
def diff(array: Any, n: int = 1, axis: int = -1, *, prepend: Any = None) -> Any:
    before = (slice(None),) * column_axis(array, axis)
    if prepend is not None:
        array = np.concatenate([prepend, array], axis)
    for _ in range(min(n, array.shape[axis])):
        array = array[*before, 1:] - array[*before, :-1]
    return array


@rule
def gradient(array: Any, *, axis: Any = None) -> Any:
    axis = column_axis(array, axis)
    positions = np.arange(array.shape[axis])
    after, before = np.minimum(positions + 1, positions[-1]), np.maximum(positions - 1, 0)
    spacing = (after - before).reshape(-1, *[1] * (array.ndim - axis - 1))
    return (array.take(after, axis) - array.take(before, axis)) / spacing
