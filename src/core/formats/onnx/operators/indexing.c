// Operators that take or return indices.
#include "core/formats/onnx/import.h"
#include "core/formats/onnx/operators/blockwise.h"
#include "core/formats/onnx/operators/weights.h"
#include "core/operators/shape/scatter.h"

extern const isb_operator isb_op_arg_max, isb_op_find_true, isb_op_gather, isb_op_gather_elements,
    isb_op_gather_nd, isb_op_neg, isb_op_one_hot, isb_op_reverse, isb_op_scatter_elements,
    isb_op_scatter_nd, isb_op_shape, isb_op_sub, isb_op_suppress, isb_op_squeeze, isb_op_top_k;

static void translate_gather(isb_import_context *ctx) {
  if (ctx->translation->op == &isb_op_gather) {
    ctx->results[0] = isb_try_block_gather(ctx, ctx->inputs[0], ctx->inputs[1],
                                           isb_get_int_attribute(ctx, "axis", 0));
    if (ctx->results[0]) return;
  }
  // A dequantized table is read from its 8-bit source, whose packed form a MatMul may share.
  bool is_transposed = false;
  isb_tensor *table = isb_find_weights(ctx, ctx->inputs[0], &is_transposed);
  ctx->results[0] =
      EMIT_OP(ctx->translation->op, is_transposed ? ctx->inputs[0] : table, ctx->inputs[1]);
  isb_with(ctx->results[0], "counts_from_end", true);
  const char *attribute = ctx->translation->op == &isb_op_gather_nd ? "batch_dims" : "axis";
  isb_with(ctx->results[0], attribute, isb_get_int_attribute(ctx, attribute, 0));
}

// Without a reduction, float16 elements are only moved.
static void translate_scatter(isb_import_context *ctx) {
  const int32_t reduction = CHOICE(
      "reduction", [ISB_SCATTER_REPLACE] = "none", [ISB_SCATTER_ADD] = "add",
      [ISB_SCATTER_MULTIPLY] = "mul", [ISB_SCATTER_MAXIMUM] = "max", [ISB_SCATTER_MINIMUM] = "min");
  isb_tensor *data = ctx->inputs[0], *updates = ctx->inputs[2];
  if (reduction != ISB_SCATTER_REPLACE && data->dtype == ISOBIT_FLOAT16) {
    data = isb_emit_cast(ctx, data, ISOBIT_FLOAT32);
    updates = isb_emit_cast(ctx, updates, ISOBIT_FLOAT32);
  }
  isb_tensor *y = EMIT_OP(ctx->translation->op, data, ctx->inputs[1], updates);
  isb_with(isb_with(y, "axis", isb_get_int_attribute(ctx, "axis", 0)), "scattering", reduction);
  ctx->results[0] = isb_emit_cast(ctx, y, ctx->inputs[0]->dtype);
}

static void translate_one_hot(isb_import_context *ctx) {
  isb_tensor *off = isb_emit_gather_index(ctx, ctx->inputs[2], 0),
             *on = isb_emit_gather_index(ctx, ctx->inputs[2], 1);
  isb_tensor *indices = isb_emit_cast(ctx, ctx->inputs[0], ISOBIT_INT64);
  isb_tensor *y = EMIT(one_hot, on, off, indices, isb_emit_cast(ctx, ctx->inputs[1], ISOBIT_INT64));
  ctx->results[0] = isb_with(isb_with(y, "counts_from_end", true), "axis",
                             isb_get_int_attribute(ctx, "axis", -1));
}

static void translate_non_zero(isb_import_context *ctx) {
  ctx->results[0] = EMIT(find_true, isb_emit_cast(ctx, ctx->inputs[0], ISOBIT_BOOL));
}

// Without `axis`, the input is flattened.
static void translate_compress(isb_import_context *ctx) {
  isb_tensor *x = ctx->inputs[0], *first = INTEGERS(0);
  if (!isb_attribute(ctx, "axis").position) x = isb_emit_flatten_from(ctx, x, 0);
  isb_tensor *indices = EMIT(squeeze, EMIT(find_true, ctx->inputs[1]), first);
  ctx->results[0] =
      isb_with(EMIT(gather, x, indices), "axis", isb_get_int_attribute(ctx, "axis", 0));
}

