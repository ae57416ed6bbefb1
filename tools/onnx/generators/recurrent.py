"""Recurrent layers."""

from dataclasses import dataclass

from . import geometry
from .builder import Generator, GraphBuilder, Operand
from .quantization import CONTRIB, pick_8bit_type, random_quantization


@dataclass
class Layer:
    x: str
    weight_shapes: list[list[int]]  # Of W and R.
    others: list[Operand]  # The bias, the sequence lengths and the initial states.
    attributes: geometry.Attributes


def random_layer(g: GraphBuilder, gates: int, states: int, batch_first: bool) -> Layer:
    direction = g.pick("forward", "forward", "reverse", "bidirectional")
    directions = 2 if direction == "bidirectional" else 1
    steps, batch, width, hidden = g.between(1, 6), g.between(1, 3), g.length(), g.length()
    x = g.input(g.floats([batch, steps, width] if batch_first else [steps, batch, width]))
    bias = (
        g.input_or_constant(g.floats([directions, 2 * gates * hidden])) if g.chance(0.8) else None
    )
    lengths = g.input(g.integers([batch], 0, steps, "int32")) if g.chance(0.4) else None
    state = [batch, directions, hidden] if batch_first else [directions, batch, hidden]
    initial = [g.input(g.floats(state)) if g.chance() else None for _ in range(states)]
    return Layer(
        x,
        [[directions, gates * hidden, depth] for depth in (width, hidden)],
        [bias, lengths, *initial],
        {"direction": direction, "hidden_size": hidden, "layout": batch_first or None},
    )


def peepholes(g: GraphBuilder, layer: Layer) -> str | None:
    directions, _, hidden = layer.weight_shapes[1]
    return g.input_or_constant(g.floats([directions, 3 * hidden])) if g.chance(0.3) else None


def lstm(g: GraphBuilder) -> list[str]:
    layer = random_layer(g, gates=4, states=2, batch_first=g.opset >= 14 and g.chance(0.2))
    w, r = (g.input_or_constant(g.floats(shape, 0.3)) for shape in layer.weight_shapes)
    inputs = layer.x, w, r, *layer.others, peepholes(g, layer)
    return g.multi_output_node(g.pick(1, 3), "LSTM", *inputs, **layer.attributes)


def gru(g: GraphBuilder) -> list[str]:
    layer = random_layer(g, gates=3, states=1, batch_first=g.opset >= 14 and g.chance(0.2))
    w, r = (g.input_or_constant(g.floats(shape, 0.3)) for shape in layer.weight_shapes)
    attributes = layer.attributes | {"linear_before_reset": g.sometimes(1)}
    return g.multi_output_node(g.pick(1, 2), "GRU", layer.x, w, r, *layer.others, **attributes)


def dynamic_lstm(g: GraphBuilder) -> list[str]:
    layer = random_layer(g, gates=4, states=2, batch_first=False)
    dtype, by_column = pick_8bit_type(g), g.chance()
    weights: list[Operand] = []
    quantizations: list[Operand] = []
    for directions, columns, depth in layer.weight_shapes:
        weights.append(g.input_or_constant(g.array([directions, depth, columns], dtype)))
        chosen = random_quantization(
            g, 0.003, dtype, directions * columns if by_column else directions
        )
        quantizations += [
            part.reshape(directions, columns) if by_column else part for part in chosen
        ]
    inputs = layer.x, *weights, *layer.others, peepholes(g, layer), *quantizations
    count = g.pick(1, 3)
    return g.multi_output_node(
        count, "DynamicQuantizeLSTM", *inputs, domain=CONTRIB, **layer.attributes
    )


GENERATORS: list[Generator] = [lstm, gru, dynamic_lstm]
