import numpy as np
import pytest
from sklearn.decomposition import PCA, KernelPCA

from eca_plugins.transforms.kernel_pca import KernelPCAPoly, KernelPCARBF
from tests.transforms.truths import assert_equal_but_for_signs, labelled_rows, mean_squared_distance


@pytest.mark.parametrize("count", [3, 20])
@pytest.mark.parametrize("gamma", [0.01, 5])
def test_the_gaussian_kernel_agrees_with_scikit_learn(gamma, count):
    X, _, new = labelled_rows()
    theirs = KernelPCA(count, kernel="rbf", gamma=gamma / mean_squared_distance(X)).fit(X)
    assert_equal_but_for_signs(
        KernelPCARBF(count, gamma).fit(X).transform(new), theirs.transform(new)
    )


@pytest.mark.parametrize(("degree", "offset"), [(2, 0), (3, 1.5)])
def test_the_polynomial_kernel_agrees_with_scikit_learn(degree, offset):
    X, _, new = labelled_rows()
    mean, scale = X.mean(axis=0), X.var(axis=0).sum()
    theirs = KernelPCA(8, kernel="poly", degree=degree, coef0=offset, gamma=1 / scale).fit(X - mean)
    placed = KernelPCAPoly(8, degree, offset).fit(X).transform(new)
    assert_equal_but_for_signs(placed, theirs.transform(new - mean))


def test_degree_one_is_pca_with_zeros_beyond_the_features():
    X, _, new = labelled_rows()
    placed = KernelPCAPoly(9, degree=1, offset=10).fit(X).transform(new)
    expected = PCA().fit(X).transform(new) / np.sqrt(X.var(axis=0).sum())
    assert_equal_but_for_signs(placed[:, :6], expected)
    assert not placed[:, 6:].any()
