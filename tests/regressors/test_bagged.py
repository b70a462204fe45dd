"""The bags, against brute force, numerical gradients and known functions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime

from eca_plugins._fitting import networks
from eca_plugins._fitting.bagging import Loss
from eca_plugins._fitting.symmetric_boosting import _best_cuts
from eca_plugins.classifiers.bagged import BaggedBoosting, BaggedNetworks
from eca_plugins.regressors.bagged import BaggedBoostingRegressor, BaggedNetworksRegressor

REGRESSORS = [BaggedBoostingRegressor, BaggedNetworksRegressor]


def step_and_product(rows, seed=0):
    X = np.random.default_rng(seed).uniform(-1, 1, (rows, 5))
    return X, (X[:, 0] > 0.3) + X[:, 1] * X[:, 2]


def test_each_level_takes_the_cut_that_gains_most():
    rng = np.random.default_rng(0)
    moments, above = rng.normal(size=(2, 3, 60)), rng.random((12, 60)) < 0.5
    moments[:, 0] = rng.random((2, 60))
    chosen = _best_cuts(moments.astype(np.float32), above.astype(np.float32), 3, 0.5)

    def gain(own, leaves):
        sums = [own[:, leaves == leaf].sum(axis=1) for leaf in np.unique(leaves)]
        return sum(total[1:] @ total[1:] / (total[0] + 0.5) for total in sums)

    for own, cuts in zip(moments, chosen, strict=True):
        leaves = np.zeros(60, int)
        for cut in cuts:
            assert cut == np.argmax([gain(own, 2 * leaves + side) for side in above])
            leaves = 2 * leaves + above[cut]


@pytest.mark.parametrize(("outputs", "logistic"), [(1, False), (1, True), (3, True)])
def test_the_networks_gradient_is_that_of_the_loss(outputs, logistic):
    rng = np.random.default_rng(1)
    widths, inputs, rows = (
        [3, 4, 4, outputs],
        rng.normal(size=(2, 6, 3)),
        np.arange(12).reshape(2, 6),
    )
    loss = Loss(np.eye(3)[:outputs, np.arange(12) % 3], rng.random(12), logistic)
    points = 0.5 * rng.normal(size=networks.first_points(2, widths, 0, rng).shape)

    def mean_loss(flat):
        scores = networks.forward(inputs, networks.gated_layers(flat.reshape(2, -1), widths))
        return loss(scores.mT, rows).sum() / (6 if logistic else 12)

    gradient = np.empty_like(points)
    networks.backpropagate(points, widths, inputs, rows, loss, [1, 1], gradient)
    assert_allclose(gradient.ravel(), approx_fprime(points.ravel(), mean_loss), atol=1e-4)


@pytest.mark.parametrize("bag", REGRESSORS)
def test_learns_a_step_and_a_product(bag):
    model = bag(random_state=0).fit(*step_and_product(300))
    assert model.score(*step_and_product(300, seed=1)) > 0.85


@pytest.mark.parametrize("bag", REGRESSORS)
def test_stops_before_it_learns_noise(bag):
    rng = np.random.default_rng(2)
    X, y = rng.normal(size=(200, 10)), rng.normal(size=200)
    assert bag(random_state=0).fit(X, y).predict(rng.normal(size=(200, 10))).std() < 0.3


@pytest.mark.parametrize("bag", [BaggedBoosting, BaggedNetworks])
def test_probabilities_are_the_weighted_shares(bag):
    X, y = np.arange(240)[:, None] % 2, np.arange(240) % 3
    weights = np.where(y == X[:, 0], 3, 1)
    shares = bag(random_state=0).fit(X, y, sample_weight=weights).predict_proba([[0], [1]])
    assert_allclose(shares, [[0.6, 0.2, 0.2], [0.2, 0.6, 0.2]], atol=0.1)
