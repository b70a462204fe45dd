"""The contract cannot tell whether a method is the one that it claims to be. These tests can."""

import numpy as np
import pytest
from eca_example.classifier import ShrunkenCentroids
from sklearn.datasets import load_wine
from sklearn.neighbors import NearestCentroid

X, y = load_wine(return_X_y=True)


@pytest.mark.parametrize("threshold", [0.5, 4])
def test_has_the_centroids_of_scikit_learn(threshold):
    expected = NearestCentroid(shrink_threshold=threshold).fit(X, y).centroids_
    np.testing.assert_allclose(ShrunkenCentroids(threshold).fit(X, y).centroids_, expected)


def test_gives_the_priors_once_every_centroid_is_the_overall_mean():
    probabilities = ShrunkenCentroids(threshold=1000).fit(X, y).predict_proba(X[:1])
    np.testing.assert_allclose(probabilities[0], np.bincount(y) / len(y))
