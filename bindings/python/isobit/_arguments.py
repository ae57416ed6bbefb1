"""Validation of non-array arguments. ctypes would silently wrap a number or truncate a string."""

import operator
import sys
from collections.abc import Sequence
from ctypes import c_char_p
from numbers import Real
from typing import Any

from ._library import IsobitError

INT32_MAX = 2**31 - 1


def integer(value: Any, code: str, what: str, minimum: int = 0, maximum: int = sys.maxsize) -> int:
    try:
        result = operator.index(value)
    except TypeError:
        raise IsobitError(code, f"{what} must be an integer, not {value!r}") from None
    if not minimum <= result <= maximum:
        bound = f"at least {minimum}" if result < minimum else f"at most {maximum}"
        raise IsobitError(code, f"{what} must be {bound}, not {result}")
    return result


def int32(value: Any, code: str, what: str) -> int:
    return integer(value, code, what, -INT32_MAX - 1, INT32_MAX)


def number(value: Any, code: str, what: str) -> float:
    if not isinstance(value, Real):
        raise IsobitError(code, f"{what} must be a number, not {value!r}")
    return float(value)


def choice(value: str, names: Sequence[str], what: str) -> int:
    """The value of an enum whose names count from 0."""
    if value not in names:
        raise IsobitError("ARGUMENT", f"unknown {what} {value!r}; choose from {', '.join(names)}")
    return names.index(value)


def string(value: Any, what: str) -> bytes:
    if not isinstance(value, str) or "\0" in value:
        raise IsobitError("ARGUMENT", f"{what} must be a string without U+0000, not {value!r}")
    return value.encode(errors="surrogateescape")


def strings(values: Sequence[str], what: str) -> Any:
    if isinstance(values, str):
        raise IsobitError("ARGUMENT", f"{what} must be a list of strings, as in [{values!r}]")
    return (c_char_p * len(values))(*(string(value, f"each of {what}") for value in values))
