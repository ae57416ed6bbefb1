"""The model and the answers for src/core/parity/selftest_model.c."""

import math
import sys
import textwrap
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from ai_edge_litert.schema_py_generated import TensorType
from flatbuffers import flexbuffers
from numpy.typing import NDArray
from seeded import Seeded

sys.path.append(str(Path(__file__).resolve().parents[1] / "litert"))
from builder import Graph
from lstm import add_lstm

INPUT_SHAPE = [1, 9, 9, 3]
CHANNELS = 19
CLASSES = 21
ACTIVATION_PARAMS = (0.05, 3)
PROBABILITIES = (1 / 256, -128)


def seeded_weights(graph: Graph, markers: list[bytes], shape: list[int], *quant_params: Any) -> int:
    """Adds int8 placeholder weights, listed in `markers`, which seeded bytes will replace."""
    marker = np.full(shape, len(markers) - 96, np.int8)
    markers.append(marker.tobytes())
    return graph.constant(marker, *quant_params)


def add_float_layers(graph: Graph, markers: list[bytes], source: int) -> list[int]:
    """Adds float and hybrid layers and a detector to a 9 x 9 x 3 input. Returns the outputs."""

    def layer(name: str, inputs: list[int], options: str = "", **fields: Any) -> int:
        return graph.apply(name, inputs, "float32", None, options, **fields)

    def floats(shape: list[int], zero_point: int = 0) -> int:
        values = graph.tensor("float32", shape)
        graph.operator(
            "DEQUANTIZE", [seeded_weights(graph, markers, shape, (0.003, zero_point))], [values]
        )
        return values

    def hybrid(shape: list[int], axis: int) -> int:
        scales = (2 + np.arange(shape[axis]) % 3) / 1000
        return seeded_weights(graph, markers, shape, (scales, 0), axis)

    def convolve(source: int, weights: int, stride: int) -> int:
        return layer("CONV_2D", [source, weights, bias], "Conv2D", strideW=stride, strideH=stride)

    def depthwise(source: int, weights: int) -> int:
        fields = {"strideW": 1, "strideH": 1, "depthMultiplier": 1, "fusedActivationFunction": 3}
        return layer("DEPTHWISE_CONV_2D", [source, weights, bias], "DepthwiseConv2D", **fields)

    bias = floats([CHANNELS])
    x = convolve(layer("DEQUANTIZE", [source]), floats([CHANNELS, 3, 3, 3]), 1)
    x = depthwise(x, floats([1, 3, 3, CHANNELS]))
    x = depthwise(x, hybrid([1, 3, 3, CHANNELS], 3))
    x = convolve(x, hybrid([CHANNELS, 1, 1, CHANNELS], 0), 4)
    x = layer("RESIZE_BILINEAR", [x, graph.ints([2, 2])], "ResizeBilinear", halfPixelCenters=True)
    x = layer("RESHAPE", [x, graph.ints([1, CHANNELS, 4])])
    scores = layer("BATCH_MATMUL", [x, floats([4, 5])], "BatchMatMul")
    anchors = floats([CHANNELS, 4], zero_point=-128)
    outputs = [graph.tensor("float32") for _ in range(4)]
    graph.operator("TFLite_Detection_PostProcess", [x, scores, anchors], outputs)
    options: dict[str, float] = {
        "max_detections": 8,
        "max_classes_per_detection": 1,
        "num_classes": 5,
    }
    options |= {"nms_score_threshold": -99, "nms_iou_threshold": 0.25}
    options |= {f"{axis}_scale": 5 for axis in "yxhw"}
    graph.subgraph.operators[-1].customOptions = list(flexbuffers.Dumps(options))
    return [outputs[0], outputs[2]]


def add_recurrent_layer(graph: Graph, markers: list[bytes], source: int) -> int:
    """Three steps of an int8 LSTM over 9 x 9 x 3 int8 values."""
    quant_params = graph.subgraph.tensors[source].quantization
    same = quant_params.scale[0], quant_params.zeroPoint[0]
    x = graph.apply("RESHAPE", [source, graph.ints([1, 3, 81])], "int8", same)
    weights = [seeded_weights(graph, markers, [5, n], (0.001, 0)) for n in (81, 81, 5)]
    gates = [weights[0], weights[1], weights[1], weights[0], *[weights[2]] * 4]
    x = add_lstm(graph, x, gates, [graph.ints([900, -900, 0, 90, 9000])] * 4)
    return graph.apply("DEQUANTIZE", [x], "float32")


