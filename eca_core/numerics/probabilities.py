"""From scores to probabilities."""

import numpy as np

from eca_core.numerics.arrays import Floats
from eca_core.tracing import is_traced, onnx_operator


def softmax(scores: Floats) -> Floats:
    """The probabilities that have these log-odds along the last axis."""
    if is_traced(scores):
        return onnx_operator("Softmax", scores, shape=scores.shape, axis=-1)
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)
