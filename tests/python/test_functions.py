"""Functions against MPFR's results and NumPy's, and what they take and refuse."""

import json
import pickle
import zlib

import numpy as np
import pytest
from support import ROOT, assert_same_bits, command, floats, layouts, random_bytes, refused

import isobit

VECTORS = sorted((ROOT / "tests/golden/vectors").glob("*.txt"))
IN_NUMPY = {
    "abs": np.abs,
    "neg": np.negative,
    "square": np.square,
    "sqrt": np.sqrt,
    "reciprocal": np.reciprocal,
    "floor": np.floor,
    "ceil": np.ceil,
    "trunc": np.trunc,
    "round": lambda x: np.floor(x + np.float32(0.5)),
    "round_even": np.rint,
    "sign": np.sign,
    "logical_not": lambda x: (x == 0).astype(x.dtype),
}


def test_each_function_is_tested_below():
    assert sorted(isobit.functions) == sorted([*IN_NUMPY, *(path.stem for path in VECTORS)])


@pytest.mark.parametrize("path", VECTORS, ids=lambda path: path.stem)
def test_exact_functions_give_the_results_of_mpfr(path):
    rows = [line.split()[:2] for line in path.read_text().splitlines()]
    x, y = np.array([[int(word, 16) for word in row] for row in rows], np.uint32).T.view(np.float32)
    for backend in isobit.backends:
        assert_same_bits(getattr(isobit, path.stem)(x, context=isobit.Context(backend=backend)), y)


@pytest.mark.parametrize("name", IN_NUMPY)
def test_basic_functions_give_the_results_of_numpy(name):
    x = np.arange(1, 41, dtype=np.float32).reshape(5, 8) / 4
    assert_same_bits(getattr(isobit, name)(x), IN_NUMPY[name](x))


def test_integers_keep_their_type():
    x = np.array([-7, 0, 2**31 - 1], np.int32)
    assert_same_bits(isobit.square(x), x * x)
    assert_same_bits(isobit.logical_not(np.uint8([0, 9])), np.uint8([1, 0]))
    assert_same_bits(isobit.clamp(random_bytes(99), -5, 20), np.clip(random_bytes(99), -5, 20))


def test_fast_mode_gives_the_bits_of_the_command(tmp_path):
    np.save(tmp_path / "x.npy", floats(999))
    command("apply", "gelu", tmp_path / "x.npy", "--mode=fast", "-o", tmp_path / "y.npy")
    assert_same_bits(isobit.gelu(floats(999), mode="fast"), np.load(tmp_path / "y.npy"))
    assert np.any(isobit.gelu(floats(999), mode="fast") != isobit.gelu(floats(999)))


def test_clamp_is_finite_scale_and_softmax():
    x, factors, bias = floats(3, 5), floats(3, seed=1), floats(3, seed=2)
    assert_same_bits(isobit.clamp(x, max=1), np.minimum(x, 1))
    assert_same_bits(isobit.is_finite([1, np.inf, np.nan]), [True, False, False])
    scaled = isobit.scale(x, factors, bias=bias, axis=0)
    assert_same_bits(scaled, x * factors[:, None] + bias[:, None])
    powers = np.exp(x.astype(np.float64))
    np.testing.assert_allclose(isobit.softmax(x), powers / powers.sum(-1, keepdims=True), 1e-6)


def test_any_layout_goes_in_and_comes_out():
    x = np.abs(floats(3, 4, 5))
    for layout in [*layouts(x), x.tolist(), memoryview(x)]:
        assert_same_bits(isobit.sqrt(layout), np.sqrt(x))
    for out in layouts(x):
        if out.dtype.isnative:
            assert isobit.sqrt(out, out=out) is out
            assert_same_bits(out, np.sqrt(x))
    assert_same_bits(isobit.sqrt(4), np.float32(2))
    assert_same_bits(isobit.sqrt(np.broadcast_to(np.float32(4), (2, 0))), np.empty((2, 0), "f4"))


def test_an_error_has_the_code_and_message_of_the_library_and_writes_nothing():
    out = np.ones(3, np.float32)
    with pytest.raises(isobit.IsobitError, match=r"log.*\b2\b") as caught:
        isobit.log([1, 2, -1], strict=True, out=out)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.code, str(copy)) == ("DOMAIN", str(caught.value))
    assert out.tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("call", "code", "pattern"),
    [
        (lambda: isobit.exp(np.zeros(2)), "TYPE", "x is float64, but must be float32"),
        (lambda: isobit.exp(None), "TYPE", "not None"),
        (lambda: isobit.exp(["1"]), "TYPE", "only numbers"),
        (lambda: isobit.exp([[1], [2, 3]]), "SHAPE", "not an array"),
        (lambda: isobit.exp([1], mode="quick"), "ARGUMENT", "exact, fast"),
        (lambda: isobit.exp([1], out=floats(2)), "SHAPE", "out"),
        (lambda: isobit.exp([1], out=np.frombuffer(bytes(4), "f4")), "TYPE", "writable"),
        (lambda: isobit.exp([1], context="sse"), "ARGUMENT", "Context"),
        (lambda: isobit.clamp([1], 2, 1), "BOUNDS", ""),
        (lambda: isobit.scale([1, 2], [1]), "SHAPE", "2 channels"),
        (lambda: isobit.scale([1], [1], axis=2**32), "AXIS", "at most 0"),
        (lambda: isobit.softmax(1), "AXIS", "scalar"),
        (lambda: isobit.Context(backend="wasm_simd"), "BACKEND", "wasm_simd"),
        (lambda: isobit.Context(threads=-1), "ARGUMENT", "threads"),
        (lambda: isobit.Context(threads=1000), "LIMIT", "256"),
    ],
)
def test_bad_arguments_are_refused(call, code, pattern):
    with refused(code, pattern):
        call()


def test_digests_are_those_of_zlib():
    x = floats(4, 6)
    for layout in [x.tobytes(), *layouts(x)]:
        assert isobit.digest(layout) == zlib.crc32(x.tobytes())


def test_the_selftest_has_the_fingerprint_of_the_command():
    assert (
        f"{isobit.selftest():08x}"
        == json.loads(command("selftest", "--json").stdout)["fingerprint"]
    )
