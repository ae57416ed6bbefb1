"""The three kinds of 8-bit model: dynamic, QDQ and QOperator."""

from typing import NamedTuple

import numpy as np
from onnx import TensorProto
from reference.node import Array

from . import geometry
from .builder import Generator, GraphBuilder, Shape, f32

CONTRIB = "com.microsoft"


class Quantization(NamedTuple):
    scale: Array
    zero_point: Array


def pick_8bit_type(g: GraphBuilder) -> str:
    return g.pick("int8", "uint8")


def random_quantization(
    g: GraphBuilder, step: float, dtype: str, channels: int | None = None
) -> Quantization:
    """Per tensor, or per channel if `channels` is set."""
    shape = [] if channels is None else [channels]
    scale = np.asarray(g.random.uniform(0.5, 2, shape) * step, np.float32)
    symmetric = np.full(shape, 0 if dtype == "int8" else 128, dtype)
    return Quantization(scale, g.pick(symmetric, g.array(shape, dtype)))


def random_weight_quantization(g: GraphBuilder, w: Array, axis: int) -> Quantization:
    return random_quantization(g, 0.01, w.dtype.name, g.sometimes(w.shape[axis]) or None)


def quantize(g: GraphBuilder, x: str, dtype: str | None = None) -> tuple[str, Quantization]:
    """With a scale at which some values saturate."""
    chosen = random_quantization(
        g, max(float(np.abs(g[x]).max(initial=0)), 0.1) / 150, dtype or pick_8bit_type(g)
    )
    return g.node("QuantizeLinear", x, *chosen), chosen


def round_trip(g: GraphBuilder, x: str) -> str:
    quantized, chosen = quantize(g, x)
    return g.node("DequantizeLinear", quantized, *chosen)


def dequantized_input(g: GraphBuilder, shape: Shape) -> tuple[str, Quantization]:
    quantized = g.array(shape, pick_8bit_type(g))
    chosen = random_quantization(g, 0.05, quantized.dtype.name)
    return g.node("DequantizeLinear", g.input(quantized), *map(g.input_or_constant, chosen)), chosen


def dequantized_weights(
    g: GraphBuilder, shape: Shape, output_axis: int
) -> tuple[str, Quantization]:
    """Sometimes the scales lie along another axis, so that the float rule applies."""
    w = g.array(shape, pick_8bit_type(g))
    axis = output_axis if g.chance(0.9) else g.axis(w.ndim)
    chosen = random_weight_quantization(g, w, axis)
    if g.chance(0.2):
        floats = g.floats(shape, 0.5)
        quantized = g.node("QuantizeLinear", floats, *chosen, axis=axis)
    else:
        quantized = g.input_or_constant(w)
    return g.node("DequantizeLinear", quantized, *chosen, axis=axis), chosen


def qdq_bias(g: GraphBuilder, count: int, x: Quantization, w: Quantization) -> str | None:
    if g.chance(0.4):
        return g.constant(g.floats([count])) if g.chance() else None
    scale = np.asarray(x.scale * w.scale) if w.scale.size in (1, count) else x.scale
    return g.node("DequantizeLinear", g.integers([count], -9999, 9999, "int32"), scale, axis=0)


def maybe_requantize(g: GraphBuilder, y: str) -> str:
    y = g.node("Relu", y) if g.chance(0.3) else y
    return quantize(g, y)[0] if g.chance(0.7) else y


def quantize_linear(g: GraphBuilder) -> str:
    g.require_opset(13)
    x = g.floats(g.shape(1), 100)
    axis = g.axis(x.ndim)
    scale, zero_point = random_quantization(
        g, 1, pick_8bit_type(g), g.sometimes(x.shape[axis]) or None
    )
    if g.chance(0.2):
        x = np.where(np.abs(x) > 150, x * f32(g.pick(1e8, 1e30, np.inf)), x)
    elif g.chance(0.3):
        x, scale = np.round(x), np.full_like(scale, 2)  # Half of the values are ties.
    offset = g.input_or_constant(zero_point) if g.chance(0.8) else None
    return g.node("QuantizeLinear", g.input(x), g.input_or_constant(scale), offset, axis=axis)


def dequantize_linear(g: GraphBuilder) -> str:
    g.require_opset(13)
    shape, dtype = g.shape(1), pick_8bit_type(g)
    axis = g.axis(len(shape))
    scale, zero_point = random_quantization(g, 0.1, dtype, g.sometimes(shape[axis]) or None)
    offset = g.input_or_constant(zero_point) if g.chance(0.8) else None
    x = g.array(shape, dtype) if offset else g.integers(shape, -(2**30), 2**30, "int32")
    return g.node("DequantizeLinear", g.input(x), g.input_or_constant(scale), offset, axis=axis)


