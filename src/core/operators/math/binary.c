// Element-wise operators of two inputs, with NumPy's broadcasting.
#include "core/compute/fixed/scalar.h"
#include "core/kernels/binary/kernels.h"
#include "core/operators/math/broadcast.h"

// Variants without a float kernel, numbered after those of isb_binary.
enum { FLOOR_DIV = ISB_BINARY_COUNT, FLOOR_MOD };

typedef struct binary_parameters {
  float min, max;
} binary_parameters;

// Parameters of the selected loop.
typedef struct binary_state {
  union {
    isb_float_binary floats;
    uint8_t flip;
    struct {
      isb_fixed_binary_spec spec;
      isb_fixed_output positive;  // PRELU's requantization of non-negative inputs.
    };
  };
  const isb_step *step;
} binary_state;

static int get_variant(const isb_step *step) { return step->node->op->variant; }

static int64_t load_operand(const isb_operand *operand, isobit_dtype dtype, size_t index) {
  return isb_load_integer(operand->data, dtype, operand->stride ? index : 0);
}

// Divides in f64, where the quotient cannot round up to an integer.
static void floor_divide_floats(const void *parameters, const isb_operand *operands, void *output,
                                size_t count) {
  (void)parameters;
  const float *a = operands[0].data, *b = operands[1].data;
  for (size_t i = 0; i < count; i++) {
    const double quotient = (double)a[operands[0].stride ? i : 0] / b[operands[1].stride ? i : 0];
    ((float *)output)[i] = canonical((float)isb_floor(quotient));
  }
}

// Wraps around on overflow. `b` is not 0 in a division.
static int64_t combine_integers(int variant, int64_t a, int64_t b) {
  const uint64_t x = (uint64_t)a, y = (uint64_t)b;
  switch (variant) {
    case ISB_ADD:
      return (int64_t)(x + y);
    case ISB_SUB:
      return (int64_t)(x - y);
    case ISB_MUL:
      return (int64_t)(x * y);
    case ISB_SQUARED_DIFFERENCE:
      return (int64_t)((x - y) * (x - y));
    case ISB_MAXIMUM:
      return a > b ? a : b;
    case ISB_MINIMUM:
      return a < b ? a : b;
    default:
      break;
  }
  if (b == -1) return variant == FLOOR_MOD ? 0 : (int64_t)(0 - x);
  const bool rounded_up = variant != ISB_DIV && a % b != 0 && (a < 0) != (b < 0);
  return variant == FLOOR_MOD ? a % b + (rounded_up ? b : 0) : a / b - rounded_up;
}

// int32 and int64. Scalar, since these tensors usually hold a few indices or dimensions.
static void combine_wide_integers(const void *parameters, const isb_operand *operands, void *output,
                                  size_t count) {
  const isb_step *step = ((const binary_state *)parameters)->step;
  const binary_parameters *bounds = step->parameters;
  const isobit_dtype dtype = step->outputs[0]->dtype;
  for (size_t i = 0; i < count; i++) {
    int64_t result = combine_integers(get_variant(step), load_operand(&operands[0], dtype, i),
                                      load_operand(&operands[1], dtype, i));
    if (dtype == ISOBIT_INT32) result = (int32_t)(uint32_t)result;
    if ((float)result < bounds->min) result = (int64_t)bounds->min;
    if ((float)result > bounds->max) result = (int64_t)bounds->max;
    isb_store_integer(output, dtype, i, result);
  }
}

static int32_t divide_quantized(const isb_fixed_binary_spec *spec, int32_t a, int32_t b) {
  if (b < 0) {
    a = -a;
    b = -b;
  }
  if (a == 0) return 0;
  int exponent;
  const int32_t reciprocal = isb_fixed_reciprocal(b, &exponent);
  const int headroom = __builtin_clz((uint32_t)(a < 0 ? -2 * a - 1 : 2 * a));
  const int32_t quotient = isb_multiply(a, (isb_multiplier){reciprocal, headroom});
  const int32_t scaled = rounding_doubling_high_mul(quotient, spec->output.multiplier.mantissa);
  const int shift = headroom + exponent - spec->output.multiplier.exponent;
  return shift < 0 ? scaled : rounding_shift_right(scaled, shift < 62 ? shift : 62);
}

enum { DIFFERENCE_SHIFT = 7 };

static int32_t squared_difference(const isb_fixed_binary_spec *spec, int32_t a, int32_t b) {
  const int32_t difference = isb_multiply(a * (1 << DIFFERENCE_SHIFT), spec->a_multiplier) -
                             isb_multiply(b * (1 << DIFFERENCE_SHIFT), spec->b_multiplier);
  return isb_multiply(difference * difference, spec->output.multiplier);
}

