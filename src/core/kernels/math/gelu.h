// gelu and gelu_tanh. In `fast`, both are x / (1 + 2^t) for an odd polynomial t of x.
#ifndef ISB_CORE_KERNELS_MATH_GELU_H_
#define ISB_CORE_KERNELS_MATH_GELU_H_

#include "core/kernels/math/erf.h"
#include "core/kernels/math/sigmoid.h"

// At the bounds on t, 2^t is 0 or overflows, so far from zero the result is exactly x or -0.
// `min_result` is the function's minimum, which rounding errors could otherwise undershoot.
ISB_INLINE lane_result gated32(vf32 x, vf32 slope, float min_result) {
  const ratio32 e = exp2_ratio32(clamp_range(vf32_mul(x, slope), -127, 128));
  return resolve_unless_nan(clamp_min(
      vf32_mul(x, vf32_div(e.denominator, vf32_add(e.numerator, e.denominator))), min_result));
}

static const function_limits gelu_limits = {SATURATES, -14.5F, -0.0F, INF, INF};

// fast: worst error 3 ULP, at 0.20739365; below zero 1.04e-7 absolute, at -1.7116686.
ISB_INLINE lane_result gelu_fast(vf32 x) {
  return gated32(x, POLY32(vf32_mul(x, x), GELU32_P), -0x1.5c19dep-3F);
}

static const dd MINUS_ROOT_HALF = {-0x1.6a09e667f3bcdp-1, 0x1.bdd3413b26456p-55};

// Phi(x) = erfc(-x / sqrt 2) / 2.
ISB_INLINE lane_result gelu_exact(vf32 x) {
  const vf32 t = clamp_min(x, gelu_limits.low);
  const vf64 twice_gate = erfc64(MINUS_ROOT_HALF.high, clamp_max(t, -gelu_limits.low));
  return round_if_certain(vf64_mul(vf64_mul(vf64_from_f32(t), f64(0.5)), twice_gate));
}

static dd gelu_precise(dd x) {
  if (is_tiny(x)) return just_above_half(x);
  return isb_dd_mul(dd_half(x), isb_dd_erfc(isb_dd_mul(x, MINUS_ROOT_HALF)));
}

// (1 + tanh u) / 2 = sigmoid 2u, and 2u = x (LINEAR + CUBIC x^2).
static const dd LINEAR = {0x1.9884533d43651p0, -0x1.cbc0d30ebfd15p-54};  // 2 sqrt(2 / pi)
static const dd CUBIC = {0x1.2444f2a4d8b4bp-4, -0x1.6c843a29d1c70p-61};  // 0.044715 LINEAR

static const function_limits gelu_tanh_limits = {SATURATES, -11, -0.0F, INF, INF};

// fast: worst error 3 ULP, at 0.36253357; below zero 4.47e-8 absolute, at -0.5333252.
ISB_INLINE lane_result gelu_tanh_fast(vf32 x) {
  const vf32 cubic = f32((float)(-LOG2_E * CUBIC.high));
  const vf32 linear = f32((float)(-LOG2_E * LINEAR.high));
  return gated32(x, vf32_mul_add(vf32_mul(x, x), cubic, linear), -0x1.5c3e54p-3F);
}

ISB_INLINE lane_result gelu_tanh_exact(vf32 x) {
  const vf32 t = clamp_min(x, gelu_tanh_limits.low);
  const vf64 u = vf64_from_f32(clamp_max(t, -gelu_tanh_limits.low));
  const vf64 slope =
      vf64_mul_add(vf64_mul(u, u), f64(LOG2_E * CUBIC.high), f64(LOG2_E * LINEAR.high));
  return round_if_certain(vf64_mul(vf64_from_f32(t), logistic64(exp2_ratio64(vf64_mul(u, slope)))));
}

static dd gelu_tanh_precise(dd x) {
  if (is_tiny(x)) return just_above_half(x);
  const dd slope = isb_dd_add(isb_dd_mul(isb_dd_mul(x, x), CUBIC), LINEAR);
  return isb_dd_mul(x, sigmoid_precise(isb_dd_mul(x, slope)));
}

#endif  // ISB_CORE_KERNELS_MATH_GELU_H_
