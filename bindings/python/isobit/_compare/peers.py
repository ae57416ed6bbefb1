"""The other runtimes, set up to keep every tensor. Each is imported only when it is used."""

import os
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from .._arrays import Array
from .._library import IsobitError
from .._model import TraceEntry

# LiteRT's names for its sets of kernels. A delegate would hide the tensors within it.
KERNELS = {"reference": "BUILTIN_REF", "optimized": "BUILTIN_WITHOUT_DEFAULT_DELEGATES"}


class Peer(Protocol):
    name: str
    description: str

    def run(self, inputs: Sequence[Array]) -> None:
        """Takes the inputs in the model's order."""

    def get_value(self, entry: TraceEntry) -> Array:
        """What the latest run gave for the same tensor."""


def import_dependency(module: str, package: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        message = f"{error}; to compare this, run `pip install {package}`"
        raise IsobitError("UNSUPPORTED", message) from None


def canonicalize_nans(value: Any) -> Array:
    """IEEE 754 does not specify a NaN's bits, so each NaN becomes the canonical one."""
    array = np.asarray(value)
    if array.dtype.kind == "f" and (is_nan := np.isnan(array)).any():
        return np.where(is_nan, array.dtype.type(np.nan), array)
    return array


class LiteRt:
    """Raises RuntimeError or ValueError to refuse a model."""

    name = "litert"

    def __init__(self, model: bytes, kernels: str = "reference") -> None:
        litert = import_dependency("ai_edge_litert.interpreter", "ai-edge-litert")
        version = import_module("ai_edge_litert").__version__
        self.description = f"LiteRT {version} ({kernels} kernels)"
        self.interpreter = litert.Interpreter(
            model_content=model,
            experimental_op_resolver_type=litert.OpResolverType[KERNELS[kernels]],
            experimental_preserve_all_tensors=True,
        )
        # The stored shapes need not fit the model, so allocation waits for the inputs' shapes.
        self.is_allocated = False

    def run(self, inputs: Sequence[Array]) -> None:
        pairs = list(zip(self.interpreter.get_input_details(), inputs, strict=True))
        resized = [(d["index"], a.shape) for d, a in pairs if tuple(d["shape"]) != a.shape]
        for index, shape in resized:
            self.interpreter.resize_tensor_input(index, shape)
        if resized or not self.is_allocated:
            self.interpreter.allocate_tensors()
            self.is_allocated = True
        for details, array in pairs:
            self.interpreter.set_tensor(details["index"], array)
        # A detector leaves the rows past its count unwritten, where isobit gives zeros.
        for operator in self.interpreter._get_ops_details():
            if operator["op_name"] == "TFLite_Detection_PostProcess":
                for index in operator["outputs"]:
                    self.interpreter.tensor(index)().fill(0)
        self.interpreter.invoke()

    def get_tensor(self, index: int) -> Array:
        return canonicalize_nans(self.interpreter.get_tensor(index))

    def get_value(self, entry: TraceEntry) -> Array:
        # LiteRT does not return an empty tensor.
        return (
            np.empty(entry.shape, entry.dtype)
            if 0 in entry.shape
            else self.get_tensor(entry.tensor)
        )


def encode_protobuf_field(number: int, contents: bytes) -> bytes:
    """A field that holds a string or a message."""
    head, size = bytearray([number << 3 | 2]), len(contents)
    while size > 127:
        head.append(size & 127 | 128)
        size >>= 7
    return bytes([*head, size]) + contents


def append_outputs(model: bytes, names: Sequence[str]) -> bytes:
    """Protobuf merges a message that is appended, so this needs no `onnx` package."""
    graph, output, name = 7, 12, 1
    outputs = (
        encode_protobuf_field(output, encode_protobuf_field(name, each.encode())) for each in names
    )
    return model + encode_protobuf_field(graph, b"".join(outputs))


class OnnxRuntime:
    """With optimization off, since that fuses nodes and changes results."""

    name = "onnxruntime"

    def __init__(self, path: Path, input_names: Sequence[str], tensor_names: Sequence[str]) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        runtime = import_dependency("onnxruntime", "onnxruntime")
        self.description = f"onnxruntime {runtime.__version__} (optimization off)"
        options = runtime.SessionOptions()
        options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.log_severity_level = 4  # Its errors are raised as well as logged.
        directory_setting = "session.model_external_initializers_file_folder_path"
        options.add_session_config_entry(directory_setting, str(path.parent.resolve()))
        model = append_outputs(path.read_bytes(), tensor_names)
        self.session = runtime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self.input_names = input_names
        self.values: dict[str, Array] = {}

    def run(self, inputs: Sequence[Array]) -> None:
        names = [output.name for output in self.session.get_outputs()]
        results = self.session.run(names, dict(zip(self.input_names, inputs, strict=True)))
        self.values = dict(zip(names, results, strict=True))

    def get_value(self, entry: TraceEntry) -> Array:
        return canonicalize_nans(self.values[entry.name])
