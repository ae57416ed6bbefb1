"""Fused attention and rotary embeddings. Heads are arrays of [batch, head, length, size]."""

from dataclasses import dataclass

import numpy as np

from .floats import canonical, exact, ordered_matmul, reduction
from .node import Array, Implementation, Node


def split_heads(x: Array, head_count: int) -> Array:
    if x.ndim == 4:
        return x
    batch, length, width = x.shape
    return x.reshape(batch, length, head_count, width // head_count).swapaxes(1, 2)


def merge_heads(x: Array) -> Array:
    batch, head_count, length, size = x.shape
    return x.swapaxes(1, 2).reshape(batch, length, head_count * size)


def rotate_heads(x: Array, cos: Array, sin: Array, interleaved: bool) -> Array:
    """`cos` and `sin` are [batch, length, pair]."""
    count = cos.shape[-1]
    first = np.arange(count) * (2 if interleaved else 1)
    second = first + (1 if interleaved else count)
    a, b, cos, sin = x[..., first], x[..., second], cos[:, None], sin[:, None]
    y = x.copy()
    y[..., first] = canonical(a * cos - b * sin)
    y[..., second] = canonical(b * cos + a * sin)
    return y


def rotary_embedding(node: Node) -> Array:
    x, is_contrib = node[0], node.proto.domain == "com.microsoft"
    cos, sin = (node[2], node[3]) if is_contrib else (node[1], node[2])
    positions = node.optional(1 if is_contrib else 3)
    if positions is not None:
        if positions.ndim < 2:
            positions = positions.item() + np.arange(x.shape[-2])[None]
        cos, sin = cos[positions], sin[positions]
    heads = split_heads(x, node.attribute("num_heads") or x.shape[-1] // (2 * cos.shape[-1]))
    y = rotate_heads(heads, cos, sin, node.attribute("interleaved"))
    return y if x.ndim == 4 else merge_heads(y)


@dataclass
class Masking:
    offsets: Array | int  # The position of the first query, for each batch entry.
    lengths: Array | None = None  # The number of keys, for each batch entry.
    left: int | None = None  # How many keys before its position a query sees.
    right: int | None = None
    bias: Array | None = None

    def find_visible(self, query_count: int, key_count: int) -> Array:
        positions = np.reshape(self.offsets, (-1, 1, 1, 1)) + np.arange(query_count)[:, None]
        keys = np.arange(key_count)
        visible = np.ones((1, 1, query_count, key_count), bool)
        if self.lengths is not None:
            visible = visible & (keys < self.lengths.reshape(-1, 1, 1, 1))
        if self.left is not None:
            visible = visible & (keys >= positions - self.left)
        if self.right is not None:
            visible = visible & (keys <= positions + self.right)
        return visible if self.bias is None else np.asarray(visible & (self.bias != -np.inf))


def pad_bias(bias: Array | None, key_count: int) -> Array | None:
    """Converts a mask to a bias, and masks the keys past its end."""
    if bias is None:
        return None
    if bias.dtype == bool:
        bias = np.where(bias, 0, -np.inf).astype(np.float32)
    widths = [(0, 0)] * (bias.ndim - 1) + [(0, key_count - bias.shape[-1])]
    return np.pad(bias, widths, constant_values=-np.inf)


def attend(
    node: Node, q: Array, k: Array, v: Array, masking: Masking, sinks: Array | None = None
) -> tuple[Array, list[Array]]:
    """Returns the output heads, and the scores for each `qk_matmul_output_mode`."""
    k, v = (x.repeat(q.shape[1] // x.shape[1], axis=1) for x in (k, v))
    scale = np.float32(node.attribute("scale", 1 / np.sqrt(np.float32(q.shape[-1]))))
    scaled = ordered_matmul(q, k.mT) * scale
    softcap = np.float32(node.attribute("softcap", 0))
    capped = exact("tanh", scaled / softcap) * softcap if softcap > 0 else scaled
    visible = np.broadcast_to(masking.find_visible(*scaled.shape[2:]), scaled.shape)
    biased = np.where(visible, capped if masking.bias is None else capped + masking.bias, -np.inf)

    sinks = np.full(1, -np.inf, np.float32) if sinks is None else sinks.reshape(-1, 1, 1)
    maximum = np.maximum(biased.max(-1, keepdims=True, initial=-np.inf), sinks)
    exponentials = np.where(visible, exact("exp", biased - maximum), 0)
    denominators = reduction(exponentials, [-1]) + exact("exp", sinks - maximum)
    probabilities = np.where(visible, exponentials / denominators, 0)

    y = np.zeros((*q.shape[:3], v.shape[-1]), np.float32)
    for key in range(k.shape[2]):
        term = probabilities[..., key, None] * v[:, :, None, key]
        y = np.where(visible[..., key, None], y + term, y)
    return canonical(y), [canonical(x) for x in (scaled, capped, biased, probabilities)]


def append_rows(past: Array | None, rows: Array) -> Array:
    return rows if past is None else np.concatenate([past, rows], axis=2)


def attention(node: Node) -> list[Array]:
    q = split_heads(node[0], node.attribute("q_num_heads"))
    k, v = (
        append_rows(node.optional(i + 3), split_heads(node[i], node.attribute("kv_num_heads")))
        for i in (1, 2)
    )
    lengths = node.optional(6)
    offsets = k.shape[2] - node[1].shape[-2] if lengths is None else lengths - q.shape[2]
    left, right = (node.attribute(f"{side}_window_size", -1) for side in ("left", "right"))
    masking = Masking(
        offsets,
        lengths,
        left=left if left >= 0 else None,
        right=0 if node.attribute("is_causal") else right if right >= 0 else None,
        bias=pad_bias(node.optional(3), k.shape[2]),
    )
    y, scores = attend(node, q, k, v, masking)
    y = y if node[0].ndim == 4 else merge_heads(y)
    return [y, k, v, scores[node.attribute("qk_matmul_output_mode", 0)]]


def get_projections(node: Node) -> list[Array]:
    """MultiHeadAttention's query, key and value, with their biases."""
    parts = [x for x in node.inputs[:3] if x is not None]
    if len(parts) < 3:
        parts[-1:] = (x.reshape(*x.shape[:2], -1) for x in np.moveaxis(parts[-1], 3, 0))
    if (bias := node.optional(3)) is None:
        return parts
    biases = np.split(bias, [parts[0].shape[-1], 2 * parts[0].shape[-1]])
    return [x if x.ndim == 4 else canonical(x + b) for x, b in zip(parts, biases, strict=True)]


def multi_head_attention(node: Node) -> list[Array]:
    q, k, v = (split_heads(x, node.attribute("num_heads")) for x in get_projections(node))
    k, v = append_rows(node.optional(6), k), append_rows(node.optional(7), v)
    batch, _, key_count, _ = k.shape
    bias = node.optional(5)
    if (mask := node.optional(4)) is not None:
        is_key = np.arange(key_count) < mask[:batch, None] if mask.ndim == 1 else mask > 0
        padding = np.where(is_key, 0, np.float32(node.attribute("mask_filter_value", -10000)))
        padding = padding.reshape(batch, 1, -1, key_count)
        bias = padding if bias is None else bias + padding
    right = 0 if node.attribute("unidirectional") else None
    y, scores = attend(node, q, k, v, Masking(key_count - q.shape[2], right=right, bias=bias))
    return [merge_heads(y), k, v, scores[2]]


def update_cache(past: Array | None, rows: Array, lengths: Array, total_length: int) -> Array:
    batch, head_count, new_count, size = rows.shape
    capacity = max(total_length, 0 if past is None else past.shape[2])
    present = np.zeros((batch, head_count, capacity, size), rows.dtype)
    for entry, start in enumerate(np.maximum(lengths - new_count, 0)):
        if past is not None:
            present[entry, :, :start] = past[entry, :, :start]
        present[entry, :, start : start + new_count] = rows[entry]
    return present


def group_query_attention(node: Node) -> list[Array]:
    head_count, key_head_count = node.attribute("num_heads"), node.attribute("kv_num_heads")
    if node.optional(1) is None:
        packed = split_heads(node[0], head_count + 2 * key_head_count)
        q, k, v = np.split(packed, [head_count, head_count + key_head_count], axis=1)
    else:
        q = split_heads(node[0], head_count)
        k, v = (split_heads(node[i], key_head_count) for i in (1, 2))
    lengths, total_length, query_count = node[5].ravel() + 1, node[6].item(), q.shape[2]
    offsets = np.maximum(lengths - query_count, 0)

    if node.attribute("do_rotary"):
        positions = node.optional(9)
        if positions is None:
            positions = offsets[:, None] + np.arange(query_count)
        elif total_length == query_count:
            positions = positions.flat[0] + np.arange(query_count)[None]
        cos, sin = node[7][positions], node[8][positions]
        q, k = (rotate_heads(x, cos, sin, node.attribute("rotary_interleaved")) for x in (q, k))
        if node.has_float16_input:
            q, k = (x.astype(np.float16).astype(np.float32) for x in (q, k))
    k = update_cache(node.optional(3), k, lengths, total_length)
    v = update_cache(node.optional(4), v, lengths, total_length)

    window = node.attribute("local_window_size", -1)
    masking = Masking(
        offsets,
        lengths,
        left=window - 1 if window >= 0 else None,
        right=0 if node.attribute("causal", 1) else None,
        bias=pad_bias(node.optional(10), k.shape[2]),
    )
    sinks = node.optional(11)
    if sinks is None and node.attribute("smooth_softmax") == 1:
        sinks = np.zeros(head_count, np.float32)
    return [merge_heads(attend(node, q, k, v, masking, sinks)[0]), k, v]


OPERATORS: dict[str, Implementation] = {
    "Attention": attention,
    "GroupQueryAttention": group_query_attention,
    "MultiHeadAttention": multi_head_attention,
    "RotaryEmbedding": rotary_embedding,
}
