// exp and expm1, computed directly from exp_ratio.h.
#ifndef ISB_CORE_KERNELS_MATH_EXP_H_
#define ISB_CORE_KERNELS_MATH_EXP_H_

#include "core/kernels/math/exp_ratio.h"

// fast: worst error 2 ULP, at 21.975586.
ISB_INLINE lane_result exp_fast(vf32 x) {
  const ratio32 e = exp_ratio32(x);
  return (lane_result){vf32_div(e.numerator, e.denominator), fits_exp_ratio32(x)};
}

static const function_limits exp_limits = {SATURATES, -104, 0, 89, INF};

ISB_INLINE lane_result exp_exact(vf32 x) {
  const ratio64 e = exp_ratio64(1, clamp_range(x, exp_limits.low, exp_limits.high));
  return round_if_certain(vf64_div(e.numerator, e.denominator));
}

static dd exp_precise(dd x) { return isb_dd_exp(x); }

static const function_limits expm1_limits = {SATURATES, -18, -1, 89, INF};

// fast: worst error 3 ULP, at -1.7346073.
ISB_INLINE lane_result expm1_fast(vf32 x) {
  const ratio32 e = exp_ratio32(x);
  return (lane_result){clamp_min(vf32_div(e.excess, e.denominator), -1), fits_exp_ratio32(x)};
}

ISB_INLINE lane_result expm1_exact(vf32 x) {
  const ratio64 e = exp_ratio64(1, clamp_range(x, expm1_limits.low, expm1_limits.high));
  return round_if_certain(vf64_div(e.excess, e.denominator));
}

static dd expm1_precise(dd x) { return isb_dd_expm1(x); }

#endif  // ISB_CORE_KERNELS_MATH_EXP_H_
