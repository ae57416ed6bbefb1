"""Compares each operator of a model with LiteRT's, given the inputs that it had in isobit.

    python tools/litert/compare_operators.py model.tflite other.tflite

A documented difference, such as libm's rounding, therefore does not spread to later operators.
Every signature is tried. The exit status is 1 if any other operator differs.
"""

import argparse
import copy
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from basics import Array
from builder import serialize
from compare import LIBM_TOLERANCE
from public_digests import sawtooth_inputs
from runtimes import LiteRt, isobit, measure_difference

ROUNDED_BY_THE_PLATFORM = {
    *("EXP", "LOG", "SIN", "COS", "TANH", "LOGISTIC", "ELU", "GELU", "SOFTMAX", "LOG_SOFTMAX"),
    *("POW", "UNIDIRECTIONAL_SEQUENCE_LSTM"),
}


def split_by_signature(file: bytes) -> list[Any]:
    """The model once for each signature, with that subgraph first."""
    model = schema.ModelT.InitFromPackedBuf(file)
    entries = []
    for index in sorted({s.subgraphIndex for s in model.signatureDefs or []} or {0}):
        entry = copy.copy(model)
        entry.subgraphs = [model.subgraphs[index], *model.subgraphs[1:]]
        entry.signatureDefs = []
        entries.append(entry)
    return entries


def use_builtin_transpose_conv(model: Any, values: dict[int, Array]) -> None:
    """LiteRT lacks MediaPipe's custom operator, which means the same."""
    graph = model.subgraphs[0]
    code = schema.OperatorCodeT()
    code.builtinCode = code.deprecatedBuiltinCode = schema.BuiltinOperator.TRANSPOSE_CONV
    code.version = 3
    custom = [c.customCode == b"Convolution2DTransposeBias" for c in model.operatorCodes]
    for operator in (op for op in graph.operators if custom[op.opcodeIndex]):
        padding, stride_x, stride_y = np.frombuffer(bytes(operator.customOptions), "i4")[:3]
        options = schema.TransposeConvOptionsT()
        options.padding, options.strideW, options.strideH = padding - 1, stride_x, stride_y
        shape = schema.TensorT()
        shape.type = schema.TensorType.INT32
        values[len(graph.tensors)] = np.array(values[operator.outputs[0]].shape, "i4")
        x, weights, bias = operator.inputs
        operator.inputs = [len(graph.tensors), weights, x, bias]
        graph.tensors.append(shape)
        operator.builtinOptions, operator.customOptions = options, None
        operator.builtinOptionsType = schema.BuiltinOptions.TransposeConvOptions
    model.operatorCodes = [
        code if is_custom else old
        for old, is_custom in zip(model.operatorCodes, custom, strict=True)
    ]


def isolate_operators(model: Any, values: dict[int, Array]) -> dict[int, int]:
    """Makes each known tensor an input, and maps it to the copy that its operator now writes."""
    graph = model.subgraphs[0]
    copies = {}
    for operator in graph.operators:
        for index in (index for index in operator.outputs if index in values):
            copies[index] = len(graph.tensors)
            graph.tensors.append(copy.copy(graph.tensors[index]))
        operator.outputs = [copies.get(index, index) for index in operator.outputs]
    for index, value in values.items():
        graph.tensors[index].shape, graph.tensors[index].shapeSignature = list(value.shape), None
    graph.inputs, graph.outputs = list(values), list(copies.values())
    return copies


def compare(model: Any, length: int) -> Counter[str]:
    loaded = isobit.Model(serialize(model))
    inputs = sawtooth_inputs(model.subgraphs[0], length)
    trace = [entry for entry in loaded.trace(inputs, values=True) if "/" not in entry.node_path]
    values = dict(zip(model.subgraphs[0].inputs, inputs, strict=True))
    values |= {entry.tensor: np.asarray(entry.data) for entry in trace}
    use_builtin_transpose_conv(model, values)
    copies = isolate_operators(model, values)
    litert = LiteRt(serialize(model))
    litert.run(list(values.values()))
    verdicts: Counter[str] = Counter()
    for entry in trace:
        name, actual = entry.operator, values[entry.tensor]
        expected = litert.get_tensor(copies[entry.tensor]) if actual.size else actual
        if not (difference := measure_difference(actual, expected)):
            verdicts["identical"] += 1
        elif name in ROUNDED_BY_THE_PLATFORM and np.allclose(
            actual, expected, LIBM_TOLERANCE, LIBM_TOLERANCE, True
        ):
            verdicts[f"{name} within libm's rounding"] += 1
        else:
            print(f"  operator {entry.index} ({name}): {difference.message}")
            verdicts["DIFFERENT"] += 1
    return verdicts


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--length", type=int, default=0, help="of a dynamic last dimension")
    arguments = parser.parse_args()
    differs = False
    for path in arguments.models:
        for model in split_by_signature(path.read_bytes()):
            try:
                verdicts = compare(model, arguments.length)
            except isobit.IsobitError as error:
                print(f"{path.name}: isobit refuses it: {error}")
            except (RuntimeError, ValueError) as error:
                print(f"{path.name}: LiteRT refuses it: {error}")
            else:
                print(f"{path.name}: {', '.join(f'{n} {word}' for word, n in verdicts.items())}")
                differs |= "DIFFERENT" in verdicts
    return int(differs)


if __name__ == "__main__":
    raise SystemExit(main())
