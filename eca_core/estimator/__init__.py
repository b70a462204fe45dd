"""The estimators: they check their input, run a search and keep the result."""

from eca_core.estimator.classifier import ECAClassifier
from eca_core.estimator.loading import load
from eca_core.estimator.regressor import ECARegressor

__all__ = ["ECAClassifier", "ECARegressor", "load"]
