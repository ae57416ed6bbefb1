"""Measures the difference between two tensors."""

import math
from dataclasses import dataclass

import numpy as np

from .._arrays import Array, describe


@dataclass(frozen=True)
class Difference:
    count: int
    """Of the values whose bits differ."""
    largest: float
    """The largest absolute error, in quantization steps if the tensor is quantized."""
    relative: float
    """The error's L2 norm over the larger tensor norm, after subtracting the zero point."""
    message: str


def measure_difference(actual: Array, expected: Array, zero_point: int = 0) -> Difference | None:
    """None if every bit is the same. An error is infinite where only one side is a number."""
    if actual.shape != expected.shape or actual.dtype != expected.dtype:
        return Difference(
            actual.size, math.inf, math.inf, f"{describe(actual)}, not {describe(expected)}"
        )
    bits = f"u{actual.itemsize}"
    indices = np.flatnonzero(actual.view(bits) != expected.view(bits))
    if not indices.size:
        return None
    ours, theirs = actual.ravel()[indices], expected.ravel()[indices]
    message = (
        f"{indices.size} of {actual.size} {actual.dtype} values differ, "
        f"first at {indices[0]}: {ours[0]!s}, not {theirs[0]!s}"
    )
    errors = np.abs(ours.astype(np.float64) - theirs)
    errors[np.isnan(errors)] = math.inf
    errors[np.isnan(ours) & np.isnan(theirs)] = 0
    numbers = (x[np.isfinite(x)].astype(np.float64) - zero_point for x in (actual, expected))
    norm = max(map(np.linalg.norm, numbers))
    relative = np.linalg.norm(errors) / (norm or 1)
    return Difference(indices.size, float(errors.max()), float(relative), message)
