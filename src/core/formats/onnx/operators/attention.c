// Fused attention and rotary embeddings. Each attention operator becomes an optional rotation, one
// APPEND_CACHE each for the keys and the values, and ATTENTION.
#include "core/compute/attention.h"

#include "core/formats/onnx/import.h"

extern const isb_operator isb_op_add, isb_op_append_cache, isb_op_attention, isb_op_broadcast,
    isb_op_padding_bias, isb_op_projection_bias, isb_op_rotary_embedding, isb_op_select;

enum { QUERY, KEY, VALUE };
enum { OUTPUT, PRESENT_KEY, PRESENT_VALUE, SCORES };
enum { MAX_HEAD_COUNT = 1 << 20 };  // Sums of a few head counts fit an int32.

static isb_tensor *get_optional_input(const isb_import_context *ctx, size_t index) {
  return index < ctx->input_count ? ctx->inputs[index] : NULL;
}

static void refuse_input(isb_import_context *ctx, size_t index, const char *name) {
  if (get_optional_input(ctx, index)) FAIL_UNSUPPORTED("input `%s` is not supported", name);
}

static void refuse_attribute(isb_import_context *ctx, const char *name) {
  const int32_t value = isb_get_int_attribute(ctx, name, 0);
  if (value != 0) FAIL_UNSUPPORTED("`%s` is %d, but only 0 is supported", name, (int)value);
}

// Returns the attribute, or `fallback` if it is absent or out of range.
static int32_t read_bounded_attribute(isb_import_context *ctx, const char *name, int32_t fallback,
                                      int32_t min, int32_t max) {
  const int32_t value = isb_get_int_attribute(ctx, name, fallback);
  if (value >= min && value <= max) return value;
  FAIL_INVALID("`%s` is %d, but must be from %d to %d", name, (int)value, (int)min, (int)max);
  return fallback;
}

// Returns true if both inputs from `index` on are present. One without the other is invalid.
static bool has_input_pair(isb_import_context *ctx, size_t index, const char *names) {
  if (!ctx->inputs[index] != !ctx->inputs[index + 1])
    FAIL_INVALID("inputs %s must both be present or both be omitted", names);
  return ctx->inputs[index] && ctx->inputs[index + 1];
}

// The type of the KEY or VALUE cache, which is that of the source node's input.
static isobit_dtype get_cache_dtype(const isb_import_context *ctx, size_t index) {
  const isb_tensor *source = ctx->source_inputs[ctx->source_inputs[index] ? index : QUERY];
  return source->dtype == ISOBIT_FLOAT16 ? ISOBIT_FLOAT16 : ISOBIT_FLOAT32;
}

// Returns what attention reads as its KEY or VALUE. `pasts` is past_key and past_value. Rows that
// have had a bias added must reach attention unrounded, so they are appended in float32.
static isb_tensor *emit_present(isb_import_context *ctx, size_t index, isb_tensor *const *pasts,
                                int32_t head_count, bool has_bias) {
  isb_tensor *rows = ctx->inputs[index], *past = pasts[index - KEY];
  if (!past && ctx->output_count <= index) return rows;
  const isobit_dtype dtype = get_cache_dtype(ctx, index);
  if (dtype == ISOBIT_FLOAT16 && !has_bias) rows = isb_emit_cast(ctx, rows, dtype);
  if (dtype == ISOBIT_FLOAT16 && has_bias && past) past = isb_emit_cast(ctx, past, ISOBIT_FLOAT32);
  isb_tensor *present = isb_with(EMIT(append_cache, rows, past), "input_head_count", head_count);
  ctx->results[index] = isb_emit_cast(ctx, present, dtype);
  return present;
}

static void emit_scores(isb_import_context *ctx, isb_score_stage stage) {
  if (ctx->output_count <= SCORES) return;
  isb_tensor *outputs[2];
  isb_emit_outputs(ctx, isb_with(ctx->results[OUTPUT], "score_stage", stage), outputs, 2);
  ctx->results[SCORES] = outputs[1];
}

// In com.microsoft, a scale of 0 selects the default.
static void set_microsoft_scale(isb_import_context *ctx) {
  const float scale = isb_get_float_attribute(ctx, "scale", 0);
  if (scale != 0) isb_with(ctx->results[OUTPUT], "scale", scale);
}

