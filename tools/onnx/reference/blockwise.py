"""Block-quantized weights: MatMulNBits, GatherBlockQuantized and blockwise DequantizeLinear."""

import numpy as np

from .floats import canonical
from .linear import multiply
from .node import Array, Implementation, Node

INT8_ACCURACY_LEVEL = 4


def unpack_bytes(packed: Array, bits: int) -> Array:
    """The values in the bytes of the last axis, with each low nibble first."""
    if bits == 8:
        return packed
    nibbles = np.stack([packed & 15, packed >> 4], -1)
    return nibbles.reshape(*packed.shape[:-1], 2 * packed.shape[-1])


def dequantize_blocks(
    values: Array, scales: Array, zero_points: Array, axis: int, block_size: int
) -> Array:
    blocks = np.arange(values.shape[axis]) // block_size
    centered = values.astype(np.float32) - zero_points.astype(np.float32).take(blocks, axis)
    return canonical(centered * scales.take(blocks, axis))


def dequantize_linear(node: Node) -> Array:
    scales, zero_points = node[1], node.optional(2)
    zero_points = np.zeros(scales.shape) if zero_points is None else zero_points
    return dequantize_blocks(
        node[0], scales, zero_points, node.attribute("axis", 1), node.attribute("block_size")
    )


def unpack_zero_points(packed: Array | None, scales: Array, bits: int) -> Array:
    """Each row of integer zero points is padded to whole bytes."""
    if packed is None:
        return np.full(scales.shape, 1 << (bits - 1))
    if packed.dtype != np.uint8:
        return packed.reshape(scales.shape)
    return unpack_bytes(packed.reshape(*scales.shape[:-1], -1), bits)[..., : scales.shape[-1]]


def gather_block_quantized(node: Node) -> Array:
    values, scales, zero_points = node[0], node[2], node.optional(3)
    if values.dtype == np.uint8:
        bits = node.attribute("bits", 4)
        values = unpack_bytes(values, bits)
        zero_points = unpack_zero_points(zero_points, scales, bits)
    elif zero_points is None:
        zero_points = np.zeros(scales.shape)
    axis, block_size = node.attribute("quantize_axis", 1), node.attribute("block_size", 128)
    table = dequantize_blocks(values, scales, zero_points, axis, block_size)
    return np.asarray(table.take(node[1], node.attribute("gather_axis", 0)))


def multiply_quantized(a: Array, centered: Array, scales: Array, block_size: int) -> Array:
    """accuracy_level 4, for `centered` weights [N][K] and `scales` [N][blocks]."""
    total = np.zeros((*a.shape[:-1], len(centered)), np.float32)
    for block in range(scales.shape[1]):
        columns = slice(block * block_size, (block + 1) * block_size)
        scale = np.abs(a[..., columns]).max(-1, keepdims=True) / np.float32(127)
        quotients = a[..., columns] / scale
        quantized = np.where(
            (scale == 0) | np.isnan(quotients), 0, np.clip(np.rint(quotients), -127, 127)
        )
        sums = quantized.astype(np.int64) @ centered[:, columns].T
        total += sums.astype(np.float32) * (scale * scales[:, block])
    return total


def matmul_nbits(node: Node) -> Array:
    n, k, block_size = (node.attribute(name) for name in ("N", "K", "block_size"))
    bits, stored_zero_points, bias = node.attribute("bits", 4), node.optional(3), node.optional(5)
    values, scales = unpack_bytes(node[1].reshape(n, -1), bits)[:, :k], node[2].reshape(n, -1)
    zero_points = unpack_zero_points(stored_zero_points, scales, bits)
    if node.attribute("accuracy_level") == INT8_ACCURACY_LEVEL and zero_points.dtype.kind != "f":
        centered = values.astype(np.int64) - zero_points[:, np.arange(k) // block_size]
        y = multiply_quantized(node[0], centered, scales, block_size)
    else:
        y = multiply(node[0], dequantize_blocks(values, scales, zero_points, 1, block_size).T)
    return np.asarray(canonical(y if bias is None else y + bias))


OPERATORS: dict[str, Implementation] = {
    "GatherBlockQuantized": gather_block_quantized,
    "MatMulNBits": matmul_nbits,
}
