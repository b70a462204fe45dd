"""The rules for NumPy's functions that choose, move, join and sort cells."""

import math
from collections.abc import Sequence
from string import ascii_lowercase
from typing import Any

import numpy as np

from eca_core.tracing.array import (
    Traced,
    blank,
    cast,
    column_axis,
    is_traced,
    node_of,
    onnx_operator,
    rule,
)
from eca_core.tracing.nodes import Node, TraceError


@rule
def index(array: Any, key: Any) -> Any:
    parts = list(key) if isinstance(key, tuple) else [key]
    chosen = [p for p in parts if not (p is None or p is Ellipsis or isinstance(p, slice))]
    if len(chosen) > 1 and not all(isinstance(part, int | np.integer) for part in chosen):
        raise TraceError("it indexes with an array along one of several axes")
    spare = array.ndim - sum(part is not None and part is not Ellipsis for part in parts)
    axis = 0
    for part in parts:
        rank = array.ndim
        if part is Ellipsis:
            axis += spare
        elif part is None:
            array, axis = expand_dims(array, axis), axis + 1
        else:
            array = (_slice if isinstance(part, slice) else _choose)(array, part, axis)
            axis += 1 + array.ndim - rank
    return array


def _slice(array: Any, part: slice, axis: int) -> Any:
    if part == slice(None):
        return array
    size = array.shape[column_axis(array, axis)]
    kept = range(size)[part]
    if len(kept) == size and kept.step > 0:
        return array
    shape = (*array.shape[:axis], len(kept), *array.shape[axis + 1 :])
    bounds = [kept.start], [kept.stop if kept.stop >= 0 else -size - 1], [axis], [kept.step]
    return onnx_operator("Slice", array, *bounds, shape=shape, dtype=array.dtype)


def _choose(array: Any, part: Any, axis: int) -> Any:
    is_mask = not is_traced(part) and np.asarray(part).dtype == bool
    return take(array, np.flatnonzero(part) if is_mask else part, axis)


@rule
def take(array: Any, indices: Any, axis: Any = None) -> Any:
    axis = column_axis(array, axis)
    if is_traced(indices):
        raise TraceError("it indexes the rows by their own values; take_along_axis can do that")
    indices, size = np.asarray(indices, np.int32), array.shape[axis]
    if ((indices < -size) | (indices >= size)).any():
        raise IndexError(f"An index is out of bounds for an axis of size {size}.")
    if np.array_equal(indices, np.arange(size)):
        return array
    shape = (*array.shape[:axis], *indices.shape, *array.shape[axis + 1 :])
    return onnx_operator("Gather", array, indices, shape=shape, dtype=array.dtype, axis=axis)


@rule
def take_along_axis(array: Any, indices: Any, axis: int) -> Any:
    axis = column_axis(array, axis)
    if any(a != b for a, b in np.delete([array.shape, indices.shape], axis, axis=1).T):
        raise TraceError("it broadcasts in take_along_axis")
    return onnx_operator(
        "GatherElements", array, indices, shape=indices.shape, dtype=array.dtype, axis=axis
    )


@rule
def expand_dims(array: Any, axis: int) -> Any:
    shape = np.expand_dims(blank(array), axis).shape
    return onnx_operator("Unsqueeze", array, [axis], shape=shape, dtype=array.dtype)


