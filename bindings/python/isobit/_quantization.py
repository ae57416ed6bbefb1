"""Quantization, dequantization and requantization of int8 and uint8."""

from collections.abc import Callable
from ctypes import pointer, sizeof
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ._arguments import choice, int32, number
from ._arrays import (
    DTYPE_IDS,
    FLOAT32,
    INT8,
    INT32,
    UINT8,
    Array,
    Dtype,
    Floats,
    make_axis,
    to_array,
)
from ._context import Context, get_context_struct
from ._functions import unary
from ._library import IsobitError, call, library
from ._structs import isobit_encoding, isobit_quantize_options, isobit_table
from ._tensors import TensorInfo

__all__ = ["Encoding", "choose_encoding", "dequantize", "quantize", "quantized_unary", "requantize"]


@dataclass(frozen=True)
class Encoding:
    """A value q dequantizes to `scale * (q - zero_point)`. Per channel, either is an array."""

    scale: ArrayLike
    zero_point: ArrayLike = 0
    dtype: DTypeLike | None = None
    """int8 or uint8. By default that of the quantized input, or else int8."""
    min: int | None = None
    """With `max`, the range that quantized outputs are clamped to."""
    max: int | None = None


AnyEncoding = Encoding | TensorInfo


def to_quantized_dtype(dtype: DTypeLike) -> Dtype:
    for known in INT8, UINT8:
        if dtype in (known.name, known.type):
            return known
    raise IsobitError("TYPE", f"dtype must be int8 or uint8, not {dtype}")


def get_declared_dtype(encoding: AnyEncoding, default: Dtype) -> Dtype:
    if not isinstance(encoding, AnyEncoding):
        message = f"expected an Encoding or a model's input or output, not {encoding!r}"
        raise IsobitError("ARGUMENT", message)
    return default if encoding.dtype is None else to_quantized_dtype(encoding.dtype)


def to_quantized_array(q: ArrayLike, encoding: AnyEncoding) -> Array:
    dtype = get_declared_dtype(encoding, INT8)
    return to_array(q, "q", dtype, *([UINT8] if encoding.dtype is None else []))


def make_encoding_struct(
    encoding: AnyEncoding, dtype: Dtype, per_channel: bool = False
) -> isobit_encoding:
    struct = isobit_encoding(DTYPE_IDS[dtype], 1)
    if not per_channel:
        struct.scale = number(np.asarray(encoding.scale)[()], "SCALE", "scale")
        struct.zero_point = int32(encoding.zero_point, "ZERO_POINT", "zero_point")
    if isinstance(encoding, Encoding):
        struct.clamp, limits = True, np.iinfo(dtype)
        struct.min = limits.min if encoding.min is None else int32(encoding.min, "BOUNDS", "min")
        struct.max = limits.max if encoding.max is None else int32(encoding.max, "BOUNDS", "max")
    return struct


def to_per_channel(values: ArrayLike, what: str, dtype: Dtype, channels: int) -> Array:
    # Parameters are few, so they may be of any type that holds their values.
    array = to_array(np.asarray(values).tolist(), what, dtype)
    if array.shape not in ((), (channels,)):
        message = f"{what} has the shape {list(array.shape)}, but the axis has {channels} channels"
        raise IsobitError("SHAPE", message)
    return np.full(channels, array)


def convert(
    source: Array,
    dtype: Dtype,
    encoding: AnyEncoding,
    axis: int,
    rounding: int,
    context: Context | None,
) -> Array:
    """Dequantizes `source` if `dtype` is float32, and otherwise quantizes it."""
    options = isobit_quantize_options(sizeof(isobit_quantize_options), rounding)
    per_channel = bool(np.ndim(encoding.scale) or np.ndim(encoding.zero_point))
    if per_channel:
        options.axis = pointer(make_axis(source, axis))
        scales = to_per_channel(encoding.scale, "scale", FLOAT32, source.shape[axis])
        zero_points = to_per_channel(encoding.zero_point, "zero_point", INT32, source.shape[axis])
        options.scales, options.zero_points = scales.ctypes.data, zero_points.ctypes.data
    function, quantized_dtype = (
        (library.isobit_dequantize, source.dtype)
        if dtype == FLOAT32
        else (library.isobit_quantize, dtype)
    )
    struct = make_encoding_struct(encoding, quantized_dtype, per_channel)
    result = np.empty(source.shape, dtype)
    call(function, get_context_struct(context), struct, source, result, source.size, options)
    return result


