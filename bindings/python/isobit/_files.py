"""A model's file, the files in which it keeps weights, and the options for loading them."""

import os
from collections.abc import Mapping, Sequence
from ctypes import c_char, memmove, sizeof
from pathlib import Path
from typing import Any, Literal, TypedDict

import numpy as np

from ._arguments import choice, integer, string, strings
from ._arrays import Array
from ._callbacks import Guard
from ._library import IsobitError, library, list_enum_names, text
from ._structs import OpenExternal, Read, isobit_model_options, isobit_source

File = str | os.PathLike[str] | bytes | bytearray | memoryview
"""A path, or a file's contents."""

Reference = Literal["litert2.3", "tf2.19"]
REFERENCES = list_enum_names(library.isobit_reference_name)


class ModelOptions(TypedDict, total=False):
    reference: Reference
    batch: int
    batch_invariant: bool | None
    memory_limit: int | None
    signature: str | None
    outputs: Sequence[str] | None
    external_data: Mapping[str, File] | None


def to_path(file: File | Array) -> Path | None:
    return Path(file) if isinstance(file, str | os.PathLike) else None


def read_contents(file: Any, what: str) -> Array:
    if path := to_path(file):
        file = path.read_bytes()
    try:
        view = memoryview(file)
    except TypeError:
        raise IsobitError("TYPE", f"{what} must be a path or bytes, not {file!r:.60}") from None
    return np.frombuffer(view if view.c_contiguous else view.tobytes(), np.uint8)


def find_external_file(model: Path | None, name: str) -> Path:
    """The name comes from the model, so it may lead nowhere but into the model's own directory."""
    if model is None:
        cause = "bytes have no directory to look in"
    elif name.startswith("/") or "\\" in name or ":" in name or ".." in name.split("/"):
        cause = "only the model's own directory is read"
    elif not (path := model.parent / name).is_file():
        cause = f"there is no file {path}"
    elif not (
        path.resolve().is_relative_to(model.parent.resolve())
        # In the Hugging Face cache, the model and its data are links into one `blobs` directory.
        or path.resolve().parent == model.resolve().parent
    ):
        cause = "a symbolic link leads that out of the model's directory"
    else:
        return path
    message = f"the model keeps weights in {name!r}, but {cause}; give the file in external_data"
    raise IsobitError("ARGUMENT", message)


def create_source(file: File | Array, what: str, guard: Guard) -> isobit_source:
    if path := to_path(file):

        def read_file(_: Any, offset: int, buffer: int, size: int) -> bool:
            # A model may have a file for each of its weights, so none stays open.
            with path.open("rb") as opened:
                opened.seek(offset)
                return not size or opened.readinto((c_char * size).from_address(buffer)) == size

        return isobit_source(Read(guard(read_file)), None, path.stat().st_size)

    contents = read_contents(file, what)

    def read_memory(_: Any, offset: int, buffer: int, size: int) -> bool:
        memmove(buffer, contents.ctypes.data + offset, size)
        return True

    return isobit_source(Read(guard(read_memory)), None, contents.size)


def create_external_opener(model: File, external_data: Mapping[str, File], guard: Guard) -> Any:
    # Exporters write a file's name with and without "./".
    files = {name.removeprefix("./"): file for name, file in external_data.items()}
    opened = []  # C holds only the addresses of their callbacks.

    def open_external(_: Any, raw_name: bytes, source: Any) -> bool:
        name = text(raw_name).removeprefix("./")
        file = files[name] if name in files else find_external_file(to_path(model), name)
        source[0] = made = create_source(file, f"external_data[{name!r}]", guard)
        opened.append(made)
        return True

    return OpenExternal(guard(open_external))


def to_batch_invariance(option: bool | None) -> int:
    """Returns an isobit_batch_invariance."""
    if option is not None and not isinstance(option, bool | np.bool_):
        raise IsobitError("ARGUMENT", f"batch_invariant must be True or False, not {option!r:.60}")
    return {None: 0, True: 1, False: 2}[option]


def create_options_struct(model: File, options: ModelOptions, guard: Guard) -> isobit_model_options:
    for name in options:
        choice(name, list(ModelOptions.__annotations__), "option")
    struct = isobit_model_options(sizeof(isobit_model_options))
    struct.batch_invariance = to_batch_invariance(options.get("batch_invariant"))
    struct.reference = choice(options.get("reference", REFERENCES[0]), REFERENCES, "reference")
    if "batch" in options:
        struct.batch = integer(options["batch"], "SHAPE", "batch", 1)
    if (limit := options.get("memory_limit")) is not None:
        struct.memory_limit = integer(limit, "ARGUMENT", "memory_limit", 1)
    if (signature := options.get("signature")) is not None:
        struct.signature = string(signature, "signature")
    if (outputs := options.get("outputs")) is not None:
        if not outputs:
            raise IsobitError("ARGUMENT", "outputs is empty; leave it out for the model's own")
        struct.outputs, struct.output_count = strings(outputs, "outputs"), len(outputs)
    struct.open_external = create_external_opener(model, options.get("external_data") or {}, guard)
    return struct
