"""float16 models: conversions, rounding at node boundaries, 2-byte weights and records."""

import zlib

import numpy as np
import onnx
import pytest
from support import assert_same_bits, floats

import isobit
from isobit import Context, IsobitError, Model

ALL_VALUES = np.arange(1 << 16).astype(np.uint16).view(np.float16)
IDS = np.array([0, 4000, 17, -2], np.int64)
each_backend = pytest.mark.parametrize("backend", isobit.backends)


def serialize(signature, body, **constants):
    header = '<ir_version: 10, opset_import: ["": 23]>'
    model = onnx.parser.parse_model(f"{header} g {signature} {{ {body} }}")
    for name, values in constants.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(values), name))
    return model.SerializeToString()


def load_model(signature, body, backend="auto", **constants):
    return Model(serialize(signature, body, **constants), context=Context(backend=backend))


def convert(values, dtype):
    with np.errstate(all="ignore"):
        return np.where(np.isnan(values), dtype(np.nan), values.astype(dtype))


def random_float16(*shape):
    return floats(*shape).astype(np.float16)


def multiply_in_order(x, weights):
    result = np.zeros((len(x), weights.shape[1]), np.float32)
    for column, row in zip(x.T.astype(np.float32), weights.astype(np.float32), strict=True):
        result += column[:, None] * row
    return result


@each_backend
def test_every_float16_is_widened_exactly(backend):
    model = load_model("(float16[n] x) => (float[n] y)", "y = Cast<to = 1>(x)", backend)
    for values in ALL_VALUES, ALL_VALUES[1021:1028]:
        assert_same_bits(model.run([values])[0], convert(values, np.float32))


@each_backend
def test_narrowing_rounds_to_even_at_every_boundary(backend):
    lower = ALL_VALUES[:0x7C00].astype(np.float32)
    midpoints = (lower + np.append(lower[1:], np.float32(65536))) / 2
    neighbours = [
        centre.view(np.int32) + step for centre in (lower[1:], midpoints) for step in (-1, 0, 1)
    ]
    # A prime stride visits every exponent, and so NaN, subnormals and overflow.
    bits = np.concatenate([*neighbours, np.arange(0, 1 << 31, 9973), [0x7F800000]]).astype(
        np.uint32
    )
    values = np.concatenate([bits, bits | 1 << 31]).view(np.float32)
    model = load_model("(float[n] x) => (float16[n] y)", "y = Cast<to = 10>(x)", backend)
    assert_same_bits(model.run([values])[0], convert(values, np.float16))


def test_each_node_rounds_its_output_and_nothing_else():
    signature = "(float16[n] a, float16[n] b) => (float16[n] y)"
    inputs = [[2048, 65504], [1, 16]]
    assert load_model(signature, "t = Add(a, b) y = Sub(t, a)").run(inputs)[0].tolist() == [
        0,
        np.inf,
    ]
    assert load_model(signature, "y = Sum(a, b, b)").run(inputs)[0].tolist() == [2050, np.inf]


def test_data_movement_keeps_nan_payloads():
    body = "c = Concat<axis = 0>(x, x) r = Reshape(c, shape) y = Transpose(r)"
    model = load_model("(float16[n] x) => (float16[n, 2] y)", body, shape=[2, -1])
    assert_same_bits(model.run([ALL_VALUES])[0], np.stack([ALL_VALUES, ALL_VALUES], 1))


def test_layer_normalization_statistics_are_float32():
    model = load_model(
        "(float16[1, 2] x) => (float16[1, 2] y, float[1, 1] mean)",
        "y, mean = LayerNormalization(x, scale)",
        scale=np.ones(2, np.float16),
    )
    y, mean = model.run([[[2048, 1]]])
    assert_same_bits(y, np.array([[1, -1]], np.float16))
    assert_same_bits(mean, np.array([[1024.5]], np.float32))


def test_mixed_float_types_are_an_error():
    with pytest.raises(IsobitError, match=r"input 1 has type float32.*input 0 \(float16\)"):
        load_model("(float16[1] a, float[1] b) => (float16[1] y)", "y = Add(a, b)")


