"""Compresses a text by arithmetic coding over a language model's logits.

examples/node/decompress.js reads the file in WebAssembly. One differing bit would garble it.

    python examples/python/compress.py smollm2 text.txt text.bin
"""

import argparse
import struct
import zlib
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

import isobit

WINDOW_LENGTH = 512
MIN_RANGE = 2**64


def encode_tokens(generator: isobit.Generator, tokens: list[int]) -> bytes:
    """Narrows [low, low + width) by each token's frequency, and returns a number within it."""
    low, width, byte_count = 0, MIN_RANGE << 8, 1
    for previous, token in zip([0, *tokens], tokens, strict=False):
        if generator.length == min(WINDOW_LENGTH, generator.max_length):
            generator.truncate(0)
        logits = generator.append([previous])
        frequencies = (isobit.exp(logits - logits.max()) * 2**24).astype(np.int64) + 1
        unit = width // int(frequencies.sum())
        low += unit * int(frequencies[:token].sum())
        width = unit * int(frequencies[token])
        while width < MIN_RANGE:
            low, width, byte_count = low << 8, width << 8, byte_count + 1
    return ((low + MIN_RANGE - 1) // MIN_RANGE).to_bytes(byte_count, "big")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "model_directory", "input", "output":
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    contents = arguments.input.read_bytes()
    tokenizer = Tokenizer.from_file(arguments.model_directory / "tokenizer.json").compile()
    tokens = tokenizer.encode(contents.decode(errors="replace"), add_special_tokens=False).ids
    if tokenizer.decode(tokens, skip_special_tokens=False).encode() != contents:
        parser.error(f"{arguments.input} must be UTF-8 text that the tokenizer preserves")
    generator = isobit.Model(arguments.model_directory / "model.onnx").create_generator()
    header = struct.pack("<II", len(tokens), zlib.crc32(contents))
    size = arguments.output.write_bytes(header + encode_tokens(generator, tokens))
    print(f"{len(contents)} bytes became {size}; zlib gives {len(zlib.compress(contents, 9))}")


if __name__ == "__main__":
    main()
