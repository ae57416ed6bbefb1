// Normalizations, decomposed into the same primitives that exporters use for them.
#include "core/formats/onnx/import.h"

extern const isb_operator isb_op_abs, isb_op_add, isb_op_average_pool, isb_op_expand_dims,
    isb_op_plain_power, isb_op_div, isb_op_equal, isb_op_mean, isb_op_mul, isb_op_reshape,
    isb_op_rms_normalize, isb_op_select, isb_op_shape, isb_op_sub, isb_op_sum;

enum { INPUT, SCALE, BIAS, MEAN, VARIANCE };

#define DEFAULT_EPSILON 1e-5F

static isb_tensor *emit_std(isb_import_context *ctx, isb_tensor *variance, float default_epsilon) {
  isb_tensor *epsilon = isb_emit_float_attribute(ctx, "epsilon", default_epsilon);
  isb_attribute(ctx, "stash_type");
  return isb_emit_function(ctx, ISOBIT_FUNCTION_SQRT, EMIT(add, variance, epsilon));
}

static isb_tensor *emit_mean(isb_import_context *ctx, isb_tensor *x, int32_t axis) {
  return isb_emit_reduction(ctx, &isb_op_mean, x, NULL, axis);
}

typedef struct statistics {
  isb_tensor *mean, *std;
} statistics;

// Normalizes over axes [axis, rank).
static isb_tensor *standardize(isb_import_context *ctx, isb_tensor *x, int32_t axis,
                               float default_epsilon, statistics *stats) {
  stats->mean = emit_mean(ctx, x, axis);
  isb_tensor *centered = EMIT(sub, x, stats->mean);
  stats->std = emit_std(ctx, emit_mean(ctx, EMIT(mul, centered, centered), axis), default_epsilon);
  return EMIT(div, centered, stats->std);
}

static isb_tensor *scale_channels(isb_import_context *ctx, isb_tensor *x, isb_tensor *scale,
                                  isb_tensor *bias) {
  isb_tensor *factors = isb_emit_along(ctx, scale, x, 1), *terms = isb_emit_along(ctx, bias, x, 1);
  return EMIT(add, EMIT(mul, x, factors), terms);
}

void isb_translate_layer_normalization(isb_import_context *ctx, float default_epsilon) {
  statistics stats;
  isb_tensor *y = standardize(ctx, ctx->inputs[INPUT], isb_get_int_attribute(ctx, "axis", -1),
                              default_epsilon, &stats);
  y = EMIT(mul, y, ctx->inputs[SCALE]);
  ctx->results[0] = ctx->inputs[BIAS] ? EMIT(add, y, ctx->inputs[BIAS]) : y;
  ctx->results[1] = stats.mean;
  if (ctx->output_count > 2)
    ctx->results[2] = isb_emit_function(ctx, ISOBIT_FUNCTION_RECIPROCAL, stats.std);
}

static void translate_layer_norm(isb_import_context *ctx) {
  isb_translate_layer_normalization(ctx, DEFAULT_EPSILON);
}

void isb_translate_rms_normalization(isb_import_context *ctx, float default_epsilon) {
  isb_tensor *y = EMIT(rms_normalize, ctx->inputs[INPUT]);
  isb_with(y, "first_axis", isb_get_int_attribute(ctx, "axis", -1));
  isb_with(y, "epsilon", isb_get_float_attribute(ctx, "epsilon", default_epsilon));
  isb_attribute(ctx, "stash_type");
  ctx->results[0] = EMIT(mul, y, ctx->inputs[SCALE]);
}

// SimplifiedLayerNormalization has an optional second output, the reciprocal of the RMS.
static void translate_rms_norm(isb_import_context *ctx) {
  isb_translate_rms_normalization(ctx, DEFAULT_EPSILON);
  if (ctx->output_count < 2) return;
  isb_tensor *x = ctx->inputs[INPUT];
  isb_tensor *mean_square = emit_mean(ctx, EMIT(mul, x, x), isb_get_int_attribute(ctx, "axis", -1));
  ctx->results[1] = isb_emit_function(ctx, ISOBIT_FUNCTION_RECIPROCAL,
                                      emit_std(ctx, mean_square, DEFAULT_EPSILON));
}

static void translate_instance_norm(isb_import_context *ctx) {
  statistics stats;
  ctx->results[0] =
      scale_channels(ctx, standardize(ctx, ctx->inputs[INPUT], 2, DEFAULT_EPSILON, &stats),
                     ctx->inputs[SCALE], ctx->inputs[BIAS]);
}

