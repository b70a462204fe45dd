"""Checks of what a plot is given."""

from typing import Any

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from eca_core.analysis.evaluation import Evaluation
from eca_core.analysis.kinds import (
    MODELS,
    PRETREATMENT,
    Model,
    is_regression,
    learner_kind,
    required_kinds,
)
from eca_core.analysis.results import NestedEstimate
from eca_core.analysis.validation import Validation
from eca_core.arguments import suggest


def check_result(result: Any, *classes: type) -> None:
    """Refuse anything but one of the `classes`, and a model that is not fitted."""
    if not isinstance(result, classes):
        wanted = " or ".join(cls.__name__ for cls in classes)
        raise TypeError(f"Expected {wanted}, not {type(result).__name__}.")
    if isinstance(result, MODELS):
        check_is_fitted(result)


def check_kind(kind: str | None, run_info: dict[str, Any]) -> str:
    """A kind of plugin that the result has. None stands for its classifier or regressor."""
    kinds = (PRETREATMENT, *required_kinds(run_info))
    if kind is not None and kind not in kinds:
        raise ValueError(
            f"This result has no kind of plugin called {kind!r}. {suggest(kind, kinds)}"
        )
    return kind or learner_kind(run_info)


def out_of_fold_of(result: Model | Validation, task: str) -> pd.DataFrame:
    """The held-out predictions of a model or a validation, which must be for the `task`."""
    check_result(result, *MODELS, NestedEstimate, Evaluation)
    run_info = _run_info(result)
    if is_regression(run_info) != (task == "regression"):
        other = "plot_predictions" if is_regression(run_info) else "plot_confusion"
        raise ValueError(f"This plot is for {task}. For this result, use {other}.")
    return result.predictions if isinstance(result, Validation) else result.out_of_fold_


def with_target(words: str, result: Model | Validation, otherwise: str = "") -> str:
    """A title such as "measured protein", if the target has a name."""
    return f"{words} {_run_info(result).get('target') or otherwise}".rstrip()


def _run_info(result: Model | Validation) -> dict[str, Any]:
    return result.run_info if isinstance(result, Validation) else result.run_info_
