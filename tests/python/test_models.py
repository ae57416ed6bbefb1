"""Models against the results of LiteRT and NumPy."""

import copy
import json
import zipfile
import zlib

import numpy as np
import onnx
import pytest
from support import (
    CASES,
    FASHION,
    FIXTURES,
    ROOT,
    WEIGHTS,
    assert_same_bits,
    floats,
    layouts,
    refused,
    save_onnx,
)

import isobit
from isobit import Model

IMAGE = np.load(FASHION / "bag-1.in0.npy")
SCORES = np.load(FASHION / "bag-1.out0.npy")
LAYERS = sorted((ROOT / "tests/golden/layers").glob("*/model.tflite"))


@pytest.fixture(scope="module")
def fashion():
    return Model(FASHION / "model.tflite")


@pytest.mark.parametrize("path", LAYERS, ids=lambda path: path.parent.name)
def test_layers_give_the_bytes_of_litert(path):
    inputs, outputs = (
        map(np.load, sorted(path.parent.glob(f"rand0.{side}*"))) for side in ("in", "out")
    )
    for actual, expected in zip(
        Model(path, reference="tf2.19").run(list(inputs)), outputs, strict=True
    ):
        assert_same_bits(actual, expected)


def test_a_file_is_a_path_or_any_bytes():
    path = FASHION / "model.tflite"
    contents = path.read_bytes()
    for file in str(path), contents, bytearray(contents), memoryview(b"x" + contents)[1:]:
        assert_same_bits(Model(file).run([IMAGE])[0], SCORES)


def test_inputs_are_a_list_or_a_dict_in_any_layout(fashion):
    for argument in [*layouts(IMAGE), IMAGE.tolist()]:
        assert_same_bits(fashion.run({"picture": argument})["probabilities"], SCORES)


def test_results_outlive_later_runs_and_the_model():
    with Model(FASHION / "model.tflite") as model:
        (scores,) = model.run([IMAGE])
        model.run([255 - IMAGE])
    assert_same_bits(scores, SCORES)
    assert model.inputs[0].shape == (1, 28, 28, 1)
    with refused("DISPOSED"):
        model.run([IMAGE])
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.copy(model)


def test_a_trace_has_the_digests_of_litert(fashion):
    trace = fashion.trace([IMAGE], values=True)
    expected = json.loads((FASHION / "trace.json").read_text())["bag-1"]
    assert [[entry.operator, entry.tensor, entry.crc32] for entry in trace] == expected
    assert [zlib.crc32(entry.data) for entry in trace] == [row[2] for row in expected]
    assert_same_bits(trace[-1].data, SCORES)
    assert fashion.trace([IMAGE])[0].data is None


def test_dequantize_converts_outputs_to_float32():
    directory = ROOT / "tests/golden/layers/relu"
    model = Model(directory / "model.tflite")
    (info,), q = model.outputs, np.load(directory / "rand0.out0.npy")
    (actual,) = model.run([np.load(directory / "rand0.in0.npy")], dequantize=True)
    assert_same_bits(actual, (q.astype(np.float32) - info.zero_point) * np.float32(info.scale))


def test_state_is_carried_until_reset():
    counter = Model(CASES / "counter.tflite")
    assert counter.stateful
    assert counter.run([[0], [1]])[0] == 111
    with refused("DATA"):
        counter.run([[0], [0]])
    counter.trace([[0], [1]])
    assert counter.run([[0], [1]])[0] == 113
    counter.reset()
    assert counter.run([[0], [1]])[0] == 111


def test_a_signature_is_chosen_by_name():
    model = Model(CASES / "two_signatures.tflite", signature="encode")
    assert (model.signature, model.signatures) == ("encode", ("encode", "decode"))
    assert model.run({"frames": [1, -2]})["codes"].tolist() == [2, -4]


def test_onnx_takes_dynamic_shapes_and_returns_inner_tensors(tmp_path):
    model = Model(save_onnx(tmp_path / "m.onnx"), outputs=["scaled"], batch=2)
    assert (model.format, model.signature, model.labels) == ("onnx", None, None)
    assert model.inputs == (isobit.TensorInfo("x", np.float32, (2, 300), ("rows", 300)),)
    for rows in 5, 0, 1:
        assert_same_bits(model.run({"x": floats(rows, 300)})["scaled"], floats(rows, 300) * WEIGHTS)


def test_an_input_may_have_a_dynamic_rank():
    text = '<ir_version: 8, opset_import: ["": 17]> any (float[] x) => (float[] y) { y = Neg(x) }'
    model = Model(onnx.parser.parse_model(text).SerializeToString())
    assert model.inputs[0].has_open_rank
    for x in floats(), floats(2, 1, 3):
        assert_same_bits(model.run([x])[0], -x)


