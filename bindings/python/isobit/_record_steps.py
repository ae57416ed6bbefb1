"""Feeds a recorder its inputs, step by step."""

from collections.abc import Sequence
from ctypes import c_void_p
from dataclasses import dataclass

from numpy.typing import ArrayLike

from ._arguments import integer, strings
from ._arrays import Array, make_value, sizes
from ._inputs import ForEachInput, Inputs
from ._library import IsobitError, call, library
from ._structs import isobit_value

StepInputs = ForEachInput[ArrayLike | None]


def count_steps(
    stream: Sequence[StepInputs] | None, cases: int | None, steps: int | None
) -> tuple[int, int]:
    """Returns the case count and the steps per case. Defaults follow from the stream's length."""
    if stream is not None and not isinstance(stream, Sequence):
        message = f"stream must be a list of each step's inputs, not {type(stream).__name__}"
        raise IsobitError("TYPE", message)
    total = 1 if stream is None else len(stream)
    cases = None if cases is None else integer(cases, "ARGUMENT", "cases", 1)
    steps = (
        max(total // (cases or 1), 1) if steps is None else integer(steps, "ARGUMENT", "steps", 1)
    )
    cases = cases or max(total // steps, 1)
    if stream is not None and total != cases * steps:
        message = f"stream has {total} items, not {cases} case(s) of {steps} step(s)"
        raise IsobitError("SHAPE", message)
    return cases, steps


def make_placeholder(shape: Sequence[int] | None) -> isobit_value:
    """An input for the recorder to generate. Without `shape`, it chooses one."""
    if shape is None:
        return isobit_value()
    return isobit_value(
        rank=len(shape), shape=sizes([integer(n, "SHAPE", "a size") for n in shape])
    )


def convert_inputs(
    inputs: Inputs, values: StepInputs | None, needs_all: bool = False
) -> dict[int, Array]:
    ordered = [] if values is None else inputs.in_order(values)
    return {i: inputs.array(i, v) for i, v in enumerate(ordered) if needs_all or v is not None}


@dataclass(frozen=True)
class Steps:
    count: int
    fixed: StepInputs | None
    stream: Sequence[StepInputs] | None
    shapes: ForEachInput[Sequence[int] | None] | None = None
    paths: ForEachInput[str | None] | None = None
    needs_all: bool = False

    def feed(self, recorder: c_void_p) -> None:
        inputs = Inputs(c_void_p(library.isobit_recorder_model(recorder)))
        paths = strings([path or "" for path in inputs.in_order(self.paths or {})], "input_paths")
        placeholders = [make_placeholder(shape) for shape in inputs.in_order(self.shapes or {})]
        fixed = convert_inputs(inputs, self.fixed, self.needs_all)
        for step in range(self.count):
            arrays = fixed | convert_inputs(inputs, self.stream[step] if self.stream else None)
            values = [
                make_value(arrays[i]) if i in arrays else v for i, v in enumerate(placeholders)
            ]
            structs = (isobit_value * len(values))(*values)
            call(library.isobit_recorder_step, recorder, structs, len(values), paths)
