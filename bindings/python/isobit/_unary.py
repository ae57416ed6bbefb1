"""Each function of one argument, under its own name."""

from numpy.typing import ArrayLike

from ._arrays import Array
from ._context import Context
from ._functions import Mode, unary

__all__ = [
    "abs", "acos", "acosh", "asin", "asinh", "atan", "atanh", "ceil", "cos", "cosh", "erf", "erfc",
    "erfinv", "exp", "expm1", "floor", "gelu", "gelu_tanh", "hardswish", "log", "log1p",
    "logical_not", "mish", "neg", "reciprocal", "round", "round_even", "rsqrt", "sigmoid", "sign",
    "silu", "sin", "sinh", "softplus", "sqrt", "square", "tan", "tanh", "trunc",
]  # fmt: skip


class Function:
    """A function of each element, which docs/numerics.md defines.

    `exact` is correctly rounded. `fast` is within 4 ULP of that, or for `gelu` and `gelu_tanh`
    below zero within 2^-22. Under `strict`, a finite input that gives NaN or hits a pole is an
    error.
    """

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __call__(
        self,
        x: ArrayLike,
        *,
        mode: Mode = "exact",
        strict: bool = False,
        out: Array | None = None,
        context: Context | None = None,
    ) -> Array:
        return unary(self.__name__, x, mode=mode, strict=strict, out=out, context=context)

    def __repr__(self) -> str:
        return f"isobit.{self.__name__}"


abs = Function("abs")
neg = Function("neg")
square = Function("square")
sqrt = Function("sqrt")
reciprocal = Function("reciprocal")
floor = Function("floor")
ceil = Function("ceil")
trunc = Function("trunc")
round = Function("round")
round_even = Function("round_even")
sign = Function("sign")
logical_not = Function("logical_not")
exp = Function("exp")
expm1 = Function("expm1")
log = Function("log")
log1p = Function("log1p")
rsqrt = Function("rsqrt")
sin = Function("sin")
cos = Function("cos")
tan = Function("tan")
asin = Function("asin")
acos = Function("acos")
atan = Function("atan")
sinh = Function("sinh")
cosh = Function("cosh")
tanh = Function("tanh")
asinh = Function("asinh")
acosh = Function("acosh")
atanh = Function("atanh")
erf = Function("erf")
erfc = Function("erfc")
erfinv = Function("erfinv")
sigmoid = Function("sigmoid")
silu = Function("silu")
softplus = Function("softplus")
mish = Function("mish")
gelu = Function("gelu")
gelu_tanh = Function("gelu_tanh")
hardswish = Function("hardswish")
