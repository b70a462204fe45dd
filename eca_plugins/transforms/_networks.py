"""Training small feed-forward networks. Importing this module imports torch."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor
from torch.optim.adam import adam

from eca_core.interfaces import Encoder, Projection
from eca_core.numerics import Floats

LEARNING_RATE = 0.01
WARM_UP_STEPS = 10


class Perceptron:
    """A randomly initialised network with layers of the given widths and ReLU between them.

    The initial weights come from `rng`, so torch's own random state is neither read nor changed.
    """

    def __init__(self, widths: Sequence[int], rng: np.random.Generator, device: str) -> None:
        shapes = list(pairwise(widths))
        draws = [rng.normal(0, math.sqrt(1 / shape[0]), shape) for shape in shapes]
        self.weights = [tensor(draw, device).requires_grad_() for draw in draws]
        self.biases = [tensor(np.zeros(width), device).requires_grad_() for width in widths[1:]]
        self.parameters = self.weights + self.biases

    def __call__(self, X: Tensor) -> Tensor:
        signal = torch.addmm(self.biases[0], X, self.weights[0])
        for weights, biases in zip(self.weights[1:], self.biases[1:], strict=True):
            signal = torch.addmm(biases, signal.relu_(), weights)
        return signal

    def after(self, projection: Projection) -> Encoder:
        """The projection and then this network, as plain arrays."""
        first, *others = map(_array, self.weights)
        biases = tuple(map(_array, self.biases))
        return Encoder(projection.mean, (projection.axes @ first, *others), biases)


def tensor(array: Floats, device: str) -> Tensor:
    """A copy on the device, in single precision."""
    return torch.tensor(array, dtype=torch.float32, device=device)


def minimize(
    losses: Sequence[Callable[[], Tensor]],
    parameters: list[Tensor],
    epochs: int,
    weight_decay: float = 0.0,
) -> list[float]:
    """Take one step of Adam on each batch's loss in each epoch, and return the epochs' means."""
    means = [torch.zeros_like(parameter) for parameter in parameters]
    squares = [torch.zeros_like(parameter) for parameter in parameters]
    counts = [parameter.new_zeros(()) for parameter in parameters]
    steps = epochs * len(losses)
    values = []
    for step in range(steps):
        with torch.enable_grad():
            loss = losses[step % len(losses)]()
        gradients = list(torch.autograd.grad(loss, parameters))
        values.append(loss.detach())
        rate = LEARNING_RATE * min((step + 1) / WARM_UP_STEPS, 1, 2 * (1 - step / steps))
        # The class torch.optim.Adam imports torch's compiler, which takes seconds in each process.
        with torch.no_grad():
            adam(
                parameters,
                gradients,
                means,
                squares,
                [],
                counts,
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.99,
                lr=rate,
                weight_decay=weight_decay,
                eps=1e-8,
                maximize=False,
            )
    return torch.stack(values).view(epochs, -1).mean(dim=1).tolist()


def reconstruction_error(encoder: Perceptron, decoder: Perceptron, X: Tensor) -> Tensor:
    """The mean squared difference between the rows and what their codes decode to."""
    return torch.nn.functional.mse_loss(decoder(encoder(X)), X)


def student_cross_entropy(
    network: Perceptron, X: Tensor, affinities: Tensor, freedom: float
) -> Tensor:
    """The cross-entropy from joint `affinities` to those of Student's t in the embedding."""
    places = network(X)
    norms = places.square().sum(dim=1)
    squared = torch.addmm(norms[:, None] + norms, places, places.T, alpha=-2).relu_()
    logits = torch.log(squared + freedom) * (-(freedom + 1) / 2)
    # A row is no neighbour of itself; -inf would give NaN when multiplied by its affinity of 0.
    logits.fill_diagonal_(-1e9)
    return -torch.dot(affinities.flatten(), logits.flatten().log_softmax(dim=0))


def _array(parameter: Tensor) -> Floats:
    return parameter.detach().cpu().numpy().astype(np.float64)
