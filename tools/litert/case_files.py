"""Writes the files of tests/golden/cases."""

from collections.abc import Callable

import numpy as np
from basics import ROOT, Array
from builder import Graph

DIRECTORY = ROOT / "tests/golden/cases"
UNIT = (1.0, 0)


def case(build: Callable[[Graph], bytes]) -> None:
    """Writes a model under the name of the function that builds it."""
    DIRECTORY.mkdir(exist_ok=True)
    (DIRECTORY / f"{build.__name__}.tflite").write_bytes(build(Graph()))


def write_golden(
    name: str, model: bytes, inputs: list[Array], outputs: list[Array], label: str = "given"
) -> None:
    """Writes a directory with a model, its inputs and the expected outputs."""
    directory = DIRECTORY / name
    directory.mkdir(exist_ok=True)
    (directory / "model.tflite").write_bytes(model)
    for kind, arrays in ("in", inputs), ("out", outputs):
        for index, array in enumerate(arrays):
            np.save(directory / f"{label}.{kind}{index}.npy", array)