static void translate_attention(isb_import_context *ctx) {
  enum { MASK = 3, PAST_KEY, NONPAD_LENGTHS = 6 };
  isb_tensor **inputs = ctx->inputs, *bias = inputs[MASK];
  const int32_t head_count = read_bounded_attribute(ctx, "q_num_heads", 0, 0, MAX_HEAD_COUNT),
                key_head_count = read_bounded_attribute(ctx, "kv_num_heads", 0, 0, MAX_HEAD_COUNT),
                left = read_bounded_attribute(ctx, "left_window_size", -1, -1, INT32_MAX),
                right = read_bounded_attribute(ctx, "right_window_size", -1, -1, INT32_MAX);
  if (has_input_pair(ctx, PAST_KEY, "`past_key` and `past_value`") && inputs[NONPAD_LENGTHS])
    FAIL_INVALID("`nonpad_kv_seqlen` cannot be combined with `past_key`");
  if (bias && bias->dtype == ISOBIT_BOOL)
    bias = EMIT(select, isb_emit_float(ctx, 0), isb_emit_float(ctx, -__builtin_inff()), bias);
  if (bias) bias = isb_emit_cast(ctx, bias, ISOBIT_FLOAT32);
  isb_tensor *key = emit_present(ctx, KEY, inputs + PAST_KEY, key_head_count, false),
             *value = emit_present(ctx, VALUE, inputs + PAST_KEY, key_head_count, false);
  isb_tensor *y = ctx->results[OUTPUT] =
      EMIT(attention, inputs[QUERY], key, value, bias, NULL, inputs[NONPAD_LENGTHS],
           inputs[NONPAD_LENGTHS] ? NULL : inputs[KEY]);
  isb_with(isb_with(y, "input_head_count", head_count), "key_head_count", key_head_count);
  isb_with(y, "window_size", left < 0 || left == INT32_MAX ? -1 : left + 1);
  isb_with(y, "lookahead", isb_get_int_attribute(ctx, "is_causal", 0) ? 0 : right);
  isb_with(y, "scale", isb_get_float_attribute(ctx, "scale", __builtin_nanf("")));
  isb_with(y, "softcap", isb_get_float_attribute(ctx, "softcap", 0));
  isb_with(y, "allows_short_bias", true);
  isb_attribute(ctx, "softmax_precision");
  emit_scores(ctx, (isb_score_stage)read_bounded_attribute(ctx, "qk_matmul_output_mode", 0, 0,
                                                           ISB_SCORES_NORMALIZED));
}

// Takes part `index` of [batch][length][head][part][size], as [batch][length][hidden].
static isb_tensor *emit_packed_part(isb_import_context *ctx, isb_tensor *packed, int32_t index) {
  return isb_emit_flatten_from(ctx, isb_with(isb_emit_gather_index(ctx, packed, index), "axis", 3),
                               2);
}

// Replaces the query, key and value inputs with separate tensors that include their biases.
static void emit_projections(isb_import_context *ctx, isb_tensor *bias) {
  isb_tensor **inputs = ctx->inputs;
  if (!inputs[KEY] && inputs[VALUE]) FAIL_INVALID("input `value` is present, but `key` is omitted");
  if (!inputs[VALUE]) {
    const int32_t first = inputs[KEY] ? KEY : QUERY;
    isb_tensor *packed = inputs[first];
    for (int32_t i = first; i <= VALUE; i++) inputs[i] = emit_packed_part(ctx, packed, i - first);
  }
  for (int32_t i = QUERY; bias && ctx->status == ISOBIT_OK && i <= VALUE; i++) {
    if (isb_get_static_rank(inputs[i], 3) == 4) continue;
    inputs[i] = EMIT(add, inputs[i],
                     isb_with(EMIT(projection_bias, bias, inputs[i], inputs[QUERY]), "part", i));
  }
}

static void translate_multi_head_attention(isb_import_context *ctx) {
  enum { QKV_BIAS = 3, PADDING_MASK, BIAS, PAST_KEY, PAST_LENGTH = 8, CACHE_INDIRECTION };
  isb_tensor **inputs = ctx->inputs, *bias = inputs[BIAS];
  refuse_input(ctx, PAST_LENGTH, "past_sequence_length");
  refuse_input(ctx, CACHE_INDIRECTION, "cache_indirection");
  const int32_t head_count = read_bounded_attribute(ctx, "num_heads", 0, 1, MAX_HEAD_COUNT);
  const float filter_value = isb_get_float_attribute(ctx, "mask_filter_value", -10000);
  has_input_pair(ctx, PAST_KEY, "`past_key` and `past_value`");
  emit_projections(ctx, inputs[QKV_BIAS]);
  isb_tensor *key = emit_present(ctx, KEY, inputs + PAST_KEY, head_count, inputs[QKV_BIAS]),
             *value = emit_present(ctx, VALUE, inputs + PAST_KEY, head_count, inputs[QKV_BIAS]);
  if (inputs[PADDING_MASK]) {
    isb_tensor *padding =
        isb_with(EMIT(padding_bias, inputs[PADDING_MASK], key), "filter_value", filter_value);
    bias = bias ? EMIT(add, bias, padding) : padding;
  }
  isb_tensor *y = ctx->results[OUTPUT] = EMIT(attention, inputs[QUERY], key, value, bias);
  isb_with(isb_with(y, "input_head_count", head_count), "key_head_count", head_count);
  isb_with(y, "lookahead", isb_get_int_attribute(ctx, "unidirectional", 0) ? 0 : -1);
  set_microsoft_scale(ctx);
  emit_scores(ctx, ISB_SCORES_BIASED);
}

