"""The random sampler and the registry that the generators of random layers use."""

import random
from collections.abc import Callable, Sequence

import numpy as np
from basics import Array
from builder import Graph, Quantization

DTYPES_8BIT = ["int8", "uint8"]
DTYPES_8BIT_OR_FLOAT = ["int8", "int8", "uint8", "float32"]
NUMERIC_DTYPES = [*DTYPES_8BIT_OR_FLOAT, "int32", "int64"]
SPECIAL_FLOATS = [0.0, -0.0, 0.5, -0.5, 2.5, -0.25, 6, 3e38, -3e38, 1e-40, np.inf, -np.inf, np.nan]


def random_array(seed: int, dtype: str, shape: Sequence[int], special: bool = False) -> Array:
    generator = np.random.default_rng(seed)
    if dtype == "float32":
        values = generator.normal(0, 4, shape)
        if special:
            specials = generator.choice(SPECIAL_FLOATS, shape)
            values = np.where(generator.random(shape) < 0.2, specials, values)
        return np.asarray(values, dtype)
    if dtype == "bool":
        return np.asarray(generator.random(shape) < 0.5)
    low, high = (np.iinfo(dtype).min, np.iinfo(dtype).max) if dtype in DTYPES_8BIT else (-999, 999)
    return np.asarray(generator.integers(low, high, shape, endpoint=True), dtype)


class LayerSampler(random.Random):
    """A seeded source of choices that adds one layer to a graph."""

    def begin(self, graph: Graph, reference: str) -> None:
        self.graph, self.reference = graph, reference
        self.inputs: list[Array] = []
        # Whether the layer calls libm on floats, where the reference is not correctly rounded.
        self.uses_libm = False

    def array(self, dtype: str, shape: Sequence[int], special: bool = False) -> Array:
        return random_array(self.getrandbits(32), dtype, shape, special)

    def input(
        self,
        dtype: str,
        shape: Sequence[int],
        quantization: Quantization = None,
        special: bool = False,
    ) -> int:
        return self.fixed_input(self.array(dtype, shape, special), quantization)

    def fixed_input(self, value: Array, quantization: Quantization = None) -> int:
        """Adds a graph input with this value instead of a random one."""
        self.inputs.append(value)
        return self.graph.input(value.dtype.name, value.shape, quantization)

    def flip_coin(self) -> bool:
        return self.random() < 0.5

    def shape(self, min_rank: int = 1, max_rank: int = 4) -> list[int]:
        dims = [self.randint(1, 5) for _ in range(self.randint(min_rank, max_rank))]
        if dims and self.flip_coin():
            dims[-1] = self.channels()
        return dims

    def channels(self) -> int:
        return self.choice([1, 2, 3, 4, 8, 16, 17, 32, self.randint(1, 70)])

    def axis(self, rank: int) -> int:
        return self.randrange(-rank, rank)

    def quantization(self, dtype: str, around: float = 0.04) -> Quantization:
        """Some scales are powers of two, which makes ties common."""
        if dtype not in DTYPES_8BIT:
            return None
        scale = around * 2 ** self.uniform(-1.5, 1.5)
        if self.random() < 0.2:
            scale = 2.0 ** round(np.log2(scale))
        zero = self.choice([-128, 0, self.randint(-128, 127), self.randint(-40, 40)])
        return scale, zero + (128 if dtype == "uint8" else 0)

    def activation(self) -> dict[str, int]:
        return {"fusedActivationFunction": self.choice([0, 0, 0, 1, 2, 3])}


# Adds a layer for the named operator, and returns its outputs.
Generator = Callable[[LayerSampler, str], list[int]]
GENERATORS: dict[str, Generator] = {}
# These use a separate seed range, so that adding one does not change the goldens of GENERATORS.
EXTENDED_GENERATORS: dict[str, Generator] = {}


def generates(
    names: str, generators: dict[str, Generator] = GENERATORS
) -> Callable[[Generator], Generator]:
    def register(generator: Generator) -> Generator:
        generators.update(dict.fromkeys(names.split(), generator))
        return generator

    return register
