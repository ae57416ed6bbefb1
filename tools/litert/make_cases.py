"""Writes the small models of tests/golden/cases, each of which sets up one behaviour to test."""

import ctypes
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from basics import Array
from builder import Graph
from case_files import UNIT, case, write_golden
from flatbuffers import flexbuffers
from layer_sampler import SPECIAL_FLOATS, random_array


def dense(g: Graph, scales: list[float], zero_point: int = 0) -> int:
    weights = g.constant(np.ones((2, 1), "int8"), (scales, 0))
    inputs = [g.input("int8", [-1, 1], UNIT, "x"), weights, -1]
    return g.apply("FULLY_CONNECTED", inputs, "int8", (1, zero_point), "FullyConnected")


@case
def per_channel_dense(g: Graph) -> bytes:
    return g.finish(dense(g, [1, 2]))


@case
def zero_scale_channel(g: Graph) -> bytes:
    return g.finish(dense(g, [0, 2], zero_point=-7))


@case
def old_operator_code(g: Graph) -> bytes:
    output = dense(g, [1, 2])
    g.model.operatorCodes[0].builtinCode = 0
    return g.finish(output)


@case
def new_operator_code(g: Graph) -> bytes:
    output = dense(g, [1, 2])
    g.model.operatorCodes[0].deprecatedBuiltinCode = 0
    return g.finish(output)


@case
def stale_shapes(g: Graph) -> bytes:
    output = dense(g, [1, 2])
    g.subgraph.tensors[output].shape = [5, 7, 9]
    return g.finish(output)


@case
def appended_weights(g: Graph) -> bytes:
    """The layout of files past 2 GiB: a buffer gives an offset after the FlatBuffer."""
    output, buffer = dense(g, [1, 2]), g.model.buffers[1]
    buffer.data, buffer.offset, buffer.size = None, 1024, 2
    return g.finish(output).ljust(1024, b"\0") + bytes([1, 1])


@case
def unequal_concatenation(g: Graph) -> bytes:
    parts = [g.input("int8", [1], (0.5, 0)), g.input("int8", [1], (2, 0))]
    return g.finish(g.apply("CONCATENATION", parts, "int8", UNIT, "Concatenation"))


@case
def reordered_outputs(g: Graph) -> bytes:
    b, a = g.input("int32", [1], name="arg:1"), g.input("int32", [1], name="arg:0")
    total, difference = g.apply("ADD", [a, b], "int32"), g.apply("SUB", [a, b], "int32")
    g.add_signature({"a": a, "b": b}, {"sum": total, "difference": difference})
    return g.finish(difference, total)


@case
def counter(g: Graph) -> bytes:
    """Counts its runs from 100, and then gives the count plus [10, 20, 30][index] // divisor."""

    def handle(graph: Graph) -> int:
        return graph.apply("VAR_HANDLE", [], "resource", None, "VarHandle", sharedName="count")

    setup = Graph(g)
    setup.operator("ASSIGN_VARIABLE", [handle(setup), setup.ints([100])], [])
    index, divisor = g.input("int32", [1], name="index"), g.input("int32", [1], name="divisor")
    g.operator("CALL_ONCE", [], [], "CallOnce", initSubgraphIndex=1)
    variable = handle(g)
    count = g.apply("ADD", [g.apply("READ_VARIABLE", [variable], "int32"), g.ints(1)], "int32")
    g.operator("ASSIGN_VARIABLE", [variable, count], [])
    picked = g.apply("GATHER_ND", [g.ints([10, 20, 30]), index], "int32")
    quotient = g.apply("FLOOR_DIV", [picked, divisor], "int32")
    return g.finish(g.apply("ADD", [count, quotient], "int32"))


@case
def moving_slice(g: Graph) -> bytes:
    inputs = [g.ints([10, 20, 30]), g.input("int32", [1]), g.ints([2])]
    return g.finish(g.apply("SLICE", inputs, "int32"))


