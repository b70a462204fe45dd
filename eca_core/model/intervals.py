"""Conformal prediction intervals."""

import math
from numbers import Real

import numpy as np

from eca_core.numerics import Floats, Indices


def conformal_radius(residuals: Floats, groups: Indices, confidence: float) -> float:
    """The size that a new residual stays within, with at least this confidence.

    Each of the n groups has the weight 1 / (n + 1), shared among its residuals. The last share is
    that of the new group, whose residual is unknown and counts as infinite.

    References
    ----------
    Lee, Barber and Willett (2023). Distribution-free inference with hierarchical data.
    arXiv:2306.06342.
    """
    if not (isinstance(confidence, Real) and 0 < float(confidence) < 1):
        raise ValueError(f"confidence must be a share, such as 0.9, not {confidence!r}.")
    _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order = np.argsort(np.abs(residuals))
    covered = np.cumsum(1 / sizes[codes][order]) / (len(sizes) + 1)
    if (index := np.searchsorted(covered, confidence - 1e-9)) == len(order):
        needed = math.ceil(confidence / (1 - confidence) - 1e-9)
        raise ValueError(
            f"A confidence of {confidence:g} needs at least {needed} training rows or groups, and "
            f"the model had {len(sizes)}. Lower the confidence."
        )
    return float(abs(residuals[order[index]]))
