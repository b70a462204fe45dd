"""Four sound plugins, and descendants that each have one fault."""

import random
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from eca_core import Classifier, Cost, FeatureTransform, Integer, Preprocessor, Real, Regressor
from eca_core.interfaces import KernelExpansion, PolynomialKernel
from eca_core.numerics import squared_distances
from eca_core.tracing import is_traced

FAULTS = {}


def breaks(check):
    def register(cls):
        FAULTS[cls] = check
        return cls

    return register


class Center(Preprocessor):
    def _fit(self, X):
        self.mean_ = X.mean(axis=0)

    def _transform(self, X):
        return X - self.mean_


class RandomAxes(FeatureTransform):
    out_of_sample = "projection"
    space = {"scale": Real(0, 10), "shift": Integer(0, 1000)}

    def __init__(self, n_components=2, scale=1.0, shift=1, random_state=None):
        self.n_components = n_components
        self.scale = scale
        self.shift = shift
        self.random_state = random_state

    def _fit(self, X, y):
        self.axes_ = self._generator().normal(size=(X.shape[1], self.n_components_))

    def _generator(self):
        return np.random.default_rng(self.random_state)

    def _transform(self, X):
        return self.scale * X @ self.axes_ + self.shift


class Centroids(Classifier):
    def _fit(self, X, y):
        self.means_ = np.array([X[y == label].mean(axis=0) for label in np.unique(y)])

    def _scores(self, X):
        return -squared_distances(X, self.means_)


class ShrunkenSlopes(Regressor):
    path = "alpha"
    space = {"alpha": Real(1, 100)}

    def __init__(self, alpha=10.0):
        self.alpha = alpha

    def _fit(self, X, y):
        self.center_, self.mean_ = X.mean(axis=0), y.mean()
        rows = X - self.center_
        self.slopes_ = np.linalg.solve(rows.T @ rows + self.alpha * np.eye(X.shape[1]), y @ rows)

    def _predict(self, X):
        return self.mean_ + (X - self.center_) @ self.slopes_

    def _path(self, X, y, X_new, values):
        return [self.set_params(alpha=alpha).fit(X, y).predict(X_new) for alpha in values]


@breaks("declarations")
class MisspeltSpace(RandomAxes):
    space = {"scael": Real(0, 1)}


@breaks("declarations")
class NoDefault(Center):
    def __init__(self, size):
        self.size = size


@breaks("declarations")
class NoOutOfSample(RandomAxes):
    out_of_sample = None


@breaks("declarations")
class NegativeCost(Center):
    def cost(self, shape):
        return Cost(-1, 0)


@breaks("cloning")
class ConvertsItsArgument(Center):
    space = {"size": Real(1, 2)}

    def __init__(self, size=1):
        self.size = round(size)


@breaks("running")
class FailsInOneCorner(RandomAxes):
    def _fit(self, X, y):
        if self.scale == 0 and self.shift == 1000:
            raise ValueError("Singular.")
        super()._fit(X, y)


@breaks("running")
class FailsOnlyInside(RandomAxes):
    def _fit(self, X, y):
        assert not 1 < self.shift < 1000
        super()._fit(X, y)


@breaks("running")
class ExitsOnWideTables(Center):
    def _fit(self, X):
        if X.shape[1] > len(X):
            raise SystemExit
        super()._fit(X)


@breaks("running")
class FitReturnsNothing(Center):
    def fit(self, X, y=None):
        super().fit(X, y)


@breaks("shapes")
class IgnoresTheDimension(RandomAxes):
    def _transform(self, X):
        return super()._transform(X)[:, :2]


@breaks("shapes")
class Complex(Center):
    def _transform(self, X):
        return np.fft.fft(X)


@breaks("shapes")
class OnlyTwoClasses(Centroids):
    def _scores(self, X):
        return super()._scores(X)[:, :2]


