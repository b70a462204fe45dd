"""Traces a whole ensemble, from the user's columns to labels and probabilities, or amounts."""

import json
import os
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn import config_context

from eca_core.atomic import replacing
from eca_core.export.columns import category_lists, describe, typed
from eca_core.export.runtime import can_run_onnx, run_onnx
from eca_core.export.steps import trace_member
from eca_core.export.writer import require, serialize
from eca_core.model.filling import FillSignal
from eca_core.model.fitted import FittedModel
from eca_core.storage import holds_training_rows
from eca_core.tracing import Traced

TOLERANCE = 1e-5


def write_onnx(models: Sequence[FittedModel], path: str | os.PathLike[str]) -> None:
    """Write the fitted models of one or several targets as one ONNX file."""
    require("onnx")
    first, steps = models[0], [model.columns for model in models]
    if (first_step := first.pipelines[0].named_steps.get("first_step")) is not None:
        raise ValueError(
            f"The first_step, {type(first_step).__name__}, cannot be exported. Apply it to the "
            "table yourself, and fit the model on the result without a first_step."
        )
    X, lists = Traced.input(first.columns.n_features_in_), category_lists(steps)
    traces = [_traced(model, typed(model.columns, X, lists)) for model in models]
    outputs, own = traces[0]
    if len(models) > 1:
        outputs = {name: np.column_stack([t[name] for t, _ in traces]) for name in outputs}
    targets = [model.run.target for model in models]
    metadata = {
        "task": first.run.task,
        "target": targets if len(targets) > 1 else targets[0],
        "holds_training_rows": holds_training_rows([model.pipelines for model in models]),
        **own,
        **describe(steps),
    }
    texts = {key: json.dumps(value) for key, value in metadata.items()}
    content = serialize(X.port, {name: output.port for name, output in outputs.items()}, texts)
    if can_run_onnx():
        _compare(content, models)
    with replacing(path) as file:
        file.write(content)
    if metadata["holds_training_rows"]:
        warnings.warn(
            "The ONNX file holds training rows. Share it only with those who may see them, or fit "
            "again with the group row_free for the preprocessors, transforms and "
            f"{first.target_type.learner}s.",
            stacklevel=3,
        )


def _traced(model: FittedModel, rows: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """One target's outputs for its traced, typed rows, and their metadata."""
    ensemble = model.ensemble
    rows = model.columns.fill(rows) if isinstance(model.columns, FillSignal) else rows
    members = [trace_member(number, p, rows) for number, p in enumerate(ensemble.pipelines, 1)]
    return model.output.exported(ensemble.blend, members)


def _compare(content: bytes, models: Sequence[FittedModel]) -> None:
    """Run the file on an empty row, which the model imputes to the training rows' medians."""
    row = np.full((1, models[0].columns.n_features_in_), np.nan)
    found = np.split(run_onnx(content, row)[-1].ravel(), len(models))
    for model, own in zip(models, found, strict=True):
        with config_context(transform_output="default"):
            expected = model.ensemble.predict_typed(row[:, : len(model.columns.names_)])
        if not (gap := np.abs(own - expected).max()) <= TOLERANCE * max(1, np.abs(expected).max()):
            warnings.warn(
                f"On a typical row, the ONNX model differs from this one by {gap:.2g}. A member "
                "may magnify rounding error, or a plugin's export may be wrong, which `eca check` "
                "tests. Compare the two on your own rows before you rely on the file.",
                stacklevel=4,
            )
