"""A record's contents, read from the C library."""

from ctypes import c_void_p
from dataclasses import dataclass, field

from ._files import REFERENCES
from ._library import library, list_enum_names, text
from ._structs import isobit_record_entry

__all__ = ["Record", "RecordEntry"]

KINDS = list_enum_names(library.isobit_entry_kind_name)


@dataclass(frozen=True)
class RecordEntry:
    """One line of digests."""

    kind: str
    """model, external, input, operator or output."""
    case: int
    step: int
    index: int
    """Of an input, an output, or an operator in the main graph."""
    name: str
    """The model's format, an operator's name, or an element type."""
    crc32: int
    count: int
    """A file's bytes, or an input's or output's elements."""
    shape: tuple[int, ...] | None
    """Of an input or output. None in format 1."""
    tensor: int
    """The index of an operator's output, or of the output that an input carries."""
    origin: str
    """Of an input: given, seeded, zeros or carried."""
    path: str
    node_path: str
    """Of an operator: "12", or "12/then/3" inside a branch or a loop."""
    iteration: int
    """How many times the operator ran earlier in this step."""


@dataclass(frozen=True)
class Record:
    """The digests of a model's runs."""

    text: str = field(repr=False)
    """The record as a file, for `verify` here, in JavaScript or on the command line."""
    version: str
    """Of the isobit that made it."""
    backend: str
    format: int
    reference: str
    batch_invariant: bool
    seed: int | None
    """None if no input was seeded."""
    cases: int
    steps: int
    entries: tuple[RecordEntry, ...] = field(repr=False)


def read_entry(entry: isobit_record_entry) -> RecordEntry:
    return RecordEntry(
        kind=KINDS[entry.kind],
        case=entry.case_index,
        step=entry.step,
        index=entry.index,
        name=text(entry.name),
        crc32=entry.crc32,
        count=entry.count,
        shape=tuple(entry.shape[: entry.rank]) if entry.shape else None,
        tensor=entry.tensor,
        origin=text(entry.origin),
        path=text(entry.path),
        node_path=text(entry.node_path),
        iteration=entry.iteration,
    )


def read_record(handle: c_void_p) -> Record:
    info = library.isobit_record_describe(handle)[0]
    entries = (library.isobit_record_entry_at(handle, i)[0] for i in range(info.entry_count))
    return Record(
        text=text(info.text),
        version=text(info.version),
        backend=text(info.backend),
        format=info.format,
        reference=REFERENCES[info.reference],
        batch_invariant=info.batch_invariant,
        seed=info.seed if info.seeded else None,
        cases=info.cases,
        steps=info.steps,
        entries=tuple(map(read_entry, entries)),
    )