@case
def fusable(g: Graph) -> bytes:
    border = g.ints([[0, 0], [1, 1], [1, 1], [0, 0]])
    x = g.apply("PAD", [g.input("int8", [1, 4, 4, 1], UNIT), border], "int8", UNIT)
    inputs = [x, g.constant(np.ones((1, 3, 3, 1), "int8"), UNIT), g.ints([0])]
    x = g.apply("CONV_2D", inputs, "int8", UNIT, "Conv2D", padding=1, strideW=1, strideH=1)
    x = g.apply("MUL", [x, g.apply("LOGISTIC", [x], "int8", (1 / 256, -128))], "int8", UNIT)
    x = g.apply("QUANTIZE", [x], "uint8", (1, 128))
    return g.finish(g.apply("RESHAPE", [x, g.ints([-1])], "uint8", (1, 128)))


@case
def wide_softmax(g: Graph) -> bytes:
    x = g.input("int8", [-1], UNIT)
    return g.finish(g.apply("SOFTMAX", [x], "int8", (1 / 256, -128), "Softmax", beta=1))


@case
def signed_sum(g: Graph) -> bytes:
    return g.finish(g.apply("SUM", [g.input("int8", [3], UNIT), g.ints([0])], "int8", UNIT))


@case
def quantize(g: Graph) -> bytes:
    return g.finish(g.apply("QUANTIZE", [g.input("float32", [4])], "int8", (1, 5)))


@case
def empty_ellipsis(g: Graph) -> bytes:
    """x[..., 1:]"""
    inputs = [g.input("int8", [3]), g.ints([0, 1]), g.ints([0, 0]), g.ints([1, 1])]
    masks = {"ellipsisMask": 1, "endMask": 2}
    return g.finish(g.apply("STRIDED_SLICE", inputs, "int8", None, "StridedSlice", **masks))


@case
def many_unsupported(g: Graph) -> bytes:
    x = g.input("float32", [1, 4])
    for name in "CONV_3D", "ABS", "MyOwnOperator", "CONV_3D", "HASHTABLE":
        x = g.apply(name, [x], "float32")
    weights = g.constant(np.ones((2, 4), "float32"))
    return g.finish(g.apply("FULLY_CONNECTED", [x, weights], "float32"))


@case
def rank_9(g: Graph) -> bytes:
    return g.finish(g.apply("ABS", [g.input("float32", [1] * 9)], "float32"))


@case
def huge_tensor(g: Graph) -> bytes:
    return g.finish(g.apply("TILE", [g.input("int8", [1, 1]), g.ints([65536, 65536])], "int8"))


@case
def endless_pool(g: Graph) -> bytes:
    window = {"strideW": 1, "strideH": 1, "filterWidth": 4096, "filterHeight": 4096}
    x = g.input("int8", [1, 4096, 4096, 1], UNIT)
    return g.finish(g.apply("MAX_POOL_2D", [x], "int8", UNIT, "Pool2D", **window))


@case
def negative_scale(g: Graph) -> bytes:
    return g.finish(g.apply("RELU", [g.input("int8", [1], (-1, 0))], "int8", UNIT))


@case
def bad_zero_point(g: Graph) -> bytes:
    return g.finish(g.apply("RELU", [g.input("int8", [1], (1, 128))], "int8", UNIT))


@case
def short_weights(g: Graph) -> bytes:
    output = dense(g, [1, 2])
    g.subgraph.tensors[0].shape = [2, 9]
    return g.finish(output)


@case
def cycle(g: Graph) -> bytes:
    x = g.tensor("int32", [1])
    g.operator("ADD", [g.input("int32", [1]), x], [x])
    return g.finish(x)


@case
def mismatched_shapes(g: Graph) -> bytes:
    return g.finish(g.apply("ADD", [g.input("int32", [2]), g.input("int32", [3])], "int32"))


@case
def wide_mirror(g: Graph) -> bytes:
    inputs = [g.input("int32", [3]), g.ints([[0, 3]])]
    return g.finish(g.apply("MIRROR_PAD", inputs, "int32", None, "MirrorPad"))


@case
def endless_range(g: Graph) -> bytes:
    return g.finish(g.apply("RANGE", [g.ints(0), g.ints(5), g.ints(0)], "int32"))


@case
def top_4_of_3(g: Graph) -> bytes:
    outputs = [g.tensor("int32"), g.tensor("int32")]
    g.operator("TOPK_V2", [g.input("int32", [3]), g.ints(4)], outputs)
    return g.finish(*outputs)


