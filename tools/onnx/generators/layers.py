"""Float network layers."""

import numpy as np
from onnx import TensorProto

from . import geometry
from .builder import Generator, GraphBuilder


def matmul(g: GraphBuilder) -> str:
    a, b = geometry.matmul_shapes(g)
    operands = g.input, g.input_or_constant
    first, second = operands[:: g.pick(1, 1, -1)]
    return g.node("MatMul", first(g.floats(a, special=True)), second(g.floats(b, special=True)))


def half_weights(g: GraphBuilder) -> str:
    a, b = geometry.matmul_shapes(g)
    w = g.node("Cast", g.floats(b, g.pick(1, 1e-5)).astype(np.float16), to=TensorProto.FLOAT)
    return g.node("MatMul", g.input(g.floats(a)), w)


def gemm(g: GraphBuilder) -> str:
    a, b, transposes, result = geometry.gemm_shapes(g)
    c = (
        g.input_or_constant(g.floats(g.broadcast_from(result), special=True))
        if g.chance(0.8)
        else None
    )
    factors = {"alpha": g.sometimes(0.7, 0.3), "beta": g.sometimes(g.pick(-1.3, 0.0), 0.4)}
    return g.node(
        "Gemm", g.input(g.floats(a)), g.input_or_constant(g.floats(b)), c, **transposes, **factors
    )


def conv(g: GraphBuilder) -> str:
    layer = geometry.convolution(g)
    x, w = g.input(g.floats(layer.x, special=True)), g.input_or_constant(g.floats(layer.w))
    bias = g.input_or_constant(g.floats(layer.w[:1])) if g.chance(0.7) else None
    return g.node("Conv", x, w, bias, **layer.attributes)


