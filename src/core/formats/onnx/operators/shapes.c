// Shape queries and data movement.
#include "core/formats/onnx/import.h"
#include "core/operators/shape/pad.h"

extern const isb_operator isb_op_broadcast, isb_op_broadcast_shapes, isb_op_concatenate,
    isb_op_expand_dims, isb_op_flatten, isb_op_pad_axes, isb_op_range, isb_op_reduce_product,
    isb_op_reshape, isb_op_shape, isb_op_slice_axes, isb_op_split, isb_op_squeeze, isb_op_tile,
    isb_op_triangle;

static void translate_shape(isb_import_context *ctx) {
  isb_tensor *dims = EMIT(shape, ctx->inputs[0]);
  const int32_t start = isb_get_int_attribute(ctx, "start", 0),
                end = isb_get_int_attribute(ctx, "end", INT32_MAX);
  ctx->results[0] = start == 0 && end == INT32_MAX
                        ? dims
                        : EMIT(slice_axes, dims, INTEGERS(start), INTEGERS(end));
}

static void translate_size(isb_import_context *ctx) {
  ctx->results[0] = EMIT(reduce_product, EMIT(shape, ctx->inputs[0]), INTEGERS(0));
}

static void translate_reshape(isb_import_context *ctx) {
  isb_translate_directly(ctx);
  isb_with(ctx->results[0], "copies_zeros", !isb_get_int_attribute(ctx, "allowzero", 0));
}

static void translate_flatten(isb_import_context *ctx) {
  isb_translate_directly(ctx);
  isb_with(ctx->results[0], "axis", isb_get_int_attribute(ctx, "axis", 1));
}

static void translate_squeeze_or_unsqueeze(isb_import_context *ctx) {
  ctx->results[0] =
      EMIT_OP(ctx->translation->op, ctx->inputs[0], isb_get_input_or_attribute(ctx, 1, "axes"));
}

static void translate_transpose(isb_import_context *ctx) {
  const isb_list order = isb_get_ints_attribute(ctx, "perm");
  ctx->results[0] = isb_emit_permutation(ctx, ctx->inputs[0], &order);
}

static void translate_expand(isb_import_context *ctx) {
  isb_tensor *x = ctx->inputs[0];
  ctx->results[0] = EMIT(broadcast, x, EMIT(broadcast_shapes, EMIT(shape, x), ctx->inputs[1]));
}

static void translate_constant_of_shape(isb_import_context *ctx) {
  isb_tensor *value = isb_get_tensor_attribute(ctx, "value");
  if (value && value->unsupported_reason) FAIL_UNSUPPORTED("%s", value->unsupported_reason);
  ctx->results[0] =
      EMIT(broadcast, value ? EMIT(reshape, value) : isb_emit_float(ctx, 0), ctx->inputs[0]);
}

static void translate_range(isb_import_context *ctx) {
  isb_translate_directly(ctx);
  isb_with(isb_with(ctx->results[0], "multiplies", true), "allows_wrong_sign", true);
  isb_attribute(ctx, "stash_type");
}

static void translate_concat(isb_import_context *ctx) {
  isb_translate_directly(ctx);
  isb_mark_layout_agnostic(
      isb_with(ctx->results[0], "axis", isb_get_int_attribute(ctx, "axis", 1)));
}

static void translate_split(isb_import_context *ctx) {
  isb_tensor *axis = INTEGERS(isb_get_int_attribute(ctx, "axis", 0));
  isb_tensor *first =
      EMIT(split, ctx->inputs[0], axis, isb_get_input_or_attribute(ctx, 1, "split"));
  const int32_t num_outputs = isb_get_int_attribute(ctx, "num_outputs", 0);
  if (num_outputs && (size_t)num_outputs != ctx->output_count)
    FAIL_INVALID("num_outputs is %d, but the node has %zu outputs", num_outputs, ctx->output_count);
  isb_with(first, "rounds_up", num_outputs > 0);
  isb_emit_outputs(ctx, isb_mark_layout_agnostic(first), ctx->results, ctx->output_count);
}

