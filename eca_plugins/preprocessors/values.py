"""Steps that rescale or reshape features without the labels.

Those that treat each column on its own turn one that is constant on the training rows into zero,
for every row, because it carries no information.
"""

import numpy as np
from scipy.special import ndtri

from eca_core import Categorical, Real, argument
from eca_core.interfaces import Cost, Preprocessor, Projection, Shape
from eca_core.numerics import Floats, principal_axes, shared
from eca_core.tracing import lookup

# A spread below this share of the values' magnitude is only rounding error.
ROUNDING = 1e-15
MAX_KNOTS = 128


class IdentityPreprocessor(Preprocessor):
    """No preprocessing: the features as they are."""

    family = "scaling"
    keeps_columns = True
    stateless = True
    exportable = True

    def _transform(self, X: Floats) -> Floats:
        return X


class MinMax(Preprocessor):
    """Min-max scaling of each feature to [0, 1] on the training rows."""

    family = "scaling"
    keeps_columns = True
    keeps_rows = False
    exportable = True

    def _fit(self, X: Floats) -> None:
        self.low_ = X.min(axis=0)
        self.factors_ = _reciprocal(X.max(axis=0) - self.low_, self.low_)

    def _transform(self, X: Floats) -> Floats:
        return (X - self.low_) * self.factors_


class Standardize(Preprocessor):
    """Standardisation of each feature to zero mean and unit variance."""

    family = "scaling"
    keeps_columns = True
    keeps_rows = False
    exportable = True

    def _fit(self, X: Floats) -> None:
        self.mean_, self.factors_ = _column_scaling(X)

    def _transform(self, X: Floats) -> Floats:
        return (X - self.mean_) * self.factors_


class L2(Preprocessor):
    """Scaling of each row to unit Euclidean length."""

    family = "rowwise"
    keeps_columns = True
    pretreatment = stateless = True
    exportable = True

    def _transform(self, X: Floats) -> Floats:
        return X * _reciprocal(np.sqrt(np.einsum("ij,ij->i", X, X)))[:, None]


class SNV(Preprocessor):
    """Standard normal variate: each row, such as a spectrum, gets zero mean and unit variance.

    References
    ----------
    Barnes, Dhanoa and Lister (1989). Standard normal variate transformation and de-trending of
    near-infrared diffuse reflectance spectra. Applied Spectroscopy 43(5).
    """

    family = "rowwise"
    keeps_columns = True
    pretreatment = stateless = True
    exportable = True

    def _transform(self, X: Floats) -> Floats:
        mean, factors = _standardization(X.T)
        return (X - mean[:, None]) * factors[:, None]


class Whiten(Preprocessor):
    """PCA whitening of the standardised features.

    The output has one column for each principal axis along which the training rows vary.

    Parameters
    ----------
    shrinkage : float, default=1e-3
        Added to the variance along each axis, as a share of their mean, so that axes with
        very little variance are not magnified.

    Notes
    -----
    The whitening of Bürger and Pauli (2016) has no shrinkage.

    References
    ----------
    Kessy, Lewin and Strimmer (2018). Optimal whitening and decorrelation. The American
    Statistician 72(4).
    """

    family = "scaling"
    keeps_rows = False
    exportable = True

    shrinkage: float = argument(1e-3, Real(1e-5, 1e1, log=True), least=0)

    def cost(self, shape: Shape) -> Cost:
        cells, rank = shape.rows * shape.features, min(shape.rows, shape.features)
        seconds = 2e-4 + 1e-8 * cells + 6e-11 * cells * rank + 5e-8 * rank**2 + 8e-11 * rank**3
        return Cost(seconds, 48 * cells + 32 * rank**2)

    def _fit(self, X: Floats) -> None:
        self.projection_ = whitening(X, self.shrinkage)

    def _transform(self, X: Floats) -> Floats:
        return self.projection_(X)


