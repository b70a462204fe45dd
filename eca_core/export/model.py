"""Traces a whole ensemble, from the user's columns to labels and probabilities, or amounts."""

import json
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.pipeline import Pipeline

from eca_core.arguments import in_one_line
from eca_core.atomic import replacing
from eca_core.export.columns import describe, typed
from eca_core.export.runtime import can_run_onnx, run_onnx
from eca_core.export.steps import trace
from eca_core.export.writer import require, serialize
from eca_core.model.ensemble import Ensemble
from eca_core.model.filling import FillSignal
from eca_core.model.fitted import FittedModel
from eca_core.registry import identify
from eca_core.registry.declared import BASES
from eca_core.storage import holds_training_rows
from eca_core.tracing import Traced, TraceError, lookup

TOLERANCE = 1e-5


def write_onnx(model: FittedModel, path: str | os.PathLike[str]) -> None:
    """Write a fitted model as one ONNX file."""
    require("onnx")
    ensemble = model.ensemble
    if (first_step := ensemble.pipelines[0].named_steps.get("first_step")) is not None:
        raise ValueError(
            f"The first_step, {type(first_step).__name__}, cannot be exported. Apply it to the "
            "table yourself, and fit the model on the result without a first_step."
        )
    X = Traced.input(model.columns.n_features_in_)
    rows = typed(model.columns, X)
    rows = model.columns.fill(rows) if isinstance(model.columns, FillSignal) else rows
    members = [_member(number, p, rows) for number, p in enumerate(ensemble.pipelines, 1)]
    metadata: dict[str, Any] = {
        "task": ensemble.target.task,
        "target": model.run.target,
        "holds_training_rows": holds_training_rows(ensemble.pipelines),
    }
    if ensemble.target.task == "regression":
        weights = np.asarray(ensemble.blend.weights)
        outputs = {"amount": np.column_stack(members) @ (weights / weights.sum())}
    else:
        # The blend asks each member for its probabilities, which have been traced already.
        answering = SimpleNamespace(predict_proba=lambda probabilities: probabilities)
        blended = ensemble.target.blend(ensemble.blend, ((answering, p) for p in members))
        winners, labels = blended.argmax(axis=1), _labels(model.classes)
        metadata["classes"] = labels.tolist()
        if (threshold := model.threshold) is not None:
            positive = list(model.classes).index(model.positive_label)
            winners = np.where(blended[:, positive] >= threshold, positive, 1 - positive)
            metadata |= {"positive_label": labels[positive].item(), "threshold": float(threshold)}
        outputs = {"label": lookup(labels, winners), "probabilities": blended}
    texts = {key: json.dumps(value) for key, value in (metadata | describe(model.columns)).items()}
    content = serialize(X.port, {name: output.port for name, output in outputs.items()}, texts)
    if can_run_onnx():
        _compare(content, ensemble, X.shape[1], rows.shape[1])
    with replacing(path) as file:
        file.write(content)
    if metadata["holds_training_rows"]:
        warnings.warn(
            "The ONNX file holds training rows. Share it only with those who may see them, or fit "
            "again with the group row_free for the preprocessors, transforms and "
            f"{ensemble.target.learner}s.",
            stacklevel=3,
        )


def _compare(content: bytes, ensemble: Ensemble, columns: int, features: int) -> None:
    """Run the file on an empty row, which the model imputes to the training rows' medians."""
    row = np.full((1, columns), np.nan)
    with config_context(transform_output="default"):
        expected = ensemble.predict_typed(row[:, :features])
    gap = np.abs(run_onnx(content, row)[-1] - expected).max()
    if not gap <= TOLERANCE * max(1, np.abs(expected).max()):
        warnings.warn(
            f"On a typical row, the ONNX model differs from this one by {gap:.2g}. A member may "
            "magnify rounding error, or a plugin's export may be wrong, which `eca check` tests. "
            "Compare the two on your own rows before you rely on the file.",
            stacklevel=4,
        )


def _member(number: int, pipeline: Pipeline, X: Any) -> Any:
    for _, step in pipeline.steps[1:]:
        with _naming(number, step), config_context(transform_output="default"):
            X = trace(step, X)
    return X


@contextmanager
def _naming(number: int, step: Any) -> Iterator[None]:
    """Turn a failure to trace a step into an error that names its plugin, and the mend."""
    try:
        yield
    except Exception as error:
        plugin = getattr(step, "plugin", getattr(step, "regressor", step))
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


def _labels(classes: np.ndarray) -> np.ndarray:
    """As 64-bit integers, doubles or Booleans if they are such, and otherwise as text."""
    labels = np.array(classes.tolist()) if classes.dtype.kind in "iufO" else classes
    return labels if labels.dtype.kind in "bif" else classes.astype(str)
