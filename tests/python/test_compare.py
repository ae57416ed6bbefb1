"""python -m isobit compare, beside the real LiteRT and onnxruntime."""

import json
import math
import re
import sys

import numpy as np
import onnxruntime
import pytest
from support import (
    FASHION,
    ROOT,
    WEIGHTS,
    assert_same_bits,
    command,
    floats,
    public_model,
    python,
    save_onnx,
)

import isobit
from isobit.__main__ import main
from isobit._compare.difference import measure_difference
from isobit._compare.inputs import fit_rank

MODEL = FASHION / "model.tflite"


@pytest.fixture
def compare(capsys):
    def run(*arguments):
        status = main(["compare", *map(str, arguments)])
        return status, "".join(capsys.readouterr())

    return run


def test_the_reference_kernels_of_litert_agree():
    result = python("-m", "isobit", "compare", MODEL)
    assert result.returncode == 0, result.stderr
    assert result.stdout.endswith("on seeded inputs\nOK: All 16 tensors have the same bits.\n")


def test_the_dump_is_that_of_the_command(compare, tmp_path):
    image, theirs = FASHION / "pictures/bag-1.png", tmp_path / "litert"
    theirs.mkdir()
    (theirs / "099_ADD_t1.npy").touch()
    assert compare(MODEL, f"picture={image}", "--dump", tmp_path)[0] == 0
    command("run", MODEL, image, "--dump", tmp_path / "command")
    assert len(list(theirs.iterdir())) == 16
    for side in theirs, tmp_path / "isobit":
        assert command("diff", tmp_path / "command", side).returncode == 0


def test_litert_is_given_the_shape_of_the_file(compare, tmp_path):
    np.save(tmp_path / "x.npy", np.ones((3, 13, 8, 5), np.int8))
    path = ROOT / "tests/golden/layers/open_batch_flatten/model.tflite"
    assert compare(path, tmp_path / "x.npy")[0] == 0


def test_it_says_where_onnxruntime_differs_and_by_how_much(compare, tmp_path):
    path, x = save_onnx(tmp_path / "m.onnx", location="w.bin"), floats(7, 300)
    np.save(tmp_path / "x.npy", x)
    (theirs,) = onnxruntime.InferenceSession(path).run(None, {"x": x})
    ours = isobit.tanh(x * WEIGHTS)
    status, text = compare(path, tmp_path / "x.npy", "--dump", tmp_path)
    assert status == 1
    assert f"first difference is at operator 1 (Tanh): {np.sum(ours != theirs)} of 2100 " in text
    assert re.search(rf"1 Tanh .*% +{np.abs(ours - theirs).max():.3g} .* y\n", text)
    assert text.endswith("DIFFERENT: 1 of 2 tensors differ.\n")
    assert_same_bits(np.load(*tmp_path.glob("onnxruntime/001_Tanh_*")), theirs)
    assert compare(path, "--max-error=1e-5")[0] == 0
    assert compare(path, "--max-error=1e-12")[0] == 1


def test_nans_are_equal_whatever_their_bits(compare, tmp_path):
    np.save(tmp_path / "x.npy", np.full(300, 0xFFC00123, np.uint32).view(np.float32))
    assert compare(save_onnx(tmp_path / "m.onnx"), tmp_path / "x.npy")[0] == 0


def test_npz_arrays_are_matched_to_inputs(compare, tmp_path):
    path, x = save_onnx(tmp_path / "m.onnx"), np.ones(300, np.float32)
    np.savez_compressed(tmp_path / "x.npz", other=x.astype(np.int8), x=x)
    np.save(tmp_path / "x.npy", x)
    assert compare(path, tmp_path / "x.npz") == compare(path, tmp_path / "x.npy")
    np.savez(tmp_path / "misnamed.npz", a=x, b=x)
    status, text = compare(path, tmp_path / "misnamed.npz")
    assert status == 2
    assert "it has: a, b" in text


def test_a_model_that_the_other_runtime_refuses_is_an_error(compare):
    status, text = compare(public_model("selfie_segmentation_f16.tflite"))
    assert status == 2
    assert re.search("LiteRT could not run the model: .*Convolution2DTransposeBias", text)


