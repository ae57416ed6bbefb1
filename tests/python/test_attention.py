"""Fused attention: its invariants, its errors, and its agreement with onnxruntime.

tools/onnx/random_nodes.py compares its bits with the NumPy reference.
"""

import itertools

import numpy as np
import onnx
import onnxruntime
import pytest
from support import assert_same_bits, floats, refused

from isobit import Model

HEADS, KEY_HEADS, HEAD_SIZE, MAX_POSITIONS = 6, 2, 16, 120
PACKED_SIZE = (HEADS + 2 * KEY_HEADS) * HEAD_SIZE
ANGLES = floats(MAX_POSITIONS, HEAD_SIZE // 2, seed=1)
EMPTY_PAST = np.zeros((1, KEY_HEADS, 0, HEAD_SIZE), np.float32)
GQA_INPUTS = 'qkv, "", "", past_key, past_value, seqlens_k, total, cos, sin'


def build_model(body, inputs, outputs=("y",)):
    """Every dimension is dynamic."""
    header = '<ir_version: 10, opset_import: ["": 24, "com.microsoft": 1]>'
    model = onnx.parser.parse_model(f"{header} g () => () {{ {body} }}")
    for name, value in inputs.items():
        element = onnx.helper.np_dtype_to_tensor_dtype(value.dtype)
        info = onnx.helper.make_tensor_value_info(name, element, [None] * value.ndim)
        model.graph.input.append(info)
    for name in outputs:
        model.graph.output.append(onnx.helper.make_tensor_value_info(name, 1, None))
    return model.SerializeToString()


def make_gqa_inputs(qkv, past_key=EMPTY_PAST, past_value=EMPTY_PAST):
    total = past_key.shape[2] + qkv.shape[1]
    return {
        "qkv": qkv,
        "past_key": past_key,
        "past_value": past_value,
        "seqlens_k": np.full(len(qkv), total - 1, np.int32),
        "total": np.array(total, np.int32),
        "cos": np.cos(ANGLES),
        "sin": np.sin(ANGLES),
    }


def build_gqa(attributes="", **extra_inputs):
    """An extra input of None is omitted."""
    names = "".join(', ""' if x is None else f", {name}" for name, x in extra_inputs.items())
    body = f"""y, key, value = com.microsoft.GroupQueryAttention
        <num_heads = {HEADS}, kv_num_heads = {KEY_HEADS}, do_rotary = 1{attributes}>
        ({GQA_INPUTS}{names})"""
    inputs = make_gqa_inputs(floats(1, 1, PACKED_SIZE))
    inputs |= {name: x for name, x in extra_inputs.items() if x is not None}
    return build_model(body, inputs, ("y", "key", "value"))


GQA_ATTRIBUTES = [
    "",
    ", local_window_size = 21",
    ", rotary_interleaved = 1, softcap = 5.0, smooth_softmax = 1",
]


@pytest.mark.parametrize("attributes", GQA_ATTRIBUTES)
@pytest.mark.parametrize("bounds", [range(101), (0, 1, 18, 19, 67, 100)])
def test_a_token_has_the_same_bits_in_any_chunk(attributes, bounds):
    model, qkv = Model(build_gqa(attributes)), floats(1, 100, PACKED_SIZE)
    expected = model.run(make_gqa_inputs(qkv))
    actual = {"key": EMPTY_PAST, "value": EMPTY_PAST}
    for begin, end in itertools.pairwise(bounds):
        actual = model.run(make_gqa_inputs(qkv[:, begin:end], actual["key"], actual["value"]))
        assert_same_bits(actual["y"], expected["y"][:, begin:end])
    assert_same_bits(actual["key"], expected["key"])
    assert_same_bits(actual["value"], expected["value"])


def assert_close_to_onnxruntime(file, inputs):
    session = onnxruntime.InferenceSession(file)
    actual = Model(file).run(inputs)
    for output, expected in zip(session.get_outputs(), session.run(None, inputs), strict=True):
        np.testing.assert_allclose(actual[output.name], expected, atol=2e-4)


@pytest.mark.parametrize("attributes", GQA_ATTRIBUTES)
@pytest.mark.parametrize(("past_length", "length"), [(0, 40), (40, 1)])
def test_seqlens_k_of_a_ragged_batch_matches_onnxruntime(attributes, past_length, length):
    pasts = (floats(2, KEY_HEADS, past_length, HEAD_SIZE, seed=seed) for seed in (2, 3))
    inputs = make_gqa_inputs(floats(2, length, PACKED_SIZE), *pasts)
    inputs["seqlens_k"][1] -= 13
    assert_close_to_onnxruntime(build_gqa(attributes), inputs)


@pytest.mark.parametrize("mask", [[0, 3], [[0, 0, 1, 1, 1], [1, 0, 1, 1, 0]]])
def test_a_finite_mask_filter_value_matches_onnxruntime(mask):
    inputs = {name: floats(2, 5, 32, seed=seed) / 4 for seed, name in enumerate("qkv")}
    inputs |= {"bias": floats(96) / 4, "mask": np.array(mask, np.int32)}
    body = """y = com.microsoft.MultiHeadAttention
        <num_heads = 2, mask_filter_value = -2.0, unidirectional = 1> (q, k, v, bias, mask)"""
    assert_close_to_onnxruntime(build_model(body, inputs), inputs)


def test_attention_equals_the_unfused_graph():
    inputs = {name: floats(2, 3, 70, 20, seed=seed) for seed, name in enumerate("qkv")}
    inputs["mask"] = np.triu(np.full((70, 70), -np.inf, np.float32), 1)
    body = """y = Attention<scale = 0.2, is_causal = 1>(q, k, v)
        transposed = Transpose<perm = [0, 1, 3, 2]>(k)
        scale = Constant<value_float = 0.2>()
        products = MatMul(q, transposed)
        scores = Mul(products, scale)
        masked = Add(scores, mask)
        probabilities = Softmax(masked)
        unfused = MatMul(probabilities, v)"""
    outputs = Model(build_model(body, inputs, ("y", "unfused"))).run(inputs)
    assert_same_bits(outputs["y"], outputs["unfused"])


def test_a_masked_key_has_no_effect_even_if_it_is_nan():
    inputs = {name: floats(1, 1, 40, 8, seed=seed) for seed, name in enumerate("qkv")}
    inputs["mask"] = np.tile(np.arange(40) != 17, (40, 1))
    inputs["mask"][5] = False
    model = Model(build_model("y = Attention(q, k, v, mask)", inputs))
    expected = model.run(inputs)["y"]
    inputs["k"][..., 17, :] = inputs["v"][..., 17, :] = np.nan
    assert_same_bits(model.run(inputs)["y"], expected)
    assert_same_bits(expected[0, 0, 5], np.zeros(8, np.float32))


def test_memory_is_linear_in_the_sequence_length():
    # The whole score matrix would take 1.6 GB.
    inputs = {name: floats(1, 1, 20000, 4, seed=seed) for seed, name in enumerate("qkv")}
    inputs["key_count"] = np.array([1])
    file = build_model('y = Attention(q, k, v, "", "", "", key_count)', inputs)
    y = Model(file, memory_limit=32 << 20).run(inputs)["y"]
    assert_same_bits(y[..., -1, :], inputs["v"][..., 0, :])


@pytest.mark.parametrize(
    ("changes", "code", "message"),
    [
        ({"seqlens_k": [3]}, "DATA", r"seqlens_k\[0\] is 3, but must be below 3"),
        ({"seqlens_k": [-1]}, "DATA", r"seqlens_k\[0\] is -1, but must be from 0 to 2"),
        ({"seqlens_k": [120]}, "DATA", "position 120 is out of range for `cos_cache`"),
        ({"seqlens_k": [2, 2]}, "SHAPE", "seqlens_k"),
        ({"total": 2}, "SHAPE", "total_sequence_length is 2, but must be at least the 3"),
        ({"qkv": floats(1, 3, 161)}, "SHAPE", r"number of heads \(10\).*\(161\)"),
        ({"past_key": EMPTY_PAST[:, :1]}, "SHAPE", r"past.*\[1,1,0,16\]"),
        ({"sin": ANGLES[:5]}, "SHAPE", r"sin_cache.*\[5,8\]"),
    ],
)
def test_a_bad_input_is_an_error_that_leaves_the_model_usable(changes, code, message):
    model, inputs = Model(build_gqa()), make_gqa_inputs(floats(1, 3, PACKED_SIZE))
    expected = model.run(inputs)["y"]
    with refused(code, message):
        model.run(inputs | {name: np.array(x, inputs[name].dtype) for name, x in changes.items()})
    assert_same_bits(model.run(inputs)["y"], expected)


@pytest.mark.parametrize(
    ("attributes", "extra_inputs", "message"),
    [
        (", sliding_window_cache = 1", {}, "sliding_window_cache"),
        (", qk_output = 1", {}, "qk_output"),
        (', k_quant_type = "PER_TENSOR"', {}, "k_quant_type"),
        ("", {"ids": None, "bias": None, "sink": None, "scale": floats(1)}, "quantized KV cache"),
    ],
)
def test_unsupported_features_are_refused_by_name(attributes, extra_inputs, message):
    with refused("UNSUPPORTED", message):
        Model(build_gqa(attributes, **extra_inputs))
