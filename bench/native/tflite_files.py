"""Making and changing .tflite files, for LiteRT."""

import copy

from ai_edge_litert import schema_py_generated as schema
from builder import Graph

FUNCTION_OPERATORS = {
    "exp": "EXP",
    "log": "LOG",
    "sin": "SIN",
    "tanh": "TANH",
    "sigmoid": "LOGISTIC",
    "gelu": "GELU",
    "sqrt": "SQRT",
    "hardswish": "HARD_SWISH",
}


def function_model(name: str, count: int) -> bytes:
    graph = Graph()
    x = graph.input("float32", [count], name="x")
    y = graph.tensor("float32", [count], name="y")
    graph.operator(FUNCTION_OPERATORS[name], [x], [y])
    return graph.finish(y)


def with_uint8_io(file: bytes) -> bytes:
    """A copy whose int8 inputs and outputs are uint8, since LiteRT.js rejects int8 there."""
    graph = Graph()
    graph.model = schema.ModelT.InitFromPackedBuf(file)
    graph.model.signatureDefs = None
    graph.subgraph = body = graph.model.subgraphs[0]

    def convert(index: int, *, is_input: bool) -> int:
        if body.tensors[index].type != schema.TensorType.INT8:
            return index
        uint8_tensor = copy.deepcopy(body.tensors[index])
        uint8_tensor.type, uint8_tensor.name, uint8_tensor.buffer = (
            schema.TensorType.UINT8,
            uint8_tensor.name + b"_uint8",
            0,
        )
        uint8_tensor.quantization.zeroPoint = uint8_tensor.quantization.zeroPoint + 128
        body.tensors.append(uint8_tensor)
        added = len(body.tensors) - 1
        if is_input:
            graph.operator("QUANTIZE", [added], [index])
            body.operators.insert(0, body.operators.pop())
        else:
            graph.operator("QUANTIZE", [index], [added])
        return added

    io_indices = [*body.inputs, *body.outputs]
    if all(body.tensors[index].type != schema.TensorType.INT8 for index in io_indices):
        return file
    body.inputs = [convert(index, is_input=True) for index in body.inputs]
    return graph.finish(*[convert(index, is_input=False) for index in body.outputs])
