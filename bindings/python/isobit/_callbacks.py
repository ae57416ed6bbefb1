"""Carries exceptions out of the Python functions that C calls, which ctypes would discard."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

Guard = Callable[[Callable[..., Any]], Callable[..., Any]]

SIGNALS = tuple(signal.valid_signals())


@contextmanager
def defer_signal_exceptions(failures: list[BaseException]) -> Iterator[None]:
    """Appends what signal handlers raise to `failures`.

    A handler may run before a callback's first line, where no `try` can catch its exception.
    """
    is_active = True

    def wrap(handler: Callable[..., Any]) -> Callable[..., None]:
        def wrapper(*arguments: Any) -> None:
            try:
                handler(*arguments)
            except BaseException as failure:
                if not is_active:
                    raise
                failures.append(failure)

        return wrapper

    is_main = threading.current_thread() is threading.main_thread()
    handlers = {number: signal.getsignal(number) for number in SIGNALS if is_main}
    wrappers = {number: wrap(each) for number, each in handlers.items() if callable(each)}
    try:
        for number, wrapper in wrappers.items():
            signal.signal(number, wrapper)
        yield
    finally:
        is_active = False
        for number, wrapper in wrappers.items():
            if signal.getsignal(number) is wrapper:  # A handler may have installed another.
                signal.signal(number, handlers[number])


@contextmanager
def callbacks() -> Iterator[Guard]:
    """Yields a decorator for callbacks, and on exit raises the first exception among them.

    After an exception, decorated callbacks return False without running.
    """
    failures: list[BaseException] = []

    def guard(function: Callable[..., Any]) -> Callable[..., Any]:
        def guarded(*arguments: Any) -> Any:
            try:
                return not failures and function(*arguments)
            except BaseException as failure:
                failures.append(failure)
                return False

        return guarded

    try:
        with defer_signal_exceptions(failures):
            yield guard
    finally:
        if failures:
            raise failures.pop(0) from None
