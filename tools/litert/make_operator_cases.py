"""Writes tests/golden/cases/odd_layers: unusual layers, with results worked out by hand."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from basics import Array
from builder import Graph, Quantization
from case_files import UNIT, case, write_golden


class OddLayers(Graph):
    """One model whose layers each have inputs and an output of their own."""

    def __init__(self) -> None:
        super().__init__()
        self.input_values: list[Array] = []
        self.expected: dict[int, Array] = {}

    def add_input(self, values: object, dtype: str, quantization: Quantization = None) -> int:
        self.input_values.append(np.array(values, dtype))
        return self.input(dtype, self.input_values[-1].shape, quantization)

    def expect(self, output: int, values: object, dtype: str) -> None:
        self.expected[output] = np.array(values, dtype)


def pointwise(g: Graph, x: int, zero_point: int) -> int:
    weights = g.constant(np.array([10, 13], "int8").reshape(2, 1, 1, 1), (1, zero_point))
    inputs = [x, weights, g.ints([0, 0])]
    return g.apply("CONV_2D", inputs, "int8", UNIT, "Conv2D", strideW=1, strideH=1)


def odd_layers() -> None:
    g = OddLayers()
    g.expect(pointwise(g, g.add_input([[[[2]]]], "int8", UNIT), 10), [[[[0, 6]]]], "int8")

    for name, value in ("REDUCE_MAX", -np.inf), ("SUM", -0.0):
        inputs = [g.add_input([value, value], "float32"), g.ints([0])]
        g.expect(g.apply(name, inputs, "float32"), value, "float32")

    x = g.add_input([0, 1, 255], "uint8", (6 / 255, 0))
    g.expect(g.apply("MUL", [x, x], "uint8", (3e-35, 0)), [0, 255, 255], "uint8")

    inputs = [g.add_input([[1, 2], [3, 4]], "int32"), g.ints([1], "int16")]
    g.expect(g.apply("GATHER", inputs, "int32"), [[3, 4]], "int32")

    x = g.add_input([[4, -8, 1], [4, -8, 1]], "int8", ([0.5, 2], 0))
    g.expect(g.apply("DEQUANTIZE", [x], "float32"), [[2, -4, 0.5], [8, -16, 2]], "float32")

    inputs = [
        g.add_input([[1, 2], [3, 4]], "int8", UNIT),
        g.add_input([[5, 6], [7, 8]], "int8", UNIT),
        -1,
    ]
    product = g.apply("FULLY_CONNECTED", inputs, "int8", UNIT, "FullyConnected")
    g.expect(product, [[17, 23], [39, 53]], "int8")

    inputs = [
        g.apply("CAST", [g.add_input([True, False], "bool")], "float32"),
        g.add_input([2, 3], "float32"),
    ]
    g.expect(g.apply("MUL", inputs, "float32"), [2, 0], "float32")

    # The constant is uniform, which suggests a lookup table, but it is the input and not the slope.
    inputs = [g.constant(np.full(4, -5, "int8"), UNIT), g.add_input([1, 2, 3, -4], "int8", UNIT)]
    g.expect(g.apply("PRELU", inputs, "int8", UNIT), [-5, -10, -15, 20], "int8")
    inputs = [g.constant(np.full(4, 5, "int8"), UNIT), inputs[1]]
    g.expect(g.apply("PRELU", inputs, "int8", UNIT), [5, 5, 5, 5], "int8")

    write_golden("odd_layers", g.finish(*g.expected), g.input_values, list(g.expected.values()))


def long_rows() -> None:
    """Rows that are searched in vectors: ties, both zeros, infinities and NaN."""
    g, rows = OddLayers(), np.full((5, 70), -5, "float32")
    rows[0, [40, 69]] = 9
    rows[1, [3, 50]] = -0.0, 0.0
    rows[2] = -np.inf
    rows[3, [0, 20, 33]] = np.nan, np.nan, 7
    rows[4, 69] = np.inf
    largest = np.array([9, -0.0, np.finfo("float32").min, 7, np.inf], "float32")
    for sign, name in (1, "MAX"), (-1, "MIN"):
        inputs = [g.add_input(sign * rows, "float32"), g.ints([1])]
        g.expect(g.apply(f"REDUCE_{name}", inputs, "float32"), sign * largest, "float32")
        g.expect(g.apply(f"ARG_{name}", inputs, "int32"), [40, 3, 0, 33, 69], "int32")

    values = np.arange(600) % 256 - 128
    inputs = [g.add_input(values, "int8", (0.5, 0)), g.add_input(3, "int8", (0.25, 1))]
    g.expect(g.apply("GREATER", inputs, "bool"), values > 1, "bool")
    write_golden("long_rows", g.finish(*g.expected), g.input_values, list(g.expected.values()))


odd_layers()
long_rows()


@case
def future_version(g: Graph) -> bytes:
    output = pointwise(g, g.input("int8", [1, 1, 1, 1], UNIT), 0)
    g.model.operatorCodes[0].version = 99
    return g.finish(output)


@case
def per_channel_input(g: Graph) -> bytes:
    return g.finish(g.apply("DEQUANTIZE", [g.input("int8", [2], ([0.5, 2], 0))], "float32"))


@case
def rescaled_maximum(g: Graph) -> bytes:
    inputs = [g.input("int8", [2], UNIT), g.ints([0])]
    return g.finish(g.apply("REDUCE_MAX", inputs, "int8", (2, -20), "Reducer", keepDims=True))


@case
def rescaled_bias(g: Graph) -> bytes:
    weights = g.constant(np.ones((1, 2), "int8"), UNIT)
    inputs = [g.input("int8", [2], UNIT), weights, g.constant(np.array([1], "int32"), (10, 0))]
    return g.finish(g.apply("FULLY_CONNECTED", inputs, "int8", UNIT, "FullyConnected"))


@case
def rescaled_padding(g: Graph) -> bytes:
    fill = g.constant(np.array([3], "int8"), (2, 0))
    inputs = [g.input("int8", [2], UNIT), g.ints([[1, 0]]), fill]
    return g.finish(g.apply("PADV2", inputs, "int8", UNIT))


@case
def open_resizes(g: Graph) -> bytes:
    x, size = g.input("float32", [-1, -1, 2, 1]), g.ints([4, 4])
    outputs = [
        g.apply("RESIZE_BILINEAR", [x, size], "float32"),
        g.apply("RESIZE_NEAREST_NEIGHBOR", [x, size], "float32"),
    ]
    shape, weights = g.apply("SHAPE", outputs[:1], "int32"), np.ones((1, 1, 1, 1), "float32")
    inputs = [shape, g.constant(weights), outputs[0]]
    outputs.append(
        g.apply("TRANSPOSE_CONV", inputs, "float32", None, "TransposeConv", strideW=1, strideH=1)
    )
    return g.finish(*outputs)


@case
def int4_weights(g: Graph) -> bytes:
    weights = g.constant(np.ones((1, 1), "int8"), UNIT)
    g.subgraph.tensors[weights].type = schema.TensorType.INT4
    inputs = [g.input("float32", [1, 1]), weights]
    return g.finish(g.apply("FULLY_CONNECTED", inputs, "float32"))


@case
def int16_samples(g: Graph) -> bytes:
    return g.finish(g.apply("CAST", [g.input("int16", [4])], "float32"))


@case
def spectrum(g: Graph) -> bytes:
    bins = g.apply("RFFT2D", [g.input("float32", [1, 4]), g.ints([1, 4])], "complex64")
    return g.finish(g.apply("COMPLEX_ABS", [bins], "float32"))


@case
def vocabulary(g: Graph) -> bytes:
    inputs = [g.apply("HASHTABLE", [], "resource"), g.input("string", [1]), g.ints(0, "int64")]
    return g.finish(g.apply("HASHTABLE_FIND", inputs, "int64"))


@case
def string_gather(g: Graph) -> bytes:
    return g.finish(g.apply("GATHER", [g.input("string", [2]), g.ints([1])], "string"))


@case
def tensorflow_operator(g: Graph) -> bytes:
    return g.finish(g.apply("FlexErf", [g.input("float32", [2])], "float32"))
