"""Estimates of the seconds that common steps take on one core."""

from eca_core import Shape


def product_seconds(rows: float, inner: float, columns: float) -> float:
    """The time to multiply a `rows` × `inner` matrix by an `inner` × `columns` one."""
    return 5e-11 * rows * inner * columns + 1e-9 * (inner * (rows + columns) + rows * columns)


def eigen_seconds(size: float, count: float) -> float:
    """The time to find `count` eigenpairs of a symmetric matrix."""
    whole = 1.2e-10 * size**3 + 9e-8 * size**2
    return 2e-5 + min(whole, 6e-11 * size**3 + 2e-8 * size**2 + 4e-7 * size * count)


def scatter_seconds(shape: Shape) -> float:
    """The time to centre the data and form its scatter matrix."""
    small, large = sorted((shape.rows, shape.features))
    return 1e-4 + 5e-9 * small * large + product_seconds(small, large, small) / 2


def axes_seconds(shape: Shape) -> float:
    """The time to find all principal axes."""
    small = min(shape.rows, shape.features)
    return 2 * scatter_seconds(shape) + eigen_seconds(small, small)


def pairs_seconds(shape: Shape) -> float:
    """The time to find the kernel values, or the neighbours, of all rows."""
    rows, features, _ = shape
    return 1e-4 + 8e-9 * rows * (rows + features) + product_seconds(rows, features, rows) / 2
