"""Images against plain NumPy, and against the command."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageOps
from support import FASHION, FIXTURES, assert_same_bits, command, layouts, random_bytes, refused

import isobit
from isobit import CustomNormalization, TensorInfo

PIXELS = random_bytes(6, 8, 3, dtype=np.uint8)
PLANAR = TensorInfo("x", np.dtype("float32"), (1, 3, 6, 8), (1, 3, "height", "width"))


def test_an_image_of_the_right_size_is_only_normalised():
    normalization = CustomNormalization([10, 20, 30], 4)
    expected = ((PIXELS - np.float32([10, 20, 30])) / 4).transpose(2, 0, 1)[None]
    for image in [*layouts(PIXELS), Image.fromarray(PIXELS)]:
        assert_same_bits(
            isobit.image_to_input(image, PLANAR, normalization=normalization), expected
        )
    own = replace(PLANAR, normalization=normalization)
    assert_same_bits(isobit.image_to_input(PIXELS, own), expected)
    cropped = isobit.image_to_input(PIXELS, own, crop=(1, 2, 4, 3), own_size=True)
    assert_same_bits(cropped, expected[..., 2:5, 1:5])


@pytest.mark.parametrize("fit", ["stretch", "crop", "contain"])
@pytest.mark.parametrize(
    "directory", [FASHION, FIXTURES / "metadata", FIXTURES / "float-input-range"]
)
def test_inputs_and_placements_are_those_of_the_command(tmp_path, directory, fit):
    image, path = Image.fromarray(random_bytes(41, 67, 4, dtype=np.uint8)), tmp_path / "image.png"
    image.save(path)
    flags = f"--fit={fit}", "--background=9,99,199", "--json"
    (expected,) = json.loads(command("run", directory / "model.tflite", path, *flags).stdout)[
        "inputs"
    ]
    (info,) = isobit.Model(directory / "model.tflite").inputs
    got = isobit.image_to_input(image, info, fit=fit, background=(9, 99, 199))
    assert f"{isobit.digest(got):08x}" == expected["digest"]
    placement = isobit.place_image(image, info, fit=fit)
    assert [list(placement.from_), list(placement.to)] == [expected["from"], expected["to"]]


def test_alpha_is_composited_over_white():
    actual = isobit.image_to_input(np.zeros((2, 2, 4), np.uint8), PLANAR, normalization="unit")
    assert_same_bits(actual, np.ones((1, 3, 2, 2), np.float32))


def test_16_bit_samples_are_composited_and_kept():
    pixels = np.random.default_rng(0).integers(0, 65536, (6, 8, 4), np.uint16)
    alpha = pixels[..., 3:] / 65535
    samples = np.round(pixels[..., :3] * alpha + 65535 * (1 - alpha)).astype(np.float32)
    expected = (samples / np.float32(65535)).transpose(2, 0, 1)[None]
    assert_same_bits(isobit.image_to_input(pixels, PLANAR, normalization="unit"), expected)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied_as_by_pillow(tmp_path, orientation):
    exif, path = Image.Exif(), tmp_path / "image.png"
    exif[0x112] = orientation
    Image.fromarray(PIXELS).save(path, exif=exif)
    with Image.open(path) as image:
        upright = np.asarray(ImageOps.exif_transpose(image))
        actual = isobit.image_to_input(image, PLANAR, normalization="raw")
    assert_same_bits(actual, upright.transpose(2, 0, 1)[None].astype(np.float32))
    assert_same_bits(isobit.decode_image(path), upright)


@pytest.mark.parametrize("name", ["alpha.png", "16-bit.png", "photo.gif", "xmp.jpg"])
def test_decoded_files_give_the_input_of_the_cli(name):
    model, path = FIXTURES / "images/identity.onnx", FIXTURES / "images" / name
    flags = "--normalize=imagenet", "--size=21x10", "--multiple-of=4", "--json"
    (expected,) = json.loads(command("run", model, path, *flags).stdout)["inputs"]
    (info,) = isobit.Model(model).inputs
    pixels = isobit.decode_image(path.read_bytes())
    actual = isobit.image_to_input(
        pixels, info, normalization="imagenet", size=(21, 10), multiple_of=4
    )
    assert (actual.shape, f"{isobit.digest(actual):08x}") == ((1, 12, 20, 3), expected["digest"])


def test_a_corrupt_file_is_refused():
    with refused("FORMAT", "CRC-32"):
        isobit.decode_image(FIXTURES / "images/bad-crc.png")


def test_onnx_metadata_gives_labels():
    model = isobit.Model(FIXTURES / "images/names.onnx")
    assert model.labels == model.outputs[0].labels == ("réd", "it's 😀", "😀\n")
    assert model.metadata["author"] == "Ultralytics"


@pytest.mark.parametrize(
    ("image", "options", "code", "pattern"),
    [
        (PIXELS, {}, "ARGUMENT", "pass `normalization`"),
        (PIXELS, {"size": (0, 2)}, "SHAPE", "size.width"),
        (Image.new("CMYK", (2, 2)), {}, "TYPE", "mode CMYK"),
        (PIXELS / 255, {}, "TYPE", "float64"),
        (PIXELS.transpose(2, 0, 1), {}, "SHAPE", "1 to 4 channels"),
        (PIXELS[:0], {}, "SHAPE", ""),
        (PIXELS, {"crop": (-1, 0, 2, 2)}, "SHAPE", "crop.x"),
        (PIXELS, {"crop": (7, 0, 2, 2)}, "SHAPE", "crop"),
        (PIXELS, {"background": 256}, "TYPE", "256"),
        (PIXELS, {"background": (1, 2)}, "SHAPE", "1 or 3"),
        (PIXELS, {"normalization": CustomNormalization(0.485, 0.229)}, "SCALE", "255"),
        (PIXELS, {"normalize": "unit"}, "ARGUMENT", "unknown option"),
    ],
)
def test_bad_images_and_options_are_refused(image, options, code, pattern):
    with refused(code, pattern):
        isobit.image_to_input(image, PLANAR, **options)


@pytest.mark.parametrize("shape", [(1, 784), (1, 49, 10, 1), (1, 80, 3000)])
def test_a_flat_vector_or_audio_input_needs_a_fit(shape):
    features = TensorInfo("x", np.dtype("uint8"), shape, shape)
    with refused("SHAPE", "8 by 6.*`fit`"):
        isobit.image_to_input(PIXELS, features)
    assert isobit.image_to_input(PIXELS, features, fit="stretch").shape == shape


def test_a_text_line_input_takes_any_aspect_ratio():
    shape = (1, 1, 32, 320)
    line = TensorInfo("x", np.dtype("uint8"), shape, shape)
    assert isobit.image_to_input(PIXELS, line).shape == shape


def test_an_unquantized_integer_input_takes_only_raw_pixels():
    unquantized = TensorInfo("x", np.dtype("uint8"), (6, 8, 3), (6, 8, 3))
    with refused("SCALE", "not quantized.*must be raw, not unit"):
        isobit.image_to_input(PIXELS, unquantized, normalization="unit")
