"""The contract cannot tell whether a method is the one that it claims to be. These tests can."""

import numpy as np
from eca_example.transform import MaxMargin
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA


def test_is_pca_if_the_scatter_within_classes_counts_in_favour():
    X, y = load_iris(return_X_y=True)
    embedding = MaxMargin(3, within_weight=-1).fit_transform(X, y)
    np.testing.assert_allclose(abs(embedding), abs(PCA(3).fit_transform(X)), atol=1e-9)


def test_prefers_the_axis_that_parts_the_classes_to_the_widest():
    y = np.arange(200) % 2
    X = np.random.default_rng(0).normal(size=(200, 2)) * [10, 0.1] + np.outer(y, [0, 1])
    embedding = MaxMargin(1).fit_transform(X, y)
    assert abs(np.corrcoef(embedding[:, 0], y)[0, 1]) > 0.95
