"""Resampling and log-mel spectrograms. docs/audio.md describes the options."""

from ctypes import c_bool, c_float
from typing import Any, Literal, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import INT32_MAX, choice, integer, number
from ._arrays import FLOAT32, Floats, describe, sizes, to_array
from ._context import Context, get_context_struct
from ._library import IsobitError, call, library
from ._structs import isobit_mel_options

__all__ = ["MelOptions", "log_mel_spectrogram", "resample"]


class MelOptions(TypedDict, total=False):
    sample_rate: int
    padded_length: int
    frame_length: int
    hop_length: int
    padding: Literal["reflect", "zeros", "none"]
    drop_last_frame: bool
    input_scale: float
    remove_dc: bool
    preemphasis: float
    window: Literal["hann", "hamming", "povey", "rectangular"]
    symmetric_window: bool
    fft_length: int
    power: Literal[1, 2]
    band_count: int
    min_frequency: float
    max_frequency: float
    mel_scale: Literal["slaney", "htk", "kaldi"]
    normalize_filters: bool
    log_offset: float
    log_floor: float
    log_scale: Literal["ln", "log10", "decibels"]
    dynamic_range: float
    output_offset: float
    output_scale: float
    frames_first: bool


# Each Literal of strings lists its C enum in order.
ENUMS: dict[str, tuple[str, ...]] = {
    name: MelOptions.__annotations__[name].__args__
    for name in ("padding", "window", "mel_scale", "log_scale")
}
FIELD_TYPES = {field[0]: field[1] for field in isobit_mel_options._fields_}
REQUIRED_OPTIONS = ("sample_rate", "frame_length", "hop_length", "band_count")


def to_signal(samples: ArrayLike) -> Floats:
    signal = to_array(samples, "samples", FLOAT32)
    if signal.ndim != 1:
        raise IsobitError("SHAPE", f"samples is {describe(signal)}, but must have rank 1 (mono)")
    return signal


def to_rate(value: Any, name: str) -> int:
    return integer(value, "ARGUMENT", name, 1, INT32_MAX)


def resample(
    samples: ArrayLike, *, input_rate: int, output_rate: int, context: Context | None = None
) -> Floats:
    """Band-limited resampling, to ceil(len(samples) * output_rate / input_rate) samples."""
    signal = to_signal(samples)
    rates = to_rate(input_rate, "input_rate"), to_rate(output_rate, "output_rate")
    output = np.empty(library.isobit_get_resampled_length(signal.size, *rates), FLOAT32)
    arguments = signal, signal.size, rates[0], output, output.size, rates[1]
    call(library.isobit_resample, get_context_struct(context), *arguments)
    return output


def to_field(name: str, value: Any) -> float:
    choice(name, list(MelOptions.__annotations__), "option")
    if name in ENUMS:
        return choice(value, ENUMS[name], name)
    if FIELD_TYPES[name] is c_float:
        return number(value, "ARGUMENT", name)
    if FIELD_TYPES[name] is not c_bool:
        return integer(value, "ARGUMENT", name, 0, INT32_MAX)
    if not isinstance(value, bool | np.bool_):
        raise IsobitError("ARGUMENT", f"{name} must be True or False, not {value!r}")
    return bool(value)


def log_mel_spectrogram(
    samples: ArrayLike,
    *,
    preset: Literal["whisper", "kaldi"] | None = None,
    context: Context | None = None,
    **options: Unpack[MelOptions],
) -> Floats:
    """A spectrogram of [bands, frames], or [frames, bands] for Kaldi. Options override the preset.

    Without a preset, sample_rate, frame_length, hop_length and band_count are required.
    """
    signal, struct = to_signal(samples), isobit_mel_options()
    fields = {name: to_field(name, value) for name, value in options.items()}
    if preset is None and (missing := [name for name in REQUIRED_OPTIONS if name not in fields]):
        raise IsobitError("ARGUMENT", f"without a preset, {', '.join(missing)} must be specified")
    preset_id = 0 if preset is None else 1 + choice(preset, ("whisper", "kaldi"), "preset")
    call(library.isobit_mel_options_init, preset_id, fields.get("sample_rate", 0), struct)
    for name, value in fields.items():
        setattr(struct, name, value)
    shape = sizes([0, 0])
    call(library.isobit_get_log_mel_shape, signal.size, struct, shape)
    output = np.empty(tuple(shape), FLOAT32)
    arguments = signal, signal.size, output, output.size, struct
    call(library.isobit_log_mel_spectrogram, get_context_struct(context), *arguments)
    return output
