"""Element-wise arithmetic and functions."""

import math
from collections.abc import Callable

import numpy as np

from .floats import ESTIMATES, canonical, clamp, exact, exact_power
from .node import Array, Implementation, Node


def arithmetic(operation: Callable[..., Array]) -> Implementation:
    def implementation(node: Node) -> Array:
        result = np.asarray(operation(*node.inputs))
        return canonical(result) if result.dtype == np.float32 else result

    return implementation


def divide(a: Array, b: Array) -> Array:
    """Integers round towards zero."""
    return np.asarray(a / b if a.dtype == np.float32 else (a - np.fmod(a, b)) // b)


def power(x: Array, exponent: Array) -> Array:
    general = exact_power(x, exponent)
    return canonical(np.select([exponent == 2, exponent == 3], [x * x, (x * x) * x], general))


def integer_power(x: Array, exponent: Array) -> Array:
    """Truncated towards zero. The generators avoid overflow and the undefined cases."""
    powers = np.vectorize(lambda a, b: int(a ** (int(b) if b % 1 == 0 else b)), [x.dtype])
    return np.asarray(powers(x.astype(object), exponent.astype(object)))


def clip(node: Node) -> Array:
    """Before opset 11 the bounds are attributes. The default bounds are finite."""
    x, low, high = node[0], node.optional(1), node.optional(2)
    limits = np.finfo(np.float32) if x.dtype == np.float32 else np.iinfo(x.dtype)
    return clamp(
        x,
        node.attribute("min", limits.min) if low is None else low,
        node.attribute("max", limits.max) if high is None else high,
    )


def arange(node: Node) -> Array | None:
    """The element count of a float range is computed in float64."""
    if node[0].dtype != np.float32:
        return None
    start, limit, delta = (node[i].item() for i in range(3))
    count = max(math.ceil((limit - start) / delta), 0)
    return np.asarray(node[0] + np.arange(count, dtype=np.float32) * node[2])


def hard_sigmoid(node: Node) -> Array:
    alpha, beta = np.float32(node.attribute("alpha", 0.2)), np.float32(node.attribute("beta", 0.5))
    return clamp(canonical(alpha * node[0] + beta), 0, 1)


def elu(x: Array, alpha: np.float32, divisor: np.float32 | int = 1) -> Array:
    return canonical(np.where(x < 0, alpha * exact("expm1", x / divisor), x))


def celu(node: Node) -> Array:
    alpha = np.float32(node.attribute("alpha", 1))
    return elu(node[0], alpha, alpha)


def selu(node: Node) -> Array:
    alpha = np.float32(node.attribute("alpha", 1.67326319217681884765625))
    gamma = np.float32(node.attribute("gamma", 1.05070102214813232421875))
    return canonical(gamma * elu(node[0], alpha))


def function(name: str) -> Implementation:
    return lambda node: exact(name, node[0])


OPERATORS: dict[str, Implementation] = {
    **{name.capitalize(): function(name) for name in ESTIMATES.keys() - {"gelu_tanh", "hardswish"}},
    "HardSwish": function("hardswish"),
    "Gelu": lambda node: exact(
        "gelu_tanh" if node.attribute("approximate") == "tanh" else "gelu", node[0]
    ),
    "Add": arithmetic(np.add),
    "Sub": arithmetic(np.subtract),
    "Mul": arithmetic(np.multiply),
    "Div": arithmetic(divide),
    "Sqrt": arithmetic(np.sqrt),
    "Reciprocal": arithmetic(np.reciprocal),
    "Pow": lambda node: (power if node[0].dtype == np.float32 else integer_power)(node[0], node[1]),
    "Range": arange,
    "Relu": lambda node: np.where(node[0] < 0, 0, node[0]),
    "Clip": clip,
    "HardSigmoid": hard_sigmoid,
    "Elu": lambda node: elu(node[0], np.float32(node.attribute("alpha", 1))),
    "Celu": celu,
    "Selu": selu,
    "Softsign": lambda node: canonical(node[0] / (1 + np.abs(node[0]))),
}
