"""The generator, against token-by-token runs of the model and a NumPy sampler."""

import gc
import json
import zlib
from functools import cache

import numpy as np
import pytest
from language_models import (
    ATTENTION_BLOCKS,
    HEAD_COUNT,
    HEAD_SIZE,
    MAX_LENGTH,
    VOCABULARY_SIZE,
    build_model,
    build_table_model,
    compute_splitmix64,
    sample_token,
)
from support import ROOT, assert_same_bits, floats, public_model, refused, save_onnx

import isobit

TOKENS = np.random.default_rng(2).integers(0, VOCABULARY_SIZE, MAX_LENGTH).tolist()
GOLDEN = ROOT / "tests/golden/language_models"
each_model = pytest.mark.parametrize("kind", ATTENTION_BLOCKS)


@cache
def load_model(kind):
    return isobit.Model(build_model(kind))


@cache
def decode_one_by_one(kind):
    """The logits of each of TOKENS, from `run` alone."""
    key = value = np.zeros((1, HEAD_COUNT, 0, HEAD_SIZE), np.float32)
    rows = []
    for index, token in enumerate(TOKENS):
        inputs = [[[token]], [[1] * (index + 1)], [[index]], key, value]
        logits, key, value = load_model(kind).run(inputs)
        rows.append(logits[0, 0])
    return rows


@each_model
@pytest.mark.parametrize("counts", [[210], [1] * 210, [3, 61, 1, 140, 5], [129, 2, 79]])
def test_logits_do_not_depend_on_the_chunks(kind, counts):
    generator = load_model(kind).create_generator()
    for count in counts:
        end = generator.length + count
        logits = generator.append(TOKENS[generator.length : end])
        assert_same_bits(logits, decode_one_by_one(kind)[end - 1])
    assert generator.length == generator.max_length == MAX_LENGTH


@each_model
def test_truncate_discards_exactly_the_later_tokens(kind):
    generator, expected = load_model(kind).create_generator(), decode_one_by_one(kind)
    generator.append(TOKENS[:100])
    for length in 70, 64, 1, 0:
        generator.truncate(length)
        generator.append([7] * 90)
        generator.truncate(length)
        if length > 0:
            assert_same_bits(generator.append([]), expected[length - 1])
        assert_same_bits(generator.append(TOKENS[length : length + 9]), expected[length + 8])


@each_model
def test_find_mismatch_finds_the_first_changed_token(kind):
    generator, options = load_model(kind).create_generator(), {"temperature": 1.2, "seed": 5}
    completion = list(generator.generate(TOKENS[:9], max_new_tokens=140, **options))
    assert generator.length == 149
    generator.truncate(4)
    assert generator.find_mismatch(TOKENS[4:9], completion, max_new_tokens=1, **options) == -1
    for index in 0, 1, 64, 65, 139:
        changed = completion.copy()
        changed[index] ^= 1
        assert generator.find_mismatch(TOKENS[4:9], changed, **options) == index
    assert generator.length == 4
    assert_same_bits(generator.append([]), decode_one_by_one(kind)[3])


@pytest.mark.parametrize("name", ["gemma3_window", "llama_q4f16", "mistral_qdq", "qwen3_level0"])
def test_4_bit_models_match_the_reference_checksums(name):
    entry = next(e for e in json.loads((GOLDEN / "index.json").read_text()) if e["name"] == name)
    generator = isobit.Model(GOLDEN / name / "model.onnx").create_generator()
    tokens = [step["token"] for step in entry["steps"]]
    assert generator.max_length == 128
    assert list(generator.generate(entry["prompt"], max_new_tokens=len(tokens))) == tokens
    for index, step in enumerate(entry["steps"]):
        generator.truncate(index)
        logits = generator.append((entry["prompt"] + tokens[:index])[index:])
        assert zlib.crc32(logits.astype(entry["past_dtype"])) == step["logits_crc32"]


def test_the_reference_random_numbers_are_splitmix64():
    assert list(map(compute_splitmix64, (0, 1))) == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]


@pytest.mark.parametrize("temperature", [0, 1e-40, 0.3, 1, 50])
@pytest.mark.parametrize("top_k", [0, 1, 7, 5000])
@pytest.mark.parametrize("top_p", [1e-9, 0.5, 0.999, 1])
def test_samples_match_the_definition(temperature, top_k, top_p):
    table = floats(700, 700)
    table[::2] = np.round(table[::2])  # Ties, with both signs of zero.
    table[::3, ::5], table[::4, 1::7], table[::11, 2::99] = np.nan, -np.inf, np.inf
    options = {"temperature": temperature, "top_k": top_k, "top_p": top_p, "seed": 4_000_000_000}
    generator = isobit.Model(build_table_model(table)).create_generator()
    for row in range(40):
        expected = sample_token(table[row], 2 * row + 1, **options)
        assert next(generator.generate([row], **options)) == expected


