// POWER (TFLite) and PLAIN_POWER (ONNX), with NumPy's broadcasting. They differ in which float
// exponents are computed by repeated multiplication.
#include <string.h>

#include "core/compute/fixed/scalar.h"
#include "core/kernels/binary/kernels.h"
#include "core/kernels/power/kernels.h"
#include "core/operators/math/broadcast.h"
#include "core/precise/precise.h"

enum { BASE, EXPONENT };

// LiteRT uses repeated multiplication if the exponent is a broadcast scalar within 1e-5 of a
// positive integer.
static isobit_status run_floats(const isb_step *step) {
  const isb_value *exponents = step->inputs[EXPONENT];
  const float y = *(const float *)exponents->data;
  const int32_t nearest = isb_round(y);
  const bool uses_multiplication =
      exponents->count == 1 && nearest > 0 &&
      !isb_shape_equal(&step->inputs[BASE]->shape, &exponents->shape) &&
      __builtin_fabsf(y - (float)nearest) < 1e-5F;
  isb_run_broadcast(step, &(uint32_t){uses_multiplication ? (uint32_t)nearest : 0});
  return ISOBIT_OK;
}

static const void *get_element(const isb_operand *operand, size_t index) {
  return (const char *)operand->data + index * operand->stride;
}

// Exponents 2 and 3 use multiplication. `parameters` is the isobit_context.
static void raise_floats(const void *parameters, const isb_operand *operands, void *output,
                         size_t count) {
  const isobit_backend backend = ((const isobit_context *)parameters)->backend;
  if (operands[EXPONENT].stride == 0 && *(const float *)operands[EXPONENT].data == 2) {
    isb_binary_kernels_for(backend)->floats(
        &(isb_float_binary){ISB_MUL, -ISB_UNBOUNDED, ISB_UNBOUNDED},
        (isb_operand[]){operands[BASE], operands[BASE]}, output, count);
    return;
  }
  float powers[ISB_BROADCAST_CHUNK / sizeof(float)];
  isb_power_kernels_for(backend)->floats(&(uint32_t){0}, operands, powers, count);
  for (size_t i = 0; i < count; i++) {
    const float x = *(const float *)get_element(&operands[BASE], i),
                y = *(const float *)get_element(&operands[EXPONENT], i);
    ((float *)output)[i] = canonical(y == 2 ? x * x : y == 3 ? x * x * x : powers[i]);
  }
}

// For |exponent| >= 2^24, whose conversion to float32 may lose its low bits, and so its parity.
static float raise_to_large_integer(float base, int64_t exponent) {
  const float magnitude = __builtin_fabsf(base);
  if (magnitude != magnitude) return canonical(base);
  float power = (magnitude > 1) == (exponent > 0) ? ISB_UNBOUNDED : 0;
  if (magnitude == 1) power = 1;
  // Outside (0.5, 2) the power overflows or underflows, as it does for any exponent beyond 2^53.
  if (magnitude > 0.5F && magnitude < 2 && magnitude != 1) {
    const dd logarithm =
        isb_dd_mul(isb_dd_log(dd_from_double(magnitude)), dd_from_double((double)exponent));
    if (__builtin_fabs(logarithm.high) < 110) power = isb_dd_to_float(isb_dd_exp(logarithm));
  }
  return exponent % 2 ? __builtin_copysignf(power, base) : power;
}

// `parameters` is the step.
static void raise_floats_to_integers(const void *parameters, const isb_operand *operands,
                                     void *output, size_t count) {
  const isb_step *step = parameters;
  const isobit_dtype dtype = step->inputs[EXPONENT]->dtype;
  float exponents[ISB_BROADCAST_CHUNK / sizeof(float)] = {0}, powers[ISB_COUNT_OF(exponents)];
  for (size_t i = 0; i < count; i++)
    exponents[i] = (float)isb_load_integer(get_element(&operands[EXPONENT], i), dtype, 0);
  raise_floats(step->context,
               (isb_operand[]){operands[BASE], {.data = exponents, .stride = sizeof(float)}},
               powers, count);
  for (size_t i = 0; i < count; i++) {
    if (__builtin_fabsf(exponents[i]) < 0x1p24F) continue;
    powers[i] =
        raise_to_large_integer(*(const float *)get_element(&operands[BASE], i),
                               isb_load_integer(get_element(&operands[EXPONENT], i), dtype, 0));
  }
  memcpy(output, powers, count * sizeof(float));
}

// Wraps around on overflow. Scalar, since int64 tensors usually hold a few indices.
static void raise_int64(const void *parameters, const isb_operand *operands, void *output,
                        size_t count) {
  (void)parameters;
  for (size_t i = 0; i < count; i++) {
    uint64_t x = *(const uint64_t *)get_element(&operands[BASE], i), power = 1;
    for (uint64_t y = *(const uint64_t *)get_element(&operands[EXPONENT], i); y; y /= 2, x *= x) {
      if (y % 2) power *= x;
    }
    ((uint64_t *)output)[i] = power;
  }
}

static isobit_status run_integers(const isb_step *step) {
  const isb_value *exponents = step->inputs[EXPONENT];
  for (size_t i = 0; i < exponents->count; i++) {
    const int64_t exponent = isb_load_integer(exponents->data, exponents->dtype, i);
    if (exponent < 0)
      return isb_fail(step->error, ISOBIT_ERROR_DATA,
                      "the exponent is negative (%lld); an integer base needs one >= 0",
                      (long long)exponent);
  }
  isb_run_broadcast(step, NULL);
  return ISOBIT_OK;
}

static isobit_status shape_power(isb_step *step) {
  const isobit_dtype dtype = step->outputs[0]->dtype;
  const isb_power_kernels *kernels = isb_power_kernels_for(step->context->backend);
  isb_elementwise_loop *integers = dtype == ISOBIT_INT32 ? kernels->integers : raise_int64;
  ISB_TRY(isb_step_broadcast(step, dtype == ISOBIT_FLOAT32 ? kernels->floats : integers, NULL));
  step->run = isb_is_float(dtype) ? run_floats : run_integers;
  return ISOBIT_OK;
}

static isobit_status shape_plain_power(isb_step *step) {
  return isb_is_float(step->inputs[EXPONENT]->dtype)
             ? isb_step_broadcast(step, raise_floats, step->context)
             : isb_step_broadcast(step, raise_floats_to_integers, step);
}

const isb_operator isb_op_power = {
    .inputs = ISB_INPUTS({"base", .types = ISB_FLOATS | ISB_INDICES}, {.name = "exponent"}),
    .shape = shape_power,
};

const isb_operator isb_op_plain_power = {
    .inputs =
        ISB_INPUTS({"base", .types = ISB_FLOATS}, {"exponent", .types = ISB_FLOATS | ISB_INDICES}),
    .is_elementwise = true,
    .shape = shape_plain_power,
};