class Quantile(Preprocessor):
    """Quantile transform: each value is replaced by its rank among the training rows.

    Equal values share their mean rank. Ranks are interpolated between up to 128 training values,
    and values beyond the extremes count as the extremes.

    Parameters
    ----------
    distribution : {"normal", "uniform"}, default="normal"
        What the ranks are mapped to.

    References
    ----------
    van der Waerden (1952). Order tests for the two-sample problem and their power. Indagationes
    Mathematicae 14.
    """

    family = "nonlinear"
    keeps_columns = True
    exportable = True

    distribution: str = argument("normal", Categorical(["normal", "uniform"]))

    def cost(self, shape: Shape) -> Cost:
        cells = shape.rows * shape.features
        return Cost(2e-4 + 6e-8 * cells, 80 * cells)

    def _fit(self, X: Floats) -> None:
        self.knots_, shares = _knots(X)
        self.levels_ = ndtri(shares) if self.distribution == "normal" else shares - 0.5

    def _transform(self, X: Floats) -> Floats:
        features, count = self.knots_.shape
        knots, levels = self.knots_.ravel(), self.levels_.ravel()
        values = np.clip(X, self.knots_[:, 0], self.knots_[:, -1])
        # One bisection for all cells at once: a loop over thousands of columns is far slower.
        below = np.arange(features) * count + np.zeros_like(X, np.intp)
        intervals = count - 1
        while intervals > 1:
            half = intervals // 2
            below += half * (lookup(knots, below + half) <= values)
            intervals -= half
        above = below + intervals
        start, level = lookup(knots, below), lookup(levels, below)
        share = (values - start) * _reciprocal(lookup(knots, above) - start)
        return level + share * (lookup(levels, above) - level)


class Log(Preprocessor):
    """Signed logarithm, for counts and other skewed features, standardised afterwards.

    Each value becomes ``sign(x) * log(1 + |x| / unit)``, with one unit for each feature.

    Parameters
    ----------
    knee : float, default=0.1
        The unit, as a share of the feature's mean non-zero magnitude. Below it the map is nearly
        linear.

    References
    ----------
    Webber (2013). A bi-symmetric log transformation for wide-range data. Measurement Science and
    Technology 24(2).
    """

    family = "nonlinear"
    keeps_columns = True
    keeps_rows = False
    exportable = True

    knee: float = argument(0.1, Real(1e-2, 3.0, log=True), above=0)

    def cost(self, shape: Shape) -> Cost:
        cells = shape.rows * shape.features
        return Cost(1e-4 + 1.5e-8 * cells, 32 * cells)

    def _fit(self, X: Floats) -> None:
        magnitude = np.abs(X).sum(axis=0) / np.maximum(np.count_nonzero(X, axis=0), 1)
        self.gains_ = _reciprocal(self.knee * magnitude)
        self.mean_, self.factors_ = _standardization(self._logarithm(X))

    def _transform(self, X: Floats) -> Floats:
        return (self._logarithm(X) - self.mean_) * self.factors_

    def _logarithm(self, X: Floats) -> Floats:
        return np.copysign(np.log1p(np.abs(X) * self.gains_), X)


def whitening(X: Floats, shrinkage: float) -> Projection:
    """The map that standardises the columns of `X`, and then whitens them."""
    mean = _column_scaling(X)[0]
    variances, axes = _correlation_axes(X)
    if not len(variances):
        return Projection(mean, np.zeros((len(mean), 1)))
    return Projection(mean, axes * (variances + shrinkage * variances.mean()) ** -0.5)


@shared
def _correlation_axes(X: Floats) -> tuple[Floats, Floats]:
    """The principal variances of standardised `X`, and their axes in the units of `X`."""
    mean, factors = _column_scaling(X)
    _, variances, axes = principal_axes((X - mean) * factors)
    return variances, axes * factors[:, None]


def _standardization(X: Floats) -> tuple[Floats, Floats]:
    """The mean of each column, and the factor that gives it unit variance."""
    # Measured from the first row, a constant column has no rounding error.
    centered = X - X[0]
    offset = centered.mean(axis=0)
    centered -= offset
    spread = np.sqrt(np.einsum("ij,ij->j", centered, centered) / len(X))
    return X[0] + offset, _reciprocal(spread, X[0])


_column_scaling = shared(_standardization)


@shared
def _knots(X: Floats) -> tuple[Floats, Floats]:
    """Evenly spaced order statistics of each feature, and their mean ranks from 0 to 1."""
    ordered = np.sort(np.ascontiguousarray(X.T), axis=1)
    starts_run = np.ones(ordered.shape, dtype=bool)
    starts_run[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    starts = np.flatnonzero(starts_run)
    lengths = np.diff(starts, append=ordered.size)
    shares = np.repeat((starts % len(X) + lengths / 2) / len(X), lengths).reshape(ordered.shape)
    kept = np.linspace(0, len(X) - 1, min(len(X), MAX_KNOTS)).round().astype(int)
    return ordered.take(kept, axis=1), shares.take(kept, axis=1)


def _reciprocal(spread: Floats, size: Floats | float = 0.0) -> Floats:
    """One over `spread`, or zero where that is mere rounding error in values of this `size`."""
    real = spread > np.maximum(ROUNDING * np.abs(size), np.finfo(float).tiny)
    return 1 / np.where(real, spread, np.inf)
