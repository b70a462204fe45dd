"""A fitted model as an ONNX file, which runs without Python."""

from eca_core.export.model import write_onnx
from eca_core.export.runtime import can_run_onnx, run_onnx
from eca_core.export.steps import trace
from eca_core.export.writer import serialize

__all__ = ["can_run_onnx", "run_onnx", "serialize", "trace", "write_onnx"]
