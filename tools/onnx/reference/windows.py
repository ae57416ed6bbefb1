"""The sliding-window geometry of convolutions and pools."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from .node import Array, Node


@dataclass
class Axis:
    taps: int
    stride: int
    dilation: int
    before: int
    after: int
    count: int = 0  # The output size.

    @property
    def extent(self) -> int:
        return (self.taps - 1) * self.dilation + 1

    def indices(self, tap: int) -> slice:
        """The input indices that this tap reads, one for each output."""
        start = tap * self.dilation
        return slice(start, start + self.count * self.stride, self.stride)

    def split_padding(self, total: int, auto_pad: str) -> None:
        self.before = total // 2 if auto_pad == "SAME_UPPER" else total - total // 2
        self.after = total - self.before


def read_axes(node: Node, kernel: Sequence[int]) -> list[Axis]:
    rank = len(kernel)
    strides, dilations = (node.attribute(name, [1] * rank) for name in ("strides", "dilations"))
    pads = node.attribute("pads", [0] * 2 * rank)
    rows = zip(kernel, strides, dilations, pads[:rank], pads[rank:], strict=True)
    return [Axis(*row) for row in rows]


def window_axes(node: Node, sizes: Sequence[int], kernel: Sequence[int]) -> list[Axis]:
    axes = read_axes(node, kernel)
    auto_pad = node.attribute("auto_pad", "NOTSET")
    for axis, size in zip(axes, sizes, strict=True):
        if auto_pad.startswith("SAME"):
            last_start = (size - 1) // axis.stride * axis.stride
            axis.split_padding(max(last_start + axis.extent - size, 0), auto_pad)
        span = axis.before + size + axis.after - axis.extent
        # As in onnxruntime, the quotient is truncated if the kernel is larger than the input.
        axis.count = int(span / axis.stride) + 1
        # One more window may overhang the end, if it starts before the padding there.
        overhangs = (
            span > 0 and span % axis.stride and axis.count * axis.stride < axis.before + size
        )
        if node.attribute("ceil_mode") and overhangs:
            axis.count += 1
    return axes


def list_taps(axes: list[Axis]) -> list[tuple[int, ...]]:
    """In row-major order."""
    return list(itertools.product(*(range(axis.taps) for axis in axes)))


def get_tap_slices(axes: list[Axis], tap: tuple[int, ...]) -> tuple[slice, ...]:
    return (slice(None), slice(None), *map(Axis.indices, axes, tap))


def slide(x: Array, axes: list[Axis], padding: float = 0, overhang: float = 0) -> Iterator[Array]:
    """For each tap, its input at every output. `overhang` fills what lies past the padding."""
    unpadded = [(0, 0), (0, 0)]
    x = np.pad(x, unpadded + [(axis.before, axis.after) for axis in axes], constant_values=padding)
    x = np.pad(
        x, unpadded + [(0, axis.stride + axis.extent) for axis in axes], constant_values=overhang
    )
    return (x[get_tap_slices(axes, tap)] for tap in list_taps(axes))
