"""Shows that load time grows linearly with the number of operators, for three shapes of graph."""

import time
from collections.abc import Callable

import numpy as np
from builder import Graph
from runtimes import isobit

SCALING = (0.05, 0)
SHAPE = [1, 4, 4, 8]


def residual_chain(graph: Graph, x: int, count: int) -> int:
    for _ in range(count // 4):
        weights = graph.constant(np.ones((8, 1, 1, 8), "int8"), (0.01, 0))
        y = graph.apply("CONV_2D", [x, weights], "int8", SCALING, "Conv2D", strideW=1, strideH=1)
        y = graph.apply("RESHAPE", [y, graph.ints(SHAPE)], "int8", SCALING)
        x = graph.apply("ADD", [x, graph.apply("TANH", [y], "int8", SCALING)], "int8", SCALING)
    return x


def fused_chain(graph: Graph, x: int, count: int) -> int:
    for _ in range(count):
        x = graph.apply("HARD_SWISH", [x], "int8", SCALING)
    return x


def all_alive(graph: Graph, x: int, count: int) -> int:
    """Alternate tensors have short lifetimes, which maximizes arena fragmentation."""
    parts = [
        graph.apply("TILE", [x, graph.ints([1 + i % 3, 1, 1, 1])], "int8", SCALING)
        for i in range(count - 3)
    ]
    halves = [graph.apply("CONCATENATION", parts[i::2], "int8", SCALING) for i in range(2)]
    return graph.apply("CONCATENATION", halves, "int8", SCALING)


def main() -> None:
    builders: list[Callable[[Graph, int, int], int]] = [residual_chain, fused_chain, all_alive]
    print(f"{'graph':16}{'operators':>10}{'load, ms':>10}{'µs each':>10}")
    for build in builders:
        for count in 1000, 3000, 10000:
            graph = Graph()
            model = graph.finish(build(graph, graph.input("int8", SHAPE, SCALING), count))
            times = []
            for _ in range(15):
                start = time.thread_time()
                with isobit.Model(model):
                    times.append(time.thread_time() - start)
            best = min(times)
            print(f"{build.__name__:16}{count:10}{best * 1e3:10.2f}{best * 1e6 / count:10.2f}")


if __name__ == "__main__":
    main()
