"""Operators that isobit decomposes into several others."""

import numpy as np
from onnx import TensorProto

from .builder import Generator, GraphBuilder
from .quantization import CONTRIB

EQUATIONS = (
    *("ij,jk->ik", "i,j->ij", "i,i", "bhld,lrd->bhlr", "bqc,bchw->bqhw", "ibnd,hnd->ibh"),
    *("bmchw,bnmc->bmhwn", "ij,ij->ji", "aB, Ca", "abc->cab", "ba", ",ij->ji", "ijk,kj->i"),
    *("...id,...jd->...ij", "...,d->...d", "...ij,jk", "...ab->...ba", "ij,...j->...i"),
    *("kji,ijk", "bji,ijc->cb", "ijk,ijk->i"),
)


def einsum(g: GraphBuilder) -> str:
    g.require_opset(12)
    equation = g.pick(*EQUATIONS)
    sizes = {letter: g.between(0 if g.chance(0.05) else 1, 5) for letter in sorted(set(equation))}
    batch = g.several(g.between(0, 2), 1, 3)
    operands: list[str] = []
    for term in equation.replace(" ", "").split("->")[0].split(","):
        shape = g.broadcast_from(batch) if "..." in term else []
        shape += [1 if g.chance(0.2) else sizes[letter] for letter in term.lstrip(".")]
        operands.append(
            (g.input_or_constant if operands else g.input)(g.floats(shape, special=True))
        )
    return g.node("Einsum", *operands, equation=equation)


def grid_sample(g: GraphBuilder) -> str:
    g.require_opset(20)
    batch = g.between(1, 2)
    x = g.floats([batch, *g.several(3, 1, 7)], special=True)
    grid = g.floats([batch, *g.several(2, 1, 6), 2])
    grid = np.round(grid * 4) / 4 if g.chance(0.3) else grid  # On pixels, and halfway between.
    return g.node(
        "GridSample",
        *(g.input(x), g.input_or_constant(grid)),
        mode=g.sometimes("nearest", 0.3),
        padding_mode=g.sometimes("border"),
        align_corners=g.sometimes(1),
    )


def stft(g: GraphBuilder) -> str:
    g.require_opset(17)
    length = g.pick(g.between(1, 40), g.between(41, 150))
    signal = g.input(g.floats([g.between(1, 2), length + g.between(0, 30), 1], special=True))
    step, window = np.array(g.between(1, 9)), g.sometimes(g.input_or_constant(g.floats([length])))
    frame_length = np.array(length) if not window or g.chance() else None
    # A length that is not constant selects the path that does not store the DFT matrix.
    frame_length_input = None if frame_length is None else g.input_or_constant(frame_length)
    return g.node("STFT", signal, step, window, frame_length_input, onesided=g.sometimes(0))


def local_normalization(g: GraphBuilder) -> str:
    x = g.input(g.floats([g.between(1, 2), *g.several(3, 1, 7)], 3, special=True))
    beta = g.pick(None, 0.5, 0.6, 2.0, 3.0)
    factors = {"alpha": g.sometimes(0.3), "beta": beta, "bias": g.sometimes(1.7)}
    return g.node("LRN", x, size=g.between(1, 6), **factors)


def mask_or_eye(g: GraphBuilder) -> str:
    g.require_opset(12)
    x = g.input(g.floats(g.shape(2, 2)))
    if g.chance():
        return g.multi_output_node(2, "Dropout", x)[1]
    if g.chance():
        dtype = g.pick(None, TensorProto.INT64, TensorProto.BOOL)
        return g.node("EyeLike", x, k=g.between(-3, 3), dtype=dtype)
    axis = g.sometimes(g.axis(2), 0.7)
    count = g[x].size if axis is None else g[x].shape[axis]
    return g.node(
        "Compress", x, g.input_or_constant(g.array([g.between(0, count)], "bool")), axis=axis
    )


def fusion(g: GraphBuilder) -> object:
    shape = g.shape(3, 3, may_be_empty=False)
    std = g.pick(1, 1e-4)  # A small variance shows the epsilon.
    x, other = (g.input(g.floats(shape, std)) for _ in range(2))
    scale, bias, input_bias = (g.floats(shape[-1:]) for _ in range(3))
    match g.between(0, 3):
        case 0:
            return g.node("BiasGelu", x, bias, domain=CONTRIB)
        case 1:
            return g.node("FastGelu", x, g.sometimes(bias), domain=CONTRIB)
        case 2:
            flags = {"transA" if shape[1] > shape[2] else "transB": 1}
            return g.node("FusedMatMul", x, other, alpha=g.sometimes(0.3), domain=CONTRIB, **flags)
    inputs = x, other, scale, g.sometimes(bias), g.sometimes(input_bias)
    return g.multi_output_node(
        g.pick(1, 4), "SkipLayerNormalization", *inputs, epsilon=g.sometimes(1e-9), domain=CONTRIB
    )


GENERATORS: list[Generator] = [
    einsum,
    einsum,
    grid_sample,
    stft,
    local_normalization,
    mask_or_eye,
    fusion,
]