// The inputs of GroupQueryAttention after VALUE.
enum {
  GQA_PAST_KEY = 3,
  GQA_SEQLENS_K = 5,
  GQA_TOTAL_LENGTH,
  GQA_COS,
  GQA_SIN,
  GQA_POSITION_IDS,
  GQA_BIAS,
  GQA_HEAD_SINK,
  GQA_K_SCALE,
  GQA_V_SCALE,
  GQA_Q_NORM_WEIGHT,
  GQA_K_NORM_WEIGHT,
  GQA_QUERY_SEQLENS,
  GQA_INPUT_COUNT
};

static void refuse_gqa_extensions(isb_import_context *ctx) {
  refuse_attribute(ctx, "sliding_window_cache");
  refuse_attribute(ctx, "qk_output");
  const isb_tensor *past = ctx->inputs[GQA_PAST_KEY];
  if (get_optional_input(ctx, GQA_K_SCALE) || get_optional_input(ctx, GQA_V_SCALE) ||
      (past && !isb_is_float(past->dtype)))
    FAIL_UNSUPPORTED("a quantized KV cache (`k_scale`, `v_scale`) is not supported");
  CHOICE("k_quant_type", "NONE");
  CHOICE("v_quant_type", "NONE");
  refuse_input(ctx, GQA_Q_NORM_WEIGHT, "q_norm_weight");
  refuse_input(ctx, GQA_K_NORM_WEIGHT, "k_norm_weight");
  refuse_input(ctx, GQA_QUERY_SEQLENS, "query_seqlens");
  // These matter only with the inputs above.
  isb_attribute(ctx, "kv_cache_bit_width");
  isb_attribute(ctx, "qk_norm_epsilon");
  isb_attribute(ctx, "q_norm_epsilon");
  isb_attribute(ctx, "k_norm_epsilon");
}

// Rotates the first `head_count` of the `input_head_count` heads of `x`.
static isb_tensor *emit_gqa_rotation(isb_import_context *ctx, isb_tensor *x,
                                     int32_t input_head_count, int32_t head_count) {
  isb_tensor **inputs = ctx->inputs, *position_ids = get_optional_input(ctx, GQA_POSITION_IDS);
  isb_tensor *y = EMIT(rotary_embedding, x, inputs[GQA_COS], inputs[GQA_SIN], position_ids,
                       inputs[GQA_SEQLENS_K], position_ids ? inputs[GQA_TOTAL_LENGTH] : NULL);
  isb_with(isb_with(y, "input_head_count", input_head_count), "head_count", head_count);
  isb_with(y, "is_interleaved", isb_get_int_attribute(ctx, "rotary_interleaved", 0));
  isb_with(y, "rounds_to_float16", get_cache_dtype(ctx, KEY) == ISOBIT_FLOAT16);
  return isb_with(y, "rotary_dim", -1);
}

// `smooth_softmax` is a sink of 0 for every head.
static isb_tensor *emit_sinks(isb_import_context *ctx, int32_t head_count) {
  isb_tensor *sinks = get_optional_input(ctx, GQA_HEAD_SINK);
  if (isb_get_int_attribute(ctx, "smooth_softmax", 0) != 1 || sinks) return sinks;
  return EMIT(broadcast, isb_emit_float(ctx, 0), INTEGERS(head_count));
}

