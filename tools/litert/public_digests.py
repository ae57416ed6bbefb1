"""Prints LiteRT's digests of public models, for tests/golden/public_models.inc.

isobit takes no part. The inputs are the tests': a sawtooth of 251 values.
"""

import argparse
import zlib
from pathlib import Path
from typing import Any

from ai_edge_litert import schema_py_generated as schema
from basics import Array, sawtooth
from builder import serialize
from runtimes import LiteRt

TYPE_NAMES = {number: name.lower() for name, number in vars(schema.TensorType).items()}


def sawtooth_inputs(graph: Any, length: int = 0) -> list[Array]:
    """`length` sizes a dynamic last dimension."""
    arrays = []
    for tensor in (graph.tensors[index] for index in graph.inputs):
        shape = [] if tensor.shape is None else list(tensor.shape)
        if length and tensor.shapeSignature is not None and -1 in tensor.shapeSignature[-1:]:
            shape[-1] = length
        arrays.append(sawtooth(shape, TYPE_NAMES[tensor.type]))
    return arrays


def digest(path: Path, subgraph: int, traces: bool) -> int:
    model = schema.ModelT.InitFromPackedBuf(path.read_bytes())
    graph = model.subgraphs[0] = model.subgraphs[subgraph]
    model.signatureDefs = []
    litert = LiteRt(serialize(model))
    litert.run(sawtooth_inputs(graph))
    written = [index for operator in graph.operators for index in operator.outputs]
    traced = [i for i in written if graph.tensors[i].type != schema.TensorType.RESOURCE]
    indices = traced if traces else graph.outputs
    return zlib.crc32(b"".join(litert.get_tensor(index).tobytes() for index in indices))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--subgraph", type=int, default=0)
    parser.add_argument("--trace", action="store_true", help="digest every operator's outputs")
    arguments = parser.parse_args()
    for file in arguments.models:
        print(f"{file.stem}, 0x{digest(file, arguments.subgraph, arguments.trace):08X}")
