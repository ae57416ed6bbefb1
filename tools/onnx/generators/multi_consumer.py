"""Random graphs whose values have several consumers, to test memory reuse, views and fusion."""

import numpy as np

from .builder import Generator, GraphBuilder, f32
from .chains import add_commuted, add_mean, dense, gelu, image_step, normalize, same_conv
from .quantization import round_trip

MAX_ELEMENTS = 20_000


def add_rearrangement(g: GraphBuilder, x: str) -> str:
    shape, axis = g[x].shape, g.between(0, 3)
    match g.between(0, 4):
        case 0:
            return g.node("Transpose", x, perm=g.random.permutation(4))
        case 1:
            return g.node("Reshape", x, g.random.permutation(shape))
        case 2:
            bounds = g.between(0, shape[axis] - 1), shape[axis], axis, g.between(1, 2)
            return g.node("Slice", x, *(np.array([bound]) for bound in bounds))
        case 3:
            indices = g.integers([g.between(1, 4)], 0, shape[axis] - 1)
            return g.node("Gather", x, g.input_or_constant(indices), axis=axis)
    return g.node("Identity", x)


def add_combination(g: GraphBuilder, x: str, values: list[str]) -> str:
    """With an earlier value of the same shape, which may be x itself."""
    other = g.pick(*(value for value in values if g[value].shape == g[x].shape))
    match g.between(0, 3):
        case 0:
            return g.node("Concat", x, other, axis=g.axis(4))
        case 1:
            return g.node("MatMul", x, g.node("Transpose", other, perm=[0, 1, 3, 2]))
    return add_commuted(g, g.pick("Add", "Sub", "Mul"), x, other)


def add_computation(g: GraphBuilder, x: str) -> str:
    match g.between(0, 9):
        case 0:
            return g.node(g.pick("Tanh", "Sigmoid", "Relu", "Erf"), x)
        case 1:
            return add_commuted(g, g.pick("Add", "Mul"), x, g.constant(f32(g.pick(0, 1, -1, 0.3))))
        case 2:
            return g.node("Sub", x, add_mean(g, x, g.axis(4)))
        case 3:
            return round_trip(g, x)
        case 4:
            return dense(g, x, g.pick(g[x].shape[-1], g.between(1, 20)), dynamic=g.chance())
        case 5:
            return gelu(g, x) if g.chance() else normalize(g, x)
        case 6 | 7:
            return same_conv(g, x, g.pick(g[x].shape[1], g.between(1, 20)), g.chance(0.3))
    return image_step(g, x, g.chance(0.3))


def multi_consumer_graph(g: GraphBuilder) -> None:
    g.require_opset(13)
    shape = [g.between(1, 2), *g.several(3, 1, 9)]
    values = [g.input(g.floats(shape)), g.input_or_constant(g.floats(shape))]
    for _ in range(g.between(3, 12)):
        x = g.pick(values[-1], g.pick(*values))
        kind = g.between(0, 3)
        y = (
            add_rearrangement(g, x)
            if kind == 0
            else add_combination(g, x, values)
            if kind == 1
            else add_computation(g, x)
        )
        # The standard does not say what quantizing NaN gives.
        if g[y].size <= MAX_ELEMENTS and np.abs(g[y]).max() < 1e6:
            values.append(y)


GENERATORS: list[Generator] = [multi_consumer_graph] * 4
