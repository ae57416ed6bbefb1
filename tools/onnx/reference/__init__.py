"""The arithmetic of ONNX models in NumPy, written from docs/onnx.md and the standard, not the C.

Each module implements one family of operators. The other operators only move, compare or select
values, so their result is unambiguous, and ONNX's reference implementation computes it.
"""

from dataclasses import dataclass, field

import numpy as np
import onnx
from onnx import numpy_helper
from onnx.reference import ReferenceEvaluator

from . import (
    attention,
    blockwise,
    contractions,
    contrib,
    elementwise,
    linear,
    normalization,
    pools,
    quantized,
    recurrent,
    reductions,
    resampling,
    spectra,
)
from .float16 import is_float16, run_in_float32
from .node import Array, Implementation, Node
from .quantized_tensor import QuantizedTensor

MODULES = (
    *(contractions, contrib, elementwise, normalization, pools, linear, quantized, recurrent),
    *(reductions, resampling, attention, blockwise, spectra),
)
OPERATORS: dict[str, Implementation] = {
    name: implementation for module in MODULES for name, implementation in module.OPERATORS.items()
}


def run_onnx_reference(node: Node) -> list[Array]:
    names = node.proto.input
    inputs = {name: value for name, value in zip(names, node.inputs, strict=True) if name}
    # Given a bare node, the evaluator would take it to be of the latest opset.
    outputs = [onnx.ValueInfoProto(name=name) for name in node.proto.output]
    graph = onnx.GraphProto(node=[node.proto], output=outputs)
    return list(ReferenceEvaluator(graph, opsets={"": node.opset}).run(None, inputs))


def run_operator(node: Node) -> list[Array]:
    implementation = OPERATORS.get(node.proto.op_type)
    results = implementation(node) if implementation else None
    if results is None:
        return run_onnx_reference(node)
    return results if isinstance(results, list) else [results]


@dataclass
class Scope:
    """The values that are visible in a graph, by name."""

    opset: int
    values: dict[str, Array] = field(default_factory=dict)
    quantized_tensors: dict[str, QuantizedTensor] = field(
        default_factory=dict
    )  # By DequantizeLinear output.

    def run_branch(self, node: Node) -> list[Array]:
        branch = node.attribute("then_branch" if node[0].item() else "else_branch")
        inner = Scope(self.opset, dict(self.values), dict(self.quantized_tensors))
        inner.run_graph(branch)
        return [inner.values[value.name] for value in branch.output]

    def run_node(self, proto: onnx.NodeProto) -> None:
        inputs = [self.values[name] if name else None for name in proto.input]
        node = Node(
            proto, self.opset, inputs, [self.quantized_tensors.get(name) for name in proto.input]
        )
        with np.errstate(all="ignore"):
            if proto.op_type == "If":
                results = self.run_branch(node)
            elif any(map(is_float16, inputs)):
                results = run_in_float32(run_operator, node)
            else:
                results = run_operator(node)
        for name, result in zip(proto.output, results, strict=False):
            self.values[name] = np.asarray(result)
        if proto.op_type == "DequantizeLinear" and quantized.has_8bit_channels(node):
            self.quantized_tensors[proto.output[0]] = quantized.get_dequantize_input(node)

    def run_graph(self, graph: onnx.GraphProto) -> None:
        for tensor in graph.initializer:
            self.values[tensor.name] = numpy_helper.to_array(tensor)
        for proto in graph.node:
            self.run_node(proto)


def run_model(model: onnx.ModelProto, inputs: dict[str, Array]) -> dict[str, Array]:
    """Every value of the main graph, by name."""
    opset = next(entry.version for entry in model.opset_import if entry.domain in ("", "ai.onnx"))
    scope = Scope(opset, dict(inputs))
    scope.run_graph(model.graph)
    return scope.values
