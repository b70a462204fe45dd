"""Pretreatments that smooth, differentiate, shorten or crop a spectrum."""

import math

import numpy as np
from scipy.ndimage import correlate1d

from eca_core import Categorical, Integer, argument
from eca_core.interfaces import Cost, Preprocessor, Shape, check_count
from eca_core.numerics import Floats, shared
from eca_core.tracing import correlate, is_traced


class SavitzkyGolay(Preprocessor):
    """Savitzky-Golay smoothing or derivative, from a polynomial fitted around each column.

    Near each end, the polynomial of the outermost whole window is used.

    Parameters
    ----------
    window : int, default=15
        The odd number of columns in each fit. It is reduced if the row is shorter.
    derivative : int, default=1
        The derivative to take, in units of one column. 0 only smooths.
    order : int, default=2
        The degree of the polynomial, which must be at least `derivative`.

    References
    ----------
    Savitzky and Golay (1964). Smoothing and differentiation of data by simplified least squares
    procedures. Analytical Chemistry 36(8).
    """

    family = "spectra"
    keeps_columns = True
    structures = ("ordered",)
    pretreatment = stateless = local = True
    exportable = True

    window: int = argument(15, Categorical([5, 7, 11, 15, 21, 31, 51]), least=1)
    derivative: int = argument(1, Integer(0, 2), least=0)
    order: int = argument(2, Categorical([2, 3], weights=[3, 1]), least=0)

    def cost(self, shape: Shape) -> Cost:
        cells = shape.rows * shape.features
        return Cost(2e-4 + (3e-9 + 5e-10 * self.window) * cells, 16 * cells)

    def _fit(self, X: Floats) -> None:
        derivative = int(self.derivative)
        order = check_count("order", self.order, least=derivative)
        if check_count("window", self.window, least=order + 1) % 2 == 0:
            raise ValueError(f"window must be an odd number, not {self.window}.")
        window = min(int(self.window), X.shape[1] - 1 + X.shape[1] % 2)
        self.weights_ = _window_weights(window, min(order, window - 1), derivative)

    def _transform(self, X: Floats) -> Floats:
        window = len(self.weights_)
        if not (half := window // 2):
            return X * self.weights_[0]
        first = X[:, :window] @ self.weights_[:half].T
        last = X[:, -window:] @ self.weights_[half + 1 :].T
        if is_traced(X):
            inner = correlate(X, self.weights_[half])[:, half : X.shape[1] - half]
            return np.hstack([first, inner, last])
        filtered = correlate1d(X, self.weights_[half], axis=1)
        filtered[:, :half], filtered[:, X.shape[1] - half :] = first, last
        return filtered


class Binning(Preprocessor):
    """Binning: each group of neighbouring columns is replaced by its mean.

    Parameters
    ----------
    size : int, default=4
        The number of columns in a bin. The last bin may have fewer.
    """

    family = "spectra"
    structures = ("ordered",)
    pretreatment = stateless = local = True
    exportable = True

    size: int = argument(4, Categorical([2, 4, 8, 16]), least=1)

    def output_features(self, shape: Shape) -> int:
        return math.ceil(shape.features / self.size)

    def _fit(self, X: Floats) -> None:
        self.starts_ = np.arange(0, X.shape[1], self.size)

    def _transform(self, X: Floats) -> Floats:
        return np.add.reduceat(X, self.starts_, axis=1) / np.diff(self.starts_, append=X.shape[1])


class Interval(Preprocessor):
    """One interval of neighbouring columns, such as a band of wavelengths.

    Parameters
    ----------
    start : float, default=0.25
        Where the interval begins, as a share of the columns.
    width : float, default=0.5
        Its length, as a share of the columns. It stops at the last column, and holds at least one.

    References
    ----------
    Nørgaard, Saudland, Wagner, Nielsen, Munck and Engelsen (2000). Interval partial least-squares
    regression (iPLS): a comparative chemometric study with an example from near-infrared
    spectroscopy. Applied Spectroscopy 54(3).
    """

    family = "spectra"
    structures = ("ordered",)
    pretreatment = stateless = True
    exportable = True

    start: float = argument(
        0.25, Categorical([eighths / 8 for eighths in range(8)]), least=0, most=1
    )
    width: float = argument(0.5, Categorical([0.125, 0.25, 0.5, 0.75]), above=0, most=1)

    def output_features(self, shape: Shape) -> int:
        return max(1, round(shape.features * min(self.width, 1 - self.start)))

    def get_support(self, indices: bool = False) -> np.ndarray:
        """A mask of the columns that are kept or, with `indices`, their positions."""
        kept = np.arange(self.first_, self.stop_)
        return kept if indices else np.isin(np.arange(self.n_features_in_), kept)

    def _fit(self, X: Floats) -> None:
        columns = X.shape[1]
        self.first_ = min(round(self.start * columns), columns - 1)
        self.stop_ = min(max(round((self.start + self.width) * columns), self.first_ + 1), columns)

    def _transform(self, X: Floats) -> Floats:
        return X[:, self.first_ : self.stop_].copy()


@shared
def _window_weights(window: int, order: int, derivative: int) -> Floats:
    """The matrix that maps a window's values to the fitted derivative at each of its positions.

    scipy.signal has this filter, but takes longer to import than a search spends in filtering.
    """
    # Positions from -1 to 1 keep the powers well conditioned.
    unit = max(window // 2, 1)
    positions = (np.arange(window)[:, None] - window // 2) / unit
    powers = np.arange(order + 1)
    factors = np.array([math.perm(power, derivative) for power in powers]) / unit**derivative
    derivatives = factors * positions ** np.maximum(powers - derivative, 0)
    return derivatives @ np.linalg.pinv(positions**powers)