def conv_transpose(g: GraphBuilder) -> str:
    rank, groups = g.pick(1, 2, 2), g.pick(1, 1, 2, 8)
    kernel, strides = g.several(rank, 1, 4), g.several(rank, 1, 3)
    inputs, outputs = g.several(2, 1, 20 // groups)
    x = g.input(g.floats([g.between(1, 2), groups * inputs, *g.several(rank, 3, 9)]))
    w = g.input_or_constant(g.floats([groups * inputs, outputs, *kernel]))
    attributes: geometry.Attributes = {"group": groups, "strides": strides}
    if g.chance(0.25) and all(np.greater_equal(kernel, strides)):
        attributes["auto_pad"] = g.pick("SAME_UPPER", "SAME_LOWER")
    elif g.chance(0.2):
        whole = (np.array(g[x].shape[2:]) - 1) * strides + kernel
        attributes["output_shape"] = whole - g.several(rank, 0, 2)
    else:
        attributes["pads"] = g.sometimes([g.between(0, taps // 2) for taps in kernel * 2])
        attributes["output_padding"] = g.sometimes([g.between(0, step - 1) for step in strides])
        attributes["dilations"] = g.sometimes(g.several(rank, 1, 2), 0.25)
    bias = g.input_or_constant(g.floats([groups * outputs])) if g.chance(0.7) else None
    return g.node("ConvTranspose", x, w, bias, **attributes)


def average_pool(g: GraphBuilder) -> str:
    shape, attributes = geometry.pool(g, dilated=g.opset >= 19)
    x = g.input(g.floats(shape, special=True))
    return g.node("AveragePool", x, count_include_pad=g.sometimes(1), **attributes)


def max_pool(g: GraphBuilder) -> str:
    g.require_opset(12)
    shape, attributes = geometry.pool(g, dilated=True)
    x = g.array(shape, g.pick("float32", "float32", "int8", "uint8"))
    return g.node("MaxPool", g.input(x), **attributes)


def global_pool(g: GraphBuilder) -> str:
    x = g.floats([g.between(1, 2), g.length(), *g.several(g.between(1, 2), 1, 12)])
    return g.node(g.pick("GlobalAveragePool", "GlobalAveragePool", "GlobalMaxPool"), g.input(x))


def layer_normalization(g: GraphBuilder) -> list[str]:
    g.require_opset(17)
    x = g.floats(g.shape(1), 5, special=True)
    axis = g.pick(-1, g.axis(x.ndim))
    scale = g.input_or_constant(g.floats(x.shape[axis:]))
    bias = g.input_or_constant(g.floats(x.shape[axis:])) if g.chance(0.7) else None
    attributes = {"axis": axis, "epsilon": g.sometimes(1e-12)}
    return g.multi_output_node(
        g.pick(1, 1, 3), "LayerNormalization", g.input(x), scale, bias, **attributes
    )


def normalize_batch(g: GraphBuilder, x: str) -> str:
    channels = g[x].shape[1:2]
    statistics = *(g.floats(channels) for _ in range(3)), np.abs(g.floats(channels))
    declare = g.input if g.chance(0.15) else g.constant
    return g.node("BatchNormalization", x, *map(declare, statistics), epsilon=g.sometimes(1e-3))


def batch_normalization(g: GraphBuilder) -> str:
    return normalize_batch(g, g.input(g.floats(g.shape(2), special=True)))


def resize_nearest(g: GraphBuilder) -> str:
    x = g.input(g.floats([1, g.between(1, 9), *g.several(2, 2, 8)]))
    # Scales that are inexact in binary put coordinates within a rounding error of a tie.
    factors = np.array([1, 1, g.pick(0.5, 0.6, 1, 2, 4), g.pick(0.6, 0.7, 1.1, 1.2, 2)], np.float32)
    return g.node(
        "Resize",
        x,
        np.zeros(0, np.float32),
        g.input_or_constant(factors),
        mode=g.sometimes("nearest"),
        coordinate_transformation_mode=g.pick(None, "asymmetric", "pytorch_half_pixel"),
        nearest_mode=g.pick(None, "floor", "ceil", "round_prefer_ceil"),
    )


def interpolate(g: GraphBuilder) -> str:
    g.require_opset(19)
    shape = [g.between(1, 2), g.between(1, 9), *g.several(g.pick(1, 2, 2, 3), 1, 12)]
    dtype = g.pick("float32", "float32", "float32", "int8", "uint8")
    x = g.floats(shape, special=True) if dtype == "float32" else g.array(shape, dtype)
    factors = [1, 1, *(max(g.pick(0.3, 0.5, 0.7, 1, 1.5, 2, 2.3), 1.1 / n) for n in shape[2:])]
    sizes = [*shape[:2], *g.several(len(shape) - 2, 1, 20)]
    target = g.pick([np.array(factors, np.float32), None], [None, np.array(sizes)])
    mode = g.pick("linear", "cubic")
    return g.node(
        "Resize",
        *(
            g.input(x),
            None,
            *(None if part is None else g.input_or_constant(part) for part in target),
        ),
        mode=mode,
        coordinate_transformation_mode=g.pick(
            None, "asymmetric", "align_corners", "pytorch_half_pixel", "half_pixel_symmetric"
        ),
        cubic_coeff_a=g.sometimes(-0.5) if mode == "cubic" else None,
        antialias=g.sometimes(1, 0.3),
        exclude_outside=g.sometimes(1, 0.3),
    )


def rms_normalization(g: GraphBuilder) -> str:
    g.require_opset(23)
    x = g.floats(g.shape(1), 5, special=True)
    axis = g.pick(-1, g.axis(x.ndim))
    scale = g.input_or_constant(g.floats(x.shape[axis:]))
    return g.node("RMSNormalization", g.input(x), scale, axis=axis, epsilon=g.sometimes(1e-12))


def group_normalization(g: GraphBuilder) -> str:
    """In opset 18 the scale and bias are by group, and from 21 by channel."""
    groups, members = g.pick((g.length(), None), (g.between(1, 5), g.between(1, 9)))
    channels = groups * (members or 1)
    x = g.floats([g.between(1, 2), channels, *g.several(g.between(1, 2), 1, 12)], 5, special=True)
    if members:
        g.require_opset(18)
    scale, bias = (
        g.input_or_constant(g.floats([groups if g.opset < 21 else channels])) for _ in range(2)
    )
    operator = "GroupNormalization" if members else "InstanceNormalization"
    attributes = {"num_groups": groups if members else None, "epsilon": g.sometimes(1e-3)}
    return g.node(operator, g.input(x), scale, bias, **attributes)


GENERATORS: list[Generator] = [
    *(matmul, half_weights, gemm, conv, conv, conv_transpose, average_pool, max_pool, global_pool),
    *(layer_normalization, rms_normalization, group_normalization, batch_normalization),
    *(resize_nearest, interpolate),
]
