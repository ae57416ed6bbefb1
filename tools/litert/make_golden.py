"""Records what the installed LiteRT gives for random layers, in tests/golden/random/REFERENCE.

Run it once with ai-edge-litert 2.3.0 and once with 1.2.0. isobit takes no part. All the layers
share one model and cut their inputs from its few, so that the data stays small.
"""

import json
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from basics import ROOT, Array
from builder import Graph, Quantization
from layer_sampler import LayerSampler, random_array
from random_layers import EXTENDED_NAMES, FIRST_EXTENDED_SEED, NAMES, add_layer, random_layer
from runtimes import LiteRt, get_installed_reference

POOL_SIZE = 509


class PooledSampler(LayerSampler):
    """Slices each layer's inputs from shared pools of tiled noise."""

    def add_pools(self, graph: Graph, has_bools: bool) -> list[Array]:
        kinds = [(dtype, False) for dtype in ("int8", "uint8", "float32", "int32", "int64")]
        kinds.append(("float32", True))
        kinds += [("bool", False)] * has_bools
        self.pools = {}
        for dtype, special in kinds:
            noise = graph.input(dtype, [POOL_SIZE])
            self.pools[dtype, special] = graph.apply("TILE", [noise, graph.ints([64])], dtype)
        return [random_array(1, dtype, [POOL_SIZE], special) for dtype, special in kinds]

    def input(
        self,
        dtype: str,
        shape: Sequence[int],
        quantization: Quantization = None,
        special: bool = False,
    ) -> int:
        graph, start = self.graph, self.getrandbits(32) % POOL_SIZE
        pool = self.pools[dtype, special and dtype == "float32"]
        bounds = [graph.ints([start]), graph.ints([np.prod(shape, dtype=int)])]
        piece = graph.apply("SLICE", [pool, *bounds], dtype)
        return graph.apply("RESHAPE", [piece, graph.ints(shape)], dtype, quantization)

    def fixed_input(self, value: Array, quantization: Quantization = None) -> int:
        return self.graph.constant(value, quantization)


def record(directory: Path, graph: Graph, inputs: list[Array], outputs: list[int]) -> None:
    model = graph.finish(*outputs)
    litert = LiteRt(model)
    litert.run(inputs)
    trace = [
        [name, index, zlib.crc32(litert.get_tensor(index).tobytes())]
        for name, operator in zip(graph.operator_names, graph.subgraph.operators, strict=True)
        for index in operator.outputs
        # A trace leaves out the widening of float16 weights.
        if graph.subgraph.tensors[operator.inputs[0]].type != schema.TensorType.FLOAT16
    ]
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "model.tflite").write_bytes(model)
    (directory / "trace.json").write_text(
        json.dumps({"noise": trace}, separators=(",", ":")) + "\n"
    )
    for number, array in enumerate(inputs):
        np.save(directory / f"noise.in{number}.npy", array)
    for number, index in enumerate(outputs):
        np.save(directory / f"noise.out{number}.npy", litert.get_tensor(index))


def record_layers(directory: Path, reference: str, seeds: range) -> None:
    graph, sampler, outputs = Graph(), PooledSampler(), []
    inputs = sampler.add_pools(graph, seeds[0] >= FIRST_EXTENDED_SEED)
    for seed in seeds:
        standalone = random_layer(seed, reference)
        if (
            standalone.runs_in_litert()
            and not standalone.uses_libm
            and not standalone.is_optimized_only
        ):
            outputs.append(add_layer(sampler, graph, seed, reference)[0])
    print(f"{directory}: {len(outputs)} layers")
    record(directory, graph, inputs, outputs[-8:])


