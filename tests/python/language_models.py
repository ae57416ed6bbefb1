"""Small language models with random weights, one for each way of caching, and a reference sampler.

Run as a script, this writes the models to a directory, with a tokenizer and sampled tokens.
"""

import json
import sys
from pathlib import Path

import numpy as np
import onnx

import isobit

VOCABULARY_SIZE, MAX_LENGTH, HEAD_COUNT, HEAD_SIZE = 300, 210, 2, 8
HIDDEN_SIZE = HEAD_COUNT * HEAD_SIZE

GQA = """
    one = Constant<value_ints = [1]>()
    index = Constant<value_int = 1>()
    mask_sum = ReduceSum<keepdims = 0>(attention_mask, one)
    last_index = Sub(mask_sum, one)
    seqlens = Cast<to = 6>(last_index)
    mask_shape = Shape(attention_mask)
    mask_length = Gather(mask_shape, index)
    total = Cast<to = 6>(mask_length)
    {output}, present_key, present_value = com.microsoft.GroupQueryAttention
        <num_heads = 2, kv_num_heads = 2, do_rotary = 1>
        (q, k, v, past_key, past_value, seqlens, total, cos, sin)
"""
CONCAT = """
    split = Constant<value_ints = [1, -1, 2, 8]>()
    q_split = Reshape(q, split)
    k_split = Reshape(k, split)
    v_split = Reshape(v, split)
    q_heads = Transpose<perm = [0, 2, 1, 3]>(q_split)
    k_heads = Transpose<perm = [0, 2, 1, 3]>(k_split)
    v_heads = Transpose<perm = [0, 2, 1, 3]>(v_split)
    present_key = Concat<axis = 2>(past_key, k_heads)
    present_value = Concat<axis = 2>(past_value, v_heads)
    k_transposed = Transpose<perm = [0, 1, 3, 2]>(present_key)
    scores = MatMul(q_heads, k_transposed)
    one = Constant<value_int = 1>()
    key_ordinals = CumSum<exclusive = 1>(attention_mask, one)
    query_ordinals = Transpose(position_ids)
    is_future = Greater(key_ordinals, query_ordinals)
    masked_score = Constant<value_float = -1e30>()
    masked = Where(is_future, masked_score, scores)
    probabilities = Softmax(masked)
    heads = MatMul(probabilities, present_value)
    merged = Transpose<perm = [0, 2, 1, 3]>(heads)
    hidden_shape = Constant<value_ints = [1, -1, 16]>()
    {output} = Reshape(merged, hidden_shape)
"""
ATTENTION_BLOCKS = {
    "gqa": GQA.format(output="attended"),
    # The logits depend on the mask's length, so the generator must not pad the mask.
    "gqa_reading_mask": GQA.format(output="unscaled")
    + """
    excess = Sub(mask_length, mask_sum)
    offset = Cast<to = 1>(excess)
    attended = Add(unscaled, offset)""",
    "attention": """
    attended, present_key, present_value = Attention
        <q_num_heads = 2, kv_num_heads = 2, is_causal = 1> (q, k, v, "", past_key, past_value)""",
    "concat": CONCAT.format(output="attended"),
    "dynamic_quantization": CONCAT.format(output="exact")
    + """
    quantized, scale, zero_point = DynamicQuantizeLinear(exact)
    attended = DequantizeLinear(quantized, scale, zero_point)""",
}


