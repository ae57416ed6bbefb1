"""Float primitives: the two summation orders, and correctly rounded functions."""

import math
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import gmpy2
import numpy as np

from .node import Array

sys.path.append(str(Path(__file__).resolve().parents[2] / "selftest"))
from exact import canonical as canonical
from exact import correctly_rounded

PARTIAL_SUMS = 16
# Far more than the relative error of any of the estimates below.
ERROR_BOUND = 2.0**-40


def ordered_matmul(a: Array, b: Array) -> Array:
    """a @ b, with each sum started at +0 and its terms added in ascending order."""
    batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    sums = np.zeros((*batch, a.shape[-2], b.shape[-1]), np.float32)
    for k in range(a.shape[-1]):
        sums += a[..., :, k, None] * b[..., None, k, :]
    return sums


def reduction(x: Array, axes: Sequence[int]) -> Array:
    """Sums the elements along these axes in row-major order. The axes stay, with size 1."""
    axes = sorted(axis % x.ndim for axis in axes)
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    count = math.prod(x.shape[axis] for axis in axes)
    rows = x.transpose(*kept, *axes).reshape(math.prod(x.shape[axis] for axis in kept), count)
    sums = np.zeros((len(rows), PARTIAL_SUMS), np.float32)
    for start in range(0, count, PARTIAL_SUMS):
        terms = rows[:, start : start + PARTIAL_SUMS]
        sums[:, : terms.shape[1]] += terms
    while (half := sums.shape[1] // 2) > 0:
        sums = sums[:, :half] + sums[:, half:]
    return sums.reshape([1 if axis in axes else size for axis, size in enumerate(x.shape)])


def mean(x: Array, axes: Sequence[int]) -> Array:
    return np.asarray(reduction(x, axes) / np.float32(math.prod(x.shape[axis] for axis in axes)))


def clamp(x: Array, low: Array | float, high: Array | float) -> Array:
    """NaN keeps its bits, and -0 survives a bound of 0."""
    raised = np.where(x < low, low, x)
    return np.where(raised > high, high, raised).astype(x.dtype)


def sigmoid(x: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-x)))


erf = np.vectorize(math.erf, [np.float64])
erfc = np.vectorize(math.erfc, [np.float64])

# Each function in float64.
ESTIMATES: dict[str, Callable[[Array], Array]] = {
    "exp": np.exp,
    "expm1": np.expm1,
    "log": np.log,
    "log1p": np.log1p,
    "erf": erf,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "sinh": np.sinh,
    "cosh": np.cosh,
    "tanh": np.tanh,
    "asinh": np.arcsinh,
    "acosh": np.arccosh,
    "atanh": np.arctanh,
    "sigmoid": sigmoid,
    "softplus": lambda x: np.logaddexp(x, 0),
    "mish": lambda x: x * np.tanh(np.logaddexp(x, 0)),
    "gelu": lambda x: x * erfc(-x / math.sqrt(2)) / 2,
    "gelu_tanh": lambda x: x * sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x**3)),
    "hardswish": lambda x: x * np.clip(x + 3, 0, 6) / 6,
}


def compute_bounds(estimate: Array) -> tuple[Array, Array]:
    """The lowest and highest float32 that the true value may round to."""
    low, high = ((estimate * (1 + sign * ERROR_BOUND)).astype(np.float32) for sign in (-1, 1))
    return low, high


def exact(name: str, x: Array) -> Array:
    """The function, correctly rounded. MPFR decides the inputs where float64 is ambiguous."""
    flat = x.ravel()
    estimate = ESTIMATES[name](flat.astype(np.float64))
    low, high = compute_bounds(estimate)
    ambiguous = np.isinf(flat) | ((low != high) & ~np.isnan(estimate))
    values, indices = np.unique(flat[ambiguous], return_inverse=True)
    low[ambiguous] = correctly_rounded(name, values)[indices]
    return np.asarray(canonical(low).reshape(x.shape))


def exact_power(x: Array, exponent: Array) -> Array:
    """Correctly rounded, as in `exact`."""
    bases, exponents = (a.astype(np.float64).ravel() for a in np.broadcast_arrays(x, exponent))
    low, high = compute_bounds(bases**exponents)
    with gmpy2.ieee(32):
        for i in np.flatnonzero((low != high) & ~np.isnan(low)):
            low[i] = float(gmpy2.mpfr(bases[i]) ** gmpy2.mpfr(exponents[i]))
    return np.asarray(canonical(low).reshape(np.broadcast_shapes(x.shape, exponent.shape)))
