"""Support vector machines: libsvm on shared kernels, with graded class scores."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np
from sklearn.svm import SVC

from eca_core import Integer, Real, argument
from eca_core.interfaces import Cost, KernelExpansion, PolynomialKernel, Shape
from eca_core.numerics import Floats, Indices, in_blocks
from eca_plugins._fitting.geometry import Kernel, kernel_cost, scaled_kernel
from eca_plugins._fitting.libsvm import fit_libsvm, step_limit
from eca_plugins.classifiers._classes import CLASS_WEIGHT, ClassWeight, WeightedClassifier, softened

# The log-odds between two classes, for a row on the margin.
MARGIN_LOG_ODDS = 4.0


class _SVM(WeightedClassifier):
    """One machine for each pair of classes, coupled as by Price, Knerr, Personnaz and Dreyfus."""

    family = "svm"
    exportable = True

    C: float

    @abstractmethod
    def _kernel(self, X: Floats) -> Kernel:
        """The kernel on these training rows."""

    def cost(self, shape: Shape) -> Cost:
        kernel = kernel_cost(shape)
        pair_rows, pairs = 2 * shape.rows / shape.classes, shape.classes * (shape.classes - 1) / 2
        steps = min(pair_rows * (1 + self.C) ** 0.3 / 2, step_limit(pair_rows))
        solving = pairs * (5e-6 + 8e-9 * steps * pair_rows)
        memory = min(kernel.memory, 3e8 + 32 * shape.rows * shape.features)
        return Cost(6e-4 + 1.5 * kernel.seconds + solving, memory)

    def _fit(self, X: Floats, y: Indices) -> None:
        self.kernel_, self.rows_ = self._kernel(X), X
        machine = SVC(
            C=self.C,
            max_iter=int(step_limit(np.sort(np.bincount(y))[-2:].sum())),
        )
        fit_libsvm(machine, self.kernel_, X, y, self._loss_weights(y))
        classes = len(self.classes_)
        self.support_, self.bounds_ = machine.support_, np.append(0, machine.n_support_.cumsum())
        # For each support vector, its multiplier in the contest with each class.
        self.multipliers_ = np.zeros((len(self.support_), classes))
        rivals = y[self.support_, None] != np.arange(classes)
        self.multipliers_[rivals] = np.abs(machine.dual_coef_.T).ravel()
        # scikit-learn's sign favours the first class of a pair, unless there is only one pair.
        self.intercepts_ = np.zeros((classes, classes))
        self.intercepts_[np.triu_indices(classes, 1)] = machine.intercept_ * (
            -1 if classes == 2 else 1
        )
        self.linear_: Callable[[Floats], Floats] | None = None
        if isinstance(self.kernel_, PolynomialKernel) and self.kernel_.degree == 1:
            self.linear_ = self._pairwise_map(X, y)
            del self.rows_, self.support_, self.bounds_, self.multipliers_

    def _pairwise_map(self, X: Floats, y: Indices) -> Callable[[Floats], Floats]:
        """The decision value for the first class of each pair against the second."""
        first, second = np.triu_indices(len(self.classes_), 1)
        own, duals = y[self.support_, None], np.zeros((len(X), len(first)))
        duals[self.support_] = (own == first) * self.multipliers_[:, second]
        duals[self.support_] -= (own == second) * self.multipliers_[:, first]
        return KernelExpansion.of(X, self.kernel_, duals, self.intercepts_[first, second])

    def _scores(self, X: Floats) -> Floats:
        width = max(len(self.rows_) if self.linear_ is None else 0, self.intercepts_.size)
        return in_blocks(lambda block: _couple(self._contests(block)), X, width)

    def _contests(self, X: Floats) -> Floats:
        """The decision value for class i against class j on row r, at ``[i, j, r]``."""
        if self.linear_ is not None:
            return _both_ways(self.linear_(X).T, len(self.classes_))
        similarity = self.kernel_(X, self.rows_).take(self.support_, axis=1).T
        members = map(slice, self.bounds_[:-1], self.bounds_[1:])
        pulls = np.stack([self.multipliers_[own].T @ similarity[own] for own in members])
        pulls += self.intercepts_[:, :, None]
        return pulls - pulls.transpose(1, 0, 2)


class LinearSVM(_SVM):
    """Linear support vector machine.

    It keeps one weight for each feature and each pair of classes, and no support vector.

    Parameters
    ----------
    C : float, default=1
        The cost of a margin violation, on rows scaled to a mean squared length of 1.
    class_weight : {None, "balanced"} or dict, default=None
        Multiplies `C` for each class; "balanced" gives every class the same total.

    Notes
    -----
    `C` is relative to the data's scale, and spans 0.1 to 1000. In Bürger and Pauli (2016) it spans
    0.01 to 10,000.

    References
    ----------
    Cortes and Vapnik (1995). Support-vector networks. Machine Learning 20(3).

    Price, Knerr, Personnaz and Dreyfus (1994). Pairwise neural network classifiers with
    probabilistic outputs. NIPS 7.
    """

    keeps_rows = False

    C: float = argument(1.0, Real(1e-1, 1e3, log=True), above=0)
    class_weight: ClassWeight = argument(None, CLASS_WEIGHT)

    def cost(self, shape: Shape) -> Cost:
        cost, pairs = super().cost(shape), shape.classes * (shape.classes - 1) / 2
        return cost._replace(memory=cost.memory + 16 * pairs * (2 * shape.rows + shape.features))

    def _kernel(self, X: Floats) -> Kernel:
        return scaled_kernel("linear", X)


class RBFSVM(_SVM):
    """Support vector machine with a Gaussian kernel.

    Parameters
    ----------
    C : float, default=1
        The cost of a margin violation.
    gamma : float, default=1
        The kernel is ``exp(-gamma * d**2 / mean(d**2))``, for distances d between rows.
    class_weight : {None, "balanced"} or dict, default=None
        Multiplies `C` for each class; "balanced" gives every class the same total.

    Notes
    -----
    Unlike in Bürger and Pauli (2016), `gamma` is relative, and `C` starts at 0.1 instead of 0.01.

    References
    ----------
    Cortes and Vapnik (1995). Support-vector networks. Machine Learning 20(3).
    """

    C: float = argument(1.0, Real(1e-1, 1e4, log=True), above=0)
    gamma: float = argument(1.0, Real(1e-2, 3e1, log=True), above=0)
    class_weight: ClassWeight = argument(None, CLASS_WEIGHT)

    def _kernel(self, X: Floats) -> Kernel:
        return scaled_kernel("rbf", X, gamma=self.gamma)


class PolySVM(_SVM):
    """Support vector machine with a polynomial kernel.

    Parameters
    ----------
    C : float, default=1
        The cost of a margin violation.
    degree : int, default=3
        The kernel is ``((1 + p) / 2)**degree``, for inner products p between centred rows that
        are scaled to a mean squared length of 1.
    class_weight : {None, "balanced"} or dict, default=None
        Multiplies `C` for each class; "balanced" gives every class the same total.

    Notes
    -----
    Unlike in Bürger and Pauli (2016), the kernel is relative to the data's scale, and `C` starts at
    0.1 instead of 0.01.

    References
    ----------
    Cortes and Vapnik (1995). Support-vector networks. Machine Learning 20(3).
    """

    C: float = argument(1.0, Real(1e-1, 1e4, log=True), above=0)
    degree: int = argument(3, Integer(2, 5), least=1)
    class_weight: ClassWeight = argument(None, CLASS_WEIGHT)

    def _kernel(self, X: Floats) -> Kernel:
        return scaled_kernel("poly", X, degree=self.degree)


def _both_ways(values: Floats, classes: int) -> Floats:
    """The contests of every class with every other, from a row of values for each pair."""
    pairs, order = np.zeros((classes, classes), np.intp), np.arange(classes)
    pairs[np.triu_indices(classes, 1)] = np.arange(len(values))
    return values.take(pairs + pairs.T, axis=0) * np.sign(order - order[:, None])[:, :, None]


def _couple(contests: Floats) -> Floats:
    """Log-odds of the classes: each is as likely as one over the sum of the odds against it."""
    against = np.exp(np.minimum(-MARGIN_LOG_ODDS * contests, 500))
    return softened(-np.log(against.sum(axis=1)).T)