@rule
def reshape(array: Any, shape: Sequence[int]) -> Any:
    wanted = list(shape) if 0 in shape else [0 if size == -1 else size for size in shape]
    # Worked out for one row. The cells before the rows' axis must stay before it.
    cells, known = (math.prod(size for size in part if size > 0) for part in (array.shape, wanted))
    wanted = [cells // known if size == -1 else size for size in wanted]
    if wanted.count(0) != 1 or _around_rows(wanted) != _around_rows(array.shape):
        raise TraceError(f"it mixes rows, by reshaping {array.shape} to {tuple(shape)}")
    if tuple(wanted) == array.shape:
        return array
    sizes = [size or -1 for size in wanted]
    return onnx_operator("Reshape", array, sizes, shape=wanted, dtype=array.dtype)


def _around_rows(shape: Sequence[int]) -> tuple[int, int]:
    return math.prod(shape[: shape.index(0)]), math.prod(shape[shape.index(0) + 1 :])


@rule
def transpose(array: Any, axes: Sequence[int] | None = None) -> Any:
    order = [axis % array.ndim for axis in axes or reversed(range(array.ndim))]
    if order == sorted(order):
        return array
    shape = [array.shape[axis] for axis in order]
    # Up to version 1.25, ONNX Runtime moves a Transpose to the next matrix product, and fuses the
    # two into an operator that it lacks for doubles. It leaves an Einsum alone.
    equation = f"{ascii_lowercase[: array.ndim]}->{''.join(ascii_lowercase[at] for at in order)}"
    wide = cast(array, np.float64 if array.dtype.kind == "f" else np.int64)
    moved = onnx_operator("Einsum", wide, shape=shape, dtype=wide.dtype, equation=equation)
    return moved.astype(array.dtype)


@rule
def swapaxes(array: Any, first: int, second: int) -> Any:
    order = list(range(array.ndim))
    order[first], order[second] = order[second], order[first]
    return transpose(array, order)


@rule
def concatenate(arrays: Sequence[Any], axis: int = 0) -> Any:
    result = np.concatenate([blank(array) for array in arrays], axis)
    axis = column_axis(result, axis)
    parts = [cast(array, result.dtype) for array in arrays if array.shape[axis]]
    if len(parts) == 1 and is_traced(parts[0]):
        return parts[0]
    return onnx_operator("Concat", *parts, shape=result.shape, dtype=result.dtype, axis=axis)


@rule
def stack(arrays: Sequence[Any], axis: int = 0) -> Any:
    return concatenate([np.expand_dims(array, axis) for array in arrays], axis)


@rule
def hstack(arrays: Sequence[Any]) -> Any:
    return concatenate(arrays, min(1, arrays[0].ndim - 1))


@rule
def column_stack(arrays: Sequence[Any]) -> Any:
    return concatenate([array[:, None] if array.ndim == 1 else array for array in arrays], 1)


@rule
def pad(array: Any, pad_width: Any, mode: str = "constant") -> Any:
    widths = np.broadcast_to(pad_width, (array.ndim, 2))
    if mode not in ("constant", "edge"):
        raise TraceError(f"it pads in the mode {mode!r}")
    if not [column_axis(array, axis) for axis in np.flatnonzero(widths.any(axis=1))]:
        return array
    shape = array.shape + widths.sum(axis=1)
    return onnx_operator("Pad", array, widths.T.ravel(), shape=shape, dtype=array.dtype, mode=mode)


@rule
def full_like(array: Any, fill_value: Any, dtype: Any = None) -> Any:
    value = np.asarray(fill_value, dtype or array.dtype)
    sizes = onnx_operator("Shape", array, shape=[array.ndim], dtype=np.int64)
    return onnx_operator("Expand", value, sizes, shape=array.shape, dtype=value.dtype)


@rule
def zeros_like(array: Any, dtype: Any = None) -> Any:
    return full_like(array, 0, dtype)


@rule
def ones_like(array: Any, dtype: Any = None) -> Any:
    return full_like(array, 1, dtype)


def sorted_head(array: Any, count: int | None, axis: int) -> tuple[Any, Any]:
    """The `count` least values along an axis in order, or all, and their positions."""
    axis = column_axis(array, axis)
    count = array.shape[axis] if count is None else count
    both = Node("TopK", [array.node, node_of([count])], outputs=2, axis=axis, largest=0)
    shape = (*array.shape[:axis], count, *array.shape[axis + 1 :])
    return Traced(both.output(0), shape, array.dtype), Traced(both.output(1), shape, np.int64)


@rule
def sort(array: Any, axis: int = -1, kind: str | None = None) -> Any:
    return sorted_head(array, None, axis)[0]


@rule
def argsort(array: Any, axis: int = -1, kind: str | None = None) -> Any:
    """Always stable."""
    return sorted_head(array, None, axis)[1]
