"""The float32 models of the other generators, in float16."""

from . import arithmetic, attention, chains, composites, epilogues, layers, movement, recurrent
from .builder import Generator, GraphBuilder

MODULES = arithmetic, attention, chains, composites, epilogues, layers, movement, recurrent
FLOAT32_GENERATORS = [generator for module in MODULES for generator in module.GENERATORS]


def float16(g: GraphBuilder) -> None:
    g.is_float16 = True
    g.pick(*FLOAT32_GENERATORS)(g)


GENERATORS: list[Generator] = [float16] * 12
