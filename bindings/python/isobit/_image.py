"""Pixels to a model's input, and coordinates in that input back to the image."""

from collections.abc import Mapping, Sequence
from ctypes import c_char_p, c_int, sizeof
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import choice, int32, integer, number
from ._arrays import DTYPE_IDS, DTYPES, FLOAT32, UINT8, Array, Dtype, describe, sizes, to_array
from ._context import Context, get_context_struct
from ._library import IsobitError, call, library
from ._structs import isobit_image, isobit_image_options, isobit_image_placement, isobit_rectangle
from ._tensors import NORMALIZATIONS, CustomNormalization, Normalization, TensorInfo

__all__ = ["Placement", "Rectangle", "image_to_input", "place_image"]

UINT16 = np.dtype(np.uint16)
# The Pillow modes whose values are grey or RGB samples. Those of the others would be misread.
PLAIN_MODES = ("L", "LA", "RGB", "RGBA", "I;16", "I;16L", "I;16B")
EXIF_ORIENTATION_TAG = 0x112
# The C enum isobit_image_fit, whose last value is the default.
FITS = ("stretch", "crop", "contain")
FIT_AUTO = len(FITS)


class Rectangle(NamedTuple):
    """In pixels, from the top left corner."""

    x: int
    y: int
    width: int
    height: int


class ImageOptions(TypedDict, total=False):
    normalization: Normalization | Literal["auto"]
    fit: Literal["stretch", "crop", "contain"]
    layout: Literal["auto", "nhwc", "nchw"]
    crop: tuple[int, int, int, int] | None
    background: int | Sequence[int] | None
    size: tuple[int, int] | Mapping[str, int] | None
    multiple_of: int | None
    own_size: bool


@dataclass(frozen=True)
class Placement:
    """The part `from_` of the image fills the part `to` of an input of this width and height."""

    from_: Rectangle
    to: Rectangle
    width: int
    height: int

    def to_picture(self, x: float, y: float) -> tuple[float, float]:
        """Maps coordinates in the input's pixels to the image's."""
        source, target = self.from_, self.to
        return (
            source.x + (x - target.x) * source.width / target.width,
            source.y + (y - target.y) * source.height / target.height,
        )


def read_pillow_image(image: Any) -> Array:
    """Expands a palette or a colour key, and applies the Exif orientation, as the decoder does."""
    if image.mode not in (*PLAIN_MODES, "1", "P", "PA"):
        raise IsobitError("TYPE", f'the image has the mode {image.mode}; use its .convert("RGB")')
    has_alpha = image.mode == "PA" or "transparency" in image.info
    grey, colour = ("LA", "RGBA") if has_alpha else ("L", "RGB")
    mode = {"1": grey, "L": grey, "P": colour, "PA": colour, "RGB": colour}.get(image.mode)
    pixels = np.asarray(image.convert(mode) if mode and mode != image.mode else image)
    # Read after the pixels: loading a TIFF applies its orientation and removes the tag.
    orientation = image.getexif().get(EXIF_ORIENTATION_TAG)
    if orientation in (2, 3, 7, 8):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 6, 7):
        pixels = pixels[::-1]
    return pixels.swapaxes(0, 1) if orientation in (5, 6, 7, 8) else pixels


def to_pixels(image: ArrayLike) -> Array:
    is_pillow = hasattr(image, "getbands") and hasattr(image, "getexif")
    pixels = to_array(read_pillow_image(image) if is_pillow else image, "image", UINT8, UINT16)
    if pixels.ndim == 2:
        return pixels[..., np.newaxis]
    if pixels.ndim != 3 or not 1 <= pixels.shape[2] <= 4:
        rule = "must be [height, width] or [height, width, channels], with 1 to 4 channels"
        raise IsobitError("SHAPE", f"image is {describe(pixels)}, but {rule}")
    return pixels


def to_image_struct(pixels: Array) -> isobit_image:
    height, width, channels = pixels.shape
    return isobit_image(pixels.ctypes.data, width, height, channels)


def to_rgb(value: Any, what: str, dtype: Dtype) -> Array:
    levels = to_array(np.asarray(value).tolist(), what, dtype)
    if levels.shape not in ((), (1,), (3,)):
        raise IsobitError("SHAPE", f"{what} must have 1 or 3 values, not {levels.size}")
    return np.full(3, levels)


def set_normalization(struct: isobit_image_options, normalization: Normalization | str) -> None:
    if not isinstance(normalization, CustomNormalization):
        struct.normalization = choice(normalization, NORMALIZATIONS, "normalization")
        return
    struct.normalization = len(NORMALIZATIONS)
    struct.mean[:] = to_rgb(normalization.mean, "mean", FLOAT32).tolist()
    struct.deviation[:] = to_rgb(normalization.deviation, "deviation", FLOAT32).tolist()


