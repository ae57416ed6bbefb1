"""Runs one suite natively: main.py SUITE ROUNDS RESULTS.json"""

import json
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from benchmark import Call, Implementation, Row, run_benchmark
from checks import PEER_ERROR, ROUNDING_ERROR, are_near
from functions import benchmark_functions, generate_values
from libraries import DIRECTORY, bind_run, dot_loop
from numpy.typing import NDArray
from onnx_models import benchmark_onnx, isobit_onnx, read_onnx_cases
from prepare import SMALL_COUNT
from runtimes import isobit

CASES = json.loads((DIRECTORY / "models.json").read_text())
AT_ONCE = "two runs at once"


def read_case(case: dict[str, Any]) -> tuple[bytes, NDArray[Any], list[NDArray[Any]]]:
    stem = DIRECTORY / case["name"]
    expected = [np.fromfile(f"{stem}.out{k}.bin", dtype) for k, dtype in enumerate(case["outputs"])]
    feed = np.fromfile(f"{stem}.in.bin", case["input"])
    return Path(f"{stem}.tflite").read_bytes(), feed, expected


def isobit_model(case: dict[str, Any], context: isobit.Context | None = None) -> Implementation:
    file, values, expected = read_case(case)
    model = isobit.Model(file, context=context)
    feed = values.reshape(model.inputs[0].shape)

    def is_correct() -> bool:
        model.reset()
        outputs = [output.ravel() for output in model.run([feed])]
        if case["isExact"]:
            return all(map(np.array_equal, outputs, expected))
        return are_near(outputs, expected, ROUNDING_ERROR)

    return Implementation(*bind_run(model, [feed]), is_correct)


def litert_model(case: dict[str, Any]) -> Implementation:
    """The interpreter applies its XNNPACK delegate by default. Copying in and out is not timed."""
    file, feed, expected = read_case(case)
    model = Interpreter(model_content=file, num_threads=1)
    trivial = Interpreter(model_path=str(DIRECTORY / f"sqrt.{SMALL_COUNT}.tflite"), num_threads=1)
    model.allocate_tensors()
    trivial.allocate_tensors()
    details = model.get_input_details()[0]
    model.set_tensor(details["index"], feed.reshape(details["shape"]))
    indices = [output["index"] for output in model.get_output_details()]
    return Implementation(
        model.invoke,
        trivial.invoke,
        lambda: are_near([*map(model.get_tensor, indices)], expected, PEER_ERROR),
    )


def benchmark_models(rounds: int) -> dict[str, list[Row]]:
    tables: dict[str, list[Row]] = {}
    for case in CASES:
        implementations = {
            "isobit": isobit_model(case),
            "XNNPACK": litert_model(case),
            "dot loop": dot_loop(case),
        }
        table = "native float models" if case["hasFloatLayers"] else "native models"
        tables.setdefault(table, []).append(
            run_benchmark(case["name"], implementations, rounds, 1e-3)
        )
    return tables


def isobit_gelu(context: isobit.Context | None) -> Implementation:
    x = generate_values("gelu", 4_000_000)
    y = np.empty_like(x)
    return Implementation(
        partial(isobit.gelu, x, out=y, context=context),
        partial(isobit.gelu, x[:0], out=y[:0], context=context),
        lambda: np.array_equal(y, isobit.gelu(x)),
    )


def benchmark_on_threads(
    name: str, prepare: Callable[[isobit.Context | None], Implementation], rounds: int
) -> Row:
    """Two runs at once share nothing, so they show what two cores can give."""
    single, duplicate = prepare(None), prepare(None)
    with ThreadPoolExecutor(1) as second:

        def run_both(own: Call, other: Call) -> None:
            pending = second.submit(other)
            own()
            pending.result()

        implementations = {
            "isobit, 2 threads": prepare(isobit.Context(threads=2)),
            "isobit, 1 thread": single,
            AT_ONCE: Implementation(
                partial(run_both, single.run, duplicate.run),
                partial(run_both, single.idle, duplicate.idle),
            ),
        }
        row = run_benchmark(name, implementations, rounds, 1e-3)
    row["samples"][AT_ONCE] = [time / 2 for time in row["samples"][AT_ONCE]]
    return row


def benchmark_threads(rounds: int) -> dict[str, list[Row]]:
    rows = [benchmark_on_threads("gelu of 4 million values", isobit_gelu, rounds)]
    for case in CASES:
        if case["name"] in ("mobilenet_v2_int8", "deeplabv3_f32"):
            rows.append(benchmark_on_threads(case["name"], partial(isobit_model, case), rounds))
    for case in read_onnx_cases():
        if case["name"] == "minilm_int8, 128 tokens":
            rows.append(benchmark_on_threads(case["name"], partial(isobit_onnx, case), rounds))
    return {"threads": rows}


if __name__ == "__main__":
    suite = {
        "models": benchmark_models,
        "onnx": benchmark_onnx,
        "functions": benchmark_functions,
        "threads": benchmark_threads,
    }[sys.argv[1]]
    Path(sys.argv[3]).write_text(json.dumps({"tables": suite(int(sys.argv[2]))}))
