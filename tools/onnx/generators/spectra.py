"""DFT, the window operators and MelWeightMatrix."""

import numpy as np

from .builder import GraphBuilder


def dft(g: GraphBuilder) -> str:
    g.require_opset(17)
    inverse, onesided = g.sometimes(1), g.sometimes(1)
    is_complex = bool(inverse) if onesided else g.chance()
    shape = [g.between(1, 5) for _ in range(g.between(2, 3))]
    axis = g.between(0, len(shape) - 1)
    shape[axis] = g.pick(g.between(2, 40), g.between(41, 150))
    x = g.input(g.floats([*shape, 1 + is_complex], special=True))
    length = g.sometimes(g.input_or_constant(np.array(g.between(1, 130))))
    axis = g.pick(axis, axis - len(shape) - 1)
    if g.opset < 20:
        return g.node("DFT", x, length, axis=axis, inverse=inverse, onesided=onesided)
    return g.node("DFT", x, length, np.array(axis), inverse=inverse, onesided=onesided)


def window(g: GraphBuilder) -> str:
    g.require_opset(17)
    size = g.input(np.array(g.between(0, 70), g.pick(np.int32, np.int64)))
    name = g.pick("HannWindow", "HammingWindow", "BlackmanWindow")
    return g.node(name, size, periodic=g.sometimes(0))


def mel_weight_matrix(g: GraphBuilder) -> str:
    g.require_opset(17)
    band_count, rate = g.input(np.array(g.between(1, 40))), g.pick(8000, 16000, 44100)
    edges = np.array(g.pick(0, 20, 125), np.float32), np.array(g.pick(3800, rate / 2), np.float32)
    return g.node(
        "MelWeightMatrix", band_count, np.array(g.between(8, 512)), np.array(rate), *edges
    )


GENERATORS = (dft, window, mel_weight_matrix)
