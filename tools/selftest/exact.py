"""Correctly rounded float32 functions, from MPFR."""

import math
from collections.abc import Callable
from typing import Any

import gmpy2 as mp
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Real = Any  # An MPFR number.

# Enough for near-ties such as silu of a subnormal, 2^-150 ULP from the midpoint.
PRECISION = 512


def erfinv(x: Real) -> Real:
    if abs(x) >= 1:
        return mp.atanh(x)  # The same poles and domain.
    y = x / 2
    for _ in range(40):
        y -= (mp.erf(y) - x) * mp.sqrt(mp.const_pi()) / 2 * mp.exp(y * y)
    return y


def sigmoid(x: Real) -> Real:
    return 1 / (1 + mp.exp(-x))


def softplus(x: Real) -> Real:
    return max(x, 0) + mp.log1p(mp.exp(-abs(x)))


def gelu_tanh_gate(x: Real) -> Real:
    return sigmoid(2 * mp.sqrt(2 / mp.const_pi()) * (x + mp.mpfr("0.044715") * x**3))


def gated(gate: Callable[[Real], Real]) -> Callable[[Real], Real]:
    """x * gate(x), whose limit at -infinity is -0."""
    return lambda x: mp.mpfr("-0") if x == -math.inf else x * gate(x)


FUNCTIONS: dict[str, Callable[[Real], Real]] = {
    "exp": mp.exp,
    "expm1": mp.expm1,
    "log": mp.log,
    "log1p": mp.log1p,
    "rsqrt": lambda x: 1 / mp.sqrt(x),
    "sin": mp.sin,
    "cos": mp.cos,
    "tan": mp.tan,
    "asin": mp.asin,
    "acos": mp.acos,
    "atan": mp.atan,
    "sinh": mp.sinh,
    "cosh": mp.cosh,
    "tanh": mp.tanh,
    "asinh": mp.asinh,
    "acosh": mp.acosh,
    "atanh": mp.atanh,
    "erf": mp.erf,
    "erfc": mp.erfc,
    "erfinv": erfinv,
    "sigmoid": sigmoid,
    "silu": gated(sigmoid),
    "softplus": softplus,
    "mish": gated(lambda x: mp.tanh(softplus(x))),
    "gelu": gated(lambda x: mp.erfc(-x / mp.sqrt(2)) / 2),
    "gelu_tanh": gated(gelu_tanh_gate),
    "hardswish": lambda x: x if x >= 3 else mp.mpfr("-0") if x <= -3 else x * (x + 3) / 6,
}


def canonical(values: NDArray[Any]) -> Floats:
    """Float32 values in which every NaN is 0x7FC00000."""
    return np.where(np.isnan(values), np.float32("nan"), values).astype(np.float32)


def correctly_rounded(name: str, values: Floats) -> Floats:
    with mp.context(precision=PRECISION):
        precise = [FUNCTIONS[name](mp.mpfr(float(x))) for x in values.ravel()]
    with mp.ieee(32):
        rounded = [float(mp.mul(y, 1)) for y in precise]
    return canonical(np.array(rounded)).reshape(values.shape)


def ulp_distance(a: Floats, b: Floats) -> NDArray[np.int64]:
    def rank(values: Floats) -> NDArray[np.int64]:
        bits = values.view(np.int32).astype(np.int64)
        return np.where(bits < 0, -(bits & 0x7FFFFFFF), bits)

    return np.asarray(np.abs(rank(a) - rank(b)), dtype=np.int64)
