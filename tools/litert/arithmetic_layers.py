"""Random layers of the arithmetic operators."""

import numpy as np
from builder import Quantization
from layer_sampler import DTYPES_8BIT, DTYPES_8BIT_OR_FLOAT, NUMERIC_DTYPES, LayerSampler, generates


def add_weights_and_bias(
    sampler: LayerSampler, dtype: str, shape: list[int], axis: int, input_scale: float
) -> tuple[int, int, Quantization]:
    """Returns the weights, the bias, and an output quantization that rarely saturates."""
    channels = shape[axis]
    scales = np.array([sampler.uniform(0.005, 0.02) for _ in range(channels)], np.float32)
    if dtype == "uint8" or sampler.random() < 0.3:
        scales = scales[:1]
    values = sampler.array(dtype, shape)
    zero = sampler.randint(100, 156) if dtype == "uint8" else 0
    if dtype == "int8":
        values = np.maximum(values, -127)
    weights = sampler.graph.constant(values, (scales, zero), axis)
    bias = sampler.graph.constant(sampler.array("int32", [channels]) * 9, (scales * input_scale, 0))
    spread = input_scale * 2 * (np.prod(shape) / channels) ** 0.5
    return weights, bias, sampler.quantization(dtype, spread)


def sample_window(sampler: LayerSampler) -> dict[str, int]:
    stride = sampler.choice([1, 1, 2, 3])
    return {
        "padding": sampler.randint(0, 1),
        "strideH": stride,
        "strideW": sampler.choice([stride, stride, sampler.randint(1, 3)]),
    }


