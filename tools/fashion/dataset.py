"""Reads Fashion-MNIST as Debian's dataset-fashion-mnist installs it."""

import gzip
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

DEFAULT_DIRECTORY = Path("/usr/share/datasets/fashion-mnist")
MODEL_DIRECTORY = Path(__file__).resolve().parents[2] / "models" / "fashion"
SIDE = 28
LABELS = (
    "T-shirt",
    "trousers",
    "pullover",
    "dress",
    "coat",
    "sandal",
    "shirt",
    "sneaker",
    "bag",
    "ankle boot",
)

Bytes = NDArray[np.uint8]


def _read_idx(path: Path, header_size: int) -> Bytes:
    if not path.exists():
        raise SystemExit(f"{path} is missing: apt-get install dataset-fashion-mnist")
    return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=header_size)


def load(directory: Path, split: str) -> tuple[Bytes, Bytes]:
    """Returns the images, as [count, 28, 28, 1], and classes of "train" or "t10k"."""
    images = _read_idx(directory / f"{split}-images-idx3-ubyte.gz", 16)
    classes = _read_idx(directory / f"{split}-labels-idx1-ubyte.gz", 8)
    return images.reshape(-1, SIDE, SIDE, 1), classes
