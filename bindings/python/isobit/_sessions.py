"""Owns a loaded model and its sessions, and lends each session to one thread at a time."""

import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from ctypes import c_void_p

from ._context import Context, release_with
from ._inputs import Inputs
from ._library import IsobitError, call, library

# A fork waits for the runs of stateful models, so that the child inherits neither a held lock nor a
# half-written state. Meanwhile `fork_lock` keeps new runs from starting.
fork_lock = threading.RLock()
stateful_sessions: "weakref.WeakSet[Sessions]" = weakref.WeakSet()
held_for_fork = threading.local()


def acquire_state_locks() -> None:
    held_for_fork.locks = locks = ExitStack()
    locks.enter_context(fork_lock)
    for sessions in list(stateful_sessions):
        locks.enter_context(sessions.state_lock)


def release_state_locks() -> None:
    held_for_fork.locks.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=acquire_state_locks,
        after_in_parent=release_state_locks,
        after_in_child=release_state_locks,
    )


def destroy(model: c_void_p, sessions: list[c_void_p], _context: Context | None) -> None:
    """`_context` keeps the thread pool alive until then."""
    for session in sessions:
        library.isobit_session_destroy(session)
    library.isobit_model_destroy(model)


class Sessions:
    """The model is freed with this object, so a call that holds it is safe from `close`."""

    def __init__(self, model: c_void_p, context: Context | None) -> None:
        self.model = model
        self.created: list[c_void_p] = []
        release_with(self, destroy, model, self.created, context)
        self.info = library.isobit_model_describe(model)[0]
        self.inputs = Inputs(model)
        self.model_session = c_void_p(library.isobit_model_session(model))
        self.available = [self.model_session]
        # Reentrant, so that a signal handler can fork during a run.
        self.state_lock = threading.RLock()
        if self.info.stateful:
            with fork_lock:
                stateful_sessions.add(self)

    @contextmanager
    def borrow(self) -> Iterator[c_void_p]:
        """A stateful model has one session, under a lock. Other models create more on demand."""
        if self.info.stateful:
            yield from self.borrow_stateful()
            return
        try:
            session = self.available.pop()
        except IndexError:
            session = c_void_p()
            call(library.isobit_session_create, self.model, session)
            self.created.append(session)
        try:
            yield session
        finally:
            self.available.append(session)

    def borrow_stateful(self) -> Iterator[c_void_p]:
        """Any exception, such as KeyboardInterrupt, undoes the borrower's run."""
        with fork_lock:
            pass
        with self.state_lock:
            if not self.available:
                raise IsobitError("ARGUMENT", "a stateful model cannot run during its own run")
            library.isobit_session_commit(self.model_session)
            try:
                yield self.available.pop()
            except BaseException:
                library.isobit_session_rollback(self.model_session)
                raise
            finally:
                self.available = [self.model_session]
