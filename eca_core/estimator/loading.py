"""Opens a saved model."""

import os
from collections.abc import Iterable
from typing import Any

from eca_core.estimator.base import SearchEstimator
from eca_core.estimator.classifier import ECAClassifier
from eca_core.estimator.regressor import ECARegressor
from eca_core.storage import read_model

ESTIMATORS: dict[str, type[SearchEstimator]] = {
    cls.target_type.name: cls for cls in (ECAClassifier, ECARegressor)
}


def load(path: str | os.PathLike[str], trusted: Iterable[Any] = ()) -> Any:
    """Open an `ECAClassifier` or an `ECARegressor` that `save` wrote. No code from the file runs.

    Parameters
    ----------
    path : path
    trusted : iterable of classes, functions or dotted names, optional
        What the model may use besides ECA, installed plugins and scikit-learn's estimators.
    """
    record, parameters = read_model(path, trusted)
    model = ESTIMATORS[record.run.task]()
    # The file of a subclass may have more parameters than `set_params` would take.
    model.__dict__.update(parameters)
    return model.adopt(record)
