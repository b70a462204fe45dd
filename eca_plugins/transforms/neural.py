"""Learners that train a neural network in torch, and keep its encoder as plain arrays."""

import math
from abc import abstractmethod
from functools import partial
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
from scipy.special import entr

from eca_core import Cost, FeatureTransform, Integer, Real, Shape, argument
from eca_core.numerics import Floats, Indices, conditional_affinities, squared_distances
from eca_plugins.transforms._components import principal_projection
from eca_plugins.transforms._costs import axes_seconds

EPOCHS = 40
LEAST_STEPS = 150
TORCH_IMPORT_SECONDS = 2.0
WIDTH = Integer(16, 128, log=True)


class _NeuralTransform(FeatureTransform):
    """Splits the rows, in principal coordinates, into the batches that a subclass trains on."""

    family = "neural"
    out_of_sample = "encoder"

    _batch_size: ClassVar[int]
    n_epochs: int | None
    device: str
    random_state: int | None = argument(None)

    def cost(self, shape: Shape) -> Cost:
        """The cost of the principal axes, of training and of importing torch."""
        rank = max(1, self.max_components(shape))
        widths = self._widths(rank, min(self.n_components, rank))
        weights = sum(inputs * outputs for inputs, outputs in pairwise(widths))
        batches, epochs = self._schedule(shape.rows)
        size = shape.rows / batches
        step = 7e-5 * len(widths) + weights * (2e-9 + 8e-11 * size) + 2e-8 * self._pairs(size)
        memory: float = (32 * shape.rows + 8 * widths[1]) * shape.features + 24 * weights
        memory += (4 * batches + 64) * self._pairs(size)
        return Cost(axes_seconds(shape) + batches * epochs * step, memory, TORCH_IMPORT_SECONDS)

    def _schedule(self, rows: int) -> tuple[int, int]:
        """The numbers of batches and of epochs."""
        batches = math.ceil(rows / self._batch_size)
        return batches, self.n_epochs or max(EPOCHS, math.ceil(LEAST_STEPS / batches))

    def _pairs(self, size: float) -> float:
        """How many pairs of rows the loss of a batch visits."""
        return 0

    def _fit(self, X: Floats, y: Indices | None) -> None:
        # Both losses ignore rotations, so nothing is lost, and wide data needs no wide layer.
        projection = principal_projection(X, 1)
        widths = self._widths(projection.axes.shape[1], self.n_components_)
        count, self.n_epochs_ = self._schedule(len(X))
        rng = np.random.default_rng(self.random_state)
        batches = np.array_split(rng.permutation(projection(X)), count)
        self.extension_ = self._train(batches, widths, rng).after(projection)

    @abstractmethod
    def _widths(self, inputs: int, dimension: int) -> list[int]:
        """The width of each layer that is trained, from the input on."""

    @abstractmethod
    def _train(self, batches: list[Floats], widths: list[int], rng: np.random.Generator) -> Any:
        """The trained `Perceptron` that embeds the rows. This also sets `loss_curve_`."""


