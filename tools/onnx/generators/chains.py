"""Short chains as exporters write them, which isobit may fuse or transpose."""

import math

import numpy as np
from onnx import GraphProto, TensorProto, helper

from .builder import Generator, GraphBuilder, f32
from .layers import normalize_batch
from .quantization import (
    dequantized_weights,
    dynamic_layer,
    pick_8bit_type,
    random_quantization,
    round_trip,
)


def add_commuted(g: GraphBuilder, operator: str, a: str, b: str) -> str:
    return g.node(operator, *[a, b][:: g.pick(1, 1, -1)])


def add_mean(g: GraphBuilder, x: str, axis: int) -> str:
    if g.opset < 18:
        return g.node("ReduceMean", x, axes=[axis])
    return g.node("ReduceMean", x, np.array([axis]))


def normalize(g: GraphBuilder, x: str) -> str:
    """Layer normalization. Some chains differ from it by one detail, which a fusion must notice."""
    axis = -1 if g.chance(0.9) else g.axis(g[x].ndim)
    d = g.node("Sub", x, add_mean(g, x, axis))
    squares = g.node("Pow", d, f32(2)) if g.chance(0.7) else g.node("Mul", d, g.pick(d, d, x))
    variance = add_mean(g, squares, axis if g.chance(0.95) else 0)
    std = g.node("Sqrt", g.node("Add", variance, f32(g.pick(1e-5, 1e-12))))
    y = g.node("Div", d if g.chance(0.95) else x, std)
    width = g[x].shape[-1:] if g.chance(0.9) else g.broadcast_from(g[x].shape)
    y = add_commuted(g, "Mul", y, g.constant(g.floats(width))) if g.chance(0.9) else y
    return add_commuted(g, "Add", y, g.constant(g.floats(width))) if g.chance(0.9) else y


def gelu(g: GraphBuilder, x: str) -> str:
    root = math.sqrt(g.pick(2, 2, 2, 3))
    scaled = g.node("Div", x, f32(root)) if g.chance(0.7) else g.node("Mul", x, f32(1 / root))
    gate = g.node("Add", g.node("Erf", scaled), f32(g.pick(1, 1, 1, 2)))
    if g.chance(0.7):
        return g.node("Mul", add_commuted(g, "Mul", x, gate), f32(0.5))
    return add_commuted(g, "Mul", g.node("Mul", x, f32(0.5)), gate)


def dense(g: GraphBuilder, x: str, width: int, dynamic: bool) -> str:
    shape = [g[x].shape[-1], width]
    if dynamic:
        return dynamic_layer(g, x, g.array(shape, pick_8bit_type(g)))
    y = g.node("MatMul", x, g.floats(shape, 0.2))
    return add_commuted(g, "Add", y, g.constant(g.floats([width])))


def layer_norm_chain(g: GraphBuilder) -> str:
    return normalize(g, g.input(g.floats(g.shape(2), 3, special=True)))


def gelu_chain(g: GraphBuilder) -> str:
    return gelu(g, g.input(g.floats(g.shape(1), 3, special=True)))


def feed_forward(g: GraphBuilder) -> str:
    x, dynamic = g.input(g.floats([g.between(1, 2), g.length(), g.length()])), g.chance()
    hidden = gelu(g, dense(g, x, g.length(), dynamic))
    return normalize(g, add_commuted(g, "Add", dense(g, hidden, g[x].shape[-1], dynamic), x))


