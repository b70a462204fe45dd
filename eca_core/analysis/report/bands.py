"""Which bands of a signal a model relies on, found without its training rows."""

import numpy as np
import pandas as pd

from eca_core.analysis.explanation import Explanation
from eca_core.analysis.explanation.attribution import explain_typed
from eca_core.estimator import SearchEstimator
from eca_core.model.covariation import signal_columns
from eca_core.targets.output import SCALES

ROWS, EFFORT = 24, 0.5


def explain_likely_signals(estimator: SearchEstimator) -> Explanation | None:
    """Explain signals that are drawn with the training signals' mean and covariance.

    Any other column keeps its usual value. None for a model of no signal.
    """
    model = estimator.record_
    profile, covariation = model.profile, model.covariation
    if profile is None or covariation is None:
        return None
    scores = np.random.default_rng(0).normal(size=(ROWS, len(covariation.patterns)))
    read = np.tile(profile.reference, (ROWS, 1))
    read[:, signal_columns(profile)] += covariation.noise * scores @ covariation.patterns
    typed = np.full((ROWS, len(model.columns.names_)), np.nan)
    typed[:, profile.columns] = read
    explained = model.output.explained(None, SCALES[0])
    return explain_typed(estimator, typed, pd.RangeIndex(ROWS), explained, EFFORT)
