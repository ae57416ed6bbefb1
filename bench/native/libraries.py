"""Direct ctypes calls into isobit and ../limits.c."""

import ctypes
from functools import partial
from typing import Any

from basics import ROOT, Array
from benchmark import Call, Implementation
from runtimes import isobit

from isobit._arrays import make_values
from isobit._library import library

DIRECTORY = ROOT / "build/bench"

limits = ctypes.CDLL(str(DIRECTORY / "limits.so"))


def address(values: Array) -> Any:
    return values.ctypes.data_as(ctypes.c_void_p)


def dot_loop(case: dict[str, Any]) -> Implementation:
    """The upper bound on a model's speed: its multiply-accumulates, and nothing else."""
    counts = ctypes.c_double(case["integerMacs"]), ctypes.c_double(case["floatMacs"])
    none = ctypes.c_double(0)
    return Implementation(
        partial(limits.dot_products, *counts), partial(limits.dot_products, none, none)
    )


def bind_run(model: isobit.Model, feed: list[Array]) -> tuple[Call, Call]:
    """A run that copies no outputs, and the same call failing at once, to measure call overhead.

    The caller keeps the model and the inputs alive.
    """
    arguments = make_values(feed), len(feed), None
    run = library.isobit_session_run
    return partial(run, model._open().model_session, *arguments), partial(run, None, *arguments)