def attention(g: GraphBuilder) -> str:
    batch, tokens, heads, depth = g.between(1, 2), g.length(), g.between(1, 4), g.pick(3, 8, 32)
    x, dynamic = g.input(g.floats([batch, tokens, heads * depth], 0.5)), g.chance()
    leading = g.node("Slice", g.node("Shape", x), np.array([0]), np.array([2]))

    def project(order: list[int]) -> str:
        shape = g.node("Concat", leading, np.array([heads, depth]), axis=0)
        y = g.node("Reshape", dense(g, x, heads * depth, dynamic), shape)
        return g.node("Transpose", y, perm=order)

    q, k, v = project([0, 2, 1, 3]), project([0, 2, 3, 1]), project([0, 2, 1, 3])
    if g.chance(0.3):
        cached = g.pick(0, g.length())
        k = g.node("Concat", g.input(g.floats([batch, heads, depth, cached])), k, axis=3)
        v = g.node("Concat", g.input(g.floats([batch, heads, cached, depth])), v, axis=2)
    scores = g.node(g.pick("Div", "Mul"), g.node("MatMul", q, k), f32(math.sqrt(depth)))
    if g.chance(0.7):
        hidden = g.integers([batch, 1, g.pick(1, tokens), g[scores].shape[-1]], 0, 1)
        mask = np.where(hidden, f32(g.pick(-1e4, -3.4028235e38, -np.inf)), f32(0))
        scores = add_commuted(g, "Add", scores, g.input(mask))
    mixed = g.node("MatMul", g.node("Softmax", scores, axis=3), v)
    return g.node("Reshape", g.node("Transpose", mixed, perm=[0, 2, 1, 3]), np.array([0, 0, -1]))


