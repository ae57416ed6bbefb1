"""Descriptions of a model's inputs and outputs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, cast

from ._arrays import DTYPES, Dtype
from ._library import IsobitError, library, list_enum_names, text
from ._structs import isobit_tensor_info

__all__ = ["CustomNormalization", "TensorInfo"]

# The C enum isobit_normalization, without its last value, CUSTOM.
NORMALIZATIONS = list_enum_names(library.isobit_normalization_name)[:-1]

Basis = Literal["quantization", "metadata"]
# The C enum isobit_normalization_basis. Under the first two, the file shows none.
BASES: tuple[Basis | None, ...] = (None, None, "quantization", "metadata")


class CustomNormalization(NamedTuple):
    """(p - mean) / deviation, in pixel values from 0 to 255. Each is one number, or three."""

    mean: float | Sequence[float]
    deviation: float | Sequence[float]


Normalization = Literal["raw", "unit", "signed", "imagenet"] | CustomNormalization


@dataclass(frozen=True)
class TensorInfo:
    """A model's input or output."""

    name: str
    """Its name in the model's signature, or else its tensor's."""
    dtype: Dtype
    shape: tuple[int, ...]
    """Its shape when each dynamic dimension has its default size."""
    dimensions: tuple[int | str | None, ...]
    """Each is a fixed size, or else dynamic: its name, or None if it has none."""
    scale: float = 0.0
    """0 if it is not quantized."""
    zero_point: int = 0
    normalization: Normalization | None = None
    """How to normalise an image for an input, if the file shows it."""
    normalization_basis: Basis | None = None
    """How the file shows it."""
    has_open_rank: bool = False
    """True for an input that takes any shape at all. Its `dimensions` are then empty."""
    labels: tuple[str, ...] | None = field(default=None, repr=False)
    """An output's class names from ONNX's `names`, or the lines of a .tflite label file."""
    is_probability: bool = False
    """True for an output that Sigmoid or Softmax computes. Any other score is a logit."""
    class_count: int | None = None
    """For the class ids of TFLite_Detection_PostProcess: the count, without the background."""


def read_normalization(tensor: isobit_tensor_info) -> tuple[Normalization | None, Basis | None]:
    info = tensor.normalization[0] if tensor.normalization else None
    if not info or not BASES[info.basis]:
        return None, None
    if info.normalization < len(NORMALIZATIONS):
        return cast(Normalization, NORMALIZATIONS[info.normalization]), BASES[info.basis]
    return CustomNormalization(tuple(info.mean), tuple(info.deviation)), BASES[info.basis]


def read_tensor(tensor: isobit_tensor_info) -> TensorInfo:
    name = text(tensor.signature_name or tensor.name)
    if tensor.dtype not in DTYPES:
        raise IsobitError("UNSUPPORTED", f"{name!r} is of type {text(tensor.type_name)}")
    shape = tuple(tensor.shape[: tensor.rank])
    open_names = tensor.open_names[: tensor.rank] if tensor.open_names else [None] * tensor.rank
    dimensions = tuple(
        size if open_name is None else text(open_name) or None
        for size, open_name in zip(shape, open_names, strict=True)
    )
    encoding = tensor.quantization.scale, tensor.quantization.zero_point
    return TensorInfo(
        name,
        DTYPES[tensor.dtype],
        shape,
        dimensions,
        *encoding,
        *read_normalization(tensor),
        tensor.has_open_rank,
        tuple(map(text, tensor.labels[: tensor.label_count])) or None,
        tensor.is_probability,
        tensor.class_count or None,
    )