// Quantized DIV and SQUARED_DIFFERENCE. Scalar, since converters rarely emit them.
static void combine_quantized(const void *parameters, const isb_operand *operands, void *output,
                              size_t count) {
  const binary_state *state = parameters;
  const isb_fixed_binary_spec *spec = &state->spec;
  int32_t (*const combine)(const isb_fixed_binary_spec *, int32_t, int32_t) =
      get_variant(state->step) == ISB_DIV ? divide_quantized : squared_difference;
  for (size_t i = 0; i < count; i++) {
    const int32_t a =
        (int32_t)load_operand(&operands[0], spec->output.dtype, i) - spec->a_zero_point;
    const int32_t b =
        (int32_t)load_operand(&operands[1], spec->output.dtype, i) - spec->b_zero_point;
    ((uint8_t *)output)[i] = isb_fixed_requantize(&spec->output, combine(spec, a, b));
  }
}

static isobit_status run_division(const isb_step *step) {
  const isb_value *divisor = step->inputs[1];
  const int64_t zero = isb_is_type(divisor->dtype, ISB_8BIT) ? divisor->quantization.zero_point : 0;
  for (size_t i = 0; i < divisor->count; i++) {
    if (isb_load_integer(divisor->data, divisor->dtype, i) == zero)
      return isb_fail(step->error, ISOBIT_ERROR_DATA,
                      "division by zero: element %zu of the divisor must be non-zero", i);
  }
  isb_run_broadcast(step, isb_broadcast_parameters(step));
  return ISOBIT_OK;
}

// isb_fixed_binary is too large to store per node and cheap to build, so build it for each run.
static isobit_status run_fixed(const isb_step *step) {
  const binary_state *state = isb_broadcast_parameters(step);
  isb_fixed_binary binary;
  isb_fixed_binary_start(&binary, step->context->backend, &state->spec);
  isb_run_broadcast(step, &binary);
  return ISOBIT_OK;
}

typedef struct prelu_run {
  isb_fixed_binary negative, positive;
  const isb_value *input;
  const isb_binary_kernels *kernels;
} prelu_run;

// Multiplies all elements by their slopes, then overwrites those whose input is non-negative with
// the requantized input.
static void prelu_quantized(const void *parameters, const isb_operand *operands, void *output,
                            size_t count) {
  const prelu_run *prelu = parameters;
  uint8_t ones[ISB_WIDEST_VECTOR], rescaled[ISB_BROADCAST_CHUNK];
  isb_fill(ones, sizeof ones, &(uint8_t){1}, 1);
  isb_fixed_binary_loop(&prelu->negative, operands, output, count);
  isb_fixed_binary_loop(&prelu->positive, (isb_operand[]){operands[0], {ones, 0}}, rescaled, count);
  prelu->kernels->select_by_threshold(operands[0].data, prelu->input->dtype,
                                      prelu->input->quantization.zero_point, rescaled, output,
                                      count);
}

static isobit_status run_prelu(const isb_step *step) {
  const binary_state *state = isb_broadcast_parameters(step);
  const isobit_backend backend = step->context->backend;
  const isb_fixed_binary_spec times_one = {.operation = ISB_FIXED_MUL,
                                           .a_zero_point = state->spec.a_zero_point,
                                           .output = state->positive};
  prelu_run prelu = {.input = step->inputs[0], .kernels = isb_binary_kernels_for(backend)};
  isb_fixed_binary_start(&prelu.negative, backend, &state->spec);
  isb_fixed_binary_start(&prelu.positive, backend, &times_one);
  isb_run_broadcast(step, &prelu);
  return ISOBIT_OK;
}

static isb_fixed_output make_output_stage(const isb_step *step, double multiplier) {
  const binary_parameters *bounds = step->parameters;
  return isb_fixed_output_for(step->outputs[0]->dtype, step->outputs[0]->quantization, bounds->min,
                              bounds->max, multiplier);
}