def test_errors_are_measured_without_overflow_and_apart_from_nan():
    assert measure_difference(np.int8([127, 0]), np.int8([-128, 0])).largest == 255
    assert (
        measure_difference(np.float32([3, 4, np.inf]), np.float32([3, 3, np.inf])).relative == 0.2
    )
    assert measure_difference(np.float32([0]), np.float32([-0.0])).relative == 0
    assert measure_difference(np.float32([1]), np.float32([np.nan])).relative == math.inf
    assert measure_difference(np.float32([1]), np.float32([1, 1])).relative == math.inf


@pytest.mark.parametrize(
    ("arguments", "pattern"),
    [
        (["absent.tflite"], "No such file"),
        ([MODEL, FASHION / "labels.txt"], "labels.txt is not a .npy file"),
        ([MODEL, FASHION / "bag-1.out0.npy"], "is float32, but must be uint8"),
        ([MODEL, "a.npy", "b.npy"], "one for each of: picture"),
        ([MODEL, "photo=a.npy"], "photo"),
        ([MODEL, "--shape=picture=3x"], "takes a name and sizes"),
        ([MODEL, "--shape=picture=3"], "must have the shape"),
        ([MODEL, "--outputs=absent"], "absent"),
    ],
)
def test_bad_arguments_exit_with_2(compare, arguments, pattern):
    status, text = compare(*arguments)
    assert status == 2
    assert pattern in text


def test_it_says_which_runtime_to_install(compare, monkeypatch):
    monkeypatch.setitem(sys.modules, "ai_edge_litert.interpreter", None)
    status, text = compare(MODEL)
    assert status == 2
    assert "pip install ai-edge-litert" in text


def test_the_relative_error_does_not_depend_on_the_zero_point():
    first, second = 255 * np.eye(2, 1000, dtype=np.uint8)
    signed = [(values ^ 128).view(np.int8) for values in (first, second)]
    assert measure_difference(first, second).relative == pytest.approx(math.sqrt(2))
    assert measure_difference(*signed, -128).relative == pytest.approx(math.sqrt(2))


def test_seeded_inputs_expose_the_error_of_8_bit_minilm(compare):
    status, text = compare(public_model("minilm_int8.onnx"), "--max-error=1e-5")
    assert status == 1
    assert "  input_ids: seeded, int64" in text


def test_shape_outputs_and_json(compare, tmp_path):
    path = save_onnx(tmp_path / "m.onnx")
    status, text = compare(path, "--shape=x=4x300", "--json")
    report = json.loads(text)
    assert (status, report["ok"], report["tensors"]) == (1, False, 2)
    assert report["inputs"] == [{"name": "x", "shape": [4, 300], "seeded": True}]
    assert [(each["name"], each["size"]) for each in report["differences"]] == [("y", 1200)]
    status, text = compare(path, "--outputs=scaled", "--json")
    assert (status, json.loads(text)["outputs"]) == (0, [{"name": "scaled", "relative_error": 0}])


def test_a_shape_lets_some_inputs_be_seeded(compare):
    directory = ROOT / "tests/records/format-2"
    arguments = directory / "encoder.onnx", directory / "input_ids.npy"
    assert compare(*arguments)[0] == 2
    assert compare(*arguments, "--shape=attention_mask=3x4")[0] == 0
    assert compare(*arguments, directory / "attention_mask.npy")[0] == 0
    assert compare(arguments[0], "--outputs=embedded")[0] == 0
    assert "has a shape already" in compare(*arguments, "--shape=input_ids=3x4")[1]


def test_a_branch_is_compared_by_its_outputs(compare):
    assert compare(ROOT / "tests/records/format-2/branch.onnx")[0] == 0


@pytest.mark.parametrize(
    ("dimensions", "shape_in_file", "expected"),
    [
        ((None, None), (576,), (1, 576)),
        ((None, None, None, 1), (5, 7), (1, 5, 7, 1)),
        ((1, 4, 1, 3), (4, 3), (1, 4, 1, 3)),
        ((None, 3), (1, 1, 3), (1, 3)),
        ((None, 3), (2, 3), (2, 3)),
        ((1, 3), (4,), (4,)),
    ],
)
def test_a_file_may_lack_dimensions_of_1(dimensions, shape_in_file, expected):
    shape = tuple(size or 1 for size in dimensions)
    info = isobit.TensorInfo("x", np.dtype(np.float32), shape, dimensions)
    assert fit_rank(np.zeros(shape_in_file), info).shape == expected
