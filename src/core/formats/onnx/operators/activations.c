// Unary float functions, activations and Clip.
#include <float.h>

#include "core/formats/onnx/import.h"

extern const isb_operator isb_op_abs, isb_op_add, isb_op_div, isb_op_greater, isb_op_less,
    isb_op_maximum, isb_op_minimum, isb_op_mul, isb_op_prelu, isb_op_select;

static void translate_function(isb_import_context *ctx) {
  ctx->results[0] = isb_emit_function(ctx, ctx->translation->variant, ctx->inputs[0]);
}

static void translate_gelu(isb_import_context *ctx) {
  const bool is_approximate = CHOICE("approximate", "none", "tanh");
  ctx->results[0] = isb_emit_function(
      ctx, is_approximate ? ISOBIT_FUNCTION_GELU_TANH : ISOBIT_FUNCTION_GELU, ctx->inputs[0]);
}

// A NULL bound is infinite. Each bound is the first operand, so that a NaN in `x` passes through.
static isb_tensor *emit_clip(isb_import_context *ctx, isb_tensor *x, isb_tensor *min,
                             isb_tensor *max) {
  float low = -ISB_UNBOUNDED, high = ISB_UNBOUNDED;
  if (x->dtype == ISOBIT_FLOAT32 && (!min || isb_get_constant_float(ctx, min, &low)) &&
      (!max || isb_get_constant_float(ctx, max, &high)))
    return isb_emit_clamp(ctx, x, low, high);
  if (min) x = EMIT(maximum, isb_emit_along(ctx, min, x, 0), x);
  return max ? EMIT(minimum, isb_emit_along(ctx, max, x, 0), x) : x;
}

// The default bounds of a float Clip are finite, so it clamps infinities.
static void translate_clip(isb_import_context *ctx) {
  isb_tensor *x = ctx->inputs[0], *min = isb_get_input_or_attribute(ctx, 1, "min"),
             *max = isb_get_input_or_attribute(ctx, 2, "max");
  if (!min && x->dtype == ISOBIT_FLOAT32) min = isb_emit_float(ctx, -FLT_MAX);
  if (!max && x->dtype == ISOBIT_FLOAT32) max = isb_emit_float(ctx, FLT_MAX);
  ctx->results[0] = emit_clip(ctx, x, min, max);
}

static void translate_relu(isb_import_context *ctx) {
  ctx->results[0] =
      emit_clip(ctx, ctx->inputs[0], isb_emit_integer(ctx, ctx->inputs[0]->dtype, 0), NULL);
}

static void translate_leaky_relu(isb_import_context *ctx) {
  ctx->results[0] = EMIT(prelu, ctx->inputs[0], isb_emit_float_attribute(ctx, "alpha", 0.01F));
}

// Before opset 7, a vector of slopes applies along the channel axis.
static void translate_prelu(isb_import_context *ctx) {
  isb_tensor *x = ctx->inputs[0], *slopes = ctx->inputs[1];
  if (ctx->opset < 7 && isb_get_static_rank(slopes, 0) == 1)
    slopes = isb_emit_along(ctx, slopes, x, 1);
  ctx->results[0] = EMIT(prelu, x, slopes);
}

static void translate_thresholded_relu(isb_import_context *ctx) {
  isb_tensor *x = ctx->inputs[0];
  ctx->results[0] = EMIT(select, x, isb_emit_float(ctx, 0),
                         EMIT(greater, x, isb_emit_float_attribute(ctx, "alpha", 1)));
}

static void translate_hard_sigmoid(isb_import_context *ctx) {
  isb_tensor *scaled = EMIT(mul, ctx->inputs[0], isb_emit_float_attribute(ctx, "alpha", 0.2F));
  ctx->results[0] =
      isb_emit_clamp(ctx, EMIT(add, scaled, isb_emit_float_attribute(ctx, "beta", 0.5F)), 0, 1);
}