def build_graph(markers: list[bytes]) -> Graph:
    """The last operator joins all results, so that a run has to compute them."""
    graph = Graph()

    def layer(
        name: str, inputs: list[int], output_params: Any, options: str = "", **fields: Any
    ) -> int:
        return graph.apply(name, inputs, "int8", output_params, options, **fields)

    def weighted(source: int, shape: list[int], axis: int) -> list[int]:
        cycle = np.arange(shape[axis]) % 3
        scales = (5 + cycle) / (400 * math.sqrt(math.prod(shape) / shape[axis]))
        bias_scales = graph.subgraph.tensors[source].quantization.scale[0] * scales
        weights = seeded_weights(graph, markers, shape, (scales, 0), axis)
        return [source, weights, graph.constant((700 * cycle - 700).astype("i4"), (bias_scales, 0))]

    def convolve(source: int, size: int, depth: int, output_params: Any, **fields: Any) -> int:
        inputs = weighted(source, [CHANNELS, size, size, depth], 0)
        return layer("CONV_2D", inputs, output_params, "Conv2D", strideW=1, strideH=1, **fields)

    def depthwise(source: int, size: int, stride: int) -> int:
        inputs = weighted(source, [1, size, size, CHANNELS], 3)
        fields = {"strideW": stride, "strideH": stride, "depthMultiplier": 1}
        return layer("DEPTHWISE_CONV_2D", inputs, ACTIVATION_PARAMS, "DepthwiseConv2D", **fields)

    window = {"strideW": 1, "strideH": 1, "filterWidth": 2, "filterHeight": 2}
    x = model_input = graph.input("int8", INPUT_SHAPE, (0.03, -5))
    first = convolve(x, 3, INPUT_SHAPE[3], (0.05, -100), fusedActivationFunction=1)
    spread = depthwise(first, 3, 1)
    x = layer("ADD", [convolve(spread, 1, CHANNELS, ACTIVATION_PARAMS), first], (0.06, -9), "Add")
    x = layer("MUL", [x, layer("LOGISTIC", [spread], PROBABILITIES)], ACTIVATION_PARAMS, "Mul")
    x = layer("MAX_POOL_2D", [depthwise(x, 5, 2)], ACTIVATION_PARAMS, "Pool2D", **window)
    x = layer("RESIZE_BILINEAR", [x, graph.ints([7, 7])], ACTIVATION_PARAMS, "ResizeBilinear")
    x = layer("AVERAGE_POOL_2D", [x], ACTIVATION_PARAMS, "Pool2D", **window)
    x = layer("QUANTIZE", [x], (0.035, -20))
    x = layer("MEAN", [x, graph.ints([1, 2])], (0.03, 3), "Reducer")
    x = layer("FULLY_CONNECTED", weighted(x, [CLASSES, CHANNELS], 0), (0.03, 3), "FullyConnected")
    x = layer("SOFTMAX", [x], PROBABILITIES, "Softmax", beta=1.0)
    results = [graph.apply("DEQUANTIZE", [x], "float32")]
    results += [
        *add_float_layers(graph, markers, model_input),
        add_recurrent_layer(graph, markers, model_input),
    ]
    flat = graph.ints([-1])
    rows = [graph.apply("RESHAPE", [result, flat], "float32") for result in results]
    graph.apply("CONCATENATION", rows, "float32", None, "Concatenation")
    return graph


def run_reference(
    file: bytes, model_input: NDArray[np.int8], tensors: list[int]
) -> list[NDArray[Any]]:
    interpreter = Interpreter(
        model_content=file,
        experimental_op_resolver_type=OpResolverType.BUILTIN_REF,
        experimental_preserve_all_tensors=True,
    )
    interpreter.allocate_tensors()
    interpreter.set_tensor(0, model_input.reshape(INPUT_SHAPE))
    interpreter.invoke()
    return [interpreter.get_tensor(index) for index in tensors]


def get_check_name(graph: Graph, index: int) -> str:
    """Returns a C string literal, or NULL for a node that makes weights or only moves data."""
    name = graph.operator_names[index]
    inputs = [graph.subgraph.tensors[i] for i in graph.subgraph.operators[index].inputs[:2]]
    if inputs[0].buffer or name in ("RESHAPE", "CONCATENATION"):
        return "NULL"
    if inputs[0].type == TensorType.FLOAT32:
        name += "/hybrid" if inputs[1].type == TensorType.INT8 else "/float32"
    return f'"{name}"'


def layer_answers() -> list[str]:
    markers: list[bytes] = []
    graph = build_graph(markers)
    tensors = [operator.outputs[0] for operator in graph.subgraph.operators]
    rest, seeded = graph.finish(tensors[-1]), Seeded()
    skeleton, file, pieces = b"", b"", []
    for marker in [*sorted(markers, key=rest.index), b""]:
        stored = rest.index(marker) if marker else len(rest)
        skeleton += rest[:stored]
        file += rest[:stored] + seeded.int8s(len(marker)).tobytes()
        pieces.append(f"{{{stored}, {len(marker)}}}")
        rest = rest[stored + len(marker) :]
    model_input = seeded.int8s(math.prod(INPUT_SHAPE))
    results = run_reference(file, model_input, tensors)
    if min(len(np.unique(result)) for result in results) < 8:
        raise SystemExit("a layer's output has too few values to test it; choose other scales")

    names = [get_check_name(graph, index) for index in range(len(results))]
    digests = [f"0x{zlib.crc32(result.tobytes()):08X}" for result in results]
    return [
        f"enum {{ MODEL_SIZE = {len(file)}, INPUT_COUNT = {model_input.size}, "
        f"OUTPUT_COUNT = {results[-1].size} }};",
        "",
        "static const isb_answer layer_answers[] = {",
        *(f"    {{{n}, {d}}}," for n, d in zip(names, digests, strict=True)),
        "};",
        f"static const uint32_t output_answer = {digests[-1]};",
        "",
        "static const struct {\n  uint16_t stored, seeded;",
        f"}} model_pieces[] = {{{', '.join(pieces)}}};",
        "",
        "static const uint8_t model_skeleton[] = {",
        *textwrap.wrap(
            ", ".join(map(str, skeleton)), 100, initial_indent="    ", subsequent_indent="    "
        ),
        "};",
    ]
