"""The inputs of a comparison: read from files, or seeded."""

import zlib
from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from .._arrays import Array, copy_out
from .._decoder import decode_image
from .._files import ModelOptions
from .._image import ImageOptions, image_to_input
from .._inputs import Inputs
from .._library import IsobitError, library
from .._record_steps import Steps
from .._records import open_recorder
from .._structs import isobit_record_options
from .._tensors import CustomNormalization, TensorInfo

# The decoder refuses these by their format's name.
UNSUPPORTED_SUFFIXES = (".webp", ".heic", ".heif", ".avif", ".tif", ".tiff")
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", *UNSUPPORTED_SUFFIXES)


def fit_rank(array: Array, info: TensorInfo) -> Array:
    """As for `isobit run`, a file may lack dimensions of 1. A missing batch is the most likely."""
    missing = len(info.shape) - array.ndim
    padded = [(1,) * n + array.shape + (1,) * (missing - n) for n in range(missing, -1, -1)]
    fixed = [(axis, size) for axis, size in enumerate(info.dimensions) if isinstance(size, int)]
    matching = next((shape for shape in padded if all(shape[i] == size for i, size in fixed)), None)
    if info.has_open_rank or matching == array.shape:
        return array
    is_default = array.squeeze().shape == tuple(size for size in info.shape if size != 1)
    return array.reshape(info.shape if is_default else matching or array.shape)


def read_input(path: Path, info: TensorInfo, image_options: ImageOptions) -> Array:
    if path.suffix.lower() in IMAGE_SUFFIXES:
        try:
            return image_to_input(decode_image(path), info, **image_options)
        except IsobitError as error:
            message = str(error).replace("`normalization`", "--normalize")
            raise IsobitError(error.code, f"{path}: {message}") from None
    with path.open("rb") as file:
        try:
            array = np.lib.format.read_array(file)
        except (ValueError, EOFError) as error:
            raise IsobitError("FORMAT", f"{path} is not a .npy file of numbers: {error}") from None
    return fit_rank(array, info)


def read_archive(path: Path, inputs: Inputs, named_index: int | None = None) -> dict[int, Array]:
    """The arrays of a .npz file, by input index. As for `isobit run`, their names must match."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            arrays = {name: np.asarray(archive[name]) for name in archive.files}
    except (ValueError, EOFError, BadZipFile, zlib.error) as error:
        raise IsobitError("FORMAT", f"{path} is not a .npz file of numbers: {error}") from None
    indices = range(len(inputs.infos)) if named_index is None else [named_index]
    matches = {}
    for index in indices:
        info = inputs.infos[index]
        only_name = list(arrays) if len(arrays) == len(indices) == 1 else []
        if names := [name for name in (info.name, f"arr_{index}", *only_name) if name in arrays]:
            matches[index] = fit_rank(arrays[names[0]], info)
    if len(matches) < min(len(indices), max(len(arrays), 1)):
        missing = next(inputs.label(index) for index in indices if index not in matches)
        message = f"{path} has no array for {missing}; it has: {', '.join(arrays)}"
        raise IsobitError("ARGUMENT", message)
    return matches


def is_archive(path: str) -> bool:
    return path.lower().endswith(".npz")


def read_inputs(
    inputs: Inputs, arguments: Sequence[str], needs_all: bool, image_options: ImageOptions
) -> list[Array | None]:
    """Each argument is NAME=FILE, or FILE for the next input that has none."""
    unnamed = [each for each in arguments if "=" not in each or Path(each).exists()]
    named = (each.split("=", 1) for each in arguments if each not in unnamed)
    files = {inputs.find(name): file for name, file in named}
    has_duplicate = len(files) + len(unnamed) != len(arguments)
    arrays: dict[int, Array] = {}
    for path in filter(is_archive, unnamed):
        arrays.update(read_archive(Path(path), inputs))
    ordered = [each for each in unnamed if not is_archive(each)]
    unassigned = [i for i in range(len(inputs.infos)) if i not in files and i not in arrays]
    has_too_few = needs_all and bool(arguments) and len(ordered) < len(unassigned)
    if has_duplicate or has_too_few or len(ordered) > len(unassigned):
        names = ", ".join(info.name for info in inputs.infos)
        raise IsobitError("ARGUMENT", f"give no input files, or one for each of: {names}")
    files.update(zip(unassigned, ordered, strict=False))
    for i, path in files.items():
        if is_archive(path):
            arrays.update(read_archive(Path(path), inputs, i))
        else:
            arrays[i] = read_input(Path(path), inputs.infos[i], image_options)
    return [inputs.array(i, arrays[i]) if i in arrays else None for i in range(len(inputs.infos))]


def parse_image_options(arguments: Namespace) -> ImageOptions:
    """--normalize is a name or MEAN:STD, and --size is WIDTHxHEIGHT, as for `isobit run`."""
    options = ImageOptions(normalization=arguments.normalize, multiple_of=arguments.multiple_of)
    if arguments.fit:
        options["fit"] = arguments.fit
    try:
        if ":" in arguments.normalize:
            parts = arguments.normalize.split(":")
            mean, deviation = ([float(each) for each in part.split(",")] for part in parts)
            options["normalization"] = CustomNormalization(mean, deviation)
    except ValueError:
        message = f"--normalize takes a name or MEAN:STD, not {arguments.normalize!r}"
        raise IsobitError("ARGUMENT", message) from None
    if arguments.size is not None:
        width, _, height = arguments.size.partition("x")
        if not (width.isdecimal() and height.isdecimal()):
            raise IsobitError("ARGUMENT", f"--size takes WIDTHxHEIGHT, not {arguments.size!r}")
        options["size"] = int(width), int(height)
    return options


def parse_shapes(arguments: Sequence[str]) -> dict[str, list[int]]:
    """Each argument is NAME=1x576, or several of those separated by commas."""
    shapes = {}
    for pair in (pair for each in arguments for pair in each.split(",")):
        name, separator, shape = pair.rpartition("=")
        sizes = shape.split("x")
        if not separator or not all(size.isdecimal() and len(size) < 10 for size in sizes):
            message = f"--shape takes a name and sizes, as in input=1x576, not {pair!r}"
            raise IsobitError("ARGUMENT", message)
        if name in shapes:
            raise IsobitError("ARGUMENT", f"--shape: {name!r} has a shape already")
        shapes[name] = list(map(int, sizes))
    return shapes


def seed_inputs(
    model: Path,
    options: ModelOptions,
    arrays: Sequence[Array | None],
    shapes: Mapping[str, Sequence[int]],
) -> list[Array]:
    """Replaces each None with the input that `isobit record` generates for it."""
    if all(array is not None for array in arrays):
        return [array for array in arrays if array is not None]
    with open_recorder(model, options, isobit_record_options()) as recorder:
        Steps(1, arrays, None, shapes).feed(recorder)

        def copy_input(index: int) -> Array:
            value = library.isobit_recorder_generated_input(recorder, index)[0]
            return copy_out(value.dtype, value.data, value.shape[: value.rank])

        return [copy_input(i) if array is None else array for i, array in enumerate(arrays)]
