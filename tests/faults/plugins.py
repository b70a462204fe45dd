"""Classifiers that misbehave on demand. Workers import this module, so it stays light."""

import itertools
import os
import time
from pathlib import Path

import numpy as np

from eca_core import Categorical, Classifier, Real
from eca_core.interfaces import Cost
from tests.execution import tasks


class Centroid(Classifier):
    """A quick classifier with enough settings for a search to breed from."""

    space = {"shrink": Real(0, 0.9), "power": Real(0.5, 2), "norm": Categorical([1, 2, np.inf])}

    def __init__(self, shrink=0.0, power=1.0, norm=2):
        self.shrink, self.power, self.norm = shrink, power, norm

    def _fit(self, X, y):
        centres = np.array([X[y == label].mean(axis=0) for label in range(y.max() + 1)])
        self.centres_ = centres + self.shrink * (X.mean(axis=0) - centres)

    def _scores(self, X):
        return -(np.linalg.norm(X[:, None] - self.centres_, self.norm, axis=2) ** self.power)


class Stalls(Centroid):
    """If $STALLS names a folder, hangs from each process's 30th fit on, and says so there."""

    fits = itertools.count(1)

    def _fit(self, X, y):
        if (folder := os.environ.get("STALLS")) and next(self.fits) >= 30:
            tasks.hang(None, Path(folder) / str(os.getpid()))
        super()._fit(X, y)


class Ponders(Centroid):
    """Declares a long fit, and spends it in native code, after saying so in the folder $STALLS."""

    def cost(self, shape):
        return Cost(1000, 0)

    def _fit(self, X, y):
        tasks.hang(None, Path(os.environ["STALLS"]) / str(os.getpid()))


class Gated(Centroid):
    """Signs its process in at a folder, and waits until there is a file "open" in it."""

    def __init__(self, shrink=0.0, power=1.0, norm=2, folder=None):
        super().__init__(shrink, power, norm)
        self.folder = folder

    def _fit(self, X, y):
        (Path(self.folder) / str(os.getpid())).touch()
        tasks.wait_until((Path(self.folder) / "open").exists)
        super()._fit(X, y)


class Raises(Centroid):
    def _fit(self, X, y):
        raise ArithmeticError("always")


class Hangs(Centroid):
    def _fit(self, X, y):
        tasks.hang(None)


class Segfaults(Centroid):
    def _fit(self, X, y):
        tasks.segfault(None)


class Exits(Centroid):
    def _fit(self, X, y):
        os._exit(7)


class Hoards(Centroid):
    def _fit(self, X, y):
        self.hoard_ = [b"x" * tasks.MIB for _ in range(500)]
        time.sleep(1000)
