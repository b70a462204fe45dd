"""Turns a trace into an ONNX model."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib import import_module
from importlib.metadata import version
from itertools import count
from typing import Any

import numpy as np

from eca_core.tracing.nodes import CONSTANT, INPUT, OUTPUT, Body, Node, Port, constant

# Those of ONNX 1.13, so that runtimes from 2023 on can read the file.
OPSET, IR_VERSION = 18, 8
# Protocol buffers end at 2 GiB, of which a little is left for the nodes.
MOST_BYTES = 2**31 - 2**24

_version = cache(version)


def require(module: str) -> Any:
    """Import `onnx` or `onnxruntime`, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"Exporting needs {module}, which the extra onnx installs: pip install onnx onnxruntime"
        ) from error


def serialize(rows: Port, outputs: Mapping[str, Port], metadata: Mapping[str, str]) -> bytes:
    """The ONNX file of a graph that takes `rows`, under the name X."""
    writer = _Writer()
    helper = writer.onnx.helper
    graph = writer.main_graph(rows, outputs)
    graph.initializer.extend(writer.constants)
    model = helper.make_model(
        graph,
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", OPSET)],
        producer_name="eca-automl",
        producer_version=_version("eca-automl"),
    )
    helper.set_model_props(model, dict(metadata))
    return model.SerializeToString()


class _Writer:
    """Writes each distinct node that an output needs, outside any loop that it does not need."""

    def __init__(self) -> None:
        self.onnx = require("onnx")
        self.constants: list[Any] = []
        self._bytes, self._numbers = 0, count()
        # For the main graph and then the loop that is being written: its nodes, and their names.
        self._scopes: list[tuple[list[Any], dict[bytes, list[str]]]] = []

    def main_graph(self, rows: Port, outputs: Mapping[str, Port]) -> Any:
        """An empty batch is given a row of zeros, whose results are cut off again.

        Without rows, several of ONNX Runtime's operators fail, and some end the process.
        """
        batch = Node(INPUT, given=True)
        size = Node("Shape", [batch], end=1)
        lacking = Node("Max", [Node("Sub", [constant([1]), size]), constant([0])])
        padded = Node("Pad", [batch, Node("Mul", [lacking, constant([0, 0, 1, 0])])])
        self._open({"X": batch})
        self._write(padded)
        self._scopes[0][1][rows.node.key] = self._names(padded)
        cut = {
            name: port._replace(
                node=Node(
                    "Slice", [port.node, constant([0]), size, constant([port.shape.index(0)])]
                )
            )
            for name, port in outputs.items()
        }
        return self._close({"X": rows}, cut, "rows")

    def _open(self, inputs: Mapping[str, Node]) -> None:
        self._scopes.append(([], {node.key: [name] for name, node in inputs.items()}))

    def _close(
        self, inputs: Mapping[str, Port], outputs: Mapping[str, Port], rows: str | None
    ) -> Any:
        for name, port in outputs.items():
            self._write(port.node)
            self._scopes[-1][0].append(self._node("Identity", self._names(port.node), [name]))
        nodes, _ = self._scopes.pop()
        ends = (
            [self._describe(*item, rows) for item in side.items()] for side in (inputs, outputs)
        )
        return self.onnx.helper.make_graph(nodes, "model" if rows else self._new_name(), *ends)

    def _write(self, last: Node) -> None:
        # Without recursion, since a deep forest is a chain of a thousand nodes.
        waiting = [last]
        while waiting:
            if self._names(waiting[-1]):
                waiting.pop()
            elif unwritten := [node for node in waiting[-1].inputs if not self._names(node)]:
                waiting += reversed(unwritten)
            else:
                node = waiting.pop()
                self._scopes[node.in_loop][1][node.key] = self._add(node)

    def _add(self, node: Node) -> list[str]:
        if node.operator == OUTPUT:
            return [self._names(node.inputs[0])[node.attributes["index"]]]
        names = [self._new_name() for _ in range(node.outputs)]
        if node.operator == CONSTANT:
            self.constants.append(self._tensor(node.attributes["value"], names[0]))
        else:
            inputs = [self._names(given)[0] for given in node.inputs]
            attributes = {key: self._attribute(value) for key, value in node.attributes.items()}
            written = self._node(node.operator, inputs, names, **attributes)
            self._scopes[node.in_loop][0].append(written)
        return names

    def _node(self, operator: str, inputs: list[str], outputs: list[str], **attributes: Any) -> Any:
        # Older runtimes name a fused node after its parts, and then refuse two of one name.
        name = f"{operator}_{outputs[0]}"
        return self.onnx.helper.make_node(operator, inputs, outputs, name, **attributes)

    def _attribute(self, value: Any) -> Any:
        if isinstance(value, Body):
            inputs = self._named(value.inputs)
            self._open({name: port.node for name, port in inputs.items()})
            return self._close(inputs, self._named(value.outputs), None)
        if isinstance(value, np.dtype):
            return self._type(value)
        return self._tensor(value, None) if isinstance(value, np.ndarray) else value

    def _tensor(self, array: np.ndarray, name: str | None) -> Any:
        self._bytes += array.nbytes
        if self._bytes > MOST_BYTES:
            raise ValueError(
                "The model's arrays exceed the 2 GB that an ONNX file can hold. Fit it with a "
                "lower ensemble_size or max_features."
            )
        is_text = array.dtype.kind == "U"
        return self.onnx.numpy_helper.from_array(array.astype(object) if is_text else array, name)

    def _describe(self, name: str, port: Port, rows: str | None) -> Any:
        shape = [size or rows for size in port.shape]
        return self.onnx.helper.make_tensor_value_info(name, self._type(port.dtype), shape)

    def _type(self, dtype: np.dtype) -> int:
        return self.onnx.helper.np_dtype_to_tensor_dtype(
            np.dtype("O") if dtype.kind == "U" else dtype
        )

    def _named(self, ports: Sequence[Port]) -> dict[str, Port]:
        return {self._new_name(): port for port in ports}

    def _names(self, node: Node) -> list[str]:
        return self._scopes[node.in_loop][1].get(node.key, [])

    def _new_name(self) -> str:
        return f"v{next(self._numbers)}"
