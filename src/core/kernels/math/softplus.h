// softplus and mish.
#ifndef ISB_CORE_KERNELS_MATH_SOFTPLUS_H_
#define ISB_CORE_KERNELS_MATH_SOFTPLUS_H_

#include "core/kernels/math/exp_ratio.h"

static const function_limits softplus_limits = {SATURATES, -104, 0, INF, INF};

// softplus x = max(x, 0) + log1p(e), with e = e^-|x|, which cannot overflow. And log1p(e) is
// 2 atanh(t/2) with t = e / (1 + e/2), so the exponential's division serves the logarithm too.
// fast: worst error 3 ULP, at -0.5055483.
ISB_INLINE lane_result softplus_fast(vf32 x) {
  const ratio32 e = exp_ratio32(vf32_neg(vf32_abs(clamp_max(x, 20))));
  const vf32 t = vf32_div(e.numerator, vf32_mul_add(e.numerator, f32(0.5F), e.denominator));
  const vf32 y = vf32_add(clamp_min(x, 0), ODD_SERIES32(t, SOFTPLUS32_P));
  return (lane_result){y, vf32_ge(x, f32(-EXP_RATIO_LIMIT))};
}

ISB_INLINE lane_result softplus_exact(vf32 x) {
  const ratio64 e = exp_ratio64(-1, clamp_max(vf32_abs(x), -softplus_limits.low));
  const vf64 t = vf64_div(e.numerator, vf64_mul_add(e.numerator, f64(0.5), e.denominator));
  const vf64 ramp = vf64_from_f32(clamp_min(x, 0));
  return round_if_certain(vf64_mul_add(t, POLY64(vf64_mul(t, t), SOFTPLUS64_P), ramp));
}

static dd softplus_precise(dd x) { return isb_dd_log1p(isb_dd_exp(x)); }

static const function_limits mish_limits = {SATURATES, -110, -0.0F, INF, INF};

// With e = e^x, tanh(softplus x) = e (e + 2) / (e (e + 2) + 2). Here it is e / (e + 2 / (e + 2)),
// arranged to minimize the rounding error for small e.
// fast: worst error 3 ULP, at 0.00039873272.
ISB_INLINE lane_result mish_fast(vf32 x) {
  const ratio32 e = exp_ratio32(clamp_max(x, 20));
  const vf32 ratio =
      vf32_div(e.denominator, vf32_add(e.numerator, vf32_add(e.denominator, e.denominator)));
  const vf32 remainder = vf32_sub(e.numerator, vf32_mul(e.numerator, ratio));
  const vf32 gate = clamp_max(vf32_div(e.numerator, vf32_add(e.denominator, remainder)), 1);
  const float min_result = -0x1.3c4172p-2F;  // Rounding errors could undershoot this minimum.
  return (lane_result){clamp_min(vf32_mul(x, gate), min_result), vf32_ge(x, f32(-EXP_RATIO_LIMIT))};
}

ISB_INLINE lane_result mish_exact(vf32 x) {
  const vf32 t = clamp_min(x, mish_limits.low);
  const ratio64 e = exp_ratio64(1, clamp_max(t, 20));
  const vf64 twice_denominator = vf64_add(e.denominator, e.denominator);
  const vf64 n = vf64_mul(e.numerator, vf64_add(e.numerator, twice_denominator));
  const vf64 gate = vf64_div(n, vf64_mul_add(twice_denominator, e.denominator, n));
  return round_if_certain(vf64_mul(vf64_from_f32(t), gate));
}

static dd mish_precise(dd x) {
  const dd e = isb_dd_exp(x), n = isb_dd_mul(e, isb_dd_add(e, dd_from_double(2)));
  return isb_dd_div(isb_dd_mul(x, n), isb_dd_add(n, dd_from_double(2)));
}

#endif  // ISB_CORE_KERNELS_MATH_SOFTPLUS_H_
