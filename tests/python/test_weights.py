"""Packed weights: tied embeddings, long QDQ sums and large transposed convolutions."""

import importlib

import numpy as np
import onnx
import pytest
from support import ROOT, assert_same_bits, floats, random_bytes

from isobit import Model

ROWS, WIDTH = 4001, 64
IDS = np.array([0, ROWS - 1, 17, -2], np.int64)


def load_model(signature, body, **constants):
    header = '<ir_version: 9, opset_import: ["": 17]>'
    model = onnx.parser.parse_model(f"{header} g {signature} {{ {body} }}")
    for name, values in constants.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(values), name))
    return Model(model.SerializeToString())


def multiply_in_order(x, weights):
    result = np.zeros((len(x), weights.shape[1]), np.float32)
    for column, row in zip(x.T, weights, strict=True):
        result += column[:, None] * row
    return result


def load_tied_model(body, **constants):
    return load_model("(int64[4] ids) => (float[4, ?] e, float[4, ?] y)", body, **constants)


@pytest.mark.parametrize(
    ("body", "is_transposed"),
    [
        ("e = Gather(w, ids) y = Gemm<transB = 1>(e, w)", False),
        ("e = Gather(w, ids) t = Transpose(w) y = MatMul(e, t)", False),
        ("v = Abs(w) e = Gather(v, ids) t = Transpose(v) y = MatMul(e, t)", False),
        ("t = Transpose(w) e = Gather(t, ids) y = MatMul(e, w)", True),
        ("t = Gather<axis = 1>(w, ids) e = Transpose(t) y = MatMul(e, w)", True),
    ],
)
def test_a_tied_float_embedding_is_stored_once(body, is_transposed):
    table = np.abs(floats(ROWS, WIDTH))
    model = load_tied_model(body, w=table.T if is_transposed else table)
    assert table.nbytes < model.total_memory < 1.4 * table.nbytes
    embeddings, logits = model.run([IDS])
    assert_same_bits(embeddings, table[IDS])
    assert_same_bits(logits, multiply_in_order(table[IDS], table.T))


@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
@pytest.mark.parametrize(
    "lookup", ["g = Gather(w, ids) e = DequantizeLinear(g, s, z)", "e = Gather(d, ids)"]
)
@pytest.mark.parametrize("is_integer", [False, True])
def test_a_tied_8_bit_embedding_is_stored_once(dtype, lookup, is_integer):
    table, scale, zero_point = random_bytes(ROWS, 512, dtype=dtype), np.float32(0.25), dtype(3)
    head = (
        "q = QuantizeLinear(e, s, z) t = Transpose(w) i = MatMulInteger(q, t, z, z)"
        " y = Cast<to = 1>(i)"
        if is_integer
        else "t = Transpose(d) y = MatMul(e, t)"
    )
    body = f"d = DequantizeLinear(w, s, z) {lookup} {head}"
    model = load_tied_model(body, w=table, s=scale, z=zero_point)
    assert table.nbytes < model.total_memory < 1.4 * table.nbytes
    centered = table.astype(np.int32) - 3
    dequantized = centered.astype(np.float32) * scale
    embeddings, logits = model.run([IDS])
    assert_same_bits(embeddings, dequantized[IDS])
    if is_integer:
        assert_same_bits(logits, (centered[IDS] @ centered.T).astype(np.float32))
    else:
        assert_same_bits(logits, multiply_in_order(dequantized[IDS], dequantized.T))


@pytest.mark.parametrize("dtype", ["float32", "int8"])
def test_embedding_lookup_shares_the_weights_of_fully_connected(dtype, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools/litert")
    graph = importlib.import_module("builder").Graph()
    table = random_bytes(ROWS, 512).astype(dtype)
    weights = graph.constant(table, (0.25, 0) if dtype == "int8" else None)
    rows = graph.apply("EMBEDDING_LOOKUP", [graph.input("int32", [3]), weights], "float32")
    logits = graph.apply("FULLY_CONNECTED", [rows, weights, -1], "float32", None, "FullyConnected")
    model = Model(graph.finish(rows, logits))
    assert table.nbytes < model.total_memory < 1.4 * table.nbytes
    embeddings, _ = model.run([IDS[:3].astype(np.int32)])
    assert_same_bits(embeddings, table[IDS[:3]] * np.float32(0.25 if dtype == "int8" else 1))


@pytest.mark.parametrize("k", [33025, 33100, 140001])
@pytest.mark.parametrize("has_constant_weights", [False, True])
@pytest.mark.parametrize(
    ("node", "x_shape", "w_shape"),
    [
        ("MatMul", (2, -1), (-1, 2)),
        ("Conv", (2, -1, 1), (2, -1, 1)),
        ("Conv<group = 2>", (1, 2, -1), (2, 1, -1)),
    ],
)
def test_qdq_sums_do_not_wrap(k, has_constant_weights, node, x_shape, w_shape):
    x, w = (np.full(2 * k, 255, np.uint8).reshape(shape) for shape in (x_shape, w_shape))
    inputs = {"x": x} if has_constant_weights else {"x": x, "w": w}
    ports = ", ".join(f"uint8{list(value.shape)} {name}" for name, value in inputs.items())
    scale = np.float32(1 / 255)
    model = load_model(
        f"({ports}) => (float[] y)",
        f"a = DequantizeLinear(x, s) b = DequantizeLinear(w, s) y = {node}(a, b)",
        s=scale,
        **({"w": w} if has_constant_weights else {}),
    )
    [y] = model.run(list(inputs.values()))
    assert_same_bits(y, np.full(y.shape, np.float32(k * 255 * 255) * (scale * scale)))


@pytest.mark.parametrize(
    ("image", "kernel", "stride", "groups"),
    [((1, 1), (512, 512), 1, 1), ((2, 3), (40, 33), 1, 2), ((3, 2), (61, 50), 2, 1)],
)
def test_conv_transpose_is_linear_in_the_kernel_area(image, kernel, stride, groups):
    x, w = floats(1, 2 * groups, *image), floats(2 * groups, 3, *kernel, seed=1)
    model = load_model(
        f"(float{list(x.shape)} x) => (float[] y)",
        f"y = ConvTranspose<group = {groups}, strides = [{stride}, {stride}]>(x, w)",
        w=w,
    )
    [y] = model.run([x])
    size = [(pixels - 1) * stride + taps for pixels, taps in zip(image, kernel, strict=True)]
    expected = np.zeros((1, 3 * groups, *size), np.float32)
    for row, column, channel in np.ndindex(*image, 2 * groups):
        top, left, first = row * stride, column * stride, channel // 2 * 3
        window = expected[0, first : first + 3, top : top + kernel[0], left : left + kernel[1]]
        window += x[0, channel, row, column] * w[channel]
    assert_same_bits(y, expected)
