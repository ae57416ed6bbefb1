// A naive implementation of LiteRT's fixed-point arithmetic, and random operands for it.
#ifndef ISOBIT_TESTS_SUPPORT_FIXED_REFERENCE_H_
#define ISOBIT_TESTS_SUPPORT_FIXED_REFERENCE_H_

#include <math.h>

#include "check.h"
#include "core/compute/fixed/fixed.h"

static inline isb_multiplier reference_multiplier(double value) {
  int exponent = 0;
  const double mantissa = round(ldexp(frexp(value, &exponent), 31));
  if (mantissa == 0x1p31) return reference_multiplier(ldexp(1, exponent));
  return exponent < -31 ? (isb_multiplier){0, 0} : (isb_multiplier){(int32_t)mantissa, exponent};
}

// Uses division and remainder, independently of the library's shifts.
static inline int32_t reference_scale(int32_t x, isb_multiplier m) {
  if (m.exponent > 0) x = (int32_t)fmin(fmax(ldexp(x, m.exponent), INT32_MIN), INT32_MAX);
  const int64_t product = (int64_t)x * m.mantissa;
  const int64_t high = (product + (product >= 0 ? 1 << 30 : 1 - (1 << 30))) / (INT64_C(1) << 31);
  const int64_t divisor = INT64_C(1) << (m.exponent < 0 ? -m.exponent : 0);
  return (int32_t)(high / divisor + 2 * (high % divisor) / divisor);
}

static inline int32_t load_quantized(const void *data, isobit_dtype dtype, size_t index) {
  return dtype == ISOBIT_INT8 ? ((const int8_t *)data)[index] : ((const uint8_t *)data)[index];
}

static inline isobit_dtype random_dtype(void) {
  return test_random_between(0, 2) ? ISOBIT_INT8 : ISOBIT_UINT8;
}

static inline int32_t random_quantized_value(isobit_dtype dtype) {
  return test_random_between(0, 255) - (dtype == ISOBIT_INT8 ? 128 : 0);
}

static inline void *random_quantized_array(size_t count) {
  void *data = test_buffer(count);
  test_random_bytes(data, count);
  return data;
}

// Returns a scale in [2^min_exponent, 2^(max_exponent + 1)).
static inline double random_scale(int min_exponent, int max_exponent) {
  const double mantissa = 1 + test_random() * 0x1p-32;
  return ldexp(mantissa, test_random_between(min_exponent, max_exponent));
}

// A random output stage with no activation, a ReLU or a clamped ReLU.
static inline isb_fixed_output random_output(isobit_dtype dtype, double scale) {
  const int32_t lowest = dtype == ISOBIT_INT8 ? -128 : 0;
  const int32_t zero_point = test_random_between(0, 3) ? random_quantized_value(dtype) : lowest;
  const int32_t activation = test_random_between(0, 3);
  return (isb_fixed_output){
      dtype, reference_multiplier(scale), zero_point, activation >= 2 ? zero_point : lowest,
      activation == 3 ? test_random_between(zero_point, lowest + 255) : lowest + 255};
}

#endif  // ISOBIT_TESTS_SUPPORT_FIXED_REFERENCE_H_
