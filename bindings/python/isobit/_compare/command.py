"""Runs a model in isobit and in another runtime, and reports each tensor that differs."""

import json
import math
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .._arrays import Array, describe
from .._files import REFERENCES, ModelOptions
from .._library import IsobitError
from .._model import Model, TraceEntry
from .difference import Difference, measure_difference
from .inputs import parse_image_options, parse_shapes, read_inputs, seed_inputs
from .peers import KERNELS, LiteRt, OnnxRuntime, Peer, canonicalize_nans

ABOUT = """Runs a model in isobit and in LiteRT or onnxruntime, and compares every tensor.
The exit status is 0 if they agree, 1 if they differ and 2 for an error."""

MAX_NAME_LENGTH = 72
DUMPED_NAME = re.compile(r"\d{3,}_[A-Z].*_t\d+\.npy")


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="a .tflite or ONNX file")
    add("inputs", nargs="*", metavar="IN", help="[NAME=]FILE, a .npy file or an image; or seeded")
    add("--shape", action="append", default=[], metavar="NAME=1x576", help="of a seeded input")
    normalizations = "raw, unit, signed, imagenet or MEAN:STD; by default the model's"
    add("--normalize", default="auto", metavar="HOW", help=f"images: {normalizations}")
    add("--fit", choices=("stretch", "crop", "contain"), help="images: by default stretch")
    add("--size", metavar="WxH", help="images: a dynamic width and height")
    add("--multiple-of", type=int, metavar="N", help="images: round a dynamic size to a multiple")
    add("--outputs", metavar="NAME,...", help="the tensors to use as outputs")
    add("--json", action="store_true", help="print the report as JSON")
    add("--kernels", choices=KERNELS, help="LiteRT's; by default reference")
    add("--reference", choices=REFERENCES, default=REFERENCES[0], help="what isobit follows")
    add("--max-error", type=float, metavar="X", help="let each output's relative error be up to X")
    add(
        "--dump",
        type=Path,
        metavar="DIRECTORY",
        help="write both sides' tensors, for `isobit diff`",
    )


def run_peer(
    arguments: Namespace, model: Model, inputs: Sequence[Array], trace: Sequence[TraceEntry]
) -> tuple[Peer, dict[TraceEntry, Array]]:
    peer: Peer
    try:
        if model.format == "tflite":
            peer = LiteRt(arguments.model.read_bytes(), arguments.kernels or "reference")
        else:
            traced_names = [entry.name for entry in trace]
            peer = OnnxRuntime(arguments.model, [info.name for info in model.inputs], traced_names)
        peer.run(inputs)
        return peer, {entry: peer.get_value(entry) for entry in trace}
    except IsobitError:
        raise
    except Exception as error:  # onnxruntime's exceptions have no narrower base.
        other = "LiteRT" if model.format == "tflite" else "onnxruntime"
        raise IsobitError("UNSUPPORTED", f"{other} could not run the model: {error}") from error


def write_dump(directory: Path, layer_count: int, tensors: dict[TraceEntry, Array]) -> None:
    """Names the files as `isobit run --dump` does, and like it removes those of an earlier dump."""
    directory.mkdir(parents=True, exist_ok=True)
    for path in directory.iterdir():
        if DUMPED_NAME.fullmatch(path.name):
            path.unlink()
    digits = len(f"{layer_count - 1:03}")
    for entry, array in tensors.items():
        np.save(directory / f"{entry.index:0{digits}}_{entry.operator}_t{entry.tensor}.npy", array)


def make_printable(name: str) -> str:
    """A name may hold any bytes, and converters join those of all the layers that they fuse."""
    shown = name if name.isprintable() else ascii(name)
    return shown if len(shown) <= MAX_NAME_LENGTH else f"{shown[: MAX_NAME_LENGTH - 3]}..."


def print_table(differences: dict[TraceEntry, Difference]) -> None:
    width = max(len("operator"), *(len(entry.operator) for entry in differences))
    print(f"\n{'':5} {'operator':{width}} {'differ':>9} {'largest':>9} {'relative':>9}  tensor")
    for entry, difference in differences.items():
        percent = 100 * difference.count / max(math.prod(entry.shape), 1)
        errors = f"{percent:8.3g}% {difference.largest:9.3g} {difference.relative:9.2g}"
        name = make_printable(entry.name)
        print(f"{entry.index:5} {entry.operator:{width}} {errors}  {name}")
    first, difference = next(iter(differences.items()))
    node = f"operator {first.index} ({first.operator})"
    print(f"\nThe first difference is at {node}: {difference.message}.")


