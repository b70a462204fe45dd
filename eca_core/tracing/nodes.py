"""The graph that a trace builds. It needs no ONNX library."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np

# These are not ONNX's: an array, the graph's input, a loop's variable, and one of several outputs.
CONSTANT, INPUT, VARIABLE, OUTPUT = "constant", "input", "variable", "output"


class TraceError(TypeError):
    """The code did something to a traced array that no graph can record."""


class Node:
    """One operator, applied to the results of other nodes.

    Attributes
    ----------
    key : bytes
        Equal for nodes that compute the same thing, so that an export holds it once.
    in_loop : bool
        Whether it depends on a loop's variable.
    """

    __slots__ = ("attributes", "in_loop", "inputs", "key", "operator", "outputs")

    def __init__(
        self, operator: str, inputs: Sequence["Node"] = (), outputs: int = 1, **attributes: Any
    ) -> None:
        self.operator, self.inputs = operator, tuple(inputs)
        self.outputs, self.attributes = outputs, attributes
        self.in_loop: bool = operator == VARIABLE or any(node.in_loop for node in inputs)
        digest = blake2b(operator.encode() + b"".join(node.key for node in inputs), digest_size=20)
        for name, value in attributes.items():
            digest.update(name.encode() + _bytes_of(value))
        self.key: bytes = digest.digest()

    def output(self, index: int) -> "Node":
        return Node(OUTPUT, [self], index=index)


class Port(NamedTuple):
    """An input or output of a graph. In its shape, 0 stands for the number of rows."""

    node: Node
    shape: tuple[int, ...]
    dtype: np.dtype


class Body(NamedTuple):
    """The graph inside a loop."""

    inputs: Sequence[Port]
    outputs: Sequence[Port]


def constant(value: Any) -> Node:
    """A node for a copy of an array, which later writes to that array do not change."""
    return Node(CONSTANT, value=np.array(value, order="C"))


def _bytes_of(value: Any) -> bytes:
    if isinstance(value, np.ndarray):
        return f"{value.dtype}{value.shape}".encode() + value.tobytes()
    if isinstance(value, Body):
        return b"".join(port.node.key for port in (*value.inputs, *value.outputs))
    return repr(value).encode()