// Before opset 21, the scale and bias are per group rather than per channel.
static void translate_group_norm(isb_import_context *ctx) {
  isb_tensor *x = ctx->inputs[INPUT], *scale = ctx->inputs[SCALE], *bias = ctx->inputs[BIAS];
  isb_tensor *grouped =
      EMIT(reshape, x, INTEGERS(0, isb_get_int_attribute(ctx, "num_groups", 1), -1));
  statistics stats;
  isb_tensor *y =
      standardize(ctx, isb_with(grouped, "copies_zeros", true), 2, DEFAULT_EPSILON, &stats);
  if (ctx->opset < 21) y = scale_channels(ctx, y, scale, bias);
  y = EMIT(reshape, y, EMIT(shape, x));
  ctx->results[0] = ctx->opset < 21 ? y : scale_channels(ctx, y, scale, bias);
}

static void translate_batch_norm(isb_import_context *ctx) {
  isb_tensor *const *inputs = ctx->inputs;
  if (!isb_get_int_attribute(ctx, "spatial", 1))
    FAIL_UNSUPPORTED("`spatial` is 0, but only 1 is supported");
  if (isb_get_int_attribute(ctx, "training_mode", 0))
    FAIL_UNSUPPORTED("training is not supported; export the model for inference");
  isb_attribute(ctx, "momentum");
  isb_tensor *factor = EMIT(div, inputs[SCALE], emit_std(ctx, inputs[VARIANCE], DEFAULT_EPSILON));
  ctx->results[0] = scale_channels(ctx, inputs[INPUT], factor,
                                   EMIT(sub, inputs[BIAS], EMIT(mul, inputs[MEAN], factor)));
}

// A zero vector stays zero.
static void translate_lp_norm(isb_import_context *ctx) {
  isb_tensor *x = ctx->inputs[INPUT], *axes = INTEGERS(isb_get_int_attribute(ctx, "axis", -1));
  const int32_t power = isb_get_int_attribute(ctx, "p", 2);
  if (power != 1 && power != 2) FAIL_INVALID("`p` is %d, but must be 1 or 2", power);
  isb_tensor *norm =
      isb_emit_reduction(ctx, &isb_op_sum, power == 1 ? EMIT(abs, x) : EMIT(mul, x, x), axes, 0);
  if (power == 2) norm = isb_emit_function(ctx, ISOBIT_FUNCTION_SQRT, norm);
  isb_tensor *is_zero = EMIT(equal, norm, isb_emit_float(ctx, 0));
  ctx->results[0] = EMIT(div, x, EMIT(select, isb_emit_float(ctx, 1), norm, is_zero));
}

// The mean over adjacent channels is an average pool that treats channels as image rows.
static void translate_lrn(isb_import_context *ctx) {
  const int32_t size = isb_get_int_attribute(ctx, "size", 0);
  isb_tensor *x = ctx->inputs[INPUT], *squares = isb_emit_flatten_from(ctx, EMIT(mul, x, x), 2);
  isb_tensor *means = EMIT(average_pool, EMIT(expand_dims, squares, INTEGERS(2)));
  isb_with(isb_with(means, "filter_y", size), "filter_x", 1);
  isb_with(isb_with(means, "pad_top", (size - 1) >> 1), "pad_bottom", size >> 1);
  isb_with(isb_with(means, "valid_padding", true), "counts_padding", true);
  isb_tensor *y = EMIT(reshape, means, EMIT(shape, x));
  y = EMIT(mul, y, isb_emit_float_attribute(ctx, "alpha", 1e-4F));
  y = EMIT(add, y, isb_emit_float_attribute(ctx, "bias", 1));
  ctx->results[0] =
      EMIT(div, x, EMIT(plain_power, y, isb_emit_float_attribute(ctx, "beta", 0.75F)));
}

const isb_translation isb_onnx_normalizations[] = {
    {"BatchNormalization", translate_batch_norm, 5, 5, 0, NULL},
    {"GroupNormalization", translate_group_norm, 3, 3, 0, NULL},
    {"InstanceNormalization", translate_instance_norm, 3, 3, 0, NULL},
    {"LRN", translate_lrn, 1, 1, 0, NULL},
    {"LayerNormalization", translate_layer_norm, 2, 3, 0, NULL},
    {"LpNormalization", translate_lp_norm, 1, 1, 0, NULL},
    {"RMSNormalization", translate_rms_norm, 2, 2, 0, NULL},
    {"SimplifiedLayerNormalization", translate_rms_norm, 2, 2, 0, NULL},
    {0}};
