"""The float16 rule: a node widens its inputs, computes in float32, and rounds each output."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from onnx import TensorProto

from .node import Array, Node

# The input whose type the float outputs have, where the standard does not name the first.
TYPE_INPUTS = {
    **dict.fromkeys(("CastLike", "DequantizeLinear", "RMSNormalization", "Where"), 1),
    "SimplifiedLayerNormalization": 1,
    "GatherBlockQuantized": 2,
    "OneHot": 2,
}


def is_float16(array: Array | None) -> bool:
    return array is not None and array.dtype == np.float16


def convert(array: Array, dtype: type) -> Array:
    return np.where(np.isnan(array), dtype(np.nan), array.astype(dtype))


def has_float16_output(node: Node, index: int) -> bool:
    operator = node.proto.op_type
    if element_type := node.attribute("to") or node.attribute("output_dtype"):
        return bool(element_type == TensorProto.FLOAT16)
    if operator.endswith("LayerNormalization") and index in (1, 2):  # The statistics.
        return False
    return is_float16(node[TYPE_INPUTS.get(operator, 0)])


def run_in_float32(run_operator: Callable[[Node], list[Array]], node: Node) -> list[Array]:
    inputs = [x if x is None or not is_float16(x) else convert(x, np.float32) for x in node.inputs]
    # A dequantized float16 input has been rounded, so its quantized source does not apply.
    widened = replace(
        node, inputs=inputs, quantized_sources=[None] * len(inputs), has_float16_input=True
    )
    return [
        convert(y, np.float16) if y.dtype == np.float32 and has_float16_output(node, index) else y
        for index, y in enumerate(map(np.asarray, run_operator(widened)))
    ]
