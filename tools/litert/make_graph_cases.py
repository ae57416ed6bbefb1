"""Writes the models of tests/golden/cases that test loading, memory and sessions."""

from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from builder import Graph
from case_files import UNIT, case, write_golden
from layer_sampler import random_array
from runtimes import LiteRt

# The tests append a square of weights at this offset, so that no large file need be stored.
WEIGHTS_OFFSET, WEIGHTS_SIDE = 2048, 1024


@case
def open_image(g: Graph) -> bytes:
    x = g.input("uint8", [-1, -1, -1, 1], UNIT, "picture")
    return g.finish(g.apply("RESIZE_BILINEAR", [x, g.ints([2, 2])], "uint8", UNIT))


@case
def two_signatures(g: Graph) -> bytes:
    tokens = g.input("int32", [2])
    negated = g.apply("NEG", [tokens], "int32")
    g.add_signature({"codes": tokens}, {"frames": negated})
    (decode,) = g.model.signatureDefs
    second = Graph(g)
    frames = second.input("int32", [2])
    second.subgraph.outputs = [second.apply("ADD", [frames, frames], "int32")]
    second.add_signature({"frames": frames}, {"codes": second.subgraph.outputs[0]})
    (encode,) = g.model.signatureDefs
    decode.signatureKey, encode.signatureKey, encode.subgraphIndex = "decode", "encode", 1
    g.model.signatureDefs = [encode, decode]
    return g.finish(negated)


@case
def output_listed_300_times(g: Graph) -> bytes:
    megabyte = g.apply("TILE", [g.input("int8", [1]), g.ints([1_000_000])], "int8")
    return g.finish(*[megabyte] * 300)


@case
def unused_failures(g: Graph) -> bytes:
    """Gives -x. Nothing reads -x[k] or x / k."""
    x, k = g.input("int32", [2]), g.input("int32", [1])
    g.apply("NEG", [g.apply("GATHER", [x, k], "int32")], "int32")
    g.apply("DIV", [x, k], "int32")
    return g.finish(g.apply("NEG", [x], "int32"))


@case
def shape_of_a_large_constant(g: Graph) -> bytes:
    tiled = g.apply("TILE", [g.ints([[1]], "int8"), g.ints([256, 512])], "int8")
    inputs = [g.input("int8", [256 * 512]), g.apply("SHAPE", [tiled], "int32")]
    return g.finish(g.apply("RESHAPE", inputs, "int8"))


@case
def fixed_inputs(g: Graph) -> bytes:
    return g.finish(g.apply("ADD", [g.input("int32", [1, 4]), g.input("int32", [4])], "int32"))


@case
def huge_stored_shape(g: Graph) -> bytes:
    inner = g.apply("NEG", [g.input("int32", [2])], "int32")
    g.subgraph.tensors[inner].shape = [65536, 65536]
    return g.finish(g.apply("ADD", [inner, inner], "int32"))


def add_appended_weights(g: Graph) -> int:
    weights = g.tensor("int8", [WEIGHTS_SIDE, WEIGHTS_SIDE], UNIT)
    buffer = schema.BufferT()
    buffer.offset, buffer.size = WEIGHTS_OFFSET, WEIGHTS_SIDE**2
    g.subgraph.tensors[weights].buffer = len(g.model.buffers)
    g.model.buffers.append(buffer)
    return weights


def dense(g: Graph, x: int, weights: int, zero_point: int = 0) -> int:
    return g.apply("FULLY_CONNECTED", [x, weights, -1], "int8", (1, zero_point), "FullyConnected")


@case
def weights_used_three_times(g: Graph) -> bytes:
    x, weights = g.input("int8", [1, WEIGHTS_SIDE], UNIT), add_appended_weights(g)
    outputs = [dense(g, x, weights, zero_point) for zero_point in range(3)]
    return g.finish(*outputs).ljust(WEIGHTS_OFFSET, b"\0")


