// As in scalar.c, every rounding here affects the output and must match the reference kernel.
#include "core/compute/fixed/gates.h"

#include "core/compute/fixed/scalar.h"

enum { ONE = INT16_MAX };

// Each constant is that of the 32-bit functions, rounded to 16 bits.
static int32_t round_to_q15(int32_t constant) { return rounding_shift_right(constant, 16); }

// exp(x) for x <= 0, in the steps of isb_fixed_exp.
static int32_t exp_of_negative(int32_t x, int integer_bits) {
  const int fraction_bits = 15 - integer_bits;
  if (x == 0) return ONE;
  if (integer_bits > 5 && x < -(32 << fraction_bits)) return 0;
  const int32_t quarter = 1 << (fraction_bits - 2), remainder = (x & (quarter - 1)) - quarter;
  const int32_t r = remainder * (1 << integer_bits) + (1 << 12);
  const int32_t r2 = rounding_high_mul_i16(r, r), r3 = rounding_high_mul_i16(r2, r),
                quartic = rounding_shift_right(rounding_high_mul_i16(r2, r2), 2);
  const int32_t series =
      r +
      rounding_shift_right(rounding_high_mul_i16(quartic + r3, round_to_q15(FIXED_THIRD)) + r2, 1);
  const int32_t centre = round_to_q15(FIXED_EXP_MINUS_EIGHTH);
  int32_t result = saturating_shift_left_i16(centre + rounding_high_mul_i16(centre, series), 0);
  const int32_t quarters = (remainder - x) / quarter;
  for (int bit = 0; bit < FIXED_EXP_FACTOR_COUNT && bit < integer_bits + 2; bit++) {
    if (quarters >> bit & 1)
      result = rounding_high_mul_i16(result, round_to_q15(isb_fixed_exp_factors[bit]));
  }
  return result;
}

// 2 / (1 + x) with 13 fraction bits, in the steps of isb_fixed_reciprocal.
static int32_t twice_reciprocal_of_one_plus(int32_t x) {
  const int32_t half = (x + ONE + 1) / 2;
  int32_t estimate =
      round_to_q15(FIXED_INTERCEPT) + rounding_high_mul_i16(half, round_to_q15(FIXED_SLOPE));
  for (int step = 0; step < 3; step++) {
    estimate += saturating_shift_left_i16(
        rounding_high_mul_i16(estimate, (1 << 13) - rounding_high_mul_i16(half, estimate)), 2);
  }
  return estimate;
}

int32_t isb_fixed_logistic(int32_t x, int integer_bits) {
  if (x == 0) return 1 << 14;
  const int32_t upper = saturating_shift_left_i16(
      twice_reciprocal_of_one_plus(exp_of_negative(x < 0 ? x : -x, integer_bits)), 1);
  return x > 0 ? upper : ONE - upper;
}

int32_t isb_fixed_tanh(int32_t x, int integer_bits) {
  if (x == 0) return 0;
  const int32_t exponential = exp_of_negative(x < 0 ? x : -x, integer_bits + 1);
  const int32_t magnitude =
      saturating_shift_left_i16(twice_reciprocal_of_one_plus(exponential) - (1 << 13), 2);
  return x > 0 ? magnitude : -magnitude;
}
