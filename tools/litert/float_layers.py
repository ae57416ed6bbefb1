"""Random float and hybrid layers, and activation matmuls. A kind is "weights:OPERATOR"."""

import numpy as np
from arithmetic_layers import sample_broadcast_shape, sample_window
from layer_sampler import EXTENDED_GENERATORS, LayerSampler, generates
from lstm import HIDDEN, add_lstm


def list_kinds(name: str) -> str:
    return f"float:{name} float16:{name} hybrid:{name}"


def add_weights_and_bias(
    sampler: LayerSampler, kind: str, shape: list[int], axis: int
) -> list[int]:
    graph, channels = sampler.graph, shape[axis]

    def floats(dims: list[int]) -> int:
        values = sampler.array("float32", dims) / np.float32(16)
        if not kind.startswith("float16"):
            return graph.constant(values)
        widened = graph.tensor("float32", dims)
        graph.operator("DEQUANTIZE", [graph.constant(values.astype("float16"))], [widened])
        return widened

    if not kind.startswith("hybrid"):
        return [floats(shape), floats([channels])]
    scales = [sampler.uniform(0.001, 0.004) for _ in range(channels)]
    scales = sampler.choice([scales, scales, scales[:1] * channels, scales[:1]])
    if kind.endswith("DEPTHWISE_CONV_2D"):  # The reference needs one for each channel.
        scales = (scales * channels)[:channels]
    quantized = np.maximum(sampler.array("int8", shape), -127)
    return [graph.constant(quantized, (scales, 0), axis), floats([channels])]


def add_activations(sampler: LayerSampler, kind: str, shape: list[int]) -> int:
    """The reference's quantizers are undefined on infinity and NaN."""
    return sampler.input("float32", shape, special="hybrid" not in kind and sampler.random() < 0.15)


@generates(f"{list_kinds('CONV_2D')} {list_kinds('DEPTHWISE_CONV_2D')}", EXTENDED_GENERATORS)
def conv(sampler: LayerSampler, kind: str) -> list[int]:
    name = kind.split(":")[1]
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
    x = add_activations(sampler, kind, [sampler.randint(1, 2), *size, channels])
    if sampler.random() < 0.3:
        border = [[sampler.randint(0, 3), sampler.randint(0, 3)] for _ in taps]
        x = sampler.graph.apply(
            "PAD", [x, sampler.graph.ints([[0, 0], *border, [0, 0]])], "float32"
        )
    axis, options = (0, "Conv2D") if name == "CONV_2D" else (3, "DepthwiseConv2D")
    inputs = [x, *add_weights_and_bias(sampler, kind, shape, axis)]
    return [sampler.graph.apply(name, inputs, "float32", None, options, **fields)]


@generates(list_kinds("TRANSPOSE_CONV"), EXTENDED_GENERATORS)
def transpose_conv(sampler: LayerSampler, kind: str) -> list[int]:
    fields = sample_window(sampler) | sampler.activation()
    shape = [
        sampler.randint(1, 20),
        sampler.randint(1, 4),
        sampler.randint(1, 4),
        sampler.randint(1, 12),
    ]
    size = [sampler.randint(1, 2), sampler.randint(1, 5), sampler.randint(1, 5), shape[3]]
    result = [size[0], 0, 0, shape[0]]
    for axis, stride in (1, fields["strideH"]), (2, fields["strideW"]):
        min_size = (size[axis] - 1) * stride + (shape[axis] if fields["padding"] else 1)
        result[axis] = min_size + sampler.randrange(stride)
    # isobit zero-pads a filter to a multiple of its stride, and 0 * infinity is NaN.
    is_multiple = shape[1] % fields["strideH"] == 0 and shape[2] % fields["strideW"] == 0
    if kind.startswith("hybrid"):
        sampler.uses_libm = True  # No libm call, but small inputs differ within the same tolerance.
        x = sampler.fixed_input(sampler.array("float32", size) / np.float32(16))
    else:
        x = add_activations(sampler, kind, size) if is_multiple else sampler.input("float32", size)
    weights, bias = add_weights_and_bias(sampler, kind, shape, 0)
    inputs = [sampler.graph.ints(result), weights, x, bias][: sampler.randint(3, 4)]
    return [
        sampler.graph.apply("TRANSPOSE_CONV", inputs, "float32", None, "TransposeConv", **fields)
    ]


