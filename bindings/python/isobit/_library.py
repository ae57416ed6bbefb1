"""Loads the C library, and turns its failures into exceptions."""

import os
import sys
from collections.abc import Callable
from ctypes import CDLL
from itertools import count, takewhile
from pathlib import Path
from typing import Any

from ._prototypes import FALLIBLE, OTHERS, Error
from ._structs import isobit_error


class IsobitError(Exception):
    """Any isobit failure. `code` is a status of isobit/base.h, such as "SHAPE", or "DISPOSED"."""

    __module__ = "isobit"

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code

    def __str__(self) -> str:
        return str(self.args[1])


def find_library() -> Path:
    """The installed library, or else that of the clone which this file is in."""
    if chosen := os.environ.get("ISOBIT_LIBRARY"):
        return Path(chosen).resolve()
    package = Path(__file__).resolve().parent
    name = "libisobit" + {"darwin": ".dylib", "win32": ".dll"}.get(sys.platform, ".so")
    for directory in package, package.parent.parent.parent / "build/native":
        if (directory / name).exists():
            return directory / name
    raise ImportError(
        f"{name} is missing; in the clone, run `pip install .`, or "
        "`cmake --preset native && cmake --build build/native --target isobit_shared`"
    )


def open_library() -> CDLL:
    # ctypes lets other threads run during each call of a CDLL.
    opened = CDLL(str(find_library()))
    for name, leading in FALLIBLE.items():
        getattr(opened, name).argtypes = (*leading, Error)
    for name, (result, *parameters) in OTHERS.items():
        function = getattr(opened, name)
        function.restype, function.argtypes = result, parameters
    return opened


library = open_library()


def text(string: bytes) -> str:
    """Names come from files, so they need not be UTF-8. This keeps them distinct."""
    return string.decode(errors="surrogateescape")


def list_enum_names(
    name_function: Callable[[int], bytes | None], first: int = 0
) -> tuple[str, ...]:
    """The names of an enum's values."""
    return tuple(text(name) for name in takewhile(bool, map(name_function, count(first))) if name)


def call(function: Any, *arguments: Any) -> None:
    """Calls a function whose last parameter is an error, and raises that."""
    error = isobit_error()
    if status := function(*arguments, error):
        code = text(library.isobit_status_name(status))
        raise IsobitError(code, error.message.decode(errors="replace"))
