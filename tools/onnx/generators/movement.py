"""Operators that move or select values."""

import numpy as np
from onnx import numpy_helper
from reference.node import Array

from .builder import Generator, GraphBuilder

INT64_MAX = 2**63 - 1


def any_array(g: GraphBuilder, min_rank: int = 1, may_be_empty: bool = True) -> Array:
    dtype = g.pick("float32", "float32", "int8", "uint8", "int32", "int64", "bool")
    return g.array(g.shape(min_rank, may_be_empty=may_be_empty), dtype)


def transpose(g: GraphBuilder) -> str:
    x = any_array(g)
    return g.node("Transpose", g.input(x), perm=g.sometimes(g.random.permutation(x.ndim), 0.8))


def reshape(g: GraphBuilder) -> str:
    x = any_array(g, may_be_empty=False)
    y = g.node_on_axes("Unsqueeze", g.input(x), g.axes(x.ndim + 1)[:1], 13)
    ones = [axis for axis, size in enumerate(g[y].shape) if size == 1]
    if g.chance():
        return g.node_on_axes("Squeeze", y, g.sometimes([g.pick(*ones)], 0.7), 13)
    if g.chance():
        return g.node("Flatten", y, axis=g.between(-x.ndim, x.ndim))
    return g.node("Reshape", y, g.input_or_constant(np.array(g.pick([0, -1], [-1], [-1, 0, 1]))))


def slice_(g: GraphBuilder) -> str:
    x = any_array(g)
    axes = g.axes(x.ndim)
    steps = [g.pick(1, 1, 2, 3, -1, -2) for _ in axes]
    starts = [g.between(-x.shape[axis], x.shape[axis] + 1) for axis in axes]
    ends = [g.pick(g.between(-6, 9), INT64_MAX if step > 0 else -INT64_MAX) for step in steps]
    return g.node(
        "Slice",
        g.input(x),
        *(g.input_or_constant(np.array(v)) for v in (starts, ends, axes, steps)),
    )


def concat(g: GraphBuilder) -> str:
    x = any_array(g)
    axis = g.axis(x.ndim)
    parts = [g.input(x)]
    for _ in range(g.between(0, 3)):
        shape = list(x.shape)
        shape[axis] = g.between(0, 9)
        parts.append(g.input_or_constant(g.array(shape, x.dtype.name)))
    return g.node("Concat", *parts[:: g.pick(1, -1)], axis=axis)


def split(g: GraphBuilder) -> list[str]:
    x = any_array(g)
    axis, count = g.axis(x.ndim), g.between(1, 4)
    sizes = g.random.multinomial(x.shape[axis], [1 / count] * count)
    if g.opset < 13:
        return g.multi_output_node(count, "Split", g.input(x), axis=axis, split=sizes)
    return g.multi_output_node(count, "Split", g.input(x), g.input_or_constant(sizes), axis=axis)


def gather(g: GraphBuilder) -> str:
    x = any_array(g, may_be_empty=False)
    axis, dtype = g.axis(x.ndim), g.pick("int32", "int64")
    operator = g.pick("Gather", "Gather", "GatherElements")
    shape = g.several(g.between(0, 2), 1, 5) if operator == "Gather" else x.shape
    indices = g.integers(shape, -x.shape[axis], x.shape[axis] - 1, dtype)
    return g.node(operator, g.input_or_constant(x), g.input(indices), axis=axis)


def gather_or_scatter_nd(g: GraphBuilder) -> str:
    x = any_array(g, may_be_empty=False)
    leading = x.shape[: g.between(1, x.ndim)]
    distinct = g.random.permutation(int(np.prod(leading)))[: g.between(1, 9)]
    indices = np.stack(np.unravel_index(distinct, leading), -1)
    if g.chance():
        return g.node("GatherND", g.input(x), g.input_or_constant(indices))
    updates = g.array([len(indices), *x.shape[len(leading) :]], x.dtype.name)
    return g.node("ScatterND", g.input(x), g.input_or_constant(indices), g.input(updates))


def expand(g: GraphBuilder) -> str:
    x = any_array(g)
    if g.chance():
        return g.node("Tile", g.input(x), g.input_or_constant(g.integers([x.ndim], 1, 2)))
    small = g.array(g.broadcast_from(x.shape), x.dtype.name)
    return g.node(
        "Expand", g.input(small), g.input_or_constant(np.array(g.broadcast_from(x.shape), np.int64))
    )


def pad(g: GraphBuilder) -> str:
    mode = g.pick("constant", "constant", "reflect", "edge")
    x = g.array(g.shape(1, may_be_empty=mode == "constant"), g.pick("float32", "uint8", "int64"))
    pads = [g.between(0, min(3, size - 1) if mode == "reflect" else 3) for size in x.shape * 2]
    value = (
        g.input_or_constant(g.array([], x.dtype.name))
        if mode == "constant" and g.chance()
        else None
    )
    return g.node("Pad", g.input(x), g.input_or_constant(np.array(pads)), value, mode=mode)


def triangle(g: GraphBuilder) -> str:
    g.require_opset(14)
    diagonal = g.input_or_constant(np.array(g.between(-4, 4))) if g.chance() else None
    return g.node("Trilu", g.input(any_array(g, 2)), diagonal, upper=g.sometimes(0))


def top_k(g: GraphBuilder) -> list[str]:
    x = g.integers(g.shape(1, may_be_empty=False), -20, 20, g.pick("float32", "int64"))
    axis = g.axis(x.ndim)
    k = g.input_or_constant(np.array([g.between(1, x.shape[axis])]))
    return g.multi_output_node(2, "TopK", g.input(x), k, axis=axis, largest=g.sometimes(0))


def from_shapes(g: GraphBuilder) -> str:
    """Values that depend on an input's shape, or whose shape depends on its values."""
    x = g.input(g.integers(g.shape(1, 3), 0, 1, "float32"))
    shape = g.node("Shape", g.node("NonZero", x) if g.chance(0.3) else x)
    if g.chance():
        value = numpy_helper.from_array(g.array([1], g.pick("float32", "int64", "bool")))
        return g.node("ConstantOfShape", shape, value=g.sometimes(value))
    length = g.node("Gather", shape, np.array(-1))
    return g.node("Range", np.array(g.between(-2, 2)), length, np.array(g.between(1, 3)))


GENERATORS: list[Generator] = [
    *(transpose, reshape, slice_, concat, split, gather, gather_or_scatter_nd, expand, pad),
    *(triangle, top_k, from_shapes),
]
