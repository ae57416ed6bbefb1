"""Random layers of the data movement operators."""

from typing import Any

import numpy as np
from builder import Quantization
from layer_sampler import NUMERIC_DTYPES, LayerSampler, generates


class TypedInput:
    """An input of any type, and operators whose outputs are of its type and quantization."""

    def __init__(self, sampler: LayerSampler, shape: list[int]) -> None:
        self.sampler, self.shape, self.rank = sampler, shape, len(shape)
        self.dtype = sampler.choice(NUMERIC_DTYPES)
        self.quant_params: Quantization = sampler.quantization(self.dtype)
        self.x = sampler.input(self.dtype, shape, self.quant_params)

    def apply(self, name: str, inputs: list[int], options: str = "", **fields: Any) -> list[int]:
        return [
            self.sampler.graph.apply(name, inputs, self.dtype, self.quant_params, options, **fields)
        ]

    def outputs(self, count: int) -> list[int]:
        return [self.sampler.graph.tensor(self.dtype, (), self.quant_params) for _ in range(count)]


def sample_index_type(sampler: LayerSampler) -> str:
    return sampler.choice(["int32", "int32", "int64"])


@generates("RESHAPE SQUEEZE EXPAND_DIMS SHAPE TRANSPOSE TILE BROADCAST_TO")
def reshape(sampler: LayerSampler, name: str) -> list[int]:
    s, ints = (
        TypedInput(sampler, sampler.shape(1, 5 if name == "TRANSPOSE" else 3)),
        sampler.graph.ints,
    )
    if name == "SHAPE":
        return [sampler.graph.apply(name, [s.x], "int32", None, "Shape", outType=2)]
    if name == "SQUEEZE":
        ones = [axis - s.rank * sampler.flip_coin() for axis, dim in enumerate(s.shape) if dim == 1]
        return s.apply(name, [s.x], "Squeeze", squeezeDims=ones[: sampler.randint(0, 2)])
    if name == "RESHAPE":
        shape = sampler.sample([-1, *s.shape[1:]], s.rank)
        if sampler.flip_coin():
            return s.apply(name, [s.x], "Reshape", newShape=shape)
        return s.apply(name, [s.x, ints(shape)])
    parameter = {
        "EXPAND_DIMS": sampler.axis(s.rank + 1),
        "TRANSPOSE": sampler.sample(range(s.rank), s.rank),
        "TILE": [sampler.randint(1, 3) for _ in s.shape],
        "BROADCAST_TO": [2, *(sampler.randint(1, 3) if dim == 1 else dim for dim in s.shape)],
    }[name]
    return s.apply(name, [s.x, ints(parameter)])


@generates("FILL")
def fill(sampler: LayerSampler, name: str) -> list[int]:
    s = TypedInput(sampler, [])
    return s.apply(name, [sampler.graph.ints(sampler.shape()), s.x])


@generates("DEPTH_TO_SPACE SPACE_TO_DEPTH")
def blocks(sampler: LayerSampler, name: str) -> list[int]:
    block, shape = sampler.randint(1, 3), [sampler.randint(1, 3) for _ in range(4)]
    factors = [1, 1, 1, block * block] if name == "DEPTH_TO_SPACE" else [1, block, block, 1]
    s = TypedInput(sampler, [dim * factor for dim, factor in zip(shape, factors, strict=True)])
    return s.apply(name, [s.x], name.title().replace("_", ""), blockSize=block)


@generates("SPACE_TO_BATCH_ND BATCH_TO_SPACE_ND")
def batch_blocks(sampler: LayerSampler, name: str) -> list[int]:
    block = [sampler.randint(1, 3) for _ in range(sampler.randint(1, 2))]
    batched = [sampler.randint(1, 4) for _ in block]
    paddings, spatial = [], []
    for padded in (np.array(block) * batched).tolist():
        before = sampler.randrange(min(padded, 4))
        paddings.append([before, sampler.randrange(min(padded - before, 4))])
        spatial.append(padded - sum(paddings[-1]))
    images, channels = sampler.randint(1, 2), sampler.randint(1, 9)
    if name == "SPACE_TO_BATCH_ND":
        s = TypedInput(sampler, [images, *spatial, channels])
    else:
        s = TypedInput(sampler, [images * int(np.prod(block)), *batched, channels])
    return s.apply(name, [s.x, sampler.graph.ints(block), sampler.graph.ints(paddings)])


@generates("PAD PADV2")
def pad(sampler: LayerSampler, name: str) -> list[int]:
    s = TypedInput(sampler, sampler.shape(1, 5))
    paddings = [[sampler.choice([0, 0, 1, 2]) for _ in range(2)] for _ in s.shape]
    inputs = [s.x, sampler.graph.ints(paddings, sample_index_type(sampler))]
    if name == "PADV2":
        inputs.append(sampler.graph.constant(sampler.array(s.dtype, []), s.quant_params))
    return s.apply(name, inputs)


