"""Random layers of comparisons and boolean operators."""

from arithmetic_layers import sample_broadcast_shape
from layer_sampler import EXTENDED_GENERATORS, NUMERIC_DTYPES, LayerSampler, generates


@generates("EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL", EXTENDED_GENERATORS)
def compare(sampler: LayerSampler, name: str) -> list[int]:
    dtype, shape = (
        sampler.choice([*NUMERIC_DTYPES, "float32", *["bool"] * (name == "EQUAL")]),
        sampler.shape(),
    )
    quant_params = sampler.quantization(dtype, sampler.choice([0.001, 0.04]))
    x = sampler.input(dtype, sample_broadcast_shape(sampler, shape), quant_params, special=True)
    other = sampler.choice([quant_params, sampler.quantization(dtype)])
    y = sampler.input(dtype, sample_broadcast_shape(sampler, shape), other, special=True)
    if dtype in ("int32", "int64"):  # Makes equal values common.
        divisor = sampler.graph.ints([300], dtype)
        x, y = (sampler.graph.apply("FLOOR_MOD", [side, divisor], dtype) for side in (x, y))
    return [sampler.graph.apply(name, [x, y], "bool")]


@generates("LOGICAL_AND LOGICAL_OR LOGICAL_NOT", EXTENDED_GENERATORS)
def logical(sampler: LayerSampler, name: str) -> list[int]:
    shape, count = sampler.shape(), 1 if name == "LOGICAL_NOT" else 2
    inputs = [sampler.input("bool", sample_broadcast_shape(sampler, shape)) for _ in range(count)]
    return [sampler.graph.apply(name, inputs, "bool")]


@generates("SELECT SELECT_V2", EXTENDED_GENERATORS)
def select(sampler: LayerSampler, name: str) -> list[int]:
    # The reference keeps the file's shape for an output of one element.
    dtype, shape = (
        sampler.choice([*NUMERIC_DTYPES, "float32", "bool"]),
        [sampler.randint(2, 3), *sampler.shape(0, 3)],
    )
    quant_params = sampler.quantization(dtype)
    if name == "SELECT":
        shapes = [sampler.choice([shape, shape[:1], []]), shape, shape]
    else:
        shapes = sampler.sample(
            [shape, sample_broadcast_shape(sampler, shape), sample_broadcast_shape(sampler, shape)],
            3,
        )
    sides = [sampler.input(dtype, side, quant_params, special=True) for side in shapes[1:]]
    return [
        sampler.graph.apply(name, [sampler.input("bool", shapes[0]), *sides], dtype, quant_params)
    ]


@generates("REDUCE_ANY REDUCE_ALL", EXTENDED_GENERATORS)
def reduce(sampler: LayerSampler, name: str) -> list[int]:
    shape = sampler.shape()
    axes = [sampler.axis(len(shape)) for _ in range(sampler.randint(1, 2))]
    inputs = [sampler.input("bool", shape), sampler.graph.ints(axes)]
    return [
        sampler.graph.apply(name, inputs, "bool", None, "Reducer", keepDims=sampler.flip_coin())
    ]