def collect_inputs(
    arguments: Namespace, model: Model, options: ModelOptions
) -> tuple[list[Array], list[bool]]:
    """Returns the inputs, and whether each is seeded."""
    inputs, shapes = model._open().inputs, parse_shapes(arguments.shape)
    image_options = parse_image_options(arguments)
    arrays = read_inputs(inputs, arguments.inputs, not shapes, image_options)
    for name in shapes:
        if arrays[inputs.find(name)] is not None:
            raise IsobitError("ARGUMENT", f"--shape: {name!r} has a shape already, from its file")
    return seed_inputs(arguments.model, options, arrays, shapes), [each is None for each in arrays]


def to_json_number(value: float) -> float | str:
    """JSON has no infinity."""
    return value if math.isfinite(value) else "Infinity"


def to_json_difference(entry: TraceEntry, difference: Difference) -> dict[str, Any]:
    return {
        "index": entry.index,
        "operator": entry.operator,
        "tensor": entry.tensor,
        "name": entry.name,
        "size": math.prod(entry.shape),
        "differing": difference.count,
        "largest_error": to_json_number(difference.largest),
        "relative_error": to_json_number(difference.relative),
    }


def compare(arguments: Namespace) -> int:
    # The other runtimes follow the standard, and expose no tensors inside branches and loops.
    options = ModelOptions(reference=arguments.reference, batch_invariant=False)
    if arguments.outputs is not None:
        options["outputs"] = arguments.outputs.split(",")
    model = Model(arguments.model, **options)
    if arguments.kernels and model.format != "tflite":
        raise IsobitError("ARGUMENT", "--kernels chooses LiteRT's, but this is an ONNX model")
    inputs, seeded_flags = collect_inputs(arguments, model, options)
    trace = [entry for entry in model.trace(inputs, values=True) if "/" not in entry.node_path]
    peer, theirs = run_peer(arguments, model, inputs, trace)
    ours = {entry: entry.data for entry in trace if entry.data is not None}
    differences = {
        entry: difference
        for entry, array in ours.items()
        if (
            difference := measure_difference(
                canonicalize_nans(array), theirs[entry], entry.zero_point
            )
        )
    }
    if directory := arguments.dump:
        layer_count = model._open().info.layer_count
        write_dump(directory / "isobit", layer_count, ours)
        write_dump(directory / peer.name, layer_count, theirs)

    errors = {entry.tensor: difference.relative for entry, difference in differences.items()}
    output_errors = [errors.get(index, 0) for index in model._output_tensors]
    passes = not differences or (
        arguments.max_error is not None and max(output_errors) <= arguments.max_error
    )
    described_inputs = list(zip(model.inputs, inputs, seeded_flags, strict=True))
    described_outputs = list(zip(model.outputs, output_errors, strict=True))
    if arguments.json:
        report = {
            "ok": passes,
            "peer": peer.description,
            "inputs": [
                {"name": info.name, "shape": array.shape, "seeded": is_seeded}
                for info, array, is_seeded in described_inputs
            ],
            "tensors": len(trace),
            "differences": [to_json_difference(*each) for each in differences.items()],
            "outputs": [
                {"name": info.name, "relative_error": to_json_number(error)}
                for info, error in described_outputs
            ],
        }
        print(json.dumps(report, indent=2))
        return 0 if passes else 1

    source = ", on seeded inputs" if any(seeded_flags) else ""
    print(f"{arguments.model}: isobit against {peer.description}{source}")
    for info, array, is_seeded in described_inputs:
        if is_seeded and info.dimensions != info.shape:
            print(f"  {make_printable(info.name)}: seeded, {describe(array)}")
    if not differences:
        print(f"OK: All {len(trace)} tensors have the same bits.")
        return 0
    print_table(differences)
    for info, error in described_outputs:
        print(f"Output {make_printable(info.name)} has a relative error of {error:.2g}.")
    print(f"{'OK' if passes else 'DIFFERENT'}: {len(differences)} of {len(trace)} tensors differ.")
    return 0 if passes else 1