def to_crop_struct(crop: Sequence[int]) -> isobit_rectangle:
    if np.shape(crop) != (4,):
        raise IsobitError("SHAPE", f"crop must be (x, y, width, height), not {crop!r}")
    sides = zip(crop, Rectangle._fields, (0, 0, 1, 1), strict=True)
    return isobit_rectangle(
        *(integer(v, "SHAPE", f"crop.{name}", minimum) for v, name, minimum in sides)
    )


def read_size(size: Sequence[int] | Mapping[str, int]) -> list[int]:
    """The width and height, with 0 for one that a mapping omits."""
    keys = ("width", "height")
    if not isinstance(size, Mapping):
        if np.shape(size) != (2,):
            raise IsobitError("SHAPE", f"size must be (width, height), not {size!r}")
        size = dict(zip(keys, size, strict=True))
    for key in size:
        choice(key, keys, "key of size")
    return [integer(size[key], "SHAPE", f"size.{key}", 1) if key in size else 0 for key in keys]


def to_target_struct(input: TensorInfo) -> isobit_image_options:
    if not isinstance(input, TensorInfo) or np.dtype(input.dtype) not in DTYPE_IDS:
        raise IsobitError("TYPE", f"input must be one of a model's inputs, not {input!r}")
    struct = isobit_image_options(sizeof(isobit_image_options), DTYPE_IDS[np.dtype(input.dtype)])
    struct.quantization.scale = number(input.scale, "SCALE", "scale")
    struct.quantization.zero_point = int32(input.zero_point, "ZERO_POINT", "zero_point")
    struct.shape = sizes([integer(size, "SHAPE", "a dimension") for size in input.shape])
    struct.rank = len(input.shape)
    return struct


def to_options_struct(
    image: isobit_image, input: TensorInfo, options: ImageOptions
) -> isobit_image_options:
    for name in options:
        choice(name, list(ImageOptions.__annotations__), "option")
    struct = to_target_struct(input)
    struct.layout = choice(options.get("layout", "auto"), ("auto", "nhwc", "nchw"), "layout")
    struct.fit = choice(options["fit"], FITS, "fit") if "fit" in options else FIT_AUTO
    requested = options.get("normalization", "auto")
    set_normalization(
        struct, (input.normalization or requested) if requested == "auto" else requested
    )
    if (crop := options.get("crop")) is not None:
        struct.crop = to_crop_struct(crop)
    if (background := options.get("background")) is not None:
        struct.background = to_rgb(background, "background", UINT8).tobytes()
    if (size := options.get("size")) is not None:
        struct.width, struct.height = read_size(size)
    if (multiple := options.get("multiple_of")) is not None:
        struct.multiple_of = integer(multiple, "SHAPE", "multiple_of", 1)
    if options.get("own_size", True) or size is not None or multiple is not None:
        open_names = (c_char_p * struct.rank)()
        open_names[:] = [None if isinstance(each, int) else b"" for each in input.dimensions]
        shape, layout = sizes([0] * 4), c_int()
        call(library.isobit_image_shape, image, struct, open_names, shape, layout)
        struct.shape, struct.layout = shape, layout
    return struct


def image_to_input(
    image: ArrayLike,
    input: TensorInfo,
    *,
    context: Context | None = None,
    **options: Unpack[ImageOptions],
) -> Array:
    """Resizes, normalises and quantizes uint8 or uint16 pixels. See docs/images.md."""
    pixels = to_pixels(image)
    source = to_image_struct(pixels)
    struct = to_options_struct(source, input, options)
    struct.bit_depth = 8 * pixels.itemsize
    # The library refuses a shape that is no image's before an array of that shape is made.
    call(library.isobit_image_place, source, struct, isobit_image_placement())
    result = np.empty(struct.shape[: struct.rank], DTYPES[struct.dtype])
    call(
        library.isobit_image_to_tensor,
        get_context_struct(context),
        source,
        result,
        result.size,
        struct,
    )
    return result


def place_image(image: ArrayLike, input: TensorInfo, **options: Unpack[ImageOptions]) -> Placement:
    """Says where `image_to_input` puts the image, given the same arguments."""
    pixels, placement = to_pixels(image), isobit_image_placement()
    source = to_image_struct(pixels)
    call(library.isobit_image_place, source, to_options_struct(source, input, options), placement)
    from_, to = (
        Rectangle(part.x, part.y, part.width, part.height)
        for part in (getattr(placement, "from"), placement.to)
    )
    return Placement(from_, to, placement.width, placement.height)
