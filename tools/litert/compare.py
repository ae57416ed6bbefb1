"""Compares every tensor of isobit, on every backend here, with LiteRT's reference kernels.

    python tools/litert/compare.py model.tflite other.tflite
    python tools/litert/compare.py --layers 1000
    python tools/litert/compare.py --layers 1000 --seed 1000000

Seeds from 1000000 on give float and hybrid layers, logic, detection and the rarer operators.

With ai-edge-litert 2.3.0 this checks the reference litert2.3, and with 1.2.0, tf2.19. The exit
status is 1 if a byte differs, or if isobit refuses a random layer that LiteRT runs.
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from basics import Array
from layer_sampler import random_array
from random_layers import Layer, get_layer_name, random_layer
from runtimes import LiteRt, get_installed_reference, isobit, measure_difference

# Only for random float layers that call libm, or Eigen's approximations, in the reference.
LIBM_TOLERANCE = 1e-6


class Result(NamedTuple):
    step: int
    where: str
    tensor: int
    value: Array


class Comparison:
    def __init__(self, keep: Path | None) -> None:
        self.keep, self.reference = keep, get_installed_reference()
        self.totals: Counter[str] = Counter()

    def results(self, file: bytes, steps: list[list[Array]], batch: int) -> Iterator[Result]:
        """Yields the tensors of a trace and the outputs of a fused run, on each backend."""
        for backend in isobit.backends:
            context = isobit.Context(backend=backend)
            model = isobit.Model(file, reference=self.reference, batch=batch, context=context)
            for step, inputs in enumerate(steps):
                for entry in model.trace(inputs, values=True):
                    if "/" in entry.node_path:
                        continue
                    where = f"{backend}: operator {entry.index} ({entry.operator})"
                    yield Result(step, where, entry.tensor, np.asarray(entry.data))
            model.reset()
            for step, inputs in enumerate(steps):
                for i, value in enumerate(model.run(inputs)):
                    yield Result(step, f"{backend}: output {i}", model._output_tensors[i], value)

    def check(
        self,
        label: str,
        model: bytes,
        steps: list[list[Array]],
        batch: int = 1,
        layer: Layer | None = None,
    ) -> str:
        """Runs the steps in order, so that state carries over. Returns the verdict."""
        try:
            results = list(self.results(model, steps, batch))
        except isobit.IsobitError as error:
            print(f"{label}: isobit refuses it: {error}")
            return "refused by isobit"
        verdict = "identical"
        libm = layer is not None and layer.uses_libm
        litert = LiteRt(model, layer.kernels if layer else "reference")
        for step, inputs in enumerate(steps):
            litert.run(inputs)
            for _, where, index, actual in (result for result in results if result.step == step):
                expected = litert.get_tensor(index) if actual.size else actual
                self.totals["bytes"] += actual.nbytes
                if not (difference := measure_difference(actual, expected)):
                    continue
                if libm and np.allclose(actual, expected, LIBM_TOLERANCE, LIBM_TOLERANCE, True):
                    verdict = "within the rounding of the reference's libm"
                    continue
                print(f"{label}, step {step}, {where}: {difference.message}")
                return "DIFFERENT"
        return verdict

    def check_file(self, path: Path, seeds: range, batch: int) -> str:
        model = path.read_bytes()
        try:
            infos = isobit.Model(model, reference=self.reference, batch=batch).inputs
        except isobit.IsobitError as error:
            print(f"{path}: isobit refuses it: {error}")
            return "refused by isobit"
        steps = [
            [random_array(seed * 100 + i, a.dtype.name, a.shape) for i, a in enumerate(infos)]
            for seed in seeds
        ]
        try:
            return self.check(str(path), model, steps, batch)
        except (RuntimeError, ValueError) as error:
            print(f"{path}: LiteRT refuses it: {error}")
            return "refused by LiteRT"

    def check_layer(self, seed: int) -> str:
        layer = random_layer(seed, self.reference)
        if self.keep:
            (self.keep / f"{seed}-{get_layer_name(seed)}.tflite").write_bytes(layer.model)
        if not layer.runs_in_litert():
            return f"refused by LiteRT ({get_layer_name(seed)})"
        label = f"layer {seed} ({get_layer_name(seed)})"
        verdict = self.check(label, layer.model, [layer.inputs], layer=layer)
        return "DIFFERENT" if verdict == "refused by isobit" else verdict


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("models", nargs="*", type=Path)
    parser.add_argument("--layers", type=int, default=0, help="how many random layers to try")
    parser.add_argument("--inputs", type=int, default=3, help="how many inputs for each model")
    parser.add_argument("--seed", type=int, default=0, help="of the first input or layer")
    parser.add_argument("--only", default="", help="try only layers whose kind matches this")
    parser.add_argument("--batch", type=int, default=1, help="for models with a dynamic batch")
    parser.add_argument("--keep", type=Path, help="a directory to save the random layers in")
    arguments = parser.parse_args()
    if not arguments.models and not arguments.layers:
        parser.error("name a model, or ask for --layers")

    if arguments.keep:
        arguments.keep.mkdir(parents=True, exist_ok=True)
    comparison = Comparison(arguments.keep)
    print(f"reference {comparison.reference}; backends {', '.join(isobit.backends)}")
    verdicts: Counter[str] = Counter()
    first = arguments.seed
    for path in arguments.models:
        verdict = comparison.check_file(
            path, range(first, first + arguments.inputs), arguments.batch
        )
        print(f"{path}: {verdict}")
        verdicts[verdict] += 1
    seeds = range(first, first + arguments.layers)
    verdicts.update(
        comparison.check_layer(seed)
        for seed in seeds
        if re.search(arguments.only, get_layer_name(seed))
    )
    for verdict, count in verdicts.most_common():
        print(f"{count:6} {verdict}")
    print(f"{comparison.totals['bytes']} bytes compared")
    return 1 if verdicts["DIFFERENT"] else 0


if __name__ == "__main__":
    raise SystemExit(main())