def test_float16_logits_are_widened():
    table = floats(9, 9).astype(np.float16)
    generator = isobit.Model(build_table_model(table)).create_generator()
    assert_same_bits(generator.append([1, 2, 3]), table[3].astype(np.float32))


def test_samples_follow_the_softmax():
    probabilities = np.float32([0.1, 0.2, 0.3, 0.4])
    model = isobit.Model(build_table_model(np.tile(np.log(probabilities), (4, 1))))
    tokens = list(model.create_generator().generate([0], temperature=1, max_new_tokens=4000))
    np.testing.assert_allclose(np.bincount(tokens) / len(tokens), probabilities, atol=0.03)


def test_generation_ends_at_a_stop_token_or_a_full_context():
    generator = load_model("gqa").create_generator()
    tokens = list(generator.generate([1], temperature=2))
    assert len(tokens) == MAX_LENGTH - 1
    with refused("LIMIT", "210 tokens, and 1 more would exceed the model's limit of 210"):
        next(generator.generate([], max_new_tokens=1))
    generator.truncate(1)
    stopped = list(generator.generate([], temperature=2, stop_tokens=[tokens[5]]))
    assert stopped == tokens[: tokens.index(tokens[5]) + 1]
    assert generator.length == 1 + len(stopped)


def test_errors_leave_the_context_unchanged():
    generator = load_model("gqa").create_generator()
    with refused("ARGUMENT", "context is empty"):
        generator.generate([])
    generator.append(TOKENS[:5])
    for token in -1, VOCABULARY_SIZE:
        with refused("DATA", rf"tokens\[1\] is {token}, but a token id must be from 0 to 299"):
            generator.append([1, token])
    for tokens in [2**32], [1.5]:
        with refused("DATA", r"token_ids\[0\]"):
            generator.append(tokens)
    with refused("TYPE", "list of token ids"):
        generator.append("text")
    with refused("LIMIT", "limit of 210"):
        generator.append(TOKENS)
    with refused("LIMIT", "limit of 210"):
        generator.find_mismatch([1], TOKENS)
    with refused("ARGUMENT", "length is 6"):
        generator.truncate(6)
    invalid = {"temperature": np.nan, "top_p": 0, "top_k": -1, "seed": 2**32, "max_new_tokens": -1}
    for name, value in invalid.items():
        with refused("ARGUMENT", name):
            generator.generate([1], **{name: value})
    with pytest.raises(TypeError, match="topK"):
        generator.generate([1], topK=1)
    assert_same_bits(generator.append(TOKENS[5:6]), decode_one_by_one("gqa")[5])


def test_logits_that_are_all_nan_are_an_error():
    model = isobit.Model(build_table_model(np.full((2, 2), np.nan, np.float32)))
    with refused("DATA", "all 2 logits are NaN"):
        next(model.create_generator().generate([0]))


def test_the_cache_counts_toward_the_memory_limit():
    contents = build_table_model(floats(2, 2))
    generator = isobit.Model(contents, memory_limit=200_000).create_generator()
    expected = generator.append([1])
    with refused("LIMIT", "memory"):
        generator.append([0] * 15_000)
    assert_same_bits(generator.append([]), expected)


def test_models_and_inputs_are_checked(tmp_path):
    with refused("UNSUPPORTED", "input_ids"):
        isobit.Model(save_onnx(tmp_path / "model.onnx")).create_generator()
    with refused("ARGUMENT", r"sets input 1 \(attention_mask\)"):
        load_model("gqa").create_generator(inputs={"attention_mask": [[1]]})


def test_a_generator_outlives_its_model_until_it_is_closed():
    with isobit.Model(build_model("gqa")) as model:
        generator = model.create_generator()
    gc.collect()
    with generator:
        assert_same_bits(generator.append(TOKENS[:3]), decode_one_by_one("gqa")[2])
    with refused("DISPOSED"):
        generator.append([1])


def test_whisper_keeps_its_encoder_pasts_and_takes_ranges_token_by_token():
    model, states = isobit.Model(public_model("whisper_decoder.onnx")), floats(1, 20, 384)
    tokens, expected = [50257, 50362, 383, 6193, 318], []
    pasts = {i.name: np.zeros((1, 6, 0, 64), np.float32) for i in model.inputs if "past" in i.name}
    for index, token in enumerate(tokens):
        inputs = {"input_ids": [[token]], "use_cache_branch": [index > 0]}
        outputs = model.run(inputs | pasts | {"encoder_hidden_states": states})
        expected.append(outputs["logits"][0, 0])
        for name in pasts:
            if index == 0 or "decoder" in name:
                pasts[name] = outputs[name.replace("past_key_values", "present")]

    with refused("ARGUMENT", r"\(encoder_hidden_states\) is missing"):
        model.create_generator()
    generator = model.create_generator(inputs={"encoder_hidden_states": states})
    states[...] = 0
    assert generator.max_length == 448
    assert_same_bits(generator.append(tokens), expected[4])
    for length in 2, 0:
        generator.truncate(length)
        assert_same_bits(generator.append(tokens[length:4]), expected[3])
