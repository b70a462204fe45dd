"""Every change to a class that files store, oldest first.

A file records how many of these migrations existed when it was written, and opening it applies
the rest. So the list is only ever appended to. See "Changing a stored class" in
docs/model-files.md.
"""

from typing import Any

import numpy as np

from eca_core.interfaces import GaussianKernel, KernelExpansion, LaplacianKernel, PolynomialKernel
from eca_core.numerics import mean_squared_distance
from eca_core.storage.versioning import Migration


def _unbound_kernel(old: dict[str, Any]) -> tuple[Any, np.ndarray]:
    """A classifier's kernel, which held its training rows, as a public kernel and those rows."""
    rows, spread = old["rows"], mean_squared_distance(old["rows"])
    kernels = {
        "rbf": GaussianKernel(spread / old["gamma"]),
        "laplacian": LaplacianKernel(spread**0.5 / old["gamma"]),
        "linear": PolynomialKernel(spread / 2, 1, 0.0),
        "poly": PolynomialKernel(spread, old["degree"], 0.5),
    }
    return kernels[old["name"]], rows


def _kernel_ridge_model(old: dict[str, Any]) -> Any:
    if not isinstance(old["model_"], tuple):
        return old["model_"]
    (kernel, rows), coefficients = old["model_"]
    return KernelExpansion(rows, kernel, coefficients, np.zeros(coefficients.shape[1]))


MIGRATIONS: list[Migration] = [
    # Append new migrations below, one for each change.
    Migration("eca_plugins.Kernel", replace=_unbound_kernel),
    Migration("classifier kernel_ridge", add={"model_": _kernel_ridge_model}),
    Migration(
        ("classifier svm_linear", "classifier svm_rbf", "classifier svm_poly"),
        add={"kernel_": lambda old: old["kernel_"][0], "rows_": lambda old: old["kernel_"][1]},
    ),
    Migration(
        ("eca_core.TransformAdapter", "eca_core.SizedTransformAdapter"),
        add={"task": "classification"},
    ),
]
