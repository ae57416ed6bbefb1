// The exponential as a ratio, on which every function that involves e^x is built.
//
// With x = n ln 2 + r and R = r coth(r/2), e^x = 2^n (R + r) / (R - r). R is even and nearly
// constant, so a low-degree polynomial approximates it. Functions that divide anyway, such as
// sigmoid and tanh, use the numerator and denominator separately and need no second division.
#ifndef ISB_CORE_KERNELS_MATH_EXP_RATIO_H_
#define ISB_CORE_KERNELS_MATH_EXP_RATIO_H_

#include "core/kernels/math/kernel.h"

typedef struct ratio32 {
  vf32 numerator, denominator;  // e^x = numerator / denominator.
  vf32 excess;  // Their difference, without cancellation: e^x - 1 = excess / denominator.
} ratio32;

typedef struct ratio64 {
  vf64 numerator, denominator, excess;
} ratio64;

// The nearest integer n, which must be in [-127, 128], and 2^n, which is 0 and infinity at those
// ends.
typedef struct binade {
  vf32 n, scale;
} binade;

ISB_INLINE binade nearest_binade(vf32 t) {
  // The sum has no fraction bits, and its low bits are the biased exponent.
  const vf32 shift = f32(0x1.8p23F + 127);
  const vf32 sum = vf32_add(t, shift);
  return (binade){vf32_sub(sum, shift), vf32_from_bits(vi32_shift_left(vf32_bits(sum), 23))};
}

// R, for |r| up to ln(2) / 2.
ISB_INLINE vf32 even_part32(vf32 r) {
  const vf32 z = vf32_mul(r, r);
  return vf32_mul_add(z, POLY32(z, EXP32_P), f32(2));
}

// The order of `excess` keeps the sign of a zero.
ISB_INLINE ratio32 assemble_ratio32(vf32 scale, vf32 even, vf32 r) {
  const vf32 sum = vf32_add(even, r);
  return (ratio32){vf32_mul(scale, sum), vf32_sub(even, r),
                   vf32_sub(vf32_add(r, r), vf32_mul(vf32_sub(f32(1), scale), sum))};
}

// For |x| up to this, the numerator, denominator and quotient are all normal floats.
static const float EXP_RATIO_LIMIT = 87;

ISB_INLINE ratio32 exp_ratio32(vf32 x) {
  const binade b = nearest_binade(vf32_mul(x, f32((float)LOG2_E)));
  const vf32 rough = vf32_sub(x, vf32_mul(b.n, f32(LN2_PIECES[0])));
  const vf32 r = vf32_sub(rough, vf32_mul(b.n, f32(LN2_PIECES[1])));
  return assemble_ratio32(b.scale, even_part32(r), r);
}

// 2^t, for t in [-127, 128]. Cheaper than exp_ratio32, for callers that tolerate a rounding error
// in t.
ISB_INLINE ratio32 exp2_ratio32(vf32 t) {
  const binade b = nearest_binade(t);
  const vf32 r = vf32_sub(t, b.n);
  return assemble_ratio32(b.scale, POLY32(vf32_mul(r, r), EXP2_32_P), r);
}

ISB_INLINE vmask fits_exp_ratio32(vf32 x) { return vf32_le(vf32_abs(x), f32(EXP_RATIO_LIMIT)); }

// 2^t, for |t| below 1000. f64 is precise enough to compute e^x as 2^(x log2 e).
ISB_INLINE ratio64 exp2_ratio64(vf64 t) {
  const vf64 shift = f64(0x1.8p52 + 1023);
  const vf64 shifted = vf64_add(t, shift);
  const vf64 scale = vf64_shift_left(shifted, 52);
  const vf64 r = vf64_sub(t, vf64_sub(shifted, shift));
  const vf64 even = POLY64(vf64_mul(r, r), EXP2_64_P);
  const vf64 sum = vf64_add(even, r);
  return (ratio64){vf64_mul(scale, sum), vf64_sub(even, r),
                   vf64_sub(vf64_add(r, r), vf64_mul(vf64_sub(f64(1), scale), sum))};
}

// e^(factor * x).
ISB_INLINE ratio64 exp_ratio64(double factor, vf32 x) {
  return exp2_ratio64(vf64_mul(vf64_from_f32(x), f64(factor * LOG2_E)));
}

#endif  // ISB_CORE_KERNELS_MATH_EXP_RATIO_H_
