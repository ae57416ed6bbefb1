"""Shows that load time grows linearly with an ONNX file's size, and with its number of nodes."""

import time
from collections.abc import Callable

import numpy as np
from onnx import GraphProto, TensorProto, helper, numpy_helper
from runners import isobit

WIDTH = 1000
Layer = Callable[[GraphProto, str, str], None]


def float_layer(graph: GraphProto, x: str, y: str) -> None:
    graph.initializer.append(numpy_helper.from_array(np.ones((WIDTH, WIDTH), "f"), f"{y}.w"))
    graph.node.append(helper.make_node("MatMul", [x, f"{y}.w"], [y]))


def integer_nodes(graph: GraphProto, x: str, y: str) -> None:
    values, scale, zero, sums = (f"{y}.{part}" for part in ("values", "scale", "zero", "sums"))
    graph.node.append(helper.make_node("DynamicQuantizeLinear", [x], [values, scale, zero]))
    graph.node.append(helper.make_node("MatMulInteger", [values, f"{y}.w", zero], [sums]))
    graph.node.append(helper.make_node("Cast", [sums], [y], to=TensorProto.FLOAT))


def int8_layer(graph: GraphProto, x: str, y: str) -> None:
    graph.initializer.append(numpy_helper.from_array(np.ones((WIDTH, WIDTH), "b"), f"{y}.w"))
    integer_nodes(graph, x, y)


def varint_layer(graph: GraphProto, x: str, y: str) -> None:
    """Each weight is a varint, as some converters write them."""
    weights = graph.initializer.add(name=f"{y}.w", data_type=TensorProto.UINT8, dims=[WIDTH] * 2)
    weights.int32_data.extend([200] * WIDTH**2)
    integer_nodes(graph, x, y)


def tiny_layer(graph: GraphProto, x: str, y: str) -> None:
    graph.initializer.append(numpy_helper.from_array(np.ones(1, "f"), f"{y}.w"))
    graph.node.append(helper.make_node("Add", [x, f"{y}.w"], [y]))


def build_chain(layer: Layer, count: int) -> bytes:
    x, y = (
        helper.make_tensor_value_info(f"y{i}", TensorProto.FLOAT, ["n", WIDTH]) for i in (0, count)
    )
    model = helper.make_model(helper.make_graph([], "chain", [x], [y]))
    model.opset_import[0].version = 21
    for i in range(count):
        layer(model.graph, f"y{i}", f"y{i + 1}")
    return bytes(model.SerializeToString())


def measure_load_time(model: bytes) -> float:
    start = time.thread_time()
    with isobit.Model(model):
        return time.thread_time() - start


def main() -> None:
    print(f"{'layer':14}{'count':>8}{'MB':>8}{'load, ms':>10}{'µs each':>10}")
    for layer, max_count in (
        (float_layer, 125),
        (int8_layer, 500),
        (varint_layer, 250),
        (tiny_layer, 90000),
    ):
        for count in max_count // 25, max_count // 5, max_count:
            model = build_chain(layer, count)
            best = min(measure_load_time(model) for _ in range(3))
            figures = f"{len(model) / 1e6:8.1f}{best * 1e3:10.0f}{best * 1e6 / count:10.1f}"
            print(f"{layer.__name__:14}{count:8}{figures}", flush=True)


if __name__ == "__main__":
    main()
