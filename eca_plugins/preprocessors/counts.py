"""Pretreatments for counts and compositions, in which a row's total is largely an artefact.

Those that need counts treat a negative value as zero.
"""

from typing import ClassVar

import numpy as np
from scipy.stats import rankdata

from eca_core import Categorical, argument
from eca_core.interfaces import Cost, Preprocessor, Shape
from eca_core.numerics import Floats
from eca_core.tracing import is_traced


class _CountPretreatment(Preprocessor):
    family = "counts"
    keeps_columns = True
    structures: ClassVar[tuple[str, ...]] = ("counts",)
    pretreatment = stateless = True
    output_structure = "table"

    def cost(self, shape: Shape) -> Cost:
        cells = shape.rows * shape.features
        return Cost(1e-4 + 1e-8 * cells, 24 * cells)


class LogCPM(_CountPretreatment):
    """Library-size normalisation to counts per million, followed by a logarithm.

    Each value becomes ``log2(prior + 1e6 * x / total)``, where `total` is the sum of its row.

    Parameters
    ----------
    prior : float, default=1.0
        Counts per million that are added before the logarithm. A larger value gives rare features
        less weight.

    Notes
    -----
    The paper adds half a count before it divides by the total. Adding the prior afterwards gives
    every zero the same value, and gives shares the same result as the counts that they came from.

    References
    ----------
    Law, Chen, Shi and Smyth (2014). voom: precision weights unlock linear model analysis tools for
    RNA-seq read counts. Genome Biology 15.
    """

    exportable = True

    prior: float = argument(1.0, Categorical([1.0, 100.0, 10_000.0]), above=0)

    def _transform(self, X: Floats) -> Floats:
        return np.log2(self.prior + 1e6 * _shares(X))


class CLR(_CountPretreatment):
    """Centred log-ratio: the logarithm of each value over the geometric mean of its row.

    A zero is first replaced by half of the smallest positive value in its row.

    References
    ----------
    Aitchison (1982). The statistical analysis of compositional data. Journal of the Royal
    Statistical Society B 44(2).
    """

    exportable = True

    def _transform(self, X: Floats) -> Floats:
        smallest = np.where(X > 0, X, np.inf).min(axis=1, keepdims=True)
        smallest[smallest == np.inf] = 1.0
        logarithms = np.log(np.maximum(X, smallest)) - np.log(2) * (X <= 0)
        return logarithms - logarithms.mean(axis=1, keepdims=True)


class Hellinger(_CountPretreatment):
    """Hellinger transformation: the square root of each value's share of its row.

    References
    ----------
    Legendre and Gallagher (2001). Ecologically meaningful transformations for ordination of
    species data. Oecologia 129(2).
    """

    exportable = True

    def _transform(self, X: Floats) -> Floats:
        return np.sqrt(_shares(X))


class RowRanks(_CountPretreatment):
    """Ranks within each row, as shares of its length; equal values share their mean rank.

    No increasing distortion of a row changes the result, so it also suits wide tables whose
    columns share a unit, such as gene expression.
    """

    structures = ("table", "counts")
    exportable = True

    def cost(self, shape: Shape) -> Cost:
        cells = shape.rows * shape.features
        return Cost(3e-4 + 1e-7 * cells, 64 * cells)

    def _transform(self, X: Floats) -> Floats:
        if is_traced(X):
            # Equal values keep their order in both directions, so that order cancels.
            up, down = (np.argsort(np.argsort(part, kind="stable")) for part in (X, -X))
            return (X.shape[1] + 1 + up - down) / 2 / X.shape[1]
        return rankdata(X, axis=1) / X.shape[1]


class Presence(_CountPretreatment):
    """Presence or absence: 1 for a positive value, and 0 for any other."""

    exportable = True

    def _transform(self, X: Floats) -> Floats:
        return (X > 0).astype(float)


def _shares(X: Floats) -> Floats:
    """Each value over the sum of its row. A row of zeros stays zero."""
    counts = np.maximum(X, 0)
    totals = counts.sum(axis=1, keepdims=True)
    counts /= np.where(totals > 0, totals, 1.0)
    return counts