static void translate_group_query_attention(isb_import_context *ctx) {
  isb_tensor **inputs = ctx->inputs;
  refuse_gqa_extensions(ctx);
  const int32_t head_count = read_bounded_attribute(ctx, "num_heads", 0, 1, MAX_HEAD_COUNT),
                key_head_count = read_bounded_attribute(ctx, "kv_num_heads", 0, 1, MAX_HEAD_COUNT);
  const bool is_packed = !has_input_pair(ctx, KEY, "`key` and `value`");
  const int32_t input_head_count = head_count + (is_packed ? 2 * key_head_count : 0);
  has_input_pair(ctx, GQA_PAST_KEY, "`past_key` and `past_value`");
  if (!inputs[GQA_SEQLENS_K] || !inputs[GQA_TOTAL_LENGTH])
    FAIL_INVALID("inputs `seqlens_k` and `total_sequence_length` are required");

  isb_attribute(ctx, "rotary_interleaved");
  if (isb_get_int_attribute(ctx, "do_rotary", 0)) {
    if (!inputs[GQA_COS] || !inputs[GQA_SIN])
      FAIL_INVALID("`do_rotary` is set, so inputs `cos_cache` and `sin_cache` are required");
    inputs[QUERY] = emit_gqa_rotation(ctx, inputs[QUERY], input_head_count,
                                      head_count + (is_packed ? key_head_count : 0));
    if (!is_packed) inputs[KEY] = emit_gqa_rotation(ctx, inputs[KEY], key_head_count, 0);
  }
  for (int32_t i = KEY; i <= VALUE; i++) {
    isb_tensor *rows =
        isb_emit_cast(ctx, inputs[is_packed ? QUERY : i], get_cache_dtype(ctx, (size_t)i));
    isb_tensor *present = ctx->results[i] = EMIT(append_cache, rows, inputs[GQA_PAST_KEY + i - KEY],
                                                 inputs[GQA_SEQLENS_K], inputs[GQA_TOTAL_LENGTH]);
    isb_with(present, "input_head_count", is_packed ? input_head_count : key_head_count);
    isb_with(present, "first_head", is_packed ? head_count + (i - KEY) * key_head_count : 0);
    isb_with(present, "head_count", key_head_count);
  }

  isb_tensor *sinks = emit_sinks(ctx, head_count);
  isb_tensor *y = ctx->results[OUTPUT] =
      EMIT(attention, inputs[QUERY], ctx->results[PRESENT_KEY], ctx->results[PRESENT_VALUE],
           get_optional_input(ctx, GQA_BIAS), inputs[GQA_SEQLENS_K], NULL, NULL, sinks);
  isb_with(isb_with(y, "input_head_count", input_head_count), "head_count", head_count);
  isb_with(y, "window_size", isb_get_int_attribute(ctx, "local_window_size", -1));
  isb_with(y, "lookahead", isb_get_int_attribute(ctx, "causal", 1) ? 0 : -1);
  isb_with(y, "softcap", isb_get_float_attribute(ctx, "softcap", 0));
  set_microsoft_scale(ctx);
}

static void emit_rotary_embedding(isb_import_context *ctx, isb_tensor *const *caches,
                                  isb_tensor *position_ids) {
  isb_tensor *y = ctx->results[0] =
      EMIT(rotary_embedding, ctx->inputs[0], caches[0], caches[1], position_ids);
  isb_with(y, "input_head_count", read_bounded_attribute(ctx, "num_heads", 0, 0, MAX_HEAD_COUNT));
  isb_with(y, "rotary_dim", read_bounded_attribute(ctx, "rotary_embedding_dim", 0, 0, INT32_MAX));
  isb_with(y, "is_interleaved", isb_get_int_attribute(ctx, "interleaved", 0));
}

static void translate_rotary_embedding(isb_import_context *ctx) {
  emit_rotary_embedding(ctx, ctx->inputs + 1, ctx->inputs[3]);
}

static void translate_microsoft_rotary_embedding(isb_import_context *ctx) {
  refuse_attribute(ctx, "is_packed_batching");
  isb_attribute(ctx, "scale");  // onnxruntime ignores it too.
  emit_rotary_embedding(ctx, ctx->inputs + 2, ctx->inputs[1]);
}

const isb_translation isb_onnx_attention[] = {
    {"Attention", translate_attention, 3, 7, 0, NULL},
    {"RotaryEmbedding", translate_rotary_embedding, 3, 4, 0, NULL},
    {0}};

const isb_translation isb_onnx_microsoft_attention[] = {
    {"GroupQueryAttention", translate_group_query_attention, 1, GQA_INPUT_COUNT, 0, NULL},
    {"MultiHeadAttention", translate_multi_head_attention, 1, 10, 0, NULL},
    {"RotaryEmbedding", translate_microsoft_rotary_embedding, 4, 4, 0, NULL},
    {0}};
