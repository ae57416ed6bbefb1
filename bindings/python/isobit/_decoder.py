"""The CLI's image and audio decoders, each a library of its own beside the core library."""

from ctypes import CDLL, POINTER, Structure, c_bool, c_char_p, c_size_t, c_ubyte, c_uint32, c_void_p
from functools import cache
from typing import NamedTuple

import numpy as np

from ._arrays import DTYPE_IDS, FLOAT32, Array, Floats, copy_out
from ._files import File, read_contents
from ._library import IsobitError, call, find_library, text
from ._prototypes import Data, Error
from ._structs import isobit_image

__all__ = ["DecodedAudio", "decode_audio", "decode_image"]


def open_decoder(kind: str) -> CDLL:
    core = find_library()
    # find_library resolves links, so the core's name may end in a version: libisobit.so.0.2.0.
    suffix = next((each for each in core.suffixes if each in (".dylib", ".dll")), ".so")
    return CDLL(str(core.with_name(f"libisobit_{kind}{suffix}")))


@cache
def open_image_decoder() -> CDLL:
    decoder = open_decoder("image")
    image = POINTER(isobit_image)
    decoder.image_decode.argtypes = (c_void_p, c_size_t, c_bool, image, POINTER(c_size_t))
    decoder.image_decode.restype = c_char_p
    decoder.image_release.argtypes = (image,)
    decoder.image_release.restype = None
    return decoder


def decode_image(file: File) -> Array:
    """Decodes a PNG, JPEG, BMP or GIF, from a path or bytes, to the pixels that the CLI gets.

    The result is [height, width, channels] with the Exif orientation applied: uint16 for a 16-bit
    PNG, and otherwise uint8.
    """
    contents, decoder = read_contents(file, "the image"), open_image_decoder()
    image, bit_depth = isobit_image(), c_size_t()
    if failure := decoder.image_decode(
        contents.ctypes.data, contents.size, False, image, bit_depth
    ):
        reason = text(failure)
        is_limit = "pixels" in reason or "large" in reason
        code = "MEMORY" if "memory" in reason else "LIMIT" if is_limit else "FORMAT"
        raise IsobitError(code, f"cannot decode the image: {reason}")
    try:
        samples = (c_ubyte * (image.stride * image.height)).from_address(image.pixels)
        pixels = np.frombuffer(memoryview(samples), f"uint{bit_depth.value}")
        return pixels.reshape(image.height, image.width, image.channels).copy()
    finally:
        decoder.image_release(image)


class DecodedAudio(NamedTuple):
    data: Floats
    """Mono samples, nominally from -1 to 1."""
    sample_rate: int


class decoded_audio(Structure):
    """Of src/cli/audio/decode.h."""

    _fields_ = (("samples", c_void_p), ("sample_count", c_size_t), ("sample_rate", c_uint32))


@cache
def open_audio_decoder() -> CDLL:
    decoder = open_decoder("audio")
    decoder.audio_decode.argtypes = (Data, c_size_t, POINTER(decoded_audio), Error)
    decoder.audio_release.argtypes = (POINTER(decoded_audio),)
    decoder.audio_release.restype = None
    return decoder


def decode_audio(file: File) -> DecodedAudio:
    """Decodes a WAV or FLAC file, from a path or bytes, and averages its channels."""
    contents, decoder, audio = (
        read_contents(file, "the audio"),
        open_audio_decoder(),
        decoded_audio(),
    )
    call(decoder.audio_decode, contents, contents.size, audio)
    try:
        data = copy_out(DTYPE_IDS[FLOAT32], audio.samples, [audio.sample_count])
        return DecodedAudio(data, audio.sample_rate)
    finally:
        decoder.audio_release(audio)