def same_conv(g: GraphBuilder, x: str, channels: int, quantized: bool) -> str:
    taps, inputs = g.pick(1, 3), g[x].shape[1]
    groups = inputs if channels == inputs and g.chance() else 1
    shape = [channels, inputs // groups, taps, taps]
    w = dequantized_weights(g, shape, 0)[0] if quantized else g.constant(g.floats(shape, 0.3))
    bias = g.sometimes(g.floats([channels]))
    x = round_trip(g, x) if quantized else x
    return g.node("Conv", x, w, bias, group=groups, pads=[taps // 2] * 4)


def image_step(g: GraphBuilder, x: str, quantized: bool) -> str:
    """A node or a few that follow a convolution, and keep the rank."""
    channels = g[x].shape[1]
    match g.between(0, 11):
        case 0:
            return normalize_batch(g, x)
        case 1:
            return g.node("Relu", x) if g.chance() else g.node("Clip", x, f32(0), f32(6))
        case 2:
            gate = g.node("Clip", g.node("Add", x, f32(3)), f32(0), f32(6))
            return g.node("Div", g.node("Mul", x, gate), f32(6))
        case 3:
            squeezed = same_conv(g, g.node("GlobalAveragePool", x), channels, quantized)
            return add_commuted(g, "Mul", x, g.node(g.pick("HardSigmoid", "Sigmoid"), squeezed))
        case 4:
            return add_commuted(g, "Add", x, same_conv(g, x, channels, quantized))
        case 5:
            other = g.input_or_constant(g.floats(g.broadcast_from(g[x].shape)))
            return add_commuted(g, g.pick("Add", "Mul", "Sub"), x, other)
        case 6:
            return g.node("Concat", x, same_conv(g, x, channels, quantized), axis=g.axis(4))
        case 7:
            window = {"kernel_shape": [3, 3], "pads": [1] * 4, "strides": [2, 2]}
            return g.node(g.pick("MaxPool", "AveragePool"), g.node("Add", x, f32(0)), **window)
        case 8:
            return g.node("Pad", x, np.array([0, *g.several(3, 0, 1), 0, *g.several(3, 0, 1)]))
        case 9:
            return g.node("Softmax", x, axis=g.axis(4))
        case 10:
            return add_mean(g, x, g.axis(4))
    return g.node("Transpose", x, perm=g.pick([0, 2, 3, 1], [0, 3, 1, 2], [0, 1, 3, 2]))


def image_chain(g: GraphBuilder) -> str:
    quantized = g.chance(0.4)
    g.require_opset(13 if quantized else 11)
    x = g.input(g.floats([g.between(1, 2), g.between(1, 8), *g.several(2, 1, 10)]))
    for _ in range(g.between(1, 3)):
        x = same_conv(g, x, g.pick(g[x].shape[1], g.between(1, 20)), quantized)
        for _ in range(g.between(0, 3)):
            x = image_step(g, x, quantized)
    return g.node("Flatten", x) if g.chance(0.3) else x


def branch(g: GraphBuilder, x: str, weights: str) -> GraphProto:
    """A graph that reads outer values. Its own names are not visible outside."""
    outer, g.nodes = g.nodes, []
    y = g.node("MatMul", x, weights) if g.chance(0.7) else g.node("Concat", x, x, axis=0)
    y = choice(g, y, weights) if g.chance(0.2) else g.node(g.pick("Tanh", "Identity"), y)
    inner, g.nodes = g.nodes, outer
    output = helper.make_tensor_value_info(y, TensorProto.FLOAT, None)
    return helper.make_graph(inner, "branch", [], [output])


def choice(g: GraphBuilder, x: str, weights: str) -> str:
    condition = g.input_or_constant(g.array(g.pick([], [1]), "bool"))
    branches = {name: branch(g, x, weights) for name in ("then_branch", "else_branch")}
    return g.node("If", condition, **branches)


def branches(g: GraphBuilder) -> str:
    """The QDQ rule holds inside a branch too."""
    g.require_opset(13)
    width = g.length()
    x = g.input(g.floats([g.length(), width]))
    if g.chance():
        w = g.array([width, width], pick_8bit_type(g))
        x, weights = (
            round_trip(g, x),
            g.node("DequantizeLinear", w, *random_quantization(g, 0.01, w.dtype.name)),
        )
    else:
        weights = g.constant(g.floats([width, width]))
    return g.node("Relu", choice(g, x, weights))


def elementwise_graph(g: GraphBuilder) -> str:
    """Element-wise nodes that share values, with operands of every broadcast shape."""
    shape = g.shape(1)
    values = [g.input(g.floats(shape, 3, special=True))]

    def operand() -> str:
        if g.chance():
            return g.pick(*values)
        operand_shape = g.pick(g.broadcast_from(shape), [], [1] * g.between(1, 5))
        if g.chance(0.1):
            return g.node(
                "Cast", g.input(g.integers(operand_shape, -9, 9, "int32")), to=TensorProto.FLOAT
            )
        value = g.input_or_constant(g.floats(operand_shape, 2, special=True))
        return round_trip(g, value) if g.chance(0.1) else value

    for _ in range(g.between(2, 20)):
        x = g.pick(values[-1], values[-1], operand())
        if g.chance(0.6):
            y = add_commuted(g, g.pick("Add", "Sub", "Mul", "Div"), x, operand())
        elif g.chance(0.3):
            y = g.node("Clip", x, *g.floats([2], 2))
        else:
            y = g.node(g.pick("Relu", "Sigmoid", "Tanh", "Sqrt", "HardSigmoid"), x)
        values.append(y)
    return values[-1]


def permuted_matmul(g: GraphBuilder) -> str:
    """A matmul of two activations, each transposed at random."""
    batch, (rows, depth, columns) = g.several(g.between(0, 2), 1, 3), (g.length() for _ in range(3))

    def permuted(shape: list[int]) -> str:
        order = g.random.permutation(len(shape))
        values = g.floats([shape[axis] for axis in np.argsort(order)])
        # An input that only such matmuls read is not copied, even through a reshape.
        stored = g.input(values.ravel() if g.chance() else values)
        if g[stored].shape != values.shape:
            stored = g.node("Reshape", stored, np.array(values.shape))
        return g.node("Transpose", stored, perm=order.tolist())

    left = permuted([*g.broadcast_from(batch), rows, depth])
    return g.node("MatMul", left, permuted([*g.broadcast_from(batch), depth, columns]))


def tied_heads(g: GraphBuilder) -> str:
    """Float matmuls that share one 8-bit table, transposed before or after dequantization."""
    # Large weights are not widened when packed, and a large k is split into blocks.
    depth, columns = g.pick((g.length(), g.length()), (131, 150), (701, 37))
    dtype, x = pick_8bit_type(g), g.input(g.floats([g.pick(1, 3, 9), depth]))
    table = g.constant(g.array([columns, depth], dtype))
    quantizations = [random_quantization(g, 0.01, dtype) for _ in range(2)]

    def head() -> str:
        scaling = g.pick(*quantizations)
        if g.chance():
            weights = g.node("DequantizeLinear", g.node("Transpose", table), *scaling)
        else:
            weights = g.node("Transpose", g.node("DequantizeLinear", table, *scaling), perm=[1, 0])
        return g.node("MatMul", x, weights)

    return g.node("Sub", head(), head())


GENERATORS: list[Generator] = [
    *(layer_norm_chain, gelu_chain, feed_forward, attention),
    *(image_chain, image_chain, image_chain, branches),
    *(elementwise_graph, elementwise_graph, permuted_matmul, tied_heads),
]
