"""Writes what the implementations load: prepare.py DIRECTORY MODEL...

A model is a .tflite file, which gets the tests' sawtooth as its input, or a directory that holds
model.tflite and at least one CASE.in0.npy.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from basics import sawtooth
from tflite_files import FUNCTION_OPERATORS, function_model, with_uint8_io

SETTINGS = json.loads((Path(__file__).parents[1] / "functions.json").read_text())
SMALL_COUNT = 16


def onnx_model(name: str, count: int) -> bytes:
    x, y = (onnx.helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, [count]) for n in "xy")
    operator = "HardSwish" if name == "hardswish" else name.capitalize()
    graph = onnx.helper.make_graph([onnx.helper.make_node(operator, ["x"], ["y"])], name, [x], [y])
    opsets = [onnx.helper.make_opsetid("", 20)]
    return bytes(
        onnx.helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()
    )


def prepare_functions(directory: Path) -> None:
    for name in SETTINGS["compared"]:
        for count in (SETTINGS["count"], SMALL_COUNT):
            (directory / f"{name}.{count}.onnx").write_bytes(onnx_model(name, count))
            if name in FUNCTION_OPERATORS:
                (directory / f"{name}.{count}.tflite").write_bytes(function_model(name, count))
    (directory / "litert-functions.json").write_text(json.dumps(list(FUNCTION_OPERATORS)))


def find_gemm_layers(interpreter: Any) -> list[list[Any]]:
    """The input, weights and output of each convolution and dense layer."""
    tensors = {tensor["index"]: tensor for tensor in interpreter.get_tensor_details()}
    return [
        [tensors[index] for index in (*operator["inputs"][:2], operator["outputs"][0])]
        for operator in interpreter._get_ops_details()
        if operator["op_name"] in ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED")
    ]


def count_macs(layers: list[list[Any]]) -> int:
    return sum(int(np.prod(y["shape"][:-1])) * int(np.prod(w["shape"])) for _, w, y in layers)


def load_reference(file: bytes) -> tuple[Any, bool]:
    """Also says whether it is exact: only XNNPACK has MediaPipe's custom operator."""
    try:
        reference = Interpreter(
            model_content=file, experimental_op_resolver_type=OpResolverType.BUILTIN_REF
        )
        reference.allocate_tensors()
    except RuntimeError:
        reference = Interpreter(model_content=file)
        reference.allocate_tensors()
        return reference, False
    return reference, True


def prepare_model(directory: Path, source: Path) -> dict[str, Any]:
    name = source.name.removesuffix(".tflite")
    file = (source / "model.tflite" if source.is_dir() else source).read_bytes()
    reference, is_exact = load_reference(file)
    details = reference.get_input_details()[0]
    if source.is_dir():
        feed = np.load(min(source.glob("*.in0.npy")))
    else:
        feed = sawtooth(details["shape"], np.dtype(details["dtype"]).name)
    reference.set_tensor(details["index"], feed)
    reference.invoke()
    outputs = [reference.get_tensor(output["index"]) for output in reference.get_output_details()]
    (directory / f"{name}.tflite").write_bytes(file)
    (directory / f"{name}.uint8.tflite").write_bytes(with_uint8_io(file))
    feed.tofile(directory / f"{name}.in.bin")
    for index, output in enumerate(outputs):
        output.tofile(directory / f"{name}.out{index}.bin")
    layers = find_gemm_layers(reference)
    return {
        "name": name,
        "input": feed.dtype.name,
        "outputs": [output.dtype.name for output in outputs],
        "isExact": is_exact,
        "hasFloatLayers": any(x["dtype"] == np.float32 for x, _, _ in layers),
        "floatMacs": count_macs([each for each in layers if each[1]["dtype"] == np.float32]),
        "integerMacs": count_macs([each for each in layers if each[1]["dtype"] != np.float32]),
    }


if __name__ == "__main__":
    destination, *sources = map(Path, sys.argv[1:])
    prepare_functions(destination)
    cases = [prepare_model(destination, source) for source in sources]
    (destination / "models.json").write_text(json.dumps(cases))
