"""Seeded random ONNX models of one node or a short chain, with their reference results."""

from . import (
    arithmetic,
    attention,
    blockwise,
    chains,
    composites,
    edge_cases,
    epilogues,
    float16,
    layers,
    movement,
    multi_consumer,
    quantization,
    recurrent,
    spectra,
)
from .builder import GraphBuilder, Sample

MODULES = (
    *(arithmetic, layers, recurrent, quantization, movement),
    float16,
    *(chains, epilogues, multi_consumer, composites, edge_cases, attention, blockwise, spectra),
)
GENERATORS = [generator for module in MODULES for generator in module.GENERATORS]


def get_generator_name(seed: int) -> str:
    return str(GENERATORS[seed % len(GENERATORS)].__name__)


def generate_sample(seed: int) -> Sample:
    builder = GraphBuilder(seed)
    GENERATORS[seed % len(GENERATORS)](builder)
    return builder.finish()
