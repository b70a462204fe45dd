"""Runs an exported file, in order to check it."""

from importlib.util import find_spec

import numpy as np

from eca_core.export.writer import require
from eca_core.numerics import Floats


def can_run_onnx() -> bool:
    return all(map(find_spec, ("onnx", "onnxruntime")))


def run_onnx(file: bytes, X: Floats, optimize: bool = True) -> list[np.ndarray]:
    """The outputs that ONNX Runtime gives, on one thread. Not optimising saves time to load."""
    runtime = require("onnxruntime")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    if not optimize:
        options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = runtime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
    return session.run(None, {"X": np.ascontiguousarray(X, np.float64)})
