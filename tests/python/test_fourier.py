"""ONNX's DFT and TFLite's RFFT2D, against NumPy in float64."""

import sys

import numpy as np
import onnx
import pytest
from support import CASES, ROOT, floats, refused

import isobit

sys.path.append(str(ROOT / "tools/litert"))
from builder import Graph


def make_dft(attributes=""):
    model = onnx.parser.parse_model(f"""
        <ir_version: 9, opset_import: ["": 20]>
        dft (float[batch, length, parts] x) => (float[batch, bins, parts2] y) {{
            y = DFT {attributes} (x)
        }}""")
    return isobit.Model(model.SerializeToString())


def assert_close_in_norm(actual, expected):
    assert actual.shape == expected.shape
    assert np.linalg.norm(actual - expected) <= 1e-6 * np.linalg.norm(expected), actual.shape


def to_complex(parts):
    return parts.astype(np.float64) @ np.array([1, 1j])


def test_dft_is_within_1e_6_at_every_length_to_512_and_at_large_primes():
    forward, inverse = make_dft(), make_dft("<inverse = 1>")
    for length in *range(1, 513), 4099, 10007, 65537, 262147:
        x = floats(2, length, 2, seed=length)
        assert_close_in_norm(to_complex(forward.run([x])[0]), np.fft.fft(to_complex(x)))
        assert_close_in_norm(to_complex(inverse.run([x])[0]), np.fft.ifft(to_complex(x)))


def test_dft_names_an_invalid_shape():
    with refused("SHAPE", r"last dimension is 3, but must be 1 \(real\) or 2"):
        make_dft().run([floats(1, 4, 3)])
    with refused("SHAPE", "dft_length is 0"):
        make_dft().run([floats(1, 0, 2)])


def start_spectrum(shape, fft_length):
    g = Graph()
    return g, g.apply("RFFT2D", [g.input("float32", shape), g.ints(fft_length)], "complex64")


@pytest.mark.parametrize(
    ("shape", "fft_length"),
    [([37, 1, 512], [1, 512]), ([2, 5, 9], [8, 16]), ([9, 20], [4, 8]), ([3, 7, 11], [7, 11])],
)
def test_rfft2d_through_a_transpose_into_each_conversion(shape, fft_length):
    g, bins = start_spectrum(shape, fft_length)
    moved = g.apply("TRANSPOSE", [bins, g.ints(list(reversed(range(len(shape)))))], "complex64")
    outputs = [
        g.apply(name, [moved], "float32") for name in ("REAL", "IMAG", "COMPLEX_ABS", "CAST")
    ]
    x = floats(*shape)
    expected = np.fft.rfft2(x.astype(np.float64), fft_length).T
    real, imaginary, magnitude, cast = isobit.Model(g.finish(*outputs)).run([x])
    assert_close_in_norm(real + 1j * imaginary, expected)
    assert_close_in_norm(magnitude, np.abs(expected))
    np.testing.assert_array_equal(cast, real)


def test_complex_abs_does_not_overflow():
    x = np.array([[0, 4e30, 3e30, 0]], np.float32)
    (magnitude,) = isobit.Model(CASES / "spectrum.tflite").run([x])
    np.testing.assert_allclose(magnitude, [[7e30, 5e30, 1e30]], rtol=1e-6)


def test_other_uses_of_complex_values_are_refused():
    g, bins = start_spectrum([1, 4], [1, 4])
    with refused("UNSUPPORTED", "output 0: complex values are supported only"):
        isobit.Model(g.finish(bins))
    for name, dtype in ("MUL", "complex64"), ("MUL", "int64"), ("EQUAL", "bool"):
        g, bins = start_spectrum([1, 4], [1, 4])
        with refused("UNSUPPORTED", f"{name}.*complex values are supported only"):
            isobit.Model(g.finish(g.apply(name, [bins, bins], dtype)))
    g = Graph()
    with refused("UNSUPPORTED", "the input is int64, but must be complex64"):
        isobit.Model(g.finish(g.apply("COMPLEX_ABS", [g.input("int64", [2])], "float32")))
