"""Builds .tflite files from tensors and operators."""

from collections.abc import Sequence
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from basics import Array

# (a scale or per-channel scales, zero point), or None if not quantized.
Quantization = tuple[Any, int] | None


def serialize(model: Any) -> bytes:
    builder = flatbuffers.Builder(1024)
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


class Graph:
    """One subgraph. Tensors are identified by their indices."""

    def __init__(self, parent: "Graph | None" = None) -> None:
        self.model: Any = parent.model if parent else schema.ModelT()
        if not parent:
            self.model.version = 3
            self.model.buffers = [schema.BufferT()]
            self.model.operatorCodes, self.model.subgraphs = [], []
        self.subgraph = schema.SubGraphT()
        self.subgraph.tensors, self.subgraph.operators = [], []
        self.subgraph.inputs, self.subgraph.outputs = [], []
        self.model.subgraphs.append(self.subgraph)
        self.operator_names: list[str] = []

    def tensor(
        self,
        dtype: str,
        shape: Sequence[int] = (),
        quantization: Quantization = None,
        axis: int = 0,
        name: str | None = None,
    ) -> int:
        tensor = schema.TensorT()
        tensor.type = getattr(schema.TensorType, dtype.upper())
        tensor.shape = [max(dim, 1) if dim < 0 else dim for dim in shape]
        tensor.shapeSignature = list(shape) if -1 in shape else None
        tensor.name = name
        if quantization:
            scales = np.atleast_1d(quantization[0])
            tensor.quantization = schema.QuantizationParametersT()
            tensor.quantization.scale = scales.tolist()
            tensor.quantization.zeroPoint = [quantization[1]] * len(scales)
            tensor.quantization.quantizedDimension = axis
        self.subgraph.tensors.append(tensor)
        return len(self.subgraph.tensors) - 1

    def input(
        self,
        dtype: str,
        shape: Sequence[int],
        quantization: Quantization = None,
        name: str | None = None,
    ) -> int:
        self.subgraph.inputs.append(self.tensor(dtype, shape, quantization, name=name))
        return int(self.subgraph.inputs[-1])

    def constant(self, value: Array, quantization: Quantization = None, axis: int = 0) -> int:
        index = self.tensor(value.dtype.name, value.shape, quantization, axis)
        buffer = schema.BufferT()
        buffer.data = np.frombuffer(value.tobytes(), np.uint8)
        self.subgraph.tensors[index].buffer = len(self.model.buffers)
        self.model.buffers.append(buffer)
        return index

    def ints(self, value: Any, dtype: str = "int32") -> int:
        return self.constant(np.array(value, dtype))

    def get_opcode_index(self, name: str) -> int:
        number = getattr(schema.BuiltinOperator, name, schema.BuiltinOperator.CUSTOM)
        custom = name if number == schema.BuiltinOperator.CUSTOM else None
        for index, code in enumerate(self.model.operatorCodes):
            if (code.builtinCode, code.customCode) == (number, custom):
                return index
        code = schema.OperatorCodeT()
        code.builtinCode, code.customCode = number, custom
        code.deprecatedBuiltinCode = min(number, 127)
        code.version = 2 if name == "BROADCAST_TO" else 1
        self.model.operatorCodes.append(code)
        return len(self.model.operatorCodes) - 1

    def operator(
        self, name: str, inputs: list[int], outputs: list[int], options: str = "", /, **fields: Any
    ) -> None:
        """`options` names a table of the schema without its suffix, such as "Conv2D"."""
        operator = schema.OperatorT()
        operator.opcodeIndex, operator.inputs, operator.outputs = (
            self.get_opcode_index(name),
            inputs,
            outputs,
        )
        if options:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, f"{options}Options")
            operator.builtinOptions = getattr(schema, f"{options}OptionsT")()
            for field, value in fields.items():
                assert hasattr(operator.builtinOptions, field), field
                setattr(operator.builtinOptions, field, value)
        self.subgraph.operators.append(operator)
        self.operator_names.append(name)

    def apply(
        self,
        name: str,
        inputs: list[int],
        dtype: str,
        quantization: Quantization = None,
        options: str = "",
        /,
        **fields: Any,
    ) -> int:
        """Adds an operator with one output, whose shape the runtimes have to infer."""
        output = self.tensor(dtype, (), quantization)
        self.operator(name, inputs, [output], options, **fields)
        return output

    def add_signature(self, inputs: dict[str, int], outputs: dict[str, int]) -> None:
        def entries(tensors: dict[str, int]) -> list[Any]:
            maps = [schema.TensorMapT() for _ in tensors]
            for entry, (name, index) in zip(maps, tensors.items(), strict=True):
                entry.name, entry.tensorIndex = name, index
            return maps

        signature = schema.SignatureDefT()
        signature.signatureKey = "serving_default"
        signature.inputs, signature.outputs = entries(inputs), entries(outputs)
        self.model.signatureDefs = [signature]

    def finish(self, *outputs: int) -> bytes:
        self.subgraph.outputs = list(outputs)
        return serialize(self.model)
