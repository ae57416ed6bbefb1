"""Fused attention, rotary embeddings and the normalizations of language models."""

from dataclasses import dataclass

import numpy as np
from reference.node import Array

from .builder import Generator, GraphBuilder, Operand, Shape
from .quantization import CONTRIB

HEAD_SIZES = 2, 6, 8, 16, 16, 20, 32, 40, 64, 80


@dataclass
class Sizes:
    batch: int
    heads: int
    key_heads: int
    queries: int
    past: int
    head_size: int


def pick_sizes(g: GraphBuilder, max_group_size: int = 5) -> Sizes:
    key_heads = g.between(1, 3)
    return Sizes(
        batch=g.pick(1, 1, 2, 3),
        heads=key_heads * g.between(1, max_group_size),
        key_heads=key_heads,
        queries=g.pick(1, g.length()),
        past=g.pick(0, g.length()),
        head_size=g.pick(*HEAD_SIZES),
    )


def add_activation(g: GraphBuilder, *shape: int) -> str:
    return g.input(g.floats(shape, special=g.chance(0.3)))


def add_pasts(g: GraphBuilder, sizes: Sizes, value_size: int) -> list[Operand]:
    leading = sizes.batch, sizes.key_heads, sizes.past
    return [add_activation(g, *leading, size) for size in (sizes.head_size, value_size)]


def make_bias(g: GraphBuilder, shape: Shape) -> Array:
    bias = g.floats(shape, 2)
    return np.where(g.random.random(shape) < g.pick(0, 0, 0.3, 0.9), -np.inf, bias)


def add_attention_bias(g: GraphBuilder, sizes: Sizes, key_count: int) -> str:
    shape = g.pick(1, sizes.batch), g.pick(1, sizes.heads), sizes.queries, key_count
    return g.input(make_bias(g, shape))


def add_rotary_caches(g: GraphBuilder, *shape: int) -> list[Operand]:
    angles = g.floats(shape, 3)
    return [g.input_or_constant(function(angles)) for function in (np.cos, np.sin)]


