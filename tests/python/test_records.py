"""Records against LiteRT's digests, and between this package and the CLI."""

import json
import re
import zlib

import numpy as np
import onnx
import pytest
from support import (
    CASES,
    FASHION,
    ROOT,
    WEIGHTS,
    command,
    floats,
    public_model,
    random_bytes,
    refused,
    save_onnx,
)

import isobit

MODEL = FASHION / "model.tflite"
ENCODER = ROOT / "tests/records/format-2/encoder.onnx"
IMAGE = np.load(FASHION / "bag-1.in0.npy")


def serialize_onnx(graph):
    return onnx.parser.parse_model(
        f'<ir_version: 8, opset_import: ["": 17]> {graph}'
    ).SerializeToString()


def get_digests(record, kind):
    return [entry.crc32 for entry in record.entries if entry.kind == kind]


def test_a_record_has_the_digests_of_litert():
    record = isobit.record(MODEL, inputs={"picture": IMAGE})
    assert record.text.startswith("isobit-record 3\n")
    assert (record.seed, record.cases, record.steps) == (None, 1, 1)
    assert get_digests(record, "model") == [zlib.crc32(MODEL.read_bytes())]
    trace = json.loads((FASHION / "trace.json").read_text())["bag-1"]
    assert get_digests(record, "operator") == [row[2] for row in trace]
    assert isobit.parse_record(record.text) == isobit.parse_record(record.text.encode()) == record


def test_a_record_passes_to_and_from_the_cli(tmp_path):
    path, input_path = tmp_path / "bag.record", tmp_path / "bag.npy"
    np.save(input_path, IMAGE)
    record = isobit.record(MODEL, inputs=[IMAGE], model_path=str(MODEL), input_paths=["bag.npy"])
    path.write_text(record.text)
    assert command("verify", path).returncode == 0
    command("record", MODEL, "--seed=7", "--reference=tf2.19", "-o", path)
    verdict = isobit.verify(path, MODEL.read_bytes())
    assert verdict
    assert (verdict.replay.seed, verdict.replay.reference) == (7, "tf2.19")


def test_a_verdict_names_the_case_and_the_step():
    path = CASES / "counter.tflite"
    stream = [[[step % 3], [1 + case]] for case in (0, 1) for step in range(4)]
    record = isobit.record(path, stream=stream, cases=2)
    counts = [
        101 + step + (10 + step % 3 * 10) // (1 + case) for case in (0, 1) for step in range(4)
    ]
    assert get_digests(record, "output") == [zlib.crc32(np.int32(count)) for count in counts]
    assert isobit.verify(record, path, stream=stream)
    stream[6] = stream[2]
    verdict = isobit.verify(record, path, stream=stream)
    first = verdict.first_difference
    assert (bool(verdict), verdict.model_differs, verdict.input_differs) == (False, False, True)
    assert (first.case, first.step, first.name) == (1, 2, "FLOOR_DIV")


def test_a_tie_feeds_an_output_back(tmp_path):
    path, x = save_onnx(tmp_path / "m.onnx"), floats(2, 300)
    record = isobit.record(path, inputs=[x], steps=2, outputs=["scaled"], ties={"scaled": "x"})
    assert get_digests(record, "output") == [
        zlib.crc32(x * WEIGHTS),
        zlib.crc32(x * WEIGHTS * WEIGHTS),
    ]
    assert isobit.verify(record, path, inputs=[x])


def test_shapes_and_external_data_are_recorded(tmp_path):
    path = save_onnx(tmp_path / "m.onnx", location="w.bin")
    record = isobit.record(path, shapes={"x": (3, 300)})
    assert (record.entries[-1].shape, get_digests(record, "external")) == (
        (3, 300),
        [zlib.crc32(WEIGHTS)],
    )
    assert isobit.verify(record, path)
    verdict = isobit.verify(record, path, external_data={"w.bin": (-WEIGHTS).tobytes()})
    assert verdict.model_differs
    assert verdict.first_difference.name == "Mul"


