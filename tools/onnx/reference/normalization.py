"""Normalizations."""

import numpy as np

from .elementwise import power
from .floats import canonical, mean
from .node import Array, Implementation, Node
from .quantized_tensor import along


def compute_std(node: Node, d: Array, axes: range, default_epsilon: float = 1e-5) -> Array:
    epsilon = np.float32(node.attribute("epsilon", default_epsilon))
    return np.asarray(np.sqrt(mean(d * d, axes) + epsilon))


def trailing_axes(node: Node) -> range:
    return range(node.attribute("axis", -1) % node[0].ndim, node[0].ndim)


def layer_normalization(node: Node, default_epsilon: float = 1e-5) -> list[Array]:
    x, scale, bias, axes = node[0], node[1], node.optional(2), trailing_axes(node)
    center = mean(x, axes)
    d = x - center
    std = compute_std(node, d, axes, default_epsilon)
    y = d / std * scale
    return [canonical(r) for r in (y if bias is None else y + bias, center, 1 / std)]


def rms_normalization(node: Node, default_epsilon: float = 1e-5) -> list[Array]:
    rms = compute_std(node, node[0], trailing_axes(node), default_epsilon)
    return [canonical(node[0] / rms * node[1]), canonical(1 / rms)]


def group_normalization(node: Node) -> Array:
    """Instance normalization has a group for each channel. Opset 18 has a scale for each group."""
    x = node[0]
    groups = x.reshape(len(x), node.attribute("num_groups", x.shape[1]), -1)
    d = groups - mean(groups, [2])
    normalized = (d / compute_std(node, d, range(2, 3))).reshape(x.shape)
    scale, bias = (along(p.repeat(x.shape[1] // len(p)), 1, x.ndim) for p in (node[1], node[2]))
    return canonical(normalized * scale + bias)


def local_response_normalization(node: Node) -> Array:
    x, size = node[0], node.attribute("size")
    defaults = {"alpha": 1e-4, "beta": 0.75, "bias": 1}
    alpha, beta, bias = (np.array(node.attribute(*item), np.float32) for item in defaults.items())
    squares = np.pad(x * x, [(0, 0), ((size - 1) // 2, size // 2)] + [(0, 0)] * (x.ndim - 2))
    sums = np.zeros_like(x)
    for tap in range(size):
        sums += squares[:, tap : tap + x.shape[1]]
    return canonical(x / power(alpha * (sums / np.float32(size)) + bias, beta))


def batch_normalization(node: Node) -> Array:
    x = node[0]
    per_channel = [-1] + [1] * (x.ndim - 2)
    scale, bias, center, variance = (node[i].reshape(per_channel) for i in range(1, 5))
    a = scale / np.sqrt(variance + np.float32(node.attribute("epsilon", 1e-5)))
    b = bias - center * a
    return np.asarray(canonical(x * a + b))


OPERATORS: dict[str, Implementation] = {
    "LayerNormalization": layer_normalization,
    "RMSNormalization": rms_normalization,
    "SimplifiedLayerNormalization": rms_normalization,
    "InstanceNormalization": group_normalization,
    "GroupNormalization": group_normalization,
    "LRN": local_response_normalization,
    "BatchNormalization": batch_normalization,
}
