"""The five kinds of plugin, and the out-of-sample extensions that any transform may reuse."""

from eca_core.arguments import check_count
from eca_core.global_state import ignoring_warnings
from eca_core.interfaces.arguments import argument
from eca_core.interfaces.classifier import Classifier
from eca_core.interfaces.encoder import Encoder
from eca_core.interfaces.extensions import (
    KernelExpansion,
    NeighborWeights,
    Nystrom,
    Projection,
    Triangulation,
)
from eca_core.interfaces.forest import Forest, Tree
from eca_core.interfaces.kernels import GaussianKernel, LaplacianKernel, PolynomialKernel
from eca_core.interfaces.learner import Learner
from eca_core.interfaces.mixture import Analyzers, MixtureModel
from eca_core.interfaces.plugin import Cost, Plugin, Shape
from eca_core.interfaces.preprocessor import Preprocessor
from eca_core.interfaces.reader import Measurements, Reader
from eca_core.interfaces.regressor import Regressor
from eca_core.interfaces.transformers import FeatureTransform
from eca_core.interfaces.weighted import Weighted

__all__ = [
    "Analyzers",
    "Classifier",
    "Cost",
    "Encoder",
    "FeatureTransform",
    "Forest",
    "GaussianKernel",
    "KernelExpansion",
    "LaplacianKernel",
    "Learner",
    "Measurements",
    "MixtureModel",
    "NeighborWeights",
    "Nystrom",
    "Plugin",
    "PolynomialKernel",
    "Preprocessor",
    "Projection",
    "Reader",
    "Regressor",
    "Shape",
    "Tree",
    "Triangulation",
    "Weighted",
    "argument",
    "check_count",
    "ignoring_warnings",
]
