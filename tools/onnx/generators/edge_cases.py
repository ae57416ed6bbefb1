"""Edge cases: kernels larger than the input, old opsets, default bounds and rounding."""

import numpy as np

from .builder import Generator, GraphBuilder, f32


def oversized_pool(g: GraphBuilder) -> str:
    """The dilated kernel exceeds the padded input by less than one stride on some axis."""
    g.require_opset(19)
    rank = g.between(1, 2)
    kernel, strides = g.several(rank, 3, 5), g.several(rank, 2, 4)
    dilations = g.pick([1] * rank, g.several(rank, 1, 2))
    pads = g.pick([0] * 2 * rank, g.several(2 * rank, 0, 1))
    sizes = []
    for i in range(rank):
        fitting = (kernel[i] - 1) * dilations[i] + 1 - pads[i] - pads[rank + i]
        sizes.append(max(fitting - g.between(-2 * i, strides[i] - 1), 1))
    shape = [g.between(1, 2), g.length(), *sizes]
    attributes = {"kernel_shape": kernel, "strides": strides, "dilations": dilations, "pads": pads}
    if g.chance():
        x = g.input(g.array(shape, g.pick("float32", "int8", "uint8")))
        return g.node("MaxPool", x, ceil_mode=g.sometimes(1), **attributes)
    flags = {"ceil_mode": g.sometimes(1), "count_include_pad": g.sometimes(1)}
    return g.node("AveragePool", g.input(g.floats(shape)), **flags, **attributes)


def old_resize(g: GraphBuilder) -> str:
    operator, opset = g.pick(("Upsample", 9), ("Resize", 10), ("Resize", 10))
    g.set_opset(opset)
    x = g.input(g.floats([1, g.between(1, 5), *g.several(2, 5, 15)]))
    choices = (1, 1.2, 2, 3) if operator == "Upsample" else (0.2, 0.5, 0.6, 0.7, 1, 1.2, 2)
    scales = np.array([1, 1, g.pick(*choices), g.pick(*choices)], np.float32)
    return g.node(operator, x, g.input_or_constant(scales), mode=g.pick("nearest", "linear"))


def old_attributes(g: GraphBuilder) -> object:
    """Operands that became inputs in opset 10 or 11."""
    g.set_opset(g.between(7, 9))
    x = g.input(g.floats(g.shape(2, may_be_empty=False)))
    match g.between(0, 3):
        case 0:
            return g.node("Slice", x, starts=[g.between(-3, 3)], ends=[g.between(-3, 99)], axes=[1])
        case 1:
            return g.node("Pad", x, pads=g.several(2 * g[x].ndim, 0, 2), value=g.sometimes(1.5))
        case 2:
            return g.node(g.pick("Softmax", "LogSoftmax"), x, axis=g.sometimes(0))
    return g.node("Clip", x, min=g.sometimes(-0.5), max=g.sometimes(0.5))


def clip_infinity(g: GraphBuilder) -> str:
    values = g.floats(g.shape(1))
    x = g.input(np.where(np.abs(values) > 1, values * f32(np.inf), values))
    low, high = (g.input_or_constant(f32(bound)) if g.chance() else None for bound in (-1, 1))
    return g.node("Clip", x, low, high)


def float_range(g: GraphBuilder) -> str:
    """In decimal, `limit` is a whole number of steps from `start`, or on its wrong side."""
    start, delta = g.pick(0, 0.1, -1), g.pick(0.1, 0.3, -0.2, 1 / 3)
    limit = start + g.between(-2, 20) * delta
    return g.node("Range", g.input(f32(start)), f32(limit), g.input_or_constant(f32(delta)))


def integer_power(g: GraphBuilder) -> str:
    g.require_opset(15)
    shape, dtype = g.shape(), g.pick("int32", "int64")
    x = g.integers(shape, 1, 1200 if dtype == "int32" else 2_000_000, dtype)
    exponent = g.integers(g.broadcast_from(shape), -1, 3, g.pick("float32", "int32", "int64"))
    if exponent.dtype == np.float32 and g.chance():
        exponent = np.asarray(exponent / f32(2))
    elif g.chance():
        x = np.asarray(-x)
    return g.node("Pow", g.input(x), g.input_or_constant(exponent))


GENERATORS: list[Generator] = [
    *(oversized_pool, oversized_pool, old_resize, old_attributes),
    *(clip_infinity, float_range, integer_power),
]
