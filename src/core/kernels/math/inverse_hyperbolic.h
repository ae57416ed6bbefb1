// asinh, acosh and atanh, each as log1p of an expression without cancellation.
#ifndef ISB_CORE_KERNELS_MATH_INVERSE_HYPERBOLIC_H_
#define ISB_CORE_KERNELS_MATH_INVERSE_HYPERBOLIC_H_

#include "core/kernels/math/log.h"

// Up to here a float's square is finite.
static const float SQUARE_LIMIT = 0x1p63F;

static const function_limits asinh_limits = {SATURATES, -INF, -INF, INF, INF};

// asinh a = log1p(a + a^2 / (1 + sqrt(1 + a^2))).
// fast: worst error 2 ULP, at 0.24900436.
ISB_INLINE lane_result asinh_fast(vf32 x) {
  const vf32 a = vf32_abs(x), z = vf32_mul(x, x);
  const vf32 rise = vf32_div(z, vf32_add(vf32_sqrt(vf32_add(z, f32(1))), f32(1)));
  return apply_sign(x, (lane_result){log1p32(vf32_add(a, rise)), vf32_le(a, f32(SQUARE_LIMIT))});
}

ISB_INLINE lane_result asinh_exact(vf32 x) {
  const vf64 a = vf64_from_f32(vf32_abs(x)), z = vf64_mul(a, a);
  const vf64 rise = vf64_div(z, vf64_add(vf64_sqrt(vf64_add(z, f64(1))), f64(1)));
  return apply_sign(x, round_if_certain(log1p64(vf64_add(a, rise))));
}

static dd asinh_precise(dd x) {
  const dd a = dd_abs(x), z = isb_dd_mul(x, x);
  const dd rise = isb_dd_div(z, dd_one_plus(isb_dd_sqrt(dd_one_plus(z))));
  const dd y = isb_dd_log1p(isb_dd_add(a, rise));
  return x.high < 0 ? dd_neg(y) : y;
}

static const function_limits acosh_limits = {UNDEFINED, 1, 0, INF, INF};

// acosh x = log1p(t + sqrt(t (x + 1))), t = x - 1.
// fast: worst error 2 ULP, at 1.0069885.
ISB_INLINE lane_result acosh_fast(vf32 x) {
  const vf32 t = vf32_sub(x, f32(1));
  const vf32 y = log1p32(vf32_add(t, vf32_sqrt(vf32_mul_add(t, t, vf32_add(t, t)))));
  return (lane_result){y, vmask_and(vf32_ge(x, f32(1)), vf32_le(x, f32(SQUARE_LIMIT)))};
}

// A double holds x^2 - 1 and x + sqrt(x^2 - 1) well enough for plain log.
ISB_INLINE lane_result acosh_exact(vf32 x) {
  const vf64 wide = vf64_from_f32(x);
  const vf64 y = log64(vf64_add(wide, vf64_sqrt(vf64_mul_add(wide, wide, f64(-1)))));
  return resolve_only_where(vf32_ge(x, f32(1)), round_if_certain(y));
}

static dd acosh_precise(dd x) {
  const dd root = isb_dd_sqrt(isb_dd_sub(isb_dd_mul(x, x), dd_from_double(1)));
  return isb_dd_log(isb_dd_add(x, root));
}

static const function_limits atanh_limits = {UNDEFINED, -1, -INF, 1, INF};

// atanh a = log1p(2a / (1 - a)) / 2.
// fast: worst error 2 ULP, at 0.120033264.
ISB_INLINE lane_result atanh_fast(vf32 x) {
  const vf32 a = vf32_abs(x);
  const vf32 twice = log1p32(vf32_div(vf32_add(a, a), vf32_sub(f32(1), a)));
  return apply_sign(x, (lane_result){vf32_mul(twice, f32(0.5F)), vf32_lt(a, f32(1))});
}

ISB_INLINE lane_result atanh_exact(vf32 x) {
  const vf64 a = vf64_from_f32(vf32_abs(x));
  const vf64 twice = log1p64(vf64_div(vf64_add(a, a), vf64_sub(f64(1), a)));
  const lane_result y = round_if_certain(vf64_mul(twice, f64(0.5)));
  return apply_sign(x, resolve_only_where(vf32_lt(vf32_abs(x), f32(1)), y));
}

static dd atanh_precise(dd x) {
  return dd_half(isb_dd_sub(isb_dd_log1p(x), isb_dd_log1p(dd_neg(x))));
}

#endif  // ISB_CORE_KERNELS_MATH_INVERSE_HYPERBOLIC_H_