static isobit_status shape_quantized(isb_step *step, binary_state *state) {
  const float a = step->inputs[0]->quantization.scale, b = step->inputs[1]->quantization.scale,
              out = step->outputs[0]->quantization.scale;
  // Addition and subtraction first rescale both operands to this scale.
  const double common_scale = 2 * (a > b ? a : b);
  const int variant = get_variant(step);
  isb_fixed_binary_spec *spec = &state->spec;
  *spec = (isb_fixed_binary_spec){ISB_FIXED_MUL,
                                  step->inputs[0]->quantization.zero_point,
                                  step->inputs[1]->quantization.zero_point,
                                  isb_compute_multiplier(a / common_scale),
                                  isb_compute_multiplier(b / common_scale),
                                  make_output_stage(step, a * b / out)};
  if (variant == ISB_SQUARED_DIFFERENCE || variant == ISB_DIV) {
    spec->output = make_output_stage(
        step, variant == ISB_DIV
                  ? a / (b * out)
                  : common_scale * common_scale / ((1 << 2 * DIFFERENCE_SHIFT) * out));
    return isb_step_broadcast(step, combine_quantized, state);
  }
  if (variant == ISB_ADD || variant == ISB_SUB) {
    spec->operation = variant == ISB_ADD ? ISB_FIXED_ADD : ISB_FIXED_SUB;
    spec->output = make_output_stage(step, common_scale / ((1 << ADD_LEFT_SHIFT) * out));
  }
  const bool is_prelu = variant == ISB_PRELU;
  if (is_prelu) state->positive = make_output_stage(step, a / out);
  ISB_TRY(isb_step_broadcast(step, is_prelu ? prelu_quantized : isb_fixed_binary_loop, state));
  step->run = is_prelu ? run_prelu : run_fixed;
  step->in_place = !is_prelu;
  return ISOBIT_OK;
}

static isobit_status choose_loop(isb_step *step, binary_state *state) {
  const isb_binary_kernels *kernels = isb_binary_kernels_for(step->context->backend);
  const binary_parameters *bounds = step->parameters;
  const isobit_dtype dtype = step->outputs[0]->dtype;
  const int variant = get_variant(step);
  if (dtype == ISOBIT_FLOAT32) {
    state->floats = (isb_float_binary){(isb_binary)variant, bounds->min, bounds->max};
    return isb_step_broadcast(step, variant == FLOOR_DIV ? floor_divide_floats : kernels->floats,
                              state);
  }
  if (isb_is_type(dtype, ISB_INDICES))
    return isb_step_broadcast(step, combine_wide_integers, state);
  if (variant != ISB_MAXIMUM && variant != ISB_MINIMUM) return shape_quantized(step, state);
  // Flipping every bit reverses the order, which turns a minimum into a maximum.
  state->flip = get_sign_flip(dtype) ^ (variant == ISB_MINIMUM ? 0xFF : 0);
  return isb_step_broadcast(step, kernels->max_u8, state);
}

static isobit_status shape_binary(isb_step *step) {
  binary_state *state = isb_heap_allocate(step->heap, 1, sizeof *state);
  REQUIRE_MEMORY(step->error, state);
  state->step = step;
  ISB_TRY(choose_loop(step, state));
  const isb_value *output = step->outputs[0];
  const int variant = get_variant(step);
  REQUIRE(step->error, variant != ISB_PRELU || output->count == step->inputs[0]->count,
          "the slopes broadcast the input from %zu to %zu elements, but must not enlarge it",
          step->inputs[0]->count, output->count);
  const bool is_division = variant == ISB_DIV || variant == FLOOR_DIV || variant == FLOOR_MOD;
  if (is_division && !isb_is_float(output->dtype)) step->run = run_division;
  return ISOBIT_OK;
}

static const isb_parameter parameter_list[] = {
    ISB_PARAMETER(binary_parameters, min, -ISB_UNBOUNDED),
    ISB_PARAMETER(binary_parameters, max, ISB_UNBOUNDED),
    {0}};

#define BINARY(id, operation, input_types, has_scales)                            \
  const isb_operator isb_op_##id = {                                              \
      .inputs = ISB_INPUTS({"input", .types = (input_types)}, {.name = "other"}), \
      .parameters = parameter_list,                                               \
      .variant = (operation),                                                     \
      .needs_scales = (has_scales),                                               \
      .is_elementwise = true,                                                     \
      .shape = shape_binary}
BINARY(add, ISB_ADD, ISB_NUMBERS, true);
BINARY(sub, ISB_SUB, ISB_NUMBERS, true);
BINARY(mul, ISB_MUL, ISB_NUMBERS, true);
BINARY(div, ISB_DIV, ISB_NUMBERS, true);
BINARY(squared_difference, ISB_SQUARED_DIFFERENCE, ISB_NUMBERS, true);
BINARY(prelu, ISB_PRELU, ISB_FLOATS_OR_8BIT, true);
BINARY(maximum, ISB_MAXIMUM, ISB_NUMBERS, false);
BINARY(minimum, ISB_MINIMUM, ISB_NUMBERS, false);
BINARY(ieee_maximum, ISB_IEEE_MAXIMUM, ISB_FLOATS, false);
BINARY(ieee_minimum, ISB_IEEE_MINIMUM, ISB_FLOATS, false);
BINARY(floor_div, FLOOR_DIV, ISB_FLOATS | ISB_INDICES, false);
BINARY(floor_mod, FLOOR_MOD, ISB_INDICES, false);
