"""Functions against onnxruntime, MNN, SLEEF and the C library. All reuse their output."""

import ctypes
import ctypes.util
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Literal

import MNN
import numpy as np
import onnxruntime
from benchmark import Call, Implementation, Row, run_benchmark
from libraries import DIRECTORY, address, limits
from numpy.typing import NDArray
from prepare import SETTINGS, SMALL_COUNT
from runtimes import isobit

Floats = NDArray[np.float32]
# An implementation bound to an input: its call, and a getter for its result. None if unsupported.
Bound = tuple[Call, Callable[[], Any]] | None
Binder = Callable[[str, Floats], Bound]

ELEMENTARY = (
    "exp expm1 log log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf erfc"
)
MNN_HARDSWISH = 31

libm = ctypes.CDLL(ctypes.util.find_library("m"))
sleef = ctypes.CDLL(ctypes.util.find_library("sleef"))


def generate_values(name: str, count: int) -> Floats:
    low, high = SETTINGS["domains"].get(name, (-10, 10))
    return np.random.default_rng(1).uniform(low, high, count).astype(np.float32)


def bind_isobit(mode: Literal["exact", "fast"], name: str, x: Floats) -> Bound:
    y = np.empty_like(x)
    return partial(getattr(isobit, name), x, mode=mode, out=y), lambda: y


def bind_onnxruntime(name: str, x: Floats) -> Bound:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(DIRECTORY / f"{name}.{x.size}.onnx", options)
    y = np.empty_like(x)
    binding = session.io_binding()
    binding.bind_input("x", "cpu", 0, np.float32, x.shape, x.ctypes.data)
    binding.bind_output("y", "cpu", 0, np.float32, y.shape, y.ctypes.data)
    return partial(session.run_with_iobinding, binding), lambda: y


def write_mnn_model(name: str, count: int) -> Path:
    path = DIRECTORY / f"{name}.{count}.mnn"
    if name == "hardswish":
        # MNN has this kernel, but its Python API cannot name it. Two other one-function models
        # differ only in the function's code, which shows where to put this one's.
        one, other = (write_mnn_model(each, count).read_bytes() for each in ("erf", "asinh"))
        pairs = zip(one, other, strict=True)
        path.write_bytes(bytes(a if a == b else MNN_HARDSWISH for a, b in pairs))
    else:
        source = MNN.expr.placeholder([count], MNN.expr.NCHW, MNN.expr.float)
        MNN.expr.save([getattr(MNN.expr, name)(source)], str(path))
    return path


def bind_mnn(name: str, x: Floats) -> Bound:
    interpreter = MNN.Interpreter(str(write_mnn_model(name, x.size)))
    session = interpreter.createSession({"numThread": 1})
    feed = MNN.Tensor(x.shape, MNN.Halide_Type_Float, x, MNN.Tensor_DimensionType_Caffe)
    interpreter.getSessionInput(session).copyFrom(feed)
    return (
        partial(interpreter.runSession, session),
        lambda: np.array(interpreter.getSessionOutput(session).getData()),
    )


def bind_loop(loop: Any, function: Any, x: Floats) -> Bound:
    y = np.empty_like(x)
    return partial(loop, function, address(x), address(y), ctypes.c_size_t(x.size)), lambda: y


def bind_sleef(name: str, x: Floats) -> Bound:
    """Its 3.5 ULP version, where it has one."""
    for accuracy in ("u35", "u10", "u15"):
        symbol = f"Sleef_{name}f{limits.float_lanes()}_{accuracy}"
        if hasattr(sleef, symbol):
            return bind_loop(limits.map_vectors, getattr(sleef, symbol), x)
    return None


def bind_libm(name: str, x: Floats) -> Bound:
    return bind_loop(limits.map_scalars, getattr(libm, f"{name}f"), x)


def benchmark_function(name: str, binders: dict[str, Binder], rounds: int) -> Row:
    x = generate_values(name, SETTINGS["count"])
    expected, copied = getattr(isobit, name)(x), np.empty_like(x)

    def is_correct(result: Callable[[], Any]) -> bool:
        return bool(np.allclose(result(), expected, rtol=1e-2, atol=1e-2))

    implementations = {}
    for label, bind in binders.items():
        full_call, empty_call = bind(name, x), bind(name, x[:SMALL_COUNT])
        if full_call and empty_call:
            implementations[label] = Implementation(
                full_call[0], empty_call[0], partial(is_correct, full_call[1])
            )
    copy = partial(limits.copy_floats, address(x), address(copied))
    sizes = ctypes.c_size_t(x.size), ctypes.c_size_t(0)
    implementations["copy"] = Implementation(partial(copy, sizes[0]), partial(copy, sizes[1]))
    return run_benchmark(name, implementations, rounds, 1e-9 * x.size)


def benchmark_functions(rounds: int) -> dict[str, list[Row]]:
    fast: dict[str, Binder] = {
        "isobit fast": partial(bind_isobit, "fast"),
        "onnxruntime": bind_onnxruntime,
        "MNN": bind_mnn,
        "SLEEF": bind_sleef,
    }
    exact: dict[str, Binder] = {"isobit exact": partial(bind_isobit, "exact"), "libm": bind_libm}
    return {
        "native functions": [
            benchmark_function(name, fast, rounds) for name in SETTINGS["compared"]
        ],
        "native exact": [benchmark_function(name, exact, rounds) for name in ELEMENTARY.split()],
    }
