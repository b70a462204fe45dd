"""For traced arrays, the numerical routines that SciPy and LAPACK provide for real ones."""

from typing import Any

import numpy as np

from eca_core.tracing.array import onnx_operator

# A filter takes at least this many cells in one matrix product.
LEAST_BLOCK = 16


def correlate(X: Any, weights: np.ndarray, axis: int = -1) -> Any:
    """``scipy.ndimage.correlate1d(X, weights, axis, mode="nearest")``.

    ONNX Runtime convolves only in single precision. Here each block of cells, with the one after
    it, is multiplied by a band matrix.
    """
    X = X.swapaxes(axis, -1)
    *others, size = X.shape
    before, block = len(weights) // 2, max(len(weights), LEAST_BLOCK)
    count = -(-size // block)
    widths = [(0, 0)] * len(others) + [(before, (count + 1) * block - size - before)]
    blocks = np.pad(X, widths, mode="edge").reshape(*others, count + 1, block)
    band = sum(weight * np.eye(2 * block, block, -at) for at, weight in enumerate(weights))
    filtered = np.concatenate([blocks[..., :-1, :], blocks[..., 1:, :]], axis=-1) @ band
    return filtered.reshape(*others, count * block)[..., :size].swapaxes(axis, -1)


def fourier_magnitudes(X: Any) -> Any:
    """``np.abs(np.fft.rfft(X))`` of a matrix.

    ONNX Runtime's transform loses digits unless the length is a power of two. So this is
    Bluestein's convolution with a chirp, on such a length.
    """
    size = X.shape[1]
    length, kept = max(2, 1 << (2 * size - 1).bit_length()), size // 2 + 1
    lags = np.minimum(np.arange(length), length - np.arange(length))
    chirp = np.exp(1j * np.pi * (lags**2 % (2 * size)) / size)
    signal = X[:, :, None] * _pairs(chirp[:size].conj())
    signal = np.pad(signal, [(0, 0), (0, length - size), (0, 0)])
    signal = onnx_operator("DFT", signal, shape=signal.shape, axis=1)
    response = np.fft.fft(chirp)
    product = signal[..., :1] * _pairs(response) + signal[..., 1:] * _pairs(1j * response)
    convolved = onnx_operator("DFT", product, shape=signal.shape, axis=1, inverse=1)
    return np.linalg.norm(convolved[:, :kept], axis=2)


def _pairs(numbers: np.ndarray) -> np.ndarray:
    return np.column_stack([numbers.real, numbers.imag])


def solve_positive(matrices: Any, right: Any) -> Any:
    """``np.linalg.solve`` of small positive definite matrices, by Gauss-Jordan elimination."""
    size, system = matrices.shape[-1], np.concatenate([matrices, right], axis=-1)
    for row in range(size):
        column, rest = system[..., :1], system[..., 1:]
        pivot = rest[..., row : row + 1, :] / column[..., row : row + 1, :]
        is_pivot = (np.arange(size) == row)[:, None]
        system = np.where(is_pivot, pivot, rest - column * pivot)
    return system


def solve_pentadiagonal(bands: np.ndarray, shifts: Any, right: Any) -> Any:
    """For each row, solve a positive definite system whose diagonal is raised by its `shifts`.

    The columns of `bands` are the diagonal and the two subdiagonals, with zeros at their ends.
    Pairs of unknowns make a block-tridiagonal system. Cyclic reduction solves it in a logarithmic
    number of steps, each on whole arrays.
    """
    size = len(bands)
    padding = 2 * (2 ** ((size + 1) // 2).bit_length() - 1) - size
    main, first, second = np.vstack([bands, np.tile([1.0, 0, 0], (padding, 1))]).T
    shifts, right = (
        np.pad(part, [(0, 0), (0, padding)]).reshape(len(part), -1, 2, 1)
        for part in (shifts, right)
    )
    diagonal = np.array([[main[::2], first[::2]], [first[::2], main[1::2]]]).transpose(2, 0, 1)
    upper = np.array([[second[::2], 0 * main[::2]], [first[1::2], second[1::2]]]).transpose(2, 0, 1)
    upper = upper + np.zeros_like(shifts)
    lower = np.pad(upper.mT, [(0, 0), (1, 0), (0, 0), (0, 0)])[:, :-1]
    sides = np.concatenate([lower, upper, right], axis=-1)
    return _reduced(diagonal + shifts * np.eye(2), sides).reshape(len(right), -1)[:, :size]


def _reduced(diagonal: Any, sides: Any) -> Any:
    """Solve for 2**k - 1 blocks. `sides` holds the lower and upper blocks, and the right side."""
    if diagonal.shape[1] == 1:
        return solve_positive(diagonal, sides[..., 4:])
    solved, kept = solve_positive(diagonal[:, ::2], sides[:, ::2]), sides[:, 1::2]
    left, right = kept[..., :2] @ solved[:, :-1], kept[..., 2:4] @ solved[:, 1:]
    remainder = kept[..., 4:] - left[..., 4:] - right[..., 4:]
    odd = _reduced(
        diagonal[:, 1::2] - left[..., 2:4] - right[..., :2],
        np.concatenate([-left[..., :2], -right[..., 2:4], remainder], axis=-1),
    )
    around = np.pad(odd, [(0, 0), (1, 1), (0, 0), (0, 0)])
    neighbors = np.concatenate([around[:, :-1], around[:, 1:]], axis=2)
    even = solved[..., 4:] - solved[..., :4] @ neighbors
    return np.stack([even, around[:, 1:]], axis=2).reshape(len(even), -1, 2, 1)[:, :-1]
