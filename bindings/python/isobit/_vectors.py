"""Arithmetic, reductions, matmul and search. docs/vectors.md gives the orders of summation."""

import builtins
import math
from typing import Any, Generic, NamedTuple, NoReturn, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import integer
from ._arrays import (
    DTYPE_IDS,
    FLOAT32,
    INT8,
    INT32,
    INT64,
    Array,
    Floats,
    describe,
    make_axis,
    make_value,
    produce,
    to_array,
)
from ._context import Context, get_context_struct
from ._library import IsobitError, call, library
from ._structs import isobit_match

__all__ = [
    "Match", "add", "arg_max", "div", "dot", "matmul", "max", "maximum", "mean", "min", "minimum",
    "mul", "normalize", "search", "sub", "sum", "top_k",
]  # fmt: skip


Scalar = TypeVar("Scalar", bound=np.generic)


class Match(NamedTuple):
    index: int  # type: ignore[assignment]  # It hides tuple.index.
    value: float


def raise_shape_error(name: str, a: Array, b: Array, rule: str) -> NoReturn:
    raise IsobitError("SHAPE", f"{name}: got {describe(a)} and {describe(b)}, but {rule}")


class Arithmetic:
    """One operation of IEEE 754 on float32 arrays or numbers, broadcast as in NumPy."""

    def __init__(self, name: str, operation: int) -> None:
        self.__name__, self._operation = name, operation

    def __call__(
        self,
        a: ArrayLike,
        b: ArrayLike,
        *,
        out: Array | None = None,
        context: Context | None = None,
    ) -> Floats:
        left, right = to_array(a, "a", FLOAT32), to_array(b, "b", FLOAT32)
        try:
            shape = np.broadcast(left, right).shape
        except ValueError:
            shape = None
        if shape is None:
            raise_shape_error(self.__name__, left, right, "those shapes do not broadcast")
        arguments = (
            get_context_struct(context),
            self._operation,
            make_value(left),
            make_value(right),
        )
        return produce(
            shape, FLOAT32, out, lambda y: call(library.isobit_binary, *arguments, y, y.size)
        )


add = Arithmetic("add", 1)
sub = Arithmetic("sub", 2)
mul = Arithmetic("mul", 3)
div = Arithmetic("div", 4)
minimum = Arithmetic("minimum", 5)
maximum = Arithmetic("maximum", 6)


class Reduction(Generic[Scalar]):
    """Of a whole float32 array, to a scalar, or along an axis, to an array."""

    def __init__(self, name: str, result: type[Scalar], function: Any, *operation: int) -> None:
        self.__name__, self._result = name, result
        self._function, self._operation = function, operation

    @overload
    def __call__(
        self, x: ArrayLike, axis: None = None, *, context: Context | None = None
    ) -> Scalar: ...
    @overload
    def __call__(
        self, x: ArrayLike, axis: int, *, context: Context | None = None
    ) -> NDArray[Scalar]: ...

    def __call__(
        self, x: ArrayLike, axis: int | None = None, *, context: Context | None = None
    ) -> Any:
        source = to_array(x, "x", FLOAT32)
        if axis is None:
            return self(source.ravel(), 0, context=context)[()]
        c_axis = make_axis(source, axis)
        result = np.empty(
            source.shape[: c_axis.axis] + source.shape[c_axis.axis + 1 :], self._result
        )
        call(self._function, get_context_struct(context), *self._operation, c_axis, source, result)
        return result


sum = Reduction("sum", np.float32, library.isobit_reduce, 1)
mean = Reduction("mean", np.float32, library.isobit_reduce, 2)
min = Reduction("min", np.float32, library.isobit_reduce, 3)
max = Reduction("max", np.float32, library.isobit_reduce, 4)
arg_max = Reduction("arg_max", np.int32, library.isobit_arg_max)


def normalize(x: ArrayLike, axis: int = -1, *, context: Context | None = None) -> Floats:
    """x / sqrt(dot(x, x)) for each vector along the axis, or x itself if that dot product is 0."""
    source = to_array(x, "x", FLOAT32)
    result = np.empty(source.shape, FLOAT32)
    call(
        library.isobit_normalize,
        get_context_struct(context),
        make_axis(source, axis),
        source,
        result,
    )
    return result


def to_operands(
    a: ArrayLike, b: ArrayLike, names: tuple[str, str] = ("a", "b")
) -> tuple[Array, Array]:
    left = to_array(a, names[0], FLOAT32, INT8)
    return left, to_array(b, names[1], left.dtype)


def is_vector(array: Array) -> bool:
    return array.ndim - array.shape.count(1) < 2


def dot(a: ArrayLike, b: ArrayLike, *, context: Context | None = None) -> np.float32 | np.int64:
    """Of float32 vectors, the reduction of the rounded products. Of int8 ones, the exact sum."""
    left, right = to_operands(a, b)
    if left.size != right.size or not is_vector(left) or not is_vector(right):
        raise_shape_error("dot", left, right, "they must be vectors of one length")
    result: Array = np.empty(1, INT64 if left.dtype == INT8 else FLOAT32)
    call(
        library.isobit_dot,
        get_context_struct(context),
        DTYPE_IDS[left.dtype],
        left,
        1,
        left.size,
        right,
        result,
    )
    return result[0]  # type: ignore[no-any-return]


def matmul(a: ArrayLike, b: ArrayLike, *, context: Context | None = None) -> Array:
    """[..., depth] times [depth, columns] or [depth]. int8 gives int32."""
    left, right = to_operands(a, b)
    if right.ndim not in (1, 2) or left.shape[-1:] != right.shape[:1]:
        raise_shape_error("matmul", left, right, "they must be [..., depth] and [depth, columns]")
    rows, columns = left.shape[:-1], right.shape[1:]
    result: Array = np.empty(rows + columns, INT32 if left.dtype == INT8 else FLOAT32)
    sizes = math.prod(rows), len(right), math.prod(columns)
    call(
        library.isobit_matmul,
        get_context_struct(context),
        DTYPE_IDS[left.dtype],
        left,
        right,
        result,
        *sizes,
    )
    return result


def search(
    table: ArrayLike, query: ArrayLike, k: int, *, context: Context | None = None
) -> list[Match]:
    """The `k` rows with the largest `dot` with the query, best first, and ties by index."""
    rows, vector = to_operands(table, query, ("table", "query"))
    if rows.shape[1:] != (vector.size,) or not is_vector(vector):
        raise_shape_error("search", rows, vector, "they must be [rows, length] and [length]")
    matches = (isobit_match * builtins.min(integer(k, "ARGUMENT", "k"), len(rows)))()
    arguments = DTYPE_IDS[rows.dtype], rows, *rows.shape, vector, matches, len(matches)
    call(library.isobit_search, get_context_struct(context), *arguments)
    return [Match(match.index, match.value) for match in matches]


def top_k(values: ArrayLike, k: int) -> list[Match]:
    """The `k` largest values, by their flat index. Ties go to the earlier, and NaNs come last."""
    source = to_array(values, "values", *DTYPE_IDS).ravel()
    indices = np.empty(builtins.min(integer(k, "ARGUMENT", "k"), source.size), np.uintp)
    call(library.isobit_top_k, DTYPE_IDS[source.dtype], source, source.size, indices, indices.size)
    return list(map(Match, indices.tolist(), source[indices].tolist()))