def test_external_data_is_beside_the_model_or_given(tmp_path):
    path, data = save_onnx(tmp_path / "m.onnx", location="w.bin"), tmp_path / "w.bin"
    for file, argument in (
        (path, None),
        (path.read_bytes(), {"w.bin": data}),
        (path, {"./w.bin": data.read_bytes()}),
    ):
        model = Model(file, external_data=argument, outputs=["scaled"])
        assert_same_bits(model.run([floats(1, 300)])[0], floats(1, 300) * WEIGHTS)
    with refused("ARGUMENT", "w.bin.*no directory.*external_data"):
        Model(path.read_bytes())
    with refused("FORMAT"):
        Model(path, external_data={"w.bin": bytes(8)})
    with refused("TYPE", "a path or bytes"):
        Model(path, external_data={"w.bin": 7})
    data.unlink()
    with refused("ARGUMENT", "there is no file"):
        Model(path)


def test_external_data_stays_in_the_directory_of_the_model(tmp_path):
    contents = save_onnx(tmp_path / "m.onnx", location="123w.bin").read_bytes()
    (tmp_path / "123w.bin").rename(tmp_path / "w.bin")
    inner = tmp_path / "inner/m.onnx"
    inner.parent.mkdir()
    inner.write_bytes(contents.replace(b"123w.bin", b"../w.bin"))
    with refused("ARGUMENT", "only the model's own directory"):
        Model(inner)
    inner.write_bytes(contents)
    (inner.parent / "123w.bin").symlink_to(tmp_path / "w.bin")
    with refused("ARGUMENT", "symbolic link"):
        Model(inner)


def test_external_data_is_found_in_the_hugging_face_cache(tmp_path):
    blobs, snapshot = tmp_path / "blobs", tmp_path / "snapshot"
    blobs.mkdir()
    snapshot.mkdir()
    expected = Model(save_onnx(blobs / "m.onnx", location="w.bin")).outputs
    for name in ("m.onnx", "w.bin"):
        (snapshot / name).symlink_to((blobs / name).rename(blobs / f"hash-{name}"))
    assert Model(snapshot / "m.onnx").outputs == expected


def test_an_output_says_whether_it_is_a_probability(fashion):
    assert (fashion.outputs[0].is_probability, fashion.outputs[0].class_count) == (True, None)
    assert not fashion.inputs[0].is_probability


def test_labels_come_from_the_file():
    path = FIXTURES / "metadata/model.tflite"
    with zipfile.ZipFile(path) as archive:
        assert list(Model(path).labels) == archive.read(archive.namelist()[0]).decode().splitlines()


@pytest.mark.parametrize(
    ("inputs", "code", "pattern"),
    [
        (IMAGE, "TYPE", r"as in \[values\]"),
        ([], "SHAPE", "has 1 input"),
        ({}, "ARGUMENT", "'picture'.* is missing"),
        ({"photo": IMAGE}, "ARGUMENT", "photo.*picture"),
        ({"image\0": IMAGE}, "ARGUMENT", "U\\+0000"),
        ([IMAGE.astype(np.float32)], "TYPE", "'picture'.* is float32, but must be uint8"),
        ([IMAGE[:, 1:]], "SHAPE", "27"),
        ([[0.5]], "TYPE", "0.5, which does not fit uint8"),
    ],
)
def test_bad_inputs_are_refused(fashion, inputs, code, pattern):
    for method in fashion.run, fashion.trace:
        with refused(code, pattern):
            method(inputs)


@pytest.mark.parametrize(
    ("options", "code", "pattern"),
    [
        ({"batch": -1}, "SHAPE", "batch"),
        ({"memory_limit": 1000}, "LIMIT", ""),
        ({"reference": "tf1"}, "ARGUMENT", "litert2.3, tf2.19"),
        ({"signature": "other"}, "ARGUMENT", "other"),
        ({"outputs": "probabilities"}, "ARGUMENT", "a list"),
        ({"outputs": []}, "ARGUMENT", "empty"),
        ({"output": ["x"]}, "ARGUMENT", "unknown option 'output'"),
    ],
)
def test_bad_options_are_refused(options, code, pattern):
    with refused(code, pattern):
        Model(FASHION / "model.tflite", **options)


def test_bad_files_are_refused(tmp_path):
    for contents in b"", (FASHION / "model.tflite").read_bytes()[:999]:
        with refused("FORMAT"):
            Model(contents)
    with refused("UNSUPPORTED", "CONV_3D"):
        Model(CASES / "many_unsupported.tflite")
    with pytest.raises(FileNotFoundError):
        Model(tmp_path / "absent.onnx")
