"""Making and verifying records. docs/records.md describes them."""

import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from ctypes import c_void_p, pointer, sizeof
from dataclasses import dataclass, field
from typing import Any, Unpack

from ._arguments import integer, string
from ._callbacks import callbacks
from ._context import Context, get_context_struct
from ._files import File, ModelOptions, create_options_struct, create_source, read_contents
from ._inputs import ForEachInput
from ._library import IsobitError, call, library
from ._record_entries import Record, RecordEntry, read_record
from ._record_steps import StepInputs, Steps, count_steps
from ._structs import isobit_record_options, isobit_tie, isobit_verdict

__all__ = ["Verdict", "parse_record", "record", "verify"]

RecordFile = Record | str | bytes | os.PathLike[str]
"""A string is the record's text."""


@dataclass(frozen=True)
class Verdict:
    """Truthy only if nothing differs."""

    same: bool
    model_differs: bool
    input_differs: bool
    first_difference: RecordEntry | None
    """The first operator or output that differs: one of `recorded.entries`."""
    message: str
    recorded: Record = field(repr=False)
    replay: Record = field(repr=False)
    """The same record, made here."""

    def __bool__(self) -> bool:
        return self.same


@contextmanager
def own_handle(destroy: Callable[[c_void_p], None]) -> Iterator[c_void_p]:
    """Yields a null handle to fill in, and destroys it on exit."""
    handle = c_void_p()
    try:
        yield handle
    finally:
        destroy(handle)


def parse_into(handle: c_void_p, record: RecordFile) -> None:
    if isinstance(record, Record):
        record = record.text
    if isinstance(record, str):
        if "\n" not in record and "\r" not in record:
            message = f"{record!r:.60} is not a record's text; give a file as a pathlib.Path"
            raise IsobitError("FORMAT", message)
        record = record.encode(errors="surrogateescape")
    contents = read_contents(record, "the record")
    call(library.isobit_record_parse, None, contents, contents.size, handle)


@contextmanager
def open_recorder(
    model: File,
    model_options: ModelOptions,
    options: isobit_record_options,
    context: Context | None = None,
) -> Iterator[c_void_p]:
    options.size = sizeof(options)
    with own_handle(library.isobit_recorder_destroy) as recorder:
        with callbacks() as guard:
            options.model = pointer(create_options_struct(model, model_options, guard))
            source = create_source(read_contents(model, "the model"), "the model", guard)
            call(
                library.isobit_recorder_create,
                get_context_struct(context),
                source,
                options,
                recorder,
            )
        yield recorder


def record_into(
    handle: c_void_p,
    model: File,
    model_options: ModelOptions,
    options: isobit_record_options,
    steps: Steps,
    context: Context | None,
) -> None:
    with open_recorder(model, model_options, options, context) as recorder:
        steps.feed(recorder)
        call(library.isobit_recorder_finish, recorder, handle)


def make_tie_structs(ties: Mapping[str, str]) -> Any:
    if not isinstance(ties, Mapping):
        raise IsobitError("ARGUMENT", f"ties must be a dict from output to input, not {ties!r}")
    pairs = [(string(a, "a tie's output"), string(b, "a tie's input")) for a, b in ties.items()]
    return (isobit_tie * len(pairs))(*(isobit_tie(*pair) for pair in pairs))


def record(
    model: File,
    *,
    inputs: StepInputs | None = None,
    stream: Sequence[StepInputs] | None = None,
    cases: int | None = None,
    steps: int | None = None,
    ties: Mapping[str, str] | None = None,
    shapes: ForEachInput[Sequence[int] | None] | None = None,
    seed: int = 0,
    model_path: str | None = None,
    input_paths: ForEachInput[str | None] | None = None,
    context: Context | None = None,
    **model_options: Unpack[ModelOptions],
) -> Record:
    """Runs a model, and records the digests of its inputs, of every operator and of its outputs.

    Every step takes `inputs` and its item of `stream`, and other inputs are seeded. `ties` maps an
    output to the input that it becomes in the next step. docs/python.md has the rest.
    """
    # For a single run, an omitted input is probably a mistake, which seeding would hide.
    needs_all = all(option is None for option in (stream, cases, steps, ties, shapes))
    cases, steps = count_steps(stream, cases, steps)
    options = isobit_record_options(
        seed=integer(seed, "ARGUMENT", "seed", 0, 2**32 - 1),
        cases=cases,
        steps=steps,
        model_path=None if model_path is None else string(model_path, "model_path"),
        ties=make_tie_structs(ties or {}),
        tie_count=len(ties or {}),
    )
    with own_handle(library.isobit_record_destroy) as handle:
        plan = Steps(cases * steps, inputs, stream, shapes, input_paths, needs_all)
        record_into(handle, model, model_options, options, plan, context)
        return read_record(handle)


def parse_record(record: RecordFile) -> Record:
    """Reads a record's text or file, and runs nothing."""
    with own_handle(library.isobit_record_destroy) as parsed:
        parse_into(parsed, record)
        return read_record(parsed)


def verify(
    record: RecordFile,
    model: File,
    *,
    inputs: StepInputs | None = None,
    stream: Sequence[StepInputs] | None = None,
    external_data: Mapping[str, File] | None = None,
    memory_limit: int | None = None,
    context: Context | None = None,
) -> Verdict:
    """Replays a record here, and reports its first difference, which is not an error.

    `inputs` and `stream` are those that were given to `record`.
    """
    model_options = ModelOptions(external_data=external_data, memory_limit=memory_limit)
    with (
        own_handle(library.isobit_record_destroy) as original,
        own_handle(library.isobit_record_destroy) as replayed,
    ):
        parse_into(original, record)
        recorded, verdict = read_record(original), isobit_verdict()
        steps = Steps(
            math.prod(count_steps(stream, recorded.cases, recorded.steps)), inputs, stream
        )
        record_into(
            replayed, model, model_options, isobit_record_options(replay=original), steps, context
        )
        call(library.isobit_record_compare, original, replayed, verdict)
        replay = read_record(replayed)
    index = verdict.first_difference
    first = recorded.entries[index] if index < len(recorded.entries) else None
    message = verdict.message.decode(errors="replace")
    return Verdict(
        verdict.same, verdict.model_differs, verdict.input_differs, first, message, recorded, replay
    )