@generates(list_kinds("FULLY_CONNECTED"), EXTENDED_GENERATORS)
def fully_connected(sampler: LayerSampler, kind: str) -> list[int]:
    shape = sampler.shape(1, 3)
    x = add_activations(sampler, kind, shape)
    weights, bias = add_weights_and_bias(sampler, kind, [sampler.channels(), shape[-1]], 0)
    fields = sampler.activation() | {"keepNumDims": sampler.flip_coin()}
    fields["asymmetricQuantizeInputs"] = sampler.flip_coin()
    inputs = [x, weights, sampler.choice([bias, bias, -1])]
    return [
        sampler.graph.apply("FULLY_CONNECTED", inputs, "float32", None, "FullyConnected", **fields)
    ]


@generates("input:FULLY_CONNECTED", EXTENDED_GENERATORS)
def dense_with_input_weights(sampler: LayerSampler, _: str) -> list[int]:
    dtype, shape, units = (
        sampler.choice(["float32", "int8"]),
        sampler.shape(1, 3),
        sampler.channels(),
    )
    quant_params, scale = sampler.quantization(dtype), sampler.uniform(0.005, 0.02)
    x = sampler.input(dtype, shape, quant_params)
    weights = sampler.input(dtype, [units, shape[-1]], (scale, 0) if quant_params else None)
    if quant_params:
        bias = sampler.graph.constant(sampler.array("int32", [units]), (scale * quant_params[0], 0))
    else:
        bias = sampler.input(dtype, [units])
    output = sampler.quantization(dtype, 0.08 * shape[-1] ** 0.5)
    fields = sampler.activation() | {"keepNumDims": sampler.flip_coin()}
    inputs = [x, weights, sampler.choice([bias, -1])]
    return [
        sampler.graph.apply("FULLY_CONNECTED", inputs, dtype, output, "FullyConnected", **fields)
    ]


@generates("float:BATCH_MATMUL int8:BATCH_MATMUL", EXTENDED_GENERATORS)
def batch_matmul(sampler: LayerSampler, kind: str) -> list[int]:
    dtype = "int8" if kind.startswith("int8") else "float32"
    batch = [sampler.randint(1, 3) for _ in range(sampler.randint(0, 3))]
    rows, depth, columns = sampler.randint(1, 9), sampler.channels(), sampler.channels()
    fields = {"adjX": sampler.flip_coin(), "adjY": sampler.flip_coin()}
    left = [
        *sample_broadcast_shape(sampler, batch),
        *([depth, rows] if fields["adjX"] else [rows, depth]),
    ]
    right = [columns, depth] if fields["adjY"] else [depth, columns]
    x = sampler.input(dtype, left, sampler.quantization(dtype))
    quant_params = sampler.quantization(dtype, 0.01)
    if sampler.random() < 0.3:
        y = sampler.graph.constant(sampler.array(dtype, right), quant_params)
    else:
        y = sampler.input(dtype, [*sample_broadcast_shape(sampler, batch), *right], quant_params)
    output = sampler.quantization(dtype, 0.15 * depth**0.5)
    return [sampler.graph.apply("BATCH_MATMUL", [x, y], dtype, output, "BatchMatMul", **fields)]


@generates("hybrid:BATCH_MATMUL", EXTENDED_GENERATORS)
def hybrid_batch_matmul(sampler: LayerSampler, _: str) -> list[int]:
    rows, depth, columns = sampler.randint(1, 9), sampler.channels(), sampler.channels()
    fields = {"adjY": sampler.flip_coin(), "asymmetricQuantizeInputs": sampler.flip_coin()}
    x = sampler.input("float32", [sampler.randint(1, 3), rows, depth])
    quantized = sampler.array("int8", [columns, depth] if fields["adjY"] else [depth, columns])
    y = sampler.graph.constant(np.maximum(quantized, -127), (sampler.uniform(0.001, 0.004), 0))
    return [sampler.graph.apply("BATCH_MATMUL", [x, y], "float32", None, "BatchMatMul", **fields)]