def dynamic_quantize(g: GraphBuilder) -> list[str]:
    x = g.floats(g.shape(), g.pick(1e-30, 1, 1000))
    x = g.pick(x, x, x, np.abs(x), -np.abs(x), x * f32(0))
    return g.multi_output_node(3, "DynamicQuantizeLinear", g.input(x))


def zero_points(g: GraphBuilder, x: Array, w: Array, axis: int) -> list[str | None]:
    points = (
        random_quantization(g, 1, x.dtype.name).zero_point,
        random_weight_quantization(g, w, axis).zero_point,
    )
    return [g.input_or_constant(point) if g.chance(0.8) else None for point in points]


def matmul_integer(g: GraphBuilder) -> str:
    a, b = (g.array(shape, pick_8bit_type(g)) for shape in geometry.matmul_shapes(g, vectors=False))
    return g.node("MatMulInteger", g.input(a), g.input_or_constant(b), *zero_points(g, a, b, -1))


def conv_integer(g: GraphBuilder) -> str:
    layer = geometry.convolution(g)
    x, w = g.array(layer.x, pick_8bit_type(g)), g.array(layer.w, pick_8bit_type(g))
    points = zero_points(g, x, w, 0)
    return g.node("ConvInteger", g.input(x), g.input_or_constant(w), *points, **layer.attributes)


def dynamic_layer(
    g: GraphBuilder, x: str, w: Array, attributes: geometry.Attributes | None = None
) -> str:
    """As onnxruntime's quantizer writes a MatMul, or with attributes a Conv."""
    is_conv = attributes is not None
    chosen = (
        random_quantization(g, 0.003, w.dtype.name)
        if is_conv
        else random_weight_quantization(g, w, -1)
    )
    quantized, scale, zero_point = g.multi_output_node(3, "DynamicQuantizeLinear", x)
    factor = g.node("Mul", scale, chosen.scale)
    operator = "ConvInteger" if is_conv else "MatMulInteger"
    sums = g.node(operator, quantized, w, zero_point, chosen.zero_point, **attributes or {})
    y = g.node("Mul", g.node("Cast", sums, to=TensorProto.FLOAT), factor)
    bias = g.floats([len(w)] + [1] * (w.ndim - 2) if is_conv else w.shape[-1:])
    return g.node("Add", *[y, g.constant(bias)][:: g.pick(1, -1)]) if g.chance(0.8) else y


def dynamic_matmul(g: GraphBuilder) -> str:
    a, b = geometry.matmul_shapes(g, vectors=False)
    y = dynamic_layer(g, g.input(g.floats(a)), g.array(b[-2:], pick_8bit_type(g)))
    residual = g.broadcast_from(g[y].shape)
    return g.node("Add", y, g.input(g.floats(residual))) if g.chance() else y


def dynamic_conv(g: GraphBuilder) -> str:
    layer = geometry.convolution(g)
    x = g.input(g.floats(layer.x))
    return dynamic_layer(g, x, g.array(layer.w, pick_8bit_type(g)), layer.attributes)


def qdq_conv(g: GraphBuilder) -> str:
    g.require_opset(13)
    layer = geometry.convolution(g)
    (x, x_quantization), (w, w_quantization) = (
        dequantized_input(g, layer.x),
        dequantized_weights(g, layer.w, 0),
    )
    bias = qdq_bias(g, layer.w[0], x_quantization, w_quantization)
    return maybe_requantize(g, g.node("Conv", x, w, bias, **layer.attributes))


def qdq_matmul(g: GraphBuilder) -> str:
    g.require_opset(13)
    a, b = geometry.matmul_shapes(g, vectors=False)
    x, w = dequantized_input(g, a)[0], dequantized_weights(g, b, -1)[0]
    return maybe_requantize(g, g.node("MatMul", x, w))


def qdq_gemm(g: GraphBuilder) -> str:
    g.require_opset(13)
    a, b, transposes, result = geometry.gemm_shapes(g)
    x, x_quantization = dequantized_input(g, a)
    w, w_quantization = dequantized_weights(g, b, 1 - transposes["transB"])
    factors = {"alpha": g.sometimes(0.7, 0.2), "beta": g.sometimes(-1.3, 0.2)}
    c = qdq_bias(g, result[1], x_quantization, w_quantization)
    return maybe_requantize(g, g.node("Gemm", x, w, c, **transposes, **factors))


def qdq_other(g: GraphBuilder) -> str:
    shape, attributes = geometry.pool(g, dilated=False)
    x, chosen = dequantized_input(g, shape)
    operator = g.pick(
        "Add", "Mul", "Concat", "MaxPool", "AveragePool", "Sigmoid", "Relu", "Flatten"
    )
    if operator == "Flatten" and shape[0] == 0:
        operator = "Relu"  # ONNX's reference cannot flatten an empty batch.
    if operator in ("Add", "Mul", "Concat"):
        other = dequantized_input(g, shape if operator == "Concat" else g.broadcast_from(shape))[0]
        y = g.node(operator, x, other, axis=1 if operator == "Concat" else None)
    else:
        y = g.node(operator, x, **attributes if "Pool" in operator else {})
    return g.node("QuantizeLinear", y, *chosen) if g.chance(0.3) else quantize(g, y)[0]


