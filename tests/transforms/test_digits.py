"""Every transform keeps the digits apart in ten dimensions, on rows that it has not seen."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from tests.transforms.learners import EVERY_TRANSFORM, build

ROWS = 600


@pytest.fixture(scope="module")
def digits():
    X, y = load_digits(return_X_y=True)
    return train_test_split(X, y, train_size=ROWS, test_size=ROWS, stratify=y, random_state=0)


@pytest.mark.parametrize("name", EVERY_TRANSFORM)
def test_the_nearest_neighbor_names_unseen_digits(name, digits):
    X, X_new, y, y_new = digits
    learner = build(name, n_components=10)
    known = learner.fit_transform(X, y)
    unseen = np.mean(y[cdist(learner.transform(X_new), known).argmin(axis=1)] == y_new)
    assert unseen >= 0.8

    # A supervised embedding has seen the label that leave-one-out withholds.
    if not learner.supervised:
        distances = cdist(learner.embedding_, learner.embedding_)
        np.fill_diagonal(distances, np.inf)
        left_out = np.mean(y[distances.argmin(axis=1)] == y)
        assert unseen >= left_out - 0.05
