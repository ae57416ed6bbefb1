"""Definitions that the scripts share, and that import neither LiteRT nor isobit."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
ROOT = Path(__file__).resolve().parents[2]


def sawtooth(shape: list[int], dtype: str) -> Array:
    """A deterministic test input. int32 and int64 are indices or counts, so they stay small."""
    ramp = (np.arange(np.prod(shape, dtype=int)) * 7 % 251).reshape(shape)
    scaled = {"float32": ramp / 256, "int32": (ramp + 5) % 16, "int64": (ramp + 5) % 16}
    return np.array(scaled.get(dtype, ramp)).astype(dtype)