def qlinear_operands(g: GraphBuilder, x: Shape, w: Shape, axis: int) -> list[str | Array]:
    quantized, weights = g.array(x, pick_8bit_type(g)), g.array(w, pick_8bit_type(g))
    first = (
        g.input(quantized),
        *map(g.input_or_constant, random_quantization(g, 0.05, quantized.dtype.name)),
    )
    second = g.input_or_constant(weights), *random_weight_quantization(g, weights, axis)
    depth = weights.size // max(weights.shape[axis], 1)
    return [
        *first,
        *second,
        *random_quantization(g, 0.06 * (depth + 1) ** 0.5, quantized.dtype.name),
    ]


def qlinear_conv(g: GraphBuilder) -> str:
    layer = geometry.convolution(g)
    bias = g.sometimes(g.integers(layer.w[:1], -9999, 9999, "int32"), 0.7)
    return g.node(
        "QLinearConv", *qlinear_operands(g, layer.x, layer.w, 0), bias, **layer.attributes
    )


def qlinear_matmul(g: GraphBuilder) -> str:
    a, b = geometry.matmul_shapes(g, vectors=False)
    return g.node("QLinearMatMul", *qlinear_operands(g, a, b, -1))


def qgemm(g: GraphBuilder) -> str:
    a, b, transposes, result = geometry.gemm_shapes(g)
    operands = qlinear_operands(g, a, b, 1 - transposes["transB"])
    bias = g.sometimes(g.integers(result[1:], -9999, 9999, "int32"), 0.7)
    output = operands[6:] if g.chance(0.7) else []
    return g.node("QGemm", *operands[:6], bias, *output, domain=CONTRIB, **transposes)


def qlinear_other(g: GraphBuilder) -> str:
    dtype, (shape, pool) = pick_8bit_type(g), geometry.pool(g, dilated=False)

    def operand(shape: Shape) -> tuple[str | Array, ...]:
        return g.input(g.array(shape, dtype)), *random_quantization(g, 0.03, dtype)

    x, y = operand(shape), random_quantization(g, 0.03, dtype)
    kind = g.pick(
        "Add", "Mul", "Concat", "Sigmoid", "LeakyRelu", "Softmax", "AveragePool", "Global"
    )
    if kind in ("Add", "Mul"):
        return g.node(f"QLinear{kind}", *x, *operand(g.broadcast_from(shape)), *y, domain=CONTRIB)
    if kind == "Concat":
        return g.node("QLinearConcat", *y, *x, *operand(shape), domain=CONTRIB, axis=1)
    attributes: dict[str, geometry.Attributes] = {
        "LeakyRelu": {"alpha": 0.1},
        "Softmax": {"axis": g.axis(len(shape)), "opset": g.pick(11, 13)},
        "AveragePool": pool,
    }
    operator = "QLinearGlobalAveragePool" if kind == "Global" else f"QLinear{kind}"
    return g.node(operator, *x, *y, domain=CONTRIB, **attributes.get(kind, {}))


def qlinear_where(g: GraphBuilder) -> str:
    dtype, shape = pick_8bit_type(g), g.shape()
    y = random_quantization(g, 0.03, dtype)
    operands: list[str | Array] = [g.input(g.array(g.broadcast_from(shape), "bool"))]
    for _ in range(2):
        chosen = y if g.chance(0.3) else random_quantization(g, 0.03, dtype)
        operands += [g.input_or_constant(g.array(g.broadcast_from(shape), dtype)), *chosen]
    return g.node("QLinearWhere", *operands, *y, domain=CONTRIB)


def qlinear_mean(g: GraphBuilder) -> str:
    dtype, shape = pick_8bit_type(g), g.shape(1)
    x = g.input(g.array(shape, dtype)), *random_quantization(g, 0.03, dtype)
    attributes = {"axes": g.axes(len(shape)), "keepdims": g.pick(0, 1)}
    return g.node(
        "QLinearReduceMean", *x, *random_quantization(g, 0.02, dtype), domain=CONTRIB, **attributes
    )


GENERATORS: list[Generator] = [
    *(quantize_linear, dequantize_linear, dynamic_quantize, matmul_integer, conv_integer),
    *(dynamic_matmul, dynamic_conv, qdq_conv, qdq_matmul, qdq_gemm, qdq_other),
    *(qlinear_conv, qlinear_matmul, qgemm, qlinear_other, qlinear_where, qlinear_mean),
]
