"""Quantization against its definitions, written in NumPy."""

import numpy as np
import pytest
from support import assert_same_bits, floats, random_bytes, refused

import isobit
from isobit import Encoding


def away(x):
    return np.trunc(x.astype(np.float64) + np.copysign(0.5, x))


def test_quantize_rounds_each_way_and_saturates():
    x = np.arange(-300, 300, dtype=np.float32) / 4
    actual = isobit.quantize(x, Encoding(0.5, 10))
    assert_same_bits(actual, np.clip(away(x * 2) + 10, -128, 127).astype(np.int8))
    actual = isobit.quantize(x, Encoding(0.5, 10, np.uint8, min=3, max=99), rounding="even")
    assert_same_bits(actual, np.clip(np.rint(x * 2) + 10, 3, 99).astype(np.uint8))


def test_parameters_may_be_per_channel():
    x, scales, zero_points = floats(3, 7), np.array([0.25, 0.5, 0.125]), [1, -2, 3]
    encoding = Encoding(scales, zero_points)
    q = isobit.quantize(x, encoding, axis=0)
    assert_same_bits(q, (away(x.T / scales) + zero_points).T.astype(np.int8))
    expected = ((q.T - zero_points) * scales).T.astype(np.float32)
    assert_same_bits(isobit.dequantize(q, encoding, axis=0), expected)
    assert_same_bits(isobit.dequantize(q.T, Encoding(scales)), (q.T * scales).astype(np.float32))


def test_requantize_keeps_the_type_unless_told():
    q = random_bytes(200, dtype=np.uint8)
    halved = away((q - 100.0) / 2)
    assert_same_bits(
        isobit.requantize(q, Encoding(1, 100), Encoding(2, 60)), (halved + 60).astype("u1")
    )
    assert_same_bits(
        isobit.requantize(q, Encoding(1, 100), Encoding(2, 0, "int8")), halved.astype("i1")
    )


def test_choose_encoding_covers_the_values():
    assert isobit.choose_encoding([-64, 446], dtype="uint8") == Encoding(2, 32, "uint8")
    assert isobit.choose_encoding([-254, 3], symmetric=True) == Encoding(2, 0, "int8")


@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_tables(dtype):
    q = random_bytes(5, 90, dtype=dtype)
    expected = np.minimum(away((q / 4) ** 2 / 8), np.iinfo(dtype).max).astype(dtype)
    for function in "square", lambda x: x * x:
        assert_same_bits(isobit.quantized_unary(function, Encoding(0.25), Encoding(8))(q), expected)


@pytest.mark.parametrize(
    ("encoding", "code", "pattern"),
    [
        (Encoding(0), "SCALE", ""),
        (Encoding("1"), "SCALE", "must be a number"),
        (Encoding(1, 200), "ZERO_POINT", "200"),
        (Encoding(1, 2**32), "ZERO_POINT", "4294967296"),
        (Encoding(1, 0.5), "ZERO_POINT", "integer"),
        (Encoding([1, 2, 3]), "SHAPE", "2 channels"),
        (Encoding(1, [0, 2**32]), "TYPE", "does not fit int32"),
        (Encoding(1, dtype="int16"), "TYPE", "int8 or uint8"),
        (Encoding(1, min=5, max=4), "BOUNDS", ""),
        (0.5, "ARGUMENT", "Encoding"),
    ],
)
def test_bad_encodings_are_refused(encoding, code, pattern):
    with refused(code, pattern):
        isobit.quantize([1, 2], encoding)


def test_quantized_input_must_have_the_declared_dtype():
    with refused("TYPE", "q is int8, but must be uint8"):
        isobit.dequantize(random_bytes(3), Encoding(1, dtype="uint8"))
    with refused("ARGUMENT", "cosine"):
        isobit.quantized_unary("cosine", Encoding(1), Encoding(1))(random_bytes(3))
