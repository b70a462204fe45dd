"""The out-of-sample extension of methods that train a neural network."""

from dataclasses import dataclass

import numpy as np

from eca_core.numerics import Floats


@dataclass(frozen=True, eq=False)
class Encoder:
    """A feed-forward network, with rectifiers between its layers and a linear output.

    Parameters
    ----------
    mean : ndarray of shape (features,)
        Subtracted from each row.
    weights : tuple of ndarray of shape (inputs, outputs)
    biases : tuple of ndarray of shape (outputs,)
        One of each for every layer, in order.
    """

    mean: Floats
    weights: tuple[Floats, ...]
    biases: tuple[Floats, ...]

    def __call__(self, X: Floats) -> Floats:
        signal = (X - self.mean) @ self.weights[0] + self.biases[0]
        for weights, biases in zip(self.weights[1:], self.biases[1:], strict=True):
            signal = np.maximum(signal, 0) @ weights + biases
        return signal
