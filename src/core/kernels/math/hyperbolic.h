// sinh, cosh and tanh, from the exponential of |x|.
#ifndef ISB_CORE_KERNELS_MATH_HYPERBOLIC_H_
#define ISB_CORE_KERNELS_MATH_HYPERBOLIC_H_

#include "core/kernels/math/exp_ratio.h"

static const function_limits sinh_limits = {SATURATES, -90, -INF, 90, INF};

// sinh a = ((e^a - 1) + (1 - e^-a)) / 2, a sum of two positive terms.
// fast: worst error 3 ULP, at 0.007793069.
ISB_INLINE lane_result sinh_fast(vf32 x) {
  const ratio32 e = exp_ratio32(vf32_abs(x));
  const vf32 twice = vf32_add(vf32_div(e.excess, e.denominator), vf32_div(e.excess, e.numerator));
  return apply_sign(x, (lane_result){vf32_mul(twice, f32(0.5F)), fits_exp_ratio32(x)});
}

// dividend / (2 e.numerator e.denominator), the common denominator of e^x / 2 and e^-x / 2.
ISB_INLINE lane_result divide_by_common_denominator(vf64 dividend, ratio64 e) {
  return round_if_certain(
      vf64_div(dividend, vf64_mul(e.numerator, vf64_add(e.denominator, e.denominator))));
}

ISB_INLINE lane_result sinh_exact(vf32 x) {
  const ratio64 e = exp_ratio64(1, clamp_range(x, sinh_limits.low, sinh_limits.high));
  return divide_by_common_denominator(vf64_mul(e.excess, vf64_add(e.numerator, e.denominator)), e);
}

static dd sinh_precise(dd x) {
  return dd_half(isb_dd_sub(isb_dd_expm1(x), isb_dd_expm1(dd_neg(x))));
}

static const function_limits cosh_limits = {SATURATES, -90, INF, 90, INF};

// fast: worst error 2 ULP, at 21.975586.
ISB_INLINE lane_result cosh_fast(vf32 x) {
  const ratio32 e = exp_ratio32(vf32_abs(x));
  const vf32 twice =
      vf32_add(vf32_div(e.numerator, e.denominator), vf32_div(e.denominator, e.numerator));
  return (lane_result){clamp_min(vf32_mul(twice, f32(0.5F)), 1), fits_exp_ratio32(x)};
}

ISB_INLINE lane_result cosh_exact(vf32 x) {
  const ratio64 e = exp_ratio64(1, clamp_max(vf32_abs(x), cosh_limits.high));
  return divide_by_common_denominator(
      vf64_mul_add(e.numerator, e.numerator, vf64_mul(e.denominator, e.denominator)), e);
}

static dd cosh_precise(dd x) { return dd_half(isb_dd_add(isb_dd_exp(x), isb_dd_exp(dd_neg(x)))); }

static const function_limits tanh_limits = {SATURATES, -10, -1, 10, 1};

// tanh a = m / (m + 2) with m = e^2a - 1, which cannot exceed 1.
// fast: worst error 4 ULP, at 0.25056458.
ISB_INLINE lane_result tanh_fast(vf32 x) {
  const vf32 a = clamp_max(vf32_abs(x), tanh_limits.high);
  const ratio32 e = exp2_ratio32(vf32_mul(a, f32((float)(2 * LOG2_E))));
  const vf32 y = vf32_div(e.excess, vf32_add(e.excess, vf32_add(e.denominator, e.denominator)));
  return apply_sign(x, resolve_unless_nan(y));
}

ISB_INLINE lane_result tanh_exact(vf32 x) {
  const ratio64 e = exp_ratio64(2, clamp_range(x, tanh_limits.low, tanh_limits.high));
  return round_if_certain(vf64_div(e.excess, vf64_add(e.numerator, e.denominator)));
}

static dd tanh_precise(dd x) {
  const dd m = isb_dd_expm1(isb_dd_add(x, x));
  return isb_dd_div(m, isb_dd_add(m, dd_from_double(2)));
}

#endif  // ISB_CORE_KERNELS_MATH_HYPERBOLIC_H_
