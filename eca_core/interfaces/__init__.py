"""The three kinds of plugin, and the out-of-sample extensions that any transform may reuse."""

from eca_core.interfaces.classifier import Classifier
from eca_core.interfaces.extensions import NeighborWeights, Projection
from eca_core.interfaces.plugin import Cost, Plugin, Shape
from eca_core.interfaces.transformers import FeatureTransform, Preprocessor

__all__ = [
    "Classifier",
    "Cost",
    "FeatureTransform",
    "NeighborWeights",
    "Plugin",
    "Preprocessor",
    "Projection",
    "Shape",
]
