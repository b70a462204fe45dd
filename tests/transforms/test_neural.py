import pickle
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.manifold._t_sne import _joint_probabilities, _kl_divergence
from sklearn.neighbors import KNeighborsRegressor

from eca_plugins.transforms.neural import Autoencoder, ParametricTSNE

torch = pytest.importorskip("torch")

LEARNERS = [Autoencoder, ParametricTSNE]


@pytest.fixture(scope="module")
def digits():
    return load_digits().data[:150]


def tsne_cost(X, embedding):
    affinities = _joint_probabilities(squareform(pdist(X, "sqeuclidean")), 30, 0)
    freedom = max(1, embedding.shape[1] - 1)
    return _kl_divergence(embedding.ravel(), affinities, freedom, *embedding.shape)[0]


def test_the_autoencoder_beats_the_best_linear_code(digits):
    fitted = Autoencoder(random_state=0).fit(digits)
    linear_loss = 1 - PCA(2).fit(digits).explained_variance_ratio_.sum()
    assert fitted.loss_curve_[0] > linear_loss
    assert fitted.loss_curve_[-1] < linear_loss / 2


def test_the_autoencoder_codes_unseen_rows_of_an_arc_in_one_number():
    angles = np.random.default_rng(0).uniform(0, 1.4 * np.pi, 400)
    X = np.column_stack([np.cos(angles), np.sin(angles)])

    def rebuilt(learner):
        decoder = KNeighborsRegressor(3).fit(learner.fit_transform(X[:250]), X[:250])
        return decoder.score(learner.transform(X[250:]), X[250:])

    assert rebuilt(Autoencoder(1, random_state=0)) > 0.98 > 0.9 > rebuilt(PCA(1))


def test_weight_decay_shrinks_the_weights(digits):
    def size(decay):
        encoder = (
            Autoencoder(weight_decay=decay, n_epochs=30, random_state=0).fit(digits).extension_
        )
        return sum(np.sum(weights**2) for weights in encoder.weights[1:])

    assert size(1e-2) < size(0) / 2


@pytest.mark.parametrize("dimension", [2, 5])
def test_parametric_tsne_lowers_the_cost_that_scikit_learn_computes(digits, dimension):
    fitted = ParametricTSNE(dimension, random_state=0).fit(digits)
    cost = tsne_cost(digits, fitted.transform(digits))
    assert fitted.loss_curve_[-1] == pytest.approx(cost, abs=2e-3)
    linear = PCA(dimension).fit_transform(digits)
    assert cost < 0.7 * min(tsne_cost(digits, linear * unit) for unit in np.geomspace(0.03, 3, 7))


@pytest.mark.parametrize("learner", LEARNERS)
def test_several_batches_train_as_well(learner):
    curve = learner(n_epochs=15, random_state=0).fit(load_digits().data[:520]).loss_curve_
    assert len(curve) == 15
    assert curve[-1] < 0.7 * curve[0]


@pytest.mark.parametrize("learner", LEARNERS)
def test_the_seed_alone_decides_and_torch_is_left_as_it_was(learner, digits, request):
    def embed(seed):
        return learner(n_epochs=3, random_state=seed).fit_transform(digits)

    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(2)
    state, first = torch.get_rng_state(), embed(0)
    assert torch.equal(state, torch.get_rng_state())
    assert torch.get_num_threads() == 2
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.rand(1)
        np.testing.assert_array_equal(embed(0), first)
    assert not np.allclose(embed(1), first)


@pytest.mark.parametrize("learner", LEARNERS)
def test_equal_rows_get_one_finite_place(learner):
    embedded = learner(n_epochs=5, random_state=0).fit_transform(np.full((6, 3), 0.1))
    assert np.isfinite(embedded).all()
    np.testing.assert_allclose(embedded - embedded[0], 0, atol=1e-12)


def test_embedding_needs_no_torch_and_training_not_its_compiler(digits):
    fitted = [learner(n_epochs=2, random_state=0).fit(digits) for learner in LEARNERS]
    script = """
import pickle, sys
learners, X = pickle.load(sys.stdin.buffer)
for learner in learners:
    assert abs(learner.transform(X) - learner.embedding_).max() < 1e-9
assert "torch" not in sys.modules
for learner in learners:
    learner.fit(X)
assert "torch._dynamo" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], input=pickle.dumps((fitted, digits)), check=True)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="torch finds no CUDA device")
@pytest.mark.parametrize("learner", LEARNERS)
def test_cuda_trains_as_the_cpu_does(learner, digits):
    cpu, cuda = (learner(device=name, random_state=0).fit(digits) for name in ("cpu", "cuda"))
    assert cuda.loss_curve_[0] == pytest.approx(cpu.loss_curve_[0], rel=1e-3)
    assert cuda.loss_curve_[-1] == pytest.approx(cpu.loss_curve_[-1], abs=0.1)
    assert type(cuda.extension_.weights[0]) is np.ndarray


@pytest.mark.parametrize(
    "learner, name",
    [
        (Autoencoder, "n_epochs"),
        (Autoencoder, "weight_decay"),
        (ParametricTSNE, "second_width"),
        (ParametricTSNE, "perplexity"),
    ],
)
def test_a_negative_setting_is_refused_by_name(learner, name, digits):
    with pytest.raises(ValueError, match=f"{name} must be"):
        learner(**{name: -1}).fit(digits)
