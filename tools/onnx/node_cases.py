"""ONNX's own node tests, as plain data."""

import pickle
import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper

CACHE = Path(__file__).resolve().parents[2] / f"build/onnx-{onnx.__version__}-node-cases.pickle"


@dataclass
class Case:
    name: str
    operator: str  # For an expanded function, the function.
    model: bytes
    inputs: dict[str, Any]
    outputs: list[Any]
    rtol: float
    atol: float


def as_array(value: Any) -> Any:
    """Sequences and absent values stay as they are."""
    if isinstance(value, onnx.TensorProto):
        return numpy_helper.to_array(value)
    return np.asarray(value) if isinstance(value, np.generic | int | float) else value


def generate_cases() -> list[Case]:
    from onnx.backend.test.case.node import collect_testcases

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tests = collect_testcases(None)
    operators = {test.name: test.model.graph.node[-1].op_type for test in tests}
    cases = []
    for test in tests:
        inputs, outputs = test.data_sets[0]
        names = [value.name for value in test.model.graph.input]
        unexpanded = re.sub(r"_expanded(_ver\d+)?$", "", test.name)
        cases.append(
            Case(
                test.name,
                operators.get(unexpanded, operators[test.name]),
                test.model.SerializeToString(),
                dict(zip(names, map(as_array, inputs), strict=False)),
                [as_array(output) for output in outputs],
                test.rtol,
                test.atol,
            )
        )
    return cases


def all_cases() -> list[Case]:
    """Generating them takes ten seconds, so they are cached in the build directory."""
    if not CACHE.exists():
        CACHE.parent.mkdir(exist_ok=True)
        CACHE.write_bytes(pickle.dumps(generate_cases()))
    cases: list[Case] = pickle.loads(CACHE.read_bytes())
    return cases


def with_constants(case: Case) -> bytes:
    """The model with each input but the first as an initializer, as weights usually are."""
    model = onnx.load_from_string(case.model)
    for value in model.graph.input[1:]:
        if isinstance(array := case.inputs.get(value.name), np.ndarray):
            model.graph.initializer.append(numpy_helper.from_array(array, value.name))
            model.graph.input.remove(value)
    return bytes(model.SerializeToString())
