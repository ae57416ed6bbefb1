"""Resize, Upsample and GridSample."""

import itertools
import math
from dataclasses import dataclass
from functools import reduce

import numpy as np

from .floats import canonical, clamp
from .node import Array, Implementation, Node
from .quantized_tensor import saturate


@dataclass
class Axis:
    size: int
    count: int  # Of outputs.
    numerator: float  # Of the scale, which stays a fraction so that integer coordinates are exact.
    denominator: float

    def unscaled(self, length: float) -> float:
        return length * self.denominator / self.numerator


def resized_axes(node: Node) -> list[Axis]:
    shape, sizes = node[0].shape, node.optional(3)
    if sizes is not None and sizes.size:
        return [Axis(n, count, count, n) for n, count in zip(shape, sizes.tolist(), strict=True)]
    scales = zip(shape, node[2] if node.opset >= 11 else node[1], strict=True)
    return [Axis(n, int(np.float32(n) * scale), float(scale), 1) for n, scale in scales]


def get_coordinate_mode(node: Node) -> str:
    default = "half_pixel" if node.opset >= 11 else "asymmetric"
    return str(node.attribute("coordinate_transformation_mode", default))


def get_source_coordinate(node: Node, axis: Axis, index: int) -> float:
    """The input coordinate of output `index`."""
    centered = axis.unscaled(index + 0.5) - 0.5
    match get_coordinate_mode(node):
        case "half_pixel":
            return centered
        case "pytorch_half_pixel":
            return centered if axis.count > 1 else 0
        case "half_pixel_symmetric":
            return centered + (axis.size - axis.unscaled(axis.count)) / 2
        case "asymmetric":
            return axis.unscaled(index)
        case "align_corners":
            return index * (axis.size - 1) / (axis.count - 1) if axis.count > 1 else 0
        case other:
            raise NotImplementedError(f"Resize has no reference for {other}")


def evaluate_filter(node: Node, distance: float) -> float:
    if node.attribute("mode") == "linear":
        return max(1 - distance, 0)
    a: float = node.attribute("cubic_coeff_a", -0.75)
    if distance <= 1:
        return ((a + 2) * distance - (a + 3)) * distance * distance + 1
    return ((a * distance - 5 * a) * distance + 8 * a) * distance - 4 * a if distance < 2 else 0


def list_terms(node: Node, axis: Axis, source: float) -> list[tuple[int, np.float32]]:
    """Inputs and their weights. Each tap beyond an edge is a term that reads the input there."""
    antialias, inside_only = node.attribute("antialias"), node.attribute("exclude_outside")
    stretch = max(axis.unscaled(1), 1) if antialias else 1
    weights = {
        tap: evaluate_filter(node, abs(tap - source) / stretch)
        for tap in range(math.floor(source - 2 * stretch), math.ceil(source + 2 * stretch) + 1)
        if 0 <= tap < axis.size or not inside_only
    }
    # Python's own `sum` compensates for rounding in some versions.
    total = reduce(np.add, weights.values()) if antialias or inside_only else 1
    return [
        (min(max(tap, 0), axis.size - 1), np.float32(weight / total))
        for tap, weight in weights.items()
        if weight != 0
    ]


def resize_rows(node: Node, axis: Axis, rows: Array) -> Array:
    sums = np.zeros((axis.count, *rows.shape[1:]), np.float32)
    for index in range(axis.count):
        for row, weight in list_terms(node, axis, get_source_coordinate(node, axis, index)):
            sums[index] += rows[row] * weight
    return sums


def find_nearest_indices(node: Node, axis: Axis) -> Array:
    """In float32, for the three coordinate modes that the generators use with `scales`."""
    outputs, scale = np.arange(axis.count, dtype=np.float32), np.float32(axis.numerator)
    mode = get_coordinate_mode(node)
    x = outputs / scale if mode == "asymmetric" else (outputs + 0.5) / scale - 0.5
    x = x.astype(np.float64) * (mode != "pytorch_half_pixel" or axis.count > 1)
    default = "round_prefer_floor" if node.opset >= 11 else "ceil" if scale < 1 else "floor"
    rounded = {
        "round_prefer_floor": np.ceil(x - 0.5),
        "round_prefer_ceil": np.floor(x + 0.5),
        "floor": np.floor(x),
        "ceil": np.ceil(x),
    }[node.attribute("nearest_mode", default)]
    return np.asarray(np.clip(rounded, 0, axis.size - 1), np.int64)


def resize(node: Node) -> Array | None:
    """Without cropping, `axes` or keep_aspect_ratio_policy."""
    if node.attribute("mode", "nearest") == "nearest":
        sizes = node.optional(3)
        if sizes is not None and sizes.size:
            return None
        return node[0][np.ix_(*(find_nearest_indices(node, a) for a in resized_axes(node)))]
    x = node[0]
    y = x.astype(np.float32)
    for axis_index, axis in reversed(list(enumerate(resized_axes(node)))):
        if axis.numerator != axis.denominator:
            y = resize_rows(node, axis, y.swapaxes(0, axis_index)).swapaxes(0, axis_index)
    return canonical(y) if x.dtype == np.float32 else saturate(y, np.zeros((), x.dtype))


def unnormalize_grid(node: Node, g: Array, size: int) -> Array:
    aligned = node.attribute("align_corners")
    positions: Array = (g + 1) * (size - 1) / 2 if aligned else ((g + 1) * size - 1) / 2
    return (
        clamp(positions, 0, size - 1) if node.attribute("padding_mode") == "border" else positions
    )


def sample_pixels(images: Array, y: Array, x: Array) -> Array:
    """Zero outside the image."""
    framed = np.pad(images, [(0, 0), (0, 0), (1, 1), (1, 1)])
    rows = np.clip(y, -1, images.shape[2]).astype(np.int64) + 1
    columns = np.clip(x, -1, images.shape[3]).astype(np.int64) + 1
    return np.stack([image[:, r, c] for image, r, c in zip(framed, rows, columns, strict=True)])


def grid_sample(node: Node) -> Array:
    images, grid = node[0], node[1]
    y = unnormalize_grid(node, grid[..., 1], images.shape[2])
    x = unnormalize_grid(node, grid[..., 0], images.shape[3])
    if node.attribute("mode") == "nearest":
        return sample_pixels(images, np.rint(y), np.rint(x))
    terms = []
    for row, column in itertools.product(*((np.floor(p), np.floor(p) + 1) for p in (y, x))):
        weight = (1 - np.abs(y - row)) * (1 - np.abs(x - column))
        terms.append(sample_pixels(images, row, column) * weight[:, None])
    return canonical(reduce(np.add, terms))


OPERATORS: dict[str, Implementation] = {
    "Resize": resize,
    "Upsample": resize,
    "GridSample": grid_sample,
}
