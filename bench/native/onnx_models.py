"""Implementations for the ONNX models that prepare_onnx.py writes."""

import json
from functools import partial
from typing import Any

import numpy as np
import onnxruntime
from basics import Array
from benchmark import Implementation, Row, run_benchmark
from checks import PEER_ERROR, are_near
from libraries import DIRECTORY, bind_run, dot_loop
from runtimes import isobit


def read_onnx_cases() -> list[dict[str, Any]]:
    return list(json.loads((DIRECTORY / "onnx.json").read_text()))


def read_inputs(case: dict[str, Any]) -> dict[str, Array]:
    return {
        name: np.fromfile(DIRECTORY / feed["file"], feed["dtype"]).reshape(feed["shape"])
        for name, feed in case["inputs"].items()
    }


def isobit_onnx(case: dict[str, Any], context: isobit.Context | None = None) -> Implementation:
    """The tests verify these models' digests, so here isobit only has to agree with itself."""
    model = isobit.Model(DIRECTORY / case["file"], outputs=case["outputs"], context=context)
    inputs = read_inputs(case)
    feed = [inputs[info.name] for info in model.inputs]
    return Implementation(
        *bind_run(model, feed), lambda: np.array_equal(model.run(feed)[0], first_output(case))
    )


def first_output(case: dict[str, Any]) -> Array:
    with isobit.Model(DIRECTORY / case["file"], outputs=case["outputs"]) as model:
        return model.run(read_inputs(case))[case["outputs"][0]]


def onnxruntime_model(case: dict[str, Any]) -> Implementation:
    """Inputs and outputs are bound once, so that Python converts nothing in a run."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(DIRECTORY / case["file"], options)
    binding = session.io_binding()
    for name, values in read_inputs(case).items():
        binding.bind_cpu_input(name, values)
    for name in case["outputs"]:
        binding.bind_output(name)
    expected = [first_output(case).ravel()]
    return Implementation(
        partial(session.run_with_iobinding, binding),
        lambda: None,
        lambda: are_near(binding.copy_outputs_to_cpu()[:1], expected, PEER_ERROR),
    )


def benchmark_onnx(rounds: int) -> dict[str, list[Row]]:
    tables: dict[str, list[Row]] = {}
    for case in read_onnx_cases():
        implementations = {
            "isobit": isobit_onnx(case),
            "onnxruntime": onnxruntime_model(case),
            "dot loop": dot_loop(case),
        }
        row = run_benchmark(
            case["name"], implementations, min(rounds, case["maxRounds"] or rounds), 1e-3
        )
        tables.setdefault("native onnx", []).append(row)
    return tables