@generates("CONV_2D DEPTHWISE_CONV_2D")
def conv(sampler: LayerSampler, name: str) -> list[int]:
    dtype = sampler.choice(["int8", *DTYPES_8BIT])
    quant_params = sampler.quantization(dtype)
    assert quant_params
    taps = sampler.choice(
        [[1, 1], [3, 3], [3, 3], [5, 5], [sampler.randint(1, 4), sampler.randint(1, 4)]]
    )
    dilation = [sampler.choice([1, 1, 1, 2, 3]) for _ in taps]
    size = [(t - 1) * d + sampler.randint(1, 7) for t, d in zip(taps, dilation, strict=True)]
    fields = sample_window(sampler) | sampler.activation()
    fields |= {"dilationHFactor": dilation[0], "dilationWFactor": dilation[1]}
    if name == "CONV_2D":
        groups, depth = (
            sampler.choice([1, 1, 1, 2, 3]),
            sampler.choice([1, 3, 8, sampler.randint(1, 20)]),
        )
        channels, shape = groups * depth, [groups * sampler.randint(1, 20 // groups), *taps, depth]
    else:
        channels, fields["depthMultiplier"] = sampler.channels(), sampler.choice([1, 1, 1, 2, 3])
        shape = [1, *taps, channels * fields["depthMultiplier"]]
    x = sampler.input(dtype, [sampler.randint(1, 2), *size, channels], quant_params)
    if sampler.random() < 0.3:
        border = [[sampler.randint(0, 3), sampler.randint(0, 3)] for _ in taps]
        x = sampler.graph.apply(
            "PAD", [x, sampler.graph.ints([[0, 0], *border, [0, 0]])], dtype, quant_params
        )
    axis, options = (0, "Conv2D") if name == "CONV_2D" else (3, "DepthwiseConv2D")
    weights, bias, output = add_weights_and_bias(sampler, dtype, shape, axis, quant_params[0])
    return [sampler.graph.apply(name, [x, weights, bias], dtype, output, options, **fields)]


@generates("TRANSPOSE_CONV")
def transpose_conv(sampler: LayerSampler, name: str) -> list[int]:
    dtype = sampler.choice(DTYPES_8BIT)
    quant_params = sampler.quantization(dtype)
    assert quant_params
    fields = sample_window(sampler) | sampler.activation()
    shape = [
        sampler.randint(1, 9),
        sampler.randint(1, 5),
        sampler.randint(1, 5),
        sampler.randint(1, 12),
    ]
    size = [sampler.randint(1, 2), sampler.randint(1, 5), sampler.randint(1, 5), shape[3]]
    result = [size[0], 0, 0, shape[0]]
    for axis, stride in (1, fields["strideH"]), (2, fields["strideW"]):
        min_size = (size[axis] - 1) * stride + (shape[axis] if fields["padding"] else 1)
        result[axis] = min_size + sampler.randrange(stride)
    x = sampler.input(dtype, size, quant_params)
    weights, bias, output = add_weights_and_bias(sampler, dtype, shape, 0, quant_params[0])
    inputs = [sampler.graph.ints(result), weights, x, bias][: sampler.randint(3, 4)]
    return [sampler.graph.apply(name, inputs, dtype, output, "TransposeConv", **fields)]


@generates("FULLY_CONNECTED")
def fully_connected(sampler: LayerSampler, name: str) -> list[int]:
    dtype = sampler.choice(["int8", *DTYPES_8BIT])
    quant_params = sampler.quantization(dtype)
    assert quant_params
    shape = sampler.shape(1, 3)
    x = sampler.input(dtype, shape, quant_params)
    weights, bias, output = add_weights_and_bias(
        sampler, dtype, [sampler.channels(), shape[-1]], 0, quant_params[0]
    )
    fields = sampler.activation() | {"keepNumDims": sampler.flip_coin()}
    inputs = [x, weights, sampler.choice([bias, bias, -1])]
    return [sampler.graph.apply(name, inputs, dtype, output, "FullyConnected", **fields)]


@generates("AVERAGE_POOL_2D MAX_POOL_2D")
def pool(sampler: LayerSampler, name: str) -> list[int]:
    dtype = sampler.choice(DTYPES_8BIT_OR_FLOAT)
    quant_params = sampler.quantization(dtype)
    height, width = sampler.randint(1, 5), sampler.randint(1, 5)
    fields = (
        sample_window(sampler)
        | sampler.activation()
        | {"filterHeight": height, "filterWidth": width}
    )
    size = [sampler.randint(taps if fields["padding"] else 1, 9) for taps in (height, width)]
    x = sampler.input(dtype, [sampler.randint(1, 2), *size, sampler.channels()], quant_params)
    return [sampler.graph.apply(name, [x], dtype, quant_params, "Pool2D", **fields)]


@generates("RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR")
def resize(sampler: LayerSampler, name: str) -> list[int]:
    dtype = sampler.choice(DTYPES_8BIT_OR_FLOAT)
    quant_params = sampler.quantization(dtype)
    shape = [
        sampler.randint(1, 2),
        sampler.randint(1, 7),
        sampler.randint(1, 7),
        sampler.channels(),
    ]
    size = [sampler.choice([2 * dim, sampler.randint(1, 15)]) for dim in shape[1:3]]
    fields = sampler.choice([{}, {"alignCorners": True}, {"halfPixelCenters": True}])
    options = "ResizeBilinear" if name == "RESIZE_BILINEAR" else "ResizeNearestNeighbor"
    inputs = [sampler.input(dtype, shape, quant_params), sampler.graph.ints(size)]
    return [sampler.graph.apply(name, inputs, dtype, quant_params, options, **fields)]


@generates("SOFTMAX")
def softmax(sampler: LayerSampler, name: str) -> list[int]:
    dtype = sampler.choice(DTYPES_8BIT_OR_FLOAT)
    sampler.uses_libm = dtype == "float32"
    x = sampler.input(
        dtype, sampler.shape(), sampler.quantization(dtype, sampler.choice([0.003, 0.05, 0.5]))
    )
    output = (1 / 256, int(np.iinfo(dtype).min)) if dtype in DTYPES_8BIT else None
    return [
        sampler.graph.apply(
            name, [x], dtype, output, "Softmax", beta=sampler.choice([1, 1, 0.3, 2])
        )
    ]


@generates("MEAN SUM REDUCE_MAX REDUCE_MIN REDUCE_PROD")
def reduce(sampler: LayerSampler, name: str) -> list[int]:
    # The reference's int8 SUM is broken.
    dtypes = {"SUM": NUMERIC_DTYPES[2:], "REDUCE_PROD": NUMERIC_DTYPES[3:]}.get(
        name, NUMERIC_DTYPES
    )
    dtype, shape = sampler.choice(dtypes), sampler.shape(1, 2 if name == "REDUCE_PROD" else 5)
    quant_params = sampler.quantization(dtype)
    axes = [sampler.axis(len(shape)) for _ in range(sampler.randint(1, 3))]
    output = {"MEAN": sampler.quantization(dtype, 0.02), "SUM": sampler.quantization(dtype, 0.5)}
    inputs = [sampler.input(dtype, shape, quant_params), sampler.graph.ints(axes)]
    result = output.get(name, quant_params)
    return [
        sampler.graph.apply(name, inputs, dtype, result, "Reducer", keepDims=sampler.flip_coin())
    ]


@generates("ARG_MAX ARG_MIN")
def arg_extreme(sampler: LayerSampler, name: str) -> list[int]:
    dtype, shape = sampler.choice(NUMERIC_DTYPES[:-1]), sampler.shape()
    axis = sampler.axis(len(shape))
    # Along the innermost axis, the reference's answer for a NaN depends on its vector lane.
    strided = np.prod(shape[axis % len(shape) + 1 :]) > 1
    x = sampler.input(dtype, shape, sampler.quantization(dtype), special=bool(strided))
    result, number = sampler.choice([("int32", 2), ("int64", 4)])
    options = "ArgMax" if name == "ARG_MAX" else "ArgMin"
    inputs = [x, sampler.graph.ints(axis)]
    return [sampler.graph.apply(name, inputs, result, None, options, outputType=number)]


def sample_broadcast_shape(sampler: LayerSampler, shape: list[int]) -> list[int]:
    if sampler.flip_coin():
        return shape
    return [sampler.choice([dim, dim, 1]) for dim in shape[sampler.randint(0, len(shape)) :]]


@generates("ADD SUB MUL MAXIMUM MINIMUM SQUARED_DIFFERENCE PRELU")
def binary(sampler: LayerSampler, name: str) -> list[int]:
    dtypes = {
        "PRELU": DTYPES_8BIT_OR_FLOAT,
        "SQUARED_DIFFERENCE": ["int8", "float32", "int32"],
    }.get(name, NUMERIC_DTYPES)
    dtype, shape = sampler.choice(dtypes), sampler.shape()
    a, b = sampler.quantization(dtype), sampler.quantization(dtype)
    output = sampler.quantization(dtype, 0.08 if name in ("ADD", "SUB") else 0.15)
    if name in ("MAXIMUM", "MINIMUM"):
        b = output = a
    x = sampler.input(
        dtype, shape if name == "PRELU" else sample_broadcast_shape(sampler, shape), a, special=True
    )
    other = sample_broadcast_shape(sampler, shape)
    if sampler.flip_coin():
        y = sampler.input(dtype, other, b, special=True)
    else:
        y = sampler.graph.constant(sampler.array(dtype, other), b)
    if name not in ("ADD", "SUB", "MUL"):
        return [sampler.graph.apply(name, [x, y], dtype, output)]
    inputs = sampler.sample([x, y], 2)
    return [sampler.graph.apply(name, inputs, dtype, output, name.title(), **sampler.activation())]


@generates("DIV FLOOR_DIV FLOOR_MOD")
def divide(sampler: LayerSampler, name: str) -> list[int]:
    dtypes = {
        "DIV": NUMERIC_DTYPES[:-1],
        "FLOOR_DIV": ["float32", "int32"],
        "FLOOR_MOD": NUMERIC_DTYPES[-2:],
    }[name]
    dtype, shape = sampler.choice(dtypes), sampler.shape()
    quant_params = sampler.quantization(dtype)
    divisors = sampler.array(dtype, sample_broadcast_shape(sampler, shape))
    if dtype in NUMERIC_DTYPES[-2:]:
        divisors //= 50
    # The reference refuses a byte of 0 as well as the zero point.
    forbidden = [0, quant_params[1] if quant_params else 0]
    divisors[np.isin(divisors, forbidden)] = 7 if 7 not in forbidden else 8
    dividends = sampler.array(dtype, sample_broadcast_shape(sampler, shape), special=True)
    dividend_params, output = sampler.quantization(dtype), None
    if dividend_params and quant_params:
        # The reference shifts by more than 31 for a tiny quotient, which is undefined.
        near = np.abs(dividends.astype(int) - dividend_params[1]) < 16
        dividends[near] = dividend_params[1] + (16 if dividend_params[1] < 100 else -16)
        output = sampler.quantization(dtype, dividend_params[0] / quant_params[0] / 32)
    inputs = [
        sampler.fixed_input(dividends, dividend_params),
        sampler.fixed_input(divisors, quant_params),
    ]
    if name != "DIV":
        return [sampler.graph.apply(name, inputs, dtype, output)]
    return [sampler.graph.apply(name, inputs, dtype, output, "Div", **sampler.activation())]


def apply_unary(sampler: LayerSampler, name: str, x: int, dtype: str) -> int:
    output = sampler.quantization(dtype)
    if name == "LOGISTIC" and dtype in DTYPES_8BIT:
        output = 1 / 256, int(np.iinfo(dtype).min)
    if name == "LEAKY_RELU":
        alpha = sampler.choice([0.1, 0.25, 0.5, -0.5, sampler.uniform(-2, 2)])
        return sampler.graph.apply(name, [x], dtype, output, "LeakyRelu", alpha=alpha)
    if name == "GELU":
        return sampler.graph.apply(
            name, [x], dtype, output, "Gelu", approximate=sampler.flip_coin()
        )
    return sampler.graph.apply(name, [x], dtype, output)


SUPPORTS_8BIT = "RELU RELU6 RELU_N1_TO_1 RELU_0_TO_1 LEAKY_RELU HARD_SWISH LOGISTIC TANH GELU"
SUPPORTS_INT8 = "ELU EXP LOG SQRT RSQRT ABS"


@generates(f"{SUPPORTS_8BIT} {SUPPORTS_INT8} NEG SIGN SQUARE SIN COS FLOOR CEIL ROUND")
def unary(sampler: LayerSampler, name: str) -> list[int]:
    dtypes = ["float32"] + ["int32"] * (name in ("ABS", "NEG", "SIGN"))
    dtypes += DTYPES_8BIT * (name in SUPPORTS_8BIT.split()) + ["int8"] * 2 * (
        name in SUPPORTS_INT8.split()
    )
    dtype = sampler.choice(dtypes)
    if dtype not in DTYPES_8BIT:
        sampler.uses_libm = name in ("LOGISTIC", "TANH", "GELU", "ELU", "EXP", "LOG", "SIN", "COS")
        return [
            apply_unary(sampler, name, sampler.input(dtype, sampler.shape(), special=True), dtype)
        ]
    quant_params = sampler.quantization(dtype)
    assert quant_params
    if name in ("SQRT", "RSQRT"):
        quant_params = quant_params[0], -128
    return [
        apply_unary(
            sampler, name, sampler.fixed_input(np.arange(256).astype(dtype), quant_params), dtype
        )
    ]


@generates("QUANTIZE DEQUANTIZE CAST")
def convert(sampler: LayerSampler, name: str) -> list[int]:
    source = sampler.choice(
        {"QUANTIZE": DTYPES_8BIT_OR_FLOAT, "DEQUANTIZE": DTYPES_8BIT, "CAST": NUMERIC_DTYPES}[name]
    )
    target = sampler.choice(
        {"QUANTIZE": DTYPES_8BIT, "DEQUANTIZE": ["float32"], "CAST": NUMERIC_DTYPES}[name]
    )
    # Only litert2.3 defines a cast that does not fit, and neither defines such a QUANTIZE.
    saturates = name == "CAST" and sampler.reference == "litert2.3"
    if name == "CAST" and source == "float32" and not saturates:
        target = sampler.choice(["int8", "int32", "int64"])
    x = sampler.input(source, sampler.shape(), sampler.quantization(source), special=saturates)
    return [sampler.graph.apply(name, [x], target, sampler.quantization(target))]


@generates("chain")
def chain(sampler: LayerSampler, _: str) -> list[int]:
    """Element-wise operators in a row, which isobit fuses into one table."""
    graph, dtype = sampler.graph, sampler.choice(DTYPES_8BIT)
    x = first = sampler.input(dtype, [3, 100], sampler.quantization(dtype))
    for _step in range(sampler.randint(2, 5)):
        name = sampler.choice([*SUPPORTS_8BIT.split(), "ADD", "MUL", "SUB", "DEQUANTIZE"])
        if name == "DEQUANTIZE":
            x = graph.apply("ABS", [graph.apply(name, [x], "float32")], "float32")
            x = graph.apply("QUANTIZE", [x], dtype, sampler.quantization(dtype))
        elif name in ("ADD", "MUL", "SUB"):
            scalar = graph.constant(sampler.array(dtype, []), sampler.quantization(dtype))
            inputs = sampler.sample([x, sampler.choice([first, scalar])], 2)
            x = graph.apply(name, inputs, dtype, sampler.quantization(dtype, 0.08), name.title())
        else:
            x = apply_unary(sampler, name, x, dtype)
    return [x]
