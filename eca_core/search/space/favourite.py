"""The pipeline that is trusted on signals until the folds speak against it."""

from collections.abc import Iterator

import numpy as np

from eca_core.model.features import evenly
from eca_core.model.headers import series_of_most
from eca_core.pipeline import Problem
from eca_core.pipeline.scope import Starter

# Multiples of the least size of each representation. The first that the budget allows is used.
SCALES = 30, 22, 16, 12, 9, 7, 5, 3, 2
# Rows that differ from their mean shape by less than this share of its variance are like spectra:
# their features stay in place, so a position says more than a pattern that may lie anywhere.
LEAST_VARIETY = 0.04
SAMPLED_ROWS = 200
# Noisy spectra vary more, but their headers tell: unlike times, wavelengths start far from zero.
LEAST_WAVELENGTH = 50


def favourites(problem: Problem) -> Iterator[Starter]:
    """One pipeline at falling sizes, if the rows are signals of many shapes."""
    is_signal = problem.structure.kind == "ordered" and not _has_spectral_axis(problem)
    if is_signal and _variety(problem) > LEAST_VARIETY:
        yield from map(ridge_on_shapes, SCALES)


def ridge_on_shapes(scale: int) -> Starter:
    """Ridge regression on the sum of three kernels. Hydra costs little, as all folds share it."""
    groups, shapelets = min(8 + scale, 32), min(100 * scale, 2500)
    return Starter(
        learner="kernel_ridge(kernel=linear)",
        pretreatments=f"multirocket(n_kernels={84 * scale})",
        branches=f"hydra(n_groups={groups}), shapelets(n_shapelets={shapelets})",
        preprocessor="identity",
    )


def _has_spectral_axis(problem: Problem) -> bool:
    series = series_of_most(problem.columns.names_, np.asarray(problem.structure.columns))
    return series is not None and bool(series.numbers.min() >= LEAST_WAVELENGTH)


def _variety(problem: Problem) -> float:
    """The share of the variance of standardised rows that their mean does not account for."""
    rows = evenly(np.arange(len(problem.rows)), SAMPLED_ROWS)
    X = problem.rows[rows].take(problem.structure.columns, axis=1)
    with np.errstate(all="ignore"):
        X = (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True)
    X = X[np.isfinite(X).all(axis=1)]
    return float(X.var(axis=0).mean()) if len(X) else 0.0
