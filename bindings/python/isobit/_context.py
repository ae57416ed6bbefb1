"""The execution context: a backend and a thread pool."""

import weakref
from collections.abc import Callable
from ctypes import c_void_p, sizeof
from typing import Any, NoReturn

from ._arguments import choice, integer
from ._library import IsobitError, call, library, list_enum_names
from ._structs import isobit_context

__all__ = ["Context", "backends"]

BACKENDS = list_enum_names(library.isobit_backend_name)

backends = tuple(n for i, n in enumerate(BACKENDS) if i and library.isobit_backend_available(i))
"""The backends that this machine runs. All give the same bits."""


def release_with(owner: object, release: Callable[..., None], *arguments: Any) -> None:
    """Frees what C holds once its owner is gone. At exit a daemon thread may still be using it."""
    weakref.finalize(owner, release, *arguments).atexit = False


class Context:
    """A backend and threads, which any number of calls and models may share. They change no bit.

    `threads` counts the calling one, and 0 means one for each CPU.
    """

    def __init__(self, *, backend: str = "auto", threads: int = 1) -> None:
        backend_id = choice(backend, BACKENDS, "backend") or library.isobit_backend_best()
        if BACKENDS[backend_id] not in backends:
            message = f"this machine lacks the backend {backend}; it has {', '.join(backends)}"
            raise IsobitError("BACKEND", message)
        self._struct = isobit_context(sizeof(isobit_context), backend_id)
        if integer(threads, "ARGUMENT", "threads") != 1:
            pool = c_void_p()
            call(library.isobit_thread_pool_create, None, threads, pool)
            release_with(self, library.isobit_thread_pool_destroy, pool)
            self._struct.parallel = library.isobit_thread_pool_parallel(pool)

    @property
    def backend(self) -> str:
        return BACKENDS[int(self._struct.backend)]

    @property
    def threads(self) -> int:
        return int(self._struct.parallel.threads) or 1

    def __repr__(self) -> str:
        return f"Context(backend={self.backend!r}, threads={self.threads})"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Context cannot be copied or pickled; make another")


def get_context_struct(context: Context | None) -> isobit_context | None:
    if context is not None and not isinstance(context, Context):
        raise IsobitError("ARGUMENT", f"context must be an isobit.Context, not {context!r}")
    return context._struct if context else None
