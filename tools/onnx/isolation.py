"""Runs checks in another process, so that a crash or a hang is one verdict among many."""

import multiprocessing
import signal
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
TIMEOUT_SECONDS = 60


def send_results(check: Callable[[Item], Result], items: Sequence[Item], pipe: Connection) -> None:
    for item in items:
        signal.alarm(TIMEOUT_SECONDS)
        result = check(item)
        signal.alarm(0)
        pipe.send(result)


def map_isolated(
    check: Callable[[Item], Result], items: Sequence[Item], crashed: Callable[[str], Result]
) -> Iterator[Result]:
    """One result for each item. After a crash, a new process continues with the next."""
    context, done = multiprocessing.get_context("fork"), 0
    while done < len(items):
        receiver, sender = context.Pipe(duplex=False)
        process = context.Process(target=send_results, args=(check, items[done:], sender))
        process.start()
        sender.close()
        while done < len(items):
            done += 1
            try:
                yield receiver.recv()
            except EOFError:
                process.join()
                code = process.exitcode or 0
                yield crashed(signal.strsignal(-code) or "" if code < 0 else f"exit status {code}")
                break
        process.join()
