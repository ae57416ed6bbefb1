// Reductions, CumSum and softmax.
#include <float.h>

#include "core/formats/onnx/import.h"

extern const isb_operator isb_op_abs, isb_op_add, isb_op_all, isb_op_any, isb_op_cumsum,
    isb_op_exact_softmax, isb_op_mean, isb_op_mul, isb_op_reduce_max, isb_op_reduce_min,
    isb_op_reduce_product, isb_op_squeeze, isb_op_sub, isb_op_sum;

// The functions applied before and after the reduction.
enum { PLAIN, ABSOLUTE, SQUARES, L2_NORM, LOG_SUM, LOG_SUM_EXP };

// If `axes` is NULL or empty, axes [first_axis, rank) are reduced, or none with `noop_if_empty`.
typedef struct reduced_axes {
  isb_tensor *axes;
  int32_t first_axis;
  bool noop_if_empty;
} reduced_axes;

static isb_tensor *reduce_over(isb_import_context *ctx, const isb_operator *op, isb_tensor *x,
                               reduced_axes reduced) {
  return isb_with(isb_emit_reduction(ctx, op, x, reduced.axes, reduced.first_axis),
                  "reduces_trailing_axes", !reduced.noop_if_empty);
}

static isb_tensor *reduce_variant(isb_import_context *ctx, isb_tensor *x, reduced_axes reduced) {
  const int variant = ctx->translation->variant;
  const isb_operator *op = ctx->translation->op;
  if (variant == LOG_SUM_EXP) {
    isb_tensor *shift =
        isb_emit_clamp(ctx, reduce_over(ctx, &isb_op_reduce_max, x, reduced), -FLT_MAX, FLT_MAX);
    x = reduce_over(ctx, op, isb_emit_function(ctx, ISOBIT_FUNCTION_EXP, EMIT(sub, x, shift)),
                    reduced);
    return EMIT(add, isb_emit_function(ctx, ISOBIT_FUNCTION_LOG, x), shift);
  }
  if (x->dtype == ISOBIT_BOOL && op == &isb_op_reduce_max) op = &isb_op_any;
  if (x->dtype == ISOBIT_BOOL && op == &isb_op_reduce_min) op = &isb_op_all;
  if (variant == ABSOLUTE) x = EMIT(abs, x);
  if (variant == SQUARES || variant == L2_NORM) x = EMIT(mul, x, x);
  x = reduce_over(ctx, op, x, reduced);
  if (variant == L2_NORM) return isb_emit_function(ctx, ISOBIT_FUNCTION_SQRT, x);
  return variant == LOG_SUM ? isb_emit_function(ctx, ISOBIT_FUNCTION_LOG, x) : x;
}

static void translate_reduce(isb_import_context *ctx) {
  const reduced_axes reduced = {isb_get_input_or_attribute(ctx, 1, "axes"), 0,
                                isb_get_int_attribute(ctx, "noop_with_empty_axes", 0)};
  isb_tensor *y = reduce_variant(ctx, ctx->inputs[0], reduced);
  if (!isb_get_int_attribute(ctx, "keepdims", 1))
    y = isb_with(EMIT(squeeze, y, reduced.axes), "noop_with_empty_axes", reduced.noop_if_empty);
  ctx->results[0] = y;
}

static void translate_global_pool(isb_import_context *ctx) {
  isb_tensor *y = isb_emit_reduction(ctx, ctx->translation->op, ctx->inputs[0], NULL, 2);
  ctx->results[0] = isb_with(y, "rejects_empty", true);
}

static void translate_cumsum(isb_import_context *ctx) {
  isb_translate_directly(ctx);
  isb_with(ctx->results[0], "exclusive", isb_get_int_attribute(ctx, "exclusive", 0));
  isb_with(ctx->results[0], "reverse", isb_get_int_attribute(ctx, "reverse", 0));
}

// Before opset 13, softmax normalizes over axes [axis, rank) together.
static bool flattens_trailing_axes(const isb_import_context *ctx) { return ctx->opset < 13; }

static int32_t get_softmax_axis(isb_import_context *ctx) {
  return isb_get_int_attribute(ctx, "axis", flattens_trailing_axes(ctx) ? 1 : -1);
}

static void translate_softmax(isb_import_context *ctx) {
  const int32_t axis = get_softmax_axis(ctx);
  isb_tensor *x = ctx->inputs[0];
  if (flattens_trailing_axes(ctx) || axis == -1) {
    ctx->results[0] = isb_with(EMIT(exact_softmax, x), "first_axis", axis);
    return;
  }
  ctx->results[0] = isb_emit_swap_with_last(
      ctx, EMIT(exact_softmax, isb_emit_swap_with_last(ctx, x, axis)), axis);
}

// The maxima contribute exp(0) = 1. They are summed separately, so that log1p sees the small terms
// without rounding against them.
static void translate_log_softmax(isb_import_context *ctx) {
  const int32_t axis = get_softmax_axis(ctx);
  const reduced_axes reduced = {flattens_trailing_axes(ctx) ? NULL : INTEGERS(axis), axis, false};
  isb_tensor *x = ctx->inputs[0];
  isb_tensor *shifted = EMIT(sub, x, reduce_over(ctx, &isb_op_reduce_max, x, reduced));
  isb_tensor *exponentials = isb_emit_function(ctx, ISOBIT_FUNCTION_EXP, shifted);
  isb_tensor *ones = isb_emit_function(ctx, ISOBIT_FUNCTION_FLOOR, exponentials);
  isb_tensor *rest = reduce_over(ctx, &isb_op_sum, EMIT(sub, exponentials, ones), reduced);
  isb_tensor *ties =
      EMIT(sub, reduce_over(ctx, &isb_op_sum, ones, reduced), isb_emit_float(ctx, 1));
  ctx->results[0] =
      EMIT(sub, shifted, isb_emit_function(ctx, ISOBIT_FUNCTION_LOG1P, EMIT(add, rest, ties)));
}

const isb_translation isb_onnx_reductions[] = {
    {"CumSum", translate_cumsum, 2, 2, 0, &isb_op_cumsum},
    {"GlobalAveragePool", translate_global_pool, 1, 1, 0, &isb_op_mean},
    {"GlobalMaxPool", translate_global_pool, 1, 1, 0, &isb_op_reduce_max},
    {"LogSoftmax", translate_log_softmax, 1, 1, 0, NULL},
    {"ReduceL1", translate_reduce, 1, 2, ABSOLUTE, &isb_op_sum},
    {"ReduceL2", translate_reduce, 1, 2, L2_NORM, &isb_op_sum},
    {"ReduceLogSum", translate_reduce, 1, 2, LOG_SUM, &isb_op_sum},
    {"ReduceLogSumExp", translate_reduce, 1, 2, LOG_SUM_EXP, &isb_op_sum},
    {"ReduceMax", translate_reduce, 1, 2, PLAIN, &isb_op_reduce_max},
    {"ReduceMean", translate_reduce, 1, 2, PLAIN, &isb_op_mean},
    {"ReduceMin", translate_reduce, 1, 2, PLAIN, &isb_op_reduce_min},
    {"ReduceProd", translate_reduce, 1, 2, PLAIN, &isb_op_reduce_product},
    {"ReduceSum", translate_reduce, 1, 2, PLAIN, &isb_op_sum},
    {"ReduceSumSquare", translate_reduce, 1, 2, SQUARES, &isb_op_sum},
    {"Softmax", translate_softmax, 1, 1, 0, NULL},
    {0}};