// x < 0 ? alpha * expm1(exponent) : x
static isb_tensor *emit_elu(isb_import_context *ctx, isb_tensor *exponent, isb_tensor *alpha) {
  isb_tensor *x = ctx->inputs[0];
  isb_tensor *negative = EMIT(mul, isb_emit_function(ctx, ISOBIT_FUNCTION_EXPM1, exponent), alpha);
  return EMIT(select, negative, x, EMIT(less, x, isb_emit_float(ctx, 0)));
}

static void translate_elu(isb_import_context *ctx) {
  ctx->results[0] = emit_elu(ctx, ctx->inputs[0], isb_emit_float_attribute(ctx, "alpha", 1));
}

static void translate_celu(isb_import_context *ctx) {
  isb_tensor *alpha = isb_emit_float_attribute(ctx, "alpha", 1);
  ctx->results[0] = emit_elu(ctx, EMIT(div, ctx->inputs[0], alpha), alpha);
}

static void translate_selu(isb_import_context *ctx) {
  isb_tensor *unit =
      emit_elu(ctx, ctx->inputs[0], isb_emit_float_attribute(ctx, "alpha", 1.67326319F));
  ctx->results[0] = EMIT(mul, unit, isb_emit_float_attribute(ctx, "gamma", 1.05070102F));
}

static void translate_softsign(isb_import_context *ctx) {
  isb_tensor *x = ctx->inputs[0];
  ctx->results[0] = EMIT(div, x, EMIT(add, isb_emit_float(ctx, 1), EMIT(abs, x)));
}

static void translate_swish(isb_import_context *ctx) {
  isb_tensor *x = ctx->inputs[0], *scaled = EMIT(mul, x, isb_emit_float_attribute(ctx, "alpha", 1));
  ctx->results[0] = EMIT(mul, x, isb_emit_function(ctx, ISOBIT_FUNCTION_SIGMOID, scaled));
}

#define FUNCTION(name, suffix) \
  { name, translate_function, 1, 1, ISOBIT_FUNCTION_##suffix, NULL }

const isb_translation isb_onnx_activations[] = {
    FUNCTION("Acos", ACOS),
    FUNCTION("Acosh", ACOSH),
    FUNCTION("Asin", ASIN),
    FUNCTION("Asinh", ASINH),
    FUNCTION("Atan", ATAN),
    FUNCTION("Atanh", ATANH),
    FUNCTION("Ceil", CEIL),
    FUNCTION("Cos", COS),
    FUNCTION("Cosh", COSH),
    FUNCTION("Erf", ERF),
    FUNCTION("Exp", EXP),
    FUNCTION("Expm1", EXPM1),
    FUNCTION("Floor", FLOOR),
    FUNCTION("HardSwish", HARDSWISH),
    FUNCTION("Log", LOG),
    FUNCTION("Log1p", LOG1P),
    FUNCTION("Mish", MISH),
    FUNCTION("Reciprocal", RECIPROCAL),
    FUNCTION("Round", ROUND_EVEN),
    FUNCTION("Sigmoid", SIGMOID),
    FUNCTION("Sin", SIN),
    FUNCTION("Sinh", SINH),
    FUNCTION("Softplus", SOFTPLUS),
    FUNCTION("Sqrt", SQRT),
    FUNCTION("Tan", TAN),
    FUNCTION("Tanh", TANH),
    {"Celu", translate_celu, 1, 1, 0, NULL},
    {"Clip", translate_clip, 1, 3, 0, NULL},
    {"Elu", translate_elu, 1, 1, 0, NULL},
    {"Gelu", translate_gelu, 1, 1, 0, NULL},
    {"HardSigmoid", translate_hard_sigmoid, 1, 1, 0, NULL},
    {"LeakyRelu", translate_leaky_relu, 1, 1, 0, NULL},
    {"PRelu", translate_prelu, 2, 2, 0, NULL},
    {"Relu", translate_relu, 1, 1, 0, NULL},
    {"Selu", translate_selu, 1, 1, 0, NULL},
    {"Softsign", translate_softsign, 1, 1, 0, NULL},
    {"Swish", translate_swish, 1, 1, 0, NULL},
    {"ThresholdedRelu", translate_thresholded_relu, 1, 1, 0, NULL},
    {0}};
