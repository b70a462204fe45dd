from functools import partial

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.stats import norm, spearmanr
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel

from eca_plugins.transforms.gplvm import GPLVM, NOISE_FLOOR, _negative_log_posterior
from eca_plugins.transforms.stress import Sammon
from tests.transforms.probes import assert_is_the_gradient

WIDTH = 0.7


@pytest.fixture(scope="module")
def digits():
    X = load_digits().data[:50]
    return X - X.mean(axis=0)


def log_posterior(X, latents, noise):
    """By scikit-learn's Gaussian process, at the likeliest variance of the signal."""
    kernel = RBF(np.sqrt(WIDTH * latents.shape[1])) + WhiteKernel(noise)

    def misfit(log_signal):
        process = GaussianProcessRegressor(np.exp(log_signal) * kernel, optimizer=None)
        return -process.fit(latents, X).log_marginal_likelihood_value_

    return norm.logpdf(latents).sum() - minimize_scalar(misfit, bounds=(-5, 12)).fun


def test_the_objective_is_the_posterior_of_a_gaussian_process_and_has_its_gradient(digits):
    X = digits[:15]
    objective = partial(_negative_log_posterior, X, X.shape[1], WIDTH)
    rng = np.random.default_rng(0)
    ours, theirs = [], []
    for noise in (0.05, 0.3):
        latents = rng.normal(size=(len(X), 3))
        unknowns = np.append(latents / np.sqrt(2 * 3), np.log(noise))
        assert_is_the_gradient(objective, unknowns)
        ours.append(-objective(unknowns)[0] * X.size / 2)
        theirs.append(log_posterior(X, latents, noise + NOISE_FLOOR))
    assert np.diff(ours) == pytest.approx(np.diff(theirs))


def test_the_embedding_is_more_probable_than_those_of_other_methods(digits):
    fitted = GPLVM(width=WIDTH, random_state=0).fit(digits)
    found = log_posterior(digits, fitted.embedding_, fitted.noise_)
    for other in (PCA(2), Sammon(random_state=0)):
        latents = other.fit_transform(digits)
        latents *= fitted.embedding_.std() / latents.std()
        assert found > 100 + log_posterior(digits, latents, fitted.noise_)
    for factor in (0.5, 2):
        assert found > log_posterior(digits, fitted.embedding_, factor * fitted.noise_)


def test_a_noisy_curve_gives_back_its_order_and_its_noise():
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, np.pi, 150)
    clean = np.column_stack([np.cos(angles), np.sin(angles)]) @ np.eye(2, 10)
    scatter = rng.normal(size=clean.shape)
    quiet, loud = (
        GPLVM(1, random_state=0).fit((clean + level * scatter)[:100]) for level in (0.02, 0.1)
    )
    assert loud.noise_ > 5 * quiet.noise_
    unseen = quiet.transform((clean + 0.02 * scatter)[100:])
    assert abs(spearmanr(unseen[:, 0], angles[100:]).statistic) > 0.99


def test_a_width_of_zero_is_refused_by_name(digits):
    with pytest.raises(ValueError, match="width"):
        GPLVM(width=0).fit(digits)
