"""Loops that stay loops in the graph. A Python loop is recorded once for each of its rounds."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from eca_core.tracing.array import Traced, onnx_operator
from eca_core.tracing.nodes import VARIABLE, Body, Node, TraceError, constant


def row_by_row(function: Callable[[Any], Any], X: Any) -> Any:
    """``function(X)`` of a traced matrix, computed one row at a time so that memory is bounded."""
    (row,) = _variables([X])
    result = function(row)
    rows = onnx_operator("Unsqueeze", X, [1], shape=(0, 1, *X.shape[1:]), dtype=X.dtype)
    scan = Node("Scan", [rows.node], body=Body([row.port], [result.port]), num_scan_inputs=1)
    stacked = Traced(scan, (0, 1, *result.shape[1:]), result.dtype)
    return stacked.reshape(result.shape)


def iterate(step: Callable[..., Sequence[Any]], start: Sequence[Any], limit: int) -> list[Any]:
    """Apply `step` to some traced matrices until every row is finished, at most `limit` times.

    `step` takes the matrices. It returns a Boolean column that says which rows are unfinished, and
    then the new matrices. A row keeps the values from the step that finished it.
    """
    state: list[Any] = [np.ones_like(start[0][:, :1], bool), *start]
    scalars = [Traced(constant(limit), (), np.int64), Traced(constant(True), (), bool)]
    variables = _variables([*scalars, *state])
    active, *old = variables[2:]
    unfinished, *new = step(*old)
    after = [active & unfinished, *(np.where(active, *pair) for pair in zip(new, old, strict=True))]
    remaining = onnx_operator("ReduceMax", after[0].astype(np.float64), shape=(), keepdims=0)
    body = Body([v.port for v in variables], [v.port for v in (remaining.astype(bool), *after)])
    loop = Node("Loop", [given.node for given in (*scalars, *state)], len(state), body=body)
    return [Traced(loop.output(at), x.shape, x.dtype) for at, x in enumerate(start, 1)]


def _variables(arrays: Sequence[Any]) -> list[Any]:
    if any(array.node.in_loop for array in arrays):
        raise TraceError("it has one loop of the graph inside another")
    return [Traced(Node(VARIABLE, position=at), x.shape, x.dtype) for at, x in enumerate(arrays)]