@case
def transposed_weights(g: Graph) -> bytes:
    x = g.input("int8", [1, WEIGHTS_SIDE], UNIT)
    weights = g.apply("TRANSPOSE", [add_appended_weights(g), g.ints([1, 0])], "int8", UNIT)
    weights = g.apply("RESHAPE", [weights, g.ints([WEIGHTS_SIDE, -1])], "int8", UNIT)
    return g.finish(dense(g, x, weights)).ljust(WEIGHTS_OFFSET, b"\0")


@case
def custom_tail(g: Graph) -> bytes:
    x = g.input("int32", [2], name="x")
    negated, doubled = g.tensor("int32", name="negated"), g.tensor("int32", name="doubled")
    g.operator("NEG", [x], [negated])
    g.operator("ADD", [negated, negated], [doubled])
    return g.finish(g.apply("MyOwnOperator", [doubled], "int32"))


@case
def shape_as_data(g: Graph) -> bytes:
    """(-x).reshape(shape).T, and its shape."""
    x, shape = g.input("int32", [6]), g.input("int32", [2])
    matrix = g.apply("RESHAPE", [g.apply("NEG", [x], "int32"), shape], "int32")
    transposed = g.apply("TRANSPOSE", [matrix, g.ints([1, 0])], "int32")
    return g.finish(transposed, g.apply("SHAPE", [transposed], "int32"))


@case
def growing_list(g: Graph) -> bytes:
    """The list followed by its negation."""
    x = g.input("int32", [-1])
    parts = [x, g.apply("NEG", [x], "int32")]
    return g.finish(g.apply("CONCATENATION", parts, "int32", None, "Concatenation"))


@case
def product_of_inputs(g: Graph) -> bytes:
    """The second matrix is a flat input that is reshaped."""
    left, flat = g.input("float32", [-1, 37]), g.input("float32", [37 * 37])
    right = g.apply("RESHAPE", [flat, g.ints([37, 37])], "float32")
    return g.finish(g.apply("BATCH_MATMUL", [left, right], "float32", None, "BatchMatMul"))


def small_network(shape: list[int]) -> tuple[bytes, int]:
    g, params = Graph(), (0.05, -3)

    def conv(name: str, x: int, sizes: list[int], stride: int = 1, **fields: Any) -> int:
        is_depthwise = name == "DEPTHWISE_CONV_2D"
        channels, seed = sizes[3 if is_depthwise else 0], len(g.subgraph.tensors)
        scale = 1 / (80 * np.sqrt(np.prod(sizes) / channels))
        weights = g.constant(random_array(seed, "int8", sizes), (scale, 0))
        bias = g.constant(random_array(seed, "int32", [channels]), (params[0] * scale, 0))
        options = "DepthwiseConv2D" if is_depthwise else "Conv2D"
        fields |= {"strideW": stride, "strideH": stride}
        return g.apply(name, [x, weights, bias], "int8", params, options, **fields)

    border = g.ints([[0, 0], [1, 1], [1, 1], [0, 0]])
    x = g.apply("PAD", [g.input("int8", shape, params), border], "int8", params)
    x = conv("CONV_2D", x, [16, 3, 3, 3], stride=2, padding=schema.Padding.VALID)
    x = g.apply("ADD", [x, conv("CONV_2D", x, [16, 3, 3, 16])], "int8", params)
    x = conv("DEPTHWISE_CONV_2D", x, [1, 3, 3, 16], depthMultiplier=1)
    x = g.apply("HARD_SWISH", [conv("CONV_2D", x, [8, 1, 1, 16])], "int8", params)
    return g.finish(x), x


def open_network() -> None:
    """Its height and width are dynamic. LiteRT gives its output for one size."""
    pixels = random_array(1, "int8", [1, 19, 26, 3])
    model, output = small_network(list(pixels.shape))
    litert = LiteRt(model)
    litert.run([pixels])
    write_golden(
        "open_network", small_network([1, -1, -1, 3])[0], [pixels], [litert.get_tensor(output)]
    )


open_network()