@breaks("finite output")
class DividesByAConstantColumn(Center):
    def _fit(self, X):
        self.spread_ = X.std(axis=0)

    def _transform(self, X):
        return X / self.spread_


@breaks("unchanged inputs")
class CentersInPlace(Center):
    def _transform(self, X):
        X -= self.mean_
        return X


@breaks("unchanged inputs")
class WritesIntoSharedDistances(Centroids):
    def _fit(self, X, y):
        np.fill_diagonal(squared_distances(X), np.inf)
        super()._fit(X, y)


@breaks("unchanged hyperparameters")
class CapsItsArgument(RandomAxes):
    def _fit(self, X, y):
        self.shift = min(self.shift, len(X))
        super()._fit(X, y)


@breaks("seeding")
class IgnoresTheSeed(RandomAxes):
    def _generator(self):
        return np.random.default_rng()


@breaks("seeding")
class SeedsNumpyGlobally(RandomAxes):
    def _generator(self):
        np.random.seed(self.random_state)  # noqa: NPY002
        return np.random


@breaks("seeding")
class DrawsFromPython(Center):
    def _fit(self, X):
        self.order_ = random.random()
        super()._fit(X)


@breaks("batch independence")
class CentersEachBatch(Center):
    def _transform(self, X):
        return X - X.mean(axis=0)


@breaks("batch independence")
class KnowsItsTrainingMatrix(Center):
    def _fit(self, X):
        self.rows_ = X

    def _transform(self, X):
        return X + np.array_equal(X, self.rows_)


@breaks("fit_transform")
class OwnFitTransform(RandomAxes):
    def fit_transform(self, X, y=None):
        return super().fit_transform(X, y) + 1


@breaks("refitting")
class RemembersTheFirstFit(Center):
    def _fit(self, X):
        self.mean_ = getattr(self, "mean_", X.mean(axis=0))


@breaks("pickling")
class HoldsALambda(Center):
    def _fit(self, X):
        self.center_ = lambda rows: rows - X.mean(axis=0)

    def _transform(self, X):
        return self.center_(X)


@breaks("pickling")
class LosesItsState(Center):
    def __getstate__(self):
        return super().__getstate__() | {"mean_": 0}


@breaks("probabilities")
class CallsScoresProbabilities(Centroids):
    probabilistic = True


@breaks("probabilities")
class PredictsIndices(Centroids):
    def predict(self, X):
        return self.predict_proba(X).argmax(axis=1)


@breaks("probabilities")
class PredictsByAnotherRule(Centroids):
    def predict(self, X):
        return self.classes_[np.zeros(len(X), int)]


@breaks("information")
class ProjectsOntoNothing(RandomAxes):
    def _fit(self, X, y):
        self.axes_ = np.zeros((X.shape[1], self.n_components_))


@breaks("information")
class LeavesOnlyRoundingError(Center):
    def _transform(self, X):
        return (X + 0.1) - X - 0.1


@breaks("information")
class PredictsThePriors(Classifier):
    def _fit(self, X, y):
        self.logs_ = np.log(np.bincount(y))

    def _scores(self, X):
        return np.tile(self.logs_, (len(X), 1))


@breaks("information")
class PredictsTheMean(ShrunkenSlopes):
    def _predict(self, X):
        return np.full(len(X), self.mean_)


@breaks("information")
class LearnsNoSlope(ShrunkenSlopes):
    def _predict(self, X):
        return self.mean_ + 0.1 * (X - self.center_)[:, 0]


class NeedsManyRows(ShrunkenSlopes):
    keeps_rows = False

    def _fit(self, X, y):
        super()._fit(X, y)
        self.slopes_ *= len(X) > 100


@breaks("training rows")
class KeepsOneScaledRow(Center):
    keeps_rows = False

    def _fit(self, X):
        super()._fit(X)
        self.example_ = {"last": np.tanh((X[-1] - self.mean_) / (1 + X.std(axis=0))).tolist()}


