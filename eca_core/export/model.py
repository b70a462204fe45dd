"""Traces a whole ensemble, from the user's columns to labels and probabilities, or amounts."""

import json
import os
import warnings

import numpy as np
from sklearn import config_context

from eca_core.atomic import replacing
from eca_core.export.columns import describe, typed
from eca_core.export.runtime import can_run_onnx, run_onnx
from eca_core.export.steps import trace_member
from eca_core.export.writer import require, serialize
from eca_core.model.ensemble import Ensemble
from eca_core.model.filling import FillSignal
from eca_core.model.fitted import FittedModel
from eca_core.storage import holds_training_rows
from eca_core.tracing import Traced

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
    members = [trace_member(number, p, rows) for number, p in enumerate(ensemble.pipelines, 1)]
    outputs, own = model.output.exported(ensemble.blend, members)
    metadata = {
        "task": model.run.task,
        "target": model.run.target,
        "holds_training_rows": holds_training_rows(model.pipelines),
        **own,
    }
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