@generates("edge:CONV_2D edge:FULLY_CONNECTED", EXTENDED_GENERATORS)
def hybrid_edge(sampler: LayerSampler, kind: str) -> list[int]:
    """A padded value whose rounding depends on its index, or accumulators that overflow."""
    graph, bias = sampler.graph, sampler.graph.constant(np.zeros(1, "float32"))
    if kind.endswith("FULLY_CONNECTED"):
        x = sampler.fixed_input(np.full([1, 8], sampler.choice([1e37, -1e37]), "float32"))
        inputs = [x, graph.constant(np.full([1, 8], 127, "int8"), (1.0, 0)), bias]
        fields = sampler.activation()
        return [graph.apply("FULLY_CONNECTED", inputs, "float32", None, "FullyConnected", **fields)]
    x = sampler.fixed_input(np.array([127, 0.49999997, 1, 2], "float32").reshape(1, 2, 2, 1))
    x = graph.apply("PAD", [x, graph.ints([[0, 0], [1, 1], [1, 1], [0, 0]])], "float32")
    inputs = [x, graph.constant(np.ones([1, 1, 1, 1], "int8"), (1.0, 0)), bias]
    return [graph.apply("CONV_2D", inputs, "float32", None, "Conv2D", strideW=1, strideH=1)]


@generates("int8:LSTM float:LSTM hybrid:LSTM", EXTENDED_GENERATORS)
def lstm(sampler: LayerSampler, kind: str) -> list[int]:
    batch, steps, depth, units = (sampler.randint(1, limit) for limit in (3, 4, 20, 20))
    graph, is_int8, is_time_major = sampler.graph, kind.startswith("int8"), sampler.flip_coin()
    sampler.uses_libm = not is_int8
    shape = [steps, batch, depth] if is_time_major else [batch, steps, depth]
    # One step only: requantizing a hybrid layer's state would amplify rounding differences.
    if kind.startswith("hybrid"):
        shape[0 if is_time_major else 1] = 1

    def matrix(columns: int) -> int:
        if kind.startswith("float"):
            return graph.constant(sampler.array("float32", [units, columns]) / np.float32(64))
        return graph.constant(np.maximum(sampler.array("int8", [units, columns]), -127), (0.002, 0))

    def bias() -> int:
        if is_int8:
            return graph.constant(sampler.array("int32", [units]), (1e-4, 0))
        return graph.constant(sampler.array("float32", [units]) / np.float32(16))

    dtype = "int8" if is_int8 else "float32"
    x = sampler.input(dtype, shape, sampler.quantization(dtype))
    weights = [matrix(columns) for columns in [depth] * 4 + [units] * 4]
    hidden = sampler.choice([HIDDEN, (sampler.uniform(0.005, 0.02), sampler.randint(-9, 9))])
    biases = [bias() for _ in range(4)]
    return [add_lstm(graph, x, weights, biases, batch, hidden, timeMajor=is_time_major)]


@generates("float:AVERAGE_POOL_2D float:MAX_POOL_2D", EXTENDED_GENERATORS)
def pool(sampler: LayerSampler, kind: str) -> list[int]:
    size = [sampler.randint(1, 7), sampler.randint(1, 7)]
    fields = {
        "filterHeight": sampler.randint(1, size[0]),
        "filterWidth": sampler.randint(1, size[1]),
    }
    x = sampler.input(
        "float32", [sampler.randint(1, 2), *size, sampler.channels()], special=sampler.flip_coin()
    )
    fields |= sample_window(sampler) | sampler.activation()
    return [sampler.graph.apply(kind.split(":")[1], [x], "float32", None, "Pool2D", **fields)]


@generates("float:MEAN float:SUM float:REDUCE_MAX float:REDUCE_MIN", EXTENDED_GENERATORS)
def reduce(sampler: LayerSampler, kind: str) -> list[int]:
    shape = sampler.shape(2, 4)
    axes = [sampler.axis(len(shape)) for _ in range(sampler.randint(1, 2))]
    inputs = [
        sampler.input("float32", shape, special=sampler.flip_coin()),
        sampler.graph.ints(axes),
    ]
    name = kind.split(":")[1]
    return [
        sampler.graph.apply(name, inputs, "float32", None, "Reducer", keepDims=sampler.flip_coin())
    ]