@breaks("training rows")
class KeepsItsRowsReduced(RandomAxes):
    keeps_rows = False

    def _fit(self, X, y):
        super()._fit(X, y)
        self.places_ = X @ self.axes_


@breaks("training rows")
class KeepsOnlyWideRows(Center):
    keeps_rows = False

    def _fit(self, X):
        super()._fit(X)
        self.basis_ = X.T.astype(np.float32).ravel() if X.shape[1] > len(X) else None


class ExpandsAKernel(FeatureTransform):
    out_of_sample, keeps_rows, degree = "kernel", False, 1

    def _fit(self, X, y):
        kernel, count = PolynomialKernel.scaled_to(X, self.degree, 1), self.n_components_
        coefficients = np.cos(np.arange(len(X) * count)).reshape(-1, count)
        self.extension_ = KernelExpansion.of(X, kernel, coefficients, np.zeros(count))


@breaks("training rows")
class ExpandsACurvedKernel(ExpandsAKernel):
    degree = 2


@breaks("declarations")
class KeepsRowsInWords(Center):
    keeps_rows = "no"


@breaks("direction")
class ScoresByDistance(Centroids):
    def _scores(self, X):
        return -super()._scores(X)


@breaks("direction")
class ForgetsItsIntercept(ShrunkenSlopes):
    def _predict(self, X):
        return (X - self.center_) @ self.slopes_


@breaks("finite output")
class DividesByTheSpreadOfAmounts(ShrunkenSlopes):
    def _fit(self, X, y):
        super()._fit(X, (y - y.mean()) / y.std() * y.std() + y.mean())


@breaks("path")
class SortsItsPath(ShrunkenSlopes):
    def _path(self, X, y, X_new, values):
        return super()._path(X, y, X_new, sorted(values))


@breaks("path")
class FitsAllFoldsAtOnce(ShrunkenSlopes):
    def cross_validate_path(self, X, y, folds, values):
        return [self.predict_path(X, y, X[held], values) for _, held in folds]


@breaks("declarations")
class MisspeltPath(ShrunkenSlopes):
    path = "alhpa"


@breaks("declarations")
class UnknownStructure(Center):
    structures = ("spectrum",)


@breaks("declarations")
class CannotBeToldItsTask(RandomAxes):
    supervised = True
    targets = ("classification", "regression")


@breaks("running")
class CountsItsAmounts(RandomAxes):
    supervised = True
    targets = ("classification", "regression")
    space = {}

    def __init__(self, n_components=2, task="classification"):
        super().__init__(n_components, random_state=0)
        self.task = task

    def _fit(self, X, y):
        self.sizes_ = np.bincount(y)
        super()._fit(X, y)


@breaks("stateless")
class LearnsItsMean(Center):
    stateless = True


@breaks("saving")
class HoldsAnOutsideClass(Center):
    def _fit(self, X):
        self.share_ = Fraction(1, 3)
        super()._fit(X)


@breaks("exporting")
class BranchesOnItsRows(Center):
    exportable = True

    def _transform(self, X):
        return X - self.mean_ if np.isfinite(X).all() else X


@breaks("exporting")
class ExportsSomethingElse(Center):
    exportable = True

    def _transform(self, X):
        return X + self.mean_ if is_traced(X) else X - self.mean_


@dataclass(frozen=True)
class Sums:
    count: int

    def __call__(self, X):
        return np.array([[row.sum()] * self.count for row in np.asarray(X)])


class HasItsOwnExtension(FeatureTransform):
    """It cannot be exported, and has not said that it can."""

    out_of_sample = "sums"

    def _fit(self, X, y):
        self.extension_ = Sums(self.n_components_)


@breaks("exporting")
class VouchesForItsOwnExtension(HasItsOwnExtension):
    exportable = True


class DeclaresItsOutsideClass(HoldsAnOutsideClass):
    stores = ("fractions.Fraction",)


class RootsOfCounts(Center):
    structures = ("counts",)

    def _transform(self, X):
        return np.sqrt(X)
