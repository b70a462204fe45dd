"""The centred inner products from which all distances and kernels are made."""

import numpy as np

from eca_core.numerics.arrays import Floats
from eca_core.numerics.blocks import BLOCK_CELLS
from eca_core.numerics.sharing import origin_of, shared

# A fold with less than this share of all rows' spread would lose digits in their common matrix.
LEAST_SPREAD = 1e-2


@shared
def centered(X: Floats) -> tuple[Floats, Floats, Floats]:
    """The mean row, the rows less that, and their squared lengths.

    Centring keeps the digits that a large common offset would cancel.
    """
    # Subtracting a row first leaves a constant column at exactly zero.
    mean = X[0] + (X - X[0]).mean(axis=0)
    rows = X - mean
    return mean, rows, np.einsum("ij,ij->i", rows, rows)


@shared
def centered_inner_products(X: Floats, reference: Floats) -> Floats:
    """The linear kernel, with the origin at the mean of `reference`."""
    if not _is_one_table(X, reference):
        mean, right, _ = centered(reference)
        return (right if X is reference else X - mean) @ right.T
    products, square = _block(X, reference)[0], _block(reference, reference)[0]
    return products - products.mean(axis=1)[:, None] - (square.mean(axis=0) - square.mean())


def products_and_norms(X: Floats, reference: Floats) -> tuple[Floats, Floats, Floats]:
    """The inner products, and both sides' squared lengths, about some point among the rows."""
    if _is_one_table(X, reference):
        return _block(X, reference)
    mean, right, norms = centered(reference)
    if X is not reference:
        left = X - mean
        return left @ right.T, np.einsum("ij,ij->i", left, left), norms
    # Of few columns, the products are quicker to compute again than to keep.
    is_wide = 4 * X.shape[1] > len(X)
    return centered_inner_products(X, X) if is_wide else right @ right.T, norms, norms


def _is_one_table(X: Floats, reference: Floats) -> bool:
    """Whether both are rows of one table, whose products then serve all of its folds."""
    table = origin_of(reference)[0]
    return table is not None and table is origin_of(X)[0] and _serves(reference)


@shared
def _serves(reference: Floats) -> bool:
    table, rows = origin_of(reference)
    if len(table) ** 2 > BLOCK_CELLS or not len(rows) < len(table) < 2 * len(rows):
        return False
    products, norms = centered_inner_products(table, table), centered(table)[2]
    shares = np.bincount(rows, minlength=len(table)) / len(rows)
    return bool(shares @ norms - shares @ products @ shares > LEAST_SPREAD * norms.mean())


def _block(X: Floats, reference: Floats) -> tuple[Floats, Floats, Floats]:
    (table, rows), (_, columns) = origin_of(X), origin_of(reference)
    products = centered_inner_products(table, table)
    norms = products.diagonal()
    return products.take(rows, axis=0).take(columns, axis=1), norms[rows], norms[columns]