@case
def detector(g: Graph) -> bytes:
    inputs = [g.input("float32", shape) for shape in ([1, 2, 4], [1, 2, 3], [2, 4])]
    outputs = [g.tensor("float32") for _ in range(4)]
    g.operator("TFLite_Detection_PostProcess", inputs, outputs)
    options = {"max_detections": 3, "max_classes_per_detection": 1, "num_classes": 2}
    map_bytes = flexbuffers.Dumps(options | {"nms_iou_threshold": 0.5})
    g.subgraph.operators[0].customOptions = list(map_bytes)
    return g.finish(*outputs)


def rounded(function: Callable[[Array], Any], x: Array) -> Array:
    """A function in f64, rounded once to f32: what isobit computes instead of calling libm."""
    return np.asarray(function(x.astype(np.float64)), np.float32)


def float_formulas() -> None:
    """The float operators that call libm in LiteRT, with its formulas evaluated in NumPy."""
    x = np.concatenate(
        [random_array(3, "float32", [600], True), np.array([-20, -9, 17, -0.3], "f4")]
    )
    finite, f = random_array(4, "float32", [7, 19]), np.float32
    exps = rounded(np.exp, (finite - finite.max(1, keepdims=True)) * f(0.7))
    floor = np.floor(x)
    inner = f(math.sqrt(2 / math.pi)) * (x + f(0.044715) * x * x * x)
    logistic = np.where(x < -9, rounded(np.exp, x), 1 / (1 + rounded(np.exp, -x)))
    expected = {
        **{n: rounded(getattr(np, n.lower()), x) for n in ("EXP", "LOG", "SIN", "COS", "TANH")},
        "CEIL": np.ceil(x),
        "ROUND": np.where(np.rint(x) > floor, floor + 1, floor),
        "ELU": np.where(x < 0, rounded(np.expm1, x), x),
        "LOGISTIC": np.where(x > f(16.619047), f(1), logistic),
        "GELU": f(0.5) * x * rounded(np.vectorize(math.erfc), x * f(-math.sqrt(0.5))),
    }
    g = Graph()
    values, rows = g.input("float32", x.shape), g.input("float32", finite.shape)
    outputs = [g.apply(name, [values], "float32") for name in expected]
    outputs.append(g.apply("GELU", [values], "float32", None, "Gelu", approximate=True))
    outputs.append(g.apply("SOFTMAX", [rows], "float32", None, "Softmax", beta=0.7))
    results = [*expected.values(), f(0.5) * x * (1 + rounded(np.tanh, inner))]
    results.append(exps / np.cumsum(exps, 1)[:, -1:])

    canonical = [np.where(np.isnan(array), f("nan"), array) for array in results]
    write_golden("float_formulas", g.finish(*outputs), [x, finite], canonical, "noise")


def power_formulas() -> None:
    """The same for POW and LOG_SOFTMAX. Some of the powers are exact ties between floats."""
    edges = [*SPECIAL_FLOATS, 1, -1, 2, 3, -3, 1.5, 4097, 4099, 66049, 1.0000001, 2**24, -150]
    x = np.concatenate([np.array(edges, "f4"), random_array(5, "float32", [30])])
    rows = random_array(6, "float32", [7, 19])
    shifted = rows - rows.max(1, keepdims=True)
    log_sums = rounded(np.log, np.cumsum(rounded(np.exp, shifted), 1)[:, -1:])
    # NumPy's vector code is less exact than the C library's pow.
    power = ctypes.CDLL("libm.so.6").pow
    power.restype, power.argtypes = ctypes.c_double, [ctypes.c_double] * 2
    powers = np.array([[power(base, exponent) for exponent in x] for base in x], "f4")
    g, inputs = Graph(), [x[:, None], x, rows]
    bases, exponents, logits = (g.input("float32", array.shape) for array in inputs)
    outputs = [g.apply("POW", [bases, exponents], "float32")]
    outputs.append(g.apply("LOG_SOFTMAX", [logits], "float32"))
    results = [np.where(np.isnan(powers), np.float32("nan"), powers), shifted - log_sums]
    write_golden("power_formulas", g.finish(*outputs), inputs, results, "noise")


with np.errstate(all="ignore"):
    float_formulas()
    power_formulas()
