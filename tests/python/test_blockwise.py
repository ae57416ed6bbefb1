"""Block-quantized weights: their memory, and the nodes that are refused.

tools/onnx/random_nodes.py compares their arithmetic with the NumPy reference.
"""

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper
from support import assert_same_bits, floats, random_bytes

from isobit import IsobitError, Model

N, K, BLOCK_SIZE = 4001, 512, 32
IDS = np.array([0, N - 1, 17, -2], np.int64)
CONTRIB = {"domain": "com.microsoft"}


def load_model(nodes, **constants):
    ids = helper.make_tensor_value_info("ids", TensorProto.INT64, [4])
    outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in "ey"]
    initializers = [numpy_helper.from_array(values, name) for name, values in constants.items()]
    graph = helper.make_graph(nodes, "g", [ids], outputs, initializers)
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    return Model(helper.make_model(graph, opset_imports=opsets).SerializeToString())


def load_tied_model(extra_inputs=(), attributes=None, **constants):
    """GatherBlockQuantized and MatMulNBits on one table, as onnxruntime-genai writes them."""
    attributes = {"K": K, "N": N, "block_size": BLOCK_SIZE, **(attributes or {}), **CONTRIB}
    nodes = [
        helper.make_node("Reshape", ["w", "shape"], ["table"]),
        helper.make_node(
            "GatherBlockQuantized", ["table", "ids", "s"], ["e"], block_size=BLOCK_SIZE, **CONTRIB
        ),
        helper.make_node("MatMulNBits", ["e", "w", "s", *extra_inputs], ["y"], **attributes),
    ]
    defaults = {
        "w": np.zeros((N, K // BLOCK_SIZE, BLOCK_SIZE // 2), np.uint8),
        "s": np.ones((N, K // BLOCK_SIZE), np.float32),
    }
    return load_model(nodes, shape=np.array([N, -1]), **(defaults | constants))


def check_tied_model(model, centered, scales):
    stored_size = centered.size // 2 + scales.nbytes
    assert stored_size < model.total_memory < 1.4 * stored_size
    table = centered.astype(np.float32) * scales.repeat(BLOCK_SIZE, 1)
    embeddings, logits = model.run([IDS])
    assert_same_bits(embeddings, table[IDS])
    expected = table[IDS].astype(np.float64) @ table.T
    assert np.abs(logits - expected).max() < 0.01 * np.abs(expected).max()


@pytest.mark.parametrize("accuracy_level", [0, 4])
def test_a_tied_matmul_nbits_embedding_is_stored_once(accuracy_level):
    values, scales = random_bytes(N, K, dtype=np.uint8) % 16, floats(N, K // BLOCK_SIZE)
    packed = (values[:, ::2] | values[:, 1::2] << 4).reshape(N, -1, BLOCK_SIZE // 2)
    model = load_tied_model(attributes={"accuracy_level": accuracy_level}, w=packed, s=scales)
    check_tied_model(model, values.astype(np.int8) - 8, scales)


def test_a_tied_int4_embedding_is_stored_once():
    values, scales = random_bytes(N, K, dtype=np.int8) >> 4, floats(N, K // BLOCK_SIZE)
    nodes = [
        helper.make_node("DequantizeLinear", ["w", "s"], ["d"], axis=1, block_size=BLOCK_SIZE),
        helper.make_node("Gather", ["d", "ids"], ["e"]),
        helper.make_node("Transpose", ["d"], ["t"]),
        helper.make_node("MatMul", ["e", "t"], ["y"]),
    ]
    int4 = helper.tensor_dtype_to_np_dtype(TensorProto.INT4)
    check_tied_model(load_model(nodes, w=values.astype(int4), s=scales), values, scales)


@pytest.mark.parametrize(
    ("extra_inputs", "attributes", "code", "message"),
    [
        (["", "ints"], {}, "UNSUPPORTED", "`g_idx`"),
        ([], {"weight_prepacked": 1}, "UNSUPPORTED", "`weight_prepacked`"),
        ([], {"bits": 3}, "UNSUPPORTED", "`bits` is 3"),
        ([], {"block_size": 2048, "accuracy_level": 4}, "UNSUPPORTED", "at most 1024"),
        ([], {"block_size": 24}, "FORMAT", "`block_size` is 24"),
        ([], {"N": 0}, "FORMAT", r"`N` \(0\)"),
        ([], {"N": N + 1}, "FORMAT", r"scales have shape \[4001,16\], but need \[4002,16\]"),
        ([], {"bits": 8}, "FORMAT", "the weights have 1024256 bytes, but need 2048512"),
        (["w"], {}, "FORMAT", "zero points have 1024256 uint8 elements, but need 32008"),
        (["ints"], {}, "FORMAT", "`zero_points` has type int32"),
        (["", "", "s"], {}, "FORMAT", r"`bias` has shape \[4001,16\]"),
    ],
)
def test_an_unsupported_or_invalid_node_is_named(extra_inputs, attributes, code, message):
    with pytest.raises(IsobitError, match=f"MatMulNBits.*{message}") as raised:
        load_tied_model(extra_inputs, attributes, ints=np.zeros(K, np.int32))
    assert raised.value.code == code


def test_an_index_out_of_range_is_an_error():
    with pytest.raises(IsobitError, match="index 4001 is out of range for axis 0"):
        load_tied_model().run([IDS + 1])
