"""LSTM and GRU, without clipping or other activations."""

from collections.abc import Callable

import numpy as np

from .floats import canonical, exact, ordered_matmul
from .node import Array, Implementation, Node

DIRECTIONS = {"forward": [False], "reverse": [True], "bidirectional": [False, True]}
# Maps a direction's index, a step's input and the states to the next states, of which h is first.
Cell = Callable[[Node, int, Array, list[Array]], list[Array]]


def get_parameters(node: Node, direction: int) -> tuple[Array, Array, Array, Array]:
    """W, R, Wb and Rb of one direction."""
    w, r, biases = node[1][direction], node[2][direction], node.optional(3)
    wb, rb = np.zeros((2, len(w)), np.float32) if biases is None else np.split(biases[direction], 2)
    return w.T, r.T, wb, rb


def lstm_cell(node: Node, direction: int, x: Array, states: list[Array]) -> list[Array]:
    (w, r, wb, rb), (h, c) = get_parameters(node, direction), states
    i, o, f, g = np.split((ordered_matmul(x, w) + ordered_matmul(h, r)) + (wb + rb), 4, axis=1)
    peepholes = node.optional(7)
    to_i, to_o, to_f = [None] * 3 if peepholes is None else np.split(peepholes[direction], 3)

    def gate(sums: Array, peephole: Array | None, cell: Array) -> Array:
        return exact("sigmoid", sums if peephole is None else sums + peephole * cell)

    c = gate(f, to_f, c) * c + gate(i, to_i, c) * exact("tanh", g)
    return [gate(o, to_o, c) * exact("tanh", c), c]


def gru_cell(node: Node, direction: int, x: Array, states: list[Array]) -> list[Array]:
    (h,) = states
    parts = (np.split(p, [2 * h.shape[1]], axis=-1) for p in get_parameters(node, direction))
    gate_parameters, candidate_parameters = zip(*parts, strict=True)
    w, r, wb, rb = gate_parameters
    z, reset = np.split(
        exact("sigmoid", (ordered_matmul(x, w) + ordered_matmul(h, r)) + (wb + rb)), 2, axis=1
    )
    w, r, wb, rb = candidate_parameters
    if node.attribute("linear_before_reset"):
        n = exact("tanh", (ordered_matmul(x, w) + wb) + reset * (ordered_matmul(h, r) + rb))
    else:
        n = exact("tanh", (ordered_matmul(x, w) + ordered_matmul(reset * h, r)) + (wb + rb))
    return [z * h + (1 - z) * n]


def recurrence(cell: Cell, state_count: int) -> Implementation:
    def run_direction(node: Node, x: Array, direction: int, backwards: bool) -> list[Array]:
        """The hidden state at each step, then the last states."""
        lengths = node.optional(4)
        zeros = np.zeros((x.shape[1], node[2].shape[2]), np.float32)
        states = [
            zeros if state is None else state.take(direction, axis=node.attribute("layout", 0))
            for state in map(node.optional, range(5, 5 + state_count))
        ]
        y = np.zeros((len(x), *zeros.shape), np.float32)
        for step in range(len(x))[:: -1 if backwards else 1]:
            running = True if lengths is None else (step < lengths)[:, None]
            states = list(np.where(running, cell(node, direction, x[step], states), states))
            y[step] = np.where(running, states[0], 0)
        # As in onnxruntime, the final states of an empty sequence are 0.
        has_steps = len(x) > 0 if lengths is None else (lengths > 0)[:, None]
        return [y, *(np.where(has_steps, state, zeros) for state in states)]

    def implementation(node: Node) -> list[Array]:
        batch_first = node.attribute("layout", 0)
        x = node[0].swapaxes(0, 1) if batch_first else node[0]
        directions = enumerate(DIRECTIONS[node.attribute("direction", "forward")])
        y, *states = zip(
            *(run_direction(node, x, *direction) for direction in directions), strict=True
        )
        steps = np.stack(y, 1).transpose(2, 0, 1, 3) if batch_first else np.stack(y, 1)
        return [canonical(steps), *(canonical(np.stack(state, batch_first)) for state in states)]

    return implementation


OPERATORS: dict[str, Implementation] = {
    "LSTM": recurrence(lstm_cell, 2),
    "GRU": recurrence(gru_cell, 1),
}
