"""Writes the fuzzer's ONNX seeds: the smallest of a few random models of each kind."""

from pathlib import Path

import onnx
from generators import GENERATORS, generate_sample, get_generator_name

DIRECTORY = Path(__file__).resolve().parents[2] / "tests/fuzz/seeds/onnx"
CANDIDATE_COUNT = 40


def get_model_size(seed: int) -> int:
    """A model with an empty input would reach no loop."""
    sample = generate_sample(seed)
    sizes = [array.nbytes or 1 << 30 for array in sample.inputs.values()]
    return len(sample.model) + sum(sizes) // 8


def with_external_weights() -> bytes:
    """The fuzzer offers the model's own bytes under any name that starts with "w"."""
    model = onnx.parser.parse_model(
        '<ir_version: 10, opset_import: ["" : 21]> g (float[n, 4] x) => (float[n, 2] y)'
        " <float[4, 2] w = {0, 0, 0, 0, 0, 0, 0, 0}> { y = MatMul(x, w) }"
    )
    (weights,) = model.graph.initializer
    weights.ClearField("float_data")
    weights.data_location = onnx.TensorProto.EXTERNAL
    for key, value in ("location", "w"), ("offset", "3"), ("length", "32"):
        weights.external_data.add(key=key, value=value)
    return bytes(model.SerializeToString())


def build_batched_model(nodes: str) -> bytes:
    """`nodes` compute `y` from the dynamically quantized `a`. batch_test.c runs these too."""
    model = onnx.parser.parse_model(
        '<ir_version: 10, opset_import: ["" : 23]> g (int64[batch, length] input_ids,'
        " int64[batch, length] attention_mask, float[batch, length, 2] state, bool flag)"
        " => (float[?, ?, ?] y) <float[4, 2] table = {90, -70, 1, 0.3, -2, 0.7, 5, 11},"
        " int64[1] zero = {0}, int64[1] four = {4}, float[1] gain = {1}> {"
        " e = Gather(table, input_ids) x = Add(e, state) t = Transpose<perm = [1, 0, 2]>(x)"
        " q, s, z = DynamicQuantizeLinear(t) d = DequantizeLinear(q, s, z)"
        f" a = Transpose<perm = [1, 0, 2]>(d) {nodes} }}"
    )
    return bytes(model.SerializeToString())


BATCHED_MODELS = {
    "batch_independent": "y = RMSNormalization(a, gain)",
    "batch_normalized": "y = RMSNormalization<axis = 0>(a, gain)",
    "batch_sliced": "y = Slice(a, zero, four, zero)",
    # The branch `then` rejects every shape that the tests use.
    "batch_branch": "y = If<then_branch = t () => (float[4] r) { r = Reshape(a, four) },"
    " else_branch = e () => (float[?, ?, ?] n) { n = Neg(a) }>(flag)",
}


def main() -> None:
    DIRECTORY.mkdir(exist_ok=True)
    for first in range(len(GENERATORS)):
        seed = min(
            range(first, CANDIDATE_COUNT * len(GENERATORS), len(GENERATORS)), key=get_model_size
        )
        (DIRECTORY / f"{get_generator_name(seed)}.onnx").write_bytes(generate_sample(seed).model)
    (DIRECTORY / "external.onnx").write_bytes(with_external_weights())
    for name, nodes in BATCHED_MODELS.items():
        (DIRECTORY / f"{name}.onnx").write_bytes(build_batched_model(nodes))


if __name__ == "__main__":
    main()
