"""Matmuls and convolutions: float, integer, and QDQ."""

import math
from collections.abc import Callable

import numpy as np

from .floats import canonical, ordered_matmul
from .node import Array, Implementation, Node
from .quantized_tensor import along
from .windows import get_tap_slices, list_taps, read_axes, slide, window_axes


def multiply(a: Array, b: Array) -> Array:
    """As np.matmul. Sums of 8-bit products are exact in float64, where BLAS is quick."""
    if a.dtype != np.float32:
        return np.asarray(a.astype(np.float64) @ b.astype(np.float64)).astype(np.int64)
    if b.ndim == 1:
        return multiply(a, b[:, None])[..., 0]
    return ordered_matmul(a[None], b)[..., 0, :] if a.ndim == 1 else ordered_matmul(a, b)


def convolve(node: Node, x: Array, w: Array) -> Array:
    """im2col and a matmul, whose k axis is the taps and, within a tap, the group's channels."""
    axes = window_axes(node, x.shape[2:], w.shape[2:])
    groups, counts = node.attribute("group", 1), [axis.count for axis in axes]
    taps, channels = math.prod(w.shape[2:]), w.shape[1]
    by_group = (len(x), groups, channels, math.prod(counts))
    terms = np.concatenate([tap_values.reshape(by_group) for tap_values in slide(x, axes)], axis=2)
    weights = w.reshape(len(w), channels, taps).swapaxes(1, 2).reshape(groups, -1, taps * channels)
    return multiply(weights, terms).reshape(len(x), len(w), *counts)


def compute_accumulators(
    node: Node, combine: Callable[[Array, Array], Array], weight_axis: int | None, output_axis: int
) -> Array:
    """`combine` of the first two inputs, which is exact if both are dequantized 8-bit values.

    The axes are those of the output channels, along which the weights may have several scales.
    """
    x, w = node.quantized_sources[:2]
    if x and w and x.values.itemsize == w.values.itemsize == x.scale.size == 1:
        rank = w.values.ndim
        if w.scale.size == 1 or (weight_axis is not None and w.axis % rank == weight_axis % rank):
            sums = combine(x.centered(), w.centered()).astype(np.float32)
            return np.asarray(sums * along(x.scale.ravel() * w.scale, output_axis, sums.ndim))
    return combine(node[0], node[1])


def matmul(node: Node) -> Array | None:
    if node[0].dtype != np.float32:
        return None
    return np.asarray(
        canonical(compute_accumulators(node, multiply, -1 if node[1].ndim > 1 else None, -1))
    )


def multiply_transposed(node: Node, a: Array, b: Array) -> Array:
    return multiply(a.T if node.attribute("transA") else a, b.T if node.attribute("transB") else b)


def gemm(node: Node) -> Array:
    columns = 0 if node.attribute("transB") else 1
    sums = compute_accumulators(node, lambda a, b: multiply_transposed(node, a, b), columns, 1)
    y: Array = np.float32(node.attribute("alpha", 1)) * sums
    if (c := node.optional(2)) is not None and node.attribute("beta", 1) != 0:
        y = y + np.float32(node.attribute("beta", 1)) * c
    return np.asarray(canonical(y))


def with_bias(node: Node, sums: Array) -> Array:
    bias = node.optional(2)
    return np.asarray(canonical(sums if bias is None else sums + along(bias, 1, sums.ndim)))


def conv(node: Node) -> Array:
    return with_bias(node, compute_accumulators(node, lambda x, w: convolve(node, x, w), 0, 1))


def conv_transpose(node: Node) -> Array:
    """An output's terms ascend by input position, so by descending taps, and then by channel."""
    x, w = node[0], node[1]
    axes, groups = read_axes(node, w.shape[2:]), node.attribute("group", 1)
    auto_pad, output_shape = node.attribute("auto_pad", "NOTSET"), node.attribute("output_shape")
    extras = node.attribute("output_padding", [0] * len(axes))
    sizes = []
    for i, axis in enumerate(axes):
        axis.count = x.shape[2 + i]
        sizes.append((axis.count - 1) * axis.stride + axis.extent + extras[i])
        if output_shape or auto_pad.startswith("SAME"):
            size = output_shape[i] if output_shape else axis.count * axis.stride
            axis.split_padding(sizes[i] - size, auto_pad)

    sums = np.zeros((len(x), groups * w.shape[1], *sizes), np.float32)
    channels = len(w) // groups
    for tap in reversed(list_taps(axes)):
        for channel in range(channels):
            inputs = np.repeat(x[:, channel::channels], w.shape[1], axis=1)
            weights = np.moveaxis(w[channel::channels], (0, 1), (-2, -1))[tap].ravel()
            sums[get_tap_slices(axes, tap)] += inputs * along(weights, 1, x.ndim)
    kept = [slice(axis.before, size - axis.after) for axis, size in zip(axes, sizes, strict=True)]
    return with_bias(node, sums[:, :, *kept])


OPERATORS: dict[str, Implementation] = {
    "MatMul": matmul,
    "Gemm": gemm,
    "Conv": conv,
    "ConvTranspose": conv_transpose,
}
