"""Converts between the caller's values and the dense arrays that C takes."""

from collections.abc import Callable, Sequence
from ctypes import c_size_t, memmove
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import integer
from ._library import IsobitError, library, list_enum_names
from ._structs import isobit_axis, isobit_value

Array = NDArray[Any]
Floats = NDArray[np.float32]
Dtype = np.dtype[Any]

FLOAT32, INT8, UINT8, INT32, INT64 = map(np.dtype, ("float32", "int8", "uint8", "int32", "int64"))
DTYPES: dict[int, Dtype] = dict(
    enumerate(map(np.dtype, list_enum_names(library.isobit_dtype_name, 1)), 1)
)
DTYPE_IDS = {dtype: number for number, dtype in DTYPES.items()}


def describe(array: Array) -> str:
    return f"{array.dtype.name} {list(array.shape)}"


def from_plain(value: Any, what: str, dtype: Dtype) -> Array:
    """Numbers are rounded to a float type, but must fit any other type exactly."""
    try:
        source = np.asarray(value)
    except ValueError as error:
        raise IsobitError("SHAPE", f"{what} is not an array: {error}") from None
    if source.dtype.kind not in "biuf":
        raise IsobitError("TYPE", f"{what} must hold only numbers of up to 64 bits")
    with np.errstate(all="ignore"):
        array = source.astype(dtype, order="C")
    if dtype.kind != "f" and (inexact := source[array != source]).size:
        raise IsobitError("TYPE", f"{what} holds {inexact[0]}, which does not fit {dtype}")
    return array


def to_array(value: ArrayLike, what: str, *dtypes: Dtype) -> Array:
    """A dense array of one of `dtypes`, copied only if necessary. Lists get the first dtype."""
    if isinstance(value, list | tuple | int | float):
        return from_plain(value, what, dtypes[0])
    array = np.asarray(value)
    dtype = array.dtype if array.dtype.isnative else array.dtype.newbyteorder("=")
    if dtype not in dtypes:
        expected = " or ".join(map(str, dtypes))
        if dtype.kind not in "biuf":
            raise IsobitError("TYPE", f"{what} must be an array of {expected}, not {value!r:.60}")
        advice = f"convert it with .astype(np.{dtypes[0]})"
        raise IsobitError("TYPE", f"{what} is {dtype}, but must be {expected}; {advice}")
    if array.flags.c_contiguous and array.flags.aligned and array.dtype.isnative:
        return array
    return np.array(array, dtype, order="C")


def produce(
    shape: tuple[int, ...], dtype: Dtype, out: Array | None, write: Callable[[Array], None]
) -> Array:
    """Calls `write` to fill a dense array, and returns the result in `out` or in a new array."""
    if out is not None:
        if not isinstance(out, np.ndarray) or out.dtype != dtype or not out.flags.writeable:
            raise IsobitError("TYPE", f"out must be a writable array of {dtype}")
        if out.shape != shape:
            raise IsobitError("SHAPE", f"out has the shape {list(out.shape)}, not {list(shape)}")
        if out.flags.c_contiguous and out.flags.aligned:
            write(out)
            return out
    result = np.empty(shape, dtype)
    write(result)
    if out is None:
        return result
    out[...] = result
    return out


def sizes(values: Sequence[int]) -> Any:
    return (c_size_t * len(values))(*values)


def make_axis(array: Array, axis: int) -> isobit_axis:
    """The struct's `axis` counts from 0."""
    if array.ndim == 0:
        raise IsobitError("AXIS", "a scalar has no axis")
    what = f"the axis of {describe(array)}"
    index = integer(axis, "AXIS", what, -array.ndim, array.ndim - 1) % array.ndim
    return isobit_axis(sizes(array.shape), array.ndim, index)


def make_value(array: Array) -> isobit_value:
    """The caller keeps the array alive."""
    return isobit_value(DTYPE_IDS[array.dtype], array.ctypes.data, array.ndim, sizes(array.shape))


def make_values(arrays: Sequence[Array]) -> Any:
    return (isobit_value * len(arrays))(*map(make_value, arrays))


def copy_out(dtype: int, data: int, shape: Sequence[int]) -> Array:
    array = np.empty(shape, DTYPES[dtype])
    memmove(array.ctypes.data, data, array.nbytes)
    return array
