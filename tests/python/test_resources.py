"""Memory and work limits in the native library. tests/onnx/resources.test.js has the wasm cases."""

import time

import numpy as np
import pytest
from onnx import TensorProto, helper
from support import public_model

from isobit import Model


def measure_reshape_chain(count):
    """The least CPU time of a run of `count` Reshape nodes whose shapes change on every run."""
    graph = helper.make_graph(
        [helper.make_node("Reshape", [f"v{i}", "shape"], [f"v{i + 1}"]) for i in range(count)],
        "chain",
        [
            helper.make_tensor_value_info("v0", TensorProto.FLOAT, [6]),
            helper.make_tensor_value_info("shape", TensorProto.INT64, [2]),
        ],
        [helper.make_tensor_value_info(f"v{count}", TensorProto.FLOAT, None)],
    )
    proto = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])
    model, times = Model(proto.SerializeToString()), []
    for row_count in 1, 2, 3, 6:
        shape = (row_count, 6 // row_count)
        start = time.thread_time()
        (output,) = model.run([np.ones(6, np.float32), np.int64(shape)])
        times.append(time.thread_time() - start)
        assert output.shape == shape
    return min(times)


def test_shape_inference_is_linear_in_the_number_of_data_dependent_shapes():
    # Quadratic time would give a ratio of 256.
    assert measure_reshape_chain(48_000) / measure_reshape_chain(3000) < 100


@pytest.mark.parametrize(
    "name", ["blazeface.tflite", "face_detection_sparse.tflite", "silero_vad.onnx"]
)
def test_total_memory_suffices_as_the_limit(name):
    total_memory = Model(public_model(name)).total_memory
    assert Model(public_model(name), memory_limit=total_memory).total_memory == total_memory
