"""Writes the cases of IF and WHILE in tests/golden/cases. LiteRT gives the expected results."""

from collections.abc import Callable

import numpy as np
from builder import Graph
from case_files import case, write_golden
from layer_sampler import random_array
from runtimes import LiteRt

# The type and shape of each value that a subgraph takes.
TensorSpecs = list[tuple[str, list[int]]]
Body = Callable[..., list[int]]
COUNTER: tuple[str, list[int]] = ("int32", [])


def subgraph(parent: Graph, specs: TensorSpecs, body: Body) -> int:
    g = Graph(parent)
    index = len(g.model.subgraphs) - 1
    g.subgraph.outputs = body(g, *(g.input(*spec) for spec in specs))
    return index


def add_while(
    g: Graph, values: list[int], specs: TensorSpecs, condition: Body, body: Body
) -> list[int]:
    outputs = [g.tensor(*spec) for spec in specs]
    indices = {
        "condSubgraphIndex": subgraph(g, specs, condition),
        "bodySubgraphIndex": subgraph(g, specs, body),
    }
    g.operator("WHILE", values, outputs, "While", **indices)
    return outputs


def add_if(g: Graph, condition: int, x: int, shape: list[int], *branches: Body) -> int:
    first, second = (subgraph(g, [("float32", shape)], branch) for branch in branches)
    indices = {"thenSubgraphIndex": first, "elseSubgraphIndex": second}
    return g.apply("IF", [condition, x], "float32", None, "If", **indices)


def below_limit(g: Graph, iteration: int, limit: int, *_: int) -> list[int]:
    return [g.apply("LESS", [iteration, limit], "bool")]


def increment(g: Graph, iteration: int) -> int:
    return g.apply("ADD", [iteration, g.ints(1)], "int32")


def recurrent_body(
    g: Graph, iteration: int, limit: int, weights: int, state: int, rows: int
) -> list[int]:
    """Writes row `iteration` by slices whose sizes change, as converted Keras layers do."""
    state = g.apply("FULLY_CONNECTED", [state, weights, -1], "float32", None, "FullyConnected")
    is_odd = g.apply(
        "EQUAL", [g.apply("FLOOR_MOD", [iteration, g.ints(2)], "int32"), g.ints(1)], "bool"
    )
    state = add_if(
        g, is_odd, state, [1, 5], lambda g, x: [g.apply("NEG", [x], "float32")], lambda _, x: [x]
    )
    after = increment(g, iteration)

    def rows_from(first: int, count: int) -> int:
        pairs = [[first, g.ints(0)], [count, g.ints(5)]]
        bounds = [g.apply("PACK", pair, "int32", None, "Pack", valuesCount=2) for pair in pairs]
        return g.apply("SLICE", [rows, *bounds], "float32")

    left = g.apply("SUB", [g.ints(6), after], "int32")
    parts = [rows_from(g.ints(0), iteration), state, rows_from(after, left)]
    rows = g.apply("CONCATENATION", parts, "float32", None, "Concatenation")
    return [after, limit, weights, state, rows]


def swap(g: Graph, iteration: int, limit: int, a: int, b: int) -> list[int]:
    """Swaps two values, after an inner loop has doubled one of them `iteration` times."""
    specs: TensorSpecs = [COUNTER, COUNTER, ("float32", [1, 5])]

    def double(g: Graph, iteration: int, limit: int, x: int) -> list[int]:
        return [increment(g, iteration), limit, g.apply("ADD", [x, x], "float32")]

    doubled = add_while(g, [g.ints(0), iteration, b], specs, below_limit, double)[2]
    return [increment(g, iteration), limit, doubled, a]


def control_flow() -> None:
    g, row = Graph(), ("float32", [1, 5])
    limit, x = g.input(*COUNTER), g.input(*row)
    weights = g.constant(random_array(1, "float32", [5, 5]))
    values = [g.ints(0), limit, weights, x, g.constant(np.zeros((6, 5), "float32"))]
    specs: TensorSpecs = [COUNTER, COUNTER, ("float32", [5, 5]), row, ("float32", [6, 5])]
    *_, state, rows = add_while(g, values, specs, below_limit, recurrent_body)
    specs = [COUNTER, COUNTER, row, row]
    swapped = add_while(g, [g.ints(0), limit, x, state], specs, below_limit, swap)
    chosen = add_if(
        g,
        g.apply("GREATER", [limit, g.ints(2)], "bool"),
        x,
        [1, 5],
        lambda g, x: [g.apply("ABS", [x], "float32")],
        lambda g, x: [g.apply("SQUARE", [x], "float32")],
    )
    outputs = [rows, *swapped, chosen]
    model = g.finish(*outputs)
    for iterations in 0, 1, 4, 6:
        inputs = [np.array(iterations, "int32"), random_array(iterations, "float32", [1, 5])]
        litert = LiteRt(model)
        litert.run(inputs)
        expected = [litert.get_tensor(output) for output in outputs]
        # LiteRT copies loop-carried values one at a time, so it loses one of a swapped pair.
        a, b = inputs[1], litert.get_tensor(state)
        for iteration in range(iterations):
            a, b = b * np.float32(2**iteration), a
        expected[3:5] = a, b
        write_golden("control_flow", model, inputs, expected, f"turns{iterations}")


@case
def counting_loop(g: Graph) -> bytes:
    def count(g: Graph, iteration: int, limit: int) -> list[int]:
        return [increment(g, iteration), limit]

    values = [g.ints(0), g.input(*COUNTER)]
    return g.finish(add_while(g, values, [COUNTER, COUNTER], below_limit, count)[0])


@case
def growing_loop(g: Graph) -> bytes:
    def grow(g: Graph, iteration: int, limit: int, x: int) -> list[int]:
        longer = g.apply("CONCATENATION", [x, x], "int32", None, "Concatenation")
        return [increment(g, iteration), limit, longer]

    values = [g.ints(0), g.input(*COUNTER), g.ints([1])]
    return g.finish(add_while(g, values, [COUNTER, COUNTER, ("int32", [1])], below_limit, grow)[2])


@case
def recursive_choice(g: Graph) -> bytes:
    condition = g.input("bool", [])
    g.subgraph.outputs = [g.apply("IF", [condition, condition], "bool", None, "If")]
    return g.finish(*g.subgraph.outputs)


control_flow()
