// Fixed-point multiplication, bit-exact with TensorFlow Lite's reference kernels.
#ifndef ISB_CORE_BASE_FIXED_POINT_H_
#define ISB_CORE_BASE_FIXED_POINT_H_

#include <stdint.h>
#include <string.h>

// The number mantissa * 2^(exponent - 31). The mantissa's magnitude is 0 or in [2^30, 2^31).
typedef struct isb_multiplier {
  int32_t mantissa;
  int32_t exponent;  // In [-31, 31].
} isb_multiplier;

// Rounds a finite `value` to a multiplier, ties away from zero. Magnitudes below 2^-32 give zero.
static inline isb_multiplier quantize_multiplier(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  int32_t exponent = (int32_t)(bits >> 52 & 0x7FF) - 1022;
  const uint64_t implied_one = UINT64_C(1) << 52;
  int64_t mantissa = (int64_t)(((bits % implied_one) + implied_one + (1U << 21)) >> 22);
  if (mantissa > INT32_MAX) {
    mantissa /= 2;
    exponent++;
  }
  if (exponent < -31) return (isb_multiplier){0, 0};
  return (isb_multiplier){(int32_t)(bits >> 63 ? -mantissa : mantissa),
                          exponent > 31 ? 31 : exponent};
}

// a * b / 2^31, ties towards +infinity, saturated.
static inline int32_t rounding_doubling_high_mul(int32_t a, int32_t b) {
  const int64_t high = ((int64_t)a * b + (1 << 30)) >> 31;
  return high > INT32_MAX ? INT32_MAX : (int32_t)high;
}

// x / 2^shift, ties away from zero, for a shift in [0, 62].
static inline int32_t rounding_shift_right(int32_t x, int32_t shift) {
  if (shift == 0) return x;
  return (int32_t)((x + (INT64_C(1) << (shift - 1)) - (x < 0)) >> shift);
}

static inline int64_t clamp_integer(int64_t x, int64_t min, int64_t max) {
  return x < min ? min : x > max ? max : x;
}

// x * 2^shift, saturated, for a shift in [0, 31].
static inline int32_t saturating_shift_left(int32_t x, int32_t shift) {
  return (int32_t)clamp_integer(x * (INT64_C(1) << shift), INT32_MIN, INT32_MAX);
}

// x * multiplier, rounded twice. A left shift saturates, where the reference overflows.
static inline int32_t multiply_rounding_twice(int32_t x, isb_multiplier multiplier) {
  const int32_t left = multiplier.exponent > 0 ? multiplier.exponent : 0;
  const int32_t high =
      rounding_doubling_high_mul(saturating_shift_left(x, left), multiplier.mantissa);
  return rounding_shift_right(high, left - multiplier.exponent);
}

#endif  // ISB_CORE_BASE_FIXED_POINT_H_