def build_model(kind):
    head_size = "kv_cache_dim" if kind == "gqa" else HEAD_SIZE
    past, present = (f"float[batch, 2, {n}, {head_size}]" for n in ("past_length", "total"))
    model = onnx.parser.parse_model(f"""
        <ir_version: 10, opset_import: ["": 23, "com.microsoft": 1]>
        decoder (int64[batch, sequence] input_ids, int64[batch, total] attention_mask,
                 int64[batch, sequence] position_ids, {past} past_key, {past} past_value)
            => (float[batch, sequence, {VOCABULARY_SIZE}] logits,
                {present} present_key, {present} present_value) {{
            embedded = Gather(embedding, input_ids)
            positions = Gather(position_table, position_ids)
            x = Add(embedded, positions)
            q = MatMul(x, q_weights)
            k = MatMul(x, k_weights)
            v = MatMul(x, v_weights)
            {ATTENTION_BLOCKS[kind]}
            hidden = Add(x, attended)
            projected = MatMul(hidden, head_weights)
            logits = Abs(projected)
        }}""")
    shapes = {
        "embedding": (VOCABULARY_SIZE, HIDDEN_SIZE),
        "position_table": (MAX_LENGTH, HIDDEN_SIZE),
        **{f"{name}_weights": (HIDDEN_SIZE, HIDDEN_SIZE) for name in "qkv"},
        "head_weights": (HIDDEN_SIZE, VOCABULARY_SIZE),
        **dict.fromkeys(("cos", "sin"), (MAX_LENGTH + 5, HEAD_SIZE // 2)),
    }
    rng = np.random.default_rng(1)
    for name, shape in shapes.items():
        weights = rng.uniform(-1, 1, shape).astype(np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(weights, name))
    return model.SerializeToString()


def build_table_model(logits):
    """A model whose logits are row `token` of a table."""
    dtype = "float16" if logits.dtype == np.float16 else "float"
    model = onnx.parser.parse_model(f"""
        <ir_version: 10, opset_import: ["": 21]>
        table (int32[1, sequence] input_ids, int32[1, past_length] past)
            => ({dtype}[1, sequence, {logits.shape[1]}] logits, int32[1, total] present) {{
            logits = Gather(table, input_ids)
            present = Concat<axis = 1>(past, input_ids)
        }}""")
    model.graph.initializer.append(onnx.numpy_helper.from_array(logits, "table"))
    return model.SerializeToString()


def compute_splitmix64(number):
    """Output `number` of SplitMix64 from state 0."""
    x = (number + 1) * 0x9E3779B97F4A7C15 % 2**64
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
    return x ^ x >> 31


def sample_token(logits, index, temperature=0, top_k=0, top_p=1, seed=0):
    """The sampler of docs/language-models.md."""
    logits = np.where(np.isnan(logits), np.float32(-np.inf), logits)
    order = np.argsort(-logits, kind="stable")
    if temperature == 0:
        return int(order[0])
    with np.errstate(all="ignore"):
        scaled = (logits - logits.max()) / np.float32(temperature)
        exponents = np.where(logits == logits.max(), 0, scaled).astype(np.float64)
        weights = (np.exp(exponents).astype(np.float32).astype(np.float64) * 2**32).astype(np.int64)
    if top_k:
        weights[order[top_k:]] = 0
    if top_p < 1:
        sums = np.cumsum(weights[order])
        weights[order[np.argmax(sums >= float(np.float32(top_p)) * sums[-1]) + 1 :]] = 0
    uniform = (compute_splitmix64((seed << 32) + index) >> 11) / 2**53
    return int(np.argmax(np.cumsum(weights) > uniform * weights.sum()))


def write_tokenizer(directory):
    """GPT-2's 256 characters for bytes, and special tokens to fill the vocabulary."""
    alphabet = [chr(c) for c in (*range(33, 127), *range(161, 173), *range(174, 324))]
    names = ["<|im_start|>", "<|im_end|>", *(f"<{i}>" for i in range(258, VOCABULARY_SIZE))]
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    description = {
        "version": "1.0",
        "added_tokens": [
            {"id": index, "content": name, "special": True, **flags}
            for index, name in enumerate(names, len(alphabet))
        ],
        "normalizer": None,
        "pre_tokenizer": byte_level,
        "post_processor": None,
        "decoder": byte_level,
        "model": {"type": "BPE", "vocab": {c: i for i, c in enumerate(alphabet)}, "merges": []},
    }
    Path(directory, "tokenizer.json").write_text(json.dumps(description))
    Path(directory, "tokenizer_config.json").write_text("{}")


def write_models(directory):
    completions = {}
    for kind in ATTENTION_BLOCKS:
        Path(directory, f"{kind}.onnx").write_bytes(contents := build_model(kind))
        generator = isobit.Model(contents).create_generator()
        options = {"temperature": 1.5, "top_k": 200, "top_p": 0.95, "seed": 2**32 - 1}
        completions[kind] = list(generator.generate([1, 2, 3], max_new_tokens=200, **options))
    Path(directory, "completions.json").write_text(json.dumps(completions))


if __name__ == "__main__":
    write_models(sys.argv[1])
    write_tokenizer(sys.argv[1])
