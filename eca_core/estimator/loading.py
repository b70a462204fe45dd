"""Opens a saved model."""

import os
from collections.abc import Iterable
from typing import Any

from eca_core.estimator.classifier import ECAClassifier
from eca_core.estimator.regressor import ECARegressor
from eca_core.storage import read_about, read_model


def load(path: str | os.PathLike[str], trusted: Iterable[Any] = ()) -> Any:
    """Open an `ECAClassifier` or an `ECARegressor` that `save` wrote. No code from the file runs.

    Parameters
    ----------
    path : path
    trusted : iterable of classes, functions or dotted names, optional
        What the model may use besides ECA, installed plugins and scikit-learn's estimators.
    """
    state = read_model(path, trusted)
    model = ECARegressor() if read_about(path)["task"] == "regression" else ECAClassifier()
    model.__dict__.update(state)
    return model
