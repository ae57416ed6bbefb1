// sigmoid and silu.
#ifndef ISB_CORE_KERNELS_MATH_SIGMOID_H_
#define ISB_CORE_KERNELS_MATH_SIGMOID_H_

#include "core/kernels/math/exp_ratio.h"

// e^x / (e^x + 1), which cannot leave [0, 1].
ISB_INLINE vf32 logistic32(ratio32 e) {
  return vf32_div(e.numerator, vf32_add(e.numerator, e.denominator));
}
ISB_INLINE vf64 logistic64(ratio64 e) {
  return vf64_div(e.numerator, vf64_add(e.numerator, e.denominator));
}

static const function_limits sigmoid_limits = {SATURATES, -104, 0, 20, 1};

// fast: worst error 2 ULP, at -1.1177979.
ISB_INLINE lane_result sigmoid_fast(vf32 x) {
  return (lane_result){logistic32(exp_ratio32(x)), fits_exp_ratio32(x)};
}

ISB_INLINE lane_result sigmoid_exact(vf32 x) {
  const vf32 t = clamp_range(x, sigmoid_limits.low, sigmoid_limits.high);
  return round_if_certain(logistic64(exp_ratio64(1, t)));
}

static dd sigmoid_precise(dd x) {
  return isb_dd_div(dd_from_double(1), dd_one_plus(isb_dd_exp(dd_neg(x))));
}

// For x * gate(x) with an increasing gate and gate(0) = 1/2. Half of a subnormal can be a tie,
// which the gate breaks upwards by less than double-double can represent. Any small increment
// rounds the same way.
static bool is_tiny(dd x) { return dd_abs(x).high < 0x1p-100; }
static dd just_above_half(dd x) { return dd_from_double(x.high / 2 + dd_abs(x).high * 0x1p-40); }

static const function_limits silu_limits = {SATURATES, -110, -0.0F, INF, INF};

// fast: worst error 3 ULP, at -16.677246.
ISB_INLINE lane_result silu_fast(vf32 x) {
  const vf32 gate = logistic32(exp_ratio32(clamp_max(x, sigmoid_limits.high)));
  return (lane_result){vf32_mul(x, gate), vf32_ge(x, f32(-EXP_RATIO_LIMIT))};
}

ISB_INLINE lane_result silu_exact(vf32 x) {
  const vf32 t = clamp_min(x, silu_limits.low);
  return round_if_certain(vf64_mul(vf64_from_f32(t), logistic64(exp_ratio64(1, clamp_max(t, 40)))));
}

static dd silu_precise(dd x) {
  return is_tiny(x) ? just_above_half(x) : isb_dd_mul(x, sigmoid_precise(x));
}

#endif  // ISB_CORE_KERNELS_MATH_SIGMOID_H_