class Autoencoder(_NeuralTransform):
    """Deep autoencoder.

    Trains a network to reconstruct each row from a narrow middle layer, which is the embedding.

    Parameters
    ----------
    n_components : int, default=2
        The width of the middle layer. The two hidden layers on each side are 64 and 32 wider.
    weight_decay : float, default=1e-5
        The L2 penalty on the parameters, relative to an error of 1 for predicting the mean row.
    n_epochs : int, optional
        Passes over the rows, in batches of up to 128. By default 40, or enough for 150 steps.
    device : str, default="cpu"
        Where torch trains. Embedding rows needs only numpy.
    random_state : int, optional
        Seeds the initial weights and the batches.

    Attributes
    ----------
    n_epochs_ : int
        The number of epochs used.
    loss_curve_ : list of float
        The share of the variance that was not reconstructed, in each epoch.

    Notes
    -----
    ReLU units and Adam take the place of sigmoids and layer-wise pretraining. A search tries a
    weight decay of 1e-6 to 1e-2 on a log scale. Bürger and Pauli's implementation tries 0 to 1,
    most of which shrinks the weights to zero. ``device="cuda"`` is untested.

    References
    ----------
    Hinton and Salakhutdinov (2006). Reducing the dimensionality of data with neural networks.
    Science 313.
    """

    keeps_rows = False
    _batch_size = 128

    weight_decay: float = argument(1e-5, Real(1e-6, 1e-2, log=True), least=0)
    n_epochs: int | None = argument(None, least=1)
    device: str = argument("cpu")

    def _widths(self, inputs: int, dimension: int) -> list[int]:
        half = [inputs, dimension + 64, dimension + 32]
        return [*half, dimension, *reversed(half)]

    def _train(self, batches: list[Floats], widths: list[int], rng: np.random.Generator) -> Any:
        from eca_plugins.transforms import _networks as nets

        middle = len(widths) // 2
        encoder = nets.Perceptron(widths[: middle + 1], rng, self.device)
        decoder = nets.Perceptron(widths[middle:], rng, self.device)
        losses = [
            partial(nets.reconstruction_error, encoder, decoder, nets.tensor(batch, self.device))
            for batch in batches
        ]
        parameters = encoder.parameters + decoder.parameters
        self.loss_curve_ = nets.minimize(losses, parameters, self.n_epochs_, self.weight_decay)
        return encoder


class ParametricTSNE(_NeuralTransform):
    """Parametric t-SNE.

    Trains a network on the cost of t-SNE, with ``max(1, n_components - 1)`` degrees of freedom.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the embedding.
    first_width, second_width, third_width : int, default=64, 64, 128
        The widths of the hidden layers.
    perplexity : float, default=30
        The effective number of neighbours within a batch, at most a third of its other rows.
    n_epochs : int, optional
        Passes over the rows, in batches of up to 500. By default 40, or enough for 150 steps.
    device : str, default="cpu"
        Where torch trains. Embedding rows needs only numpy.
    random_state : int, optional
        Seeds the initial weights and the batches.

    Attributes
    ----------
    n_epochs_ : int
        The number of epochs used.
    perplexity_ : float
        The perplexity used.
    loss_curve_ : list of float
        The Kullback-Leibler divergence of a batch, in each epoch.

    Notes
    -----
    ReLU units and Adam take the place of sigmoids and layer-wise pretraining. A search tries layers
    of 16 to 128 units. Bürger and Pauli's implementation has 200, 200 and 1000, which small tables
    do not need. ``device="cuda"`` is untested.

    References
    ----------
    van der Maaten (2009). Learning a parametric embedding by preserving local structure.
    AISTATS 12.
    """

    keeps_rows = False
    _batch_size = 500

    first_width: int = argument(64, WIDTH, least=1)
    second_width: int = argument(64, WIDTH, least=1)
    third_width: int = argument(128, WIDTH, least=1)
    perplexity: float = argument(30.0, least=1)
    n_epochs: int | None = argument(None, least=1)
    device: str = argument("cpu")

    def _widths(self, inputs: int, dimension: int) -> list[int]:
        return [inputs, self.first_width, self.second_width, self.third_width, dimension]

    def _pairs(self, size: float) -> float:
        return size**2

    def _train(self, batches: list[Floats], widths: list[int], rng: np.random.Generator) -> Any:
        from eca_plugins.transforms import _networks as nets

        network = nets.Perceptron(widths, rng, self.device)
        freedom = max(1, self.n_components_ - 1)
        self.perplexity_ = min(self.perplexity, max(1.0, (len(batches[-1]) - 1) / 3))
        losses, entropies = [], []
        for batch in batches:
            conditional = conditional_affinities(squared_distances(batch), self.perplexity_)
            joint = (conditional + conditional.T) / (2 * len(batch))
            rows, affinities = nets.tensor(batch, self.device), nets.tensor(joint, self.device)
            losses.append(partial(nets.student_cross_entropy, network, rows, affinities, freedom))
            entropies.append(entr(joint).sum())
        cross_entropies = nets.minimize(losses, network.parameters, self.n_epochs_)
        self.loss_curve_ = [value - float(np.mean(entropies)) for value in cross_entropies]
        return network
