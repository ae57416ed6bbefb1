"""Operators with quantized inputs or outputs."""

import numpy as np
from onnx import TensorProto, helper

from .blockwise import dequantize_linear
from .linear import convolve, multiply
from .node import Array, Implementation, Node
from .quantized_tensor import QuantizedTensor, along, saturate

ONE = np.ones((), np.float32)


def get_dequantize_input(node: Node) -> QuantizedTensor:
    """The quantized input of a DequantizeLinear node."""
    return QuantizedTensor(node[0], node[1], node.optional(2), node.attribute("axis", 1))


def has_8bit_channels(node: Node) -> bool:
    """Whether a DequantizeLinear node has 8-bit values, with scales per tensor or per axis."""
    return node[0].dtype in (np.int8, np.uint8) and not node.attribute("block_size")


def dequantize(node: Node) -> Array:
    if node.attribute("block_size"):
        return dequantize_linear(node)
    return get_dequantize_input(node).dequantize()


def quantize(node: Node) -> Array:
    x, zero_point, axis = node[0], node.optional(2), node.attribute("axis", 1)
    if zero_point is None:
        element = node.attribute("output_dtype") or TensorProto.UINT8
        zero_point = np.zeros((), helper.tensor_dtype_to_np_dtype(element))
    return saturate(x / along(node[1], axis, x.ndim), along(zero_point, axis, x.ndim))


def dynamic_quantize(node: Node) -> list[Array]:
    x = node[0]
    low, high = x.min(initial=0, where=np.isfinite(x)), x.max(initial=0, where=np.isfinite(x))
    scale = ONE if low == high else (high - low) / np.float32(255)
    zero_point = saturate(-low / scale, np.zeros((), np.uint8))
    return [saturate(x / scale, zero_point), scale, zero_point]


def matmul_integer(node: Node) -> Array:
    a, b = (
        QuantizedTensor(node[0], ONE, node.optional(2), -2),
        QuantizedTensor(node[1], ONE, node.optional(3), -1),
    )
    return multiply(a.centered(), b.centered()).astype(np.int32)


def conv_integer(node: Node) -> Array:
    x, w = (
        QuantizedTensor(node[0], ONE, node.optional(2)),
        QuantizedTensor(node[1], ONE, node.optional(3), 0),
    )
    return convolve(node, x.centered(), w.centered()).astype(np.int32)


def requantize(node: Node, sums: Array, axis: int) -> Array:
    factor = (node[1].ravel() * node[4].ravel()) / node[6].ravel()
    return saturate(sums.astype(np.float32) * along(factor, axis, sums.ndim), node[7].reshape(()))


def qlinear_matmul(node: Node) -> Array:
    a, b = (
        QuantizedTensor(node[0], node[1], node[2], -2),
        QuantizedTensor(node[3], node[4], node[5], -1),
    )
    return requantize(node, multiply(a.centered(), b.centered()), -1)


def qlinear_conv(node: Node) -> Array:
    x, w = QuantizedTensor(node[0], node[1], node[2]), QuantizedTensor(node[3], node[4], node[5], 0)
    sums, bias = convolve(node, x.centered(), w.centered()), node.optional(8)
    return requantize(node, sums if bias is None else sums + along(bias, 1, sums.ndim), 1)


OPERATORS: dict[str, Implementation] = {
    "QuantizeLinear": quantize,
    "DequantizeLinear": dequantize,
    "DynamicQuantizeLinear": dynamic_quantize,
    "MatMulInteger": matmul_integer,
    "ConvInteger": conv_integer,
    "QLinearMatMul": qlinear_matmul,
    "QLinearConv": qlinear_conv,
}
