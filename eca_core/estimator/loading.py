"""Opens a saved model."""

import os
from collections.abc import Iterable
from typing import Any

from eca_core.estimator.base import SearchEstimator
from eca_core.estimator.classifier import ECAClassifier
from eca_core.estimator.regressor import ECARegressor
from eca_core.estimator.several import unfitted_parts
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
    records, parameters = read_model(path, trusted)
    model: Any = ESTIMATORS[records[0].run.task]()
    # The file of a subclass may have more parameters than `set_params` would take.
    model.__dict__.update(parameters)
    if len(records) == 1:
        return model.adopt(records[0])
    named = {str(record.run.target): record for record in records}
    parts = unfitted_parts(model, list(named))
    return model.adopt_parts({name: part.adopt(named[name]) for name, part in parts.items()})
