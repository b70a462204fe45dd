"""Principal component analysis in the feature space of a kernel."""

from abc import abstractmethod

from eca_core import Cost, FeatureTransform, Integer, Real, Shape, argument
from eca_core.interfaces import GaussianKernel, KernelExpansion, PolynomialKernel
from eca_core.numerics import Floats, Indices, kernel_axes, shared
from eca_plugins.transforms._components import batch_of, first
from eca_plugins.transforms._costs import eigen_seconds, pairs_seconds


class _KernelPCA(FeatureTransform):
    family = "kernel"
    out_of_sample = "kernel"

    def max_components(self, shape: Shape) -> int:
        return shape.rows - 1

    def cost(self, shape: Shape) -> Cost:
        seconds = 2 * pairs_seconds(shape) + eigen_seconds(shape.rows, batch_of(self.n_components))
        return Cost(seconds, 8 * shape.rows * (4 * shape.rows + 2 * shape.features))

    @abstractmethod
    def _kernel(self, X: Floats) -> GaussianKernel | PolynomialKernel:
        """The kernel, scaled to the training rows."""

    def _fit(self, X: Floats, y: Indices | None) -> None:
        kernel, count = self._kernel(X), self.n_components_
        coefficients, intercept = _axes(X, kernel, batch_of(count))
        self.extension_ = KernelExpansion.of(
            X, kernel, first(coefficients, count), first(intercept, count)
        )


class KernelPCARBF(_KernelPCA):
    """Kernel principal component analysis with a Gaussian kernel.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the embedding.
    gamma : float, default=1.0
        The kernel is ``exp(-gamma * d² / mean d²)``, with d the distance between two rows.

    Notes
    -----
    `gamma` is relative to the mean squared distance, and a search tries 0.01 to 30. Bürger and
    Pauli's implementation tries an absolute 1e-5 to 100.

    References
    ----------
    Schölkopf, Smola and Müller (1998). Nonlinear component analysis as a kernel eigenvalue
    problem. Neural Computation 10(5).
    """

    gamma: float = argument(1.0, Real(1e-2, 3e1, log=True), above=0)

    def _kernel(self, X: Floats) -> GaussianKernel:
        return GaussianKernel.scaled_to(X, self.gamma)


class KernelPCAPoly(_KernelPCA):
    """Kernel principal component analysis with a polynomial kernel.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the embedding.
    degree : int, default=3
    offset : float, default=1.0
        The kernel is ``(x·y + offset) ** degree``.

    Notes
    -----
    Unlike in Bürger and Pauli's implementation, the rows are first centred and scaled to a mean
    squared length of 1, so that `offset` means the same on any data.

    References
    ----------
    Schölkopf, Smola and Müller (1998). Nonlinear component analysis as a kernel eigenvalue
    problem. Neural Computation 10(5).
    """

    degree: int = argument(3, Integer(1, 3), least=1)
    offset: float = argument(1.0, Real(0, 10), least=0)

    def _kernel(self, X: Floats) -> PolynomialKernel:
        return PolynomialKernel.scaled_to(X, self.degree, self.offset)


@shared
def _axes(
    X: Floats, kernel: GaussianKernel | PolynomialKernel, count: int
) -> tuple[Floats, Floats]:
    return kernel_axes(kernel(X, X), count)
