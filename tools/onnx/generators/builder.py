"""Builds a random model, and computes each value as its node is added."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper
from reference import Scope
from reference.node import Array

Item = TypeVar("Item")
Shape = Sequence[int]
# An input of a node: the name of a value, a constant, or None to leave it out.
Operand = str | Array | None

OPSETS = 11, 12, 13, 14, 17, 18, 19, 20, 21, 23
SPECIAL_FLOATS = 0.0, -0.0, np.inf, -np.inf, np.nan, 1e-40, -1e-45, 3e38, -3e38, 1.0, -1.0
# On both sides of each SIMD width and tile size.
LENGTHS = 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 48, 63, 64, 65, 100


@dataclass
class Sample:
    model: bytes
    inputs: dict[str, Array]
    values: dict[str, Array]  # Of the main graph.
    approximate: bool  # The values are compared with a tolerance, as no exact reference exists.


class GraphBuilder:
    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.scope = Scope(self.pick(*OPSETS))
        self.nodes: list[NodeProto] = []
        self.initializers: list[TensorProto] = []
        self.inputs: list[str] = []
        self.approximate = False
        self.is_float16 = False  # Whether float32 inputs, constants and casts become float16.

    # Random choices.

    def pick(self, *items: Item) -> Item:
        return items[self.random.integers(len(items))]

    def chance(self, probability: float = 0.5) -> bool:
        return bool(self.random.random() < probability)

    def between(self, minimum: int, maximum: int) -> int:
        return int(self.random.integers(minimum, maximum + 1))

    def several(self, count: int, minimum: int, maximum: int) -> list[int]:
        return [self.between(minimum, maximum) for _ in range(count)]

    def sometimes(self, item: Item, probability: float = 0.5) -> Item | None:
        return item if self.chance(probability) else None

    def length(self) -> int:
        return self.pick(*LENGTHS)

    def shape(self, min_rank: int = 0, max_rank: int = 4, may_be_empty: bool = True) -> list[int]:
        """One dimension is long, and sometimes long enough to be split among threads."""
        shape = self.several(self.between(min_rank, max_rank), 1, 5)
        if shape:
            shape[self.between(0, len(shape) - 1)] = self.length() * (41 if self.chance(0.1) else 1)
            if may_be_empty and self.chance(0.07):
                shape[self.between(0, len(shape) - 1)] = 0
        return shape

    def broadcast_from(self, shape: Shape) -> list[int]:
        """A shape that broadcasts to this one."""
        start = self.pick(0, self.between(0, len(shape)))
        return [1 if self.chance(0.3) else size for size in shape[start:]]

    def axis(self, rank: int) -> int:
        return self.between(-rank, rank - 1)

    def axes(self, rank: int) -> list[int]:
        chosen = self.random.permutation(rank)[: self.between(1, rank)]
        return [int(axis) - self.pick(0, rank) for axis in chosen]

    def floats(self, shape: Shape, std: float = 1, special: bool = False) -> Array:
        values = np.asarray(self.random.normal(0, std, shape), np.float32)
        if special and values.size and self.chance(0.3):
            for _ in range(self.between(1, 6)):
                values.flat[self.between(0, values.size - 1)] = self.pick(*SPECIAL_FLOATS)
        return values

    def integers(self, shape: Shape, minimum: int, maximum: int, dtype: str = "int64") -> Array:
        return np.asarray(self.random.integers(minimum, maximum + 1, shape)).astype(dtype)

    def array(self, shape: Shape, dtype: str) -> Array:
        """8-bit values span their range, or sometimes only its ends, where sums could saturate."""
        if dtype == "float32":
            return self.floats(shape)
        if dtype in ("int8", "uint8"):
            minimum = np.iinfo(dtype).min
            if self.chance(0.15):
                return np.asarray(self.integers(shape, 0, 1) * 255 + minimum).astype(dtype)
            return self.integers(shape, minimum, minimum + 255, dtype)
        return self.integers(shape, *((0, 1) if dtype == "bool" else (-1000, 1000)), dtype)

    # The graph.

    @property
    def opset(self) -> int:
        return self.scope.opset

    def require_opset(self, minimum: int) -> None:
        """Call this before the first node."""
        self.scope.opset = max(self.opset, minimum)

    def set_opset(self, opset: int) -> None:
        """Call this before the first node."""
        self.scope.opset = opset

    def __getitem__(self, name: str) -> Array:
        return self.scope.values[name]

    def declare(self, array: Array) -> str:
        name = f"v{len(self.scope.values)}"
        self.scope.values[name] = self.narrow(array)
        return name

    def narrow(self, values: Array) -> Array:
        array = np.asarray(values)
        with np.errstate(over="ignore"):
            is_narrowed = self.is_float16 and array.dtype == np.float32
            return array.astype(np.float16) if is_narrowed else array

    def input(self, array: Array) -> str:
        self.inputs.append(self.declare(array))
        return self.inputs[-1]

    def constant(self, array: Array) -> str:
        if self.chance(0.15):
            return self.node("Constant", value=numpy_helper.from_array(self.narrow(array)))
        name = self.declare(array)
        self.initializers.append(numpy_helper.from_array(self[name], name))
        return name

    def input_or_constant(self, array: Array) -> str:
        """Usually a constant, as weights are."""
        return self.input(array) if self.chance(0.3) else self.constant(array)

    def multi_output_node(
        self, count: int, operator: str, *inputs: Operand, **attributes: Any
    ) -> list[str]:
        """A node with several outputs. Attributes that are None are left out."""
        names = [x if isinstance(x, str) else "" if x is None else self.constant(x) for x in inputs]
        while names and not names[-1]:
            names.pop()
        if self.is_float16 and attributes.get("to") == TensorProto.FLOAT:
            attributes["to"] = TensorProto.FLOAT16
        outputs = [self.declare(np.zeros(0)) for _ in range(count)]
        self.nodes.append(helper.make_node(operator, names, outputs, **attributes))
        self.scope.run_node(self.nodes[-1])
        return outputs

    def node(self, operator: str, *inputs: Operand, **attributes: Any) -> str:
        return self.multi_output_node(1, operator, *inputs, **attributes)[0]

    def node_on_axes(
        self, operator: str, x: str, axes: list[int] | None, since: int, **attributes: Any
    ) -> str:
        """The axes are an attribute before opset `since`, and an input from then on."""
        if self.opset < since:
            return self.node(operator, x, axes=axes, **attributes)
        return self.node(
            operator, x, self.input_or_constant(np.array(axes)) if axes else None, **attributes
        )

    def describe(self, name: str, dynamic_probability: float) -> ValueInfoProto:
        shape = [
            self.pick(f"{name}_{axis}", None) if self.chance(dynamic_probability) else size
            for axis, size in enumerate(self[name].shape)
        ]
        element = helper.np_dtype_to_tensor_dtype(self[name].dtype)
        return helper.make_tensor_value_info(name, element, shape)

    def finish(self) -> Sample:
        """The outputs are the values that nothing reads, and a few that a fusion must not hide."""
        consumed = {name for node in self.nodes for name in node.input}
        produced = [
            name for node in self.nodes if node.op_type != "Constant" for name in node.output
        ]
        outputs = [
            name for name in produced if name and (name not in consumed or self.chance(0.04))
        ]
        dynamic_probability = self.pick(0, 0.4, 1)
        graph = helper.make_graph(
            self.nodes,
            "random",
            [self.describe(name, dynamic_probability) for name in self.inputs],
            [self.describe(name, 1) for name in outputs],
            self.initializers,
        )
        opsets = [helper.make_opsetid("", self.opset), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString()
        inputs = {name: self[name] for name in self.inputs}
        return Sample(model, inputs, self.scope.values, self.approximate)


Generator = Callable[[GraphBuilder], object]


def f32(value: float) -> Array:
    return np.array(value, np.float32)
