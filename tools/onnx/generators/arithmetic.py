"""Element-wise operators and reductions."""

import numpy as np
from onnx import helper

from .builder import Generator, GraphBuilder, f32

FUNCTIONS = (
    *("Exp", "Log", "Erf", "Tanh", "Sigmoid", "Softplus", "Mish", "Gelu", "HardSwish", "Relu"),
    *("Sin", "Cos", "Tan", "Asin", "Acos", "Atan", "Sinh", "Cosh", "Asinh", "Acosh", "Atanh"),
    *("Sqrt", "Reciprocal", "Softsign"),
)
FIRST_OPSETS = {"HardSwish": 14, "Mish": 18, "Gelu": 20}
NUMBERS = "float32", "int32", "int64"


def binary(g: GraphBuilder) -> str:
    shape = g.shape()
    a, b = (g.floats(g.broadcast_from(shape), 3, special=True) for _ in range(2))
    operands = g.input(a), g.input_or_constant(b)
    return g.node(g.pick("Add", "Sub", "Mul", "Div"), *operands[:: g.pick(1, -1)])


def integer_binary(g: GraphBuilder) -> str:
    shape, dtype = g.shape(), g.pick("int32", "int64")
    a, b = (g.array(g.broadcast_from(shape), dtype) for _ in range(2))
    g.require_opset(12)
    operator = g.pick("Add", "Sub", "Mul", "Div", "Min", "Max", "Mod")
    return g.node(operator, g.input(a), g.input_or_constant(np.where(b == 0, 7, b)))


def function(g: GraphBuilder) -> str:
    operator = g.pick(*FUNCTIONS)
    g.require_opset(FIRST_OPSETS.get(operator, 0))
    x = g.input(g.floats(g.shape(), g.pick(0.5, 3, 40), special=True))
    return g.node(operator, x, approximate=g.sometimes("tanh") if operator == "Gelu" else None)


def simple_function(g: GraphBuilder) -> str:
    x = g.input(np.round(g.floats(g.shape(), 4), g.pick(1, 5)))
    operator = g.pick("Abs", "Neg", "Floor", "Ceil", "Round", "Identity", "LeakyRelu")
    return g.node(operator, x, alpha=g.sometimes(0.3) if operator == "LeakyRelu" else None)


def clip(g: GraphBuilder) -> str:
    low, high = (g.input_or_constant(g.floats([])) if g.chance(0.8) else None for _ in range(2))
    x = g.floats(g.shape(), 2)
    return g.node("Clip", g.input(np.where(np.abs(x) < 0.1, f32(-0.0), x)), low, high)


def power(g: GraphBuilder) -> str:
    g.require_opset(12)
    x = g.floats(g.shape(), 3, special=True)
    if g.chance():
        exponent = np.full(g.pick((), (1,)), g.pick(2, 3), g.pick("float32", "float32", "int64"))
    else:
        x, exponent = g.pick(x, np.abs(x)), g.floats(g.broadcast_from(x.shape), 2, special=True)
        exponent = g.pick(exponent, np.round(exponent))
    return g.node("Pow", g.input(x), g.input_or_constant(exponent))


def exponential_unit(g: GraphBuilder) -> str:
    g.require_opset(12)
    operator = g.pick("Elu", "Celu", "Selu")
    x = g.input(g.floats(g.shape(), g.pick(0.01, 3, 40), special=True))
    gamma = g.sometimes(1.3) if operator == "Selu" else None
    return g.node(operator, x, alpha=g.sometimes(g.pick(0.3, 1.7), 0.7), gamma=gamma)


def hard_sigmoid(g: GraphBuilder) -> str:
    x = g.input(g.floats(g.shape(), 3, special=True))
    return g.node("HardSigmoid", x, alpha=g.sometimes(1 / 6), beta=g.sometimes(0.4))


def comparison(g: GraphBuilder) -> str:
    g.require_opset(16)
    shape, dtype = g.shape(), g.pick(*NUMBERS)
    a, b = (g.input(g.integers(g.broadcast_from(shape), -2, 2, dtype)) for _ in range(2))
    truth = g.node(g.pick("Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual"), a, b)
    if g.chance():
        other = g.node("Not", g.input_or_constant(g.array(g.broadcast_from(shape), "bool")))
        truth = g.node(g.pick("And", "Or", "Xor"), truth, other)
    return g.node("Where", truth, a, g.input_or_constant(g.array(g.broadcast_from(shape), dtype)))


def cast(g: GraphBuilder) -> str:
    source, target = (g.pick(*NUMBERS, "int8", "uint8", "bool") for _ in range(2))
    x = g.array(g.shape(), source)
    # The standard leaves a float outside the target's range undefined.
    x = np.abs(x * f32(20)) if source == "float32" else x
    return g.node("Cast", g.input(x), to=helper.np_dtype_to_tensor_dtype(np.dtype(target)))


def sum_along_axes(g: GraphBuilder) -> str:
    x = g.floats(g.shape(1), 10, special=True)
    operator, since = g.pick(("ReduceSum", 13), ("ReduceMean", 18))
    axes = g.sometimes(g.axes(x.ndim), 0.85)
    return g.node_on_axes(operator, g.input(x), axes, since, keepdims=g.sometimes(0))


def extreme_along_axes(g: GraphBuilder) -> str:
    g.require_opset(12)
    x = g.integers(g.shape(1, may_be_empty=False), -9, 9, g.pick(*NUMBERS))
    if g.chance():
        operator, last = g.pick("ArgMax", "ArgMin"), g.sometimes(1)
        axis = g.axis(x.ndim)
        return g.node(
            operator, g.input(x), axis=axis, keepdims=g.pick(0, 1), select_last_index=last
        )
    operator = g.pick("ReduceMax", "ReduceMin")
    return g.node_on_axes(operator, g.input(x), g.axes(x.ndim), 18, keepdims=g.sometimes(0))


def softmax(g: GraphBuilder) -> str:
    x = g.floats(g.shape(2), g.pick(1, 30), special=True)
    return g.node("Softmax", g.input(x), axis=g.sometimes(g.axis(x.ndim), 0.7))


def logarithm_of_sum(g: GraphBuilder) -> str:
    x = g.floats(g.shape(2), g.pick(1, 30), special=True)
    x = np.round(x) if g.chance(0.2) else x  # Makes ties for the maximum.
    if g.chance():
        return g.node("LogSoftmax", g.input(x), axis=g.sometimes(g.axis(x.ndim), 0.7))
    axes = g.sometimes(g.axes(x.ndim), 0.85)
    return g.node_on_axes("ReduceLogSumExp", g.input(x), axes, 18, keepdims=g.sometimes(0))


def approximate_function(g: GraphBuilder) -> str:
    g.approximate = True
    g.require_opset(13)
    x = g.floats(g.shape(2, may_be_empty=False))
    if g.chance():
        axis, flags = np.array(g.axis(x.ndim)), g.several(2, 0, 1)
        return g.node("CumSum", g.input(x), axis, exclusive=flags[0], reverse=flags[1])
    return g.node_on_axes("ReduceL2", g.input(x), g.axes(x.ndim), 18)


GENERATORS: list[Generator] = [
    *(binary, integer_binary, function, function, simple_function, clip, power, hard_sigmoid),
    *(exponential_unit, comparison, cast, sum_along_axes, extreme_along_axes, softmax),
    *(logarithm_of_sum, approximate_function),
]
