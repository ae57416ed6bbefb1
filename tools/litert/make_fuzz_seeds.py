"""Writes tests/fuzz/seeds/model: a small model of each float, hybrid and rarer layer."""

from basics import ROOT
from random_layers import FIRST_EXTENDED_SEED, get_layer_name, random_layer

DIRECTORY = ROOT / "tests/fuzz/seeds/model"
TRIES = 2000
MAX_FILE_SIZE = 2048  # Mutations of a larger file would mostly fall among its weights.


def main() -> None:
    models: dict[str, bytes] = {}
    for seed in range(FIRST_EXTENDED_SEED, FIRST_EXTENDED_SEED + TRIES):
        name = get_layer_name(seed).lower().replace(":", "-")
        if (
            name not in models
            and len(model := random_layer(seed, "litert2.3").model) <= MAX_FILE_SIZE
        ):
            models[name] = model
    DIRECTORY.mkdir(exist_ok=True)
    for name, model in models.items():
        (DIRECTORY / f"{name}.tflite").write_bytes(model)


if __name__ == "__main__":
    main()
