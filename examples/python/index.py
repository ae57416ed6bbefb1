"""Embeds each line of a text file, for examples/page/search.html to search.

python examples/python/index.py MODEL_DIRECTORY TEXT_FILE > index.json
"""

import json
import sys
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer, Truncation

import isobit

MAX_TOKENS = 256  # The model was trained on no more.

if len(sys.argv) != 3:
    sys.exit(__doc__)
directory, text_file = map(Path, sys.argv[1:])
model = isobit.Model(directory / "onnx/model_quantized.onnx")
settings = Tokenizer.from_file(directory / "tokenizer.json")
settings.padding = None  # The file asks for padding, which would change the bits.
settings.truncation = Truncation(max_length=MAX_TOKENS)
tokenizer = settings.compile()


def embed(text: str) -> list[float]:
    ids = np.array([tokenizer.encode(text).ids], np.int64)
    inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
    tokens = model.run(inputs)["last_hidden_state"]
    embedding = isobit.normalize(isobit.mean(tokens, axis=1))
    return [float(value) for value in embedding[0]]  # JSON keeps every bit of these.


lines = text_file.read_text(encoding="utf-8-sig").splitlines()
texts = [line.strip() for line in lines if line.strip()]
json.dump([{"text": text, "embedding": embed(text)} for text in texts], sys.stdout)
