"""Records what NumPy code does to a matrix of rows, as a graph of standard ONNX operators.

To export a model, its own predicting code is called with a `Traced` array in place of the rows.
Code that branches on values or fills an array piece by piece cannot be recorded. It asks
`is_traced`, and takes another way with the functions here.
"""

from eca_core.tracing import arithmetic, arranging  # noqa: F401  (They fill in `RULES`.)
from eca_core.tracing.arranging import sorted_head
from eca_core.tracing.array import Traced, as_floats, is_traced, lookup, onnx_operator
from eca_core.tracing.loops import iterate, row_by_row
from eca_core.tracing.nodes import TraceError
from eca_core.tracing.routines import (
    correlate,
    fourier_magnitudes,
    solve_pentadiagonal,
    solve_positive,
)

__all__ = [
    "TraceError",
    "Traced",
    "as_floats",
    "correlate",
    "fourier_magnitudes",
    "is_traced",
    "iterate",
    "lookup",
    "onnx_operator",
    "row_by_row",
    "solve_pentadiagonal",
    "solve_positive",
    "sorted_head",
]
