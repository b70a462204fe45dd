"""Checks of what a plot is given."""

from typing import Any

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from eca_core.analysis.estimate import NestedEstimate
from eca_core.analysis.evaluation import Evaluation
from eca_core.analysis.results.kinds import PRETREATMENT, learner_kind, required_kinds
from eca_core.analysis.results.validation import Validation
from eca_core.arguments import suggest
from eca_core.estimator import ESTIMATORS, SearchEstimator
from eca_core.targets import Output, Target


def check_result(result: Any, *classes: type) -> None:
    """Refuse anything but one of the `classes`, and a model that is not fitted."""
    if not isinstance(result, classes):
        public = (*ESTIMATORS.values(), *classes)
        names = (c.__name__ for c in public if issubclass(c, classes) and c is not SearchEstimator)
        wanted = " or ".join(names)
        raise TypeError(f"Expected {wanted}, not {type(result).__name__}.")
    if isinstance(result, SearchEstimator):
        check_is_fitted(result)


def check_kind(kind: str | None, run_info: dict[str, Any]) -> str:
    """A kind of plugin that the result has. None stands for its classifier or regressor."""
    kinds = (PRETREATMENT, *required_kinds(run_info))
    if kind is not None and kind not in kinds:
        raise ValueError(
            f"This result has no kind of plugin called {kind!r}. {suggest(kind, kinds)}"
        )
    return kind or learner_kind(run_info)


def held_out_of(
    result: SearchEstimator | Validation, kind: type[Target]
) -> tuple[pd.DataFrame, Output]:
    """The held-out predictions of a model or a validation, which must be of this `kind`."""
    check_result(result, SearchEstimator, NestedEstimate, Evaluation)
    if isinstance(result, Validation):
        rows, output = result.predictions, result.output
    else:
        rows, output = result.record_.out_of_fold, result.record_.output
    if not isinstance(output, kind.output_type):
        raise ValueError(f"This plot is for {kind.name}. For this result, use {output.error_plot}.")
    return rows, output


def with_target(words: str, result: SearchEstimator | Validation, otherwise: str = "") -> str:
    """A title such as "measured protein", if the target has a name."""
    info = result.run_info if isinstance(result, Validation) else result.run_info_
    return f"{words} {info.get('target') or otherwise}".rstrip()
