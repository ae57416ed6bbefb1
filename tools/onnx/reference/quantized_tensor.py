"""Quantized tensors."""

from dataclasses import dataclass

import numpy as np

from .floats import canonical
from .node import Array


def along(values: Array, axis: int, rank: int) -> Array:
    """One value, or one for each index of an axis, shaped to broadcast."""
    if values.size == 1:
        return values.reshape(())
    return values.reshape([-1 if i == axis % rank else 1 for i in range(rank)])


@dataclass
class QuantizedTensor:
    values: Array
    scale: Array
    zero_point: Array | None
    axis: int = 1

    def centered(self) -> Array:
        wide = self.values.astype(np.int64)
        if self.zero_point is None:
            return wide
        return np.asarray(wide - along(self.zero_point.astype(np.int64), self.axis, wide.ndim))

    def dequantize(self) -> Array:
        scale = along(self.scale, self.axis, self.values.ndim)
        return canonical(np.asarray(self.centered().astype(np.float32) * scale))


def saturate(scaled: Array, zero_point: Array) -> Array:
    """Rounds to even, adds the zero point, and saturates to its type. NaN counts as 0."""
    limits = np.iinfo(zero_point.dtype)
    values = np.rint(np.nan_to_num(scaled)).astype(np.float64) + zero_point
    return np.asarray(np.clip(values, limits.min, limits.max).astype(zero_point.dtype))
