import numpy as np
import pytest
from scipy.spatial.distance import cdist

from eca_core.numerics import centered_inner_products, products, squared_distances
from eca_core.numerics.sharing import Cache, frozen, rows_of

FOLDS = [(np.delete(np.arange(30), held), held) for held in np.arange(30).reshape(5, -1)]


@pytest.fixture(autouse=True)
def cache():
    with Cache(2**24).active():
        yield


@pytest.mark.parametrize("outlier", [1, 1e9], ids=["alike", "one row far away"])
def test_a_fold_gets_the_matrices_of_its_own_rows(outlier):
    table = 1e4 + np.random.default_rng(0).normal(size=(30, 50))
    table[0] *= outlier
    table[-1] = table[-2]
    train, held = (rows_of(frozen(table), rows) for rows in FOLDS[0])
    mean = train.mean(axis=0)
    for rows in (train, held):
        np.testing.assert_allclose(squared_distances(rows, train), cdist(rows, train) ** 2, 1e-9)
        expected = (rows - mean) @ (train - mean).T
        np.testing.assert_allclose(centered_inner_products(rows, train), expected, 1e-6, 1e-8)


def test_all_folds_and_kernels_share_one_product(monkeypatch):
    table, multiplied = frozen(np.random.default_rng(0).normal(size=(30, 50))), set()
    centered = products.centered
    monkeypatch.setattr(products, "centered", lambda X: multiplied.add(len(X)) or centered(X))
    for fold in FOLDS:
        train, held = (rows_of(table, rows) for rows in fold)
        for kernel in (squared_distances, centered_inner_products):
            assert kernel(train, train).shape == (24, 24)
            assert kernel(held, train).shape == (6, 24)
    assert multiplied == {len(table)}


def test_rows_of_two_tables_are_not_mixed_up():
    first, second = map(frozen, np.random.default_rng(0).normal(size=(2, 30, 50)))
    train, held = rows_of(first, FOLDS[0][0]), rows_of(second, FOLDS[0][1])
    np.testing.assert_allclose(squared_distances(held, train), cdist(held, train) ** 2)