def group_query_attention(g: GraphBuilder) -> list[str]:
    sizes = pick_sizes(g)
    batch, queries, size = sizes.batch, sizes.queries, sizes.head_size
    widths = sizes.heads * size, sizes.key_heads * size, sizes.key_heads * size
    qkv: list[Operand] = [add_activation(g, batch, queries, sum(widths)), None, None]
    if g.chance():
        qkv = [add_activation(g, batch, queries, width) for width in widths]
    # The past may be a buffer with unused rows, and batch entries may be shorter than the longest.
    total = queries + g.pick(sizes.past, sizes.past, g.between(0, sizes.past))
    lengths = g.integers([batch], 1 if total == queries else queries, total, "int32")
    lengths[g.between(0, batch - 1)] = total
    pasts = add_pasts(g, sizes, size) if sizes.past or g.chance() else [None, None]
    rotates = g.chance(0.7)
    pair_count = g.pick(size // 2, size // 2, g.between(1, size // 2))
    caches = add_rotary_caches(g, total + 9, pair_count) if rotates else [None, None]
    has_positions, is_causal = rotates and g.chance(0.3), g.chance(0.9)
    return g.multi_output_node(
        3,
        "GroupQueryAttention",
        *qkv,
        *pasts,
        g.input(lengths - 1),
        g.input(np.array(total, np.int32)),
        *caches,
        g.input(g.integers([batch, queries], 0, 9)) if has_positions else None,
        add_attention_bias(g, sizes, total) if g.chance(0.25) else None,
        g.input_or_constant(g.floats([sizes.heads], 3)) if g.chance(0.15) else None,
        domain=CONTRIB,
        num_heads=sizes.heads,
        kv_num_heads=sizes.key_heads,
        do_rotary=rotates,
        rotary_interleaved=g.chance(0.3),
        scale=g.sometimes(0.3),
        softcap=g.sometimes(g.pick(0.0, 1.5, 30.0), 0.4),
        causal=None if is_causal else 0,
        local_window_size=g.sometimes(g.pick(-1, g.length())) if is_causal else None,
        smooth_softmax=g.sometimes(1, 0.1),
    )


def make_padding_mask(g: GraphBuilder, sizes: Sizes, key_count: int) -> Array:
    if g.chance(0.3):
        return g.integers([sizes.batch], 0, key_count, "int32")
    shape = g.pick([sizes.batch, key_count], [sizes.batch, sizes.queries, key_count])
    return g.integers(shape, 0, 1, "int32")


def multi_head_attention(g: GraphBuilder) -> list[str]:
    sizes = pick_sizes(g, max_group_size=1)
    batch, heads, size = sizes.batch, sizes.heads, sizes.head_size
    layout = g.pick("separate", "separate", "separate", "cached", "packed_kv", "packed_qkv")
    is_self_attention = layout == "packed_qkv" or g.chance()
    keys = sizes.queries if is_self_attention else g.length()
    value_size = g.pick(size, g.pick(*HEAD_SIZES)) if layout == "separate" else size
    query = batch, sizes.queries, heads * size
    shapes: dict[str, list[Shape]] = {
        "separate": [query, (batch, keys, heads * size), (batch, keys, heads * value_size)],
        "cached": [query, (batch, heads, keys, size), (batch, heads, keys, size)],
        "packed_kv": [query, (batch, keys, heads, 2, size)],
        "packed_qkv": [(batch, keys, heads, 3, size)],
    }
    qkv: list[Operand] = [add_activation(g, *shape) for shape in shapes[layout]]
    if layout == "cached" and g.chance():  # Hides the rank from the importer.
        qkv[1] = g.node("Concat", qkv[1], axis=0)
    has_past = layout == "separate" and g.chance()
    total = keys + sizes.past * has_past
    return g.multi_output_node(
        g.pick(3, 4) if has_past else g.pick(1, 3, 4) if layout == "separate" else 1,
        "MultiHeadAttention",
        *[*qkv, None, None][:3],
        g.input_or_constant(g.floats([heads * (2 * size + value_size)])) if g.chance() else None,
        g.input(make_padding_mask(g, sizes, total)) if g.chance() else None,
        add_attention_bias(g, sizes, total) if g.chance(0.3) else None,
        *(add_pasts(g, sizes, value_size) if has_past else []),
        domain=CONTRIB,
        num_heads=heads,
        scale=g.sometimes(0.3),
        mask_filter_value=g.sometimes(-3.0, 0.3),
        unidirectional=g.sometimes(1) if is_self_attention else None,
    )


def standard_attention(g: GraphBuilder) -> list[str]:
    g.set_opset(25)
    sizes, is_4d = pick_sizes(g), g.chance()
    keys, value_size = g.pick(sizes.queries, g.length()), g.pick(sizes.head_size, g.length())
    qkv = [
        add_activation(
            g, sizes.batch, *((heads, length, size) if is_4d else (length, heads * size))
        )
        for heads, length, size in (
            (sizes.heads, sizes.queries, sizes.head_size),
            (sizes.key_heads, keys, sizes.head_size),
            (sizes.key_heads, keys, value_size),
        )
    ]
    has_past = g.chance()
    total = keys + sizes.past * has_past
    leading = g.broadcast_from([sizes.batch, sizes.heads, sizes.queries])
    bias = make_bias(g, [*leading, g.pick(total, total, g.between(1, total))])
    has_lengths = not has_past and g.chance(0.4)
    return g.multi_output_node(
        1 if has_lengths else g.pick(3, 4) if has_past else g.pick(1, 1, 3, 4),
        "Attention",
        *qkv,
        g.input_or_constant(g.pick(bias, bias > -1)) if g.chance(0.6) else None,
        *(add_pasts(g, sizes, value_size) if has_past else [None, None]),
        g.input(g.integers([sizes.batch], 0, keys)) if has_lengths else None,
        q_num_heads=None if is_4d else sizes.heads,
        kv_num_heads=None if is_4d else sizes.key_heads,
        is_causal=g.sometimes(1),
        left_window_size=g.sometimes(g.length() - 1, 0.3),
        right_window_size=g.sometimes(g.length() - 1, 0.3),
        scale=g.sometimes(0.3),
        softcap=g.sometimes(2.0, 0.3),
        qk_matmul_output_mode=g.between(0, 3),
    )


def rotary_embedding(g: GraphBuilder) -> str:
    g.require_opset(23)
    sizes, is_4d = pick_sizes(g), g.chance()
    batch, heads, length, size = sizes.batch, sizes.heads, sizes.queries, sizes.head_size
    x = add_activation(g, batch, *((heads, length, size) if is_4d else (length, heads * size)))
    dim = g.sometimes(2 * g.between(1, size // 2), 0.4)
    pair_count = (dim or size) // 2
    positions = g.integers([batch, length], 0, 9)
    attributes = {"rotary_embedding_dim": dim, "interleaved": g.sometimes(1), "num_heads": heads}
    if g.chance():
        if dim is None and g.chance():
            del attributes["num_heads"]
        inputs = g.input(g.pick(positions, positions[0, :1]))
        caches = add_rotary_caches(g, length + 9, pair_count)
        return g.node("RotaryEmbedding", x, inputs, *caches, domain=CONTRIB, **attributes)
    if g.chance():
        caches = add_rotary_caches(g, 10, pair_count)
        return g.node("RotaryEmbedding", x, *caches, g.input(positions), **attributes)
    return g.node(
        "RotaryEmbedding", x, *add_rotary_caches(g, batch, length, pair_count), **attributes
    )


def simplified_normalization(g: GraphBuilder) -> list[str]:
    shape = g.shape(2, 3, may_be_empty=False)
    std = g.pick(1, 1e-4)  # A small variance shows the epsilon.
    x, epsilon = g.input(g.floats(shape, std, special=True)), g.sometimes(1e-6)
    if g.chance():
        axis = g.pick(-1, g.axis(len(shape)))
        return g.multi_output_node(
            g.pick(1, 1, 2),
            "SimplifiedLayerNormalization",
            x,
            g.input_or_constant(g.floats(shape[axis:])),
            domain=g.pick("", CONTRIB),
            axis=axis,
            epsilon=epsilon,
        )
    outputs = g.multi_output_node(
        g.pick(1, 4),
        "SkipSimplifiedLayerNormalization",
        x,
        g.input(g.floats(g.pick(shape, shape[-2:]), std)),
        g.input_or_constant(g.floats(shape[-1:])),
        g.input_or_constant(g.floats(shape[-1:], std)) if g.chance() else None,
        domain=CONTRIB,
        epsilon=epsilon,
    )
    if len(outputs) > 1:  # The statistics are only for training.
        g.nodes[-1].output[1:3] = "", ""
    return outputs


GENERATORS: list[Generator] = [
    group_query_attention,
    multi_head_attention,
    standard_attention,
    rotary_embedding,
    simplified_normalization,
]
