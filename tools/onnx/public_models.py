"""Checks isobit, or the NumPy reference, against the expected digests of the public ONNX models.

    python tools/onnx/public_models.py    # All, on each backend, on 1 and 3 threads.
    python tools/onnx/public_models.py minilm_int8 silero_vad --backend sse --threads 3
    python tools/onnx/public_models.py --command "qemu-aarch64 build/aarch64/isobit"
    python tools/onnx/public_models.py --numpy

The models come from `npm run models`, and the inputs and digests from ../shared/onnx. A model for
which either is absent is skipped. The exit status is 1 if a digest differs.
"""

import argparse
import json
import os
import shlex
import time
import wave
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from runners import (
    ROOT,
    Array,
    CliRunner,
    LibraryRunner,
    NumpyRunner,
    Runner,
    Values,
    crc32,
    isobit,
)

EXPECTED = ROOT.parent / "shared/onnx"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
MODELS = Path(os.environ.get("ISOBIT_MODELS") or CACHE / "isobit/models")
Opener = Callable[[Path], Runner]


@cache
def load_index() -> dict[str, Any]:
    return {entry["name"]: entry for entry in json.loads((EXPECTED / "index.json").read_text())}


def load_inputs(case: Any) -> Values:
    return {
        name: np.load(EXPECTED / source)
        if isinstance(source, str)
        else np.array(source["values"], source["dtype"]).reshape(source["shape"])
        for name, source in case["inputs"].items()
    }


@cache
def find_constant_values(name: str) -> set[str]:
    """The values that depend only on constants, which a trace may omit."""
    graph = onnx.load(MODELS / f"{name}.onnx").graph
    constants = {"", *(tensor.name for tensor in graph.initializer)}
    for node in graph.node:
        if constants.issuperset(node.input):
            constants.update(node.output)
    return constants


def check_cases(name: str, runner: Runner) -> Iterator[str]:
    for case in load_index()[name]["cases"]:
        inputs = load_inputs(case)
        traced = runner.trace(inputs)
        for tensor, digest in json.loads((EXPECTED / case["trace"]).read_text()).items():
            if tensor in traced and traced[tensor] != digest:
                yield f"{case['name']}: the trace first differs at {tensor}"
                break
            if tensor not in traced and tensor not in find_constant_values(name):
                yield f"{case['name']}: the trace lacks {tensor}"
                break
        outputs = runner.run(inputs)
        for tensor, expected in case["outputs"].items():
            actual = {"shape": list(outputs[tensor].shape), "crc32": crc32(outputs[tensor])}
            if actual != expected:
                yield f"{case['name']}: output {tensor} is {actual}, not {expected}"


def check_stream(name: str, runner: Runner) -> Iterator[str]:
    hop, window = 512, 576
    with wave.open(str(EXPECTED / "inputs/speech.wav")) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2") / np.float32(32768)
    state: Array = np.zeros((2, 1, 128), np.float32)
    for k, step in enumerate(load_index()[name]["steps"]):
        sound = samples[None, hop * k : hop * k + window]
        output, state = runner.run({"input": sound, "state": state, "sr": np.array(16000)}).values()
        if (actual := {"output": output.item(), "state_crc32": crc32(state)}) != step:
            yield f"step {k} gives {actual}, not {step}"
            return


def encode_speech(open_runner: Opener) -> Array:
    """The encoder's result is cached between runs, as long as it has the expected digest."""
    (case,) = load_index()["whisper_encoder"]["cases"]
    cache_path = ROOT / "build/whisper-hidden-state.npy"
    if (
        not cache_path.exists()
        or crc32(np.load(cache_path)) != case["outputs"]["last_hidden_state"]["crc32"]
    ):
        cache_path.parent.mkdir(exist_ok=True)
        with closing(open_runner(MODELS / "whisper_encoder.onnx")) as encoder:
            np.save(cache_path, encoder.run(load_inputs(case))["last_hidden_state"])
    return np.asarray(np.load(cache_path))


def check_decoding(name: str, runner: Runner, speech: Array) -> Iterator[str]:
    sides = [(layer, side) for layer in range(4) for side in ("decoder", "encoder")]
    caches = [f"{layer}.{side}.{part}" for layer, side in sides for part in ("key", "value")]
    inputs = {f"past_key_values.{key}": np.zeros((1, 6, 0, 64), np.float32) for key in caches}
    tokens = load_index()[name]["prompt"]
    for k, step in enumerate(load_index()[name]["steps"]):
        step_inputs = {"input_ids": np.array([tokens]), "use_cache_branch": np.array([k > 0])}
        outputs = runner.run({**inputs, **step_inputs, "encoder_hidden_states": speech})
        tokens = [int(outputs["logits"][0, -1].argmax())]
        if (actual := {"logits_crc32": crc32(outputs["logits"]), "token": tokens[0]}) != step:
            yield f"step {k} gives {actual}, not {step}"
            return
        for key in caches:
            if k == 0 or "decoder" in key:
                inputs[f"past_key_values.{key}"] = outputs[f"present.{key}"]


def find_differences(name: str, open_runner: Opener) -> list[str]:
    try:
        with closing(open_runner(MODELS / f"{name}.onnx")) as runner:
            if name == "whisper_decoder":
                return list(check_decoding(name, runner, encode_speech(open_runner)))
            return list((check_stream if name == "silero_vad" else check_cases)(name, runner))
    except isobit.IsobitError as error:
        return [str(error)]


def select_runners(arguments: argparse.Namespace) -> dict[str, Opener]:
    if arguments.numpy:
        return {"NumPy": NumpyRunner}
    counts = arguments.threads or [1, 3]
    if arguments.command:
        command = shlex.split(arguments.command)
        return {f"the CLI, {n} thread(s)": partial(CliRunner, command, n) for n in counts}
    if absent := set(arguments.backend or ()) - set(isobit.backends):
        print(f"skipped: this machine lacks {', '.join(absent)}")
    return {
        f"{name}, {n} thread(s)": partial(LibraryRunner, isobit.Context(backend=name, threads=n))
        for name in isobit.backends
        if name in (arguments.backend or isobit.backends) and name != arguments.without
        for n in counts
    }


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", help="of models; by default all")
    parser.add_argument("--backend", action="append", help="by default each that runs here")
    parser.add_argument("--without", help="a backend to leave out")
    parser.add_argument("--threads", action="append", type=int, help="by default 1, and then 3")
    parser.add_argument("--command", help="a build of the isobit CLI, to run instead")
    parser.add_argument("--numpy", action="store_true", help="run the NumPy reference instead")
    arguments = parser.parse_args()
    if not EXPECTED.exists():
        print(f"skipped: {EXPECTED} is absent")
        return 0
    if unknown := set(arguments.names) - load_index().keys():
        parser.error(f"{', '.join(unknown)} is not one of {', '.join(load_index())}")

    runners, status = select_runners(arguments), 0
    for name in arguments.names or load_index():
        needed = {name, name.replace("decoder", "encoder")}
        if absent := [n for n in needed if not (MODELS / f"{n}.onnx").exists()]:
            print(f"{name}: skipped: {absent[0]}.onnx is not in {MODELS}")
            continue
        for label, open_runner in runners.items():
            start = time.monotonic()
            found = find_differences(name, open_runner)
            verdict = "DIFFERENT" if found else "identical"
            print(f"{name} on {label}: {verdict} ({time.monotonic() - start:.1f} s)", flush=True)
            print("".join(f"    {line}\n" for line in found), end="")
            status |= bool(found)
    return status


if __name__ == "__main__":
    raise SystemExit(main())
