// Unary element-wise operators. For 8-bit inputs each is a lookup table that reproduces LiteRT's
// fixed-point arithmetic, which usually differs from quantize(f(dequantize(x))).
#include "core/compute/fixed/scalar.h"
#include "core/kernels/activation/kernels.h"
#include "core/kernels/math/kernels.h"
#include "core/operators/math/table.h"

// X(name, types, before, function, after), where the last three are its float_stages.
#define EACH_UNARY(X)                                                   \
  X(clamp, ISB_FLOATS_OR_8BIT, NONE, NONE, CLAMP)                       \
  X(leaky_relu, ISB_FLOATS_OR_8BIT, NONE, NONE, LEAKY)                  \
  X(hard_swish, ISB_FLOATS_OR_8BIT, NONE, NONE, HARD_SWISH)             \
  X(logistic, ISB_FLOATS_OR_8BIT, BEFORE_LOGISTIC, EXP, AFTER_LOGISTIC) \
  X(tanh, ISB_FLOATS_OR_8BIT, NONE, TANH, NONE)                         \
  X(gelu, ISB_FLOATS_OR_8BIT, BEFORE_GELU, ERFC, AFTER_GELU)            \
  X(elu, ISB_FLOATS_OR_8BIT, NONE, EXPM1, AFTER_ELU)                    \
  X(exp, ISB_FLOATS_OR_8BIT, NONE, EXP, NONE)                           \
  X(log, ISB_FLOATS_OR_8BIT, NONE, LOG, NONE)                           \
  X(sqrt, ISB_FLOATS_OR_8BIT, NONE, SQRT, NONE)                         \
  X(rsqrt, ISB_FLOATS_OR_8BIT, NONE, SQRT, RECIPROCAL)                  \
  X(abs, ISB_NUMBERS, NONE, ABS, CANONICAL)                             \
  X(neg, ISB_FLOATS | ISB_INDICES, NONE, NEG, CANONICAL)                \
  X(sign, ISB_FLOATS | ISB_INDICES, NONE, NONE, SIGN)                   \
  X(square, ISB_FLOATS, NONE, SQUARE, NONE)                             \
  X(sin, ISB_FLOATS, NONE, SIN, NONE)                                   \
  X(cos, ISB_FLOATS, NONE, COS, NONE)                                   \
  X(floor, ISB_FLOATS, NONE, FLOOR, NONE)                               \
  X(ceil, ISB_FLOATS, NONE, CEIL, NONE)                                 \
  X(round, ISB_FLOATS, NONE, ROUND_EVEN, AFTER_ROUND)

#define KIND(name, types, before, function, after) UNARY_##name,
enum { EACH_UNARY(KIND) };

typedef struct unary_parameters {
  float min, max;                 // Of a clamp.
  float slope;                    // Of a leaky ReLU.
  int32_t approximate;            // GELU uses the tanh approximation.
  int32_t nan_is_zero;            // Clamp and sign map NaN to 0.
  int32_t negate_after_rounding;  // For a negative slope, compute -round(x * |slope|).
} unary_parameters;

// A float operator computes after(x, function(before(x))). Any stage may be absent.
typedef struct float_stages {
  uint8_t before, function, after;
} float_stages;

