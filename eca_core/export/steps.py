"""Traces the steps of a pipeline. A plugin is traced through its own code."""

from functools import singledispatch
from itertools import pairwise
from typing import Any

import numpy as np

from eca_core.interfaces import Classifier, Regressor
from eca_core.model.counts import SelectCounts
from eca_core.model.pretreatment import Arrange, Pretreat
from eca_core.model.skew import TransformedAmounts
from eca_core.model.steps import Rescale, Screen, SelectFeatures
from eca_core.registry.adapters import Adapter
from eca_core.tables import Encoding
from eca_core.tracing import TraceError, is_traced, lookup


@singledispatch
def trace(step: Any, X: Any) -> Any:
    """What a fitted step gives for traced rows: features, probabilities or amounts."""
    if isinstance(step, Adapter):
        raise TraceError("it is a scikit-learn estimator")
    if isinstance(step, Classifier):
        output = step.predict_proba(X.copy())
    else:
        output = (step.predict if isinstance(step, Regressor) else step.transform)(X.copy())
    if not is_traced(output):
        raise TraceError("its output is an array that it has allocated")
    return output.astype(np.float64)


@trace.register
def _arrange(step: Arrange, X: Any) -> Any:
    X, others = X if step.order_ is None else X[:, step.order_], len(step.structure.others)
    return np.hstack([X[:, :others], _encode(step.encoding_, X[:, others:])])


@trace.register
def _pretreat(step: Pretreat, X: Any) -> Any:
    stretches = zip(step.plugins_, pairwise(step.edges_), strict=True)
    parts = [trace(plugin, X[:, start:stop]) for plugin, (start, stop) in stretches]
    return np.hstack([X[:, : step.edges_[0]], *parts])


@trace.register
def _screen(step: Screen, X: Any) -> Any:
    return X[:, step.columns_]


@trace.register
def _select(step: SelectFeatures, X: Any) -> Any:
    return _encode(step.encoding_, X if len(step.columns_) == X.shape[1] else X[:, step.columns_])


@trace.register
def _select_counts(step: SelectCounts, X: Any) -> Any:
    return _encode(step.encoding_, step._selected(X))


@trace.register
def _rescale(step: Rescale, X: Any) -> Any:
    return (X - step.low_) / step.spread_


@trace.register
def _transformed_amounts(step: TransformedAmounts, X: Any) -> Any:
    return step._invert(trace(step.regressor_, X))


def _encode(encoding: Encoding, X: Any) -> Any:
    if not len(encoding.source):
        return X
    X = X[:, encoding.source]
    missing = np.isnan(X)
    encoded = np.where(missing, encoding.value, X)
    if encoding.indicator.any():
        is_set = (encoding.value == X) | (missing & np.isnan(encoding.value))
        encoded = np.where(encoding.indicator, is_set, encoded)
    codes, last = encoding.effects.shape
    if not last:
        return encoded
    cells, first = encoded[:, -last:], len(encoding.source) - last
    rows = np.where((cells >= 0) & (cells < codes), cells, codes - 1.0)
    effects = lookup(encoding.effects.ravel(), (rows * last + np.arange(last)).astype(np.int64))
    return np.hstack([encoded[:, :first], effects]) if first else effects
