"""Random layers of the operators that few models have."""

import numpy as np
from arithmetic_layers import sample_broadcast_shape
from layer_sampler import (
    DTYPES_8BIT,
    DTYPES_8BIT_OR_FLOAT,
    EXTENDED_GENERATORS,
    NUMERIC_DTYPES,
    LayerSampler,
    generates,
)

INDICES = ["int32", "int64"]


@generates("REVERSE_V2", EXTENDED_GENERATORS)
def reverse(sampler: LayerSampler, name: str) -> list[int]:
    dtype, shape = sampler.choice([*NUMERIC_DTYPES, "bool"]), sampler.shape(1, 5)
    quant_params = sampler.quantization(dtype)
    # The reference takes only adjacent axes.
    first = sampler.randrange(len(shape))
    axes = list(range(first, sampler.randint(first + 1, len(shape))))
    inputs = [sampler.input(dtype, shape, quant_params), sampler.graph.ints(axes)]
    return [sampler.graph.apply(name, inputs, dtype, quant_params)]


@generates("MIRROR_PAD", EXTENDED_GENERATORS)
def mirror_pad(sampler: LayerSampler, name: str) -> list[int]:
    dtype, shape, mode = sampler.choice(NUMERIC_DTYPES), sampler.shape(), sampler.randint(0, 1)
    quant_params = sampler.quantization(dtype)
    paddings = [[sampler.randint(0, min(dim - 1 + mode, 3)) for _ in range(2)] for dim in shape]
    inputs = [
        sampler.input(dtype, shape, quant_params),
        sampler.graph.ints(paddings, sampler.choice(INDICES)),
    ]
    return [sampler.graph.apply(name, inputs, dtype, quant_params, "MirrorPad", mode=mode)]


@generates("ONE_HOT", EXTENDED_GENERATORS)
def one_hot(sampler: LayerSampler, name: str) -> list[int]:
    dtype, shape, depth = (
        sampler.choice([*NUMERIC_DTYPES, "bool"]),
        sampler.shape(0, 3),
        sampler.randint(1, 6),
    )
    indices = np.asarray(sampler.array(sampler.choice(INDICES), shape) % (depth + 2) - 1)
    inputs = [
        sampler.fixed_input(indices),
        sampler.graph.ints(depth),
        sampler.input(dtype, []),
        sampler.input(dtype, []),
    ]
    return [
        sampler.graph.apply(
            name, inputs, dtype, None, "OneHot", axis=sampler.randint(-1, len(shape))
        )
    ]


@generates("TOPK_V2", EXTENDED_GENERATORS)
def top_k(sampler: LayerSampler, name: str) -> list[int]:
    dtype, shape = sampler.choice(NUMERIC_DTYPES), sampler.shape(1, 3)
    quant_params = sampler.quantization(dtype)
    inputs = [
        sampler.input(dtype, shape, quant_params, True),
        sampler.graph.ints(sampler.randint(1, shape[-1])),
    ]
    outputs = [sampler.graph.tensor(dtype, (), quant_params), sampler.graph.tensor("int32")]
    sampler.graph.operator(name, inputs, outputs)
    return outputs


