"""Sums along axes, and softmax."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from .floats import canonical, clamp, exact, mean, reduction
from .node import Array, Implementation, Node


def along_axes(reduce: Callable[[Array, Sequence[int]], Array]) -> Implementation:
    def implementation(node: Node) -> Array | None:
        x, axes_input = node[0], node.optional(1)
        axes = node.attribute("axes", [] if axes_input is None else axes_input.tolist())
        if x.dtype != np.float32 or (not axes and node.attribute("noop_with_empty_axes")):
            return None
        axes = axes or range(x.ndim)
        result: Array = canonical(reduce(x, axes))
        return result if node.attribute("keepdims", 1) else result.squeeze(tuple(axes))

    return implementation


def softmax_along(x: Array, axis: int) -> Array:
    e = exact("exp", x - x.max(axis, keepdims=True, initial=-np.inf))
    return np.asarray(canonical(e / reduction(e, [axis])))


def log_softmax_along(x: Array, axis: int) -> Array:
    d = x - x.max(axis, keepdims=True, initial=-np.inf)
    e = exact("exp", d)
    excess = reduction(e - np.floor(e), [axis]) + (reduction(np.floor(e), [axis]) - 1)
    return canonical(d - exact("log1p", excess))


def on_rows(function: Callable[[Array, int], Array], node: Node) -> Array:
    """Before opset 13, a row is all the axes from `axis` on."""
    x = node[0]
    if node.opset >= 13:
        return function(x, node.attribute("axis", -1))
    axis = node.attribute("axis", 1)
    rows = x.reshape(math.prod(x.shape[:axis]), math.prod(x.shape[axis:]))
    return function(rows, 1).reshape(x.shape)


def softmax(node: Node) -> Array:
    return on_rows(softmax_along, node)


def log_sum_exp(x: Array, axes: Sequence[int]) -> Array:
    maximum = float(np.finfo(np.float32).max)
    m = clamp(x.max(tuple(axes), keepdims=True, initial=-np.inf), -maximum, maximum)
    return np.asarray(exact("log", reduction(exact("exp", x - m), axes)) + m)


OPERATORS: dict[str, Implementation] = {
    "ReduceSum": along_axes(reduction),
    "ReduceMean": along_axes(mean),
    "GlobalAveragePool": lambda node: canonical(mean(node[0], range(2, node[0].ndim))),
    "ReduceLogSumExp": along_axes(log_sum_exp),
    "Softmax": softmax,
    "LogSoftmax": lambda node: on_rows(log_softmax_along, node),
}