#define STAGES(before, function, after) \
  { ISB_FORMULA_##before, ISOBIT_FUNCTION_##function, ISB_FORMULA_##after }

#define ROW(name, types, before, function, after) STAGES(before, function, after),
static const float_stages stage_table[] = {EACH_UNARY(ROW)};

static float_stages get_stages(const isb_node *node) {
  const unary_parameters *parameters = node->parameters;
  float_stages stages = stage_table[node->op->variant];
  if (parameters->approximate) {
    stages = (float_stages)STAGES(BEFORE_GELU_TANH, TANH, AFTER_GELU_TANH);
  } else if (parameters->nan_is_zero) {
    stages.after = node->op->variant == UNARY_sign ? ISB_FORMULA_SIGN_NAN_TO_ZERO
                                                   : ISB_FORMULA_CLAMP_NAN_TO_MIN;
  }
  return stages;
}

enum { BLOCK = 512 };

static void apply_stages(const isb_node *node, isobit_backend backend, const float *x, float *y,
                         size_t count) {
  const isb_activation_kernels *kernels = isb_activation_kernels_for(backend);
  const float_stages stages = get_stages(node);
  const unary_parameters *parameters = node->parameters;
  const isb_formula_constants constants = {parameters->min, parameters->max, parameters->slope};
  float block[BLOCK];
  for (size_t i = 0; i < count; i += BLOCK) {
    const size_t length = size_min(count - i, BLOCK);
    const float *t = x + i;
    if (stages.before) {
      kernels->formula(stages.before, &constants, x + i, t, block, length);
      t = block;
    }
    if (stages.function) {
      isb_math_kernels_for(backend)->unary(stages.function, ISOBIT_MODE_EXACT, t,
                                           stages.after ? block : y + i, length);
      t = block;
    }
    if (stages.after) kernels->formula(stages.after, &constants, x + i, t, y + i, length);
  }
}

static void map_floats(const isb_step *step, size_t worker, size_t begin, size_t end) {
  (void)worker;
  apply_stages(step->node, step->context->backend, (const float *)step->inputs[0]->data + begin,
               (float *)step->outputs[0]->data + begin, end - begin);
}

static void map_integers(const isb_step *step, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const isb_value *input = step->inputs[0];
  for (size_t i = begin; i < end; i++) {
    int64_t x = isb_load_integer(input->data, input->dtype, i);
    if (step->node->op->variant == UNARY_sign) {
      x = (x > 0) - (x < 0);
    } else if (step->node->op->variant == UNARY_neg || x < 0) {
      x = (int64_t)(0 - (uint64_t)x);
    }
    isb_store_integer(step->outputs[0]->data, input->dtype, i, x);
  }
}

// The 16-bit counterpart of isb_compute_multiplier.
static isb_multiplier compute_multiplier_i16(float value) {
  isb_multiplier multiplier = isb_compute_multiplier(value);
  multiplier.mantissa =
      (int32_t)clamp_integer((multiplier.mantissa + INT64_C(0x8000)) >> 16, 0, INT16_MAX);
  return multiplier;
}

// x * clamp((x + 3) / 6, 0, 1), in LiteRT's 16-bit fixed-point arithmetic.
static int32_t hard_swish(int32_t x, float input_scale, float output_scale) {
  const float hires_scale = input_scale / 128;
  const isb_multiplier to_output = compute_multiplier_i16(hires_scale / output_scale);
  const isb_multiplier to_gate = compute_multiplier_i16(hires_scale / (3.0F / 32768));
  const int32_t hires_input = x * 128;
  int32_t gate;
  if (to_gate.exponent > 0) {
    const int32_t half = saturating_shift_left_i16(hires_input, to_gate.exponent - 1);
    gate = saturating_shift_left_i16(rounding_high_mul_i16(half, to_gate.mantissa), 1);
  } else {
    gate = rounding_shift_right(rounding_high_mul_i16(hires_input, to_gate.mantissa),
                                -to_gate.exponent);
  }
  const int32_t gated =
      ((gate + 32768) >> 1) * rounding_high_mul_i16(hires_input, to_output.mantissa) / 32768;
  return to_output.exponent > 0 ? saturating_shift_left(gated, to_output.exponent)
                                : rounding_shift_right(gated, -to_output.exponent);
}

static int32_t scale_negative_input(const isb_node *node, int32_t x, float slope) {
  if (slope < 0 && ((const unary_parameters *)node->parameters)->negate_after_rounding) {
    return -isb_multiply(x, isb_compute_multiplier(-slope));
  }
  return isb_multiply(x, isb_compute_multiplier(slope));
}

static int32_t rsqrt_quantized(int32_t x, float scale) {
  enum { FRACTION_BITS = 20 };
  if (x <= 0) return INT32_MAX;
  isb_multiplier root = isb_fixed_rsqrt(x), to_output = isb_compute_multiplier(1.0 / scale);
  root.exponent += FRACTION_BITS;
  to_output.exponent -= FRACTION_BITS;
  return isb_multiply(isb_multiply(1, root), to_output);
}

// Returns the quantized output minus its zero point. `x` is the quantized input minus its zero
// point, and `value` is the float function of the dequantized input.
static int32_t compute_quantized_result(const isb_node *node, int32_t x, float value) {
  const float in = node->inputs[0]->quantization.scale, out = node->outputs[0]->quantization.scale;
  const isb_multiplier rescale = isb_compute_multiplier(in / out);
  switch (node->op->variant) {
    case UNARY_abs:
      return isb_multiply(x < 0 ? -x : x, rescale);
    case UNARY_clamp:
      return isb_multiply(x, rescale);
    case UNARY_leaky_relu:
      if (x < 0)
        return scale_negative_input(node, x,
                                    in * ((const unary_parameters *)node->parameters)->slope / out);
      return isb_multiply(x, rescale);
    case UNARY_hard_swish:
      return hard_swish(x, in, out);
    case UNARY_sqrt:
      return isb_round((float)isb_floor(value / out));
    case UNARY_rsqrt:
      return rsqrt_quantized(x, __builtin_sqrtf(in) * out);
    case UNARY_log:
      if (x <= 0) return INT32_MIN;
      break;
    default:
      break;
  }
  return isb_round(value * (1 / out));
}

static isobit_status prepare(isb_loader *loader, isb_node *node) {
  const isb_tensor *input = node->inputs[0];
  const unary_parameters *parameters = node->parameters;
  if (!isb_is_type(input->dtype, ISB_8BIT)) return ISOBIT_OK;
  const int32_t first = get_dtype_min(input->dtype) - input->quantization.zero_point;
  float values[256];
  for (int32_t i = 0; i < 256; i++) values[i] = input->quantization.scale * (float)(first + i);
  apply_stages(node, loader->graph->context.backend, values, values, 256);
  const isb_fixed_output output = isb_fixed_output_for(input->dtype, node->outputs[0]->quantization,
                                                       parameters->min, parameters->max, 1);
  uint8_t table[256];
  for (int32_t i = 0; i < 256; i++) {
    table[i ^ get_sign_flip(input->dtype)] =
        isb_fixed_requantize(&output, compute_quantized_result(node, first + i, values[i]));
  }
  return isb_prepare_table(loader, node, table);
}

static isobit_status shape_unary(isb_step *step) {
  if (step->prepared) return isb_shape_table(step);
  return isb_step_map(step, step->inputs[0]->dtype == ISOBIT_FLOAT32 ? map_floats : map_integers);
}

static const isb_parameter parameter_list[] = {
    ISB_PARAMETER(unary_parameters, min, -ISB_UNBOUNDED),
    ISB_PARAMETER(unary_parameters, max, ISB_UNBOUNDED),
    ISB_PARAMETER(unary_parameters, slope, 0),
    ISB_PARAMETER(unary_parameters, approximate, 0),
    ISB_PARAMETER(unary_parameters, nan_is_zero, 0),
    ISB_PARAMETER(unary_parameters, negate_after_rounding, 0),
    {0}};

#define DESCRIPTOR(name, input_types, before, function, after)                                 \
  const isb_operator isb_op_##name = {.inputs = ISB_INPUTS({"input", .types = (input_types)}), \
                                      .parameters = parameter_list,                            \
                                      .variant = UNARY_##name,                                 \
                                      .needs_scales = true,                                    \
                                      .is_elementwise = true,                                  \
                                      .prepare = prepare,                                      \
                                      .shape = shape_unary};
EACH_UNARY(DESCRIPTOR)
