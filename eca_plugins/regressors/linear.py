"""Linear regressors."""

from eca_core import Integer, Real, argument
from eca_core.interfaces import Weighted
from eca_core.numerics import Floats
from eca_plugins._fitting.elastic_net import BaseElasticNet
from eca_plugins._fitting.kernel_ridge import BaseKernelRidge
from eca_plugins._fitting.pls import BasePLS
from eca_plugins.regressors._amounts import AmountLeastSquares, Standardizing


class Ridge(BaseKernelRidge, AmountLeastSquares):
    """Ridge regression, with a free intercept.

    Parameters
    ----------
    alpha : float, default=0.01
        The ridge, on rows scaled to a mean squared length of 1. On standardised features it is
        scikit-learn's `alpha` over their number. Spectra with little noise need a very small one.

    References
    ----------
    Hoerl and Kennard (1970). Ridge regression: biased estimation for nonorthogonal problems.
    Technometrics 12(1).
    """

    family = "linear"
    keeps_rows = False
    path = "alpha"

    alpha: float = argument(0.01, Real(1e-8, 1e2, log=True), above=0)


class PLSRegressor(BasePLS, AmountLeastSquares):
    """Partial least squares regression.

    Parameters
    ----------
    n_factors : int, default=10
        The number of latent factors; fewer if the data supply no more.

    References
    ----------
    Wold, Sjöström and Eriksson (2001). PLS-regression: a basic tool of chemometrics. Chemometrics
    and Intelligent Laboratory Systems 58(2).

    Dayal and MacGregor (1997). Improved PLS algorithms. Journal of Chemometrics 11(1).
    """

    family = "linear"
    keeps_rows = False
    path = "n_factors"

    n_factors: int = argument(10, Integer(1, 40, log=True), least=1)


class ElasticNetRegressor(BaseElasticNet, Weighted, Standardizing):
    """Least squares with the elastic net penalty, which sets most coefficients to zero.

    The amounts are standardised, and the features are scaled together to a mean variance of 1.

    Parameters
    ----------
    alpha : float, default=0.03
        The L1 penalty, as a share of the least one that leaves every coefficient at zero.
    l1_ratio : float, default=0.5
        The L1 penalty's share of the sum of both, above 0 and below 1. The lower it is, the more
        evenly correlated features share a coefficient.

    References
    ----------
    Zou and Hastie (2005). Regularization and variable selection via the elastic net. Journal of
    the Royal Statistical Society B 67(2).
    """

    path = "alpha"
    exportable = True
    keeps_rows = False

    _logistic = False

    alpha: float = argument(0.03, Real(1e-4, 0.7, log=True), above=0)
    l1_ratio: float = argument(0.5, Real(0.05, 0.95), above=0, below=1)

    def _problems(self, y: Floats) -> tuple[Floats, Floats]:
        return self._standardized(y)[None], self._row_weights(len(y))

    def _output(self, estimates: Floats) -> Floats:
        return self._amounts(estimates[..., 0])

    def _predict(self, X: Floats) -> Floats:
        return self._output(self.projection_(X) + self.intercept_)
