"""AveragePool and MaxPool."""

from functools import reduce

import numpy as np

from .floats import canonical
from .node import Array, Implementation, Node
from .windows import Axis, slide, window_axes


def pool_axes(node: Node) -> list[Axis]:
    return window_axes(node, node[0].shape[2:], node.attribute("kernel_shape"))


def average_pool(node: Node) -> Array:
    x, axes = node[0], pool_axes(node)
    sums = reduce(np.add, slide(x, axes), np.zeros((), np.float32))
    padding = node.attribute("count_include_pad", 0)
    overhang = padding and not node.attribute("ceil_mode") and node.opset < 19
    counts = reduce(np.add, slide(np.ones_like(x), axes, padding, overhang))
    return np.asarray(canonical(sums / np.maximum(counts, 1)))


def max_pool(node: Node) -> Array | None:
    if len(node.proto.output) > 1:
        return None
    x = node[0]
    minimum = -np.inf if x.dtype == np.float32 else np.iinfo(x.dtype).min
    return reduce(np.maximum, slide(x, pool_axes(node), minimum, minimum))


OPERATORS: dict[str, Implementation] = {"AveragePool": average_pool, "MaxPool": max_pool}