// Reverses the sort order, and is its own inverse. Unlike -x, -1 - x cannot overflow an integer.
static isb_tensor *reverse_order(isb_import_context *ctx, isb_tensor *x) {
  if (x->dtype == ISOBIT_FLOAT32) return EMIT(neg, x);
  x = isb_emit_widened(ctx, x);
  return EMIT(sub, isb_emit_integer(ctx, x->dtype, -1), x);
}

enum { MAXIMUM, MINIMUM };

static void translate_arg_extreme(isb_import_context *ctx) {
  const int32_t axis = isb_get_int_attribute(ctx, "axis", 0);
  const bool prefers_last = isb_get_int_attribute(ctx, "select_last_index", 0);
  isb_tensor *x = ctx->inputs[0], *axes = INTEGERS(axis);
  if (ctx->translation->variant == MINIMUM) x = reverse_order(ctx, x);
  isb_tensor *index = EMIT(arg_max, prefers_last ? EMIT(reverse, x, axes) : x, axes);
  isb_with(isb_with(index, "uses_vector_reduction", true), "keep_dims",
           isb_get_int_attribute(ctx, "keepdims", 1));
  if (prefers_last) {
    isb_tensor *length = isb_emit_gather_index(ctx, EMIT(shape, x), axis);
    index = EMIT(sub, EMIT(sub, length, isb_emit_integer(ctx, ISOBIT_INT64, 1)), index);
  }
  ctx->results[0] = index;
}

static void translate_top_k(isb_import_context *ctx) {
  const int32_t axis = isb_get_int_attribute(ctx, "axis", -1);
  const bool is_largest = isb_get_int_attribute(ctx, "largest", 1);
  isb_attribute(ctx, "sorted");
  isb_tensor *x = isb_emit_swap_with_last(ctx, ctx->inputs[0], axis), *outputs[2];
  if (!is_largest) x = reverse_order(ctx, x);
  isb_emit_outputs(ctx, EMIT(top_k, x, isb_get_input_or_attribute(ctx, 1, "k")), outputs, 2);
  isb_with_type(outputs[1], ISOBIT_INT64);
  if (!is_largest)
    outputs[0] = isb_emit_cast(ctx, reverse_order(ctx, outputs[0]), ctx->inputs[0]->dtype);
  for (size_t i = 0; i < 2; i++) ctx->results[i] = isb_emit_swap_with_last(ctx, outputs[i], axis);
}

static void translate_nms(isb_import_context *ctx) {
  isb_translate_directly(ctx);
  isb_with(ctx->results[0], "center_point_box", isb_get_int_attribute(ctx, "center_point_box", 0));
}

const isb_translation isb_onnx_indexing[] = {
    {"ArgMax", translate_arg_extreme, 1, 1, MAXIMUM, NULL},
    {"ArgMin", translate_arg_extreme, 1, 1, MINIMUM, NULL},
    {"Compress", translate_compress, 2, 2, 0, NULL},
    {"Gather", translate_gather, 2, 2, 0, &isb_op_gather},
    {"GatherElements", translate_gather, 2, 2, 0, &isb_op_gather_elements},
    {"GatherND", translate_gather, 2, 2, 0, &isb_op_gather_nd},
    {"NonMaxSuppression", translate_nms, 2, 5, 0, &isb_op_suppress},
    {"NonZero", translate_non_zero, 1, 1, 0, NULL},
    {"OneHot", translate_one_hot, 3, 3, 0, NULL},
    {"Scatter", translate_scatter, 3, 3, 0, &isb_op_scatter_elements},
    {"ScatterElements", translate_scatter, 3, 3, 0, &isb_op_scatter_elements},
    {"ScatterND", translate_scatter, 3, 3, 0, &isb_op_scatter_nd},
    {"TopK", translate_top_k, 1, 2, 0, NULL},
    {0}};
