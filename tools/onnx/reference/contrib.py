"""The `com.microsoft` operators: quantized forms of float operators, and fusions."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from . import elementwise, normalization, pools, recurrent, reductions
from .floats import canonical, exact
from .linear import multiply, multiply_transposed
from .node import Array, Implementation, Node
from .quantized_tensor import QuantizedTensor, along, saturate


def dequantize_input(node: Node, index: int) -> Array:
    return QuantizedTensor(node[index], node[index + 1], node.optional(index + 2)).dequantize()


def quantize_output(node: Node, index: int, y: Array) -> Array:
    zero_point = node.optional(index + 1)
    zero_point = np.zeros((), node[0].dtype) if zero_point is None else zero_point
    return saturate(y / node[index], zero_point)


def wrap_quantized(implementation: Callable[[Node], object], count: int = 1) -> Implementation:
    """Each of `count` inputs is followed by its scale and zero point. The output's come last."""

    def run(node: Node) -> Array:
        floats = replace(node, inputs=[dequantize_input(node, 3 * i) for i in range(count)])
        return quantize_output(node, 3 * count, np.asarray(implementation(floats)))

    return run


def leaky_relu(node: Node) -> Array:
    return np.where(node[0] < 0, np.float32(node.attribute("alpha", 0.01)) * node[0], node[0])


def softmax(node: Node) -> Array:
    return reductions.softmax(replace(node, opset=node.attribute("opset")))


def concat(node: Node) -> Array:
    parts = [dequantize_input(node, index) for index in range(2, len(node.inputs), 3)]
    return quantize_output(node, 0, np.concatenate(parts, node.attribute("axis")))


def where(node: Node) -> Array:
    y = np.where(node[0], dequantize_input(node, 1), dequantize_input(node, 4))
    return quantize_output(node, 7, y)


def dynamic_lstm(node: Node) -> Array | list[Array] | None:
    """The weights are transposed, with a scale for each direction or for each column."""
    inputs = node.inputs[:8]
    for index, scale_index in (1, 8), (2, 10):
        values = node[index]
        scale, zero_point = (
            node[i].reshape(len(values), 1, -1) for i in (scale_index, scale_index + 1)
        )
        inputs[index] = ((values.astype(np.int64) - zero_point).astype(np.float32) * scale).mT
    return recurrent.OPERATORS["LSTM"](replace(node, inputs=inputs))


def gemm(node: Node) -> Array:
    """QLinearMatMul's rule, for alpha = 1. Without an output scale it returns floats."""
    a = QuantizedTensor(node[0], node[1], node[2])
    b = QuantizedTensor(node[3], node[4], node[5], 0 if node.attribute("transB") else 1)
    sums, bias = multiply_transposed(node, a.centered(), b.centered()), node.optional(6)
    sums = (sums if bias is None else sums + bias).astype(np.float32)
    factor = along(a.scale * b.scale, 1, 2)
    return (
        sums * factor if node.optional(7) is None else saturate(sums * (factor / node[7]), node[8])
    )


def add_optional_input(node: Node, x: Array, index: int) -> Array:
    term = node.optional(index)
    return x if term is None else x + term


def fused_matmul(node: Node) -> Array:
    a, b = (
        node[i].mT if node.attribute(f"trans{operand}") else node[i]
        for i, operand in enumerate("AB")
    )
    return np.asarray(canonical(np.float32(node.attribute("alpha", 1)) * multiply(a, b)))


def skip_layer_normalization(node: Node) -> list[Array]:
    x = add_optional_input(node, node[0] + node[1], 4)
    layer_norm = replace(node, inputs=[x, *node.inputs[2:4]])
    return [*normalization.layer_normalization(layer_norm, default_epsilon=1e-12), x]


def skip_rms_normalization(node: Node) -> list[Array]:
    x = canonical(add_optional_input(node, node[0] + node[1], 3))
    y, inverse_rms = normalization.rms_normalization(replace(node, inputs=[x, node[2]]), 1e-12)
    return [y, np.zeros_like(inverse_rms), inverse_rms, x]


OPERATORS: dict[str, Implementation] = {
    "BiasGelu": lambda node: exact("gelu", node[0] + node[1]),
    "FastGelu": lambda node: exact("gelu_tanh", add_optional_input(node, node[0], 1)),
    "FusedMatMul": fused_matmul,
    "SkipLayerNormalization": skip_layer_normalization,
    "SkipSimplifiedLayerNormalization": skip_rms_normalization,
    "QLinearAdd": wrap_quantized(elementwise.OPERATORS["Add"], 2),
    "QLinearMul": wrap_quantized(elementwise.OPERATORS["Mul"], 2),
    "QLinearSigmoid": wrap_quantized(elementwise.OPERATORS["Sigmoid"]),
    "QLinearLeakyRelu": wrap_quantized(leaky_relu),
    "QLinearAveragePool": wrap_quantized(pools.average_pool),
    "QLinearGlobalAveragePool": wrap_quantized(reductions.OPERATORS["GlobalAveragePool"]),
    "QLinearSoftmax": wrap_quantized(softmax),
    "QLinearConcat": concat,
    "QLinearWhere": where,
    "QLinearReduceMean": wrap_quantized(reductions.OPERATORS["ReduceMean"]),
    "DynamicQuantizeLSTM": dynamic_lstm,
    "QGemm": gemm,
}
