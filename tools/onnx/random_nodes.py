"""Compares isobit with the NumPy reference, bit for bit, on seeded random nodes and short chains.

    python tools/onnx/random_nodes.py --count 10000
    python tools/onnx/random_nodes.py --count 3000 --only 'qdq|qlinear'
    python tools/onnx/random_nodes.py --seed 1234 --count 1 --show --keep build/cases

Each model is run and traced on every available backend, on 1 and 3 threads. An operator without
an exact reference must be close to ONNX's, and have the same bits everywhere. The exit status is 1
if a value differs or a model is refused. node_tests.py describes the set-up.
"""

import argparse
import contextlib
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import onnx
from generators import generate_sample, get_generator_name
from generators.builder import Sample
from isolation import map_isolated
from runners import Array, isobit, measure_difference, order_inputs

IDENTICAL, CLOSE = "identical", "close, with the same bits everywhere"
TOLERANCE, FLOAT16_TOLERANCE = 1e-4, 2e-3


def collect_results(model: isobit.Model, sample: Sample) -> Iterator[tuple[str, str, Array]]:
    """Yields (location, name, value), after a run with other shapes that may have failed."""
    inputs = order_inputs(model, sample.inputs)
    with contextlib.suppress(isobit.IsobitError):
        model.run([inputs[0][..., 1:, :] if inputs[0].ndim > 1 else inputs[0], *inputs[1:]])
    for entry in model.trace(inputs, values=True):
        yield f"operator {entry.index} ({entry.operator})", entry.name, np.asarray(entry.data)
    for _ in range(2):
        for index, value in enumerate(model.run(inputs)):
            yield f"output {index}", model.outputs[index].name, value


@cache
def get_contexts() -> list[isobit.Context]:
    """Threads do not survive a fork, so they start at the first use."""
    return [isobit.Context(backend=name, threads=n) for name in isobit.backends for n in (1, 3)]


def is_close(actual: Array, expected: Array) -> bool:
    tolerance = FLOAT16_TOLERANCE if expected.dtype == np.float16 else TOLERANCE
    return actual.shape == expected.shape and np.allclose(actual, expected, tolerance, tolerance)


class Comparison:
    def __init__(self, directory: Path | None) -> None:
        self.directory = directory

    def check(self, seed: int) -> tuple[str, str]:
        """Returns the verdict and, for a failure, its cause."""
        sample = generate_sample(seed)
        expected = dict(sample.values)
        self.keep(seed, sample, expected)  # Now, in case isobit crashes.
        verdict = self.compare(sample, expected)
        if sample.approximate:
            self.keep(seed, sample, expected)
        return verdict

    def keep(self, seed: int, sample: Sample, expected: dict[str, Array]) -> None:
        if not self.directory:
            return
        self.directory.mkdir(parents=True, exist_ok=True)
        stem = self.directory / f"{seed}-{get_generator_name(seed)}"
        stem.with_suffix(".onnx").write_bytes(sample.model)
        outputs = [expected[y.name] for y in onnx.load_from_string(sample.model).graph.output]
        for kind, arrays in ("in", list(sample.inputs.values())), ("out", outputs):
            for index, array in enumerate(arrays):
                np.save(f"{stem}.{kind}{index}.npy", np.array(array, order="C"))

    def compare(self, sample: Sample, expected: dict[str, Array]) -> tuple[str, str]:
        """For an approximate sample, the first close result becomes the expected value."""
        for context in get_contexts():
            try:
                results = list(collect_results(isobit.Model(sample.model, context=context), sample))
            except isobit.IsobitError as error:
                return "REFUSED" if error.code == "UNSUPPORTED" else "FAILED", str(error)
            for where, tensor, actual in results:
                is_first = expected[tensor] is sample.values[tensor]
                if sample.approximate and is_first and is_close(actual, expected[tensor]):
                    expected[tensor] = actual
                if difference := measure_difference(actual, expected[tensor]):
                    return "DIFFERENT", f"{context}: {where}: {difference.message}"
        return CLOSE if sample.approximate else IDENTICAL, ""


def show(seed: int) -> None:
    sample = generate_sample(seed)
    model = onnx.load_from_string(sample.model)
    print(f"opset {model.opset_import[0].version}, outputs {[y.name for y in model.graph.output]}")

    def describe(name: str) -> str:
        value = sample.values[name]
        contents = f"={value.tolist()}" if value.size <= 8 else ""
        return f"{name}{'*' * (name in sample.inputs)}:{value.dtype}{list(value.shape)}{contents}"

    for index, node in enumerate(model.graph.node):
        attributes = ", ".join(onnx.helper.printable_attribute(a) for a in node.attribute)
        inputs, outputs = (
            ", ".join(n and describe(n) for n in x) for x in (node.input, node.output)
        )
        print(f"{index:4} {node.op_type}<{attributes}>({inputs}) -> {outputs}")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--count", type=int, default=1000, help="how many seeds to try")
    parser.add_argument("--seed", type=int, default=0, help="the first of them")
    parser.add_argument("--only", default="", help="try only models whose kind matches this")
    parser.add_argument("--show", action="store_true", help="print the nodes; * marks an input")
    parser.add_argument("--keep", type=Path, help="a directory to save the models and values in")
    arguments = parser.parse_args()
    all_seeds = range(arguments.seed, arguments.seed + arguments.count)
    seeds = [seed for seed in all_seeds if re.search(arguments.only, get_generator_name(seed))]

    print(f"backends {', '.join(isobit.backends)}")
    results = map_isolated(
        Comparison(arguments.keep).check, seeds, lambda cause: ("CRASHED", cause)
    )
    verdicts: Counter[str] = Counter()
    for seed, (verdict, cause) in zip(seeds, results, strict=True):
        verdicts[verdict] += 1
        if arguments.show:
            show(seed)
        if cause:
            print(f"seed {seed} ({get_generator_name(seed)}): {verdict}: {cause}")
    for verdict, count in verdicts.most_common():
        print(f"{count:6} {verdict}")
    return 0 if verdicts.keys() <= {IDENTICAL, CLOSE} else 1


if __name__ == "__main__":
    raise SystemExit(main())