@each_backend
@pytest.mark.parametrize("row_count", [1, 5])
def test_packed_weights_hold_every_finite_value(backend, row_count):
    weights = np.stack([ALL_VALUES[np.isfinite(ALL_VALUES)]] * 2)
    x = np.tile(np.array([1, 0], np.float32), (row_count, 1))
    body = "wide = Cast<to = 1>(w) y = MatMul(x, wide)"
    model = load_model("(float[m, 2] x) => (float[m, ?] y)", body, backend, w=weights)
    assert_same_bits(model.run([x])[0], multiply_in_order(x, weights))


@pytest.mark.parametrize(
    "body",
    [
        "e = Gather(w, ids) y = Gemm<transB = 1>(e, w)",
        "e = Gather(w, ids) t = Transpose(w) y = MatMul(e, t)",
        "v = Abs(w) e = Gather(v, ids) t = Transpose(v) y = MatMul(e, t)",
        "v = Cast<to = 1>(w) f = Gather(v, ids) z = Gemm<transB = 1>(f, v)"
        " e = Cast<to = 10>(f) y = Cast<to = 10>(z)",
    ],
)
def test_a_tied_embedding_takes_two_bytes_for_each_weight(body):
    table = np.abs(random_float16(4001, 128))
    model = load_model("(int64[4] ids) => (float16[4, ?] e, float16[4, ?] y)", body, w=table)
    assert table.nbytes < model.total_memory < 1.5 * table.nbytes
    embeddings, logits = model.run([IDS])
    assert_same_bits(embeddings, table[IDS])
    assert_same_bits(logits, convert(multiply_in_order(table[IDS], table.T), np.float16))


def test_weights_that_are_transposed_and_reshaped_keep_their_order():
    weights, x = random_float16(24, 50), floats(3, 24)
    body = "t = Transpose(w) f = Cast<to = 1>(t) r = Reshape(f, shape) y = MatMul(x, r)"
    model = load_model("(float[3, 24] x) => (float[3, 50] y)", body, w=weights, shape=[24, 50])
    assert_same_bits(model.run([x])[0], multiply_in_order(x, weights.T.reshape(24, 50)))


def test_a_large_computed_constant_can_be_widened():
    x, constant = random_float16(3000), random_float16(3000)
    body = "v = Neg(w) y = Mul(x, v)"
    model = load_model("(float16[3000] x) => (float16[3000] y)", body, w=constant)
    assert_same_bits(model.run([x])[0], convert(x.astype(np.float32) * -constant, np.float16))


def test_a_record_with_seeded_inputs_has_the_documented_values():
    file = serialize("(float16[9000] x) => (float16[9000] y)", "y = Identity(x)")
    x = np.arange(1, 9001, dtype=np.uint32) * np.uint32(0x9E3779B9) + np.uint32(7)
    x = (x ^ x >> 16) * np.uint32(0x85EBCA6B)
    x = (x ^ x >> 13) * np.uint32(0xC2B2AE35)
    expected = (((x ^ x >> 16) >> 21) / 1024 - 1).astype(np.float16)
    record = isobit.record(file, seed=7)
    assert f"{zlib.crc32(expected.data):08x}" in record.text
    assert isobit.verify(record, file)


@pytest.mark.parametrize("sample_type", [np.uint8, np.uint16])
def test_an_image_gives_the_rounded_float32_input(sample_type):
    pixels = (np.arange(12 * 9 * 3) * 7919).astype(sample_type).reshape(12, 9, 3)
    narrow, wide = (
        isobit.image_to_input(
            pixels,
            load_model(f"({name}[1, 3, 8, 8] x) => ({name}[1, 3, 8, 8] y)", "y = Relu(x)").inputs[
                0
            ],
            normalization="imagenet",
            fit="contain",
        )
        for name in ("float16", "float")
    )
    assert_same_bits(narrow, convert(wide, np.float16))


def test_array_functions_refuse_float16():
    with pytest.raises(IsobitError, match="float16") as caught:
        isobit.exp(np.ones(2, np.float16))
    assert caught.value.code == "TYPE"
