"""What the transforms that slide short, dilated patterns along a signal have in common."""

import math
from collections.abc import Callable
from itertools import combinations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from eca_core.numerics import Floats, Indices
from eca_core.tracing import is_traced

TAPS, REACH = 9, 4
# Every kernel of nine weights in which three are 2 and the others are -1.
KERNELS = np.array(
    [[2 if tap in high else -1 for tap in range(TAPS)] for high in combinations(range(TAPS), 3)],
    dtype=np.float32,
)
MAX_DILATIONS = 32
GOLDEN_RATIO = (1 + 5**0.5) / 2

# Rows are rounded to whole numbers, on a scale at which the median row's largest magnitude is
# this. Single precision is then exact for rows up to five times as large, so a value that equals
# a bias counts the same whichever rows it is computed with.
LEVELS = 2**18
# Magnitudes are capped here, so that no sum of convolutions overflows in single precision.
LARGEST = 1e30


def unit_of(X: Floats) -> float:
    """The step to which rows like these are rounded."""
    peaks = np.abs(X).max(axis=1)
    return float(np.median(peaks[peaks > 0])) / LEVELS if peaks.any() else 1.0


def rounded(X: Floats, unit: float, dtype: type = np.float32) -> np.ndarray:
    """The rows in whole multiples of `unit`."""
    return np.rint(np.clip(X / unit, -LARGEST, LARGEST)).astype(dtype)


def extended(X: np.ndarray, length: int) -> np.ndarray:
    """The rows, with zeros appended if they are shorter than `length`."""
    return X if X.shape[1] >= length else np.pad(X, [(0, 0), (0, length - X.shape[1])])


def taps(rows: np.ndarray, count: int, dilation: int) -> np.ndarray:
    """What a pattern of `count` values meets wherever it fits, as (rows, count, positions)."""
    positions = rows.shape[1] - (count - 1) * dilation
    if not is_traced(rows):
        return sliding_window_view(rows, positions, axis=1)[:, ::dilation]
    starts = range(0, count * dilation, dilation)
    return np.concatenate([rows[:, None, start : start + positions] for start in starts], axis=1)


def padded_taps(rows: np.ndarray, dilation: int) -> np.ndarray:
    """What a kernel meets when it is centred on each column, with zeros beyond the ends."""
    return taps(np.pad(rows, [(0, 0), (REACH * dilation, REACH * dilation)]), TAPS, dilation)


def by_blocks(function: Callable[[Floats], Floats], X: Floats, most: float) -> Floats:
    """``function(X)``, computed on equal blocks of about `most` rows at most."""
    blocks = np.array_split(X, min(len(X), math.ceil(len(X) / most)))
    return np.vstack([function(block) for block in blocks])


def learn_biases(
    rows: np.ndarray, per_kernel: int, rng: np.random.Generator
) -> tuple[Indices, Indices, np.ndarray]:
    """The dilations, the number of biases at each, and those in a column for each kernel."""
    dilations, counts = _dilations(rows.shape[1], per_kernel)
    shares = np.arange(1, per_kernel * len(KERNELS) + 1) * GOLDEN_RATIO % 1
    parts = np.split(shares, np.cumsum(counts[:-1]) * len(KERNELS))
    biases = [
        _biases(rows[rng.integers(len(rows), size=len(KERNELS))], dilation, part)
        for dilation, part in zip(dilations, parts, strict=True)
    ]
    return dilations, counts, np.vstack(biases).astype(np.float32)


def _dilations(length: int, per_kernel: int) -> tuple[Indices, Indices]:
    """Exponentially spaced dilations that fit the length, and each one's number of biases."""
    steps = min(per_kernel, MAX_DILATIONS)
    spaced = np.logspace(0, np.log2((length - 1) / (TAPS - 1)), steps, base=2)
    dilations, repeats = np.unique(spaced.astype(np.intp), return_counts=True)
    counts = repeats * per_kernel // steps
    counts[: per_kernel - counts.sum()] += 1
    return dilations, counts


def _biases(rows: np.ndarray, dilation: int, shares: Floats) -> Floats:
    """Quantiles of each kernel's convolution with its own row, in a column for each kernel."""
    ordered = np.sort(np.einsum("kj,kjt->kt", KERNELS, padded_taps(rows, dilation)), axis=1)
    ranks = shares.reshape(len(KERNELS), -1).T * (rows.shape[1] - 1)
    kernels, below = np.arange(len(KERNELS)), ranks.astype(np.intp)
    low, high = ordered[kernels, below], ordered[kernels, below + 1]
    return low + (ranks - below) * (high - low)
