"""Checks of what a plot is given."""

from typing import Any

from sklearn.utils.validation import check_is_fitted

from eca_core.estimator import ECAClassifier


def check_result(result: Any, *classes: type) -> None:
    """Refuse anything but one of the `classes`, and a model that is not fitted."""
    if not isinstance(result, classes):
        wanted = " or ".join(cls.__name__ for cls in classes)
        raise TypeError(f"Expected {wanted}, not {type(result).__name__}.")
    if isinstance(result, ECAClassifier):
        check_is_fitted(result)
