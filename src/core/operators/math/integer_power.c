// INTEGER_POWER is ONNX's Pow of an int32 or int64 base, with NumPy's broadcasting. Models use it
// for index arithmetic on a few elements, so it has no SIMD kernel.
#include "core/compute/fixed/scalar.h"
#include "core/operators/math/broadcast.h"
#include "core/precise/precise.h"

enum { BASE, EXPONENT };

// A non-negative exponent wraps around on overflow. A negative one truncates 1 / base^-exponent,
// which for base 0 saturates to `max`.
static int64_t raise_to_integer(int64_t base, int64_t exponent, int64_t max) {
  if (exponent < 0 && base != 1 && base != -1) return base == 0 ? max : 0;
  uint64_t power = 1;
  for (uint64_t x = (uint64_t)base, y = (uint64_t)exponent; y; y /= 2, x *= x) {
    if (y % 2) power *= x;
  }
  return (int64_t)power;
}

// For a fractional exponent, the power is rounded to float64 and then converted as by Cast:
// truncated, saturated to `max`, and 0 for NaN.
static int64_t raise_to_float(int64_t base, double exponent, int64_t max) {
  if (exponent != exponent) return base == 1;
  if (__builtin_fabs(exponent) < 0x1p62 && exponent == isb_floor(exponent))
    return raise_to_integer(base, (int64_t)exponent, max);
  if (__builtin_fabs(exponent) >= 0x1p62) {  // Even or infinite.
    if (base == 1 || base == -1) return 1;
    return (base == 0) == (exponent < 0) ? max : 0;
  }
  if (base <= 0) return base == 0 && exponent < 0 ? max : 0;
  const dd logarithm =
      isb_dd_mul(isb_dd_log(dd_from_double((double)base)), dd_from_double(exponent));
  if (logarithm.high < 0) return 0;
  const double power = logarithm.high < 50 ? isb_dd_exp(logarithm).high : 0x1p63;
  return power < (double)max ? (int64_t)power : max;
}

// `parameters` is the step's node.
static void raise_elements(const void *parameters, const isb_operand *operands, void *output,
                           size_t count) {
  const isb_node *node = parameters;
  const isobit_dtype dtype = node->inputs[BASE]->dtype,
                     exponent_dtype = node->inputs[EXPONENT]->dtype;
  const int64_t max = dtype == ISOBIT_INT32 ? INT32_MAX : INT64_MAX;
  for (size_t i = 0; i < count; i++) {
    const int64_t base =
        isb_load_integer((const char *)operands[BASE].data + i * operands[BASE].stride, dtype, 0);
    const void *exponent = (const char *)operands[EXPONENT].data + i * operands[EXPONENT].stride;
    isb_store_integer(
        output, dtype, i,
        exponent_dtype == ISOBIT_FLOAT32
            ? raise_to_float(base, *(const float *)exponent, max)
            : raise_to_integer(base, isb_load_integer(exponent, exponent_dtype, 0), max));
  }
}

static isobit_status shape_integer_power(isb_step *step) {
  return isb_step_broadcast(step, raise_elements, step->node);
}

const isb_operator isb_op_integer_power = {
    .inputs =
        ISB_INPUTS({"base", .types = ISB_INDICES}, {"exponent", .types = ISB_FLOATS | ISB_INDICES}),
    .shape = shape_integer_power,
};
