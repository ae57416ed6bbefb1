"""Adds an UNIDIRECTIONAL_SEQUENCE_LSTM to a graph."""

from typing import Any

from builder import Graph, Quantization

TANH = 4
HIDDEN = (1 / 128, 0)


def add_lstm(
    graph: Graph,
    x: int,
    weights: list[int],
    biases: list[int],
    batch: int = 1,
    hidden: Quantization = HIDDEN,
    **fields: Any,
) -> int:
    """`weights` has the four gates' input weights, then their recurrent weights."""
    tensors = graph.subgraph.tensors
    is_float = tensors[x].quantization is None
    dtype, quant_params = ("float32", None) if is_float else ("int8", HIDDEN)
    cell: tuple[str, Quantization] = ("float32", None) if is_float else ("int16", (2**-11, 0))
    shape = [batch, tensors[biases[0]].shape[0]]
    state = [graph.tensor(dtype, shape, quant_params), graph.tensor(cell[0], shape, cell[1])]
    for index in state:
        tensors[index].isVariable = True
    inputs = [x, *weights, -1, -1, -1, *biases, -1, -1, *state]
    fields = {"fusedActivationFunction": TANH, "cellClip": 10.0} | fields
    name, options = "UNIDIRECTIONAL_SEQUENCE_LSTM", "UnidirectionalSequenceLSTM"
    output = graph.apply(name, inputs, dtype, quant_params, options, **fields)
    if not is_float:  # The reference reads the hidden values' scale from the fifth of these.
        graph.subgraph.operators[-1].intermediates = [graph.tensor(dtype, [0], hidden)] * 5
    return output
