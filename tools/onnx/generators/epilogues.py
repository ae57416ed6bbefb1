"""Matmuls followed by nodes that are fused into the GEMM epilogue, or must not be."""

from onnx import TensorProto

from .builder import Generator, GraphBuilder, f32
from .chains import add_commuted
from .quantization import pick_8bit_type


def per_column(g: GraphBuilder, y: str) -> str:
    """Usually a per-column constant, and sometimes another shape that broadcasts."""
    columns = list(g[y].shape[-1:])
    shape = g.pick(columns, columns, columns, [], [1], [1] * 4, g.broadcast_from(g[y].shape))
    values = g.floats(shape, special=True)
    return g.constant(values) if g.chance(0.9) else g.input(values)


def add_epilogue(g: GraphBuilder, y: str) -> str:
    for _ in range(g.pick(0, 1, 1, 2)):
        y = add_commuted(g, "Add", y, per_column(g, y))
    if g.chance():
        y = g.node("Relu", y) if g.chance() else g.node("Clip", y, *g.floats([2], 2))
    return y


def scaled_accumulators(g: GraphBuilder) -> str:
    """A small k and small weights give accumulators of 0, which a negative scale makes -0."""
    g.require_opset(11)
    depth, rows = g.pick(1, 2, g.length()), g.several(g.between(0, 2), 1, 9)
    x = g.input(g.floats([*rows, depth]))
    quantized, scale, zero_point = g.multi_output_node(3, "DynamicQuantizeLinear", x)
    columns = [g.length()] if g.chance(0.9) else []
    weights = g.constant(g.integers([depth, *columns], 0, 2, pick_8bit_type(g)))
    y = g.node(
        "Cast", g.node("MatMulInteger", quantized, weights, zero_point), to=TensorProto.FLOAT
    )
    factor = per_column(g, y)
    if g.chance():
        factor = add_commuted(g, "Mul", scale if g.chance(0.8) else g.input(f32(0.3)), factor)
    return add_epilogue(g, add_commuted(g, "Mul", y, factor))


def biased_matmul(g: GraphBuilder) -> str:
    g.require_opset(11)
    depth, rows = g.length(), g.several(g.between(0, 2), 1, 9)
    weights = g.floats([depth, g.length()] if g.chance(0.9) else [depth])
    x = g.input(g.floats([*rows, depth], special=True))
    return add_epilogue(g, g.node("MatMul", x, g.constant(weights)))


def large_k_conv(g: GraphBuilder) -> str:
    """k is split into blocks: of channels, of kernel rows, or not aligned to either."""
    g.require_opset(11)
    taps, channels = g.pick((1, 700), (1, 1401), (3, 96), (3, 151), (3, 250), (5, 60))
    groups, dilation = g.pick(1, 1, 2), g.pick(1, 1, 2)
    x = g.input(g.floats([1, groups * channels, *g.several(2, 1, 6)]))
    shape = [groups * g.between(1, 12), channels, taps, taps]
    window = {
        "group": groups,
        "pads": [taps // 2 * dilation] * 4,
        "dilations": [dilation] * 2,
        "strides": g.several(2, 1, 2),
    }
    if g.chance():
        return add_epilogue(g, g.node("Conv", x, g.constant(g.floats(shape, 0.1)), **window))
    quantized, _, zero_point = g.multi_output_node(3, "DynamicQuantizeLinear", x)
    weights = g.constant(g.array(shape, pick_8bit_type(g)))
    return g.node("ConvInteger", quantized, weights, zero_point, **window)


GENERATORS: list[Generator] = [
    scaled_accumulators,
    scaled_accumulators,
    biased_matmul,
    large_k_conv,
]