@pytest.mark.parametrize(
    ("name", "frames", "fixed", "ties"),
    [
        ("okay_nabu.tflite", random_bytes(100, 1, 3, 40), {}, {}),
        ("silero_vad.onnx", floats(100, 1, 576) / 4, {"sr": 16000}, {"stateN": "state"}),
    ],
    ids=["okay_nabu", "silero_vad"],
)
def test_a_stream_passes_to_and_from_the_cli(tmp_path, name, frames, fixed, ties):
    model = public_model(name)
    changing = isobit.Model(model).inputs[0].name
    paths = {key: str(tmp_path / f"{i}.npy") for i, key in enumerate([changing, *fixed])}
    ours, theirs = tmp_path / "python.record", tmp_path / "command.record"

    def save_inputs(values):
        """Saves the inputs for the CLI, and returns them for the package."""
        for key, value in {changing: values, **fixed}.items():
            np.save(paths[key], value)
        return {"inputs": fixed, "stream": [{changing: frame} for frame in values]}

    record = isobit.record(
        model, **save_inputs(frames), ties=ties, model_path=str(model), input_paths=paths
    )
    ours.write_text(record.text)
    assert command("verify", ours).returncode == 0
    files, flags = map("=".join, paths.items()), (f"--tie={a}={b}" for a, b in ties.items())
    assert command("record", model, *files, *flags, "--steps=100", "-o", theirs).returncode == 0
    assert isobit.verify(theirs, model, **save_inputs(frames))

    changed = frames.copy()
    changed[57] = frames[0]
    verdict = isobit.verify(theirs, model, **save_inputs(changed))
    assert (verdict.input_differs, verdict.first_difference.step) == (True, 57)
    result = command("verify", ours)
    assert result.returncode == 1
    assert "step 57" in verdict.message
    assert ("/" in verdict.first_difference.node_path) == (name == "silero_vad.onnx")
    assert verdict.message in result.stdout


def test_seeded_token_ids_span_the_table_and_the_mask_is_ones():
    x = np.arange(1, 65, dtype=np.uint32) * np.uint32(0x9E3779B9)
    x = (x ^ x >> 16) * np.uint32(0x85EBCA6B)
    x = (x ^ x >> 13) * np.uint32(0xC2B2AE35)
    token_ids = ((x ^ x >> 16) % 20).astype(np.int64)
    record = isobit.record(ENCODER)
    assert get_digests(record, "input") == [
        zlib.crc32(token_ids),
        zlib.crc32(np.ones(64, np.int64)),
    ]
    assert isobit.verify(record, ENCODER)


@pytest.mark.parametrize(
    ("dimensions", "expected"),
    [
        ("batch, channels, height, width", (1, 3, 64, 64)),
        ("sequence, batch, 5", (64, 1, 5)),
        ("N, 5", (1, 5)),
        ("samples", (64,)),
    ],
)
def test_the_seeded_shape_follows_the_names_of_the_dimensions(dimensions, expected):
    model = serialize_onnx(f"g (float[{dimensions}] x) => (float[{dimensions}] y) {{ y = Neg(x) }}")
    assert isobit.record(model).entries[1].shape == expected


def test_token_ids_that_the_model_rejects_fall_back_to_0_and_1():
    model = serialize_onnx("""g (int64[50] ids) => (float[4, 50] y)
        <float[4, 2] table = {1, 2, 3, 4, 5, 6, 7, 8}> { y = Gather<axis = 1>(table, ids) }""")
    assert " seeded\n" in isobit.record(model).text


def test_records_of_earlier_releases_parse():
    paths = list((ROOT / "tests/records").rglob("*.record"))
    assert paths
    for path in paths:
        assert len(isobit.parse_record(path).entries) > 2


