"""The estimators: they check their input, run a search and keep the result."""

from eca_core.estimator.arguments import options_from
from eca_core.estimator.base import SearchEstimator
from eca_core.estimator.classifier import ECAClassifier
from eca_core.estimator.loading import ESTIMATORS, load
from eca_core.estimator.records import features_of, record_of, run_info_of
from eca_core.estimator.regressor import ECARegressor
from eca_core.estimator.searching import search_for
from eca_core.estimator.several import join_targets, split_targets

__all__ = [
    "ESTIMATORS",
    "ECAClassifier",
    "ECARegressor",
    "SearchEstimator",
    "features_of",
    "join_targets",
    "load",
    "options_from",
    "record_of",
    "run_info_of",
    "search_for",
    "split_targets",
]
