"""Block-quantized weights, in MatMulNBits, GatherBlockQuantized and DequantizeLinear."""

import math

import numpy as np
from onnx import TensorProto, helper
from reference.node import Array

from .builder import Generator, GraphBuilder, Shape
from .quantization import CONTRIB

INT4, UINT4 = (helper.tensor_dtype_to_np_dtype(t) for t in (TensorProto.INT4, TensorProto.UINT4))
RANGES = {INT4: (-8, 7), UINT4: (0, 15), np.dtype("int8"): (-128, 127), np.dtype("uint8"): (0, 255)}


def make_values(g: GraphBuilder, shape: Shape, dtype: np.dtype[np.generic]) -> Array:
    return g.integers(shape, *RANGES[dtype], "int16").astype(dtype)


def make_scales(g: GraphBuilder, shape: Shape) -> Array:
    return g.floats(shape, 0.05, special=g.chance(0.3))


def add_activations(g: GraphBuilder, k: int) -> str:
    """Sometimes they are all extreme, where partial sums could overflow, or have tiny scales."""
    shape = *g.pick((), (1,), (1, 1), (g.length(),), (2, g.between(0, 7)), (131,)), k
    values = g.floats(shape, g.pick(1, 1, 1, 1, 1, 1e-38, 1e-43, 0), special=True)
    if g.chance(0.15):
        values = np.where(g.random.random(shape) < g.pick(0, 0.5, 1), 3, -3).astype(np.float32)
    return g.input(values)


def add_indices(g: GraphBuilder, length: int) -> str:
    shape = g.several(g.between(0, 2), 1, 4)
    indices = g.integers(shape, -length, length - 1, g.pick("int32", "int64"))
    return g.input_or_constant(indices) if g.inputs else g.input(indices)


def matmul_nbits(g: GraphBuilder) -> None:
    """Sometimes GatherBlockQuantized or a second MatMulNBits shares the weights."""
    bits, block_size = g.pick(4, 4, 8), g.pick(16, 32, 32, 32, 64, 128, 256, 512, 1024)
    n = g.length() * g.pick(1, 1, 5)
    k = g.pick(g.length(), block_size * g.between(1, 4), g.between(1, 3000))
    blocks = math.ceil(k / block_size)
    add = g.input_or_constant if g.chance(0.2) else g.constant
    packed = g.array((n, blocks, block_size * bits // 8), "uint8")
    if g.chance(0.1):
        packed[:] = g.pick(0, 255)
    is_flat = g.chance(0.3)
    values, scales = add(packed), add(make_scales(g, (n * blocks,) if is_flat else (n, blocks)))
    stored = g.pick(
        None, None, g.array((n, math.ceil(blocks * bits / 8)), "uint8"), g.floats((n, blocks), 8)
    )
    zero_points = None if stored is None else add(stored.ravel() if is_flat else stored)
    attributes = {"bits": bits, "block_size": block_size, "domain": CONTRIB}
    for _ in range(g.pick(1, 1, 2)):
        bias = g.input_or_constant(g.floats((n,))) if g.chance(0.3) else None
        inputs = add_activations(g, k), values, scales, zero_points, None, bias
        g.node("MatMulNBits", *inputs, K=k, N=n, accuracy_level=g.pick(None, 1, 4, 4), **attributes)
    if not is_flat and (stored is None or stored.dtype == np.uint8) and g.chance():
        table = g.node("Reshape", values, np.array([n, -1]))
        g.node("GatherBlockQuantized", table, add_indices(g, n), scales, zero_points, **attributes)


def get_scale_shape(shape: Shape, axis: int, block_size: int) -> list[int]:
    scale_shape = list(shape)
    scale_shape[axis] = math.ceil(shape[axis] / block_size)
    return scale_shape


def gather_block_quantized(g: GraphBuilder) -> None:
    shape, block_size = g.shape(2, 3, may_be_empty=False), g.pick(16, 32, 128)
    dtype, bits = g.pick((INT4, 4), (UINT4, 4), (np.dtype("uint8"), 4), (np.dtype("uint8"), 8))
    has_bytes = dtype == np.uint8
    gather_axis, axis = (0, -1) if has_bytes else (g.axis(len(shape)), g.axis(len(shape)))
    values = make_values(g, shape, dtype)
    shape[-1] *= 8 // bits if has_bytes else 1
    scale_shape = get_scale_shape(shape, axis, block_size)
    zero_point_shape = get_scale_shape(scale_shape, -1, 8 // bits if has_bytes else 1)
    g.node(
        "GatherBlockQuantized",
        g.input_or_constant(values) if has_bytes else values,
        add_indices(g, shape[gather_axis]),
        g.input_or_constant(make_scales(g, scale_shape)),
        g.sometimes(make_values(g, zero_point_shape, dtype)),
        bits=bits,
        block_size=block_size,
        gather_axis=gather_axis,
        quantize_axis=axis,
        domain=CONTRIB,
    )


def add_dequantized(g: GraphBuilder, shape: Shape) -> str:
    """Blockwise or, for 4 bits, sometimes per axis or per tensor."""
    g.require_opset(21)
    dtype, axis = g.pick(*RANGES), g.axis(len(shape))
    block_size = g.pick(1, 3, 8, 16, 24, 32, 32, 128, 520, 4096)
    scale_shape = get_scale_shape(shape, axis, block_size)
    if dtype in (INT4, UINT4) and g.chance(0.3):
        block_size, scale_shape = 0, g.pick([], [shape[axis]])
    values = make_values(g, shape, dtype)
    return g.node(
        "DequantizeLinear",
        values if dtype in (INT4, UINT4) else g.input_or_constant(values),
        g.input_or_constant(make_scales(g, scale_shape)),
        g.sometimes(make_values(g, scale_shape, dtype)),
        axis=axis,
        block_size=block_size,
    )


def dequantize_blockwise(g: GraphBuilder) -> None:
    shape = g.shape(1, 3, may_be_empty=False)
    table, axis = add_dequantized(g, shape), g.axis(len(shape))
    if g.chance():
        g.node("Gather", table, add_indices(g, shape[axis]), axis=axis)
    else:
        g.node("Add", table, g.input(g.floats(shape)))


def dequantize_blockwise_matmul(g: GraphBuilder) -> None:
    n, k, is_transposed = g.length(), g.pick(g.length(), g.between(1, 1500)), g.chance()
    shape = (n, k) if is_transposed else (k, n)
    table = add_dequantized(g, shape)
    if g.chance(0.3):
        x = g.input(g.floats((g.length(), k)))
        g.node("Gemm", x, table, g.sometimes(g.floats((n,))), transB=int(is_transposed))
    else:
        weights = g.node("Transpose", table) if is_transposed else table
        g.node("MatMul", add_activations(g, k), weights)
    if g.chance(0.4):
        axis = g.axis(2)
        g.node("Gather", table, add_indices(g, shape[axis]), axis=axis)


GENERATORS: list[Generator] = [
    matmul_nbits,
    gather_block_quantized,
    dequantize_blockwise,
    dequantize_blockwise_matmul,
]