static void translate_slice(isb_import_context *ctx) {
  isb_tensor *starts = isb_get_input_or_attribute(ctx, 1, "starts"),
             *ends = isb_get_input_or_attribute(ctx, 2, "ends"),
             *axes = isb_get_input_or_attribute(ctx, 3, "axes");
  ctx->results[0] = isb_mark_layout_agnostic(
      EMIT(slice_axes, ctx->inputs[0], starts, ends, ctx->inputs[4], axes));
}

static void translate_pad(isb_import_context *ctx) {
  isb_tensor *pads = isb_get_input_or_attribute(ctx, 1, "pads"),
             *value = isb_get_input_or_attribute(ctx, 2, "value");
  // Before opset 11 the value is a float32 attribute.
  if (value && ctx->inputs[0]->dtype == ISOBIT_FLOAT16)
    value = isb_emit_cast(ctx, value, ISOBIT_FLOAT16);
  const isb_pad_mode mode =
      (isb_pad_mode)CHOICE("mode", [ISB_PAD_CONSTANT] = "constant", [ISB_PAD_MIRROR] = "reflect",
                           [ISB_PAD_EDGE] = "edge", [ISB_PAD_WRAP] = "wrap");
  ctx->results[0] = isb_mark_layout_agnostic(
      isb_with(EMIT(pad_axes, ctx->inputs[0], pads, value, ctx->inputs[3]), "mode", mode));
}

static void translate_trilu(isb_import_context *ctx) {
  isb_translate_directly(ctx);
  isb_with(ctx->results[0], "upper", isb_get_int_attribute(ctx, "upper", 1));
}

// Diagonal `k` is the intersection of an upper and a lower triangle of ones.
static void translate_eye_like(isb_import_context *ctx) {
  isb_tensor *x = ctx->inputs[0], *diagonal = INTEGERS(isb_get_int_attribute(ctx, "k", 0));
  const isobit_dtype dtype = isb_get_type_attribute(ctx, "dtype");
  isb_tensor *upper = EMIT(triangle, isb_emit_ones(ctx, x, dtype ? dtype : x->dtype), diagonal);
  ctx->results[0] = isb_with(EMIT(triangle, upper, diagonal), "upper", false);
}

const isb_translation isb_onnx_shapes[] = {
    {"Concat", translate_concat, 1, ISB_ANY_COUNT, 0, &isb_op_concatenate},
    {"ConstantOfShape", translate_constant_of_shape, 1, 1, 0, NULL},
    {"Expand", translate_expand, 2, 2, 0, NULL},
    {"EyeLike", translate_eye_like, 1, 1, 0, NULL},
    {"Flatten", translate_flatten, 1, 1, 0, &isb_op_flatten},
    {"Pad", translate_pad, 1, 4, 0, NULL},
    {"Range", translate_range, 3, 3, 0, &isb_op_range},
    {"Reshape", translate_reshape, 2, 2, 0, &isb_op_reshape},
    {"Shape", translate_shape, 1, 1, 0, NULL},
    {"Size", translate_size, 1, 1, 0, NULL},
    {"Slice", translate_slice, 1, 5, 0, NULL},
    {"Split", translate_split, 1, 2, 0, NULL},
    {"Squeeze", translate_squeeze_or_unsqueeze, 1, 2, 0, &isb_op_squeeze},
    {"Tile", isb_translate_directly, 2, 2, 0, &isb_op_tile},
    {"Transpose", translate_transpose, 1, 1, 0, NULL},
    {"Trilu", translate_trilu, 1, 2, 0, &isb_op_triangle},
    {"Unsqueeze", translate_squeeze_or_unsqueeze, 1, 2, 0, &isb_op_expand_dims},
    {0}};
