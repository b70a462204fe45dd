"""Pretreatments that remove a spectrum's baseline, or the effects of light scatter."""

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.linalg import solveh_banded
from scipy.special import expit

from eca_core import Categorical, Integer, argument
from eca_core.interfaces import Cost, Preprocessor, Shape
from eca_core.numerics import Floats, shared
from eca_core.tracing import is_traced, iterate, solve_pentadiagonal

# A quantity below this share of the values' magnitude is treated as zero.
NEGLIGIBLE = 1e-9
# arPLS solves for about this many cells at a time, so that its arrays stay in the cache.
BLOCK_CELLS = 2**14


class Detrend(Preprocessor):
    """Detrending: the least-squares polynomial of each row is subtracted from it.

    Parameters
    ----------
    order : int, default=2
        The degree of the polynomial.

    References
    ----------
    Barnes, Dhanoa and Lister (1989). Standard normal variate transformation and de-trending of
    near-infrared diffuse reflectance spectra. Applied Spectroscopy 43(5).
    """

    family = "spectra"
    keeps_columns = True
    structures = ("ordered",)
    pretreatment = stateless = local = True
    exportable = True

    order: int = argument(2, Integer(1, 3), least=0)

    def _fit(self, X: Floats) -> None:
        self.basis_ = _polynomials(X.shape[1], int(self.order))

    def _transform(self, X: Floats) -> Floats:
        return _without_trend(X, self.basis_)


class _ScatterCorrection(Preprocessor):
    """Models each row as a polynomial plus a multiple of the mean training row."""

    family = "spectra"
    keeps_columns = True
    structures = ("ordered",)
    pretreatment = True
    exportable = True

    def _fit_reference(self, X: Floats, order: int) -> None:
        self.basis_ = _polynomials(X.shape[1], order)
        reference = X.mean(axis=0)
        shape = _without_trend(reference, self.basis_)
        self.trend_ = reference - shape
        length = np.linalg.norm(shape)
        # If the mean row is itself a polynomial, no multiple of it can be estimated.
        is_flat = length <= NEGLIGIBLE * np.linalg.norm(X[0])
        self.weights_ = np.zeros_like(shape) if is_flat else shape / length / length

    def _transform(self, X: Floats) -> Floats:
        corrected = _without_trend(X, self.basis_)
        multiples = corrected @ self.weights_
        corrected /= np.where(np.abs(multiples) > NEGLIGIBLE, multiples, 1.0)[:, None]
        corrected += self.trend_
        return corrected


class MSC(_ScatterCorrection):
    """Multiplicative scatter correction, against the mean of the training rows.

    Each row is regressed on that mean. The intercept is subtracted, and the result is divided by
    the slope, unless the slope is zero.

    References
    ----------
    Geladi, MacDougall and Martens (1985). Linearization and scatter-correction for near-infrared
    reflectance spectra of meat. Applied Spectroscopy 39(3).
    """

    keeps_rows = False

    def _fit(self, X: Floats) -> None:
        self._fit_reference(X, order=0)


class EMSC(_ScatterCorrection):
    """Extended multiplicative signal correction: MSC with a polynomial in place of the intercept.

    Parameters
    ----------
    order : int, default=2
        The degree of the polynomial.

    References
    ----------
    Martens and Stark (1991). Extended multiplicative signal correction and spectral interference
    subtraction: new preprocessing methods for near infrared spectroscopy. Journal of
    Pharmaceutical and Biomedical Analysis 9(8).
    """

    keeps_rows = False

    order: int = argument(2, Categorical([1, 2, 4, 6]), least=0)

    def _fit(self, X: Floats) -> None:
        self._fit_reference(X, int(self.order))


