"""Seeded random layers, which cycle through the operators."""

from dataclasses import dataclass

import arithmetic_layers  # noqa: F401 (registers generators)
import detection_layers  # noqa: F401
import float_layers  # noqa: F401
import logic_layers  # noqa: F401
import misc_layers  # noqa: F401
import movement_layers  # noqa: F401
from basics import Array
from builder import Graph
from layer_sampler import EXTENDED_GENERATORS, GENERATORS, LayerSampler
from runtimes import LiteRt

# The operators with the most shapes and options come up more often.
COMMON = "CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED TRANSPOSE_CONV RESIZE_BILINEAR ADD MUL MEAN"
NAMES = [*GENERATORS, *COMMON.split() * 2, "STRIDED_SLICE", "SOFTMAX", "chain"]
EXTENDED_NAMES = [*EXTENDED_GENERATORS]
FIRST_EXTENDED_SEED = 1_000_000
# BUILTIN_REF lacks these, though the default kernels for them are plain reference code.
OPTIMIZED_ONLY = ["CEIL", "ELU", "ROUND"]


def get_layer_name(seed: int) -> str:
    names = NAMES if seed < FIRST_EXTENDED_SEED else EXTENDED_NAMES
    return names[seed % len(names)]


def add_layer(sampler: LayerSampler, graph: Graph, seed: int, reference: str) -> list[int]:
    sampler.seed(seed)
    sampler.begin(graph, reference)
    generators = GENERATORS if seed < FIRST_EXTENDED_SEED else EXTENDED_GENERATORS
    return generators[get_layer_name(seed)](sampler, get_layer_name(seed))


@dataclass
class Layer:
    model: bytes
    inputs: list[Array]
    uses_libm: bool
    is_optimized_only: bool

    @property
    def kernels(self) -> str:
        """LiteRT's reference kernels lack some operators."""
        return "optimized" if self.is_optimized_only else "reference"

    def runs_in_litert(self) -> bool:
        try:
            LiteRt(self.model, self.kernels).run(self.inputs)
        except (RuntimeError, ValueError):
            return False
        return True


def random_layer(seed: int, reference: str) -> Layer:
    """A model of one layer, or of a few operators that isobit fuses."""
    sampler, graph = LayerSampler(), Graph()
    outputs = add_layer(sampler, graph, seed, reference)
    return Layer(
        graph.finish(*outputs),
        sampler.inputs,
        sampler.uses_libm,
        get_layer_name(seed) in OPTIMIZED_ONLY,
    )
