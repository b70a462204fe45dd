"""The estimator: it checks its input, runs a search and keeps the result."""

from eca_core.estimator.classifier import ECAClassifier, load

__all__ = ["ECAClassifier", "load"]