def quantize(
    x: ArrayLike,
    encoding: AnyEncoding,
    *,
    axis: int = -1,
    rounding: Literal["away", "even"] = "away",
    context: Context | None = None,
) -> Array:
    """round(x / scale) + zero_point, saturated. TFLite rounds ties `away`, and ONNX to `even`."""
    ties = choice(rounding, ("away", "even"), "rounding")
    return convert(
        to_array(x, "x", FLOAT32), get_declared_dtype(encoding, INT8), encoding, axis, ties, context
    )


def dequantize(
    q: ArrayLike, encoding: AnyEncoding, *, axis: int = -1, context: Context | None = None
) -> Floats:
    """scale * (q - zero_point)."""
    return convert(to_quantized_array(q, encoding), FLOAT32, encoding, axis, 0, context)


def requantize(
    q: ArrayLike, input: AnyEncoding, output: AnyEncoding, *, context: Context | None = None
) -> Array:
    """Converts quantized values from one encoding to another."""
    source = to_quantized_array(q, input)
    result = np.empty(source.shape, get_declared_dtype(output, source.dtype))
    encodings = (
        make_encoding_struct(input, source.dtype),
        make_encoding_struct(output, result.dtype),
    )
    call(
        library.isobit_requantize,
        get_context_struct(context),
        *encodings,
        source,
        result,
        source.size,
    )
    return result


def choose_encoding(
    x: ArrayLike,
    *,
    dtype: DTypeLike = "int8",
    symmetric: bool = False,
    context: Context | None = None,
) -> Encoding:
    """The encoding with the smallest scale that covers zero and every finite value."""
    source, target, encoding = (
        to_array(x, "x", FLOAT32),
        to_quantized_dtype(dtype),
        isobit_encoding(),
    )
    arguments = DTYPE_IDS[target], symmetric, source, source.size, encoding
    call(library.isobit_choose_encoding, get_context_struct(context), *arguments)
    return Encoding(encoding.scale, encoding.zero_point, target.name)


def apply_table(quantized: Array, table: Array, context: Context | None) -> Array:
    """Maps each value q to table[q & 255]."""
    struct = isobit_table(DTYPE_IDS[quantized.dtype], DTYPE_IDS[table.dtype])
    struct.bytes[:] = table.tobytes()
    result = np.empty(quantized.shape, table.dtype)
    call(
        library.isobit_lookup,
        get_context_struct(context),
        struct,
        quantized,
        result,
        quantized.size,
    )
    return result


def quantized_unary(
    function: str | Callable[[float], float],
    input: AnyEncoding,
    output: AnyEncoding,
    *,
    context: Context | None = None,
) -> Callable[[ArrayLike], Array]:
    """An isobit function, or your own, on quantized values. The first call builds the table."""

    @cache
    def get_table(dtype: Dtype) -> Array:
        x = dequantize(np.arange(256, dtype=UINT8).view(dtype), input)
        y = unary(function, x) if isinstance(function, str) else list(map(function, x.tolist()))
        floats = to_array(y, "the function's result", FLOAT32)
        return convert(floats, get_declared_dtype(output, dtype), output, -1, 0, None)

    def apply(q: ArrayLike) -> Array:
        quantized = to_quantized_array(q, input)
        return apply_table(quantized, get_table(quantized.dtype), context)

    return apply
