"""Mapping the factors of local linear models into one embedding."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import eigh

from eca_core.interfaces import Analyzers, MixtureModel, Projection
from eca_core.numerics import Floats, fix_signs
from eca_plugins.transforms._analyzers import responsibilities

# Takes each analyser's factors with a column of ones, as (analysers, rows, factors + 1), first
# weighted by responsibility and joined side by side, then as they are. Gives a quadratic form.
Misfit = Callable[[Floats, Floats], Floats]

# A ridge on the maps, per row, which makes the solution unique where the misfit does not.
RIDGE = 1e-9
# A coordinate with a lower ratio of variance to misfit than this is rounding error.
NEGLIGIBLE = 1e-3


def align(X: Floats, projection: Projection, analyzers: Analyzers, misfit: Misfit) -> MixtureModel:
    """The affine maps of least `misfit` that give the rows zero mean and unit covariance."""
    log_joint, factors, _ = analyzers.infer(projection(X))
    count, rows, dimension = factors.shape
    shares, _ = responsibilities(log_joint)
    local = np.concatenate([factors, np.ones((count, rows, 1))], axis=2)
    basis = np.hstack(list(shares[..., None] * local))
    mean = basis.mean(axis=0)
    centered = basis - mean
    cost = misfit(basis, local) + RIDGE * rows * np.eye(len(mean))
    # Maximise variance over misfit. Minimising the inverse would need a scatter of full rank.
    variances, vectors = eigh(centered.T @ centered, cost, check_finite=False)
    variances, vectors = variances[: -dimension - 1 : -1], vectors[:, : -dimension - 1 : -1]
    lengths = np.sqrt(np.where(variances > NEGLIGIBLE, variances, np.inf) / (rows - 1))
    alignment = fix_signs(vectors) / lengths
    blocks = alignment.reshape(count, dimension + 1, dimension)
    offsets = blocks[:, -1] - mean @ alignment
    return MixtureModel(projection, analyzers, blocks[:, :-1].copy(), offsets)
