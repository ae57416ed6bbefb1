// These functions must match the reference kernels bit for bit, so do not improve their accuracy:
// every rounding affects the output. "Qn" means n integer bits and 31 - n fraction bits.
#include "core/compute/fixed/scalar.h"

isb_multiplier isb_compute_multiplier(double value) {
  return quantize_multiplier(value > 0x1p40 ? 0x1p40 : value < -0x1p40 ? -0x1p40 : value);
}

int32_t isb_multiply(int32_t x, isb_multiplier multiplier) {
  return multiply_rounding_twice(x, multiplier);
}

int32_t isb_round(float x) {
  if (x != x) return 0;
  const double bounded = x < -0x1p30F ? -0x1p30 : x > 0x1p30F ? 0x1p30 : (double)x;
  return (int32_t)(bounded + (x < 0 ? -0.5 : 0.5));
}

double isb_floor(double x) {
  if (x == 0 || !(x > -0x1p52 && x < 0x1p52)) return x;
  const double truncated = (double)(int64_t)x;
  return truncated > x ? truncated - 1 : truncated;
}

isb_fixed_output isb_fixed_output_for(isobit_dtype dtype, isobit_quantization quantization,
                                      float min, float max, double multiplier) {
  const isb_quantized_range dtype_range = get_dtype_range(dtype);
  isb_fixed_output result = {dtype, isb_compute_multiplier(multiplier), quantization.zero_point,
                             dtype_range.min, dtype_range.max};
  if (!(quantization.scale > 0)) return result;
  const int32_t quantized_min = quantization.zero_point + isb_round(min / quantization.scale);
  const int32_t quantized_max = quantization.zero_point + isb_round(max / quantization.scale);
  if (quantized_min > result.min) result.min = quantized_min;
  if (quantized_max < result.max) result.max = quantized_max;
  return result;
}

uint8_t isb_fixed_requantize(const isb_fixed_output *output, int32_t scaled) {
  return (uint8_t)clamp_integer((int64_t)scaled + output->zero_point, output->min, output->max);
}

// Three Newton steps in Q2 for 1 / d, where d = (1 + f) / 2, from the line 48/17 - 32/17 * d.
int32_t isb_fixed_reciprocal(int32_t x, int *exponent) {
  enum { ONE = 1 << 29 };
  *exponent = 31 - __builtin_clz((uint32_t)x);
  const int32_t d = x << (30 - *exponent);
  int32_t estimate = FIXED_INTERCEPT + rounding_doubling_high_mul(d, FIXED_SLOPE);
  for (int step = 0; step < 3; step++) {
    const int32_t residual = ONE - rounding_doubling_high_mul(d, estimate);
    estimate += 4 * rounding_doubling_high_mul(estimate, residual);
  }
  return saturating_shift_left(estimate, 1);
}

const int32_t isb_fixed_exp_factors[] = {1672461947, 1302514674, 790015084, 290630308,
                                         39332535,   720401,     242};

// Splits -x into quarters and a remainder. A Taylor series around -1/8 covers the remainder, and
// each bit of the quarters multiplies by a constant.
int32_t isb_fixed_exp(int32_t x) {
  enum { QUARTER = 1 << 24, EIGHTH_Q0 = 1 << 28 };
  if (x == 0) return INT32_MAX;
  const int32_t remainder = (x & (QUARTER - 1)) - QUARTER;
  const int32_t r = remainder * 32 + EIGHTH_Q0;
  const int32_t r2 = rounding_doubling_high_mul(r, r), r3 = rounding_doubling_high_mul(r2, r);
  const int32_t quartic = rounding_shift_right(rounding_doubling_high_mul(r2, r2), 2);
  const int32_t series =
      r + rounding_shift_right(rounding_doubling_high_mul(quartic + r3, FIXED_THIRD) + r2, 1);
  int32_t result =
      FIXED_EXP_MINUS_EIGHTH + rounding_doubling_high_mul(FIXED_EXP_MINUS_EIGHTH, series);
  const int32_t quarters = (remainder - x) / QUARTER;
  for (size_t bit = 0; bit < FIXED_EXP_FACTOR_COUNT; bit++) {
    if (quarters >> bit & 1)
      result = rounding_doubling_high_mul(result, isb_fixed_exp_factors[bit]);
  }
  return result;
}

// Scales x by a power of four into [2^27, 2^29), then takes five Newton steps in Q3 from 1.
isb_multiplier isb_fixed_rsqrt(int32_t x) {
  enum { ONE = 1 << 28, THREE_HALVES = 3 << 27, SQRT_HALF_Q0 = 1518500250 };
  if (x == 1) return (isb_multiplier){INT32_MAX, 0};
  const int quarterings = (__builtin_clz((uint32_t)x) - 3) / 2;
  const int32_t half = x << (2 * quarterings - 2);
  int32_t root = ONE;
  for (int step = 0; step < 5; step++) {
    const int32_t cube = saturating_shift_left(
        rounding_doubling_high_mul(rounding_doubling_high_mul(root, root), root), 6);
    root = saturating_shift_left(
        rounding_doubling_high_mul(THREE_HALVES, root) - rounding_doubling_high_mul(half, cube), 3);
  }
  root = rounding_doubling_high_mul(root, SQRT_HALF_Q0);
  const int exponent = quarterings - 11;
  return exponent > 0 ? (isb_multiplier){root << exponent, 0} : (isb_multiplier){root, exponent};
}
