"""What the tests of the Python package share."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnx
import pytest

import isobit

ROOT = Path(__file__).resolve().parents[2]
FASHION = ROOT / "models/fashion"
CASES = ROOT / "tests/golden/cases"
FIXTURES = ROOT / "tests/cli/fixtures"


def public_model(name):
    directory = os.environ.get("ISOBIT_MODELS")
    if not directory:
        pytest.skip("ISOBIT_MODELS does not name the directory that `npm run models` fills")
    if not Path(directory, name).exists():
        pytest.skip(f"{name} is not in the cache of models")
    return Path(directory, name)


def floats(*shape, seed=0):
    return np.random.default_rng(seed).uniform(-4, 4, shape).astype(np.float32)


def random_bytes(*shape, seed=0, dtype=np.int8):
    return np.random.default_rng(seed).integers(0, 256, shape).astype(dtype)


def assert_same_bits(got, expected):
    got, expected = np.asarray(got), np.asarray(expected)
    bits = f"u{expected.itemsize}"
    assert got.dtype == expected.dtype
    np.testing.assert_array_equal(got.view(bits), expected.view(bits), strict=True)


@contextmanager
def refused(code, pattern=""):
    with pytest.raises(isobit.IsobitError, match=pattern or None) as caught:
        yield
    assert caught.value.code == code


def layouts(array):
    """The same values, stored in each way that C cannot take as it is."""
    unaligned = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    unaligned[...] = array
    return [
        np.asfortranarray(array),
        np.flip(np.flip(array).copy()),
        np.repeat(array, 2, -1)[..., ::2],
        array.astype(array.dtype.newbyteorder()),
        unaligned,
    ]


def run(*command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)


def command(*arguments):
    """Runs the native `isobit`."""
    return run(ROOT / "build/native/isobit", *arguments)


def python(*arguments):
    """Runs another interpreter, with the package on its path."""
    environment = os.environ | {"PYTHONPATH": str(ROOT / "bindings/python")}
    return run(sys.executable, *arguments, env=environment, timeout=300)


WEIGHTS = floats(300, seed=9)


def save_onnx(path, **options):
    """y = tanh(x * WEIGHTS), for any number of rows. The product is called `scaled`."""
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17]>
        scaling (float[rows, 300] x) => (float[rows, 300] y) {
            scaled = Mul(x, weights)
            y = Tanh(scaled)
        }""")
    model.graph.initializer.append(onnx.numpy_helper.from_array(WEIGHTS, "weights"))
    onnx.save(model, path, save_as_external_data=bool(options), **options)
    return path