@pytest.mark.parametrize(
    ("call", "code", "pattern"),
    [
        (lambda: isobit.record(MODEL, seed=2**32), "ARGUMENT", "seed"),
        (lambda: isobit.record(MODEL, steps=0), "ARGUMENT", "steps"),
        (lambda: isobit.record(MODEL, steps=2**40), "LIMIT", "steps"),
        (lambda: isobit.record(MODEL, step=2), "ARGUMENT", "unknown option"),
        (lambda: isobit.record(MODEL, steps=2, ties={"a": "picture"}), "ARGUMENT", "probabilities"),
        (lambda: isobit.record(MODEL, inputs=IMAGE), "TYPE", "list"),
        (lambda: isobit.record(MODEL, shapes=[(1, -1)]), "SHAPE", "at least 0"),
        (lambda: isobit.record(MODEL, inputs={}), "ARGUMENT", "missing"),
        (lambda: isobit.record(MODEL, stream=[]), "SHAPE", "stream has 0 items"),
        (lambda: isobit.record(MODEL, stream=[[IMAGE]] * 3, steps=2), "SHAPE", "3 items"),
        (lambda: isobit.record(MODEL, stream=IMAGE), "TYPE", "stream"),
        (lambda: isobit.record(b"model"), "FORMAT", ""),
        (lambda: isobit.verify("bag.record", MODEL), "FORMAT", "pathlib.Path"),
        (lambda: isobit.verify(isobit.record(MODEL).text[:-9], MODEL), "FORMAT", ""),
        (lambda: isobit.verify(isobit.record(MODEL, inputs=[IMAGE]), MODEL), "SHAPE", "again"),
    ],
)
def test_bad_arguments_are_refused(call, code, pattern):
    with refused(code, pattern):
        call()


def test_a_branch_has_lines_for_its_nodes():
    path, x = ENCODER.with_name("branch.onnx"), floats(4)
    record = isobit.record(path, inputs=[True, x])
    operators = [entry for entry in record.entries if entry.kind == "operator"]
    assert [(entry.node_path, entry.name, entry.crc32) for entry in operators] == [
        ("0/then/0", "Neg", zlib.crc32(-x)),
        ("0/then/1", "Mul", zlib.crc32(-x * x)),
        ("0", "If", zlib.crc32(-x * x)),
    ]
    assert isobit.verify(record, path, inputs=[True, 2 * x]).first_difference == operators[0]


def test_a_changed_iteration_of_a_loop_is_named():
    path = CASES / "counting_loop.tflite"
    record = isobit.record(path, inputs=[100_000])
    increments = [entry for entry in record.entries if "/body/" in entry.node_path]
    assert [(entry.iteration, entry.crc32) for entry in increments] == [
        (i, zlib.crc32(np.int32(i + 1))) for i in range(64)
    ]
    edited = record.text.replace(f"{increments[7].crc32:08x} 7\n", "00000000 7\n")
    verdict = isobit.verify(edited, path, inputs=[100_000])
    assert re.search(r"operator 0/body/0 \(ADD, tensor \d+, iteration 7\)", verdict.message)


def test_a_long_stream_omits_nested_nodes_instead_of_exceeding_the_size_limit():
    path = CASES / "counting_loop.tflite"
    record = isobit.record(path, inputs=[64], steps=4000)
    assert {entry.node_path for entry in record.entries} == {"", "0"}
    assert isobit.verify(record, path, inputs=[64])


@pytest.mark.parametrize("option", [None, False])
def test_a_replay_uses_the_recorded_batch_invariance(option):
    inputs = [np.load(ENCODER.with_name(f"{name}.npy")) for name in ("input_ids", "attention_mask")]
    model = isobit.Model(ENCODER, batch_invariant=option)
    record = isobit.record(ENCODER, inputs=inputs, batch_invariant=option)
    assert record.batch_invariant == model.batch_invariant
    assert get_digests(record, "output") == [zlib.crc32(model.run(inputs)[0])]
    assert isobit.verify(record, ENCODER, inputs=inputs)
    released = isobit.parse_record(ENCODER.with_name("quantized-batch.record"))
    is_as_released = get_digests(record, "output") == get_digests(released, "output")
    assert is_as_released != record.batch_invariant