@generates("POW", EXTENDED_GENERATORS)
def power(sampler: LayerSampler, name: str) -> list[int]:
    dtype, shape = sampler.choice(["float32", "float32", "int32"]), sampler.shape()
    if dtype == "int32":  # The reference's overflow is undefined.
        x = sampler.fixed_input(sampler.array(dtype, shape) // 100)
        y = sampler.fixed_input(
            np.asarray(sampler.array(dtype, sample_broadcast_shape(sampler, shape)) % 9)
        )
    else:
        x, sampler.uses_libm = sampler.input(dtype, shape, special=True), sampler.flip_coin()
        if sampler.uses_libm:
            y = sampler.input(dtype, sample_broadcast_shape(sampler, shape), special=True)
        else:
            y = sampler.fixed_input(np.array(sampler.choice([1, 2, 3, 2.000001, 7, 50]), dtype))
    return [sampler.graph.apply(name, [x, y], dtype)]


@generates("RANGE", EXTENDED_GENERATORS)
def count(sampler: LayerSampler, name: str) -> list[int]:
    dtype = sampler.choice(["float32", *INDICES])
    start, delta = sampler.uniform(-50, 50), sampler.choice([-1, 1]) * sampler.uniform(1, 5)
    numbers = [start, start + delta * sampler.uniform(1, 30), delta]
    return [
        sampler.graph.apply(name, [sampler.graph.ints(number, dtype) for number in numbers], dtype)
    ]


@generates("L2_NORMALIZATION LOG_SOFTMAX", EXTENDED_GENERATORS)
def normalize(sampler: LayerSampler, name: str) -> list[int]:
    dtype, shape = (
        sampler.choice(DTYPES_8BIT_OR_FLOAT),
        sampler.choice([sampler.shape(), sampler.shape(), [2, 4000]]),
    )
    quant_params = sampler.quantization(dtype, sampler.choice([0.003, 0.05, 0.5]))
    if name == "LOG_SOFTMAX":
        sampler.uses_libm = dtype == "float32"
        output = (1 / 16, int(np.iinfo(dtype).max)) if dtype in DTYPES_8BIT else None
        return [
            sampler.graph.apply(name, [sampler.input(dtype, shape, quant_params)], dtype, output)
        ]
    output = (1 / 128, int(np.iinfo(dtype).min) + 128) if dtype in DTYPES_8BIT else None
    x = sampler.input(dtype, shape, quant_params, special=sampler.flip_coin())
    return [sampler.graph.apply(name, [x], dtype, output, "L2Norm")]


@generates("EMBEDDING_LOOKUP", EXTENDED_GENERATORS)
def embed(sampler: LayerSampler, name: str) -> list[int]:
    dtype, shape = sampler.choice(DTYPES_8BIT_OR_FLOAT), sampler.shape(2, 3)
    result = sampler.choice([dtype, "float32"])
    quant_params = output = sampler.quantization(dtype)
    if result != dtype:
        scales = [sampler.uniform(0.01, 1) for _ in range(sampler.choice([1, shape[0]]))]
        quant_params, output = (scales, 0), None
    indices = sampler.fixed_input(sampler.array("int32", [sampler.randint(1, 6)]) % shape[0])
    table = sampler.graph.constant(sampler.array(dtype, shape), quant_params)
    return [sampler.graph.apply(name, [indices, table], result, output)]


@generates("CUMSUM", EXTENDED_GENERATORS)
def cumsum(sampler: LayerSampler, name: str) -> list[int]:
    dtype, shape = sampler.choice(["float32", "float32", *INDICES]), sampler.shape()
    inputs = [
        sampler.input(dtype, shape, special=sampler.flip_coin()),
        sampler.graph.ints(sampler.axis(len(shape))),
    ]
    fields = {"exclusive": sampler.flip_coin(), "reverse": sampler.flip_coin()}
    return [sampler.graph.apply(name, inputs, dtype, None, "Cumsum", **fields)]


@generates("ADD_N", EXTENDED_GENERATORS)
def add_all(sampler: LayerSampler, name: str) -> list[int]:
    dtype, shape = sampler.choice(["float32", "float32", "int32"]), sampler.shape()
    inputs = [sampler.input(dtype, shape, special=True) for _ in range(sampler.randint(2, 5))]
    return [sampler.graph.apply(name, inputs, dtype)]


@generates("BROADCAST_ARGS", EXTENDED_GENERATORS)
def broadcast_shapes(sampler: LayerSampler, name: str) -> list[int]:
    dtype, shape = sampler.choice(INDICES), sampler.shape()
    inputs = [
        sampler.graph.ints(sample_broadcast_shape(sampler, shape) or [1], dtype) for _ in range(2)
    ]
    return [sampler.graph.apply(name, inputs, dtype)]


@generates("ZEROS_LIKE RANK", EXTENDED_GENERATORS)
def shape_only(sampler: LayerSampler, name: str) -> list[int]:
    dtype = sampler.choice(["float32", *INDICES])
    x = sampler.input(dtype, sampler.shape(0, 4))
    return [sampler.graph.apply(name, [x], "int32" if name == "RANK" else dtype)]
