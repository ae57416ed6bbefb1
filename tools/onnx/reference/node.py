"""The argument of a reference implementation."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import onnx
from numpy.typing import NDArray

if TYPE_CHECKING:
    from .quantized_tensor import QuantizedTensor

Array = NDArray[Any]


@dataclass
class Node:
    proto: onnx.NodeProto
    opset: int
    inputs: list[Array | None]
    quantized_sources: list[
        "QuantizedTensor | None"
    ]  # For each input that comes straight from DequantizeLinear.

    has_float16_input: bool = False  # Before `inputs` were widened.

    def __getitem__(self, index: int) -> Array:
        value = self.inputs[index]
        assert value is not None, f"{self.proto.op_type} needs input {index}"
        return value

    def optional(self, index: int) -> Array | None:
        return self.inputs[index] if index < len(self.inputs) else None

    def attribute(self, name: str, default: Any = None) -> Any:
        for attribute in self.proto.attribute:
            if attribute.name == name:
                value = onnx.helper.get_attribute_value(attribute)
                return value.decode() if isinstance(value, bytes) else value
        return default


# Returns the node's output, a list of outputs, or None to defer to ONNX's reference implementation.
Implementation = Callable[[Node], Array | list[Array] | None]
