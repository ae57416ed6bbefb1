"""The seeded numbers of src/core/parity/seeded.h, as docs/records.md defines them."""

import numpy as np
from numpy.typing import NDArray


class Seeded:
    def __init__(self, seed: int = 0) -> None:
        self.state = seed

    def numbers(self, count: int) -> NDArray[np.uint32]:
        steps = np.arange(1, count + 1, dtype=np.uint32)
        x = np.uint32(self.state) + steps * np.uint32(0x9E3779B9)
        self.state = (self.state + count * 0x9E3779B9) % 2**32
        x = (x ^ x >> 16) * np.uint32(0x85EBCA6B)
        x = (x ^ x >> 13) * np.uint32(0xC2B2AE35)
        return np.asarray(x ^ x >> 16, dtype=np.uint32)

    def int8s(self, count: int) -> NDArray[np.int8]:
        return (self.numbers(count) >> 24).astype(np.uint8).view(np.int8)

    def floats(self, count: int) -> NDArray[np.float32]:
        return np.asarray((self.numbers(count) >> 8) / 2**23 - 1, dtype=np.float32)
