// Arithmetic, comparisons, logic and casts.
#include "core/formats/onnx/import.h"
#include "core/formats/onnx/operators/atan2.h"

extern const isb_operator isb_op_abs, isb_op_add, isb_op_and, isb_op_div, isb_op_equal,
    isb_op_floor_mod, isb_op_greater, isb_op_greater_equal, isb_op_ieee_maximum,
    isb_op_ieee_minimum, isb_op_less, isb_op_less_equal, isb_op_maximum, isb_op_minimum, isb_op_mul,
    isb_op_neg, isb_op_not, isb_op_not_equal, isb_op_or, isb_op_plain_power, isb_op_integer_power,
    isb_op_select, isb_op_sign, isb_op_sub;

// 8-bit integers are computed in int32 and cast back, so they wrap around like the other integers.
static isb_tensor *emit_arithmetic(isb_import_context *ctx, const isb_operator *op, isb_tensor *a,
                                   isb_tensor *b) {
  if (b && b->dtype != a->dtype)
    FAIL_INVALID("the inputs have types %s and %s, but must have the same type", a->type_name,
                 b->type_name);
  isb_tensor *inputs[] = {isb_emit_widened(ctx, a), b ? isb_emit_widened(ctx, b) : NULL};
  return isb_emit_cast(ctx, isb_emit(ctx, op, inputs, b ? 2 : 1), a->dtype);
}

static void translate_unary(isb_import_context *ctx) {
  ctx->results[0] = emit_arithmetic(ctx, ctx->translation->op, ctx->inputs[0], NULL);
}

// Left fold over any number of inputs.
static void translate_variadic(isb_import_context *ctx) {
  const isb_operator *op = ctx->translation->op;
  isb_tensor *y = ctx->inputs[0];
  if (y->dtype == ISOBIT_FLOAT32 && op == &isb_op_maximum) op = &isb_op_ieee_maximum;
  if (y->dtype == ISOBIT_FLOAT32 && op == &isb_op_minimum) op = &isb_op_ieee_minimum;
  for (size_t i = 1; i < ctx->input_count; i++) {
    if (ctx->inputs[i]) y = emit_arithmetic(ctx, op, y, ctx->inputs[i]);
  }
  ctx->results[0] = y;
}

static void translate_mean(isb_import_context *ctx) {
  translate_variadic(ctx);
  ctx->results[0] = EMIT(div, ctx->results[0], isb_emit_float(ctx, (float)ctx->input_count));
}

static void translate_mod(isb_import_context *ctx) {
  isb_tensor *a = ctx->inputs[0], *b = ctx->inputs[1];
  if (a->dtype == ISOBIT_FLOAT32 && !ctx->guesses_types)
    FAIL_UNSUPPORTED("floating-point input is not supported, only integers");
  ctx->results[0] =
      isb_get_int_attribute(ctx, "fmod", 0)
          ? emit_arithmetic(
                ctx, &isb_op_sub, a,
                emit_arithmetic(ctx, &isb_op_mul, emit_arithmetic(ctx, &isb_op_div, a, b), b))
          : emit_arithmetic(ctx, &isb_op_floor_mod, a, b);
}

static bool is_exact_as_float(isb_import_context *ctx, const isb_tensor *tensor) {
  int64_t value;
  return !isb_is_type(tensor->dtype, ISB_INDICES) ||
         (isb_get_constant_integer(ctx, tensor, &value) && value >= -(1 << 24) && value <= 1 << 24);
}

// The exponent's type may differ from the base's.
static void translate_pow(isb_import_context *ctx) {
  isb_tensor *x = ctx->inputs[0], *y = ctx->inputs[1];
  float exponent = -1;
  isb_get_constant_float(ctx, y, &exponent);
  if (x->dtype != ISOBIT_FLOAT32) {
    x = isb_emit_widened(ctx, x);
    ctx->results[0] =
        isb_emit_cast(ctx, EMIT(integer_power, x, isb_emit_widened(ctx, y)), ctx->inputs[0]->dtype);
  } else if (exponent == 2 || exponent == 3) {
    ctx->results[0] = exponent == 2 ? EMIT(mul, x, x) : EMIT(mul, EMIT(mul, x, x), x);
  } else {
    if (is_exact_as_float(ctx, y)) y = isb_emit_cast(ctx, y, ISOBIT_FLOAT32);
    ctx->results[0] = EMIT(plain_power, x, y);
  }
}

