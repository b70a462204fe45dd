"""Training scikit-learn's support vector machines on kernels that candidates share."""

from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning

from eca_core.interfaces import PolynomialKernel, ignoring_warnings
from eca_core.numerics import Floats, mean_squared_distance
from eca_plugins._fitting.geometry import kernel_matrix, unit_rows

# Above this, it is quicker to let libsvm compute only the kernel values that it needs.
MAX_PRECOMPUTED_ROWS = 3000


def step_limit(unknowns: float) -> float:
    """When libsvm stops even if it has not converged, as with a large `C` on noisy data."""
    return 2000 + 10 * unknowns


def fit_libsvm(machine: Any, kernel: Any, X: Floats, y: np.ndarray, weights: Floats) -> None:
    """Fit an `SVC` or `SVR` to checked input, with a Gaussian or polynomial kernel."""
    # `SVR` takes no seed and uses none, but would draw one from the global generator.
    machine.random_state = 0
    if len(X) <= MAX_PRECOMPUTED_ROWS:
        machine.kernel, rows = "precomputed", kernel_matrix(kernel, X)
    else:
        rows, squared_radius = unit_rows(X, X), mean_squared_distance(X) / 2
        if isinstance(kernel, PolynomialKernel):
            machine.set_params(kernel="poly", degree=kernel.degree, coef0=kernel.offset)
            machine.set_params(gamma=squared_radius / kernel.scale)
        else:
            machine.set_params(kernel="rbf", gamma=squared_radius / kernel.width)
    with (
        config_context(assume_finite=True, skip_parameter_validation=True),
        ignoring_warnings(ConvergenceWarning),
        ignoring_warnings(message="The number of unique classes"),
    ):
        machine.fit(rows, y, weights)