@generates("SLICE")
def plain_slice(sampler: LayerSampler, name: str) -> list[int]:
    s, dtype, constant = (
        TypedInput(sampler, sampler.shape(1, 5)),
        sample_index_type(sampler),
        sampler.flip_coin(),
    )
    starts = [sampler.randrange(dim) for dim in s.shape]
    sizes = [sampler.randint(1, dim - start) for dim, start in zip(s.shape, starts, strict=True)]
    if constant:
        sizes[sampler.randrange(s.rank)] = -1
    begin = (
        sampler.graph.ints(starts, dtype)
        if constant
        else sampler.fixed_input(np.array(starts, dtype))
    )
    return s.apply(name, [s.x, begin, sampler.graph.ints(sizes, dtype)])


@generates("STRIDED_SLICE")
def strided_slice(sampler: LayerSampler, name: str) -> list[int]:
    s = TypedInput(sampler, sampler.shape())
    entries = [
        sampler.choice(["range"] * 3 + ["shrinkAxis"]) for _ in range(sampler.randint(1, s.rank))
    ]
    # The reference misreads an ellipsis that matches zero axes.
    for extra in ["newAxis", "ellipsis"][: 1 + (len(entries) < s.rank)]:
        if sampler.random() < 0.3:
            entries.insert(sampler.randint(0, len(entries)), extra)
    masks = dict.fromkeys(["begin", "end", "ellipsis", "newAxis", "shrinkAxis"], 0)
    lists = []
    for index, entry in enumerate(entries):
        if entry != "range":
            masks[entry] |= 1 << index
            lists.append([sampler.choice([0, -1]) if entry == "shrinkAxis" else 0, 1, 1])
            continue
        ends = [sampler.choice([0, 0, 1, -3, -99]), sampler.choice([-1, 2, 4, 99])]
        stride = sampler.choice([1, 1, 2, 3, -1, -2])
        lists.append([*(ends if stride > 0 else ends[::-1]), stride])
        for mask in "begin", "end":
            masks[mask] |= sampler.flip_coin() << index
    inputs = [s.x, *(sampler.graph.ints(column) for column in zip(*lists, strict=True))]
    fields = {f"{mask}Mask": bits for mask, bits in masks.items()}
    return s.apply(name, inputs, "StridedSlice", **fields)


@generates("GATHER GATHER_ND")
def gather(sampler: LayerSampler, name: str) -> list[int]:
    s, batch_shape = (
        TypedInput(sampler, sampler.shape()),
        [sampler.randint(1, 3) for _ in range(sampler.randint(0, 2))],
    )
    generator = np.random.default_rng(sampler.getrandbits(32))
    if name == "GATHER_ND":
        depth = sampler.randint(1, s.rank)
        indices = generator.integers(s.shape[:depth], size=[*batch_shape, depth])
        return s.apply(name, [s.x, sampler.fixed_input(indices.astype(sample_index_type(sampler)))])
    axis = sampler.axis(s.rank)
    batch_dims = sampler.randint(0, axis % s.rank)
    indices = np.array(generator.integers(s.shape[axis], size=s.shape[:batch_dims] + batch_shape))
    inputs = [s.x, sampler.fixed_input(indices.astype(sample_index_type(sampler)))]
    return s.apply(name, inputs, "Gather", axis=axis, batchDims=batch_dims)


@generates("CONCATENATION PACK")
def join(sampler: LayerSampler, name: str) -> list[int]:
    s = TypedInput(sampler, sampler.shape())
    axis, parts = sampler.axis(s.rank + (name == "PACK")), [s.x]
    for _ in range(sampler.randint(0, 3)):
        shape, quant_params = s.shape.copy(), s.quant_params
        if name == "CONCATENATION":
            shape[axis] = sampler.randint(1, 9)
            if s.dtype == "uint8":
                quant_params = sampler.quantization(s.dtype)
        parts.append(sampler.input(s.dtype, shape, quant_params))
    if name == "PACK":
        return s.apply(name, parts, "Pack", axis=axis, valuesCount=len(parts))
    return s.apply(name, parts, "Concatenation", axis=axis)


@generates("SPLIT SPLIT_V UNPACK")
def split(sampler: LayerSampler, name: str) -> list[int]:
    graph, shape, count = sampler.graph, sampler.shape(), sampler.randint(1, 4)
    axis = sampler.axis(len(shape))
    sizes = [sampler.randint(1, 6) for _ in range(count)]
    shape[axis] = {"SPLIT": count * sizes[0], "SPLIT_V": sum(sizes), "UNPACK": count}[name]
    s = TypedInput(sampler, shape)
    outputs = s.outputs(count)
    if name == "UNPACK":
        graph.operator(name, [s.x], outputs, "Unpack", num=count, axis=axis)
    elif name == "SPLIT":
        graph.operator(name, [graph.ints(axis), s.x], outputs, "Split", numSplits=count)
    else:
        if sampler.flip_coin():
            sizes[sampler.randrange(count)] = -1
        inputs = [s.x, graph.ints(sizes, sample_index_type(sampler)), graph.ints(axis)]
        graph.operator(name, inputs, outputs, "SplitV", numSplits=count)
    return outputs