def record_large(directory: Path) -> None:
    """Tensors large enough to be shared among threads, grown from a small input."""
    graph, quant_params = Graph(), (0.05, 3)
    x = graph.input("int8", [3, 9, 7, 11], quant_params)
    size = graph.ints([95, 83])

    def grow(small: int, dtype: str, quantization: Quantization) -> int:
        graph.apply(
            "RESIZE_NEAREST_NEIGHBOR", [small, size], dtype, quantization, "ResizeNearestNeighbor"
        )
        return graph.apply(
            "RESIZE_BILINEAR",
            [small, size],
            dtype,
            quantization,
            "ResizeBilinear",
            halfPixelCenters=True,
        )

    grow(graph.apply("QUANTIZE", [x], "uint8", (0.04, 99)), "uint8", (0.04, 99))
    quantized = graph.apply("HARD_SWISH", [grow(x, "int8", quant_params)], "int8", quant_params)
    graph.apply("SOFTMAX", [quantized], "int8", (1 / 256, -128), "Softmax", beta=1)
    brightest = graph.apply(
        "REDUCE_MAX", [quantized, graph.ints([3])], "int8", quant_params, "Reducer", keepDims=True
    )
    gains = graph.constant(random_array(3, "int8", [11]), (0.01, 0))
    graph.apply("SUB", [brightest, gains], "int8", quant_params)
    quantized = graph.apply("MUL", [quantized, gains], "int8", quant_params)
    floats = graph.apply("DEQUANTIZE", [quantized], "float32")
    graph.apply("MUL", [floats, graph.apply("DEQUANTIZE", [brightest], "float32")], "float32")
    window = {"strideW": 1, "strideH": 1, "filterWidth": 2, "filterHeight": 2}
    floats = graph.apply("AVERAGE_POOL_2D", [floats], "float32", None, "Pool2D", **window)
    floats = graph.apply("HARD_SWISH", [floats], "float32")
    graph.apply("CAST", [graph.apply("CAST", [floats], "int32")], "float32")
    quantized = graph.apply("QUANTIZE", [floats], "int8", quant_params)
    mean = graph.apply("MEAN", [quantized, graph.ints([1, 2])], "int8", (0.01, 0), "Reducer")
    record(directory, graph, [random_array(2, "int8", [3, 9, 7, 11])], [mean])


def record_large_floats(directory: Path) -> None:
    """The same for reductions and logic on floats."""
    graph, small = Graph(), random_array(4, "float32", [2, 5, 7, 71])
    inputs = [graph.input("float32", small.shape), graph.ints([37, 29])]
    x = graph.apply("RESIZE_BILINEAR", inputs, "float32", None, "ResizeBilinear")
    window = {"strideW": 2, "strideH": 1, "filterWidth": 3, "filterHeight": 2}
    graph.apply("MAX_POOL_2D", [x], "float32", None, "Pool2D", **window)
    for name in "SUM", "REDUCE_MIN", "REDUCE_MAX", "MEAN":
        for axes in [3], [0, 2], [1, 2]:
            inputs = [x, graph.ints(axes)]
            reduced = graph.apply(name, inputs, "float32", None, "Reducer", keepDims=True)
    is_above = graph.apply("GREATER", [x, reduced], "bool")
    unit = graph.apply("L2_NORMALIZATION", [x], "float32", None, "L2Norm")
    chosen = graph.apply("SELECT_V2", [is_above, unit, reduced], "float32")
    sums = graph.apply("CUMSUM", [chosen, graph.ints(2)], "float32", None, "Cumsum")
    total = graph.apply("ADD_N", [x, chosen, sums], "float32")
    mean = graph.apply("MEAN", [total, graph.ints([1, 2])], "float32", None, "Reducer")
    record(directory, graph, [small], [mean])


def record_empty(directory: Path) -> None:
    """Reductions over an empty axis."""
    graph, x = Graph(), random_array(5, "float32", [2, 3])
    bounds = [graph.ints([0, 0]), graph.ints([2, 0])]
    empty = graph.apply("SLICE", [graph.input("float32", x.shape), *bounds], "float32")
    extremes = ["REDUCE_MAX", "REDUCE_MIN"]
    every = ["SUM", "MEAN", "REDUCE_PROD", *extremes]
    names = {"float32": every, "int32": every, "int64": every}
    names |= {"int8": extremes, "uint8": extremes, "bool": ["REDUCE_ANY", "REDUCE_ALL"]}
    for dtype in names:
        inputs = [graph.apply("CAST", [empty], dtype), graph.ints([1])]
        outputs = [graph.apply(name, inputs, dtype, None, "Reducer") for name in names[dtype]]
    record(directory, graph, [x], outputs)


def main() -> None:
    reference, golden = get_installed_reference(), ROOT / "tests/golden/random"
    if reference == "litert2.3":
        record_layers(golden / reference, reference, range(4 * len(NAMES)))
        record_large(golden / "large")
        extended_seeds = range(FIRST_EXTENDED_SEED, FIRST_EXTENDED_SEED + 5 * len(EXTENDED_NAMES))
        record_layers(golden / "later", reference, extended_seeds)
        record_large_floats(golden / "large_floats")
        record_empty(golden / "empty")
    else:
        record_layers(golden / reference, reference, range(4 * len(NAMES), 7 * len(NAMES)))


if __name__ == "__main__":
    main()
