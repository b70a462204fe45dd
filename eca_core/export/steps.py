"""Traces a step of a pipeline through its own code, and names the plugin if that fails."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.pipeline import Pipeline

from eca_core.arguments import in_one_line
from eca_core.interfaces import Classifier, Regressor
from eca_core.model.join import Join
from eca_core.model.pretreatment import Pretreat
from eca_core.model.skew import TransformedAmounts
from eca_core.registry import identify
from eca_core.registry.adapters import Adapter
from eca_core.registry.declared import BASES
from eca_core.tracing import TraceError, is_traced


def trace(step: Any, X: Any) -> Any:
    """What a fitted step gives for traced rows: features, probabilities or amounts."""
    plugin = _plugin_in(step)
    if isinstance(plugin, Adapter):
        raise TraceError("it is a scikit-learn estimator")
    if isinstance(plugin, Classifier):
        output = step.predict_proba(X.copy())
    else:
        output = (step.predict if isinstance(plugin, Regressor) else step.transform)(X.copy())
    if not is_traced(output):
        raise TraceError("its output is an array that it has allocated")
    return output.astype(np.float64)


def trace_member(number: int, pipeline: Pipeline, X: Any) -> Any:
    """What the ensemble's member of this number gives for traced, typed rows."""
    return _trace_steps(number, pipeline.steps[1:], X)


def _trace_steps(number: int, steps: Sequence[tuple[str, Any]], X: Any) -> Any:
    for _, step in steps:
        if isinstance(step, Join):
            X = step.joined([_trace_steps(number, branch, X) for branch in step.branches_])
            continue
        try:
            with config_context(transform_output="default"):
                X = trace(step, X)
        except Exception as error:
            plugin = _plugin_in(step)
            kind = next((kind for kind, base in BASES.items() if isinstance(plugin, base)), None)
            if kind is None:
                raise
            info = identify(type(plugin))
            name = info.label if info else type(getattr(plugin, "estimator", plugin)).__name__
            cause = str(error) if isinstance(error, TraceError) else in_one_line(error)
            raise ValueError(
                f"Member {number} of the ensemble cannot be exported because of its {kind} {name}: "
                f'{cause.rstrip(".")}. Fit the model with {kind}s="exportable", or on the command '
                f"line with --{kind}s exportable."
            ) from error
    return X


def _plugin_in(step: Any) -> Any:
    if isinstance(step, Pretreat):
        return step.plugin
    return step.regressor if isinstance(step, TransformedAmounts) else step