static void translate_is_nan(isb_import_context *ctx) {
  ctx->results[0] = EMIT(not_equal, ctx->inputs[0], ctx->inputs[0]);
}

// If `attribute` is 0, the input is compared with NaN, which always gives false.
static isb_tensor *emit_is_infinity(isb_import_context *ctx, const char *attribute,
                                    float infinity) {
  const bool is_detected = isb_get_int_attribute(ctx, attribute, 1);
  return EMIT(equal, ctx->inputs[0],
              isb_emit_float(ctx, is_detected ? infinity : __builtin_nanf("")));
}

static void translate_is_inf(isb_import_context *ctx) {
  isb_tensor *negative = emit_is_infinity(ctx, "detect_negative", -ISB_UNBOUNDED);
  ctx->results[0] = EMIT(or, negative, emit_is_infinity(ctx, "detect_positive", ISB_UNBOUNDED));
}

static void translate_where(isb_import_context *ctx) {
  isb_tensor *const *inputs = ctx->inputs;
  isb_tensor *if_true = isb_correct_atan2(ctx, inputs[0], inputs[1], inputs[2]);
  ctx->results[0] = EMIT(select, if_true, inputs[2], inputs[0]);
}

// A float64 constant has been read as float32, and may only be cast to that.
static isb_tensor *get_cast_source(isb_import_context *ctx, isb_tensor *x,
                                   isobit_dtype target_dtype) {
  if (!x->unsupported_reason) return x;
  if (target_dtype != ISOBIT_FLOAT32) FAIL_UNSUPPORTED("%s", x->unsupported_reason);
  return isb_emit_float_view(ctx, x);
}

static void translate_cast(isb_import_context *ctx) {
  const isobit_dtype dtype =
      ctx->inputs[1] ? ctx->inputs[1]->dtype : isb_get_type_attribute(ctx, "to");
  if (!dtype) FAIL_INVALID("attribute `to` is missing");
  // These apply only to float8.
  isb_attribute(ctx, "saturate");
  isb_attribute(ctx, "round_mode");
  ctx->results[0] = isb_emit_cast(ctx, get_cast_source(ctx, ctx->inputs[0], dtype), dtype);
}

const isb_translation isb_onnx_arithmetic[] = {
    {"Abs", translate_unary, 1, 1, 0, &isb_op_abs},
    {"Add", translate_variadic, 2, 2, 0, &isb_op_add},
    {"And", isb_translate_directly, 2, 2, 0, &isb_op_and},
    {"Cast", translate_cast, 1, 1, 0, NULL},
    {"CastLike", translate_cast, 2, 2, 0, NULL},
    {"Div", translate_variadic, 2, 2, 0, &isb_op_div},
    {"Equal", isb_translate_directly, 2, 2, 0, &isb_op_equal},
    {"Greater", isb_translate_directly, 2, 2, 0, &isb_op_greater},
    {"GreaterOrEqual", isb_translate_directly, 2, 2, 0, &isb_op_greater_equal},
    {"IsInf", translate_is_inf, 1, 1, 0, NULL},
    {"IsNaN", translate_is_nan, 1, 1, 0, NULL},
    {"Less", isb_translate_directly, 2, 2, 0, &isb_op_less},
    {"LessOrEqual", isb_translate_directly, 2, 2, 0, &isb_op_less_equal},
    {"Max", translate_variadic, 1, ISB_ANY_COUNT, 0, &isb_op_maximum},
    {"Mean", translate_mean, 1, ISB_ANY_COUNT, 0, &isb_op_add},
    {"Min", translate_variadic, 1, ISB_ANY_COUNT, 0, &isb_op_minimum},
    {"Mod", translate_mod, 2, 2, 0, NULL},
    {"Mul", translate_variadic, 2, 2, 0, &isb_op_mul},
    {"Neg", translate_unary, 1, 1, 0, &isb_op_neg},
    {"Not", isb_translate_directly, 1, 1, 0, &isb_op_not},
    {"Or", isb_translate_directly, 2, 2, 0, &isb_op_or},
    {"Pow", translate_pow, 2, 2, 0, NULL},
    {"Sign", translate_unary, 1, 1, 0, &isb_op_sign},
    {"Sub", translate_variadic, 2, 2, 0, &isb_op_sub},
    {"Sum", translate_variadic, 1, ISB_ANY_COUNT, 0, &isb_op_add},
    {"Where", translate_where, 3, 3, 0, NULL},
    {"Xor", isb_translate_directly, 2, 2, 0, &isb_op_not_equal},
    {0}};
