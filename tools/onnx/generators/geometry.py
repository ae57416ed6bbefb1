"""Random shapes and attributes for matmuls, convolutions and pools."""

from dataclasses import dataclass
from typing import Any

from .builder import GraphBuilder, Shape

Attributes = dict[str, Any]


@dataclass
class Convolution:
    x: list[int]
    w: list[int]
    attributes: Attributes


def window(
    g: GraphBuilder, kernel: list[int], dilated: bool = True
) -> tuple[list[int], Attributes]:
    """Returns spatial sizes that are at least the kernel's extent, and the attributes."""
    rank = len(kernel)
    strides = g.several(rank, 1, 3) if g.chance() else None
    dilations = g.several(rank, 1, 3) if dilated and g.chance(0.25) else None
    attributes: Attributes = {"strides": strides, "dilations": dilations}
    if g.chance(0.2) and not dilations:
        attributes["auto_pad"] = g.pick("SAME_UPPER", "SAME_LOWER", "VALID")
    elif g.chance(0.7):
        attributes["pads"] = [g.between(0, taps - 1) for taps in kernel * 2]
    extents = [
        (taps - 1) * step + 1 for taps, step in zip(kernel, dilations or [1] * rank, strict=True)
    ]
    return [extent + g.between(0, 40 // rank**2) for extent in extents], attributes


def batch(g: GraphBuilder) -> int:
    return 0 if g.chance(0.03) else g.pick(1, 1, 2, 3)


def convolution(g: GraphBuilder) -> Convolution:
    rank = g.pick(1, 2, 2)
    kernel = g.pick([1] * rank, [3] * rank, g.several(rank, 1, 5))
    sizes, attributes = window(g, kernel)
    groups, inputs, outputs = g.pick(
        (1, g.between(1, 40), g.length()),
        (1, g.pick(16, 32), g.pick(8, 16, 24)),
        (g.length(), 1, g.pick(1, 1, 2)),
        (g.between(2, 4), g.between(1, 9), g.between(1, 9)),
    )
    if g.chance(0.04):  # A k that is split into blocks.
        groups, inputs = 1, g.pick(128, 301)
    attributes |= {"group": groups, "kernel_shape": g.sometimes(kernel)}
    return Convolution(
        [batch(g), groups * inputs, *sizes], [groups * outputs, inputs, *kernel], attributes
    )


def matmul_shapes(g: GraphBuilder, vectors: bool = True) -> tuple[Shape, Shape]:
    sizes = [g.length(), g.pick(g.length(), g.length(), 300, g.pick(1100, 2500)), g.length()]
    if g.chance(0.06):
        sizes[g.between(0, 2)] = 0
    rows, depth, columns = sizes
    batches = g.several(g.between(0, 2), 1, 3)
    a = [*g.broadcast_from(batches), rows, depth]
    b = [*g.pick([], g.broadcast_from(batches)), depth, columns]
    vector_probability = 0.08 if vectors else 0
    return [depth] if g.chance(vector_probability) else a, [depth] if g.chance(
        vector_probability
    ) else b


def gemm_shapes(g: GraphBuilder) -> tuple[Shape, Shape, Attributes, Shape]:
    """Returns the shapes of A and B, their transpose attributes, and the output shape."""
    rows, depth, columns = g.length(), g.length(), g.length()
    a, b = g.pick(0, 0, 1), g.pick(0, 1)
    shapes = [rows, depth][:: -1 if a else 1], [depth, columns][:: -1 if b else 1]
    return *shapes, {"transA": a, "transB": b}, [rows, columns]


def pool(g: GraphBuilder, dilated: bool) -> tuple[list[int], Attributes]:
    kernel = g.several(g.pick(1, 2, 2), 1, 4)
    sizes, attributes = window(g, kernel, dilated)
    ceil_mode = g.sometimes(1, 0.3) if "auto_pad" not in attributes else None
    attributes |= {"kernel_shape": kernel, "ceil_mode": ceil_mode}
    return [batch(g), g.length(), *sizes], attributes
