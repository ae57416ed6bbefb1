"""The operator library's arithmetic in NumPy and MPFR, sharing no code with it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gmpy2 as mp
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
F32 = np.float32


@dataclass(frozen=True)
class Encoding:
    dtype: str
    scale: float
    zero_point: int
    bounds: tuple[int, ...] = ()

    def __str__(self) -> str:
        return ",".join(map(str, [self.dtype, self.scale, self.zero_point, *self.bounds]))

    def saturate(self, values: Array) -> Array:
        limits = np.iinfo(self.dtype)
        low, high = self.bounds or (limits.min, limits.max)
        return np.asarray(np.clip(values, low, high).astype(self.dtype))


def round_away(x: Array) -> Array:
    wide = x.astype(np.float64)
    return np.asarray(np.trunc(wide + np.copysign(0.5, wide)))


def canonical(x: Array) -> Array:
    return np.where(np.isnan(x), F32("nan"), x)


def quantize(x: Array, to: Encoding, rounding: str = "away", channels: Any = None) -> Array:
    scale, zero_point = channels or (F32(to.scale), to.zero_point)
    ratio = np.where(np.isnan(x), F32(0), x / scale)
    rounded = round_away(ratio) if rounding == "away" else np.rint(ratio).astype(np.float64)
    return to.saturate(rounded + zero_point)


def dequantize(q: Array, source: Encoding, channels: Any = None) -> Array:
    scale, zero_point = channels or (F32(source.scale), source.zero_point)
    return np.asarray(scale * (q.astype(np.int32) - zero_point).astype(F32))


def requantize(q: Array, source: Encoding, to: Encoding) -> Array:
    scale = F32(source.scale) / F32(to.scale)
    bias = F32(-source.zero_point) * scale
    return to.saturate(round_away(q.astype(F32) * scale + bias) + to.zero_point)


def choose_encoding(x: Array, dtype: str, symmetric: bool) -> Encoding:
    finite = np.append(x[np.isfinite(x)].astype(np.float64), 0)
    step = np.abs(finite).max() / 127 if symmetric else np.ptp(finite) / 255
    scale = float(max(F32(step), np.finfo(F32).tiny)) if step else 1.0
    below = 128 if symmetric else int(round_away(np.array(-finite.min() / scale)))
    return Encoding(dtype, scale, int(np.iinfo(dtype).min) + below)


def erfinv(x: Any) -> Any:
    if abs(x) >= 1:
        return x * mp.inf() if abs(x) == 1 else mp.nan()
    y = mp.mpfr(0)
    for _ in range(40):
        y -= (mp.erf(y) - x) * mp.exp(y * y) * mp.sqrt(mp.const_pi()) / 2
    return y


def gelu_tanh(x: Any) -> Any:
    inner = mp.sqrt(2 / mp.const_pi()) * (x + mp.mpfr("0.044715") * x**3)
    return x / (1 + mp.exp(-2 * inner))


MPFR_NAMES = (
    "square sqrt floor ceil trunc exp expm1 log log1p sin cos tan asin acos atan sinh cosh tanh "
    "asinh acosh atanh erf erfc"
)
FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    **{name: getattr(mp, name) for name in MPFR_NAMES.split()},
    "abs": abs,
    "neg": lambda x: -x,
    "reciprocal": lambda x: 1 / x,
    "round": mp.rint_round,
    "round_even": mp.rint,
    "sign": mp.sign,
    "logical_not": lambda x: int(x == 0),
    "rsqrt": mp.rec_sqrt,
    "erfinv": erfinv,
    "sigmoid": lambda x: 1 / (1 + mp.exp(-x)),
    "silu": lambda x: x / (1 + mp.exp(-x)),
    "softplus": lambda x: mp.log1p(mp.exp(x)),
    "mish": lambda x: x * mp.tanh(mp.log1p(mp.exp(x))),
    "gelu": lambda x: x * mp.erfc(-x / mp.sqrt(2)) / 2,
    "gelu_tanh": gelu_tanh,
    "hardswish": lambda x: x * min(max(x + 3, 0), 6) / 6,
}


def exact(name: str, x: Array) -> Array:
    with mp.context(precision=200):
        precise = [FUNCTIONS[name](mp.mpfr(float(value))) for value in x.flat]
    with mp.ieee(32):
        return np.array([float(mp.mpfr(value)) for value in precise], F32).reshape(x.shape)


def softmax(row: Array) -> Array:
    powers = exact("exp", row - row.max())
    sums = np.zeros(16, F32)
    for index, power in enumerate(powers):
        sums[index % 16] += power
    while len(sums) > 1:
        sums = sums[: len(sums) // 2] + sums[len(sums) // 2 :]
    return canonical(powers / sums[0])


def resize_first_axis(x: Array, size: int) -> Array:
    n = len(x)
    result = np.zeros((size, *x.shape[1:]), F32)
    for o in range(size):
        distances = abs((2 * np.arange(n) + 1) * size - (2 * o + 1) * n)
        weights = np.maximum(2 * max(n, size) - distances, 0)
        for i in np.flatnonzero(weights):
            result[o] += F32(weights[i] / weights.sum()) * x[i].astype(F32)
    return result


def resize(pixels: Array, height: int, width: int, channels: int) -> Array:
    """From and to [height, width, channels], in 8 bits."""
    x = resize_first_axis(pixels, height).swapaxes(0, 1)
    x = resize_first_axis(x, width).swapaxes(0, 1)
    if x.shape[2] < 3:
        x = x[..., :1].repeat(3, axis=2)
    elif channels == 1:
        x = x[..., 0:1] * F32(0.299) + x[..., 1:2] * F32(0.587) + x[..., 2:3] * F32(0.114)
    return np.asarray(np.minimum(np.floor(x[..., :channels] + F32(0.5)), 255).astype(np.uint8))


def crop(pixels: Array, height: int, width: int) -> Array:
    rows, columns = pixels.shape[:2]
    kept_rows = max(1, min(rows, (columns * height + width // 2) // width))
    kept_columns = max(1, min(columns, (rows * width + height // 2) // height))
    top, left = (rows - kept_rows) // 2, (columns - kept_columns) // 2
    return pixels[top : top + kept_rows, left : left + kept_columns]


def normalize(pixels: Array, normalization: str, to: Encoding) -> Array:
    if normalization == "raw":
        return (pixels.astype(np.int32) - (128 if to.dtype == "int8" else 0)).astype(to.dtype)
    means, stds = {
        "unit": ([0.0] * 3, [1.0] * 3),
        "signed": ([0.5] * 3, [0.5] * 3),
        "imagenet": ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
    }[normalization]
    mean, std = (np.array([means, stds]) * 255).astype(F32)[:, : pixels.shape[2]]
    values: Array = (pixels.astype(F32) - mean) / std
    return values if to.dtype == "float32" else quantize(values, to)
