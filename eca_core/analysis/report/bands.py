"""Which bands of a signal a model relies on, found without its training rows."""

import numpy as np
import pandas as pd

from eca_core.analysis.explanation import Explanation, explain
from eca_core.estimator import SearchEstimator
from eca_core.model.covariation import signal_columns
from eca_core.tables.messages import collecting_data_warnings

ROWS, EFFORT = 32, 0.2


def explain_likely_signals(estimator: SearchEstimator) -> Explanation | None:
    """Explain signals that are drawn with the training signals' mean and covariance.

    Other numbers stay at their mean, and categories are missing. None for a model of no signal.
    """
    model = estimator.record_
    profile, covariation, columns = model.profile, model.covariation, model.columns
    if profile is None or covariation is None:
        return None
    scores = np.random.default_rng(0).normal(size=(ROWS, len(covariation.patterns)))
    read = np.tile(profile.reference, (ROWS, 1))
    read[:, signal_columns(profile)] += covariation.noise * scores @ covariation.patterns
    matrix = np.full((ROWS, columns.n_features_in_), np.nan)
    matrix[:, profile.columns] = read
    matrix[:, list(columns.categorical_)] = np.nan
    table = pd.DataFrame(matrix, columns=list(columns.names_)) if columns.named_ else matrix
    with collecting_data_warnings():
        return explain(estimator, table, effort=EFFORT)
