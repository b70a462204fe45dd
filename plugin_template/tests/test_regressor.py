"""The contract cannot tell whether a method is the one that it claims to be. This test can."""

import numpy as np
import pytest
from eca_example.regressor import PCR
from sklearn.datasets import load_diabetes
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline


@pytest.mark.parametrize("n_factors", [1, 4, 10])
def test_is_least_squares_after_pca(n_factors):
    X, y = load_diabetes(return_X_y=True)
    expected = make_pipeline(PCA(n_factors), LinearRegression()).fit(X, y).predict(X)
    np.testing.assert_allclose(PCR(n_factors).fit(X, y).predict(X), expected)
