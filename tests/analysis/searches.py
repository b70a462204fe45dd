"""A search that is quick enough to repeat, and ways to watch it."""

from typing import NamedTuple

import numpy as np

from eca_core import ECAClassifier, ECARegressor, Switches

TINY = {
    "preprocessors": ["identity", "standardize"],
    "transforms": ["identity", "pca"],
    "classifiers": ["knn", "naive_bayes"],
    "max_evaluations": 4,
    "cv": 2,
    "random_state": 0,
}


def tiny(preset="paper", **arguments):
    return ECAClassifier(preset, **TINY | arguments)


def tiny_regressor(**arguments):
    small = {
        "preprocessors": ["identity"],
        "transforms": ["identity"],
        "regressors": ["ridge", "knn"],
    }
    return ECARegressor(**{"max_evaluations": 2, "cv": 2, "random_state": 0} | small | arguments)


def only(classifier, **arguments):
    """A search with nothing to choose."""
    plain = {"preprocessors": "identity", "transforms": "identity", "max_evaluations": 1}
    switches = Switches(feature_selection=False)
    return tiny(**plain, classifiers=[classifier], switches=switches, **arguments)


def numbered(rows=48, shift=2.0):
    """Two classes that differ in column 0. The last column holds the row's position, over 1000."""
    rng = np.random.default_rng(0)
    y = rng.permutation(rows) % 2
    X = np.column_stack([rng.normal(size=(rows, 3)), np.arange(rows) / 1000])
    X[:, 0] += shift * y
    return X, y


def positions(X):
    return np.rint(1000 * np.asarray(X)[:, -1]).astype(int)


class Fit(NamedTuple):
    model: ECAClassifier
    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray | None


def watch_fits(monkeypatch):
    """The list to which every search from now on is added."""
    fits, fit = [], ECAClassifier.fit

    def watched(self, X, y, groups=None):
        fits.append(Fit(self, X, y, groups))
        return fit(self, X, y, groups)

    monkeypatch.setattr(ECAClassifier, "fit", watched)
    return fits


def without_times(runs):
    return runs.drop(columns=["seconds", "cpu_seconds"])
