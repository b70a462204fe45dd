"""Data whose structure is known, and comparisons that allow for what a method leaves free."""

import numpy as np
from scipy.spatial.distance import pdist


def labelled_rows(rows=60, features=6, classes=4):
    """Correlated training rows off the origin, their labels in unequal classes, and new rows."""
    random = np.random.default_rng(0)
    labels = np.arange(rows + 10) % (classes + 1) % classes
    X = random.normal(size=(classes, features))[labels] + random.normal(size=(rows + 10, features))
    X = X @ (np.eye(features) + random.normal(size=(features, features)) / (2 * features**0.5)) + 5
    return X[:rows], labels[:rows], X[rows:]


def mean_squared_distance(X):
    """Over all ordered pairs, as the kernel widths take it."""
    return 2 * pdist(X, "sqeuclidean").sum() / len(X) ** 2


def swiss_roll():
    """600 rows, and their coordinates on the flat sheet: along the spiral, and across it."""
    random = np.random.default_rng(0)
    cells = np.mgrid[:60, :10].reshape(2, -1).T
    along, across = random.permutation(cells + random.uniform(size=cells.shape)).T
    angle = 1.5 * np.pi * np.sqrt(1 + 8 * along / 60)
    length = (angle * np.hypot(1, angle) + np.arcsinh(angle)) / 2
    X = np.column_stack([angle * np.cos(angle), 1.5 * across, angle * np.sin(angle)])
    return X, np.column_stack([length, 1.5 * across])


def unrolled_share(learner):
    """The share of the sheet's worse coordinate that is affine in the embedding of unseen rows."""
    X, sheet = swiss_roll()
    known = learner.fit(X[:550]).embedding_
    slopes = np.linalg.lstsq(known - known.mean(axis=0), sheet[:550])[0]
    guess = (learner.transform(X[550:]) - known.mean(axis=0)) @ slopes + sheet[:550].mean(axis=0)
    return 1 - np.max(np.mean((guess - sheet[550:]) ** 2, axis=0) / sheet.var(axis=0))


def assert_equal_but_for_signs(actual, expected, tolerance=1e-7):
    """Each column equals its counterpart or the negative of it."""
    assert actual.shape == expected.shape
    signs = np.sign(np.sum(actual * expected, axis=0))
    np.testing.assert_allclose(actual * signs, expected, atol=tolerance * np.abs(expected).max())
