"""Writes the ONNX models, their inputs and a list of them: prepare_onnx.py OUTPUT_DIR MODELS_DIR"""

import json
import math
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from basics import Array

RANDOM = np.random.default_rng(0)


@dataclass
class Workload:
    name: str  # The model's name and, after a comma, a description of the input.
    inputs: dict[str, Array]
    outputs: list[str]  # The first is checked.
    max_rounds: int | None = None
    max_mebibytes: int | None = None


def floats(*shape: int) -> Array:
    return RANDOM.uniform(-1, 1, shape).astype(np.float32)


def sentence(model: str, length: int, max_mebibytes: int | None = None) -> Workload:
    ids = RANDOM.integers(1000, 30_000, (1, length))
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
    name = f"{model}, {length} tokens"
    return Workload(name, inputs, ["last_hidden_state"], max_mebibytes=max_mebibytes)


def decoding_step() -> Workload:
    """The token after 16 others, with the caches that an app carries from step to step."""
    inputs = {
        "input_ids": np.array([[440]]),
        "encoder_hidden_states": floats(1, 1500, 384),
        "use_cache_branch": np.array([True]),
    }
    outputs = ["logits"]
    for layer in range(4):
        for part in ("key", "value"):
            inputs[f"past_key_values.{layer}.decoder.{part}"] = floats(1, 6, 16, 64)
            inputs[f"past_key_values.{layer}.encoder.{part}"] = floats(1, 6, 1500, 64)
            outputs.append(f"present.{layer}.decoder.{part}")
    return Workload("whisper_decoder, one step", inputs, outputs)


WORKLOADS = [
    sentence("minilm_int8", 16),
    sentence("minilm_int8", 128, max_mebibytes=48),
    sentence("minilm_f32", 16),
    sentence("minilm_f32", 128),
    Workload("resnet18_qdq", {"image": floats(1, 3, 224, 224)}, ["logits"]),
    Workload("ppocr_det, 320 × 320", {"x": floats(1, 3, 320, 320)}, ["sigmoid_0.tmp_0"]),  # noqa: RUF001
    Workload(
        "silero_vad, one step",
        {"input": floats(1, 576), "state": floats(2, 1, 128), "sr": np.array(16000)},
        ["stateN", "output"],
    ),
    Workload("whisper_encoder", {"input_features": floats(1, 80, 3000)}, ["last_hidden_state"], 5),
    decoding_step(),
]


def profile_nodes(path: Path, workload: Workload) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each node's name, operator and shapes, from onnxruntime's profile of the graph as it is."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.disable_prepacking", "1")
    options.enable_profiling = True
    options.profile_file_prefix = str(path)
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(path, options)
    session.run(workload.outputs, workload.inputs)
    profile = Path(session.end_profiling())
    for event in json.loads(profile.read_text()):
        if "output_type_shape" in event["args"]:
            yield event["name"].removesuffix("_kernel_time"), event["args"]
    profile.unlink()


def count_macs(path: Path, workload: Workload) -> dict[str, int]:
    """Multiply-adds in one run. Those between two DequantizeLinear nodes are of integers."""
    nodes = onnx.load(path).graph.node
    dequantized = {node.output[0] for node in nodes if node.op_type == "DequantizeLinear"}
    quantized_nodes = {node.name for node in nodes if dequantized.issuperset(node.input[:2])}
    counts = {"integerMacs": 0, "floatMacs": 0}
    for name, node in profile_nodes(path, workload):
        operator = node["op_name"].removesuffix("Integer")
        if operator not in ("MatMul", "Gemm", "Conv", "ConvTranspose", "LSTM"):
            continue
        x, w, *others = (shape for each in node["input_type_shape"] for shape in each.values())
        [y] = node["output_type_shape"][0].values()
        if operator == "LSTM":
            count = math.prod(x[:2]) * (math.prod(w) + math.prod(others[0]))
        elif operator in ("MatMul", "Gemm"):
            count = math.prod(y) * x[-1]
        else:
            count = math.prod(y if operator == "Conv" else x) * math.prod(w[1:])
        is_integer = operator != node["op_name"] or name in quantized_nodes
        counts["integerMacs" if is_integer else "floatMacs"] += count
    return counts


def prepare(directory: Path, models: Path) -> Iterator[dict[str, Any]]:
    for number, workload in enumerate(WORKLOADS):
        file = f"{workload.name.split(',')[0]}.onnx"
        if not (models / file).exists():
            continue
        shutil.copyfile(models / file, directory / file)
        inputs = {}
        for name, values in workload.inputs.items():
            input_file = f"onnx.{number}.{name}.bin"
            values.tofile(directory / input_file)
            inputs[name] = {"file": input_file, "dtype": values.dtype.name, "shape": values.shape}
        yield {
            "name": workload.name,
            "file": file,
            "inputs": inputs,
            "outputs": workload.outputs,
            "maxRounds": workload.max_rounds,
            "maxMebibytes": workload.max_mebibytes,
            **count_macs(directory / file, workload),
        }


if __name__ == "__main__":
    destination, source = map(Path, sys.argv[1:])
    (destination / "onnx.json").write_text(json.dumps(list(prepare(destination, source))))
