"""Element-wise functions, and those along an axis. docs/numerics.md defines each."""

import math
from ctypes import sizeof
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import choice, number
from ._arrays import (
    DTYPE_IDS,
    FLOAT32,
    INT8,
    INT32,
    UINT8,
    Array,
    Floats,
    describe,
    make_axis,
    produce,
    to_array,
)
from ._context import Context, get_context_struct
from ._library import IsobitError, call, library, list_enum_names
from ._structs import isobit_unary_options

__all__ = ["clamp", "functions", "is_finite", "scale", "softmax"]

Mode = Literal["exact", "fast"]
MODES = ("exact", "fast")

functions = list_enum_names(library.isobit_function_name, 1)
"""The names of this package's functions of one argument, such as `exp` and `gelu`."""

INTEGER_TYPES = dict.fromkeys(("abs", "neg", "square", "sign"), (INT32,)) | {
    "logical_not": (INT8, UINT8)
}


def unary(
    name: str,
    x: ArrayLike,
    *,
    mode: Mode = "exact",
    strict: bool = False,
    out: Array | None = None,
    context: Context | None = None,
) -> Array:
    """Applies one of `functions` by name."""
    function = choice(name, functions, "function") + 1
    options = isobit_unary_options(
        sizeof(isobit_unary_options), choice(mode, MODES, "mode"), strict
    )
    source = to_array(x, "x", FLOAT32, *INTEGER_TYPES.get(name, ()))
    c_context, count = get_context_struct(context), source.size

    def write(target: Array) -> None:
        if source.dtype == FLOAT32:
            call(library.isobit_unary, c_context, function, source, target, count, options)
        else:
            dtype = DTYPE_IDS[source.dtype]
            call(library.isobit_unary_integer, c_context, function, dtype, source, target, count)

    return produce(source.shape, source.dtype, out, write)


def clamp(
    x: ArrayLike,
    min: float = -math.inf,
    max: float = math.inf,
    *,
    out: Array | None = None,
    context: Context | None = None,
) -> Array:
    """Keeps float32, int8, uint8 or int32 values within bounds. NaN stays NaN."""
    source = to_array(x, "x", FLOAT32, INT8, UINT8, INT32)
    bounds = number(min, "BOUNDS", "min"), number(max, "BOUNDS", "max")
    c_context, count = get_context_struct(context), source.size

    def write(target: Array) -> None:
        if source.dtype == FLOAT32:
            call(library.isobit_clamp, c_context, source, target, count, *bounds)
        else:
            dtype = DTYPE_IDS[source.dtype]
            call(library.isobit_clamp_integer, c_context, dtype, source, target, count, *bounds)

    return produce(source.shape, source.dtype, out, write)


def is_finite(x: ArrayLike, *, context: Context | None = None) -> NDArray[np.bool_]:
    """False for an infinity or a NaN."""
    source = to_array(x, "x", FLOAT32)
    result = np.empty(source.shape, np.bool_)
    call(library.isobit_is_finite, get_context_struct(context), source, result, source.size)
    return result


def scale(
    x: ArrayLike,
    factors: ArrayLike,
    *,
    bias: ArrayLike | None = None,
    axis: int = -1,
    context: Context | None = None,
) -> Floats:
    """x * factors + bias, with one of each for each index along the axis."""
    source = to_array(x, "x", FLOAT32)
    c_axis = make_axis(source, axis)

    def per_channel(values: ArrayLike, what: str) -> Array:
        array = to_array(values, what, FLOAT32)
        if array.shape != (channels := source.shape[c_axis.axis],):
            message = f"{what} is {describe(array)}, but the axis has {channels} channels"
            raise IsobitError("SHAPE", message)
        return array

    terms = per_channel(factors, "factors"), None if bias is None else per_channel(bias, "bias")
    result = np.empty(source.shape, FLOAT32)
    call(library.isobit_scale, get_context_struct(context), c_axis, *terms, source, result)
    return result


def softmax(x: ArrayLike, *, mode: Mode = "exact", context: Context | None = None) -> Floats:
    """Along the last axis."""
    source = to_array(x, "x", FLOAT32)
    channels = source.shape[make_axis(source, -1).axis]
    result = np.empty(source.shape, FLOAT32)
    arguments = choice(mode, MODES, "mode"), source, result, math.prod(source.shape[:-1]), channels
    call(library.isobit_softmax, get_context_struct(context), *arguments)
    return result
