"""The alignment matrices of LLE, LTSA and Hessian LLE, as quadratic forms in a coordinate."""

from collections.abc import Callable

import numpy as np

from eca_core import Shape
from eca_core.numerics import Floats, local_grams, nearest_neighbors, reconstruction_weights, shared
from eca_plugins.transforms._costs import eigen_seconds, pairs_seconds, product_seconds

# A direction with less than this share of a neighbourhood's largest variance is rounding error.
NEGLIGIBLE = 1e-12


@shared
def reconstruction_form(X: Floats, k: int) -> Floats:
    """LLE's form: the squared error of reconstructing a coordinate from each row's neighbours."""
    neighbors, weights = reconstruction_weights(X, k)
    rows = len(X)
    patches = np.column_stack([np.arange(rows), neighbors])
    errors = np.column_stack([np.ones(rows), -weights])
    cells = patches[:, :, None] * rows + patches[:, None, :]
    products = errors[:, :, None] * errors[:, None, :]
    form = np.zeros(rows * rows)
    np.add.at(form, cells.ravel(), products.ravel())
    return form.reshape(rows, rows)


@shared
def tangent_form(X: Floats, k: int, dimension: int) -> Floats:
    """LTSA's form: a coordinate's squared residual from an affine fit in each tangent space."""
    return _sum_over_patches(X, k, dimension, _beyond_affine)


@shared
def hessian_form(X: Floats, k: int, dimension: int) -> Floats:
    """Hessian LLE's form: the squared norm of a coordinate's Hessian in each tangent space."""
    return _sum_over_patches(X, k, dimension, _quadratic)


def weights_seconds(shape: Shape, k: int) -> float:
    """The time to find every row's neighbours and its reconstruction weights."""
    each = 1e-6 + 2e-8 * k**2 + product_seconds(k, shape.features, k)
    return pairs_seconds(shape) + shape.rows * each


def tangent_seconds(shape: Shape, k: int) -> float:
    """The time to find the tangent spaces of all rows."""
    return weights_seconds(shape, k) + shape.rows * (eigen_seconds(k, k) - eigen_seconds(0, 0))


def _sum_over_patches(
    X: Floats, k: int, dimension: int, penalty: Callable[[Floats], Floats]
) -> Floats:
    """The sum of the `penalty` on the tangent coordinates of each row and its `k` nearest."""
    rows = len(X)
    patches = np.column_stack([np.arange(rows), nearest_neighbors(X, k)[0]])
    form = np.zeros(rows * rows)
    for block, grams in local_grams(X, patches, X):
        grams -= grams.mean(axis=1, keepdims=True)
        grams -= grams.mean(axis=2, keepdims=True)
        values, vectors = np.linalg.eigh(grams)
        real = values > NEGLIGIBLE * values[:, -1:]
        tangents = vectors[..., -dimension:] * real[:, None, -dimension:]
        cells = patches[block, :, None] * rows + patches[block, None, :]
        np.add.at(form, cells.ravel(), penalty(tangents).ravel())
    return form.reshape(rows, rows)


def _beyond_affine(tangents: Floats) -> Floats:
    size = tangents.shape[1]
    return np.eye(size) - 1 / size - tangents @ tangents.transpose(0, 2, 1)


def _quadratic(tangents: Floats) -> Floats:
    patches, size, dimension = tangents.shape
    left, right = np.triu_indices(dimension)
    monomials = np.ones((patches, size, 1)), tangents, tangents[..., left] * tangents[..., right]
    hessians = np.linalg.qr(np.concatenate(monomials, axis=2)).Q[..., 1 + dimension :]
    return hessians @ hessians.transpose(0, 2, 1)