class ArPLS(Preprocessor):
    """Baseline removal by asymmetrically reweighted penalised least squares (arPLS).

    A smooth curve is fitted to each row repeatedly, with less weight each time on the peaks that
    rise above it. The last curve is subtracted. Rows of fewer than three columns become zero.

    Parameters
    ----------
    smoothness : float, default=1e5
        The penalty on the curve's squared second differences, which the paper calls lambda.
    tolerance : float, default=0.02
        A row is finished when its weights change by less than this share of their norm.
    max_iterations : int, default=20
        The most curves that are fitted to one row.

    References
    ----------
    Baek, Park, Ahn and Choo (2015). Baseline correction using asymmetrically reweighted penalized
    least squares smoothing. Analyst 140(1).
    """

    family = "spectra"
    keeps_columns = True
    structures = ("ordered",)
    pretreatment = stateless = local = True
    exportable = True

    smoothness: float = argument(1e5, Categorical([1e3, 1e5, 1e7]), above=0)
    tolerance: float = argument(0.02, above=0)
    max_iterations: int = argument(20, least=1)

    def cost(self, shape: Shape) -> Cost:
        cells = shape.rows * shape.features
        return Cost(1e-3 + 5e-8 * self.max_iterations * cells, 16 * cells + 120 * BLOCK_CELLS)

    def _fit(self, X: Floats) -> None:
        self.penalty_ = self.smoothness * _roughness_bands(X.shape[1])

    def _transform(self, X: Floats) -> Floats:
        if X.shape[1] < 3:
            return np.zeros_like(X)
        if is_traced(X):
            return self._traced(X - X[:, :1])
        step = max(1, BLOCK_CELLS // X.shape[1])
        return np.vstack([self._corrected(X[at : at + step]) for at in range(0, len(X), step)])

    def _corrected(self, X: Floats) -> Floats:
        # An offset passes into the baseline exactly, so removing it first only spares rounding.
        X = X - X[:, :1]
        corrected, weights, active = np.empty_like(X), np.ones_like(X), np.arange(len(X))
        for _ in range(self.max_iterations):
            rows = X[active]
            # One banded system holds all rows; its bands are zero where two rows meet.
            bands = np.tile(self.penalty_, (len(rows), 1))
            bands[:, 0] += weights.ravel()
            baselines = solveh_banded(
                bands.T, (weights * rows).ravel(), lower=True, overwrite_ab=True, check_finite=False
            )
            corrected[active] = residuals = rows - baselines.reshape(rows.shape)
            unfinished, updated = self._advanced(residuals, weights)
            active, weights = active[unfinished], updated[unfinished]
            if not len(active):
                break
        return corrected

    def _traced(self, X: Floats) -> Floats:
        def step(_: Floats, weights: Floats) -> tuple[Floats, ...]:
            residuals = X - solve_pentadiagonal(self.penalty_, weights, weights * X)
            unfinished, updated = self._advanced(residuals, weights)
            return unfinished[:, None], residuals, updated

        return iterate(step, [X, np.ones_like(X)], self.max_iterations)[0]

    def _advanced(self, residuals: Floats, weights: Floats) -> tuple[np.ndarray, Floats]:
        """Which rows are unfinished, and the next weights."""
        updated = _reweighted(residuals, weights)
        change = np.linalg.norm(updated - weights, axis=1) / np.linalg.norm(weights, axis=1)
        return change >= self.tolerance, updated


def _reweighted(residuals: Floats, weights: Floats) -> Floats:
    """The paper's logistic weights. A row whose negative residuals have no spread keeps its own."""
    below = residuals < 0
    counts = below.sum(axis=1, keepdims=True)
    mean = np.minimum(residuals, 0).sum(axis=1, keepdims=True) / np.maximum(counts, 1)
    deviations = (residuals - mean) * below
    squares = np.einsum("ij,ij->i", deviations, deviations)[:, None]
    spread = np.sqrt(squares / np.maximum(counts - 1, 1))
    varies = spread > NEGLIGIBLE * np.abs(mean)
    slope = 2 / np.where(varies, spread, 1.0)
    return np.where(varies, expit((2 * spread - mean - residuals) * slope), weights)


def _roughness_bands(columns: int) -> Floats:
    """The diagonal and two subdiagonals of D'D, as columns, where D takes second differences."""
    bands, stencil = np.zeros((columns, 3)), (1, -2, 1)
    for first in range(3):
        for second in range(first, 3):
            bands[first : first + max(columns - 2, 0), second - first] += (
                stencil[first] * stencil[second]
            )
    return bands


@shared
def _polynomials(columns: int, order: int) -> Floats:
    """An orthonormal basis of the polynomials up to this degree, on evenly spaced points."""
    return np.linalg.qr(legvander(np.linspace(-1, 1, columns), min(order, columns - 1)))[0]


def _without_trend(X: Floats, basis: Floats) -> Floats:
    return X - X @ basis @ basis.T
