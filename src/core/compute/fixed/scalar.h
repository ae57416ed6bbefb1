// Scalar arithmetic that operators share.
#ifndef ISB_CORE_COMPUTE_FIXED_SCALAR_H_
#define ISB_CORE_COMPUTE_FIXED_SCALAR_H_

#include "core/compute/fixed/fixed.h"

// As quantize_multiplier, but out of line, and an infinity saturates.
isb_multiplier isb_compute_multiplier(double value);
// multiply_rounding_twice, out of line.
int32_t isb_multiply(int32_t x, isb_multiplier multiplier);

// Rounds ties away from zero, and saturates at 2^30 either way. NaN gives 0.
int32_t isb_round(float x);
// Rounds down. A zero keeps its sign.
double isb_floor(double x);

// The requantization to `dtype`, with the output clamped to the float range [min, max].
isb_fixed_output isb_fixed_output_for(isobit_dtype dtype, isobit_quantization quantization,
                                      float min, float max, double multiplier);
// Adds the zero point to a result that is already scaled, and clamps.
uint8_t isb_fixed_requantize(const isb_fixed_output *output, int32_t scaled);

// The 16-bit counterparts of rounding_doubling_high_mul and saturating_shift_left.
static inline int32_t rounding_high_mul_i16(int32_t a, int32_t b) {
  return (a * b + (1 << 14)) >> 15;
}

static inline int32_t saturating_shift_left_i16(int32_t x, int shift) {
  return (int32_t)clamp_integer(saturating_shift_left(x, shift), INT16_MIN, INT16_MAX);
}

// 1/3 and exp(-1/8) with 31 fraction bits, and the line 48/17 - 32/17 * d with 29.
enum { FIXED_THIRD = 715827883, FIXED_EXP_MINUS_EIGHTH = 1895147668 };
enum { FIXED_INTERCEPT = 1515870810, FIXED_SLOPE = -1010580540 };
// exp(-1/4), exp(-1/2), exp(-1) and so on, with 31 fraction bits.
enum { FIXED_EXP_FACTOR_COUNT = 7 };
extern const int32_t isb_fixed_exp_factors[FIXED_EXP_FACTOR_COUNT];

// For x = 2^e * (1 + f) with f in [0, 1), gives 2^31 / (1 + f) and sets `*exponent` to e. x > 0.
int32_t isb_fixed_reciprocal(int32_t x, int *exponent);
// 2^31 * exp(x / 2^26), for x <= 0.
int32_t isb_fixed_exp(int32_t x);
// 1 / sqrt(x), for x in [1, 255].
isb_multiplier isb_fixed_rsqrt(int32_t x);

#endif  // ISB_CORE_COMPUTE_FIXED_SCALAR_H_
