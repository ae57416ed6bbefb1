// Emit helpers that several translations share.
#include <string.h>

#include "core/formats/onnx/import.h"

extern const isb_operator isb_op_along, isb_op_broadcast, isb_op_flatten, isb_op_shape,
    isb_op_swap_with_last, isb_op_cast, isb_op_clamp, isb_op_function, isb_op_gather,
    isb_op_permute, isb_op_reshape;

void isb_translate_directly(isb_import_context *ctx) {
  ctx->results[0] = isb_emit(ctx, ctx->translation->op, ctx->inputs, ctx->input_count);
}

bool isb_accepts_any_type(isb_import_context *ctx, size_t index) {
  const char *name = ctx->translation->name;
  if (ctx->inputs[index]->packed_bytes)
    return strcmp(name, "DequantizeLinear") == 0 || strcmp(name, "GatherBlockQuantized") == 0;
  if (!ctx->inputs[index]->constant) return false;
  if (strcmp(name, "Resize") == 0) return index == 1 && ctx->opset >= 11;
  return index == 0 && (strcmp(name, "Cast") == 0 || strcmp(name, "CastLike") == 0 ||
                        strcmp(name, "Identity") == 0);
}

// The result is a constant too, so that translations can read it and matmuls pack its source.
static isb_tensor *widen_constant(isb_import_context *ctx, const isb_tensor *x) {
  isb_tensor *floats = isb_emit_float(ctx, 0);
  if (ctx->status == ISOBIT_OK)
    ctx->status =
        isb_loader_add_converted(ctx->reader->loader, x, (isobit_quantization){0}, floats);
  return floats;
}

// float16 is converted through float32, which is exact for every integer in float16's range.
isb_tensor *isb_emit_cast(isb_import_context *ctx, isb_tensor *x, isobit_dtype dtype) {
  if (x->dtype == dtype) return x;
  if (x->dtype == ISOBIT_FLOAT16 && x->constant) {
    x = widen_constant(ctx, x);
  } else if (x->dtype == ISOBIT_FLOAT16 ||
             (dtype == ISOBIT_FLOAT16 && x->dtype != ISOBIT_FLOAT32)) {
    x = isb_with_type(EMIT(cast, x), ISOBIT_FLOAT32);
  }
  return x->dtype == dtype ? x : isb_with_type(isb_with(EMIT(cast, x), "nan_is_zero", true), dtype);
}

isb_tensor *isb_emit_widened(isb_import_context *ctx, isb_tensor *x) {
  return isb_is_type(x->dtype, ISB_8BIT) ? isb_emit_cast(ctx, x, ISOBIT_INT32) : x;
}

isb_tensor *isb_emit_function(isb_import_context *ctx, isobit_function function, isb_tensor *x) {
  return isb_with(EMIT(function, x), "function", function);
}

isb_tensor *isb_emit_clamp(isb_import_context *ctx, isb_tensor *x, float min, float max) {
  return isb_with(isb_with(EMIT(clamp, x), "min", min), "max", max);
}

// A single element becomes a scalar at import where possible, because fusions match scalars.
isb_tensor *isb_emit_along(isb_import_context *ctx, isb_tensor *vector, isb_tensor *like,
                           int32_t axis) {
  const isb_shape *shape = isb_get_static_shape(vector);
  if (shape && shape->rank == 0) return vector;
  if (shape && shape->rank == 1 && shape->dims[0] == 1) return EMIT(reshape, vector);
  return isb_with(EMIT(along, vector, like), "axis", axis);
}

isb_tensor *isb_emit_reduction(isb_import_context *ctx, const isb_operator *op, isb_tensor *x,
                               isb_tensor *axes, int32_t first_axis) {
  isb_tensor *y = EMIT_OP(op, x, axes ? axes : isb_emit_integers(ctx, &(isb_list){0}));
  isb_with(y, "uses_vector_reduction", true);
  isb_with(y, "keep_dims", true);
  isb_with(y, "reduces_trailing_axes", true);
  return isb_mark_layout_agnostic(isb_with(y, "first_axis", first_axis));
}

isb_tensor *isb_emit_gather_index(isb_import_context *ctx, isb_tensor *x, int32_t index) {
  if (!x) return NULL;
  return isb_with(EMIT(gather, x, isb_emit_integer(ctx, ISOBIT_INT64, index)), "counts_from_end",
                  true);
}

isb_tensor *isb_emit_swap_with_last(isb_import_context *ctx, isb_tensor *x, int32_t axis) {
  return axis == -1 ? x : isb_with(EMIT(swap_with_last, x), "axis", axis);
}

isb_tensor *isb_emit_flatten_from(isb_import_context *ctx, isb_tensor *x, int32_t axis) {
  return isb_with(isb_with(EMIT(flatten, x), "axis", axis), "keeps_leading_axes", true);
}

isb_tensor *isb_emit_ones(isb_import_context *ctx, isb_tensor *like, isobit_dtype dtype) {
  isb_tensor *one = isb_emit_integer(ctx, dtype, 1);
  return EMIT(broadcast, one, EMIT(shape, like));
}

isb_tensor *isb_emit_permutation(isb_import_context *ctx, isb_tensor *x, const isb_list *order) {
  return isb_with_list(EMIT(permute, x), "order", order);
}
