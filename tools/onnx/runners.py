"""Three ways to run an ONNX model: in NumPy, in isobit's library, and through its CLI."""

import json
import re
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import onnx
from numpy.typing import NDArray
from reference import run_model

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "bindings/python"))
# The scripts here take this clone's Python package from this module.
import isobit as isobit  # noqa: E402
from isobit._compare.difference import measure_difference as measure_difference  # noqa: E402

Array = NDArray[Any]
Values = dict[str, Array]


def crc32(array: Array) -> int:
    return zlib.crc32(np.ascontiguousarray(array).data)


def order_inputs(model: isobit.Model, values: Values) -> list[Array]:
    """Orders `values` as the model's inputs."""
    return [values[info.name] for info in model.inputs]


class Runner(Protocol):
    def run(self, inputs: Values) -> Values:
        """The model's outputs, by name."""

    def trace(self, inputs: Values) -> dict[str, int]:
        """The CRC-32 of each node's outputs, by name."""

    def close(self) -> None: ...


class NumpyRunner:
    def __init__(self, path: Path) -> None:
        self.model = onnx.load(path)

    def run(self, inputs: Values) -> Values:
        values = run_model(self.model, inputs)
        return {output.name: values[output.name] for output in self.model.graph.output}

    def trace(self, inputs: Values) -> dict[str, int]:
        return {name: crc32(value) for name, value in run_model(self.model, inputs).items()}

    def close(self) -> None:
        pass


class LibraryRunner:
    def __init__(self, context: isobit.Context, path: Path) -> None:
        # The expected values follow the standard's definition of dynamic quantization.
        self.model = isobit.Model(path, context=context, batch_invariant=False)

    def run(self, inputs: Values) -> Values:
        return self.model.run(inputs)

    def trace(self, inputs: Values) -> dict[str, int]:
        entries = self.model.trace(inputs)
        return {entry.name: entry.crc32 for entry in entries if "/" not in entry.node_path}

    def close(self) -> None:
        self.model.close()


class CliRunner:
    """For a build that cannot be loaded here, such as one that needs an emulator."""

    def __init__(self, command: list[str], threads: int, path: Path) -> None:
        self.command, self.threads, self.path = command, threads, path

    def call(self, subcommand: str, *arguments: str) -> Any:
        line = [*self.command, subcommand, str(self.path), *arguments, f"--threads={self.threads}"]
        return json.loads(subprocess.check_output([*line, "--json"]))

    def run_in(self, directory: Path, inputs: Values, *options: str) -> Any:
        for index, array in enumerate(inputs.values()):
            np.save(directory / f"in{index}.npy", array)
        files = (f"{name}={directory}/in{index}.npy" for index, name in enumerate(inputs))
        return self.call("run", *files, *options)

    def run(self, inputs: Values) -> Values:
        with tempfile.TemporaryDirectory() as directory:
            report = self.run_in(Path(directory), inputs, "-o", f"{directory}/result")
            return {output["name"]: np.load(output["path"]) for output in report["outputs"]}

    def trace(self, inputs: Values) -> dict[str, int]:
        names = [tensor["name"] for tensor in self.call("info")["tensors"]]
        with tempfile.TemporaryDirectory() as directory:
            self.run_in(Path(directory), inputs, "--dump", f"{directory}/dump")
            return {
                names[int(re.findall(r"\d+", file.name)[-1])]: crc32(np.load(file))
                for file in Path(directory, "dump").iterdir()
            }

    def close(self) -> None:
        pass
